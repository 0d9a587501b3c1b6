// Counts, with mean exp(eta) and variance mean + mean^2 / size.
#include "sdm/families/counts.h"

#define LOG_SIZE_BOUND 9.0F

// The mean and the size are orthogonal, so each takes its own step.
static gfold_sdm_null_fit fit_null(gfold_sdm_null_sample seen) {
    double intercept = gfold_sdm_fit_counts(seen).intercept, log_size = 0, moved = INFINITY;
    for (int count = 0; seen.count > 0 && count < GFOLD_SDM_NULL_STEPS && moved > GFOLD_SDM_NULL_TOLERANCE;
         count++) {
        const double rate = exp(intercept), size = exp(log_size);
        const gfold_sdm_slope at_zero = gfold_log_gamma_slope(size);
        gfold_sdm_slope in_mean = {0}, in_size = {0};
        for (size_t i = 0; i < seen.count; i++) {
            const double y = seen.responses[i].y, mean = rate * seen.responses[i].exposure;
            const double share = size / (size + mean), padded = y + GFOLD_SDM_HALF / (double)seen.count;
            const gfold_sdm_slope at_y = y > 0 ? gfold_log_gamma_slope(size + y) : at_zero;
            in_mean.gradient += share * (padded - mean);
            in_mean.curvature += share * (1 - share) * (padded + size);
            in_size.gradient += at_y.gradient - at_zero.gradient + log(share) + (mean - y) / (size + mean);
            in_size.curvature += at_y.curvature - at_zero.curvature - (1 - share) / size +
                                 (mean - y) / ((size + mean) * (size + mean));
        }
        const double size_step = gfold_sdm_null_step((gfold_sdm_slope){
            size * in_size.gradient - log_size / GFOLD_SDM_LOG_DISPERSION_VARIANCE,
            size * (size * in_size.curvature - in_size.gradient) + 1 / GFOLD_SDM_LOG_DISPERSION_VARIANCE});
        const double next = fmin(fmax(log_size + size_step, -LOG_SIZE_BOUND), LOG_SIZE_BOUND);
        moved = fabs(next - log_size) + fabs(gfold_sdm_null_step(in_mean));
        intercept += gfold_sdm_null_step(in_mean);
        log_size = next;
    }
    return (gfold_sdm_null_fit){intercept, {.dispersion = exp(log_size)}};
}

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double size = shape->dispersion;
    return gfold_sdm_count_loss(y, eta) + (y + size) * log1p(exp(eta) / size) +
           (y > 0 ? y * log(size) + gfold_log_gamma(size) - gfold_log_gamma(y + size) : 0);
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return gfold_incomplete_beta(shape->dispersion, y + 1, log(shape->dispersion) - eta);
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    const double size = shape->dispersion;
    return gfold_draw_poisson(random, gfold_sdm_count_mean(eta) * gfold_draw_gamma(random, size) / size);
}

const gfold_sdm_family_descriptor gfold_sdm_family_nbinom = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_NBINOM,
             .name = "nbinom",
             .title = "negative binomial",
             .least = 0,
             .most = INFINITY,
             .discrete = true,
             .dispersion = "size",
             .refusal = GFOLD_SDM_COUNT_REFUSAL},
    .array_refusal = GFOLD_SDM_COUNT_ARRAY_REFUSAL,
    .inverse_link = GFOLD_SDM_EXPONENTIAL,
    .log_dispersion_bound = LOG_SIZE_BOUND,
    .sgd_learning_rate = 0.002,
    .start_intercept = gfold_sdm_count_intercept,
    .information = gfold_sdm_count_information,
    .residual_variance = gfold_sdm_count_variance,
    .fit_null = fit_null,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};
