#include "sdm/explain/stored_errors.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/explain/explain.h"
#include "sdm/explain/shared_errors.h"
#include "sdm/model/options.h"
#include "sdm/priors/whitening.h"
#include <math.h>

// Replaces a covariance of the features' coefficients, in errors->covariance, by that of the user's.
static void unwhiten(const gfold_sdm_stored_errors *errors) {
    const size_t order = errors->layout->features;
    gfold_square_multiply(order, errors->map, errors->covariance, errors->scratch);
    for (size_t row = 0; row < order; row++) {
        for (size_t column = 0; column < order; column++) {
            errors->covariance[row * order + column] =
                gfold_dot(errors->scratch + row * order, errors->map + column * order, order);
        }
    }
}

// In the species' units.
static gfold_status find_shared_variances(gfold_sdm_stored_errors *errors, gfold_sdm_model *model,
                                          const gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    const size_t species = model->layout.species;
    gfold_sdm_shared_errors shared = {0};
    double *weights = NULL;
    GFOLD_TRY(GFOLD_NEW(weights, species));
    GFOLD_TRY(gfold_sdm_shared_errors_create(&shared, model, data, NULL, data->survey.sites));
    for (size_t j = 0; j < species; j++) {
        weights[j] = 1 / (errors->units[j] * (double)species);
    }
    gfold_sdm_shared_variances(&shared, weights, errors->shared_variances);
done:
    gfold_sdm_shared_errors_release(&shared);
    free(weights);
    return status;
}

gfold_status gfold_sdm_stored_errors_create(gfold_sdm_stored_errors *errors, gfold_sdm_model *model,
                                            const gfold_sdm_data *data) {
    const size_t order = model->layout.features, square = order * order;
    errors->layout = &model->layout;
    GFOLD_CHECK(GFOLD_NEW(errors->covariance, 3 * square + 2 * order + model->layout.species));
    errors->map = errors->covariance + square;
    errors->scratch = errors->map + square;
    errors->prior_variances = errors->scratch + square;
    errors->shared_variances = errors->prior_variances + order;
    errors->units = errors->shared_variances + order;
    GFOLD_CHECK(GFOLD_NEW(errors->triangles, model->covariances.bytes / sizeof(float)));
    GFOLD_CHECK(
        gfold_buffer_read(model->queue, &model->covariances, 0, model->covariances.bytes, errors->triangles));
    GFOLD_CHECK(gfold_sdm_model_read(model, "units", errors->units));
    gfold_sdm_unwhitening(model, errors->map);
    memcpy(errors->covariance, model->prior_covariance, square * sizeof(double));
    unwhiten(errors);
    for (size_t row = 0; row < order; row++) {
        errors->prior_variances[row] = errors->covariance[row * (order + 1)];
    }
    // An intercept without a prior takes nothing from its mean.
    errors->prior_variances[0] = model->prior_covariance[0] > 0 ? errors->prior_variances[0] : INFINITY;
    return gfold_sdm_learns_priors(&model->options) ? find_shared_variances(errors, model, data) : GFOLD_OK;
}

void gfold_sdm_stored_errors_release(gfold_sdm_stored_errors *errors) {
    free(errors->covariance);
    free(errors->triangles);
    *errors = (gfold_sdm_stored_errors){0};
}

void gfold_sdm_stored_errors_select(gfold_sdm_stored_errors *errors, size_t species) {
    const size_t order = errors->layout->features;
    for (size_t entry = 0; entry < order * order; entry++) {
        const size_t row = GFOLD_MAX(entry / order, entry % order),
                     column = GFOLD_MIN(entry / order, entry % order);
        errors->covariance[entry] =
            errors->triangles[(gfold_triangle(row) + column) * errors->layout->stride + species];
    }
    unwhiten(errors);
    // The share k of an estimate comes from the prior's mean. The shared error is in that mean and in the
    // species' own data, where it is counted already.
    for (size_t row = 0; row < order; row++) {
        double *variance = &errors->covariance[row * (order + 1)];
        const double k = fmin(*variance / errors->prior_variances[row], 1);
        *variance += k * (2 - k) * errors->shared_variances[row];
    }
    for (size_t entry = 0; entry < order * order; entry++) {
        errors->covariance[entry] *= errors->units[species] * errors->units[species];
    }
}
