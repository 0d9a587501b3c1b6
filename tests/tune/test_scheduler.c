#include "support/support.h"
#include "tune/toy.h"

enum {
    FOLDS = 7,
    SETTINGS = 15,
    TASKS = FOLDS * SETTINGS
};

static const char STRENGTHS[] = "1e-4:1:5";
static const char RATES[] = "0,1e-5,2"; // the second is as good as the first, and the third diverges

// Two devices, a search to run on them, and the same search already run one task at a time.
typedef struct bench {
    toy *toys[2];
    gfold_problem *problems[2];
    gfold_search *search, *reference;
    gfold_run_options options;
    gfold_observer observer;
    int delivered, cancel_after, warnings;
    int64_t tickets;
} bench;

static gfold_status count_task(void *user, const gfold_task_result *result, void *model) {
    ((bench *)user)->delivered++;
    const bool lent = model != NULL;
    return lent == (result->state != GFOLD_TASK_DIVERGED) ? GFOLD_OK
                                                          : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "wrong model");
}

static bool go_on(void *user, const gfold_progress *progress) {
    const bench *setup = user;
    return setup->cancel_after == 0 || progress->done < setup->cancel_after;
}

static void count_warning(void *user, gfold_log_level level, const char *message) {
    ((bench *)user)->warnings += level == GFOLD_LOG_WARNING && message[0] != '\0';
}

static gfold_status run_on(bench *setup, size_t devices, int jobs) {
    setup->options.jobs_per_device = jobs;
    return gfold_search_run(setup->search, setup->problems, devices, &setup->options, &setup->observer);
}

static bench *set_up(uint64_t first_limit, bool prune) {
    bench *setup = test_array(1, sizeof *setup);
    for (int device = 0; device < 2; device++) {
        setup->toys[device] = toy_create(FOLDS, device == 0 ? first_limit : 0);
        setup->problems[device] = &setup->toys[device]->problem;
    }
    gfold_search_options options;
    gfold_search_options_init(&options, sizeof options);
    options.prune = prune;
    setup->search = toy_search(setup->toys[0], STRENGTHS, RATES, &options);
    setup->reference = toy_search(setup->toys[0], STRENGTHS, RATES, &options);
    gfold_run_options_init(&setup->options, sizeof setup->options);
    setup->options.jobs_per_device = 1;
    assert_ok(gfold_search_run(setup->reference, &setup->problems[1], 1, &setup->options, NULL));
    setup->toys[1]->fits = 0;
    setup->options.on_task = count_task;
    setup->options.user = setup;
    setup->observer = (gfold_observer){count_warning, go_on, setup};
    return setup;
}

static gfold_context_usage usage_of(const bench *setup, int device) {
    gfold_context_usage usage;
    gfold_context_get_usage(setup->problems[device]->context, &usage, sizeof usage);
    return usage;
}

static void finish(bench *setup) {
    assert_same_results(setup->search, setup->reference);
    gfold_search_destroy(setup->search);
    gfold_search_destroy(setup->reference);
    for (int device = 0; device < 2; device++) {
        assert_int_equal(usage_of(setup, device).bytes, 0);
        gfold_problem_destroy(setup->problems[device]);
    }
}

static void any_schedule_gives_the_same_scores(void **state) {
    (void)state;
    static const int JOBS[] = {1, 3, 64, GFOLD_AUTO};
    for (size_t run = 0; run < 8; run++) {
        bench *setup = set_up(0, false);
        assert_ok(run_on(setup, 1 + run % 2, JOBS[run / 2]));
        assert_int_equal(setup->delivered, TASKS);
        assert_int_equal(setup->toys[0]->fits + setup->toys[1]->fits, TASKS);
        finish(setup);
    }
}

static void a_diverged_setting_is_marked_and_the_best_is_found(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    assert_ok(run_on(setup, 2, 2));
    int best = -1;
    assert_ok(gfold_search_best(setup->search, &best));
    assert_string_equal(gfold_search_value(setup->search, best, 0), "0.01");
    assert_int_equal(gfold_search_result(setup->search, 2, 0)->state, GFOLD_TASK_DIVERGED);
    assert_false(gfold_search_score(setup->search, 2, NULL, NULL));
    assert_near(gfold_search_result(setup->search, 0, 0)->metrics[0], 1, 0); // the weakest starts warm
    double mean = 0;
    double error = 0;
    assert_true(gfold_search_score(setup->search, best, &mean, &error));
    assert_near(mean, 3, 0.01); // the toy adds the fold's number, from 0 to 6
    assert_near(error, sqrt(28.0 / 6 / 7), 0.01);
    finish(setup);
}

static void a_cancelled_run_continues(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    setup->cancel_after = 13;
    int runs = 0;
    while (gfold_search_pending(setup->search) > 0) {
        const gfold_status status = run_on(setup, 2, 2);
        assert_true(status == GFOLD_ERROR_CANCELLED || gfold_search_pending(setup->search) == 0);
        runs++;
    }
    assert_true(runs > 3);
    assert_int_equal(setup->delivered, TASKS);
    finish(setup);
}

static void shards_cover_every_task_once(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    setup->options.shard_count = 4;
    for (; setup->options.shard < 4; setup->options.shard++) {
        const int before = setup->delivered;
        assert_ok(run_on(setup, 1, 2));
        assert_in_range(setup->delivered - before, 25, 30);
    }
    assert_int_equal(setup->toys[0]->fits, TASKS);
    finish(setup);
}

static void a_slow_device_holds_up_only_its_own_chain(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    setup->toys[0]->waits_for = setup->toys[1];
    setup->toys[0]->waits_until = TASKS - 5;
    assert_ok(run_on(setup, 2, 1));
    assert_true(setup->toys[0]->fits <= 5);
    finish(setup);
}

static void a_failed_device_hands_over_its_tasks(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    setup->toys[0]->failing_from = 3;
    setup->toys[0]->failure = GFOLD_ERROR_DEVICE;
    setup->toys[1]->waits_for = setup->toys[0];
    setup->toys[1]->waits_until = 3;
    assert_ok(run_on(setup, 2, 2));
    assert_int_equal(setup->delivered, TASKS);
    assert_true(setup->warnings > 0);
    finish(setup);
}

static void the_last_devices_failure_ends_the_run(void **state) {
    (void)state;
    static const gfold_status FAILURES[] = {GFOLD_ERROR_DEVICE, GFOLD_ERROR_DEVICE_MEMORY,
                                            GFOLD_ERROR_HOST_MEMORY};
    for (size_t index = 0; index < 3; index++) {
        bench *setup = set_up(0, false);
        setup->toys[0]->failing_from = 20;
        setup->toys[0]->failure = FAILURES[index];
        assert_fails(run_on(setup, 1, 4), FAILURES[index], "the toy broke");
        setup->toys[0]->failing_from = 0;
        assert_ok(run_on(setup, 1, 4));
        finish(setup);
    }
}

// As when another program holds part of a GPU, which no plan can see.
static void fits_that_all_run_out_of_memory_go_on_fewer_at_once(void **state) {
    (void)state;
    for (int run = 0; run < 12; run++) {
        bench *setup = set_up(0, false);
        const int jobs = setup->toys[0]->crowd = 2 + run % 3;
        assert_ok(run_on(setup, 1, jobs));
        assert_in_range(gfold_search_jobs(setup->search, 0), 1, jobs / 2);
        assert_int_equal(setup->toys[0]->fits, TASKS + jobs);
        finish(setup);
    }
}

static void a_lone_fit_that_runs_out_of_memory_goes_on_in_the_smallest_chunks(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    setup->toys[0]->crowd = 1;
    assert_ok(run_on(setup, 1, 1));
    assert_int_equal(setup->toys[0]->task_memory, TOY_LEAST_BYTES);
    assert_int_equal(setup->warnings, 1);
    finish(setup);
}

static void a_score_that_is_not_finite_has_diverged_and_is_pruned(void **state) {
    (void)state;
    static const double SCORES[] = {INFINITY, NAN};
    for (size_t index = 0; index < 2; index++) {
        toy *model = toy_create(FOLDS, 0);
        gfold_problem *problem = &model->problem;
        model->bad_score = SCORES[index];
        gfold_search_options options;
        gfold_search_options_init(&options, sizeof options);
        options.prune = true;
        gfold_search *search = toy_search(model, "0.01,0.1", "0", &options);
        assert_ok(gfold_search_run(search, &problem, 1, NULL, NULL));
        assert_int_equal(gfold_search_result(search, 0, 0)->state, GFOLD_TASK_DIVERGED);
        assert_true(isnan(gfold_search_result(search, 0, 0)->test));
        assert_true(gfold_search_result(search, 0, 1)->test < gfold_search_result(search, 1, 1)->test);
        assert_int_equal(gfold_search_result(search, 0, 3)->state, GFOLD_TASK_DROPPED);
        assert_true(gfold_search_score(search, 1, NULL, NULL));
        gfold_search_destroy(search);
        gfold_problem_destroy(problem);
    }
}

static void a_memory_limit_lowers_the_jobs_and_then_the_chunks(void **state) {
    (void)state;
    bench *setup = set_up(2 * TOY_TASK_BYTES + 100, false);
    assert_ok(run_on(setup, 1, 8));
    assert_int_equal(gfold_search_jobs(setup->search, 0), 2);
    assert_int_equal(setup->toys[0]->task_memory, TOY_TASK_BYTES);
    assert_int_equal(setup->warnings, 0);
    finish(setup);

    setup = set_up(TOY_LEAST_BYTES + 1, false);
    assert_ok(run_on(setup, 1, 8));
    assert_int_equal(setup->toys[0]->most_running, 1);
    assert_int_equal(setup->toys[0]->task_memory, TOY_LEAST_BYTES + 1);
    finish(setup);

    setup = set_up(TOY_LEAST_BYTES - 1, false);
    assert_fails(run_on(setup, 1, 8), GFOLD_ERROR_DEVICE_MEMORY, "one fit needs 256 bytes");
    assert_ok(run_on(setup, 2, 8));
    assert_int_equal(setup->toys[0]->fits, 0);
    finish(setup);
}

static gfold_status give_ticket(void *user, int64_t *ticket) {
    *ticket = ((bench *)user)->tickets++;
    return GFOLD_OK;
}

static void pruning_drops_clear_losers_on_any_schedule(void **state) {
    (void)state;
    bench *setup = set_up(0, true);
    setup->options.next_ticket = give_ticket;
    int rounds = 0;
    for (; gfold_search_pending(setup->search) > 0; rounds++) {
        setup->tickets = 0;
        assert_ok(run_on(setup, 2, 3));
    }
    assert_int_equal(rounds, 3);
    assert_int_equal(gfold_search_result(setup->search, 0, 2)->state, GFOLD_TASK_CONVERGED);
    assert_int_equal(gfold_search_result(setup->search, 0, 3)->state, GFOLD_TASK_DROPPED);
    assert_true(gfold_search_score(setup->search, 6, NULL, NULL) &&
                gfold_search_score(setup->search, 7, NULL, NULL));
    assert_int_equal(setup->delivered, 3 * SETTINGS + 2 * (FOLDS - 3));
    setup->options.shard_count = 2;
    assert_fails(run_on(setup, 1, 1), GFOLD_ERROR_ARGUMENT, "pruning");
    finish(setup);
}

static void one_setting_can_be_fitted_again_without_changing_its_scores(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    assert_ok(run_on(setup, 1, 2));
    setup->options.only_setting = 6;
    assert_ok(run_on(setup, 2, 2));
    assert_int_equal(setup->delivered, TASKS + FOLDS);
    finish(setup);
}

static void devices_must_hold_the_same_problem(void **state) {
    (void)state;
    bench *setup = set_up(0, false);
    setup->toys[1]->options.fixed = 1;
    assert_fails(run_on(setup, 2, 1), GFOLD_ERROR_ARGUMENT, "other data, folds or options");
    assert_ok(run_on(setup, 1, 1));
    finish(setup);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_schedule_gives_the_same_scores),
        cmocka_unit_test(a_diverged_setting_is_marked_and_the_best_is_found),
        cmocka_unit_test(a_cancelled_run_continues),
        cmocka_unit_test(shards_cover_every_task_once),
        cmocka_unit_test(a_slow_device_holds_up_only_its_own_chain),
        cmocka_unit_test(a_failed_device_hands_over_its_tasks),
        cmocka_unit_test(the_last_devices_failure_ends_the_run),
        cmocka_unit_test(fits_that_all_run_out_of_memory_go_on_fewer_at_once),
        cmocka_unit_test(a_lone_fit_that_runs_out_of_memory_goes_on_in_the_smallest_chunks),
        cmocka_unit_test(a_score_that_is_not_finite_has_diverged_and_is_pruned),
        cmocka_unit_test(a_memory_limit_lowers_the_jobs_and_then_the_chunks),
        cmocka_unit_test(pruning_drops_clear_losers_on_any_schedule),
        cmocka_unit_test(one_setting_can_be_fitted_again_without_changing_its_scores),
        cmocka_unit_test(devices_must_hold_the_same_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
