// Any real response, normal about eta.
#include "core/normal.h"
#include "sdm/families/family.h"

#define LOG_DEVIATION_BOUND 5.0F

static double start_intercept(double count, double mean) {
    (void)count;
    return mean;
}

static double information(double intercept, double link_scale) {
    (void)intercept, (void)link_scale;
    return 1;
}

static double residual_variance(gfold_sdm_link link, double deviation) {
    (void)link;
    return deviation * deviation;
}

// A species that never varies gets the deviation that a fit gives it.
static gfold_sdm_null_fit fit_null(gfold_sdm_null_sample seen) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < seen.count; i++) {
        const double deviation = seen.responses[i].y - seen.responses[i].offset - mean;
        mean += deviation / (double)(i + 1);
        squares += deviation * deviation * (double)i / (double)(i + 1);
    }
    return (gfold_sdm_null_fit){
        mean,
        {.dispersion = squares > 0 ? sqrt(squares / (double)seen.count) : exp(-(double)LOG_DEVIATION_BOUND)}};
}

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double deviation = shape->dispersion;
    return pow((y - eta) / deviation, 2) / 2 + log(sqrt(2 * GFOLD_PI) * deviation);
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return gfold_normal_below((y - eta) / shape->dispersion);
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    const double deviation = shape->dispersion;
    return eta + deviation * gfold_random_normal(random);
}

const gfold_sdm_family_descriptor gfold_sdm_family_gaussian = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_GAUSSIAN,
             .name = "gaussian",
             .title = "Gaussian",
             .least = -INFINITY,
             .most = INFINITY,
             .dispersion = "deviation"},
    .inverse_link = GFOLD_SDM_IDENTITY,
    .log_dispersion_bound = LOG_DEVIATION_BOUND,
    .sgd_learning_rate = 0.002,
    .start_intercept = start_intercept,
    .information = information,
    .residual_variance = residual_variance,
    .fit_null = fit_null,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};
