// The list of a model's named arrays, and where their values lie.
#ifndef GFOLD_SDM_MODEL_ARRAYS_H
#define GFOLD_SDM_MODEL_ARRAYS_H

#include "sdm/model/layout.h"
#include <gridfold/sdm.h>
#include <stdio.h>

#define GFOLD_SDM_MOST_ARRAYS                                                                                \
    (24 + 2 * GFOLD_SDM_MAX_GROUPINGS + GFOLD_SDM_NETWORKS * (3 + 2 * GFOLD_SDM_MAX_HIDDEN_LAYERS))

typedef enum gfold_sdm_array_kind {
    GFOLD_SDM_ARRAY_PARAMETERS, // stored transposed
    GFOLD_SDM_ARRAY_WHITENED,   // weights of the standardised columns, of which the parameters hold whitened
                                // ones
    GFOLD_SDM_ARRAY_COVARIANCES,
    GFOLD_SDM_ARRAY_EFFECTS,
    GFOLD_SDM_ARRAY_PATTERN, // these three lie in the groups' index, and the first two make it
    GFOLD_SDM_ARRAY_PAIRS,
    GFOLD_SDM_ARRAY_GROUP_SITES,
    GFOLD_SDM_ARRAY_DISPERSIONS,
    GFOLD_SDM_ARRAY_HOST_VALUES,
    GFOLD_SDM_ARRAY_HISTORY,
    GFOLD_SDM_ARRAY_CLASSES, // the lowest and the highest, which make the layout

    GFOLD_SDM_ARRAY_TRAINING // the number of sites, and whether it converged
} gfold_sdm_array_kind;

typedef struct gfold_sdm_array_entry {
    gfold_sdm_array array;
    gfold_sdm_array_kind kind;
    size_t at, stride; // in the parameters; GFOLD_SDM_ARRAY_WHITENED has its first column
    double *values;    // GFOLD_SDM_ARRAY_HOST_VALUES
} gfold_sdm_array_entry;

typedef struct gfold_sdm_array_list {
    gfold_sdm_array_entry entries[GFOLD_SDM_MOST_ARRAYS];
    size_t count;
} gfold_sdm_array_list;

// Both give the place for the array's name, which GFOLD_SDM_NAME_ARRAY fills as printf would.
char *gfold_sdm_add_array(gfold_sdm_array_list *list, gfold_sdm_array_kind kind, size_t rows, size_t columns,
                          size_t at, size_t stride);
char *gfold_sdm_add_host_array(gfold_sdm_array_list *list, double *values, size_t rows, size_t columns);

#define GFOLD_SDM_NAME_ARRAY(entry_name, ...)                                                                \
    snprintf((entry_name), sizeof((gfold_sdm_array){0}.name), __VA_ARGS__)

#endif
