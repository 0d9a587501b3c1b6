#include "sdm/families/special.h"

#include <math.h>
#include <stdbool.h>

// Below this mean, counting arrivals one by one is quick.
#define SMALL_MEAN 100.0
// The series and continued fractions take about the square root of their parameters.
#define MOST_TERMS 1000000
#define TOLERANCE 1e-13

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

double gfold_sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

double gfold_log_sigmoid(double x) {
    return fmin(x, 0) - log1p(exp(-fabs(x)));
}

double gfold_log_beta(double a, double b) {
    return gfold_log_gamma(a) + gfold_log_gamma(b) - gfold_log_gamma(a + b);
}

// A continued fraction, by the ratios of its successive numerators and denominators. Start it as {first
// denominator, the same, 0}.
typedef struct fraction {
    double value, above, below;
} fraction;

// Takes in one more partial fraction, and says whether that still changed it.
static bool extend(fraction *f, double numerator, double denominator) {
    f->below = 1 / (denominator + numerator * f->below + 1e-300);
    f->above = denominator + numerator / f->above + 1e-300;
    f->value *= f->above * f->below;
    return fabs(f->above * f->below - 1) > TOLERANCE;
}

// Abramowitz and Stegun's series 6.5.29 below the mean, and Legendre's fraction above it.
double gfold_incomplete_gamma(double shape, double x) {
    if (!(x > 0)) {
        return 0;
    }
    const double front = exp(shape * log(x) - x - gfold_log_gamma(shape));
    if (x < shape + 1) {
        double term = 1 / shape, sum = term;
        for (int k = 1; k < MOST_TERMS && term > TOLERANCE * sum; k++) {
            term *= x / (shape + k);
            sum += term;
        }
        return fmin(front * sum, 1);
    }
    fraction f = {x + 1 - shape, x + 1 - shape, 0};
    for (int k = 1; k < MOST_TERMS && extend(&f, k * (shape - k), x + 2 * k + 1 - shape);) {
        k++;
    }
    return fmax(1 - front / f.value, 0);
}

// Their fraction 26.5.8, which converges below the mean.
static double beta_tail(double a, double b, double logit) {
    const double x = gfold_sigmoid(logit);
    fraction f = {1, 1, 0};
    bool changes = true;
    for (int k = 0; k < MOST_TERMS && changes; k++) {
        changes = extend(&f, -(a + k) * (a + b + k) * x / ((a + 2 * k) * (a + 2 * k + 1)), 1);
        changes |= extend(&f, (k + 1) * (b - k - 1) * x / ((a + 2 * k + 1) * (a + 2 * k + 2)), 1);
    }
    return fmin(exp(a * gfold_log_sigmoid(logit) + b * gfold_log_sigmoid(-logit) - gfold_log_beta(a, b)) /
                    (a * f.value),
                1);
}

double gfold_incomplete_beta(double a, double b, double logit) {
    return logit < log((a + 1) / (b + 1)) ? beta_tail(a, b, logit) : 1 - beta_tail(b, a, -logit);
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

// Both gammas are drawn as logarithms, since with a tiny shape they would be 0.
double gfold_draw_beta(gfold_random *random, double a, double b) {
    double logit = log(gfold_draw_gamma(random, a + 1));
    logit += log(gfold_random_uniform(random)) / a;
    logit -= log(gfold_draw_gamma(random, b + 1));
    return gfold_sigmoid(logit - log(gfold_random_uniform(random)) / b);
}

// The middle one of the trials' uniform numbers is a beta, and settles half of them.
double gfold_draw_binomial(gfold_random *random, double trials, double chance) {
    double successes = 0;
    while (trials >= 1) {
        const double rank = floor((trials + 1) / 2),
                     middle = gfold_draw_beta(random, rank, trials + 1 - rank);
        const bool below = middle < chance;
        successes += below ? rank : 0;
        trials = below ? trials - rank : rank - 1;
        chance = below ? (chance - middle) / (1 - middle) : chance / middle;
    }
    return successes;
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
