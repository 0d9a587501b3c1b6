// The prior that `shrinkage auto` learns for the loadings.
//
// With w_j a species' information, the loadings have two Gram matrices: T = sum L_j L_j' and S = sum w_j L_j
// L_j'. They cost
//
//     J/2 log det(T + e)  -  J/2 returned log det(S / mean w + e)  +  J pruning trace(S (S + s0)^-1)
//
// The first term is a normal prior on the L_j at its best covariance. Alone it would also shrink factors that
// are well settled, the more so the more species there are; the second returns that, through the species that
// say most. The third removes the factors that noise could give (src/sdm/priors/pruning.h).
#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/options.h"
#include "sdm/priors/priors.h"
#include "sdm/priors/pruning.h"
#include "sdm/training/start.h"
#include <math.h>

typedef struct loading_prior {
    float *information; // of a response of each species about its eta, in its units
    double mean_information;
    float *loadings; // A and B of sdm_shrink_loadings
    double *scratch;
} loading_prior;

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

static bool applies(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    return gfold_sdm_learns_priors(options) && layout->factors > 0;
}

static size_t plan_buffers(const gfold_context *context, const gfold_sdm_options *options,
                           const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    (void)context, (void)options;
    plan->bytes[GFOLD_SDM_INFORMATION] = layout->stride * sizeof(float);
    plan->bytes[GFOLD_SDM_LOADING_PRIOR] = 2 * layout->factors * layout->factors * sizeof(float);
    return 0;
}

static gfold_status create(void *state, gfold_sdm_workspace *work, const uint32_t *sites) {
    (void)sites;
    gfold_status status = GFOLD_OK;
    loading_prior *prior = state;
    const gfold_sdm_model *model = work->model;
    const gfold_sdm_layout *layout = &model->layout;
    const size_t square = layout->factors * layout->factors;
    const double link = gfold_sdm_link_scale(&model->options);
    double *intercepts = NULL;
    GFOLD_TRY(GFOLD_NEW(prior->information, layout->stride));
    GFOLD_TRY(GFOLD_NEW(prior->loadings, 2 * square));
    GFOLD_TRY(GFOLD_NEW(prior->scratch, 4 * square));
    GFOLD_TRY(gfold_sdm_null_intercepts(work, &intercepts));
    for (size_t j = 0; j < layout->species; j++) {
        prior->information[j] =
            (float)gfold_sdm_family_of(&model->options)->information(link * intercepts[j], link);
        prior->mean_information += prior->information[j] / (double)layout->species;
    }
    status = gfold_buffer_write(model->queue, &work->buffers[GFOLD_SDM_INFORMATION], 0,
                                layout->stride * sizeof(float), prior->information);
done:
    free(intercepts);
    return status;
}

static void release(void *state) {
    loading_prior *prior = state;
    free(prior->information);
    free(prior->loadings);
    free(prior->scratch);
}

static void form_grams(const loading_prior *prior, const gfold_sdm_layout *layout, const float *parameters,
                       double *plain, double *weighted) {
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
                weighted[row * factors + column] += prior->information[j] * (own[row] * own[column]);
            }
        }
    }
}

static gfold_status learn(loading_prior *prior, const gfold_sdm_model *model, const float *parameters,
                          double *value) {
    const size_t factors = model->layout.factors, square = factors * factors;
    const double ratio = (double)model->layout.species / (double)model->sites,
                 level = gfold_sdm_noise_level(model);
    const double unknown = UNKNOWN_SHARE * ratio * (1 + level) / level / prior->mean_information;
    const loading_costs costs = costs_of(model, ratio);
    double *plain = prior->scratch, *weighted = plain + square, *pruning = weighted + square,
           *squared = pruning + square;
    double plain_volume = 0, weighted_volume = 0;
    form_grams(prior, &model->layout, parameters, plain, weighted);
    for (size_t entry = 0; entry < square; entry++) {
        pruning[entry] = weighted[entry];
        weighted[entry] /= prior->mean_information;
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
        prior->loadings[entry] = (float)(share * plain[entry]);
        prior->loadings[square + entry] =
            (float)(share * (costs.pruning * 2 * level * squared[entry] -
                             costs.returned * weighted[entry] / prior->mean_information));
    }
    return GFOLD_OK;
}

static gfold_status update(void *state, gfold_sdm_workspace *work, const float *parameters, double *loss) {
    loading_prior *prior = state;
    const gfold_buffer *matrices = &work->buffers[GFOLD_SDM_LOADING_PRIOR];
    // The caller reports parameters that are not finite.
    if (!isfinite(*loss)) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(learn(prior, work->model, parameters, loss));
    return gfold_buffer_write(work->model->queue, matrices, 0, matrices->bytes, prior->loadings);
}

static gfold_status add_gradient(const void *state, gfold_sdm_workspace *work) {
    (void)state;
    return GFOLD_SDM_LAUNCH(work, "sdm_shrink_loadings", VECTORS, work->chunk.stride,
                            GFOLD_STRUCT(work->chunk), GFOLD_BUFFER(work->model->parameters),
                            GFOLD_SDM_BUFFER(work, LOADING_PRIOR), GFOLD_SDM_BUFFER(work, INFORMATION),
                            GFOLD_SDM_BUFFER(work, GRADIENT));
}

// It is A, which is positive where the whole need not be.
static void add_curvature(const void *state, const gfold_sdm_model *model, size_t order, float *matrix) {
    const loading_prior *prior = state;
    const size_t factors = model->layout.factors;
    for (size_t entry = 0; entry < factors * factors; entry++) {
        matrix[entry / factors * order + entry % factors] += (float)model->sites * prior->loadings[entry];
    }
}

const gfold_sdm_prior_descriptor gfold_sdm_loading_prior = {.applies = applies,
                                                            .plan = plan_buffers,
                                                            .state_size = sizeof(loading_prior),
                                                            .needs_summaries = true,
                                                            .create = create,
                                                            .release = release,
                                                            .update = update,
                                                            .add_gradient = add_gradient,
                                                            .add_curvature = add_curvature};
