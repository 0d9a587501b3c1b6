// The loss that training lowers, with all its penalties and priors, and its gradient.
#ifndef GFOLD_SDM_TRAINING_OBJECTIVE_H
#define GFOLD_SDM_TRAINING_OBJECTIVE_H

#include "sdm/priors/priors.h"

// A zeroed one may be released.
typedef struct gfold_sdm_objective {
    gfold_sdm_workspace work;
    gfold_sdm_priors priors;
    const gfold_observer *observer;
    const gfold_progress *progress; // what to report during long work
    double unreported;              // work enqueued since the last wait
    cl_float2 *summaries;
    float *parameters, *penalties; // copies, from the last update
    double prior_loss;             // at that update
} gfold_sdm_objective;

// For the model's training sites. Set `observer` and `progress` first. It updates the priors.
gfold_status gfold_sdm_objective_create(gfold_sdm_objective *objective, gfold_sdm_model *model,
                                        const gfold_sdm_data *data, gfold_sdm_purpose purpose,
                                        const uint32_t *sites);
void gfold_sdm_objective_release(gfold_sdm_objective *objective);

// Finds the part of the loss that needs only the parameters, and the priors that follow from them. Waits for
// the queue.
gfold_status gfold_sdm_objective_update_priors(gfold_sdm_objective *objective);

// A chunk of a pass takes these two calls, with a sampler between them. Without `gradient` only the loss is
// kept.
gfold_status gfold_sdm_objective_begin_chunk(const gfold_sdm_objective *objective, gfold_sdm_workspace *work);
gfold_status gfold_sdm_objective_end_chunk(gfold_sdm_objective *objective, gfold_sdm_workspace *work,
                                           bool gradient);

// After the chunks: the rest of the gradient, but for what sdm_update adds from the strengths.
gfold_status gfold_sdm_objective_penalise(gfold_sdm_objective *objective);

// Once every site has had its turn: the loss, with the penalties of the last update, and the effective
// number of samples. It then updates the priors again.
gfold_status gfold_sdm_objective_measure(gfold_sdm_objective *objective, gfold_sdm_epoch *epoch);

// What a tolerance on that loss is relative to.
double gfold_sdm_loss_scale(const gfold_sdm_model *model, double loss);

#endif
