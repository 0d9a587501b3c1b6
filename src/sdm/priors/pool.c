#include "sdm/priors/pool.h"
#include "sdm/model/options.h"
#include <math.h>

// Of the community's mean about the usual value, and of a fixed prior.
#define WEAK_VARIANCE 9.0
#define WEAKEST_VARIANCE 100.0
// So many imagined species have this variance, which keeps the learned one from falling to 0.
#define IMAGINED_SPECIES 1.0
#define IMAGINED_VARIANCE 0.25

gfold_sdm_pool gfold_sdm_pool_start(const gfold_sdm_options *options, double usual) {
    const bool learns = gfold_sdm_learns_priors(options);
    const double fixed = WEAK_VARIANCE / fmax(options->shrinkage, WEAK_VARIANCE / WEAKEST_VARIANCE);
    return (gfold_sdm_pool){.usual = usual, .mean = usual, .variance = learns ? 1 : fixed, .learns = learns};
}

cl_float2 gfold_sdm_pool_pack(const gfold_sdm_pool *pool) {
    return (cl_float2){{(float)pool->mean, (float)(1 / pool->variance)}};
}

// A Newton step for the mean, and MacKay's for the variance, as in src/sdm/priors/shared_prior.c.
double gfold_sdm_pool_update(gfold_sdm_pool *pool, const float *sums) {
    if (!pool->learns) {
        return sums[GFOLD_SDM_POOL_GAIN];
    }
    const double settled = sums[GFOLD_SDM_POOL_RELIABILITY];
    const double slope =
        sums[GFOLD_SDM_POOL_DEVIATION] / pool->variance + (pool->usual - pool->mean) / WEAK_VARIANCE;
    const double step = fmin(fmax(slope / (settled / pool->variance + 1 / WEAK_VARIANCE), -0.5), 0.5);
    const double ratio = (sums[GFOLD_SDM_POOL_SQUARE] + IMAGINED_SPECIES * IMAGINED_VARIANCE) /
                         (settled + IMAGINED_SPECIES) / pool->variance;
    pool->mean += step;
    pool->variance *= sqrt(ratio);
    return sums[GFOLD_SDM_POOL_GAIN] + slope * step / 2 +
           (settled + IMAGINED_SPECIES) * (ratio - 1) * log(ratio) / 4;
}
