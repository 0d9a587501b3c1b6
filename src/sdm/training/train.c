#include "sdm/training/train.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "sdm/groups/effects.h"
#include "sdm/model/likelihood.h"
#include "sdm/model/options.h"
#include "sdm/model/pass.h"
#include "sdm/priors/marginal_fit.h"
#include "sdm/priors/tie.h"
#include "sdm/training/objective.h"
#include "sdm/training/refine.h"
#include "sdm/training/start.h"
#include "sdm/traits/trait_prior.h"
#include <math.h>

// The auto sampler leaves the prior when a smaller share of its samples carries weight.
#define LEAST_EFFECTIVE_SHARE 0.5

typedef struct trainer {
    gfold_sdm_model *model;
    const gfold_sdm_data *data;
    const uint32_t *sites;
    bool stops_early;
    const gfold_observer *observer;
    gfold_progress progress;
    gfold_sdm_objective objective;
    uint32_t *order;
    size_t step_first; // where the current step starts in it
} trainer;

static size_t mode_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout, size_t sites) {
    return gfold_sdm_uses_posterior(options) ? sites * layout->factors * sizeof(float) : 0;
}

size_t gfold_sdm_model_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout, size_t sites) {
    return layout->total * sizeof(float) + gfold_sdm_covariance_bytes(layout) +
           gfold_sdm_tie_bytes(options, layout) + gfold_sdm_effect_bytes(layout) +
           (layout->groups.groupings > 0 ? GFOLD_SDM_INDEX_LENGTH(layout->groups) * sizeof(cl_uint) : 0) +
           gfold_optimizer_bytes(layout->trained) + mode_bytes(options, layout, sites);
}

// The marginal fit has no state to go on from, so for a model that has trained before it starts again.
static gfold_status fit_marginals(trainer *run) {
    gfold_sdm_model *model = run->model;
    if (model->epochs > 0) {
        const bool with_all[GFOLD_SDM_NETWORKS] = {false, false};
        GFOLD_CHECK(gfold_sdm_model_start(model, run->data, run->sites, model->sites, with_all));
    }
    return gfold_sdm_fit_marginals(model, run->data, run->sites, model->sites, run->stops_early,
                                   run->observer, &run->progress, &model->marginals_converged);
}

// Gives the model what training keeps between calls. On other sites than before, the schedule starts again.
static gfold_status prepare_model(trainer *run, size_t count) {
    gfold_sdm_model *model = run->model;
    if (model->optimizer.moments.bytes == 0) {
        GFOLD_CHECK(gfold_optimizer_create(model->queue, (gfold_optimizer_method)model->options.optimizer,
                                           model->layout.trained, &model->optimizer));
    }
    const uint64_t hash = gfold_hash(run->data->hash, run->sites, count * sizeof *run->sites);
    if (hash == model->training_hash) {
        return GFOLD_OK;
    }
    model->training_hash = 0;
    gfold_buffer_release(&model->modes);
    GFOLD_CHECK(gfold_buffer_upload(model->queue, NULL,
                                    mode_bytes(&model->options, &model->layout, run->data->survey.sites),
                                    "the sites' modes", &model->modes));
    model->progress = (gfold_sdm_progress){0};
    model->converged = false;
    model->gain = NAN;
    model->sites = count;
    GFOLD_CHECK(model->layout.shares_prior ? fit_marginals(run) : GFOLD_OK);
    model->training_hash = hash;
    return GFOLD_OK;
}

static gfold_status add_chunk(gfold_sdm_workspace *work, void *arguments) {
    trainer *run = arguments;
    const size_t earlier_chunks =
        (work->chunk.first - run->step_first) / run->objective.work.plan.chunk_sites;
    work->chunk.serial = run->model->serial + (uint32_t)earlier_chunks;
    GFOLD_CHECK(gfold_sdm_objective_begin_chunk(&run->objective, work));
    GFOLD_CHECK(run->model->posterior ? gfold_sdm_posterior_gradient(work) : gfold_sdm_prior_gradient(work));
    return gfold_sdm_objective_end_chunk(&run->objective, work, true);
}

// One update from the sites in [first, end) of the order.
static gfold_status take_step(trainer *run, size_t first, size_t end, double learning_rate) {
    gfold_sdm_workspace *work = &run->objective.work;
    gfold_sdm_model *model = run->model;
    work->chunk.site_weight = 1 / (cl_float)(end - first);
    run->step_first = first;
    GFOLD_CHECK(gfold_sdm_pass(work, first, end, add_chunk, run));
    model->serial += (uint32_t)gfold_divide_up(end - first, work->plan.chunk_sites);
    GFOLD_CHECK(gfold_sdm_objective_penalise(&run->objective));
    const gfold_optimizer_rule rule = gfold_optimizer_advance(&model->optimizer, learning_rate);
    const size_t count =
        gfold_sdm_is_tied(&model->options, &model->layout) ? model->layout.output_at : model->layout.trained;
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_update", VECTORS, count, GFOLD_STRUCT(work->chunk),
                                 GFOLD_STRUCT(rule), GFOLD_UINT(count), GFOLD_SDM_BUFFER(work, STRENGTHS),
                                 GFOLD_SDM_BUFFER(work, GRADIENT), GFOLD_BUFFER(model->optimizer.moments),
                                 GFOLD_BUFFER(model->parameters)));
    return end < model->sites ? gfold_sdm_tie_follow(work) : gfold_sdm_tie_settle(work);
}

// Enqueues an epoch: every site once, in a new order, in steps of nearly equal size.
static gfold_status take_steps(trainer *run, double learning_rate) {
    gfold_sdm_model *model = run->model;
    const size_t count = model->sites;
    gfold_random random = {
        .key = gfold_random_key(model->options.seed, "sdm order", model->setting, model->fold),
        .counter = (uint64_t)model->epochs << 32U};
    memcpy(run->order, run->sites, count * sizeof *run->order);
    gfold_random_shuffle(&random, run->order, count);
    GFOLD_CHECK(gfold_buffer_start_write(model->queue, &run->objective.work.buffers[GFOLD_SDM_ORDER],
                                         count * sizeof *run->order, run->order));
    const uint64_t steps = gfold_divide_up(count, (size_t)model->options.batch);
    for (uint64_t step = 0; step < steps; step++) {
        GFOLD_CHECK(take_step(run, step * count / steps, (step + 1) * count / steps, learning_rate));
    }
    return GFOLD_OK;
}

// Chooses the next epoch's sampler and learning rate.
static void update_schedule(gfold_sdm_model *model, const gfold_sdm_epoch *epoch) {
    const gfold_sdm_options *options = &model->options;
    if (!model->posterior && options->sampler == GFOLD_SDM_SAMPLER_AUTO &&
        epoch->effective_samples < LEAST_EFFECTIVE_SHARE * (double)gfold_sdm_prior_samples(options)) {
        model->posterior = true;
        model->progress = (gfold_sdm_progress){0};
    } else {
        gfold_sdm_progress_add(&model->progress, options, epoch->loss,
                               gfold_sdm_loss_scale(model, epoch->loss));
    }
    model->converged = gfold_sdm_progress_converged(&model->progress);
    model->gain = NAN;
}

static gfold_status run_epoch(trainer *run) {
    gfold_sdm_model *model = run->model;
    gfold_sdm_epoch epoch = {.learning_rate = gfold_sdm_progress_rate(&model->progress, &model->options),
                             .posterior = model->posterior};
    GFOLD_CHECK(take_steps(run, epoch.learning_rate));
    GFOLD_CHECK(gfold_sdm_objective_measure(&run->objective, &epoch));
    if (!isfinite(epoch.loss + run->objective.prior_loss)) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                          "the loss stopped being finite in epoch %zu; lower the learning rate",
                          model->epochs + 1);
    }
    GFOLD_CHECK(gfold_sdm_model_add_epoch(model, epoch));
    update_schedule(model, &epoch);
    run->progress.done++;
    run->progress.loss = epoch.loss;
    return gfold_report(run->observer, run->progress);
}

static gfold_status run_epochs(trainer *run) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_model *model = run->model;
    run->objective = (gfold_sdm_objective){.observer = run->observer, .progress = &run->progress};
    GFOLD_TRY(GFOLD_NEW(run->order, model->sites));
    GFOLD_TRY(gfold_sdm_objective_create(&run->objective, model, run->data, GFOLD_SDM_TO_TRAIN, run->sites));
    while (run->progress.done < run->progress.total &&
           !(run->stops_early && gfold_sdm_progress_converged(&model->progress))) {
        GFOLD_TRY(run_epoch(run));
    }
done:
    if (status != GFOLD_OK) {
        gfold_queue_settle(model->queue);
    }
    gfold_sdm_objective_release(&run->objective);
    free(run->order);
    return status;
}

gfold_status gfold_sdm_train_sites(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                   size_t count, int epochs, const gfold_observer *observer) {
    const gfold_sdm_options *options = &model->options;
    const bool stops_early = epochs == GFOLD_AUTO;
    trainer run = {
        .model = model,
        .data = data,
        .sites = sites,
        .stops_early = stops_early,
        .observer = observer,
        .progress = {.unit = "epoch", .total = stops_early ? options->max_epochs : epochs, .loss = NAN}};
    if (epochs == 0) {
        return GFOLD_OK;
    }
    if (!gfold_sdm_has_purpose(options, &model->layout, GFOLD_SDM_TO_TRAIN)) {
        model->training_hash = 0;
        GFOLD_CHECK(prepare_model(&run, count));
        model->converged = model->marginals_converged;
        return gfold_sdm_conclude_traits(model, data, sites);
    }
    GFOLD_CHECK(prepare_model(&run, count));
    if (stops_early && model->converged) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(run_epochs(&run));
    if (gfold_sdm_progress_converged(&model->progress) &&
        gfold_sdm_has_purpose(options, &model->layout, GFOLD_SDM_TO_REFINE)) {
        // A number for the shrinkage keeps the result that it always gave, and no step here moves hidden
        // layers.
        const bool may_move =
            stops_early && gfold_sdm_learns_priors(options) && !gfold_sdm_has_layers(&model->layout);
        GFOLD_CHECK(gfold_sdm_refine(model, data, sites, may_move, observer, &run.progress));
    }
    if (model->layout.shares_prior && !model->marginals_converged) {
        model->converged = false;
        model->gain = NAN;
    }
    return gfold_sdm_conclude_traits(model, data, sites);
}
