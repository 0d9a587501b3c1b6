#include "sdm/training/refine.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/likelihood.h"
#include "sdm/model/options.h"
#include "sdm/model/pass.h"
#include "sdm/model/predictor.h"
#include "sdm/priors/tie.h"
#include "sdm/training/objective.h"
#include <math.h>

// A gain matters if it is more than this, and this for each parameter, beyond the tolerance. The noise of the
// data itself is worth a half for each.
#define LEAST_GAIN 1.0
#define LEAST_GAIN_PER_PARAMETER 0.1
// Once started, steps go on until one gains less than this share of that, since each takes only part of what
// is left.
#define SHARE_TO_GO_ON 0.01
// A loss that stalls says nothing if the learning rate is further than this from the usual one.
#define RATE_RANGE 5.0
#define STEPS_TO_LOOK_AHEAD 30
// Even those steps find only about this share of what such a rate leaves.
#define UNUSUAL_SHARE 0.5
// For each response. The tolerance is relative to the loss, which a wild fit must not hide behind.
#define LARGEST_SOUND_LOSS 20.0
#define SHORTEST_SHARE 0.05

typedef struct refiner {
    gfold_sdm_objective objective;
    size_t order;
    float *matrix, *totals; // copies of the workspace's STEP_MATRIX and TOTALS
    double *scratch;
    gfold_sdm_epoch epoch;         // at the saved parameters
    double step_gain, mixing_gain; // expected of each step, in total log-likelihood
} refiner;

// The factors' part of the Hessians' products, which sdm_sum_rows also adds up over the sites.
static gfold_status add_curvatures(const refiner *run, gfold_sdm_workspace *work) {
    const gfold_sdm_chunk *chunk = &work->chunk;
    const size_t cells = (size_t)chunk->sites * chunk->stride, plane = GFOLD_SDM_MEAN_CURVATURE * cells;
    const gfold_matrix products = gfold_sdm_products(work, run->order);
    GFOLD_CHECK(run->order > chunk->factors ? gfold_sdm_multiply_features(work, chunk->factors) : GFOLD_OK);
    if (chunk->factors > 0) {
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_factor_products", SCALARS, run->order * chunk->sites,
                                     GFOLD_STRUCT(work->chunk), GFOLD_UINT(run->order),
                                     GFOLD_UINT(products.stride), GFOLD_SDM_BUFFER(work, ACTIVATIONS),
                                     GFOLD_SDM_BUFFER(work, DRAWS), GFOLD_SDM_BUFFER(work, WEIGHTS),
                                     GFOLD_SDM_BUFFER(work, PRODUCTS)));
    }
    GFOLD_CHECK(gfold_sdm_sum_rows(work, products.buffer, products.rows, chunk->sites, products.stride, 1));
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_curvatures_in_units", VECTORS, cells, GFOLD_STRUCT(work->chunk),
                                 GFOLD_BUFFER(work->model->parameters), GFOLD_ULONG(plane),
                                 GFOLD_SDM_BUFFER(work, MOMENTS)));
    return gfold_gemm(work->model->queue, 1, products,
                      gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_MOMENTS], plane, chunk->sites),
                      chunk->first > 0 ? 1 : 0,
                      gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_HESSIANS], 0, products.rows));
}

static gfold_status add_loss(gfold_sdm_workspace *work, void *arguments) {
    refiner *run = arguments;
    GFOLD_CHECK(gfold_sdm_objective_begin_chunk(&run->objective, work));
    GFOLD_CHECK(gfold_sdm_posterior_draw(work));
    return gfold_sdm_objective_end_chunk(&run->objective, work, false);
}

static gfold_status add_derivatives(gfold_sdm_workspace *work, void *arguments) {
    refiner *run = arguments;
    GFOLD_CHECK(gfold_sdm_objective_begin_chunk(&run->objective, work));
    GFOLD_CHECK(gfold_sdm_posterior_score(work));
    GFOLD_CHECK(add_curvatures(run, work));
    GFOLD_CHECK(gfold_sdm_posterior_slopes(work));
    return gfold_sdm_objective_end_chunk(&run->objective, work, true);
}

// The loss over all the sites, and with `derivatives` its gradient and the Hessians.
static gfold_status evaluate(refiner *run, bool derivatives, gfold_sdm_epoch *epoch) {
    gfold_sdm_objective *objective = &run->objective;
    gfold_sdm_workspace *work = &objective->work;
    gfold_sdm_model *model = work->model;
    GFOLD_CHECK(gfold_sdm_objective_update_priors(objective));
    GFOLD_CHECK(gfold_buffer_zero(model->queue, &work->buffers[GFOLD_SDM_GRADIENT]));
    GFOLD_CHECK(gfold_buffer_zero(model->queue, &work->buffers[GFOLD_SDM_TOTALS]));
    GFOLD_CHECK(gfold_sdm_pass(work, 0, model->sites, derivatives ? add_derivatives : add_loss, run));
    GFOLD_CHECK(gfold_sdm_objective_penalise(objective));
    *epoch = (gfold_sdm_epoch){.learning_rate = 1, .posterior = 1};
    return gfold_sdm_objective_measure(objective, epoch);
}

static gfold_status plan_species_steps(refiner *run) {
    gfold_sdm_workspace *work = &run->objective.work;
    gfold_sdm_model *model = work->model;
    const gfold_buffer *matrix = &work->buffers[GFOLD_SDM_STEP_MATRIX],
                       *totals = &work->buffers[GFOLD_SDM_TOTALS];
    memset(run->matrix, 0, matrix->bytes);
    const gfold_sdm_priors *priors = &run->objective.priors;
    GFOLD_SDM_FOR_PRIORS(index, *priors, add_curvature) {
        priors->descriptors[index]->add_curvature(priors->states[index], model, run->order, run->matrix);
    }
    GFOLD_CHECK(gfold_buffer_start_write(model->queue, matrix, matrix->bytes, run->matrix));
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(
        work, "sdm_joint_step", VECTOR_TASKS, work->chunk.stride, GFOLD_STRUCT(work->chunk),
        GFOLD_UINT(run->order), GFOLD_FLOAT(model->sites), GFOLD_BUFFER(model->parameters),
        GFOLD_SDM_BUFFER(work, GRADIENT), GFOLD_SDM_BUFFER(work, STRENGTHS), GFOLD_SDM_BUFFER(work, HESSIANS),
        GFOLD_BUFFER(*matrix), GFOLD_SDM_BUFFER(work, ROOTS), GFOLD_SDM_BUFFER(work, STEPS)));
    GFOLD_CHECK(gfold_sdm_sum_rows(work, &work->buffers[GFOLD_SDM_STEPS], 1, model->layout.species,
                                   model->layout.stride, 0));
    GFOLD_CHECK(gfold_buffer_read(model->queue, totals, 0, totals->bytes, run->totals));
    run->step_gain = run->totals[0];
    return GFOLD_OK;
}

// The sites' posteriors should average to the prior. If instead z ~ N(B'x, S), the same model has the
// loadings L S^1/2 and the coefficients b + B L (Liu, Rubin and Wu's parameter expansion). Where the
// responses settle z closely, as large counts do, no step for one species can get there.
static gfold_status plan_mixing(refiner *run) {
    const gfold_sdm_model *model = run->objective.work.model;
    const size_t order = run->order, factors = model->layout.factors, features = order - factors;
    const double sites = (double)model->sites;
    double *moments = run->scratch, *inverse = moments + order * order,
           *spread = inverse + features * features;
    double *identity = spread + factors * factors, *root = identity + factors * factors;
    gfold_symmetric_unpack(order, run->totals + 1, 0.5, moments);
    for (size_t entry = 0; entry < features * features; entry++) {
        inverse[entry] = moments[(factors + entry / features) * order + factors + entry % features];
        // A ridge, for features that repeat one another.
        inverse[entry] += entry % (features + 1) == 0 ? 1e-4 * (inverse[entry] + 1) : 0;
    }
    GFOLD_CHECK(gfold_symmetric_invert(features, inverse, NULL));
    float *regression = run->matrix + factors * factors;
    for (size_t entry = 0; entry < features * factors; entry++) {
        double sum = 0;
        for (size_t k = 0; k < features; k++) {
            sum += inverse[entry / factors * features + k] * moments[(factors + k) * order + entry % factors];
        }
        regression[entry] = (float)sum;
    }
    for (size_t entry = 0; entry < factors * factors; entry++) {
        const size_t row = entry / factors, column = entry % factors;
        spread[entry] = moments[row * order + column] / sites;
        for (size_t k = 0; k < features; k++) {
            spread[entry] -= regression[k * factors + row] * moments[(factors + k) * order + column] / sites;
        }
        identity[entry] = row == column;
    }
    gfold_symmetric_add_identity(factors, 1e-4, spread);
    GFOLD_CHECK(gfold_symmetric_root(factors, spread, identity, root));
    // The divergence of that distribution from the prior, with the root's diagonal for its eigenvalues.
    for (size_t entry = 0; entry < factors * factors; entry++) {
        const size_t d = entry / factors;
        const bool diagonal = entry % factors == d;
        run->matrix[entry] = (float)(root[entry] - diagonal);
        run->mixing_gain +=
            diagonal ? (moments[d * order + d] - sites) / 2 - sites * log(fmax(root[entry], 1e-3)) : 0;
    }
    const gfold_buffer *matrix = &run->objective.work.buffers[GFOLD_SDM_STEP_MATRIX];
    return gfold_buffer_write(model->queue, matrix, 0, order * factors * sizeof(float), run->matrix);
}

static gfold_status plan_steps(refiner *run) {
    gfold_sdm_workspace *work = &run->objective.work;
    gfold_sdm_model *model = work->model;
    const gfold_buffer *saved = &work->buffers[GFOLD_SDM_SAVED];
    GFOLD_CHECK(evaluate(run, true, &run->epoch));
    GFOLD_CHECK(gfold_buffer_write(model->queue, saved, 0, saved->bytes,
                                   run->objective.parameters + model->layout.dispersions_at));
    GFOLD_CHECK(plan_species_steps(run));
    run->mixing_gain = 0;
    return model->layout.factors > 0 && isfinite(run->epoch.loss) ? plan_mixing(run) : GFOLD_OK;
}

// With no share of either step it puts the saved parameters back.
static gfold_status move(refiner *run, double step_share, double mixing_share) {
    gfold_sdm_workspace *work = &run->objective.work;
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_joint_move", VECTORS, work->chunk.stride,
                                 GFOLD_STRUCT(work->chunk), GFOLD_UINT(run->order),
                                 GFOLD_SDM_BUFFER(work, SAVED), GFOLD_FLOAT(step_share),
                                 GFOLD_SDM_BUFFER(work, STEPS), GFOLD_FLOAT(mixing_share),
                                 GFOLD_SDM_BUFFER(work, STEP_MATRIX), GFOLD_BUFFER(work->model->parameters)));
    return gfold_sdm_tie_settle(work);
}

// Leaves the model at the first trial that gains more than `wanted`, or else where it was. Gives the best
// gain.
static gfold_status try_steps(refiner *run, double wanted, double *gain) {
    static const double SHARES[][2] = {{1, 1}, {1, 0}, {0, 1}, {0.25, 0}, {0, 0.25}, {SHORTEST_SHARE, 0}};
    const double sites = (double)run->objective.work.model->sites;
    bool moved = false;
    *gain = 0;
    for (size_t trial = 0; trial < GFOLD_COUNT_OF(SHARES); trial++) {
        const double step = SHARES[trial][0], mixing = SHARES[trial][1];
        const double expected = step * (2 - step) * run->step_gain + mixing * (2 - mixing) * run->mixing_gain;
        if (expected <= wanted || (mixing > 0 && run->mixing_gain <= 0)) {
            continue;
        }
        gfold_sdm_epoch there;
        moved = true;
        gfold_status status = move(run, step, mixing);
        status = status == GFOLD_OK ? evaluate(run, false, &there) : status;
        if (status != GFOLD_OK) {
            move(run, 0, 0);
            return status;
        }
        *gain = fmax(*gain, sites * (run->epoch.loss - there.loss));
        if (*gain > wanted) {
            run->epoch = there;
            return GFOLD_OK;
        }
    }
    *gain = moved ? *gain : run->step_gain + fmax(run->mixing_gain, 0);
    *gain = fmin(*gain, wanted);
    return moved ? move(run, 0, 0) : GFOLD_OK;
}

static double gain_that_matters(const refiner *run) {
    const gfold_sdm_model *model = run->objective.work.model;
    const double species = (double)model->layout.species;
    const double scale = fmin(gfold_sdm_loss_scale(model, run->epoch.loss), LARGEST_SOUND_LOSS * species);
    return LEAST_GAIN + LEAST_GAIN_PER_PARAMETER * (double)run->order * species +
           model->options.tolerance * scale * (double)model->sites;
}

// Much is expected, and even a short step brings none of it: either an L1 penalty has a corner here, or the
// loss is lost in rounding.
static bool is_stuck(const refiner *run, double wanted) {
    const gfold_sdm_options *options = &run->objective.work.model->options;
    const bool smooth = options->env.l1 + options->space.l1 + options->assoc_l1 == 0;
    return !isfinite(run->epoch.loss + run->step_gain) ||
           (smooth && run->step_gain > gain_that_matters(run) && SHORTEST_SHARE * run->step_gain > wanted);
}

static bool has_unusual_rate(const gfold_sdm_model *model) {
    const double rate = model->options.learning_rate / gfold_sdm_usual_learning_rate(&model->options);
    return rate > RATE_RANGE || rate < 1 / RATE_RANGE;
}

// Once no step gains what was wanted.
static void conclude(const refiner *run, double wanted) {
    gfold_sdm_model *model = run->objective.work.model;
    model->converged = !is_stuck(run, wanted);
    model->gain = model->converged ? model->gain : run->step_gain;
}

static gfold_status descend(refiner *run, gfold_progress *progress) {
    gfold_sdm_model *model = run->objective.work.model;
    for (bool going = has_unusual_rate(model);; going = true) {
        GFOLD_CHECK(plan_steps(run));
        const double wanted = gain_that_matters(run) * (going ? SHARE_TO_GO_ON : 1);
        GFOLD_CHECK(try_steps(run, wanted, &model->gain));
        if (model->gain <= wanted) {
            conclude(run, wanted);
            return GFOLD_OK;
        }
        if (progress->done >= progress->total) {
            return move(run, 0, 0);
        }
        GFOLD_CHECK(gfold_sdm_model_add_epoch(model, run->epoch));
        progress->done++;
        progress->loss = run->epoch.loss;
        GFOLD_CHECK(gfold_report(run->objective.observer, *progress));
    }
}

// Adds up the gains of a few steps, or at the usual rate of one, and leaves the model moved.
static gfold_status look_ahead(refiner *run) {
    gfold_sdm_model *model = run->objective.work.model;
    const int steps = has_unusual_rate(model) ? STEPS_TO_LOOK_AHEAD : 1;
    model->gain = 0;
    for (int step = 0; step < steps; step++) {
        GFOLD_CHECK(plan_steps(run));
        const double matters = gain_that_matters(run), wanted = matters * (steps > 1 ? SHARE_TO_GO_ON : 1);
        double gain = 0;
        GFOLD_CHECK(try_steps(run, wanted, &gain));
        model->gain += gain;
        if (model->gain > matters * (steps > 1 ? UNUSUAL_SHARE : 1)) {
            return GFOLD_OK;
        }
        if (gain <= wanted) {
            conclude(run, wanted);
            return GFOLD_OK;
        }
    }
    model->converged = true;
    return GFOLD_OK;
}

static gfold_status check_convergence(refiner *run) {
    gfold_sdm_workspace *work = &run->objective.work;
    gfold_sdm_model *model = work->model;
    float *kept = NULL;
    GFOLD_CHECK(GFOLD_NEW(kept, model->layout.total));
    memcpy(kept, run->objective.parameters, model->parameters.bytes);
    const gfold_status looked = look_ahead(run);
    const gfold_status restored =
        gfold_buffer_write(model->queue, &model->parameters, 0, model->parameters.bytes, kept);
    free(kept);
    GFOLD_CHECK(looked != GFOLD_OK ? looked : restored);
    return gfold_sdm_tie_settle(work);
}

gfold_status gfold_sdm_refine(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                              bool may_move, const gfold_observer *observer, gfold_progress *progress) {
    gfold_status status = GFOLD_OK;
    refiner run = {.objective = {.observer = observer, .progress = progress}};
    gfold_sdm_workspace *work = &run.objective.work;
    model->converged = false;
    GFOLD_TRY(gfold_sdm_objective_create(&run.objective, model, data, GFOLD_SDM_TO_REFINE, sites));
    work->chunk.key = gfold_random_key(model->options.seed, "sdm newton", model->setting, model->fold);
    work->chunk.site_weight = 1 / (cl_float)model->sites;
    run.order = work->plan.order;
    GFOLD_TRY(GFOLD_NEW(run.matrix, work->plan.bytes[GFOLD_SDM_STEP_MATRIX] / sizeof(float)));
    GFOLD_TRY(GFOLD_NEW(run.totals, work->plan.bytes[GFOLD_SDM_TOTALS] / sizeof(float)));
    GFOLD_TRY(GFOLD_NEW(run.scratch, 4 * run.order * run.order));
    GFOLD_TRY(may_move ? descend(&run, progress) : check_convergence(&run));
    if (model->converged && gfold_sdm_is_tied(&model->options, &model->layout)) {
        GFOLD_TRY(may_move ? GFOLD_OK : plan_steps(&run));
        GFOLD_TRY(move(&run, 0, 1));
    }
    status = gfold_queue_finish(model->queue);
done:
    if (status != GFOLD_OK) {
        gfold_queue_settle(model->queue);
    }
    gfold_sdm_objective_release(&run.objective);
    free(run.matrix);
    free(run.totals);
    free(run.scratch);
    return status;
}
