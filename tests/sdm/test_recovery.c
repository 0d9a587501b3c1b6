// Default fits find the truth of simulated communities.
#include "sdm/fixture.h"
#include <gridfold/sdm_community.h>
#include <stdio.h>

typedef struct recovery {
    gfold_community *truth;
    gfold_sdm_model *model;
} recovery;

static gfold_community_options community_of(int sites, int species, int factors) {
    gfold_community_options options;
    gfold_community_options_init(&options, sizeof options);
    options.sites = sites;
    options.species = species;
    options.factors = factors;
    return options;
}

// Responses are multiplied by `unit`.
static recovery fit_community(const gfold_community_options *options, float unit, const char *settings) {
    const size_t sites = (size_t)options->sites, species = (size_t)options->species;
    recovery made = {0};
    assert_ok(gfold_community_create(options, &made.truth));
    const sdm_survey survey = {{sizeof(gfold_sdm_survey), sites, species, GFOLD_SDM_FLOATS,
                                .env_columns = (size_t)options->covariates, .env = made.truth->env},
                               test_array(sites * species, sizeof(float))};
    assert_ok(gfold_community_responses(made.truth, 0, sites, survey.responses));
    for (size_t cell = 0; cell < sites * species; cell++) {
        survey.responses[cell] *= unit;
    }
    gfold_sdm_data *data = sdm_upload(test_context(), &survey);
    made.model = sdm_fit(data, GFOLD_NO_FOLD, settings);
    assert_true(sdm_info(made.model).converged);
    gfold_sdm_data_destroy(data);
    return made;
}

// Sums for a regression through the origin, about which the true values are drawn.
typedef struct regression {
    double xx, xy, yy;
} regression;

static void add_point(regression *sums, double truth, double estimate) {
    sums->xx += truth * truth;
    sums->xy += truth * estimate;
    sums->yy += estimate * estimate;
}

static double covariance(const double *loadings, size_t factors, size_t j, size_t k) {
    double sum = 0;
    for (size_t d = 0; d < factors; d++) {
        sum += loadings[j * factors + d] * loadings[k * factors + d];
    }
    return sum;
}

static void check_recovery(recovery made, double unit) {
    const gfold_sdm_info info = sdm_info(made.model);
    double *loadings = test_array(info.species * info.factors, sizeof(double));
    double *coefficients = test_array(info.species * (1 + info.env_columns), sizeof(double));
    assert_ok(gfold_sdm_model_read(made.model, "loadings", loadings));
    assert_ok(gfold_sdm_model_coefficients(made.model, coefficients));
    regression pairs = {0}, slopes = {0};
    for (size_t j = 0; j < info.species; j++) {
        for (size_t k = 0; k < j; k++) {
            add_point(&pairs, covariance(made.truth->loadings, (size_t)made.truth->options->factors, j, k),
                      covariance(loadings, info.factors, j, k) / (unit * unit));
        }
        for (size_t column = 1; column <= info.env_columns; column++) {
            add_point(&slopes, made.truth->coefficients[j * (3 + info.env_columns) + column],
                      coefficients[j * (1 + info.env_columns) + column] / unit);
        }
    }
    const double slope = pairs.xy / pairs.xx, correlation = pairs.xy / sqrt(pairs.xx * pairs.yy);
    printf("covariances: slope %.3f, correlation %.3f; coefficients: slope %.3f\n", slope, correlation,
           slopes.xy / slopes.xx);
    assert_true(slope >= 0.8 && slope <= 1.25 && correlation >= 0.9);
    assert_near(slopes.xy / slopes.xx, 1, 0.1);
    gfold_sdm_model_destroy(made.model);
    gfold_community_destroy(made.truth);
}

static void covariances_of_100_species_are_recovered(void **state) {
    (void)state;
    gfold_community_options options = community_of(500, 100, 10);
    options.loading_variance = 0.1;
    const recovery made = fit_community(&options, 1, "factors=10");
    const gfold_sdm_info info = sdm_info(made.model);
    assert_true(info.posterior_epochs > 0 && info.posterior_epochs < info.epochs);
    check_recovery(made, 1);
}

static void spare_factors_do_not_inflate_the_slopes(void **state) {
    (void)state;
    const gfold_community_options options = community_of(800, 20, 3);
    check_recovery(fit_community(&options, 1, "factors=10"), 1);
}

static void every_optimizer_recovers_counts(void **state) {
    (void)state;
    gfold_community_options options = community_of(500, 12, 2);
    options.family = GFOLD_SDM_POISSON;
    check_recovery(fit_community(&options, 1, "family=poisson factors=2 optimizer=sgd"), 1);
    check_recovery(fit_community(&options, 1, "family=poisson factors=2 optimizer=rmsprop"), 1);
    options.family = GFOLD_SDM_NBINOM;
    check_recovery(fit_community(&options, 1, "family=nbinom factors=2 optimizer=adamax"), 1);
}

static void gaussian_responses_may_have_any_unit(void **state) {
    (void)state;
    gfold_community_options options = community_of(500, 12, 2);
    options.family = GFOLD_SDM_GAUSSIAN;
    check_recovery(fit_community(&options, 1e6F, "family=gaussian factors=2"), 1e6);
    check_recovery(fit_community(&options, 1e-5F, "family=gaussian factors=2"), 1e-5);
}

static void learned_priors_recover_every_family(void **state) {
    (void)state;
    gfold_community_options options = community_of(500, 100, 10);
    options.loading_variance = 0.1;
    check_recovery(fit_community(&options, 1, "shrinkage=auto"), 1);
    options = community_of(800, 20, 3);
    check_recovery(fit_community(&options, 1, "shrinkage=auto"), 1);
    options.family = GFOLD_SDM_POISSON;
    check_recovery(fit_community(&options, 1, "shrinkage=auto family=poisson"), 1);
    options.family = GFOLD_SDM_NBINOM;
    check_recovery(fit_community(&options, 1, "shrinkage=auto family=nbinom"), 1);
    options.family = GFOLD_SDM_GAUSSIAN;
    check_recovery(fit_community(&options, 1e-5F, "shrinkage=auto family=gaussian"), 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(covariances_of_100_species_are_recovered),
        cmocka_unit_test(spare_factors_do_not_inflate_the_slopes),
        cmocka_unit_test(every_optimizer_recovers_counts),
        cmocka_unit_test(gaussian_responses_may_have_any_unit),
        cmocka_unit_test(learned_priors_recover_every_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
