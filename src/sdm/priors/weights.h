// The penalties and weak priors that act on each parameter by itself. They are a strength for each block of
// parameters, in GFOLD_SDM_STRENGTHS, whose gradient the optimizer's step adds.
#ifndef GFOLD_SDM_PRIORS_WEIGHTS_H
#define GFOLD_SDM_PRIORS_WEIGHTS_H

#include "sdm/model/model.h"

// With the weight decay, and a normal prior of this variance whose strength is `multiple`.
gfold_sdm_strength gfold_sdm_strength_of(const gfold_sdm_model *model, double l1, double l2, double multiple,
                                         double variance);

// The multiple for the priors other than the weights', which stay as guards when the others are learned.
double gfold_sdm_fixed_multiple(const gfold_sdm_options *options);

gfold_sdm_strength gfold_sdm_dispersion_strength(const gfold_sdm_model *model,
                                                 const gfold_sdm_family_descriptor *family);

// Gives a strength to `count` parameters from `first`.
void gfold_sdm_fill_strengths(gfold_sdm_strength *strengths, size_t first, size_t count,
                              gfold_sdm_strength strength);

#endif
