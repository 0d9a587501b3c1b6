// A schema that owns its parts.
#ifndef GFOLD_IO_SURVEY_SCHEMA_H
#define GFOLD_IO_SURVEY_SCHEMA_H

#include "io/tables/names.h"
#include <gridfold/survey.h>

typedef enum gfold_schema_part {
    GFOLD_PART_ENV,
    GFOLD_PART_SPACE,
    GFOLD_PART_OFFSET,
    GFOLD_PART_COUNT
} gfold_schema_part;

// Start one zeroed, fill in the names, the designs and the view's plain fields, and then publish it.
typedef struct gfold_schema {
    gfold_sdm_schema view;
    gfold_names species;
    gfold_design *designs[GFOLD_PART_COUNT];
    const char **species_list;
    char binomial_size[sizeof((gfold_survey_options){0}.binomial_size)];
    // The view's counts say how many of these there are.
    gfold_sdm_grouping groupings[GFOLD_SDM_MAX_GROUPINGS];
    struct gfold_grouping_names {
        gfold_names columns, groups; // the last of the columns is the grouping's own name
        const char **list;
    } grouping_names[GFOLD_SDM_MAX_GROUPINGS];
    gfold_names trait_names;
    const char **trait_list;
    double *traits, *tree_lengths;
    uint32_t *tree_parents;
} gfold_schema;

// Points the view at the names and designs.
gfold_status gfold_schema_publish(gfold_schema *schema);
// Adds a grouping of these columns, with no groups yet, unless there is one.
gfold_status gfold_schema_add_grouping(gfold_schema *schema, const char *const *columns, size_t count);

// Whether it has parts that the first release's schemas and surveys had no room for.
static inline bool gfold_schema_is_extended(const gfold_sdm_schema *view) {
    return view->groupings + view->trait_columns + view->tree_nodes > 0 || view->binomial_size != NULL;
}

// Checks a caller's schema, once adopted.
gfold_status gfold_schema_check(const gfold_sdm_schema *given);
gfold_status gfold_schema_copy(const gfold_sdm_schema *given, gfold_schema *schema);
const gfold_design *gfold_schema_design(const gfold_sdm_schema *view, gfold_schema_part part);
void gfold_schema_clear(gfold_schema *schema);

#endif
