// Counts that are 0 with some probability, and otherwise negative binomial with mean exp(eta).
#include "sdm/families/counts.h"

#define LOG_SIZE_BOUND 9.0F
#define FIRST_LOGIT (-1.5)

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    const double counted = gfold_log_sigmoid(-shape->rows[0]) - gfold_sdm_family_nbinom.loss(y, eta, shape);
    return y > 0 ? -counted : -log(gfold_sigmoid(shape->rows[0]) + exp(counted));
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    return gfold_sigmoid(shape->rows[0]) +
           gfold_sigmoid(-shape->rows[0]) * gfold_sdm_family_nbinom.cumulative(y, eta, shape);
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    return gfold_random_uniform(random) < gfold_sigmoid(shape->rows[0])
               ? 0
               : gfold_sdm_family_nbinom.draw(random, eta, shape);
}

const gfold_sdm_family_descriptor gfold_sdm_family_zinb = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_ZINB,
             .name = "zinb",
             .title = "zero-inflated negative binomial",
             .least = 0,
             .most = INFINITY,
             .discrete = true,
             .dispersion = "size",
             .shapes = "zero_inflation",
             .refusal = GFOLD_SDM_COUNT_REFUSAL},
    .array_refusal = GFOLD_SDM_COUNT_ARRAY_REFUSAL,
    .inverse_link = GFOLD_SDM_EXPONENTIAL,
    .first_shape = FIRST_LOGIT,
    .log_dispersion_bound = LOG_SIZE_BOUND,
    .caveat_with_factors = "strong associations make zinb's zero inflation and intercepts too low, by about "
                           "one standard error; rely on the slopes and the predictions, which are unaffected",
    .sgd_learning_rate = 0.002,
    .start_intercept = gfold_sdm_count_intercept,
    .information = gfold_sdm_count_information,
    .residual_variance = gfold_sdm_count_variance,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};
