#include "sdm/train.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "sdm/likelihood.h"
#include "sdm/network.h"
#include "sdm/options.h"
#include "sdm/penalty.h"
#include "sdm/start.h"
#include <math.h>

// The auto sampler leaves the prior when a smaller share of its samples carries weight.
#define LEAST_EFFECTIVE_SHARE 0.5

// The host waits for the device once an epoch, and in a long one after this many species x sites x samples,
// so that the observer can cancel.
#define WORK_BETWEEN_REPORTS 2e9

typedef struct trainer {
    gfold_sdm_workspace work;
    const gfold_observer *observer;
    gfold_progress progress;
    const uint32_t *sites;
    size_t count;
    uint32_t *order;
    cl_float2 *summaries;
    gfold_sdm_strength *strengths;
    float *parameters, *penalties;
    double weight_penalty; // at the start of the next epoch
    double unreported;     // work enqueued since the last wait
} trainer;

static size_t mode_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout, size_t sites) {
    return gfold_sdm_uses_posterior(options) ? sites * layout->factors * sizeof(float) : 0;
}

size_t gfold_sdm_model_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout, size_t sites) {
    return layout->total * sizeof(float) + gfold_optimizer_bytes(layout->trained) +
           mode_bytes(options, layout, sites);
}

// Gives the model what training keeps between calls. On other sites than before, the schedule starts again.
static gfold_status prepare_model(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                  size_t count) {
    if (model->optimizer.moments.bytes == 0) {
        GFOLD_CHECK(gfold_optimizer_create(model->queue, (gfold_optimizer_method)model->options.optimizer,
                                           model->layout.trained, &model->optimizer));
    }
    const uint64_t hash = gfold_hash(data->hash, sites, count * sizeof *sites);
    if (hash != model->training_hash) {
        model->training_hash = 0;
        gfold_buffer_release(&model->modes);
        GFOLD_CHECK(gfold_buffer_upload(model->queue, NULL,
                                        mode_bytes(&model->options, &model->layout, data->survey.sites),
                                        "the sites' modes", &model->modes));
        model->training_hash = hash;
        model->progress = (gfold_sdm_progress){0};
        model->converged = false;
        model->sites = count;
    }
    return GFOLD_OK;
}

// Waits for the queue.
static gfold_status measure_weights(trainer *run) {
    gfold_sdm_model *model = run->work.model;
    GFOLD_CHECK(
        gfold_buffer_start_read(model->queue, &model->parameters, model->parameters.bytes, run->parameters));
    double of_factors = 0;
    GFOLD_CHECK(gfold_sdm_prunes_factors(&model->options) ? gfold_sdm_weigh_factors(&run->work, &of_factors)
                                                          : gfold_queue_finish(model->queue));
    run->weight_penalty = of_factors + gfold_sdm_weight_penalty(model, run->strengths, run->parameters);
    return GFOLD_OK;
}

static gfold_status prepare_trainer(trainer *run, gfold_sdm_model *model, const gfold_sdm_data *data) {
    GFOLD_CHECK(
        gfold_sdm_workspace_create(&run->work, model, data, GFOLD_SDM_TO_TRAIN, run->sites, run->count));
    GFOLD_CHECK(GFOLD_NEW(run->order, run->count));
    GFOLD_CHECK(GFOLD_NEW(run->summaries, run->count));
    GFOLD_CHECK(GFOLD_NEW(run->strengths, model->layout.trained / GFOLD_SDM_PADDING));
    GFOLD_CHECK(GFOLD_NEW(run->parameters, model->layout.total));
    GFOLD_CHECK(GFOLD_NEW(run->penalties, 2 * model->layout.stride));
    gfold_sdm_set_strengths(model, run->strengths);
    const gfold_buffer *strengths = &run->work.buffers[GFOLD_SDM_STRENGTHS];
    GFOLD_CHECK(gfold_buffer_write(model->queue, strengths, 0, strengths->bytes, run->strengths));
    if (gfold_sdm_anchors_means(&model->options)) {
        GFOLD_CHECK(gfold_sdm_summarise(&run->work, run->sites, run->count));
    }
    return measure_weights(run);
}

static void release_trainer(trainer *run) {
    gfold_sdm_workspace_release(&run->work);
    free(run->order);
    free(run->summaries);
    free(run->strengths);
    free(run->parameters);
    free(run->penalties);
}

// In the work of one species at one prior sample, of which a chunk's launches take about a million.
static double chunk_work(const gfold_sdm_workspace *work) {
    const double samples = work->chunk.samples, factors = work->chunk.factors;
    const double each = work->model->posterior ? 10 * samples + factors * (samples + factors) / 2 : samples;
    return work->chunk.sites * (work->chunk.stride * each + (double)work->model->layout.trained) + 1e6;
}

static gfold_status add_chunk_gradient(trainer *run) {
    gfold_sdm_workspace *work = &run->work;
    gfold_sdm_model *model = work->model;
    work->chunk.serial = model->serial++;
    GFOLD_CHECK(gfold_sdm_forward(work));
    const bool anchored = gfold_sdm_anchors_means(&model->options);
    if (anchored) {
        GFOLD_CHECK(gfold_sdm_anchor_means(work));
    }
    GFOLD_CHECK(model->posterior ? gfold_sdm_posterior_gradient(work) : gfold_sdm_prior_gradient(work));
    if (anchored) {
        const size_t cells = (size_t)work->chunk.sites * work->chunk.stride;
        GFOLD_CHECK(gfold_sdm_add_slices(work, GFOLD_SDM_ANCHOR_SLOPES, 1, cells, GFOLD_SDM_MEANS, 0));
    }
    GFOLD_CHECK(gfold_sdm_backward(work));

    run->unreported += chunk_work(work);
    if (run->unreported < WORK_BETWEEN_REPORTS) {
        return GFOLD_OK;
    }
    run->unreported = 0;
    GFOLD_CHECK(gfold_queue_finish(model->queue));
    return gfold_report(run->observer, run->progress);
}

// One update from the sites in [first, end) of the order.
static gfold_status take_step(trainer *run, size_t first, size_t end, double learning_rate) {
    gfold_sdm_workspace *work = &run->work;
    gfold_sdm_model *model = work->model;
    work->chunk.site_weight = 1 / (cl_float)(end - first);
    while (first < end) {
        first += gfold_sdm_select(work, first, end);
        GFOLD_CHECK(add_chunk_gradient(run));
    }
    GFOLD_CHECK(gfold_sdm_penalise_associations(work));
    const gfold_optimizer_rule rule = gfold_optimizer_advance(&model->optimizer, learning_rate);
    return GFOLD_SDM_LAUNCH(work, "sdm_update", VECTORS, model->layout.trained, GFOLD_STRUCT(work->chunk),
                            GFOLD_STRUCT(rule), GFOLD_UINT(model->layout.trained),
                            GFOLD_SDM_BUFFER(work, STRENGTHS), GFOLD_SDM_BUFFER(work, GRADIENT),
                            GFOLD_BUFFER(model->optimizer.moments), GFOLD_BUFFER(model->parameters));
}

// Enqueues an epoch: every site once, in a new order, in steps of nearly equal size.
static gfold_status take_steps(trainer *run, double learning_rate) {
    gfold_sdm_model *model = run->work.model;
    gfold_random random = {
        .key = gfold_random_key(model->options.seed, "sdm order", model->setting, model->fold),
        .counter = (uint64_t)model->epochs << 32U};
    memcpy(run->order, run->sites, run->count * sizeof *run->order);
    gfold_random_shuffle(&random, run->order, run->count);
    GFOLD_CHECK(gfold_buffer_start_write(model->queue, &run->work.buffers[GFOLD_SDM_ORDER],
                                         run->count * sizeof *run->order, run->order));
    run->unreported = 0;
    const uint64_t steps = gfold_divide_up(run->count, (size_t)model->options.batch);
    for (uint64_t step = 0; step < steps; step++) {
        GFOLD_CHECK(
            take_step(run, step * run->count / steps, (step + 1) * run->count / steps, learning_rate));
    }
    return GFOLD_OK;
}

// Waits for the epoch, and adds up its loss and its effective number of samples.
static gfold_status measure_epoch(trainer *run, gfold_sdm_epoch *epoch) {
    gfold_sdm_model *model = run->work.model;
    const gfold_buffer *penalties = &run->work.buffers[GFOLD_SDM_PENALTIES];
    const double weight_penalty = run->weight_penalty;
    GFOLD_CHECK(gfold_buffer_start_read(model->queue, &run->work.buffers[GFOLD_SDM_SUMMARIES],
                                        run->count * sizeof *run->summaries, run->summaries));
    GFOLD_CHECK(gfold_buffer_start_read(model->queue, penalties, penalties->bytes, run->penalties));
    GFOLD_CHECK(gfold_buffer_zero(model->queue, penalties));
    GFOLD_CHECK(measure_weights(run));

    // The posterior sampler weighs pairs.
    const float samples_in_weight = model->posterior ? 2 : 1;
    for (size_t index = 0; index < run->count; index++) {
        const cl_float2 summary = run->summaries[index];
        epoch->loss -= summary.s[0];
        epoch->effective_samples += summary.s[1] > 0 ? samples_in_weight / summary.s[1] : 1;
    }
    epoch->loss = epoch->loss / (double)run->count + weight_penalty;
    epoch->effective_samples /= (double)run->count;
    for (size_t j = 0; j < model->layout.species; j++) {
        epoch->loss += run->penalties[j] + run->penalties[model->layout.stride + j] / (double)run->count;
    }
    if (!isfinite(epoch->loss + run->weight_penalty)) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                          "the loss stopped being finite in epoch %zu; lower the learning rate",
                          model->epochs + 1);
    }
    return GFOLD_OK;
}

// Chooses the next epoch's sampler and learning rate.
static void judge_epoch(gfold_sdm_model *model, const gfold_sdm_epoch *epoch) {
    const gfold_sdm_options *options = &model->options;
    if (!model->posterior && options->sampler == GFOLD_SDM_SAMPLER_AUTO &&
        epoch->effective_samples < LEAST_EFFECTIVE_SHARE * (double)gfold_sdm_prior_samples(options)) {
        model->posterior = true;
        model->progress = (gfold_sdm_progress){0};
    } else {
        // The Gaussian's loss has an arbitrary zero, and that of counts starts far above its end.
        const double species = (double)model->layout.species;
        const double scale =
            options->family == GFOLD_SDM_GAUSSIAN ? species : fmax(epoch->loss, 0.01 * species);
        gfold_sdm_progress_add(&model->progress, options, epoch->loss, scale);
    }
    model->converged = gfold_sdm_progress_converged(&model->progress);
}

static double compile_seconds(const gfold_sdm_model *model) {
    gfold_context_usage usage;
    gfold_context_get_usage(gfold_sdm_model_context(model), &usage, sizeof usage);
    return usage.compile_seconds;
}

static gfold_status run_epoch(trainer *run) {
    gfold_sdm_model *model = run->work.model;
    GFOLD_CHECK(GFOLD_RESERVE(model->history, model->history_capacity, model->epochs + 1));
    const double start = gfold_seconds() - compile_seconds(model);
    gfold_sdm_epoch epoch = {.learning_rate = gfold_sdm_progress_rate(&model->progress, &model->options),
                             .posterior = model->posterior};
    GFOLD_CHECK(take_steps(run, epoch.learning_rate));
    GFOLD_CHECK(measure_epoch(run, &epoch));
    epoch.seconds = fmax(gfold_seconds() - compile_seconds(model) - start, 0) +
                    (model->epochs > 0 ? model->history[model->epochs - 1].seconds : 0);
    model->history[model->epochs++] = epoch;
    judge_epoch(model, &epoch);
    run->progress.done++;
    run->progress.loss = epoch.loss;
    return gfold_report(run->observer, run->progress);
}

gfold_status gfold_sdm_train_sites(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                   size_t count, int epochs, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    const bool stops_early = epochs == GFOLD_AUTO;
    trainer run = {
        .observer = observer,
        .progress = {.unit = "epoch", .total = stops_early ? model->options.max_epochs : epochs, .loss = NAN},
        .sites = sites,
        .count = count};
    GFOLD_TRY(prepare_model(model, data, sites, count));
    GFOLD_TRY(prepare_trainer(&run, model, data));
    while (run.progress.done < run.progress.total && !(stops_early && model->converged)) {
        GFOLD_TRY(run_epoch(&run));
    }
done:
    if (status != GFOLD_OK) {
        gfold_queue_settle(model->queue);
    }
    release_trainer(&run);
    return status;
}
