// The special functions and random variates that the families need.
#ifndef GFOLD_SDM_FAMILIES_SPECIAL_H
#define GFOLD_SDM_FAMILIES_SPECIAL_H

#include "core/random.h"

// A derivative, and minus the second.
typedef struct gfold_sdm_slope {
    double gradient, curvature;
} gfold_sdm_slope;

// The C library's lgamma writes to a global.
double gfold_log_gamma(double x);
gfold_sdm_slope gfold_log_gamma_slope(double x);

double gfold_sigmoid(double x);
double gfold_log_sigmoid(double x);
double gfold_log_beta(double a, double b);

// The distribution functions of a gamma with unit scale, and of a beta at sigmoid(logit).
double gfold_incomplete_gamma(double shape, double x);
double gfold_incomplete_beta(double a, double b, double logit);

// With unit scale.
double gfold_draw_gamma(gfold_random *random, double shape);
double gfold_draw_beta(gfold_random *random, double a, double b);
double gfold_draw_binomial(gfold_random *random, double trials, double chance);
double gfold_draw_poisson(gfold_random *random, double mean);

#endif
