#include "sdm/families/special.h"

#include <math.h>

// Below this mean, counting arrivals one by one is quick.
#define SMALL_MEAN 100.0

double gfold_log_gamma(double x) {
    double product = 1;
    while (x < 8) {
        product *= x++;
    }
    const double square = 1 / (x * x);
    return (x - 0.5) * log(x) - x + log(sqrt(2 * GFOLD_PI) / product) +
           (1.0 / 12 - square * (1.0 / 360 - square / 1260)) / x;
}

// The recurrence, and then the asymptotic series.
gfold_sdm_slope gfold_log_gamma_slope(double x) {
    gfold_sdm_slope at = {0};
    while (x < 8) {
        at.gradient -= 1 / x;
        at.curvature -= 1 / (x * x);
        x++;
    }
    const double inverse = 1 / x, square = inverse * inverse;
    at.gradient += log(x) - inverse / 2 - square * (1.0 / 12 - square * (1.0 / 120 - square / 252));
    at.curvature -= inverse * (1 + inverse / 2 + square * (1.0 / 6 - square * (1.0 / 30 - square / 42)));
    return at;
}

// Marsaglia and Tsang's method.
double gfold_draw_gamma(gfold_random *random, double shape) {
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
double gfold_draw_poisson(gfold_random *random, double mean) {
    double count = 0;
    while (mean > SMALL_MEAN) {
        const double jump = floor(mean - 8 * sqrt(mean));
        mean -= gfold_draw_gamma(random, jump);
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
