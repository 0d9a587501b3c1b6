// Counts, with mean and variance exp(eta).
#include "sdm/families/counts.h"

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    (void)shape;
    return gfold_sdm_count_loss(y, eta) + exp(eta);
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    (void)shape;
    return 1 - gfold_incomplete_gamma(y + 1, gfold_sdm_count_mean(eta));
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    (void)shape;
    return gfold_draw_poisson(random, gfold_sdm_count_mean(eta));
}

const gfold_sdm_family_descriptor gfold_sdm_family_poisson = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_POISSON,
             .name = "poisson",
             .title = "Poisson",
             .least = 0,
             .most = INFINITY,
             .discrete = true,
             .refusal = GFOLD_SDM_COUNT_REFUSAL},
    .array_refusal = GFOLD_SDM_COUNT_ARRAY_REFUSAL,
    .inverse_link = GFOLD_SDM_EXPONENTIAL,
    .sgd_learning_rate = 0.002,
    .overdispersed = &gfold_sdm_family_nbinom,
    .start_intercept = gfold_sdm_count_intercept,
    .information = gfold_sdm_count_information,
    .residual_variance = gfold_sdm_count_variance,
    .fit_null = gfold_sdm_fit_counts,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};
