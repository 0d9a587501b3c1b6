// A factor of presences that the data does not support still takes up variance, and the slopes grow to make
// up for it. With the other weak priors, each eigenvalue s of L'L costs J s / (s + s0): about one for each of
// its loadings if it is well above the level s0 that noise reaches, which leaves it unbiased, and enough
// below that to shrink it away.
#ifndef GFOLD_SDM_PRIORS_PRUNING_H
#define GFOLD_SDM_PRIORS_PRUNING_H

#include "sdm/model/model.h"

// s0, in units of a response's information.
double gfold_sdm_noise_level(const gfold_sdm_model *model);
// Until they have, the steps do not follow that cost.
bool gfold_sdm_factors_have_grown(const gfold_sdm_model *model);

#endif
