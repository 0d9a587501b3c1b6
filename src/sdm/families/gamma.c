// Positive amounts, with mean exp(eta) and variance mean^2 / shape.
#include "sdm/families/family.h"
#include <float.h>

#define LOG_SHAPE_BOUND 9.0F

static double start_intercept(double count, double mean) {
    return count > 0 && mean > 0 ? log(mean) : 0;
}

// As if the shape were 1.
static double information(double intercept, double link_scale) {
    (void)intercept, (void)link_scale;
    return 1;
}

// The variance of log y is the trigamma function of the shape.
static double residual_variance(gfold_sdm_link link, double shape) {
    (void)link;
    return -gfold_log_gamma_slope(shape).curvature;
}

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double log_scaled = log(shape->dispersion * y) - eta;
    return exp(log_scaled) - shape->dispersion * log_scaled + log(y) + gfold_log_gamma(shape->dispersion);
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return gfold_incomplete_gamma(shape->dispersion, shape->dispersion * y * exp(-eta));
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    return fmin(fmax(exp(eta) * gfold_draw_gamma(random, shape->dispersion) / shape->dispersion, FLT_MIN),
                FLT_MAX);
}

const gfold_sdm_family_descriptor gfold_sdm_family_gamma = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_GAMMA,
             .name = "gamma",
             .title = "gamma",
             .least = FLT_MIN,
             .most = INFINITY,
             .dispersion = "shape",
             .refusal = "is not positive; use --family hurdle-gamma, which takes 0 for an absence"},
    .array_refusal =
        "the gamma family takes positive amounts; choose hurdle-gamma, which takes 0 too, or gaussian",
    .inverse_link = GFOLD_SDM_EXPONENTIAL,
    .log_dispersion_bound = LOG_SHAPE_BOUND,
    .caveat_with_factors = "the gamma family's intervals can be a fifth too narrow where the associations "
                           "are strong; compare with the gaussian family on the logarithms",
    .sgd_learning_rate = 0.002,
    .start_intercept = start_intercept,
    .information = information,
    .residual_variance = residual_variance,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};

const gfold_sdm_family_descriptor gfold_sdm_family_hurdle_gamma = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_HURDLE_GAMMA,
             .name = "hurdle-gamma",
             .title = "hurdle gamma",
             .least = 0,
             .most = INFINITY,
             .has_links = true,
             .refusal = "is negative; use --family gaussian",
             .amounts = &gfold_sdm_family_gamma.info},
    .array_refusal = "amounts are not negative; choose the gaussian family",
    .presences = &gfold_sdm_family_binomial,
};
