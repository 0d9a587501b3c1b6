// The standard normal distribution. Inline, since every library uses it.
#ifndef GFOLD_CORE_NORMAL_H
#define GFOLD_CORE_NORMAL_H

#include <math.h>

static inline double gfold_normal_below(double x) {
    return erfc(-x / sqrt(2)) / 2;
}

// Within 8 of 0. Newton's method on the log of the smaller tail, which is concave.
static inline double gfold_normal_quantile(double probability) {
    const double tail = fmax(fmin(probability, 1 - probability), 6.3e-16), root_two_pi = 2.5066282746310002;
    double x = -sqrt(-2 * log(2 * tail)), step = 1;
    for (int count = 0; count < 20 && fabs(step) > 1e-6; count++) {
        const double below = gfold_normal_below(x);
        step = log(tail / below) * below * root_two_pi * exp(x * x / 2);
        x += step;
    }
    return probability < 0.5 ? x : -x;
}

#endif
