#include "sdm/training/objective.h"

#include "core/memory.h"
#include "core/progress.h"
#include "sdm/model/predictor.h"
#include <math.h>

// The host waits for the device once an epoch, and in a long one after this many species x sites x samples,
// so that the observer can cancel.
#define WORK_BETWEEN_REPORTS 2e9

gfold_status gfold_sdm_objective_create(gfold_sdm_objective *objective, gfold_sdm_model *model,
                                        const gfold_sdm_data *data, gfold_sdm_purpose purpose,
                                        const uint32_t *sites) {
    gfold_sdm_workspace *work = &objective->work;
    GFOLD_CHECK(gfold_sdm_workspace_create(work, model, data, purpose, sites, model->sites));
    GFOLD_CHECK(GFOLD_NEW(objective->summaries, model->sites));
    GFOLD_CHECK(GFOLD_NEW(objective->parameters, model->layout.total));
    GFOLD_CHECK(GFOLD_NEW(objective->penalties, GFOLD_SDM_PENALTY_ROWS * model->layout.stride));
    GFOLD_CHECK(gfold_sdm_priors_create(&objective->priors, work, sites));
    return gfold_sdm_objective_update_priors(objective);
}

void gfold_sdm_objective_release(gfold_sdm_objective *objective) {
    gfold_sdm_workspace_release(&objective->work);
    gfold_sdm_priors_release(&objective->priors);
    free(objective->summaries);
    free(objective->parameters);
    free(objective->penalties);
}

gfold_status gfold_sdm_objective_update_priors(gfold_sdm_objective *objective) {
    gfold_sdm_workspace *work = &objective->work;
    gfold_sdm_model *model = work->model;
    GFOLD_CHECK(gfold_buffer_start_read(model->queue, &model->parameters, model->parameters.bytes,
                                        objective->parameters));
    GFOLD_SDM_FOR_PRIORS(index, objective->priors, begin_update) {
        GFOLD_CHECK(
            objective->priors.descriptors[index]->begin_update(objective->priors.states[index], work));
    }
    GFOLD_CHECK(gfold_queue_finish(model->queue));
    objective->unreported = 0;
    objective->prior_loss = 0;
    GFOLD_SDM_FOR_PRIORS(index, objective->priors, update) {
        GFOLD_CHECK(objective->priors.descriptors[index]->update(
            objective->priors.states[index], work, objective->parameters, &objective->prior_loss));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_objective_begin_chunk(const gfold_sdm_objective *objective,
                                             gfold_sdm_workspace *work) {
    GFOLD_CHECK(gfold_sdm_forward(work));
    GFOLD_SDM_FOR_PRIORS(index, objective->priors, begin_chunk) {
        GFOLD_CHECK(objective->priors.descriptors[index]->begin_chunk(work));
    }
    return GFOLD_OK;
}

// In the work of one species at one prior sample, of which a chunk's launches take about a million.
static double chunk_work(const gfold_sdm_workspace *work) {
    const double samples = work->chunk.samples, factors = work->chunk.factors;
    const bool posterior = work->model->posterior || work->purpose == GFOLD_SDM_TO_REFINE;
    const double each = posterior ? 10 * samples + factors * (samples + factors) / 2 : samples;
    return work->chunk.sites * (work->chunk.stride * each + (double)work->model->layout.trained) + 1e6;
}

gfold_status gfold_sdm_objective_end_chunk(gfold_sdm_objective *objective, gfold_sdm_workspace *work,
                                           bool gradient) {
    if (gradient) {
        GFOLD_SDM_FOR_PRIORS(index, objective->priors, end_chunk) {
            GFOLD_CHECK(objective->priors.descriptors[index]->end_chunk(work));
        }
        GFOLD_CHECK(gfold_sdm_backward(work));
    }
    if (work->part > 0) {
        return GFOLD_OK;
    }
    objective->unreported += chunk_work(work);
    if (objective->unreported < WORK_BETWEEN_REPORTS) {
        return GFOLD_OK;
    }
    objective->unreported = 0;
    GFOLD_CHECK(gfold_queue_finish(work->model->queue));
    return gfold_report(objective->observer, *objective->progress);
}

gfold_status gfold_sdm_objective_penalise(gfold_sdm_objective *objective) {
    GFOLD_SDM_FOR_PRIORS(index, objective->priors, add_gradient) {
        GFOLD_CHECK(objective->priors.descriptors[index]->add_gradient(objective->priors.states[index],
                                                                       &objective->work));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_objective_measure(gfold_sdm_objective *objective, gfold_sdm_epoch *epoch) {
    gfold_sdm_model *model = objective->work.model;
    const gfold_buffer *penalties = &objective->work.buffers[GFOLD_SDM_PENALTIES];
    const double prior_loss = objective->prior_loss, sites = (double)model->sites;
    GFOLD_CHECK(gfold_buffer_start_read(model->queue, &objective->work.buffers[GFOLD_SDM_SUMMARIES],
                                        model->sites * sizeof *objective->summaries, objective->summaries));
    GFOLD_CHECK(gfold_buffer_start_read(model->queue, penalties, penalties->bytes, objective->penalties));
    GFOLD_CHECK(gfold_buffer_zero(model->queue, penalties));
    GFOLD_CHECK(gfold_sdm_objective_update_priors(objective));

    // The posterior sampler weighs pairs.
    const float samples_in_weight = epoch->posterior != 0 ? 2 : 1;
    for (size_t index = 0; index < model->sites; index++) {
        const cl_float2 summary = objective->summaries[index];
        epoch->loss -= summary.s[0];
        epoch->effective_samples += summary.s[1] > 0 ? samples_in_weight / summary.s[1] : 1;
    }
    epoch->loss = epoch->loss / sites + prior_loss;
    epoch->effective_samples /= sites;
    const float *of_parameters =
        objective->penalties + GFOLD_SDM_PENALTY_OF_PARAMETERS * model->layout.stride;
    const float *over_sites = objective->penalties + GFOLD_SDM_PENALTY_OVER_SITES * model->layout.stride;
    for (size_t j = 0; j < model->layout.species; j++) {
        epoch->loss += of_parameters[j] + over_sites[j] / sites;
    }
    return GFOLD_OK;
}

// A density's loss has an arbitrary zero, and that of counts starts far above its end.
double gfold_sdm_loss_scale(const gfold_sdm_model *model, double loss) {
    const double species = (double)model->layout.species;
    return gfold_sdm_family_of(&model->options)->info.discrete ? fmax(loss, 0.01 * species) : species;
}
