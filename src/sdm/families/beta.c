// Cover above 0, with mean sigmoid(eta) and variance mean (1 - mean) / (1 + precision). A cover of 1 stands
// for any above GFOLD_SDM_FULL_COVER.
#include "sdm/families/logistic.h"
#include <float.h>

#define LOG_PRECISION_BOUND 9.0F
// As in cl/sdm/families/proportions.cl.
#define LOGIT_LIMIT 20.0

static double start_intercept(double count, double mean) {
    const double held = fmin(fmax(mean, 1e-6), GFOLD_SDM_FULL_COVER);
    return count > 0 ? log(held / (1 - held)) : 0;
}

// As if the precision were small.
static double information(double intercept, double link_scale) {
    (void)intercept, (void)link_scale;
    return 1;
}

// Of logit y, at a mean of a half.
static double residual_variance(gfold_sdm_link link, double precision) {
    (void)link;
    return -2 * gfold_log_gamma_slope(precision / 2).curvature;
}

double gfold_sdm_beta_parameter(double eta, const gfold_sdm_shape *shape) {
    return shape->dispersion * gfold_sigmoid(fmin(fmax(eta, -LOGIT_LIMIT), LOGIT_LIMIT));
}

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double a = gfold_sdm_beta_parameter(eta, shape), b = gfold_sdm_beta_parameter(-eta, shape),
                 full = GFOLD_SDM_FULL_COVER;
    return gfold_log_beta(a, b) -
           (y < 1 ? (a - 1) * log(y) + (b - 1) * log1p(-y) : a * log(full) + b * log1p(-full) - log(b));
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return y < 1 ? gfold_incomplete_beta(gfold_sdm_beta_parameter(eta, shape),
                                         gfold_sdm_beta_parameter(-eta, shape), log(y / (1 - y)))
                 : 1;
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    const double y =
        gfold_draw_beta(random, gfold_sdm_beta_parameter(eta, shape), gfold_sdm_beta_parameter(-eta, shape));
    return y > GFOLD_SDM_FULL_COVER ? 1 : fmax(y, FLT_MIN);
}

#define NOT_A_COVER                                                                                          \
    "is not a cover up to 1; divide percentages by 100, or use --family ordinal for classes, hurdle-gamma "  \
    "for biomass or nbinom for counts"

const gfold_sdm_family_descriptor gfold_sdm_family_beta = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_BETA,
             .name = "beta",
             .title = "beta",
             .least = FLT_MIN,
             .most = 1,
             .dispersion = "precision",
             .refusal = NOT_A_COVER "; hurdle-beta takes 0 for an absence"},
    .array_refusal = "the beta family takes cover above 0 and up to 1; divide percentages by 100, and choose "
                     "hurdle-beta for 0",
    .inverse_link = GFOLD_SDM_LOGISTIC,
    .log_dispersion_bound = LOG_PRECISION_BOUND,
    .sgd_learning_rate = 0.002,
    .start_intercept = start_intercept,
    .information = information,
    .residual_variance = residual_variance,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};

const gfold_sdm_family_descriptor gfold_sdm_family_hurdle_beta = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_HURDLE_BETA,
             .name = "hurdle-beta",
             .title = "hurdle beta",
             .least = 0,
             .most = 1,
             .has_links = true,
             .refusal = NOT_A_COVER,
             .amounts = &gfold_sdm_family_beta.info},
    .array_refusal = "cover lies from 0 to 1; divide percentages by 100, or choose the hurdle-gamma family",
    .presences = &gfold_sdm_family_binomial,
};
