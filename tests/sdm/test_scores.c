// Reported likelihoods, predictions and metrics, against quadrature and worked examples.
#include "core/memory.h"
#include "sdm/explain/refit.h"
#include "sdm/families/family.h"
#include "sdm/oracle.h"
#include <stdio.h>

// A community whose species j depends on one rotated factor, number j modulo their count. Its likelihood is a
// product of one-dimensional integrals, although every loading is non-zero.
typedef struct community {
    sdm_survey survey;
    sdm_snapshot truth;
    size_t factors;
    double *strengths; // of each species' factor
    gfold_sdm_shape *shapes;
    gfold_sdm_data *data;
    gfold_sdm_model *model;
} community;

static void set_truth(community *made, gfold_random *random, double intercept) {
    const size_t factors = made->factors;
    // A Householder reflection.
    const double *normal = sdm_normals(random, factors, 1);
    double squares = 0;
    for (size_t d = 0; d < factors; d++) {
        squares += normal[d] * normal[d];
    }
    for (size_t j = 0; j < made->survey.numbers.species; j++) {
        sdm_values(&made->truth, "intercepts")[j] = intercept + 0.5 * gfold_random_normal(random);
        for (size_t d = 0; d < factors; d++) {
            const double rotation = (d == j % factors) - 2 * normal[d] * normal[j % factors] / squares;
            sdm_values(&made->truth, "loadings")[j * factors + d] = made->strengths[j] * rotation;
        }
    }
}

static community make_community(size_t sites, size_t species, const char *settings, double intercept) {
    char all[256];
    snprintf(all, sizeof all, "epochs=1 %s", settings);
    const gfold_sdm_options options = sdm_options(all);
    gfold_random random = {.key = 3};
    community made = {.survey = sdm_toy_survey(options.family, sites, species),
                      .factors = (size_t)options.factors,
                      .strengths = sdm_normals(&random, species, 1)};
    gfold_sdm_data *toy = sdm_upload(test_context(), &made.survey);
    gfold_sdm_model *shaped = sdm_fit(toy, GFOLD_NO_FOLD, all);
    made.truth = sdm_snapshot_of(shaped);
    gfold_sdm_model_destroy(shaped);
    gfold_sdm_data_destroy(toy);
    set_truth(&made, &random, intercept);
    sdm_forget_uncertainty(&made.truth);
    made.shapes = test_array(species, sizeof *made.shapes);
    for (size_t j = 0; j < species; j++) {
        made.shapes[j] = sdm_shape(&made.truth, j);
    }

    for (size_t site = 0; site < sites; site++) {
        double mu[ORACLE_MOST_SPECIES];
        const double *z = sdm_normals(&random, made.factors, 1);
        oracle_means(&made.truth, &made.survey, site, mu);
        for (size_t j = 0; j < species; j++) {
            float *y = &made.survey.responses[site * species + j];
            const double eta = mu[j] + made.strengths[j] * z[j % made.factors];
            *y = isnan(*y)
                     ? *y
                     : (float)gfold_sdm_draw(&random, options.family, options.link, eta, &made.shapes[j]);
        }
    }
    made.data = sdm_upload(test_context(), &made.survey);
    made.model = sdm_restore(&made.truth);
    return made;
}

static void destroy_community(const community *made) {
    gfold_sdm_model_destroy(made->model);
    gfold_sdm_data_destroy(made->data);
}

static double log_joint(const community *made, const float *y, const double *mu, size_t factor, double z) {
    double sum = -z * z / 2 - log(2 * GFOLD_PI) / 2;
    for (size_t j = factor; j < made->survey.numbers.species; j += made->factors) {
        sum +=
            oracle_log_density(&made->truth.options, y[j], mu[j] + made->strengths[j] * z, &made->shapes[j]);
    }
    return sum;
}

// The integrand is log-concave, so a ternary search finds its peak, and a rule scaled to its width there will
// do.
static double integrate_factor(const community *made, const float *y, const double *mu, size_t factor) {
    double low = -8, high = 8;
    while (high - low > 1e-5) {
        const double third = (high - low) / 3;
        if (log_joint(made, y, mu, factor, low + third) < log_joint(made, y, mu, factor, high - third)) {
            low += third;
        } else {
            high -= third;
        }
    }
    const double peak = log_joint(made, y, mu, factor, low);
    const double bend =
        2 * peak - log_joint(made, y, mu, factor, low - 1e-3) - log_joint(made, y, mu, factor, low + 1e-3);
    const double step = 0.4e-3 / sqrt(bend);
    double sum = 0;
    for (int node = -30; node <= 30; node++) {
        sum += exp(log_joint(made, y, mu, factor, low + node * step) - peak);
    }
    return peak + log(sum * step);
}

static double exact_log_likelihood(const community *made, size_t site, const float *y) {
    double mu[ORACLE_MOST_SPECIES], sum = 0;
    oracle_means(&made->truth, &made->survey, site, mu);
    for (size_t factor = 0; factor < made->factors; factor++) {
        sum += integrate_factor(made, y, mu, factor);
    }
    return sum;
}

static void check_likelihood(community made, double site_tolerance) {
    const size_t sites = made.survey.numbers.sites, species = made.survey.numbers.species;
    double *per_site = test_array(sites, sizeof(double)), *per_species = test_array(species, sizeof(double));
    gfold_sdm_score score;
    assert_ok(gfold_sdm_log_likelihood(made.model, made.data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, &score,
                                       sizeof score, per_site, per_species));
    double exact = 0, shares = 0;
    for (size_t site = 0; site < sites; site++) {
        const double one = exact_log_likelihood(&made, site, made.survey.responses + site * species);
        assert_near(per_site[site], one, site_tolerance);
        exact += one;
    }
    for (size_t j = 0; j < species; j++) {
        shares += per_species[j];
    }
    assert_near(score.log_likelihood, exact, 4 * score.error + 0.004 * (double)sites);
    assert_true(score.error < 0.03 * sqrt((double)sites));
    assert_near(shares, score.log_likelihood, 1e-3 * (double)sites);
    destroy_community(&made);
}

static void likelihoods_are_accurate_at_300_species(void **state) {
    (void)state;
    const char *settings = NULL;
    for (size_t index = 0; (settings = sdm_family_settings(index, "factors=10")) != NULL; index++) {
        const gfold_sdm_family family = sdm_options(settings).family;
        const size_t sites = gfold_sdm_family_describe(family)->presences ? 6 : 3;
        // Some of these have Fisher's curvature, whose samples follow the posterior less closely.
        settings = GFOLD_SDM_FAMILY_IS(FURTHER, family)
                       ? sdm_family_settings(index, "factors=10 score-samples=4096")
                       : settings;
        check_likelihood(make_community(sites, 300, settings, 0),
                         GFOLD_SDM_FAMILY_IS(CONJUGATE, family) ? 1e-3 : 0.05);
    }
}

static void likelihoods_are_accurate_with_few_species_and_with_vast_counts(void **state) {
    (void)state;
    check_likelihood(make_community(20, 9, "factors=3 link=logit", -1), 0.05);
    check_likelihood(make_community(6, 20, "factors=5 family=poisson", 11), 0.05);
    check_likelihood(make_community(6, 20, "factors=5 family=nbinom", 11), 0.05);
}

static void marginal_predictions_integrate_over_the_factors(void **state) {
    (void)state;
    const char *settings = NULL;
    for (size_t index = 0; (settings = sdm_family_settings(index, "factors=2 hidden=4 dropout=0.5")) != NULL;
         index++) {
        // Shapes need a linear model.
        const bool linear = GFOLD_SDM_FAMILY_IS(SHAPED, sdm_options(settings).family);
        const community made =
            make_community(4, 18, linear ? sdm_family_settings(index, "factors=2") : settings, -0.5);
        const float *link = sdm_predictions(made.model, made.data, GFOLD_SDM_LINK);
        const float *mean = sdm_predictions(made.model, made.data, GFOLD_SDM_MARGINAL);
        const float *residuals = sdm_predictions(made.model, made.data, GFOLD_SDM_RESIDUAL);
        for (size_t cell = 0; cell < (size_t)4 * 18; cell++) {
            double mu[18], expected = 0;
            oracle_means(&made.truth, &made.survey, cell / 18, mu);
            for (int node = -200; node <= 200; node++) {
                const double z = 0.05 * node, eta = mu[cell % 18] + made.strengths[cell % 18] * z;
                expected += 0.05 * oracle_mean(&made.truth.options, eta, &made.shapes[cell % 18]) *
                            exp(-z * z / 2) / sqrt(2 * GFOLD_PI);
            }
            const float residual = made.survey.responses[cell] - mean[cell];
            assert_near(link[cell], mu[cell % 18], 1e-5);
            assert_near(mean[cell], expected, 1e-5 * fmax(1, expected));
            assert_true(isnan(residual) ? isnan(residuals[cell]) : residuals[cell] == residual);
        }
        destroy_community(&made);
    }
}

// The responses are drawn first, and then the loadings are multiplied and the intercepts moved.
static void check_log_loss(const char *settings, double intercept, double loading_scale, double shift) {
    enum {
        SITES = 3,
        SPECIES = 18
    };
    const community made = make_community(SITES, SPECIES, settings, intercept);
    for (size_t j = 0; j < SPECIES; j++) {
        sdm_values(&made.truth, "intercepts")[j] += shift;
        for (size_t d = 0; d < made.factors; d++) {
            sdm_values(&made.truth, "loadings")[j * made.factors + d] *= loading_scale;
        }
    }
    gfold_sdm_model *model = sdm_restore(&made.truth);
    gfold_sdm_loss losses[SPECIES];
    assert_ok(gfold_sdm_log_loss(model, made.data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, losses));
    for (size_t j = 0; j < SPECIES; j++) {
        gfold_sdm_loss exact = {0};
        for (size_t site = 0; site < SITES; site++) {
            exact.total += oracle_log_loss(&made.truth, &made.survey, site, j);
            exact.responses += isnan(made.survey.responses[site * SPECIES + j]) ? 0U : 1U;
        }
        assert_int_equal(losses[j].responses, exact.responses);
        assert_near(losses[j].total, exact.total, 5e-5 * fmax(1, fabs(exact.total)));
    }
    gfold_sdm_model_destroy(model);
    destroy_community(&made);
}

static void log_losses_match_quadrature(void **state) {
    (void)state;
    const char *settings = NULL;
    for (size_t index = 0; (settings = sdm_family_settings(index, "factors=2")) != NULL; index++) {
        check_log_loss(settings, 0, 1, 0);
    }
    check_log_loss("factors=2", 0, 6, 2);
    check_log_loss("factors=2 link=logit", 0, 1, -20);
    for (int nbinom = 0; nbinom < 2; nbinom++) {
        const char *counts = nbinom ? "factors=2 family=nbinom" : "factors=2 family=poisson";
        check_log_loss(counts, 0, 0, 0);
        check_log_loss(counts, -1, 1, 0);
        check_log_loss(counts, 0, 5, 10);
        check_log_loss(counts, 3, 5, -10);
        check_log_loss(counts, 11, 1, 0);
    }
}

static void conditional_predictions_follow_bayes_rule(void **state) {
    (void)state;
    const community made = make_community(8, 12, "factors=2 score-samples=4000", 0);
    const float *given = sdm_predictions(made.model, made.data, GFOLD_SDM_CONDITIONAL);
    for (size_t cell = 0; cell < (size_t)8 * 12; cell++) {
        float y[12];
        memcpy(y, made.survey.responses + cell / 12 * 12, sizeof y);
        if (!isnan(y[cell % 12])) {
            assert_near(given[cell], y[cell % 12], 0);
            continue;
        }
        const double without = exact_log_likelihood(&made, cell / 12, y);
        y[cell % 12] = 1;
        assert_near(given[cell], exp(exact_log_likelihood(&made, cell / 12, y) - without), 0.01);
    }
    destroy_community(&made);
}

static void posterior_means_are_derivatives_of_the_likelihood(void **state) {
    (void)state;
    const community made = make_community(1, 6, "factors=2 family=poisson score-samples=100000", 0.5);
    float score[6], curvature[6], factors[2];
    const gfold_sdm_posterior wanted = {.score = score, .curvature = curvature, .factors = factors};
    assert_ok(gfold_sdm_infer(made.model, made.data, NULL, 1, NULL, &wanted));
    double pull[2] = {0};
    for (size_t j = 0; j < 6; j++) {
        const float y = made.survey.responses[j];
        const double at = exact_log_likelihood(&made, 0, made.survey.responses);
        sdm_values(&made.truth, "intercepts")[j] += 1e-4;
        assert_near(score[j], (exact_log_likelihood(&made, 0, made.survey.responses) - at) / 1e-4, 0.02);
        sdm_values(&made.truth, "intercepts")[j] -= 1e-4;
        // Both are linear in the Poisson's mean.
        assert_near(curvature[j], isnan(y) ? 0 : y - score[j], 1e-3);
        for (size_t d = 0; d < 2; d++) {
            pull[d] += score[j] * sdm_values(&made.truth, "loadings")[2 * j + d];
        }
    }
    // The posterior mean of the gradient in z is 0.
    assert_near(factors[0], pull[0], 0.03);
    assert_near(factors[1], pull[1], 0.03);
    destroy_community(&made);
}

static void simulated_communities_keep_the_associations(void **state) {
    (void)state;
    enum {
        SITES = 4000
    };
    const community made = make_community(SITES, 4, "factors=2 family=gaussian batch=4000", 0);
    const float *mu = sdm_predictions(made.model, made.data, GFOLD_SDM_LINK);
    float *drawn = test_array((size_t)SITES * 4, sizeof *drawn), again[4];
    assert_ok(gfold_sdm_sample(made.model, made.data, 5, NULL, SITES, drawn));
    for (size_t pair = 0; pair < 16; pair++) {
        const size_t j = pair / 4, k = pair % 4;
        double covariance = 0;
        for (size_t at = 0; at < (size_t)SITES * 4; at += 4) {
            covariance += (double)(drawn[at + j] - mu[at + j]) * (drawn[at + k] - mu[at + k]) / SITES;
        }
        const double spread_j = hypot(made.strengths[j], made.shapes[j].dispersion);
        const double spread_k = hypot(made.strengths[k], made.shapes[k].dispersion);
        const double shared = j % 2 == k % 2 ? made.strengths[j] * made.strengths[k] : 0;
        assert_near(covariance, j == k ? spread_j * spread_j : shared, 0.08 * spread_j * spread_k);
    }
    assert_ok(gfold_sdm_sample(made.model, made.data, 5, (const uint32_t[]){7}, 1, again));
    assert_memory_equal(again, drawn + 28, sizeof again);
    destroy_community(&made);
}

static void metrics_match_a_worked_example(void **state) {
    (void)state;
    // The first species has a tie and a missing response; the second is never present.
    const float responses[] = {1, 0, 0, 0, 1, 0, 0, 0, NAN, 0};
    const float predictions[] = {0.75F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F, 0.25F, 0.5F, 0.9F, 0.5F};
    gfold_sdm_metrics mean, each[2];
    assert_ok(gfold_sdm_compare(GFOLD_SDM_BINOMIAL, 5, 2, responses, predictions, &mean, sizeof mean, each));
    assert_near(mean.auc, 3.5 / 4, 1e-12);
    assert_near(mean.tjur_r2, 0.25, 1e-12);
    assert_near(mean.tss, 0.5, 1e-12);
    assert_near(each[0].log_loss, -log(0.75 * 0.5) / 2, 1e-12);
    assert_near(mean.rmse, (sqrt(0.625 / 4) + 0.5) / 2, 1e-12);
    assert_true(isnan(each[1].auc));
    assert_ok(gfold_sdm_compare(GFOLD_SDM_POISSON, 5, 2, responses, predictions, &mean, sizeof mean, NULL));
    assert_true(isnan(mean.auc) && mean.rmse > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(likelihoods_are_accurate_at_300_species),
        cmocka_unit_test(likelihoods_are_accurate_with_few_species_and_with_vast_counts),
        cmocka_unit_test(marginal_predictions_integrate_over_the_factors),
        cmocka_unit_test(log_losses_match_quadrature),
        cmocka_unit_test(conditional_predictions_follow_bayes_rule),
        cmocka_unit_test(posterior_means_are_derivatives_of_the_likelihood),
        cmocka_unit_test(simulated_communities_keep_the_associations),
        cmocka_unit_test(metrics_match_a_worked_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
