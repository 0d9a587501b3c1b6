// Judges a fit by what is left to gain, and gains it where it may.
//
// A loss that has stopped falling under small noisy steps may be far from its least. So all the sites give
// one Newton step for each species, and one step that rescales and shifts the factors for all species at
// once. What these gain when they are tried, on the same random numbers, is certainly left.
#ifndef GFOLD_SDM_TRAINING_REFINE_H
#define GFOLD_SDM_TRAINING_REFINE_H

#include "sdm/model/model.h"

// Sets model->gain, and model->converged by it. With `may_move`, it keeps taking such steps while much is
// left, each as an epoch that counts in `progress`; otherwise the parameters keep their bits.
//
// The exception is a tied model that has converged. Its prior has shrunk the loadings, and the sites' factors
// have spread to make up for it, so the second step is taken once to give those a variance of 1 again.
gfold_status gfold_sdm_refine(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                              bool may_move, const gfold_observer *observer, gfold_progress *progress);

#endif
