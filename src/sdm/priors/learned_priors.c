// With w_j a species' information, the loadings have two Gram matrices: T = sum L_j L_j' and S = sum w_j L_j
// L_j'. They cost
//
//     J/2 log det(T + e)  -  J/2 returned log det(S / mean w + e)  +  J pruning trace(S (S + s0)^-1)
//
// The first term is a normal prior on the L_j at its best covariance. Alone it would also shrink factors that
// are well settled, the more so the more species there are; the second returns that, through the species that
// say most. The third removes the factors that noise could give (src/sdm/training/penalty.h).
#include "sdm/priors/learned_priors.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/options.h"
#include "sdm/training/penalty.h"
#include "sdm/training/start.h"
#include <math.h>

typedef struct loading_costs {
    double returned, pruning;
} loading_costs;

// With as many species as sites, a tied model predicts best if it trains with small loadings and gets their
// size back at the end (src/sdm/training/refine.h). One that cannot count on that prunes harder instead.
static loading_costs costs_of(const gfold_sdm_model *model, double species_per_site) {
    const double crowding = fmin(sqrt(species_per_site), 1);
    const bool rescaled = gfold_sdm_is_tied(&model->options, &model->layout) &&
                          model->options.epochs == GFOLD_AUTO &&
                          gfold_sdm_has_purpose(&model->options, &model->layout, GFOLD_SDM_TO_REFINE);
    if (rescaled) {
        return (loading_costs){.returned = 1 - 0.5 * crowding, .pruning = 1.6 - 1.1 * crowding};
    }
    return (loading_costs){.returned = 1, .pruning = fmin(2 + species_per_site, 4)};
}

// e, as a share of the sum of the loadings' posterior variances for a factor at the level of noise.
#define UNKNOWN_SHARE 0.3

static double information_of(const gfold_sdm_options *options, double count, double mean) {
    const double link = gfold_sdm_link_scale(options);
    return gfold_sdm_family_of(options)->information(link * gfold_sdm_null_intercept(options, count, mean),
                                                     link);
}

// The shared prior. A constant column has no variance in it, and its slope no gradient.
static gfold_status use_shared_prior(gfold_sdm_learned_priors *priors, const gfold_sdm_model *model) {
    const size_t order = priors->order;
    double *matrix = priors->scratch;
    memcpy(matrix, model->prior_covariance, order * order * sizeof *matrix);
    for (size_t row = 0; row < order; row++) {
        matrix[row * order + row] += matrix[row * order + row] == 0;
        priors->coefficients[order * order + row] = (float)model->prior_mean[row];
    }
    GFOLD_CHECK(gfold_symmetric_invert(order, matrix, NULL));
    for (size_t entry = 0; entry < order * order; entry++) {
        priors->coefficients[entry] = (float)(matrix[entry] / (double)model->sites);
    }
    return GFOLD_OK;
}

// Without a shared prior the intercepts alone have one, so that a species never seen keeps a chance. It is
// wider than the prevalences are, since covariates and factors spread the intercepts further.
static void use_intercept_prior(gfold_sdm_learned_priors *priors, const gfold_sdm_workspace *work,
                                const uint32_t *sites, const float *summaries) {
    const gfold_sdm_model *model = work->model;
    double mean = 0, squares = 0, offset = 0, unused = 0;
    gfold_sdm_measure_offsets(work->data, sites, model->sites, &offset, &unused);
    for (size_t j = 0; j < model->layout.species; j++) {
        const double intercept = gfold_sdm_null_intercept(
            &model->options, summaries[j], summaries[GFOLD_SDM_SUMMARY_MEAN * model->layout.stride + j]);
        const double deviation = intercept - mean;
        mean += deviation / (double)(j + 1);
        squares += deviation * (intercept - mean);
    }
    const double variance =
        squares / (double)model->layout.species + pow(gfold_sdm_link_scale(&model->options), -2);
    priors->coefficients[0] = (float)(1 / (variance * (double)model->sites));
    priors->coefficients[1] = (float)(mean - offset);
}

static size_t coefficients_with_prior(const gfold_sdm_model *model) {
    if (model->layout.shares_prior) {
        return gfold_sdm_is_tied(&model->options, &model->layout) ? 0 : model->layout.features;
    }
    return model->options.intercept &&
           gfold_sdm_family_of(&model->options)->inverse_link != GFOLD_SDM_IDENTITY;
}

gfold_status gfold_sdm_learned_priors_create(gfold_sdm_learned_priors *priors, gfold_sdm_workspace *work,
                                             const uint32_t *sites) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_model *model = work->model;
    const gfold_sdm_layout *layout = &model->layout;
    const gfold_buffer *sums = &work->buffers[GFOLD_SDM_SPECIES_SUMS];
    const size_t order = priors->order = coefficients_with_prior(model),
                 square = layout->factors * layout->factors;
    float *summaries = NULL;
    GFOLD_TRY(GFOLD_NEW(summaries, GFOLD_SDM_SUMMARY_ROWS * layout->stride));
    GFOLD_TRY(GFOLD_NEW(priors->information, layout->stride));
    GFOLD_TRY(GFOLD_NEW(priors->coefficients, (order + 1) * order));
    GFOLD_TRY(GFOLD_NEW(priors->loadings, 2 * square));
    GFOLD_TRY(GFOLD_NEW(priors->scratch, GFOLD_MAX(4 * square, order * order)));
    GFOLD_TRY(gfold_buffer_read(model->queue, sums, 0, sums->bytes, summaries));
    for (size_t j = 0; j < layout->species; j++) {
        priors->information[j] = (float)information_of(
            &model->options, summaries[j], summaries[GFOLD_SDM_SUMMARY_MEAN * layout->stride + j]);
        priors->mean_information += priors->information[j] / (double)layout->species;
    }
    GFOLD_TRY(gfold_buffer_write(model->queue, &work->buffers[GFOLD_SDM_INFORMATION], 0,
                                 layout->stride * sizeof(float), priors->information));
    if (order > 0 && layout->shares_prior) {
        GFOLD_TRY(use_shared_prior(priors, model));
    } else if (order > 0) {
        use_intercept_prior(priors, work, sites, summaries);
    }
    status = gfold_buffer_write(model->queue, &work->buffers[GFOLD_SDM_COEFFICIENT_PRIOR], 0,
                                (order + 1) * order * sizeof(float), priors->coefficients);
done:
    free(summaries);
    return status;
}

void gfold_sdm_learned_priors_release(gfold_sdm_learned_priors *priors) {
    free(priors->information);
    free(priors->coefficients);
    free(priors->loadings);
    free(priors->scratch);
    *priors = (gfold_sdm_learned_priors){0};
}

static double weigh_coefficients(const gfold_sdm_learned_priors *priors, const gfold_sdm_model *model,
                                 const float *parameters) {
    const gfold_sdm_layout *layout = &model->layout;
    const size_t order = priors->order,
                 shifting = gfold_sdm_family_of(&model->options)->inverse_link == GFOLD_SDM_EXPONENTIAL
                                ? layout->factors
                                : 0;
    double value = 0, deviations[GFOLD_SDM_MOST_SHARED];
    for (size_t j = 0; j < layout->species; j++) {
        for (size_t row = 0; row < order; row++) {
            deviations[row] = parameters[layout->output_at + row * layout->stride + j] -
                              priors->coefficients[order * order + row];
            for (size_t d = 0; row == 0 && d < shifting; d++) {
                deviations[0] += pow(parameters[layout->loadings_at + d * layout->stride + j], 2) / 2;
            }
            for (size_t column = 0; column <= row; column++) {
                value += (column < row ? 1 : 0.5) * deviations[row] *
                         priors->coefficients[row * order + column] * deviations[column];
            }
        }
    }
    return value;
}

static void form_grams(const gfold_sdm_learned_priors *priors, const gfold_sdm_layout *layout,
                       const float *parameters, double *plain, double *weighted) {
    const size_t factors = layout->factors;
    double own[GFOLD_SDM_MAX_FACTORS];
    memset(plain, 0, factors * factors * sizeof *plain);
    memset(weighted, 0, factors * factors * sizeof *weighted);
    for (size_t j = 0; j < layout->species; j++) {
        for (size_t d = 0; d < factors; d++) {
            own[d] = (double)parameters[layout->loadings_at + d * layout->stride + j] /
                     parameters[layout->units_at + j];
        }
        for (size_t row = 0; row < factors; row++) {
            for (size_t column = 0; column < factors; column++) {
                plain[row * factors + column] += own[row] * own[column];
                weighted[row * factors + column] += priors->information[j] * (own[row] * own[column]);
            }
        }
    }
}

static gfold_status weigh_loadings(gfold_sdm_learned_priors *priors, const gfold_sdm_model *model,
                                   const float *parameters, double *value) {
    const size_t factors = model->layout.factors, square = factors * factors;
    const double ratio = (double)model->layout.species / (double)model->sites,
                 level = gfold_sdm_noise_level(model);
    const double unknown = UNKNOWN_SHARE * ratio * (1 + level) / level / priors->mean_information;
    const loading_costs costs = costs_of(model, ratio);
    double *plain = priors->scratch, *weighted = plain + square, *pruning = weighted + square,
           *squared = pruning + square;
    double plain_volume = 0, weighted_volume = 0;
    form_grams(priors, &model->layout, parameters, plain, weighted);
    for (size_t entry = 0; entry < square; entry++) {
        pruning[entry] = weighted[entry];
        weighted[entry] /= priors->mean_information;
    }
    gfold_symmetric_add_identity(factors, unknown, plain);
    gfold_symmetric_add_identity(factors, unknown, weighted);
    gfold_symmetric_add_identity(factors, level, pruning);
    GFOLD_CHECK(gfold_symmetric_invert(factors, plain, &plain_volume));
    GFOLD_CHECK(gfold_symmetric_invert(factors, weighted, &weighted_volume));
    GFOLD_CHECK(gfold_symmetric_invert(factors, pruning, NULL));
    gfold_square_multiply(factors, pruning, pruning, squared);

    *value += ratio / 2 * (plain_volume - costs.returned * weighted_volume);
    for (size_t d = 0; d < factors; d++) {
        *value += costs.pruning * ratio * (1 - level * pruning[d * factors + d]);
    }
    const double share = gfold_sdm_factors_have_grown(model) ? ratio : 0;
    for (size_t entry = 0; entry < square; entry++) {
        priors->loadings[entry] = (float)(share * plain[entry]);
        priors->loadings[square + entry] =
            (float)(share * (costs.pruning * 2 * level * squared[entry] -
                             costs.returned * weighted[entry] / priors->mean_information));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_learned_priors_weigh(gfold_sdm_learned_priors *priors, gfold_sdm_workspace *work,
                                            const float *parameters, double *value) {
    const gfold_buffer *matrices = &work->buffers[GFOLD_SDM_LOADING_PRIOR];
    *value += weigh_coefficients(priors, work->model, parameters);
    // The caller reports parameters that are not finite.
    if (matrices->bytes == 0 || !isfinite(*value)) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(weigh_loadings(priors, work->model, parameters, value));
    return gfold_buffer_write(work->model->queue, matrices, 0, matrices->bytes, priors->loadings);
}

gfold_status gfold_sdm_learned_priors_apply(const gfold_sdm_learned_priors *priors,
                                            gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    if (priors->order > 0) {
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(
            work, "sdm_shrink_coefficients", VECTORS, work->chunk.stride, GFOLD_STRUCT(work->chunk),
            GFOLD_UINT(priors->order), GFOLD_UINT(model->layout.output_at), GFOLD_BUFFER(model->parameters),
            GFOLD_SDM_BUFFER(work, COEFFICIENT_PRIOR), GFOLD_SDM_BUFFER(work, GRADIENT)));
    }
    if (work->plan.bytes[GFOLD_SDM_LOADING_PRIOR] == 0) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_LAUNCH(work, "sdm_shrink_loadings", VECTORS, work->chunk.stride,
                            GFOLD_STRUCT(work->chunk), GFOLD_BUFFER(model->parameters),
                            GFOLD_SDM_BUFFER(work, LOADING_PRIOR), GFOLD_SDM_BUFFER(work, INFORMATION),
                            GFOLD_SDM_BUFFER(work, GRADIENT));
}

// For the loadings it is A, which is positive where the whole need not be.
void gfold_sdm_learned_priors_add_curvature(const gfold_sdm_learned_priors *priors,
                                            const gfold_sdm_model *model, size_t order, float *matrix) {
    const size_t factors = model->layout.factors, square = factors * factors;
    const float sites = (float)model->sites;
    for (size_t entry = 0; priors->loadings != NULL && entry < square; entry++) {
        matrix[entry / factors * order + entry % factors] += sites * priors->loadings[entry];
    }
    for (size_t entry = 0; entry < priors->order * priors->order; entry++) {
        matrix[(factors + entry / priors->order) * order + factors + entry % priors->order] +=
            sites * priors->coefficients[entry];
    }
}
