// The penalties and the weak priors.
#ifndef GFOLD_SDM_TRAINING_PENALTY_H
#define GFOLD_SDM_TRAINING_PENALTY_H

#include "sdm/model/workspace.h"

// How the penalties on L L' are computed. Those on L itself need no route: they are like any weight's.
typedef enum gfold_sdm_penalty_route {
    GFOLD_SDM_NO_ROUTE = 0,
    GFOLD_SDM_BY_GRAM = 1,   // from L'L
    GFOLD_SDM_BY_PAIRS = 2,  // from L L'
    GFOLD_SDM_BY_INVERSE = 3 // from (L L' + I)^-1
} gfold_sdm_penalty_route;

gfold_sdm_penalty_route gfold_sdm_penalty_route_of(const gfold_sdm_options *options);

// Refuses a penalty that would need too large a matrix.
gfold_status gfold_sdm_penalty_check(const gfold_sdm_options *options, size_t species);

// Fills a strength for each block of the trained parameters.
void gfold_sdm_set_strengths(const gfold_sdm_model *model, gfold_sdm_strength *strengths);

gfold_sdm_strength gfold_sdm_dispersion_strength(const gfold_sdm_model *model,
                                                 const gfold_sdm_family_descriptor *family);

// The part of the loss that they give, for a copy of the parameters. It is not finite if a parameter is not.
double gfold_sdm_weight_penalty(const gfold_sdm_model *model, const gfold_sdm_strength *strengths,
                                const float *parameters);

// Adds the gradient of the penalties on L L' to GFOLD_SDM_GRADIENT, and leaves each species' part of their
// value in GFOLD_SDM_PENALTIES.
gfold_status gfold_sdm_penalise_associations(gfold_sdm_workspace *work);

// A binomial factor that the data does not support still takes up variance, and the slopes grow to make up
// for it. With the other weak priors, each eigenvalue s of L'L costs J s / (s + s0): about one for each of
// its loadings if it is well above the level s0 that noise reaches, which leaves it unbiased, and enough
// below that to shrink it away.
bool gfold_sdm_prunes_factors(const gfold_sdm_options *options);

// s0, in units of a response's information.
double gfold_sdm_noise_level(const gfold_sdm_model *model);
// Until they have, the steps do not follow that cost.
bool gfold_sdm_factors_have_grown(const gfold_sdm_model *model);

// Gives that part of the loss, and fixes the tangent to it, a Gaussian prior, which the epoch's steps follow.
// Waits for the queue.
gfold_status gfold_sdm_weigh_factors(gfold_sdm_workspace *work, double *value);

// A count's marginal mean depends on the far tail of the latent term, which few sites say little about. With
// the other weak priors, one ties it to the responses.
bool gfold_sdm_anchors_means(const gfold_sdm_options *options, const gfold_sdm_layout *layout);

// Enqueues that for the chunk, whose mu is in GFOLD_SDM_MEANS. The gradient in mu goes to
// GFOLD_SDM_ANCHOR_SLOPES, and the sum over sites is added to the second row of GFOLD_SDM_PENALTIES.
gfold_status gfold_sdm_anchor_means(gfold_sdm_workspace *work);

#endif
