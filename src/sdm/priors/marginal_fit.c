#include "sdm/priors/marginal_fit.h"

#include "core/memory.h"
#include "core/moments.h"
#include "core/progress.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/groups/effects.h"
#include "sdm/groups/group_fit.h"
#include "sdm/model/pass.h"
#include "sdm/model/predictor.h"
#include "sdm/priors/pool.h"
#include "sdm/priors/shared_prior.h"
#include "sdm/priors/tie.h"
#include "sdm/priors/weights.h"
#include "sdm/priors/whitening.h"
#include "sdm/training/start.h"
#include "sdm/traits/trait_prior.h"
#include <math.h>

// A rare species' variance and curvature drive each other into a cycle, unless the curvature is averaged.
#define NEW_CURVATURE_SHARE 0.5F
// It has converged when a round gains less log-likelihood than this, and this for each response.
#define SMALL_GAIN 0.003
#define SMALL_GAIN_PER_RESPONSE 1e-7
// With factors it has at least so many rounds, or else max_epochs.
#define FEWEST_ROUNDS_ALLOWED 1000
// The observer can cancel after this many species x sites x products.
#define WORK_BETWEEN_REPORTS 1e10

// Of a grouping, on the logit or log scale, or in the species' units.
#define FIRST_DEVIATION 0.7

typedef struct fitter {
    gfold_sdm_workspace work;
    const gfold_observer *observer;
    gfold_progress *progress;
    gfold_sdm_shared_prior prior;
    gfold_sdm_trait_prior traits; // in its place, where they relate the species
    double trait_cost, trait_gain;
    gfold_sdm_pool pools[GFOLD_SDM_MOST_POOLS];
    cl_float2 packed_pools[GFOLD_SDM_MOST_POOLS];
    float *packed, *totals, *squares; // copies of the workspace's STEP_MATRIX, TOTALS and GRAM
    int rounds;
    double loss, gain;
    double unreported; // work enqueued since the last wait
} fitter;

static gfold_status start_prior(fitter *run, size_t varying) {
    gfold_sdm_model *model = run->work.model;
    const size_t species = model->layout.species;
    float *intercepts = NULL;
    GFOLD_CHECK(GFOLD_NEW(intercepts, species));
    const gfold_status status =
        gfold_buffer_read(model->queue, &model->parameters, model->layout.output_at * sizeof(float),
                          species * sizeof(float), intercepts);
    gfold_moments moments = {0};
    for (size_t j = 0; j < species; j++) {
        gfold_moments_add(&moments, intercepts[j]);
    }
    free(intercepts);
    GFOLD_CHECK(status);
    return gfold_sdm_shared_prior_create(&run->prior, &model->options, &model->layout, varying, moments.mean,
                                         moments.squares / moments.count);
}

static gfold_status start_hierarchy(fitter *run, const uint32_t *sites) {
    gfold_sdm_model *model = run->work.model;
    const double deviation = FIRST_DEVIATION / gfold_sdm_link_scale(&model->options);
    for (size_t grouping = 0; grouping < model->layout.groups.groupings; grouping++) {
        run->pools[grouping] = gfold_sdm_pool_start(&model->options, log(deviation));
    }
    for (size_t row = 0; row < model->layout.shape_pools; row++) {
        const double usual =
            row < model->layout.shape_rows ? gfold_sdm_family_of(&model->options)->first_shape : 0;
        run->pools[model->layout.groups.groupings + row] = gfold_sdm_pool_start(&model->options, usual);
    }
    GFOLD_CHECK(gfold_sdm_start_groups(model, run->work.data, sites, deviation));
    return gfold_sdm_relates_species(&model->layout)
               ? gfold_sdm_trait_prior_create(&run->traits, &run->prior, &run->work)
               : GFOLD_OK;
}

// A normal likelihood's curvature does not depend on the variance, and averaging would only make it lag.
static float curvature_share(const fitter *run) {
    return GFOLD_SDM_FAMILY_IS(CONJUGATE, gfold_sdm_marginal_family(&run->work.model->options)->info.family)
               ? 1
               : NEW_CURVATURE_SHARE;
}

// Adds the chunk to the gradients, the Hessians and the species' sums.
static gfold_status add_chunk(const fitter *run, gfold_sdm_workspace *work) {
    gfold_queue *queue = work->model->queue;
    const gfold_buffer *buffers = work->buffers;
    const size_t sites = work->chunk.sites, order = work->plan.order;
    const bool first = work->chunk.first == 0;
    const float share = run->rounds == 0 ? 1 : curvature_share(run);
    GFOLD_CHECK(gfold_sdm_forward(work));
    GFOLD_CHECK(gfold_sdm_forward_unknown(work));
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_expect_cells", VECTORS, sites * work->chunk.stride,
                                 GFOLD_SDM_SURVEY(work), GFOLD_SDM_BUFFER(work, MEANS),
                                 GFOLD_SDM_BUFFER(work, UNKNOWN), GFOLD_SDM_BUFFER(work, MOMENTS)));
    GFOLD_CHECK(gfold_gemm(queue, 1, gfold_sdm_features(work),
                           gfold_sdm_rows(work, &buffers[GFOLD_SDM_MEANS], 0, sites), first ? 0 : 1,
                           gfold_sdm_rows(work, &buffers[GFOLD_SDM_STEPS], 0, order)));
    GFOLD_CHECK(gfold_gemm(queue, share, gfold_sdm_products(work, order),
                           gfold_sdm_rows(work, &buffers[GFOLD_SDM_UNKNOWN], 0, sites), first ? 1 - share : 1,
                           gfold_sdm_rows(work, &buffers[GFOLD_SDM_HESSIANS], 0, gfold_triangle(order))));
    GFOLD_CHECK(gfold_sdm_sum_groups(work, share));
    const size_t shapes = work->model->layout.shape_pools;
    if (shapes > 0) {
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_sum_shapes", VECTOR_TASKS, (shapes + 1) * work->chunk.stride,
                                     GFOLD_SDM_SURVEY(work), GFOLD_UINT(shapes),
                                     GFOLD_SDM_BUFFER(work, MEANS), GFOLD_SDM_BUFFER(work, MOMENTS),
                                     GFOLD_SDM_BUFFER(work, SHAPE_SUMS)));
    }
    return gfold_sdm_add_slices(work, GFOLD_SDM_MOMENTS, sites,
                                (size_t)GFOLD_SDM_EXPECTED_ROWS * work->chunk.stride, GFOLD_SDM_SPECIES_SUMS,
                                0);
}

static gfold_status visit_chunk(gfold_sdm_workspace *work, void *arguments) {
    fitter *run = arguments;
    GFOLD_CHECK(add_chunk(run, work));
    if (work->part > 0) {
        return GFOLD_OK;
    }
    run->unreported +=
        (double)work->chunk.sites * work->chunk.stride * (double)(100 + gfold_triangle(work->plan.order));
    if (run->unreported <= WORK_BETWEEN_REPORTS) {
        return GFOLD_OK;
    }
    run->unreported = 0;
    GFOLD_CHECK(gfold_queue_finish(work->model->queue));
    return gfold_report(run->observer, *run->progress);
}

static gfold_status add_sites(fitter *run) {
    gfold_sdm_workspace *work = &run->work;
    run->unreported = 0;
    GFOLD_CHECK(gfold_buffer_zero(work->model->queue, &work->buffers[GFOLD_SDM_SPECIES_SUMS]));
    return gfold_sdm_pass(work, 0, work->model->sites, visit_chunk, run);
}

static gfold_status send_priors(fitter *run) {
    const gfold_sdm_workspace *work = &run->work;
    const gfold_sdm_layout *layout = &work->model->layout;
    const gfold_buffer *packed = &work->buffers[GFOLD_SDM_STEP_MATRIX],
                       *pools = &work->buffers[GFOLD_SDM_POOL_PRIORS];
    gfold_sdm_shared_prior_pack(&run->prior, !gfold_sdm_relates_species(layout), run->packed);
    for (size_t pool = 0; pool < gfold_sdm_pool_count(layout); pool++) {
        run->packed_pools[pool] = gfold_sdm_pool_pack(&run->pools[pool]);
    }
    GFOLD_CHECK(gfold_buffer_start_write(work->model->queue, pools, pools->bytes, run->packed_pools));
    return gfold_buffer_start_write(work->model->queue, packed, packed->bytes, run->packed);
}

static gfold_status step_shapes(gfold_sdm_workspace *work) {
    const gfold_sdm_layout *layout = &work->model->layout;
    return GFOLD_SDM_LAUNCH(work, "sdm_step_shapes", VECTOR_TASKS, work->chunk.stride,
                            GFOLD_STRUCT(work->chunk), GFOLD_UINT(layout->shape_pools),
                            GFOLD_UINT(layout->output_at), GFOLD_UINT(layout->groups.groupings),
                            GFOLD_SDM_BUFFER(work, POOL_PRIORS), GFOLD_SDM_BUFFER(work, SHAPE_SUMS),
                            GFOLD_SDM_BUFFER(work, SHAPE_STEPS), GFOLD_BUFFER(work->model->parameters),
                            GFOLD_SDM_BUFFER(work, POOL_TERMS));
}

static gfold_status step_species(fitter *run) {
    gfold_sdm_workspace *work = &run->work;
    gfold_sdm_model *model = work->model;
    gfold_sdm_buffer hessians = model->layout.groups.groupings > 0 ? GFOLD_SDM_REDUCED : GFOLD_SDM_HESSIANS;
    gfold_sdm_strength dispersion =
        gfold_sdm_dispersion_strength(model, gfold_sdm_marginal_family(&model->options));
    dispersion.precision *= (float)model->sites;
    GFOLD_CHECK(send_priors(run));
    GFOLD_CHECK(add_sites(run));
    GFOLD_CHECK(gfold_sdm_eliminate_groups(work, 1 - curvature_share(run)));
    if (gfold_sdm_relates_species(&model->layout)) {
        run->trait_gain = 0;
        GFOLD_CHECK(
            gfold_sdm_trait_prior_apply(&run->traits, work, hessians, &run->trait_cost, &run->trait_gain));
        hessians = GFOLD_SDM_REDUCED;
    }
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(
        work, "sdm_marginal_step", VECTOR_TASKS, work->chunk.stride, GFOLD_STRUCT(work->chunk),
        GFOLD_UINT(work->plan.order), GFOLD_UINT(model->layout.output_at), GFOLD_FLOAT(model->sites),
        GFOLD_STRUCT(dispersion), GFOLD_SDM_BUFFER(work, SPECIES_SUMS), GFOLD_BUFFER(work->buffers[hessians]),
        GFOLD_SDM_BUFFER(work, STEP_MATRIX), GFOLD_BUFFER(model->covariances), GFOLD_SDM_BUFFER(work, STEPS),
        GFOLD_SDM_BUFFER(work, SAVED), GFOLD_BUFFER(model->parameters)));
    GFOLD_CHECK(gfold_sdm_solve_groups(work));
    return model->layout.shape_pools > 0 ? step_shapes(work) : GFOLD_OK;
}

static gfold_status step_prior(fitter *run) {
    gfold_sdm_workspace *work = &run->work;
    gfold_sdm_model *model = work->model;
    const gfold_buffer *steps = &work->buffers[GFOLD_SDM_STEPS], *totals = &work->buffers[GFOLD_SDM_TOTALS];
    const size_t order = work->plan.order, species = model->layout.species, stride = model->layout.stride;
    const gfold_matrix deviations = {steps, 0, order, species, stride, false};
    const gfold_matrix squares = {&work->buffers[GFOLD_SDM_GRAM],           0,    order, order,
                                  gfold_round_up(order, GFOLD_SDM_PADDING), false};
    GFOLD_CHECK(gfold_buffer_zero(model->queue, totals));
    GFOLD_CHECK(gfold_sdm_sum_rows(work, steps, order + 2, species, stride, 0));
    GFOLD_CHECK(
        gfold_sdm_sum_rows(work, &model->covariances, gfold_triangle(order), species, stride, order + 2));
    const size_t pools = gfold_sdm_pool_count(&model->layout), pools_at = order + 2 + gfold_triangle(order);
    const bool related = gfold_sdm_relates_species(&model->layout);
    if (pools > 0) {
        GFOLD_CHECK(gfold_sdm_sum_rows(work, &work->buffers[GFOLD_SDM_POOL_TERMS],
                                       pools * GFOLD_SDM_POOL_ROWS, species, stride, pools_at));
    }
    GFOLD_CHECK(gfold_gemm(model->queue, 1, deviations, gfold_transposed(deviations), 0, squares));
    GFOLD_CHECK(gfold_buffer_start_read(model->queue, totals, totals->bytes, run->totals));
    GFOLD_CHECK(gfold_buffer_read(model->queue, squares.buffer, 0, squares.buffer->bytes, run->squares));

    const gfold_sdm_species_sums sums = {run->totals, run->squares, run->totals + order + 2, squares.stride};
    run->gain = run->totals[order] + run->trait_gain;
    for (size_t pool = 0; pool < pools; pool++) {
        run->gain +=
            gfold_sdm_pool_update(&run->pools[pool], run->totals + pools_at + pool * GFOLD_SDM_POOL_ROWS);
    }
    run->loss = ((related ? run->trait_cost : gfold_sdm_shared_prior_cost(&run->prior, &sums)) -
                 run->totals[order + 1]) /
                (double)model->sites;
    if (!isfinite(run->loss + run->gain)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_DIVERGED,
            "the loss stopped being finite in round %d of the marginal fit; look for extreme values "
            "among the responses and offsets",
            run->rounds + 1);
    }
    return related ? GFOLD_OK : gfold_sdm_shared_prior_update(&run->prior, &sums, &run->gain);
}

static gfold_status run_rounds(fitter *run, bool stops_early, bool *converged) {
    gfold_sdm_model *model = run->work.model;
    const bool whole_fit = model->layout.factors == 0;
    const double small =
        SMALL_GAIN + SMALL_GAIN_PER_RESPONSE * (double)model->sites * (double)model->layout.species;
    while (!(*converged && (stops_early || !whole_fit)) &&
           (whole_fit ? run->progress->done < run->progress->total
                      : run->rounds < GFOLD_MAX(model->options.max_epochs, FEWEST_ROUNDS_ALLOWED))) {
        GFOLD_CHECK(step_species(run));
        GFOLD_CHECK(step_prior(run));
        gfold_sdm_shared_prior_export(&run->prior, model->prior_mean, model->prior_covariance);
        // The first round has no variances yet.
        *converged = ++run->rounds > 1 && run->gain < small;
        model->gain = run->gain;
        if (whole_fit) {
            GFOLD_CHECK(gfold_sdm_model_add_epoch(
                model, (gfold_sdm_epoch){
                           .loss = run->loss, .learning_rate = 1, .effective_samples = 1, .posterior = 1}));
            run->progress->done++;
            run->progress->loss = run->loss;
        }
        GFOLD_CHECK(gfold_report(run->observer, *run->progress));
    }
    return GFOLD_OK;
}

static gfold_status find_atypical_species(fitter *run) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_model *model = run->work.model;
    const gfold_buffer *steps = &run->work.buffers[GFOLD_SDM_STEPS];
    float *deviations = NULL, *covariances = NULL;
    double worst = 1;
    GFOLD_TRY(GFOLD_NEW(deviations, steps->bytes / sizeof(float)));
    GFOLD_TRY(GFOLD_NEW(covariances, model->covariances.bytes / sizeof(float)));
    GFOLD_TRY(gfold_buffer_read(model->queue, steps, 0, steps->bytes, deviations));
    GFOLD_TRY(gfold_buffer_read(model->queue, &model->covariances, 0, model->covariances.bytes, covariances));
    for (size_t j = 0; j < model->layout.species; j++) {
        double conflict = 0, mean[GFOLD_SDM_MOST_SHARED];
        if (gfold_sdm_relates_species(&model->layout)) {
            gfold_sdm_trait_prior_mean(&run->traits, j, mean);
            for (size_t row = 0; row < run->prior.order; row++) {
                deviations[(run->prior.first + row) * model->layout.stride + j] -= (float)mean[row];
            }
        }
        // It fails only where V has just moved below the covariance, for a species that says next to nothing.
        if (gfold_sdm_shared_prior_conflict(&run->prior, deviations + j, covariances + j,
                                            model->layout.stride, &conflict) == GFOLD_OK) {
            model->atypical_species += conflict > 1;
            model->most_atypical = conflict > worst ? j : model->most_atypical;
            worst = fmax(worst, conflict);
        }
    }
done:
    free(deviations);
    free(covariances);
    return status;
}

static gfold_status clear_dispersions(gfold_sdm_model *model) {
    float *zeros = NULL;
    GFOLD_CHECK(GFOLD_NEW(zeros, model->layout.stride));
    const gfold_status status =
        gfold_buffer_write(model->queue, &model->parameters, model->layout.dispersions_at * sizeof(float),
                           model->layout.stride * sizeof(float), zeros);
    free(zeros);
    return status;
}

gfold_status gfold_sdm_fit_marginals(gfold_sdm_model *model, const gfold_sdm_data *data,
                                     const uint32_t *sites, size_t count, bool stops_early,
                                     const gfold_observer *observer, gfold_progress *progress,
                                     bool *converged) {
    gfold_status status = GFOLD_OK;
    fitter run = {.observer = observer, .progress = progress};
    const gfold_sdm_family_descriptor *family = gfold_sdm_marginal_family(&model->options);
    const bool borrows_dispersions = family != gfold_sdm_family_of(&model->options);
    double variances[GFOLD_SDM_MOST_SHARED] = {0}, offset_mean = 0, offset_variance = 0;
    size_t varying = 0;
    *converged = false;
    model->atypical_species = model->most_atypical = 0;
    GFOLD_TRY(gfold_sdm_whiten(model, data, sites, count, variances, &varying));
    GFOLD_TRY(gfold_buffer_zero(model->queue, &model->covariances));
    GFOLD_TRY(gfold_sdm_workspace_create(&run.work, model, data, GFOLD_SDM_TO_FIT_MARGINALS, sites, count));
    run.work.chunk.family = (cl_int)family->info.family;
    GFOLD_TRY(GFOLD_NEW(run.packed, run.work.plan.bytes[GFOLD_SDM_STEP_MATRIX] / sizeof(float)));
    GFOLD_TRY(GFOLD_NEW(run.totals, run.work.plan.bytes[GFOLD_SDM_TOTALS] / sizeof(float)));
    GFOLD_TRY(GFOLD_NEW(run.squares, run.work.plan.bytes[GFOLD_SDM_GRAM] / sizeof(float)));
    GFOLD_TRY(start_prior(&run, varying));
    GFOLD_TRY(start_hierarchy(&run, sites));
    GFOLD_TRY(run_rounds(&run, stops_early, converged));
    GFOLD_TRY(*converged && model->finds_atypical && run.prior.learns ? find_atypical_species(&run)
                                                                      : GFOLD_OK);
    GFOLD_TRY(gfold_sdm_total_group_cost(model));
    GFOLD_TRY(gfold_sdm_relates_species(&model->layout)
                  ? gfold_sdm_export_traits(&run.traits, variances, model)
                  : GFOLD_OK);
    GFOLD_TRY(borrows_dispersions ? clear_dispersions(model) : GFOLD_OK);
    if (gfold_sdm_is_tied(&model->options, &model->layout)) {
        gfold_sdm_measure_offsets(model, data, sites, count, &offset_mean, &offset_variance);
        model->offsets = (cl_float2){{(float)offset_mean, (float)offset_variance}};
        GFOLD_TRY(gfold_sdm_tie_start(&run.work, variances));
    }
    status = gfold_queue_finish(model->queue);
done:
    if (status != GFOLD_OK) {
        gfold_queue_settle(model->queue);
    }
    gfold_sdm_workspace_release(&run.work);
    gfold_sdm_trait_prior_release(&run.traits);
    gfold_sdm_shared_prior_release(&run.prior);
    free(run.packed);
    free(run.totals);
    free(run.squares);
    return status;
}
