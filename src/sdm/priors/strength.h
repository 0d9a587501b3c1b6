// Learns the strength of the priors on the weights, for a model whose species cannot share a prior.
#ifndef GFOLD_SDM_PRIORS_STRENGTH_H
#define GFOLD_SDM_PRIORS_STRENGTH_H

#include "sdm/explain/refit.h"

// The one with which independent species best predict some of the refit's sites from the others. The refit
// lists its sites, and the task's options have their values chosen.
gfold_status gfold_sdm_learn_strength(const gfold_sdm_data *data, const gfold_task *task,
                                      const gfold_sdm_refit *refit, double *strength);

#endif
