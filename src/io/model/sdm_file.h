// What the writer and the reader of saved species models share.
#ifndef GFOLD_IO_MODEL_SDM_FILE_H
#define GFOLD_IO_MODEL_SDM_FILE_H

#include "io/survey/schema.h"
#include <gridfold/sdm_file.h>
#include <stdio.h>
#include <string.h>

enum {
    GFOLD_MEMBER_NAME = 64,
    GFOLD_FORMULA_PIECE = 4096
};

// A row of the member "digest": a species' responses, and how they go with a blend of the covariates.
typedef struct gfold_digest {
    double count, mean, blend, deviation, covariance;
} gfold_digest;

#define GFOLD_DIGEST_COLUMNS (sizeof(gfold_digest) / sizeof(double))

// Fills a zeroed digest for each species.
gfold_status gfold_survey_digest(const gfold_survey *survey, gfold_digest *digests);

struct gfold_sdm_file {
    char *path;
    gfold_sdm_options options;
    gfold_schema schema;
    gfold_sdm_array *arrays;
    double **values; // of each array
    size_t array_count;
    gfold_digest *digests; // NULL if it has none
};

static inline const char *gfold_design_prefix(int part) {
    static const char *const prefixes[GFOLD_PART_COUNT] = {"env_design_", "space_design_", "offset_design_"};
    return prefixes[part];
}

static inline const char *gfold_member_name(const char *prefix, const char *name,
                                            char text[GFOLD_MEMBER_NAME]) {
    snprintf(text, GFOLD_MEMBER_NAME, "%s%s", prefix, name);
    return text;
}

static inline const char *gfold_grouping_prefix(size_t grouping, char text[GFOLD_MEMBER_NAME]) {
    snprintf(text, GFOLD_MEMBER_NAME, "grouping_%zu_", grouping + 1);
    return text;
}

// A model that was fitted from plain matrices has no designs to disagree with.
static inline bool gfold_schema_suits(const gfold_sdm_schema *schema, const gfold_sdm_model *model) {
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    bool suits = (schema->groupings == 0 || schema->groupings == info.groupings) &&
                 (schema->trait_columns == 0 || schema->trait_columns == info.trait_columns);
    gfold_sdm_array array;
    for (size_t index = 0, grouping = 0;
         grouping < schema->groupings && gfold_sdm_model_array(model, index, &array); index++) {
        if (strncmp(array.name, "group_effects_", strlen("group_effects_")) == 0) {
            suits = suits && array.columns == schema->grouping_list[grouping].count;
            grouping++;
        }
    }
    return suits && info.species == schema->species &&
           (schema->env == NULL || gfold_design_columns(schema->env) == info.env_columns) &&
           (schema->space == NULL || gfold_design_columns(schema->space) == info.space_columns);
}

#endif
