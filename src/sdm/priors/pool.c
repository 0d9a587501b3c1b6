#include "sdm/priors/pool.h"
#include "sdm/model/options.h"
#include <math.h>

// Of the community's mean about the usual value, and of a fixed prior.
#define WEAK_VARIANCE 9.0
#define WEAKEST_VARIANCE 100.0
// So many imagined species have this variance, which keeps the learned one from falling to 0.
#define IMAGINED_SPECIES 1.0
#define IMAGINED_VARIANCE 0.25
#define LEAST_SHARE 0.05

gfold_sdm_pool gfold_sdm_pool_start(const gfold_sdm_options *options, double usual) {
    const bool learns = gfold_sdm_learns_priors(options);
    const double fixed = WEAK_VARIANCE / fmax(options->shrinkage, WEAK_VARIANCE / WEAKEST_VARIANCE);
    return (gfold_sdm_pool){
        .usual = usual, .mean = usual, .variance = learns ? 1 : fixed, .share = 1, .learns = learns};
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
    // A likelihood that flattens towards a deviation of 0 bends by twice its slope, which the information
    // misses.
    const double curvature =
        (settled + 2 * fabsf(sums[GFOLD_SDM_POOL_DEVIATION])) / pool->variance + 1 / WEAK_VARIANCE;
    const double step = fmin(fmax(slope / curvature, -0.5), 0.5);
    const double ratio = (sums[GFOLD_SDM_POOL_SQUARE] + IMAGINED_SPECIES * IMAGINED_VARIANCE) /
                         (settled + IMAGINED_SPECIES) / pool->variance;
    pool->share = fmin(fmax(pool->share * (step * pool->last_step < 0 ? 0.5 : 1.1), LEAST_SHARE), 1);
    pool->last_step = step;
    pool->mean += pool->share * step;
    pool->variance *= pow(ratio, pool->share);
    return sums[GFOLD_SDM_POOL_GAIN] + slope * step / 2 +
           (settled + IMAGINED_SPECIES) * (ratio - 1) * log(ratio) / 4;
}
