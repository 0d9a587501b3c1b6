// mu from the covariates, and its gradient back to the weights. Both enqueue work on the workspace's chunk.
#ifndef GFOLD_SDM_MODEL_PREDICTOR_H
#define GFOLD_SDM_MODEL_PREDICTOR_H

#include "sdm/model/workspace.h"

// Leaves mu in GFOLD_SDM_MEANS. Dropout acts only in training.
gfold_status gfold_sdm_forward(gfold_sdm_workspace *work);

// Adds to GFOLD_SDM_GRADIENT, given the gradient in mu in GFOLD_SDM_MEANS.
gfold_status gfold_sdm_backward(gfold_sdm_workspace *work);

// Whether a mean response averages over what is not known of mu. An exponential's mean would be ruled by the
// far tail of an approximate posterior.
static inline bool gfold_sdm_predicts_over_unknown(const gfold_sdm_workspace *work) {
    return work->chunk.inverse_link == GFOLD_SDM_LOGISTIC;
}

// After gfold_sdm_forward: the posterior variance of mu, in GFOLD_SDM_UNKNOWN, if the model has one.
gfold_status gfold_sdm_forward_unknown(gfold_sdm_workspace *work);
// The part of that which a mean response averages over. It always includes the effects of new groups.
gfold_status gfold_sdm_forward_averaged(gfold_sdm_workspace *work);
// Or instead: moves mu so that the latent term alone gives the mean response that both would.
gfold_status gfold_sdm_absorb_unknown(gfold_sdm_workspace *work);

// Fills the products of pairs of features, in a triangle that starts with `factors`
// others.
gfold_status gfold_sdm_multiply_features(gfold_sdm_workspace *work, size_t factors);

// mu or its gradient, as the chunk's sites x species.
gfold_matrix gfold_sdm_means(const gfold_sdm_workspace *work);

// Units x the chunk's sites, in one of the buffers that are laid out like the activations.
gfold_matrix gfold_sdm_units(const gfold_sdm_workspace *work, gfold_sdm_buffer buffer, size_t row,
                             size_t rows);
// Each has a column for each site of the chunk.
gfold_matrix gfold_sdm_features(const gfold_sdm_workspace *work);
gfold_matrix gfold_sdm_products(const gfold_sdm_workspace *work, size_t order);

#endif
