// A survey on a device.
#ifndef GFOLD_SDM_MODEL_DATA_H
#define GFOLD_SDM_MODEL_DATA_H

#include "cl/sdm/families/list.h"
#include "cl/sdm/shared.h"
#include "core/references.h"
#include "device/buffer.h"
#include <gridfold/sdm.h>

// A response, for a message.
typedef struct gfold_sdm_cell {
    size_t site, species;
    float value;
    bool found;
} gfold_sdm_cell;

struct gfold_sdm_data {
    gfold_references references;
    gfold_context *context;
    gfold_sdm_survey survey; // points into `host`
    double *host;            // env, space, offsets and trials, in turn
    size_t stride;           // species, padded
    size_t columns;          // env, space and the offset
    gfold_buffer covariates; // sites x columns, each value as the sum of two floats
    gfold_buffer responses;  // sites x stride, padded with missing ones; then any trials, as floats
    size_t answered;         // sites whose responses have arrived
    gfold_sdm_cell unsuited[GFOLD_SDM_FAMILY_COUNT]; // the first response that each family cannot have
    float least, most;                               // of the responses
    uint64_t hash;                                   // of the covariates and responses
    size_t *group_counts;                            // these five hold the survey's other arrays
    uint32_t *groups, *tree_parents;
    double *traits, *tree_lengths;
    gfold_buffer site_groups; // sites x groupings
    gfold_folds *folds;
    gfold_split *split;                      // or NULL
    gfold_sdm_data *copies[GFOLD_MAX_SPLIT]; // on its devices after the first
};

size_t gfold_sdm_response_bytes(const gfold_sdm_data *data);

// Checks the groups, traits and tree of the dataset's survey, and replaces them by copies.
gfold_status gfold_sdm_data_keep_structure(gfold_sdm_data *data);

// Refuses responses that are incomplete or that the family cannot have.
gfold_status gfold_sdm_data_check(const gfold_sdm_data *data, gfold_sdm_family family);

// A prediction needs only these.
gfold_status gfold_sdm_data_check_trials(const gfold_sdm_data *data, gfold_sdm_family family);

// The environment's columns, then space's.
static inline double gfold_sdm_covariate(const gfold_sdm_survey *survey, size_t site, size_t column) {
    return column < survey->env_columns
               ? survey->env[site * survey->env_columns + column]
               : survey->space[site * survey->space_columns + column - survey->env_columns];
}

// The same, with the offset as one more column.
double gfold_sdm_data_covariate(const gfold_sdm_data *data, size_t site, size_t column);

// Lists the sites that have a role in a fold, in a new array. There is at least one.
gfold_status gfold_sdm_data_list(const gfold_sdm_data *data, int fold, gfold_role role, uint32_t **sites,
                                 size_t *count);

#endif
