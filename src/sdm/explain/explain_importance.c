#include "core/progress.h"
#include "core/random.h"
#include "sdm/explain/explain.h"
#include <math.h>

// Pairs of sites whose values are exchanged, for a standard error of a few per cent.
#define EXCHANGES ((size_t)4096)

typedef struct analysis {
    gfold_sdm_model *model;
    const gfold_sdm_data *data;
    const gfold_sdm_survey *survey;
    const size_t *predictors;
    size_t columns, predictor_count;
    double *importance;
} analysis;

static size_t predictor_of(const analysis *a, size_t column) {
    return a->predictors != NULL ? a->predictors[column] : column;
}

static void fill_covariance(const gfold_sdm_survey *survey, size_t first, size_t count, double *means,
                            double *covariance) {
    for (size_t i = 0; i < survey->sites; i++) {
        for (size_t k = 0; k < count; k++) {
            means[k] += gfold_sdm_covariate(survey, i, first + k) / (double)survey->sites;
        }
    }
    const double weight = 1 / fmax((double)survey->sites - 1, 1);
    for (size_t i = 0; i < survey->sites; i++) {
        for (size_t k = 0; k < count; k++) {
            const double deviation = weight * (gfold_sdm_covariate(survey, i, first + k) - means[k]);
            for (size_t c = 0; c < count; c++) {
                covariance[k * count + c] +=
                    deviation * (gfold_sdm_covariate(survey, i, first + c) - means[c]);
            }
        }
    }
}

// b_k (Cov(X) b)_k for `count` columns, which adds up to the variance of X b.
static gfold_status from_slopes(const analysis *a, size_t first, size_t count) {
    gfold_status status = GFOLD_OK;
    double *coefficients = NULL;
    double *covariance = NULL;
    GFOLD_TRY(GFOLD_NEW(coefficients, a->survey->species * (1 + a->columns)));
    GFOLD_TRY(GFOLD_NEW(covariance, (count + 1) * count));
    GFOLD_TRY(gfold_sdm_model_coefficients(a->model, coefficients));
    fill_covariance(a->survey, first, count, covariance + count * count, covariance);
    for (size_t j = 0; j < a->survey->species; j++) {
        const double *slopes = &coefficients[j * (1 + a->columns) + 1 + first];
        for (size_t k = 0; k < count; k++) {
            a->importance[j * a->predictor_count + predictor_of(a, first + k)] +=
                slopes[k] * gfold_dot(&covariance[k * count], slopes, count);
        }
    }
done:
    free(covariance);
    free(coefficients);
    return status;
}

// Rows 2p and 2p + 1 are one random site, before and after it takes a predictor from another.
static void fill_pairs(const analysis *a, size_t predictor, gfold_random *random, size_t pairs, double *env,
                       double *space) {
    for (size_t row = 0, site = 0; row < 2 * pairs; row++) {
        const size_t drawn = gfold_random_below(random, a->survey->sites);
        site = row % 2 == 0 ? drawn : site;
        for (size_t c = 0; c < a->columns; c++) {
            *(c < a->survey->env_columns ? env++ : space++) =
                gfold_sdm_covariate(a->survey, predictor_of(a, c) == predictor ? drawn : site, c);
        }
    }
}

// Half the mean squared change in mu, which for an independent linear predictor is b^2 Var(x) again.
static gfold_status from_exchanges(const analysis *a, size_t predictor) {
    gfold_status status = GFOLD_OK;
    const size_t species = a->survey->species;
    const size_t pairs = GFOLD_MIN(EXCHANGES, gfold_divide_up(GFOLD_EXPLAIN_CELLS, species + a->columns));
    const size_t rounds = gfold_divide_up(EXCHANGES, pairs);
    gfold_random random = {.key =
                               gfold_random_key(gfold_sdm_model_options(a->model)->seed, "importance", 0, 0)};
    gfold_sdm_survey survey = {.size = sizeof survey,
                               .sites = 2 * pairs,
                               .env_columns = a->survey->env_columns,
                               .space_columns = a->survey->space_columns};
    gfold_sdm_data *exchanged = NULL;
    double *covariates = NULL;
    float *mu = NULL;
    GFOLD_TRY(GFOLD_NEW(covariates, survey.sites * a->columns));
    GFOLD_TRY(GFOLD_NEW(mu, survey.sites * species));
    survey.env = covariates;
    survey.space = covariates + survey.sites * survey.env_columns;
    for (size_t round = 0; round < rounds; round++) {
        fill_pairs(a, predictor, &random, pairs, covariates, covariates + survey.sites * survey.env_columns);
        gfold_sdm_data_destroy(exchanged);
        exchanged = NULL;
        GFOLD_TRY(gfold_sdm_data_create(gfold_sdm_data_context(a->data), &survey, &exchanged));
        GFOLD_TRY(gfold_sdm_predict(a->model, exchanged, GFOLD_SDM_LINK, NULL, survey.sites, mu));
        for (size_t pair = 0; pair < pairs; pair++) {
            for (size_t j = 0; j < species; j++) {
                const double change = (double)mu[(2 * pair + 1) * species + j] - mu[2 * pair * species + j];
                a->importance[j * a->predictor_count + predictor] +=
                    change * change / (double)(2 * pairs * rounds);
            }
        }
    }
done:
    gfold_sdm_data_destroy(exchanged);
    free(mu);
    free(covariates);
    return status;
}

static gfold_status from_term(const analysis *a, bool linear, size_t first, size_t count,
                              const gfold_observer *observer) {
    if (count == 0 || linear) {
        return count == 0 ? GFOLD_OK : from_slopes(a, first, count);
    }
    for (size_t predictor = predictor_of(a, first); predictor <= predictor_of(a, first + count - 1);
         predictor++) {
        GFOLD_CHECK(from_exchanges(a, predictor));
        GFOLD_CHECK(gfold_report(observer, (gfold_progress){.unit = "predictor",
                                                            .done = (int64_t)predictor + 1,
                                                            .total = (int64_t)a->predictor_count,
                                                            .loss = NAN}));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_importance(gfold_sdm_model *model, const gfold_sdm_data *data,
                                  const size_t *predictors, const gfold_observer *observer,
                                  double *importance) {
    GFOLD_REQUIRE(importance != NULL);
    gfold_sdm_info info;
    GFOLD_CHECK(gfold_sdm_explain_begin(model, data, &info));
    analysis a = {
        model, data,      gfold_sdm_data_survey(data), predictors, info.env_columns + info.space_columns,
        0,     importance};
    for (size_t column = 0; column < a.columns; column++) {
        const bool continues =
            column != 0 && column != info.env_columns && predictor_of(&a, column) + 1 == a.predictor_count;
        if (!continues && predictor_of(&a, column) != a.predictor_count++) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "predictors must rise from 0 by steps of 0 or 1, and by 1 where space begins");
        }
    }
    memset(importance, 0, info.species * a.predictor_count * sizeof *importance);
    GFOLD_CHECK(from_term(&a, info.env_linear, 0, info.env_columns, observer));
    return from_term(&a, info.space_linear, info.env_columns, info.space_columns, observer);
}
