// What training promises: the same bits, folds, memory, moving, stopping, and clear refusals.
#include "core/memory.h"
#include "sdm/fixture.h"
#include "sdm/prediction/metrics.h"
#include "sdm/training/schedule.h"
#include <stdio.h>

#define BUSY_MODEL "factors=2 hidden=3 dropout=0.2 sampler=posterior samples=8 batch=8 "

static sdm_survey survey;
static gfold_sdm_data *data;

static void the_same_seed_gives_the_same_bits(void **state) {
    (void)state;
    gfold_sdm_model *models[] = {sdm_fit(data, 0, BUSY_MODEL "epochs=2"),
                                 sdm_fit(data, 0, BUSY_MODEL "epochs=2"),
                                 sdm_fit(data, 0, BUSY_MODEL "epochs=2 seed=1")};
    assert_true(sdm_same_parameters(models[0], models[1]));
    assert_false(sdm_same_parameters(models[0], models[2]));
    for (size_t index = 0; index < GFOLD_COUNT_OF(models); index++) {
        gfold_sdm_model_destroy(models[index]);
    }
}

static void bytes_in_chunks_fit_as_floats_do(void **state) {
    (void)state;
    gfold_sdm_survey numbers = survey.numbers;
    numbers.response_type = GFOLD_SDM_BYTES;
    gfold_sdm_data *bytes = NULL;
    gfold_sdm_model *model = NULL;
    assert_ok(gfold_sdm_data_create(test_context(), &numbers, &bytes));
    for (size_t site = 0; site < numbers.sites; site++) {
        assert_fails(gfold_sdm_fit(bytes, GFOLD_NO_FOLD, NULL, NULL, &model), GFOLD_ERROR_ARGUMENT,
                     "responses at all");
        uint8_t row[5];
        for (size_t j = 0; j < 5; j++) {
            const float y = survey.responses[site * 5 + j];
            row[j] = isnan(y) ? GFOLD_SDM_MISSING_BYTE : (uint8_t)y;
        }
        assert_ok(gfold_sdm_data_add_responses(bytes, row, 1));
    }
    model = sdm_fit(bytes, GFOLD_NO_FOLD, "epochs=2");
    gfold_sdm_model *from_floats = sdm_fit(data, GFOLD_NO_FOLD, "epochs=2");
    assert_true(sdm_same_parameters(model, from_floats));
    gfold_sdm_model_destroy(model);
    gfold_sdm_model_destroy(from_floats);
    gfold_sdm_data_destroy(bytes);
}

static void check_blindness(const char *settings) {
    sdm_survey changed = sdm_toy_survey(GFOLD_SDM_BINOMIAL, 24, 5);
    gfold_sdm_model *model = sdm_fit(data, 1, settings);
    gfold_sdm_score score;
    double per_site[24];
    assert_ok(gfold_sdm_log_likelihood(model, data, 1, GFOLD_ROLE_TEST, NULL, &score, sizeof score, per_site,
                                       NULL));
    assert_int_equal(score.sites, 8);
    for (size_t site = 0; site < 24; site++) {
        if (!isnan(per_site[site])) {
            ((double *)changed.numbers.env)[2 * site] = -100;
            changed.responses[5 * site] = 1 - changed.responses[5 * site];
        }
    }
    gfold_sdm_data *other = sdm_upload_folded(test_context(), &changed, 3);
    gfold_sdm_model *again = sdm_fit(other, 1, settings);
    assert_true(sdm_same_parameters(model, again));
    gfold_sdm_model_destroy(model);
    gfold_sdm_model_destroy(again);
    gfold_sdm_data_destroy(other);
}

static void a_fold_never_sees_its_test_sites(void **state) {
    (void)state;
    check_blindness("epochs=2");
    check_blindness("epochs=2 shrinkage=auto");
    check_blindness("epochs=1 shrinkage=auto factors=0 hidden=2");
}

static void check_moving(const char *settings) {
    char four_epochs[256];
    snprintf(four_epochs, sizeof four_epochs, "%s epochs=4", settings);
    gfold_context *elsewhere = test_context_create(0);
    gfold_sdm_model *whole = sdm_fit(data, 0, four_epochs), *moved = sdm_fit(data, 0, settings);
    gfold_sdm_data *copy = NULL;
    assert_ok(gfold_sdm_model_move(moved, elsewhere));
    assert_fails(gfold_sdm_train(moved, data, 0, 2, NULL), GFOLD_ERROR_ARGUMENT, "the model and the data");
    assert_ok(gfold_sdm_data_copy(data, elsewhere, &copy));
    gfold_context_destroy(elsewhere);
    assert_ok(gfold_sdm_train(moved, copy, 0, 2, NULL));
    assert_true(sdm_same_parameters(whole, moved));
    assert_int_equal(sdm_info(moved).epochs, 4);
    gfold_sdm_model_destroy(whole);
    gfold_sdm_model_destroy(moved);
    gfold_sdm_data_destroy(copy);
}

static void a_moved_model_goes_on_from_where_it_was(void **state) {
    (void)state;
    check_moving(BUSY_MODEL "epochs=2");
    check_moving("shrinkage=auto epochs=2");
    check_moving("shrinkage=auto family=poisson epochs=2");
}

static void a_restored_model_predicts_and_scores_the_same(void **state) {
    (void)state;
    gfold_sdm_model *model = sdm_fit(data, 2, BUSY_MODEL "epochs=2 family=nbinom score-samples=32");
    sdm_snapshot snapshot = sdm_snapshot_of(model);
    gfold_sdm_model *restored = sdm_restore(&snapshot), *refused = NULL;
    assert_memory_equal(sdm_predictions(model, data, GFOLD_SDM_MARGINAL),
                        sdm_predictions(restored, data, GFOLD_SDM_MARGINAL), sizeof(float) * 24 * 5);
    assert_near(sdm_score(restored, data, 2, GFOLD_ROLE_TEST).log_likelihood,
                sdm_score(model, data, 2, GFOLD_ROLE_TEST).log_likelihood, 0);

    sdm_values(&snapshot, "dispersions")[1] = -1;
    assert_fails(
        gfold_sdm_model_restore(test_context(), &snapshot.options, snapshot.arrays, snapshot.count, &refused),
        GFOLD_ERROR_INPUT, "'dispersions' is impossible");
    snapshot.options.factors = 3;
    assert_fails(
        gfold_sdm_model_restore(test_context(), &snapshot.options, snapshot.arrays, snapshot.count, &refused),
        GFOLD_ERROR_INPUT, "need 5 x 3");
    assert_fails(gfold_sdm_model_restore(test_context(), NULL, snapshot.arrays, 1, &refused),
                 GFOLD_ERROR_INPUT, "lacks");
    gfold_sdm_model_destroy(model);
    gfold_sdm_model_destroy(restored);
}

static void a_restored_model_keeps_its_shared_prior(void **state) {
    (void)state;
    gfold_sdm_model *model = sdm_fit(data, 2, "shrinkage=auto epochs=2 score-samples=32");
    const sdm_snapshot snapshot = sdm_snapshot_of(model);
    gfold_sdm_model *restored = sdm_restore(&snapshot);
    assert_true(sdm_info(restored).shares_prior);
    assert_memory_equal(sdm_predictions(model, data, GFOLD_SDM_MARGINAL),
                        sdm_predictions(restored, data, GFOLD_SDM_MARGINAL), sizeof(float) * 24 * 5);

    // On other sites it learns their prior, as a new model would.
    gfold_sdm_model *other = sdm_fit(data, 0, "shrinkage=auto epochs=1");
    assert_ok(gfold_sdm_train(restored, data, 0, 1, NULL));
    const sdm_snapshot retrained = sdm_snapshot_of(restored), fresh = sdm_snapshot_of(other);
    assert_memory_equal(sdm_values(&retrained, "prior_mean"), sdm_values(&fresh, "prior_mean"),
                        4 * sizeof(double));
    gfold_sdm_model_destroy(model);
    gfold_sdm_model_destroy(restored);
    gfold_sdm_model_destroy(other);
}

static void coefficients_are_in_the_users_units(void **state) {
    (void)state;
    for (int with_intercept = 0; with_intercept < 2; with_intercept++) {
        gfold_sdm_model *model =
            sdm_fit(data, GFOLD_NO_FOLD, with_intercept ? "epochs=3" : "epochs=3 intercept=no");
        const float *mu = sdm_predictions(model, data, GFOLD_SDM_LINK);
        double coefficients[5 * 4];
        assert_ok(gfold_sdm_model_coefficients(model, coefficients));
        for (size_t cell = 0; cell < (size_t)24 * 5; cell++) {
            const size_t site = cell / 5;
            const double *b = coefficients + cell % 5 * 4, *x = survey.numbers.env + 2 * site;
            assert_near(mu[cell],
                        b[0] + b[1] * x[0] + b[2] * x[1] + b[3] * survey.numbers.space[site] +
                            survey.numbers.offsets[site],
                        1e-5);
            assert_true((b[0] != 0) == with_intercept && b[1] != 0);
        }
        gfold_sdm_model_destroy(model);
    }
}

static uint64_t peak_bytes_of_a_search(int fold_count) {
    gfold_context *context = test_context_create(0);
    const sdm_survey larger = sdm_toy_survey(GFOLD_SDM_BINOMIAL, 60, 5);
    gfold_sdm_data *folded = sdm_upload_folded(context, &larger, fold_count);
    const gfold_sdm_options options = sdm_options("epochs=1 score-samples=128");
    gfold_run_options run;
    gfold_run_options_init(&run, sizeof run);
    run.jobs_per_device = 1;
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    assert_ok(gfold_sdm_problem_create(folded, &options, &problem));
    assert_ok(gfold_search_create(problem, NULL, 0, NULL, &search));
    assert_ok(gfold_search_run(search, &problem, 1, &run, NULL));

    // A task is the fit that the caller would make of that fold.
    gfold_sdm_model *model = sdm_fit(folded, 1, "epochs=1 score-samples=128");
    const gfold_sdm_score score = sdm_score(model, folded, 1, GFOLD_ROLE_TEST);
    assert_near(gfold_search_result(search, 0, 1)->test, -score.log_likelihood / (double)score.sites, 0);
    assert_string_equal(gfold_problem_metric(problem, 0), "auc");

    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    gfold_sdm_model_destroy(model);
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
    gfold_sdm_data_destroy(folded);
    gfold_context_destroy(context);
    return usage.peak_bytes;
}

static void memory_does_not_grow_with_folds(void **state) {
    (void)state;
    const double few = (double)peak_bytes_of_a_search(3);
    assert_near((double)peak_bytes_of_a_search(20), few, 0.05 * few);
}

static void a_fit_that_cannot_fit_says_what_it_needs(void **state) {
    (void)state;
    gfold_context *small = test_context_create(8000);
    gfold_sdm_data *there = sdm_upload(small, &survey);
    gfold_sdm_model *model = NULL;
    assert_fails(gfold_sdm_fit(there, GFOLD_NO_FOLD, NULL, NULL, &model), GFOLD_ERROR_DEVICE_MEMORY,
                 "this fit needs");
    gfold_sdm_data_destroy(there);
    gfold_context_destroy(small);
}

static void the_schedule_halves_on_plateaus_and_then_stops(void **state) {
    (void)state;
    const gfold_sdm_options options = sdm_options("patience=2 tolerance=0.01 learning-rate=1");
    gfold_sdm_progress progress = {0};
    for (int epoch = 0; epoch < 10; epoch++) {
        gfold_sdm_progress_add(&progress, &options, 20 - epoch, 10);
    }
    for (int stalls = 0; stalls < 5; stalls++) {
        assert_near(gfold_sdm_progress_rate(&progress, &options), pow(0.5, stalls), 0);
        assert_false(gfold_sdm_progress_converged(&progress));
        gfold_sdm_progress_add(&progress, &options, 11.45, 10);
        gfold_sdm_progress_add(&progress, &options, 11.45, 10);
    }
    assert_true(gfold_sdm_progress_converged(&progress));
}

static bool stop_after_two(void *user, const gfold_progress *progress) {
    (void)user;
    return progress->done < 2;
}

static void training_ends_as_asked(void **state) {
    (void)state;
    gfold_sdm_model *model = sdm_fit(data, 0, "factors=0 max-epochs=3 patience=1 tolerance=0.5");
    assert_true(sdm_info(model).epochs == 3 && !sdm_info(model).converged);
    assert_ok(gfold_sdm_train(model, data, 0, GFOLD_AUTO, NULL));
    assert_true(sdm_info(model).epochs == 6 && sdm_info(model).converged);
    assert_fails(gfold_sdm_train(model, data, 0, 5, &(gfold_observer){.progress = stop_after_two}),
                 GFOLD_ERROR_CANCELLED, "epoch 2");
    assert_int_equal(sdm_info(model).epochs, 8);
    gfold_sdm_model_destroy(model);
}

static void metrics_do_not_depend_on_how_many_cells_are_held(void **state) {
    (void)state;
    gfold_sdm_model *model = sdm_fit(data, GFOLD_NO_FOLD, "factors=1 epochs=3");
    gfold_sdm_metrics expected[6], found[6];
    assert_ok(gfold_sdm_compare(GFOLD_SDM_BINOMIAL, 24, 5, survey.responses,
                                sdm_predictions(model, data, GFOLD_SDM_MARGINAL), expected, sizeof *expected,
                                expected + 1));
    for (size_t cells = 8; cells < 2000; cells *= 6) {
        assert_ok(gfold_sdm_evaluate_within(cells, model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, found,
                                            sizeof *found, found + 1));
        for (size_t j = 0; j < 6; j++) {
            assert_near(found[j].auc, expected[j].auc, 1e-6);
            assert_near(found[j].rmse, expected[j].rmse, 1e-6);
        }
    }
    gfold_sdm_model_destroy(model);
}

static void a_problem_refuses_folds_that_changed(void **state) {
    (void)state;
    gfold_sdm_data *own = sdm_upload_folded(test_context(), &survey, 3);
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    assert_ok(gfold_sdm_problem_create(own, NULL, &problem));
    assert_ok(gfold_search_create(problem, NULL, 0, NULL, &search));
    assert_ok(gfold_sdm_data_set_folds(own, NULL));
    assert_fails(gfold_search_run(search, &problem, 1, NULL, NULL), GFOLD_ERROR_ARGUMENT,
                 "folds have changed");
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
    gfold_sdm_data_destroy(own);
}

static void check_refusal(const sdm_survey *given, const char *settings, gfold_status expected,
                          const char *words) {
    const gfold_sdm_options options = sdm_options(settings);
    gfold_sdm_data *uploaded = sdm_upload(test_context(), given);
    gfold_sdm_model *model = NULL;
    assert_fails(gfold_sdm_fit(uploaded, GFOLD_NO_FOLD, &options, NULL, &model), expected, words);
    assert_null(model);
    gfold_sdm_data_destroy(uploaded);
}

static void what_cannot_be_fitted_is_refused(void **state) {
    (void)state;
    sdm_survey odd = sdm_toy_survey(GFOLD_SDM_BINOMIAL, 4, 5);
    check_refusal(&odd, "hidden=10--3", GFOLD_ERROR_ARGUMENT, "does not describe hidden layers");
    check_refusal(&odd, "hidden=99999", GFOLD_ERROR_ARGUMENT, "from 1 to 4096");
    check_refusal(&odd, "family=gaussian optimizer=sgd learning-rate=1e6 epochs=20", GFOLD_ERROR_DIVERGED,
                  "lower the learning rate");
    odd.responses[7] = 2.5F;
    check_refusal(&odd, "", GFOLD_ERROR_INPUT, "species 3 is 2.5 at site 2");
    check_refusal(&odd, "family=poisson", GFOLD_ERROR_INPUT, "counts are whole");
    const sdm_survey wide = sdm_toy_survey(GFOLD_SDM_BINOMIAL, 1, GFOLD_SDM_MAX_PAIRWISE_SPECIES + 1);
    check_refusal(&wide, "assoc-l1=0.1", GFOLD_ERROR_ARGUMENT, "at most 5000");

    gfold_sdm_data *refused = NULL;
    ((double *)odd.numbers.space)[2] = NAN;
    assert_fails(gfold_sdm_data_create(test_context(), &odd.numbers, &refused), GFOLD_ERROR_INPUT,
                 "space column 1");
    gfold_sdm_model *model = NULL;
    assert_fails(gfold_sdm_fit(data, 3, NULL, NULL, &model), GFOLD_ERROR_ARGUMENT, "no fold 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_seed_gives_the_same_bits),
        cmocka_unit_test(bytes_in_chunks_fit_as_floats_do),
        cmocka_unit_test(a_fold_never_sees_its_test_sites),
        cmocka_unit_test(a_moved_model_goes_on_from_where_it_was),
        cmocka_unit_test(a_restored_model_predicts_and_scores_the_same),
        cmocka_unit_test(a_restored_model_keeps_its_shared_prior),
        cmocka_unit_test(coefficients_are_in_the_users_units),
        cmocka_unit_test(memory_does_not_grow_with_folds),
        cmocka_unit_test(a_fit_that_cannot_fit_says_what_it_needs),
        cmocka_unit_test(the_schedule_halves_on_plateaus_and_then_stops),
        cmocka_unit_test(training_ends_as_asked),
        cmocka_unit_test(metrics_do_not_depend_on_how_many_cells_are_held),
        cmocka_unit_test(a_problem_refuses_folds_that_changed),
        cmocka_unit_test(what_cannot_be_fitted_is_refused),
    };
    survey = sdm_toy_survey(GFOLD_SDM_BINOMIAL, 24, 5);
    data = sdm_upload_folded(test_context(), &survey, 3);
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_sdm_data_destroy(data);
    return failed;
}
