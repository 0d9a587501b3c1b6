// mu from the covariates, and its gradient back to the weights. Both enqueue work on the workspace's chunk.
#ifndef GFOLD_SDM_NETWORK_H
#define GFOLD_SDM_NETWORK_H

#include "sdm/workspace.h"

// Leaves mu in GFOLD_SDM_MEANS. Dropout acts only in training.
gfold_status gfold_sdm_forward(gfold_sdm_workspace *work);

// Adds to GFOLD_SDM_GRADIENT, given the gradient in mu in GFOLD_SDM_MEANS.
gfold_status gfold_sdm_backward(gfold_sdm_workspace *work);

#endif
