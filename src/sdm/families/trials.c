// Successes out of a site's trials: with one probability, sigmoid(eta), or with one that varies as a beta
// about it.
#include "sdm/families/logistic.h"
#include <gridfold/sdm_data.h>

#define LOG_PRECISION_BOUND 9.0F

// The number of trials is not known here, and this is for a handful.
static double information(double intercept, double link_scale) {
    return 4 * gfold_sdm_logistic_information(intercept, link_scale);
}

static double log_choose(double trials, double y) {
    return -gfold_log_beta(y + 1, trials - y + 1) - log(trials + 1);
}

static double binomial_loss(double y, double eta, const gfold_sdm_shape *shape) {
    return -log_choose(shape->trials, y) - y * gfold_log_sigmoid(eta) -
           (shape->trials - y) * gfold_log_sigmoid(-eta);
}

static double binomial_cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return y < shape->trials ? gfold_incomplete_beta(shape->trials - y, y + 1, -eta) : 1;
}

static double binomial_draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    return gfold_draw_binomial(random, shape->trials, gfold_sigmoid(eta));
}

static double varying_loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double a = gfold_sdm_beta_parameter(eta, shape), b = gfold_sdm_beta_parameter(-eta, shape);
    return gfold_log_beta(a, b) - gfold_log_beta(a + y, b + shape->trials - y) - log_choose(shape->trials, y);
}

// Each probability is a simple multiple of the next.
static double varying_cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    const double a = gfold_sdm_beta_parameter(eta, shape), b = gfold_sdm_beta_parameter(-eta, shape),
                 n = shape->trials;
    double log_term = -varying_loss(y, eta, shape), sum = exp(log_term);
    for (size_t count = (size_t)y; count > 0; count--) {
        const double k = (double)count;
        log_term += log(k * (b + n - k) / ((n - k + 1) * (a + k - 1)));
        sum += exp(log_term);
    }
    return fmin(sum, 1);
}

static double varying_draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    const double chance =
        gfold_draw_beta(random, gfold_sdm_beta_parameter(eta, shape), gfold_sdm_beta_parameter(-eta, shape));
    return gfold_draw_binomial(random, shape->trials, chance);
}

#define TRIALS_INFO                                                                                          \
    .size = sizeof(gfold_sdm_family_info), .least = 0, .most = GFOLD_SDM_MAX_TRIALS, .discrete = true,       \
    .has_links = true, .has_trials = true,                                                                   \
    .refusal =                                                                                               \
        "is not a number of successes; multiply proportions by their trials, or use --family hurdle-beta"
#define TRIALS_FAMILY                                                                                        \
    .array_refusal =                                                                                         \
        "successes are whole and not negative; multiply proportions by their trials, or choose hurdle-beta", \
    .inverse_link = GFOLD_SDM_LOGISTIC, .sgd_learning_rate = 0.002,                                          \
    .start_intercept = gfold_sdm_logistic_intercept, .information = information,                             \
    .residual_variance = gfold_sdm_logistic_variance

const gfold_sdm_family_descriptor gfold_sdm_family_binomial_trials = {
    .info = {TRIALS_INFO, .family = GFOLD_SDM_BINOMIAL_TRIALS, .name = "binomial-trials",
             .title = "binomial"},
    TRIALS_FAMILY,
    .overdispersed = &gfold_sdm_family_beta_binomial,
    .loss = binomial_loss,
    .cumulative = binomial_cumulative,
    .draw = binomial_draw,
};

const gfold_sdm_family_descriptor gfold_sdm_family_beta_binomial = {
    .info = {TRIALS_INFO, .family = GFOLD_SDM_BETA_BINOMIAL, .name = "beta-binomial",
             .title = "beta-binomial", .dispersion = "precision"},
    TRIALS_FAMILY,
    .log_dispersion_bound = LOG_PRECISION_BOUND,
    .loss = varying_loss,
    .cumulative = varying_cumulative,
    .draw = varying_draw,
};
