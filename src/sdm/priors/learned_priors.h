// The priors that `shrinkage auto` puts on the joint model as it trains (docs/sdm-model.md).
#ifndef GFOLD_SDM_PRIORS_LEARNED_PRIORS_H
#define GFOLD_SDM_PRIORS_LEARNED_PRIORS_H

#include "sdm/model/workspace.h"

// A zeroed one has no effect, and may be released.
typedef struct gfold_sdm_learned_priors {
    float *information; // of a response of each species about its eta, in its units
    double mean_information;
    size_t order;        // of the coefficients that have a prior here
    float *coefficients; // its precision, for the mean loss, and then its mean
    float *loadings;     // A and B of sdm_shrink_loadings
    double *scratch;
} gfold_sdm_learned_priors;

// From the workspace's GFOLD_SDM_SPECIES_SUMS.
gfold_status gfold_sdm_learned_priors_create(gfold_sdm_learned_priors *priors, gfold_sdm_workspace *work,
                                             const uint32_t *sites);
void gfold_sdm_learned_priors_release(gfold_sdm_learned_priors *priors);

// Learns the loadings' prior from a copy of the parameters, and adds both priors' part of the loss to
// `value`.
gfold_status gfold_sdm_learned_priors_weigh(gfold_sdm_learned_priors *priors, gfold_sdm_workspace *work,
                                            const float *parameters, double *value);

// Adds their gradient to GFOLD_SDM_GRADIENT.
gfold_status gfold_sdm_learned_priors_apply(const gfold_sdm_learned_priors *priors,
                                            gfold_sdm_workspace *work);

// Adds a curvature for their part of the total loss to a matrix over the loadings and then the coefficients.
void gfold_sdm_learned_priors_add_curvature(const gfold_sdm_learned_priors *priors,
                                            const gfold_sdm_model *model, size_t order, float *matrix);

#endif
