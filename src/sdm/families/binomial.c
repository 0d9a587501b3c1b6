// Presences, with probability 1 / (1 + exp(-eta)).
#include "sdm/families/logistic.h"

double gfold_sdm_logistic_intercept(double count, double mean) {
    const double total = count * mean;
    return log((total + GFOLD_SDM_HALF) / (fmax(count - total, 0) + GFOLD_SDM_HALF));
}

double gfold_sdm_logistic_information(double intercept, double link_scale) {
    const double odds = exp(intercept), share = odds / (1 + odds);
    return link_scale * link_scale * share * (1 - share);
}

double gfold_sdm_logistic_variance(gfold_sdm_link link, double dispersion) {
    (void)dispersion;
    return link == GFOLD_SDM_PROBIT ? 1 : GFOLD_PI * GFOLD_PI / 3;
}

static gfold_sdm_null_fit fit_null(gfold_sdm_null_sample seen) {
    const double presences = gfold_sdm_null_total(seen) + GFOLD_SDM_HALF;
    double intercept = log(presences / ((double)seen.count + 2 * GFOLD_SDM_HALF - presences));
    double step = INFINITY;
    for (int count = 0; count < GFOLD_SDM_NULL_STEPS && fabs(step) > GFOLD_SDM_NULL_TOLERANCE; count++) {
        const double odds = exp(intercept), usual = odds / (1 + odds);
        gfold_sdm_slope at = {presences - 2 * GFOLD_SDM_HALF * usual,
                              2 * GFOLD_SDM_HALF * usual * (1 - usual)};
        for (size_t i = 0; i < seen.count; i++) {
            const double absent = 1 / (1 + odds * seen.responses[i].exposure);
            at.gradient -= 1 - absent;
            at.curvature += absent * (1 - absent);
        }
        step = gfold_sdm_null_step(at);
        intercept += step;
    }
    return (gfold_sdm_null_fit){.intercept = intercept};
}

static double loss(double y, double eta, const gfold_sdm_shape *shape) {
    (void)shape;
    return -gfold_log_sigmoid(y > 0 ? eta : -eta);
}

static double cumulative(double y, double eta, const gfold_sdm_shape *shape) {
    (void)shape;
    return y > 0 ? 1 : gfold_sigmoid(-eta);
}

static double draw(gfold_random *random, double eta, const gfold_sdm_shape *shape) {
    (void)shape;
    return gfold_random_uniform(random) * (1 + exp(-eta)) < 1;
}

const gfold_sdm_family_descriptor gfold_sdm_family_binomial = {
    .info = {.size = sizeof(gfold_sdm_family_info),
             .family = GFOLD_SDM_BINOMIAL,
             .name = "binomial",
             .title = "binomial",
             .least = 0,
             .most = 1,
             .discrete = true,
             .presences = true,
             .has_links = true,
             .refusal = "is not 0 or 1; pass --presence to count any positive value as present, or use "
                        "--family poisson or nbinom for counts, ordinal for classes, hurdle-beta for cover "
                        "or hurdle-gamma for biomass, or --binomial-size for successes"},
    .array_refusal = "the binomial family takes 0 and 1; turn counts into presences, or choose the poisson "
                     "or nbinom family, or ordinal for classes or hurdle-beta for cover",
    .inverse_link = GFOLD_SDM_LOGISTIC,
    .sgd_learning_rate = 0.01,
    .start_intercept = gfold_sdm_logistic_intercept,
    .information = gfold_sdm_logistic_information,
    .residual_variance = gfold_sdm_logistic_variance,
    .fit_null = fit_null,
    .loss = loss,
    .cumulative = cumulative,
    .draw = draw,
};
