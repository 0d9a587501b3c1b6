// The order in which a host may let go of things, for the sanitizers to watch.
#include "support/support.h"
#include <gridfold/workflow.h>

static gfold_job *simulation(const char *sites) {
    gfold_job *job = NULL;
    assert_ok(gfold_job_create("sdm simulate", &job));
    assert_ok(gfold_job_set(job, "sites", sites));
    return job;
}

static gfold_job *search_of(gfold_results *survey) {
    gfold_job *job = NULL;
    const gfold_array *species = NULL;
    assert_ok(gfold_results_array(survey, "species", &species));
    assert_ok(gfold_job_create("sdm cv", &job));
    assert_ok(gfold_job_add_array(job, "species", NULL, species));
    assert_ok(gfold_job_add_file(job, "env", gfold_results_path(survey, "env.csv")));
    assert_ok(gfold_job_add_context(job, test_context()));
    assert_ok(gfold_job_set(job, "factors", "0,1"));
    return job;
}

static gfold_results *results_of(gfold_job *job) {
    gfold_results *results = NULL;
    assert_ok(gfold_job_run(job, NULL, &results));
    gfold_job_destroy(job);
    return results;
}

static void results_outlive_their_job_and_its_inputs(void **state) {
    (void)state;
    gfold_results *survey = results_of(simulation("60"));
    gfold_results *fit = results_of(search_of(survey));
    gfold_results_destroy(survey);
    const gfold_array *scores = NULL;
    assert_ok(gfold_results_array(fit, "out_of_fold", &scores));
    assert_int_equal(scores->shape[0], 60);
    assert_string_equal(scores->labels[0][59], "site60");
    assert_ok(gfold_results_write(fit, test_scratch_path("fit"), false));
    gfold_results_destroy(fit);
}

static void a_job_may_be_destroyed_at_any_stage(void **state) {
    (void)state;
    gfold_job_destroy(simulation("10"));
    gfold_job *job = simulation("1000000");
    assert_fails(gfold_job_finish(job, NULL), GFOLD_ERROR_ARGUMENT, "not been started");
    assert_ok(gfold_job_start(job));
    const gfold_event *event = NULL;
    assert_true(gfold_job_next(job, 10, &event));
    gfold_job_destroy(job);
}

static void a_job_keeps_its_context_and_its_arrays(void **state) {
    (void)state;
    gfold_results *survey = results_of(simulation("40"));
    gfold_context *context = test_context_create(0);
    gfold_arrays *species = NULL;
    gfold_job *job = NULL;
    assert_ok(gfold_arrays_read(gfold_results_path(survey, "species.csv"), &species));
    assert_ok(gfold_job_create("sdm fit", &job));
    assert_ok(gfold_job_add_arrays(job, "species", species));
    assert_ok(gfold_job_add_context(job, context));
    gfold_results_destroy(survey);
    gfold_arrays_destroy(species);
    gfold_context_destroy(context);
    gfold_results *fit = results_of(job);
    double sites = 0;
    assert_ok(gfold_results_number(fit, "sites", &sites));
    assert_near(sites, 40, 0);
    gfold_results_destroy(fit);
}

static void a_description_that_contradicts_itself_is_refused(void **state) {
    (void)state;
    static const uint8_t values[8];
    static const char *const levels[] = {"a"};
    const gfold_array matrix = {sizeof matrix, values, GFOLD_UINT8, 1, .shape = {4, 2}};
    const gfold_array factor = {sizeof factor, values, GFOLD_UINT8, 1, {8}, .levels = levels};
    gfold_job *job = simulation("10");
    assert_fails(gfold_job_add_array(job, "env", NULL, &matrix), GFOLD_ERROR_ARGUMENT, "correct the rank");
    assert_fails(gfold_job_add_array(job, "env", "soil", &factor), GFOLD_ERROR_ARGUMENT, "no level_count");
    gfold_job_destroy(job);
}

static bool refuse(void *user, const gfold_progress *progress) {
    (void)progress;
    ++*(int *)user;
    return false;
}

static void an_observer_cancels_a_run(void **state) {
    (void)state;
    int calls = 0;
    gfold_job *job = simulation("1000000");
    gfold_results *results = NULL;
    assert_fails(gfold_job_run(job, &(gfold_observer){.progress = refuse, .user = &calls}, &results),
                 GFOLD_ERROR_CANCELLED, "cancelled");
    assert_true(calls > 0);
    assert_null(results);
    gfold_job_destroy(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_outlive_their_job_and_its_inputs),
                                       cmocka_unit_test(a_job_may_be_destroyed_at_any_stage),
                                       cmocka_unit_test(a_job_keeps_its_context_and_its_arrays),
                                       cmocka_unit_test(a_description_that_contradicts_itself_is_refused),
                                       cmocka_unit_test(an_observer_cancels_a_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
