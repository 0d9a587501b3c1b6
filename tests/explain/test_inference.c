#include "sdm/explain/explain.h"
#include "sdm/families/family.h"
#include "support/support.h"
#include <gridfold/io.h>
#include <lapacke.h>

typedef struct study {
    gfold_community *truth;
    gfold_sdm_data *data;
    gfold_sdm_model *model;
} study;

static gfold_community_options community_of(gfold_sdm_family family, int sites, int species, int factors,
                                            uint64_t seed) {
    gfold_community_options options;
    gfold_community_options_init(&options, sizeof options);
    options.family = family;
    options.sites = sites;
    options.species = species;
    options.factors = factors;
    options.seed = seed;
    return options;
}

static study fit_study(gfold_community_options community, int factors, const char *hidden, double shrinkage) {
    study s = {0};
    assert_ok(gfold_community_create(&community, &s.truth));
    const gfold_sdm_survey survey = {.size = sizeof survey,
                                     .sites = (size_t)community.sites,
                                     .species = (size_t)community.species,
                                     .response_type = GFOLD_SDM_FLOATS,
                                     .env_columns = (size_t)community.covariates,
                                     .env = s.truth->env,
                                     .space_columns = community.space_variance > 0 ? 2 : 0,
                                     .space = s.truth->coordinates};
    float *responses = test_array(survey.sites * survey.species, sizeof *responses);
    assert_ok(gfold_community_responses(s.truth, 0, survey.sites, responses));
    assert_ok(gfold_sdm_data_create(test_context(), &survey, &s.data));
    assert_ok(gfold_sdm_data_add_responses(s.data, responses, survey.sites));
    gfold_sdm_options options;
    gfold_sdm_options_init(&options, sizeof options);
    options.family = community.family;
    options.link = community.link;
    options.factors = factors;
    options.shrinkage = shrinkage;
    snprintf(options.env.hidden, sizeof options.env.hidden, "%s", hidden);
    assert_ok(gfold_sdm_fit(s.data, GFOLD_NO_FOLD, &options, NULL, &s.model));
    return s;
}

static void end_study(study s) {
    gfold_sdm_model_destroy(s.model);
    gfold_sdm_data_destroy(s.data);
    gfold_community_destroy(s.truth);
}

static void run_refits(gfold_sdm_refits *refits, gfold_sdm_data *data) {
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    assert_ok(gfold_sdm_refits_problem(refits, data, &problem));
    assert_ok(gfold_search_create(problem, NULL, 0, NULL, &search));
    assert_ok(gfold_search_run(search, &problem, 1, NULL, NULL));
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
}

static void draws_have_their_family_s_moments(void **state) {
    (void)state;
    static const struct {
        gfold_sdm_family family;
        double eta, dispersion, mean, variance;
    } cases[] = {
        {GFOLD_SDM_BINOMIAL, 0.64560, 0, 0.75, 0.1875}, {GFOLD_SDM_POISSON, 0.69315, 0, 2, 2},
        {GFOLD_SDM_POISSON, 9.21034, 0, 1e4, 1e4},      {GFOLD_SDM_NBINOM, 1.38629, 0.5, 4, 36},
        {GFOLD_SDM_NBINOM, 6.90776, 10, 1000, 101000},  {GFOLD_SDM_GAUSSIAN, -3, 2, -3, 4},
    };
    const int count = 100000;
    gfold_random random = {.key = 5};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double sum = 0;
        double squares = 0;
        for (int k = 0; k < count; k++) {
            const double deviation = gfold_sdm_draw(&random, cases[i].family, GFOLD_SDM_PROBIT, cases[i].eta,
                                                    &(gfold_sdm_shape){.dispersion = cases[i].dispersion}) -
                                     cases[i].mean;
            sum += deviation;
            squares += deviation * deviation;
        }
        assert_near(sum / count, 0, 4 * sqrt(cases[i].variance / count));
        assert_near(squares / count / cases[i].variance, 1, 0.05);
    }
}

static void check_coverage(double shrinkage) {
    static const struct {
        gfold_sdm_family family;
        gfold_sdm_link link;
        int species, factors, repeats;
        bool default_factors; // which are more than the true ones
    } cases[] = {
        {GFOLD_SDM_BINOMIAL, GFOLD_SDM_PROBIT, 8, 2, 24, false},
        {GFOLD_SDM_BINOMIAL, GFOLD_SDM_PROBIT, 40, 4, 6, false},
        {GFOLD_SDM_BINOMIAL, GFOLD_SDM_LOGIT, 20, 3, 10, false},
        {GFOLD_SDM_POISSON, GFOLD_SDM_PROBIT, 12, 2, 16, false},
        {GFOLD_SDM_NBINOM, GFOLD_SDM_PROBIT, 20, 2, 10, false},
        {GFOLD_SDM_GAUSSIAN, GFOLD_SDM_PROBIT, 12, 3, 16, false},
        {GFOLD_SDM_BINOMIAL, GFOLD_SDM_PROBIT, 20, 3, 10, true},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const size_t count = (size_t)cases[i].species * 4;
        gfold_sdm_estimate *estimates = test_array(count, sizeof *estimates);
        double covered = 0;
        for (int repeat = 0; repeat < cases[i].repeats; repeat++) {
            gfold_community_options community = community_of(cases[i].family, 400, cases[i].species,
                                                             cases[i].factors, 100 * i + (size_t)repeat);
            community.link = cases[i].link;
            const study s = fit_study(community, cases[i].default_factors ? GFOLD_AUTO : cases[i].factors,
                                      "none", shrinkage);
            assert_ok(gfold_sdm_estimates(s.model, s.data, NULL, estimates));
            for (size_t k = 0; k < count; k++) {
                covered += fabs(estimates[k].value - s.truth->coefficients[k / 4 * 6 + k % 4]) <
                           1.96 * estimates[k].error;
                assert_true((estimates[k].p < 0.05) == (fabs(estimates[k].z) > 1.959964));
            }
            end_study(s);
        }
        covered /= (double)count * cases[i].repeats;
        print_message("case %zu: 95%% intervals cover %.3f\n", i, covered);
        assert_near(covered, 0.95, 0.03);
    }
}

static void intervals_cover_the_truth(void **state) {
    (void)state;
    check_coverage(1);
    check_coverage(GFOLD_AUTO);
}

static void anova_finds_the_parts(void **state) {
    (void)state;
    gfold_community_options community = community_of(GFOLD_SDM_BINOMIAL, 300, 10, 2, 1);
    community.space_variance = 0.3;
    community.loading_variance = 0.5;
    const study s = fit_study(community, community.factors, "none", 1);
    gfold_sdm_refits *refits = NULL;
    gfold_sdm_anova total;
    assert_ok(gfold_sdm_anova_create(s.model, s.data, NULL, &refits));
    assert_fails(gfold_sdm_anova_get(refits, GFOLD_SDM_IN_TOTAL, 0, &total, sizeof total),
                 GFOLD_ERROR_DIVERGED, "was not run");
    run_refits(refits, s.data);
    assert_ok(gfold_sdm_anova_get(refits, GFOLD_SDM_IN_TOTAL, 0, &total, sizeof total));
    const double *l = total.log_likelihood;
    assert_near(total.gain[GFOLD_SDM_ENVIRONMENT], l[7] - l[6], 1e-9);
    assert_near(total.gain[GFOLD_SDM_ENVIRONMENT | GFOLD_SDM_SPACE], l[6] + l[3] - l[7] - l[2], 1e-9);
    assert_near(total.share[0] + total.share[1] + total.share[2], l[7] - l[0], 1e-9);
    assert_near(total.mcfadden, 1 - l[7] / l[0], 1e-12);
    assert_true(total.gain[GFOLD_SDM_ENVIRONMENT] > 50 && total.gain[GFOLD_SDM_ASSOCIATIONS] > 30 &&
                total.gain[GFOLD_SDM_SPACE] > 30);
    const size_t counts[] = {1, 10, 300};
    for (int scope = GFOLD_SDM_PER_SPECIES; scope <= GFOLD_SDM_PER_SITE; scope++) {
        double gains[GFOLD_SDM_PART_SETS] = {0};
        for (size_t i = 0; i < counts[scope]; i++) {
            gfold_sdm_anova item;
            assert_ok(gfold_sdm_anova_get(refits, (gfold_sdm_scope)scope, i, &item, sizeof item));
            for (size_t set = 0; set < GFOLD_SDM_PART_SETS; set++) {
                gains[set] += item.gain[set];
            }
        }
        for (size_t set = 0; set < GFOLD_SDM_PART_SETS; set++) {
            assert_near(gains[set], total.gain[set], 0.01);
        }
    }
    gfold_sdm_refits_destroy(refits);
    end_study(s);
}

// The covariates are independent with unit variance, so each accounts for the square of its true slope.
static void importance_is_explained_variance(void **state) {
    (void)state;
    const char *const shapes[] = {"none", "16"};
    for (size_t shape = 0; shape < 2; shape++) {
        const study s = fit_study(community_of(GFOLD_SDM_GAUSSIAN, 3000, 5, 0, 2), 0, shapes[shape], 1);
        double importance[5 * 2];
        assert_ok(gfold_sdm_importance(s.model, s.data, (const size_t[]){0, 0, 1}, NULL, importance));
        for (size_t j = 0; j < 5; j++) {
            const double *slopes = &s.truth->coefficients[j * 6 + 1];
            const double expected[2] = {slopes[0] * slopes[0] + slopes[1] * slopes[1], slopes[2] * slopes[2]};
            assert_near(importance[2 * j], expected[0], 0.03 + 0.15 * expected[0]);
            assert_near(importance[2 * j + 1], expected[1], 0.03 + 0.15 * expected[1]);
        }
        assert_fails(gfold_sdm_importance(s.model, s.data, (const size_t[]){0, 2, 1}, NULL, importance),
                     GFOLD_ERROR_ARGUMENT, "must rise");
        end_study(s);
    }
}

static void bootstrap_intervals_hold_the_true_correlations(void **state) {
    (void)state;
    enum {
        SPECIES = 12,
        PAIRS = SPECIES * (SPECIES - 1) / 2
    };
    gfold_community_options community = community_of(GFOLD_SDM_GAUSSIAN, 400, SPECIES, 1, 3);
    community.loading_variance = 1;
    const study s = fit_study(community, community.factors, "none", 1);
    gfold_sdm_refits *refits = NULL;
    assert_ok(gfold_sdm_bootstrap_create(s.model, s.data, 40, 0, &refits));
    run_refits(refits, s.data);
    int covered = 0;
    for (size_t j = 0; j < SPECIES; j++) {
        for (size_t other = 0; other < j; other++) {
            const double *loadings = s.truth->loadings;
            const double truth =
                loadings[j] * loadings[other] / (hypot(1, loadings[j]) * hypot(1, loadings[other]));
            double low = 0;
            double high = 0;
            assert_ok(gfold_sdm_bootstrap_interval(refits, j, other, 0.95, &low, &high));
            assert_true(low < high && high - low < 0.3);
            covered += low < truth && truth < high;
        }
    }
    assert_true(covered >= 0.85 * PAIRS);
    gfold_sdm_refits_destroy(refits);
    end_study(s);
}

static void a_reloaded_model_predicts_the_same(void **state) {
    (void)state;
    enum {
        SITES = 50,
        SPECIES = 3,
        CELLS = SITES * SPECIES
    };
    const study s = fit_study(community_of(GFOLD_SDM_NBINOM, SITES, SPECIES, 1, 4), 1, "5-4", 1);
    const char *path = test_scratch_path("model.npz");
    const gfold_sdm_schema schema = {.size = sizeof schema,
                                     .family = GFOLD_SDM_NBINOM,
                                     .species = SPECIES,
                                     .species_names = (const char *const[]){"a", "b c", "Ærø"}};
    gfold_sdm_file *file = NULL;
    gfold_sdm_model *reloaded = NULL;
    float before[CELLS];
    float after[CELLS];
    assert_ok(gfold_sdm_save(path, s.model, &schema));
    assert_ok(gfold_sdm_file_read(path, &file));
    assert_string_equal(gfold_sdm_file_schema(file)->species_names[2], "Ærø");
    assert_ok(gfold_sdm_file_model(file, test_context(), &reloaded));
    gfold_sdm_file_destroy(file);
    assert_ok(gfold_sdm_predict(s.model, s.data, GFOLD_SDM_MARGINAL, NULL, SITES, before));
    assert_ok(gfold_sdm_predict(reloaded, s.data, GFOLD_SDM_MARGINAL, NULL, SITES, after));
    assert_memory_equal(before, after, sizeof before);
    gfold_sdm_model_destroy(reloaded);
    end_study(s);
}

// With 12 coefficients and 2 factors, the least room takes two passes, of 4 species and 3.
static void errors_do_not_depend_on_the_blocks_of_species(void **state) {
    (void)state;
    gfold_community_options community = community_of(GFOLD_SDM_BINOMIAL, 200, 7, 2, 1);
    community.covariates = 11;
    const study s = fit_study(community, 2, "none", 1);
    gfold_sdm_estimate whole[7 * 12], blocked[7 * 12];
    assert_ok(gfold_sdm_estimates(s.model, s.data, NULL, whole));
    assert_ok(gfold_sdm_estimates_within(1, s.model, s.data, NULL, blocked, NULL));
    assert_true(whole[7 * 12 - 1].error > 0);
    assert_memory_equal(whole, blocked, sizeof whole);
    end_study(s);
}

// Regresses the products of two species' standardised errors on their stated correlation. The slope is 1 if
// that is right, and its sampling error here is about 0.1.
static void errors_covary_between_species_as_stated(void **state) {
    (void)state;
    enum {
        SPECIES = 12,
        COUNT = 4 * SPECIES,
        REPEATS = 30
    };
    const gfold_sdm_family families[] = {GFOLD_SDM_GAUSSIAN, GFOLD_SDM_BINOMIAL};
    for (size_t kind = 0; kind < 2; kind++) {
        double products = 0, squares = 0;
        for (uint64_t seed = 1; seed <= REPEATS; seed++) {
            gfold_community_options community = community_of(families[kind], 400, SPECIES, 2, seed);
            community.loading_variance = 1;
            const study s = fit_study(community, 2, "none", GFOLD_AUTO);
            gfold_sdm_estimate estimates[COUNT];
            double covariance[COUNT][COUNT], errors[COUNT];
            assert_ok(gfold_sdm_covariance(s.model, s.data, NULL, estimates, &covariance[0][0]));
            for (size_t i = 0; i < COUNT; i++) {
                errors[i] = estimates[i].value - s.truth->coefficients[i / 4 * 6 + i % 4];
                assert_near(sqrt(covariance[i][i]), estimates[i].error, 1e-12);
                for (size_t k = 0; k < i - i % 4; k++) {
                    const double variances = covariance[i][i] * covariance[k][k];
                    products += errors[i] * errors[k] * covariance[i][k] / variances;
                    squares += covariance[i][k] * covariance[i][k] / variances;
                }
            }
            assert_int_equal(LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', COUNT, &covariance[0][0], COUNT), 0);
            end_study(s);
        }
        print_message("slope %.3f\n", products / squares);
        assert_near(products / squares, 1, 0.25);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_have_their_family_s_moments),
        cmocka_unit_test(intervals_cover_the_truth),
        cmocka_unit_test(errors_do_not_depend_on_the_blocks_of_species),
        cmocka_unit_test(errors_covary_between_species_as_stated),
        cmocka_unit_test(anova_finds_the_parts),
        cmocka_unit_test(importance_is_explained_variance),
        cmocka_unit_test(bootstrap_intervals_hold_the_true_correlations),
        cmocka_unit_test(a_reloaded_model_predicts_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
