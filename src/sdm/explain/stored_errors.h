// The posterior covariances that a model holds, in the user's units.
#ifndef GFOLD_SDM_EXPLAIN_STORED_ERRORS_H
#define GFOLD_SDM_EXPLAIN_STORED_ERRORS_H

#include "sdm/model/model.h"

// A zeroed one may be released. The matrices are square, with a row for each coefficient.
typedef struct gfold_sdm_stored_errors {
    const gfold_sdm_layout *layout;
    double *covariance; // of the selected species
    double *map, *scratch, *units;
    double *prior_variances,
        *shared_variances; // of each coefficient: under the prior, and of the prior's mean
    float *triangles;
} gfold_sdm_stored_errors;

// For a model with a shared prior, and the data that it was fitted to.
gfold_status gfold_sdm_stored_errors_create(gfold_sdm_stored_errors *errors, gfold_sdm_model *model,
                                            const gfold_sdm_data *data);
void gfold_sdm_stored_errors_release(gfold_sdm_stored_errors *errors);
void gfold_sdm_stored_errors_select(gfold_sdm_stored_errors *errors, size_t species);

#endif
