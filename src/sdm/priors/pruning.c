#include "sdm/priors/pruning.h"

#include "core/memory.h"
#include "sdm/priors/gram.h"
#include "sdm/priors/priors.h"
#include <math.h>

// p (1 - p) for a usual species at a usual site.
#define TYPICAL_CURVATURE 0.15
// Every factor starts small, so they get this long to grow.
#define STEPS_BEFORE_PRUNING 50

typedef struct pruning_prior {
    double cost;    // of a whole factor
    float *inverse; // a copy of (I + L'L / s0)^-1
} pruning_prior;

double gfold_sdm_noise_level(const gfold_sdm_model *model) {
    // The largest eigenvalue that noise gives is 2 sqrt(r) + r.
    const double ratio = (double)model->layout.species / (double)model->sites;
    return 2 * ratio / (2 * sqrt(ratio) + ratio);
}

bool gfold_sdm_factors_have_grown(const gfold_sdm_model *model) {
    return model->epochs * gfold_divide_up(model->sites, (size_t)model->options.batch) >=
           STEPS_BEFORE_PRUNING;
}

static bool applies(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    return gfold_sdm_family_of(options)->info.presences && layout->factors > 0 && options->shrinkage > 0;
}

static size_t plan_buffers(const gfold_context *context, const gfold_sdm_options *options,
                           const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    (void)options;
    const size_t borrowed = gfold_sdm_plan_gram(context, layout, plan);
    plan->bytes[GFOLD_SDM_FACTOR_PRECISION] = plan->bytes[GFOLD_SDM_GRAM];
    return borrowed;
}

static gfold_status create(void *state, gfold_sdm_workspace *work, const uint32_t *sites) {
    (void)sites;
    pruning_prior *prior = state;
    const gfold_sdm_model *model = work->model;
    prior->cost = model->options.shrinkage * ((double)model->layout.species / (double)model->sites);
    return GFOLD_NEW(prior->inverse, work->plan.bytes[GFOLD_SDM_GRAM] / sizeof(float));
}

static void release(void *state) {
    free(((pruning_prior *)state)->inverse);
}

// Fixes the tangent to the cost, a Gaussian prior, which the epoch's steps follow.
static gfold_status begin_update(void *state, gfold_sdm_workspace *work) {
    const pruning_prior *prior = state;
    const gfold_sdm_model *model = work->model;
    const gfold_matrix gram = gfold_sdm_factor_matrix(work, GFOLD_SDM_GRAM);
    const double information = TYPICAL_CURVATURE * pow(gfold_sdm_link_scale(&model->options), 2);
    const double level = gfold_sdm_noise_level(model) / information;
    const double slope = gfold_sdm_factors_have_grown(model) ? 2 * prior->cost / level : 0;
    GFOLD_CHECK(gfold_sdm_invert_gram(work, 1 / level));
    GFOLD_CHECK(gfold_gemm(model->queue, (float)slope, gram, gram, 0,
                           gfold_sdm_factor_matrix(work, GFOLD_SDM_FACTOR_PRECISION)));
    return gfold_buffer_start_read(model->queue, gram.buffer, gram.buffer->bytes, prior->inverse);
}

static gfold_status update(void *state, gfold_sdm_workspace *work, const float *parameters, double *loss) {
    (void)parameters;
    const pruning_prior *prior = state;
    const gfold_matrix gram = gfold_sdm_factor_matrix(work, GFOLD_SDM_GRAM);
    for (size_t d = 0; d < gram.rows; d++) {
        *loss += prior->cost * (1 - prior->inverse[d * gram.stride + d]);
    }
    return GFOLD_OK;
}

static gfold_status add_gradient(const void *state, gfold_sdm_workspace *work) {
    (void)state;
    return gfold_gemm(work->model->queue, 1, gfold_sdm_factor_matrix(work, GFOLD_SDM_FACTOR_PRECISION),
                      gfold_sdm_loadings(work, &work->model->parameters), 1,
                      gfold_sdm_loadings(work, &work->buffers[GFOLD_SDM_GRADIENT]));
}

const gfold_sdm_prior_descriptor gfold_sdm_pruning_prior = {.applies = applies,
                                                            .plan = plan_buffers,
                                                            .state_size = sizeof(pruning_prior),
                                                            .create = create,
                                                            .release = release,
                                                            .begin_update = begin_update,
                                                            .update = update,
                                                            .add_gradient = add_gradient};
