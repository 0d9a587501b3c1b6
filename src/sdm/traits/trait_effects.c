// G in the user's units of the traits and the covariates, with its standard errors.
#include "core/moments.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/explain/explain.h"
#include "sdm/explain/shared_errors.h"
#include "sdm/priors/whitening.h"
#include "sdm/traits/trait_prior.h"
#include <math.h>

// As a share of the species: for traits that repeat one another.
#define RIDGE 1e-3

void gfold_sdm_standardise_traits(const gfold_sdm_survey *survey, double *centres, double *scales,
                                  double *traits) {
    const size_t columns = survey->trait_columns, rows = 1 + columns;
    centres[0] = 0;
    scales[0] = 1;
    for (size_t k = 1; k < rows; k++) {
        gfold_moments moments = {0};
        for (size_t j = 0; j < survey->species; j++) {
            gfold_moments_add(&moments, survey->traits[j * columns + k - 1]);
        }
        centres[k] = moments.mean;
        scales[k] = moments.squares > 1e-60 ? sqrt(moments.count / moments.squares) : 0;
    }
    for (size_t j = 0; j < survey->species; j++) {
        traits[j * rows] = 1;
        for (size_t k = 1; k < rows; k++) {
            traits[j * rows + k] = (survey->traits[j * columns + k - 1] - centres[k]) * scales[k];
        }
    }
}

// What a row of the standardised traits' effects adds to a row of the user's.
static double trait_weight(const double *centres, const double *scales, size_t user, size_t row) {
    return row == user ? scales[row] : user == 0 ? -centres[row] * scales[row] : 0;
}

// Of the variance of the linear predictor between species, at the sites; without slopes, of the intercepts'.
static double explained_share(const gfold_sdm_trait_prior *prior, const double *variances) {
    const gfold_sdm_shared_prior *shared = prior->shared;
    double weights[GFOLD_SDM_MOST_SHARED], explained = 0, left = 0;
    for (size_t row = 0; row < shared->order; row++) {
        weights[row] = shared->first + row > 0 ? variances[shared->first + row - 1] : shared->order == 1;
        left += weights[row] * shared->covariance[row * (shared->order + 1)];
    }
    for (size_t j = 0; j < prior->tree.species; j++) {
        double mean[GFOLD_SDM_MOST_SHARED];
        gfold_sdm_trait_prior_mean(prior, j, mean);
        for (size_t row = 0; row < shared->order; row++) {
            explained += weights[row] * pow(mean[row] - prior->effects[row], 2) / shared->species;
        }
    }
    return explained > 0 ? explained / (explained + left) : 0;
}

gfold_status gfold_sdm_export_traits(const gfold_sdm_trait_prior *prior, const double *variances,
                                     gfold_sdm_model *model) {
    const size_t features = model->layout.features, count = prior->rows * features,
                 order = prior->shared->order, width = prior->width;
    double *map = NULL, *effects = model->marginal_trait_effects;
    GFOLD_CHECK(GFOLD_NEW(map, features * features + width));
    double *weights = map + features * features;
    gfold_sdm_unwhitening(model, map);
    for (size_t cell = 0; cell < count; cell++) {
        double variance = 0;
        for (size_t entry = 0; entry < width; entry++) {
            weights[entry] = trait_weight(prior->centres, prior->scales, cell / features, entry / order) *
                             map[cell % features * features + prior->shared->first + entry % order];
        }
        for (size_t entry = 0; entry < width; entry++) {
            variance +=
                weights[entry] != 0
                    ? weights[entry] * gfold_dot(prior->effect_covariance + entry * width, weights, width)
                    : 0;
        }
        // An intercept without a prior has no effects.
        const bool covered = cell % features >= prior->shared->first;
        effects[cell] = covered ? gfold_dot(weights, prior->effects, width) : 0;
        effects[count + cell] = covered ? sqrt(variance) : 0;
    }
    memcpy(model->trait_effects, effects, 2 * count * sizeof *effects);
    model->trait_share = prior->rows > 1 ? explained_share(prior, variances) : NAN;
    model->phylogenetic_signal = model->layout.has_tree ? prior->tree.signal : NAN;
    free(map);
    return GFOLD_OK;
}

// Least squares: each row of the user's effects as weights of the species.
static gfold_status regress_on_traits(const gfold_sdm_survey *survey, double *weights) {
    const size_t rows = 1 + survey->trait_columns, species = survey->species;
    double *centres = NULL;
    GFOLD_CHECK(GFOLD_NEW(centres, (3 + rows + species) * rows));
    double *scales = centres + rows, *blend = scales + rows, *inverse = blend + rows,
           *traits = inverse + rows * rows;
    gfold_sdm_standardise_traits(survey, centres, scales, traits);
    for (size_t j = 0; j < species; j++) {
        for (size_t row = 0; row < rows; row++) {
            for (size_t column = 0; column < rows; column++) {
                inverse[row * rows + column] += traits[j * rows + row] * traits[j * rows + column];
            }
        }
    }
    gfold_symmetric_add_identity(rows, RIDGE * (double)species, inverse);
    const gfold_status status = gfold_symmetric_invert(rows, inverse, NULL);
    for (size_t user = 0; status == GFOLD_OK && user < rows; user++) {
        memset(blend, 0, rows * sizeof *blend);
        for (size_t row = 0; row < rows; row++) {
            for (size_t column = 0; column < rows; column++) {
                blend[column] += trait_weight(centres, scales, user, row) * inverse[row * rows + column];
            }
        }
        for (size_t j = 0; j < species; j++) {
            weights[user * species + j] = gfold_dot(blend, traits + j * rows, rows);
        }
    }
    free(centres);
    return status;
}

// Fills `joint` and `marginal`, features x species, with the user's coefficients: as they are, and as the
// marginal fit had them in the species' units, times `scale`. That is the mean of the species' units times
// their ties'.
static gfold_status compare_with_marginal(gfold_sdm_model *model, const double *map, double *joint,
                                          double *marginal, double *scale) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_layout *layout = &model->layout;
    const size_t stride = layout->stride, species = layout->species;
    const bool tied = model->tie.bytes > 0;
    float *parameters = NULL, *tie = NULL;
    GFOLD_TRY(GFOLD_NEW(parameters, layout->total));
    GFOLD_TRY(GFOLD_NEW(tie, model->tie.bytes / sizeof *tie));
    GFOLD_TRY(gfold_sdm_model_download(model, parameters));
    GFOLD_TRY(gfold_buffer_read(model->queue, &model->tie, 0, model->tie.bytes, tie));
    const float *now = parameters + layout->output_at,
                *before = tied ? tie + GFOLD_SDM_TIE_ROWS * stride : now;
    const float *units = parameters + layout->units_at;
    *scale = 0;
    for (size_t j = 0; j < species; j++) {
        *scale += (double)units[j] * (tied ? tie[GFOLD_SDM_TIE_SCALE * stride + j] : 1) / (double)species;
    }
    for (size_t cell = 0; cell < layout->features * species; cell++) {
        const size_t j = cell % species;
        for (size_t feature = 0; feature < layout->features; feature++) {
            const double weight = map[cell / species * layout->features + feature];
            joint[cell] += weight * now[feature * stride + j];
            marginal[cell] += weight * *scale * before[feature * stride + j] / units[j];
        }
    }
done:
    free(parameters);
    free(tie);
    return status;
}

// How much further apart the species are in the joint model, beyond the scale.
static double stretch(const double *joint, const double *marginal, size_t species) {
    gfold_moments now = {0}, before = {0};
    for (size_t j = 0; j < species; j++) {
        gfold_moments_add(&now, joint[j]);
        gfold_moments_add(&before, marginal[j]);
    }
    return before.squares > 0 ? sqrt(fmax(now.squares / before.squares, 1)) : 1;
}

gfold_status gfold_sdm_conclude_traits(gfold_sdm_model *model, const gfold_sdm_data *data,
                                       const uint32_t *sites) {
    const gfold_sdm_layout *layout = &model->layout;
    if (!gfold_sdm_relates_species(layout)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    const size_t features = layout->features, species = layout->species, rows = 1 + layout->trait_columns,
                 count = rows * features;
    gfold_sdm_shared_errors shared = {0};
    double *weights = NULL, scale = 1;
    GFOLD_CHECK(GFOLD_NEW(weights, (rows + 2 * features) * species + features * features));
    double *joint = weights + rows * species, *marginal = joint + features * species,
           *map = marginal + features * species;
    gfold_sdm_unwhitening(model, map);
    GFOLD_TRY(regress_on_traits(&data->survey, weights));
    GFOLD_TRY(compare_with_marginal(model, map, joint, marginal, &scale));
    GFOLD_TRY(gfold_sdm_shared_errors_create(&shared, model, data, sites, model->sites));
    for (size_t row = 0; row < rows; row++) {
        double variances[GFOLD_SDM_MOST_SHARED];
        gfold_sdm_shared_variances(&shared, weights + row * species, variances);
        for (size_t column = 0, cell = row * features; column < features; column++, cell++) {
            const double *now = joint + column * species, *before = marginal + column * species;
            const double moved = gfold_dot(weights + row * species, now, species) -
                                 gfold_dot(weights + row * species, before, species);
            const double error =
                scale * stretch(now, before, species) * model->marginal_trait_effects[count + cell];
            model->trait_effects[cell] = error > 0 ? scale * model->marginal_trait_effects[cell] + moved : 0;
            model->trait_effects[count + cell] = error > 0 ? sqrt(error * error + variances[column]) : 0;
        }
    }
done:
    gfold_sdm_shared_errors_release(&shared);
    free(weights);
    return status;
}
