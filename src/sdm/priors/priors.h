// The priors and penalties of the joint model, as one list that the plan and the objective loop over.
#ifndef GFOLD_SDM_PRIORS_PRIORS_H
#define GFOLD_SDM_PRIORS_PRIORS_H

#include "sdm/model/workspace.h"

// Any function but `applies` may be NULL. The loss is a mean over the training sites. `state` is the prior's
// own, and starts as zeros.
typedef struct gfold_sdm_prior_descriptor {
    bool (*applies)(const gfold_sdm_options *options, const gfold_sdm_layout *layout);
    // Refuses a model that is too large for it.
    gfold_status (*check)(const gfold_sdm_options *options, const gfold_sdm_layout *layout);

    // Sets the bytes that each site of a chunk adds to its buffers.
    void (*plan_site)(const gfold_sdm_layout *layout, gfold_sdm_plan *plan);
    // Sets the bytes of its other buffers, and gives the most that one of its matrix products borrows.
    size_t (*plan)(const gfold_context *context, const gfold_sdm_options *options,
                   const gfold_sdm_layout *layout, gfold_sdm_plan *plan);

    size_t state_size;
    bool needs_summaries; // of the responses, in GFOLD_SDM_SPECIES_SUMS, from before `create`
    gfold_status (*create)(void *state, gfold_sdm_workspace *work, const uint32_t *sites);
    void (*release)(void *state); // also after `create` has failed

    // Once an epoch, a prior adds its part of the loss to `loss`, from a copy of the parameters, and fixes
    // whatever the next epoch's steps follow. The queue is waited for once, between these two.
    gfold_status (*begin_update)(void *state, gfold_sdm_workspace *work);
    gfold_status (*update)(void *state, gfold_sdm_workspace *work, const float *parameters, double *loss);

    // For one that depends on mu: the first finds mu in GFOLD_SDM_MEANS, and the second adds to the gradient
    // that has replaced it.
    gfold_status (*begin_chunk)(gfold_sdm_workspace *work);
    gfold_status (*end_chunk)(gfold_sdm_workspace *work);
    // Once a step, adds to GFOLD_SDM_GRADIENT. It and `begin_chunk` may leave a part of the loss in
    // GFOLD_SDM_PENALTIES.
    gfold_status (*add_gradient)(const void *state, gfold_sdm_workspace *work);
    // For Newton's steps: adds a curvature of the total loss to a matrix over a species' loadings and then
    // its coefficients.
    void (*add_curvature)(const void *state, const gfold_sdm_model *model, size_t order, float *matrix);
} gfold_sdm_prior_descriptor;

extern const gfold_sdm_prior_descriptor gfold_sdm_pruning_prior, gfold_sdm_weight_prior,
    gfold_sdm_association_prior, gfold_sdm_mean_prior, gfold_sdm_coefficient_prior, gfold_sdm_loading_prior,
    gfold_sdm_tie_prior;

#define GFOLD_SDM_MOST_PRIORS 16

// Those that apply to one model, in the order in which they act.
typedef struct gfold_sdm_priors {
    size_t count;
    const gfold_sdm_prior_descriptor *descriptors[GFOLD_SDM_MOST_PRIORS];
    void *states[GFOLD_SDM_MOST_PRIORS]; // NULL until they are created
} gfold_sdm_priors;

gfold_sdm_priors gfold_sdm_priors_of(const gfold_sdm_options *options, const gfold_sdm_layout *layout);

// Runs a statement for each prior that has the function, with its place in the list.
#define GFOLD_SDM_FOR_PRIORS(index, priors, function)                                                        \
    for (size_t index = 0; (index) < (priors).count; (index)++)                                              \
        if ((priors).descriptors[index]->function != NULL)

gfold_status gfold_sdm_priors_check(const gfold_sdm_options *options, const gfold_sdm_layout *layout);

// For a new workspace that lists the training sites. Release them even after a failure.
gfold_status gfold_sdm_priors_create(gfold_sdm_priors *priors, gfold_sdm_workspace *work,
                                     const uint32_t *sites);
// A zeroed one may be released.
void gfold_sdm_priors_release(gfold_sdm_priors *priors);

#endif
