// One number of each species, such as the log of a grouping's deviation, with a normal prior that is learned
// from them all.
#ifndef GFOLD_SDM_PRIORS_POOL_H
#define GFOLD_SDM_PRIORS_POOL_H

#include "sdm/model/model.h"

typedef struct gfold_sdm_pool {
    double usual; // where the mean starts, and is weakly drawn
    double mean, variance;
    double last_step, share; // the mean takes a share of its step, which halves whenever that turns back
    bool learns;
} gfold_sdm_pool;

// A number for the shrinkage gives a fixed, weak prior.
gfold_sdm_pool gfold_sdm_pool_start(const gfold_sdm_options *options, double usual);

// Its mean and precision, for a kernel.
cl_float2 gfold_sdm_pool_pack(const gfold_sdm_pool *pool);

// From the sums of its GFOLD_SDM_POOL_ROWS rows over the species. Gives what this step and theirs gain.
double gfold_sdm_pool_update(gfold_sdm_pool *pool, const float *sums);

#endif
