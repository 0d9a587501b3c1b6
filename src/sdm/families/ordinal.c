// Ordered classes. One above threshold t has probability sigmoid(eta - t), and the first threshold is 0.
#include "sdm/families/logistic.h"

// Between a class and the next.
static double threshold_above(double y, const gfold_sdm_shape *shape) {
    const double rank = y - shape->lowest_class;
    double threshold = rank < 0 ? -INFINITY : rank > (double)shape->count ? INFINITY : 0;
    for (size_t row = 0; row < shape->count && (double)row < rank; row++) {
        threshold += exp(shape->rows[row]);
    }
    return threshold;
}

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double lower = threshold_above(y - 1, shape), upper = threshold_above(y, shape);
    return -gfold_log_sigmoid(eta - lower) - gfold_log_sigmoid(upper - eta) - log(-expm1(lower - upper));
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return gfold_sigmoid(threshold_above(y, shape) - eta);
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    const double uniform = gfold_random_uniform(random);
    double y = shape->lowest_class;
    while (cumulative(y, eta, shape) < uniform) {
        y++;
    }
    return y;
}

const gfold_sdm_family_descriptor gfold_sdm_family_ordinal = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_ORDINAL,
             .name = "ordinal",
             .title = "ordinal",
             .least = 0,
             .most = GFOLD_SDM_MAX_CLASS,
             .discrete = true,
             .has_links = true,
             .has_classes = true,
             .shapes = "thresholds",
             .refusal = "is not a class; number them 0, 1, 2 and so on up to at most 20, or use --family "
                        "hurdle-beta for cover or nbinom for counts"},
    .array_refusal =
        "classes are whole numbers from 0 to 20; number them, or choose the hurdle-beta or nbinom family",
    .inverse_link = GFOLD_SDM_LOGISTIC,
    .sgd_learning_rate = 0.01,
    .start_intercept = gfold_sdm_logistic_intercept,
    .information = gfold_sdm_logistic_information,
    .residual_variance = gfold_sdm_logistic_variance,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};
