// Errors that the species share. The marginal fit takes them to be independent, but where the sites' factors
// or the groups' effects happen to go with a covariate, related species all err the same way, and so does
// their mean.
#ifndef GFOLD_SDM_EXPLAIN_SHARED_ERRORS_H
#define GFOLD_SDM_EXPLAIN_SHARED_ERRORS_H

#include "sdm/model/model.h"

// The factors are the first source, and each grouping is another. A zeroed one may be released.
typedef struct gfold_sdm_shared_errors {
    size_t species, features, sources;
    struct gfold_sdm_error_source {
        double *values; // species x count: loadings, or effects
        size_t count;
        double multiple;                      // from a sum of their products to a covariance
        double design[GFOLD_SDM_MOST_SHARED]; // the variance that a unit of it gives each of the user's
                                              // coefficients
    } of[1 + GFOLD_SDM_MAX_GROUPINGS];
} gfold_sdm_shared_errors;

// For a model with a shared prior, and its training sites; NULL lists 0, 1, 2, ...
gfold_status gfold_sdm_shared_errors_create(gfold_sdm_shared_errors *errors, gfold_sdm_model *model,
                                            const gfold_sdm_data *data, const uint32_t *sites, size_t count);
void gfold_sdm_shared_errors_release(gfold_sdm_shared_errors *errors);

// For each coefficient: what the covariances between species add to the variance of this weighted sum over
// them.
void gfold_sdm_shared_variances(const gfold_sdm_shared_errors *errors, const double *weights,
                                double *variances);

#endif
