#include "sdm/simulation/draw.h"
#include <math.h>

// Keeps a count within a float.
#define LARGEST_LOG_MEAN 60.0
// Below this mean, counting arrivals one by one is quick.
#define SMALL_MEAN 100.0

// Marsaglia and Tsang's method, with unit scale.
static double draw_gamma(gfold_random *random, double shape) {
    const double boost = shape < 1 ? pow(gfold_random_uniform(random), 1 / shape) : 1;
    const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
        const double x = gfold_random_normal(random);
        const double step = x / sqrt(9 * d);
        // This is x^2/2 + d (1 - v + log v) for v = (1 + step)^3, without its cancellation at large d.
        const double log_ratio = x * x / 2 + d * (3 * (log1p(step) - step) - step * step * (3 + step));
        if (step > -1 && (d > 1e12 || log(gfold_random_uniform(random)) < log_ratio)) {
            return boost * d * pow(1 + step, 3);
        }
    }
}

// Counts the arrivals of a Poisson process, jumping over many at a time: the k-th comes at a gamma time. A
// jump that is eight deviations short of the mean all but never overshoots.
static double draw_poisson(gfold_random *random, double mean) {
    double count = 0;
    while (mean > SMALL_MEAN) {
        const double jump = floor(mean - 8 * sqrt(mean));
        mean -= draw_gamma(random, jump);
        count += jump;
    }
    // Inversion for the rest.
    double term = exp(-mean);
    double left = gfold_random_uniform(random) - term;
    int rest = 0;
    while (left > 0 && term > 0) {
        term *= mean / ++rest;
        left -= term;
    }
    return count + rest;
}

double gfold_sdm_draw(gfold_random *random, gfold_sdm_family family, gfold_sdm_link link, double eta,
                      double dispersion) {
    if (isnan(eta)) {
        return eta;
    }
    if (family == GFOLD_SDM_BINOMIAL) {
        const double scale = link == GFOLD_SDM_PROBIT ? GFOLD_SDM_PROBIT_SCALE : 1;
        return gfold_random_uniform(random) * (1 + exp(-scale * eta)) < 1;
    }
    if (family == GFOLD_SDM_GAUSSIAN) {
        return eta + dispersion * gfold_random_normal(random);
    }
    const double mean = exp(fmin(eta, LARGEST_LOG_MEAN));
    return draw_poisson(
        random, family == GFOLD_SDM_NBINOM ? mean * draw_gamma(random, dispersion) / dispersion : mean);
}
