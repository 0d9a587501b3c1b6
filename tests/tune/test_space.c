// Lists, ranges, grids and random draws.
#include "core/text.h"
#include "support/support.h"
#include "tune/toy.h"

enum {
    TEXT_BYTES = 1024
};

static toy *model;

// "a b; a c; ...": each setting's values.
static const char *settings_of(const gfold_axis *axes, size_t count, const gfold_search_options *options) {
    gfold_search *search = NULL;
    assert_ok(gfold_search_create(&model->problem, axes, count, options, &search));
    char *text = test_array(TEXT_BYTES, 1);
    for (int setting = 0; setting < gfold_search_setting_count(search); setting++) {
        for (int axis = 0; gfold_search_axis(search, axis) != NULL; axis++) {
            gfold_append(text, TEXT_BYTES, "%s%s",
                         axis > 0      ? " "
                         : setting > 0 ? "; "
                                       : "",
                         gfold_search_value(search, setting, axis));
        }
    }
    gfold_search_destroy(search);
    return text;
}

static void lists_and_ranges_expand(void **state) {
    (void)state;
    assert_string_equal(settings_of(&(gfold_axis){"strength", "0,1e-5:1e-2:4, 0.001"}, 1, NULL),
                        "0; 1e-05; 0.0001; 0.001; 0.01");
    assert_string_equal(settings_of(&(gfold_axis){"strength", "10:1:3"}, 1, NULL), "10; 3.16228; 1");
    assert_string_equal(settings_of(&(gfold_axis){"width", "1:4:5"}, 1, NULL), "1; 2; 3; 4");
    assert_string_equal(settings_of((gfold_axis[]){{"layers", "5,10-10"}, {"width", "2,1"}}, 2, NULL),
                        "5 2; 5 1; 10-10 2; 10-10 1");
}

static void an_extended_search_keeps_its_results_and_runs_only_what_is_new(void **state) {
    (void)state;
    gfold_problem *problem = &model->problem;
    const size_t folds = (size_t)gfold_problem_fold_count(problem);
    gfold_search *search = toy_search(model, "1,0.1", "0,0.5", NULL);
    assert_ok(gfold_search_run(search, &problem, 1, NULL, NULL));
    const double first = gfold_search_result(search, 3, 0)->test;
    const uint64_t fingerprint = gfold_search_fingerprint(search);
    assert_ok(gfold_search_extend(search, (gfold_axis[]){{"strength", "1e-1,0.01,0.001"}, {"rate", "0"}}, 2));
    assert_int_equal(gfold_search_pending(search), 2 * folds);
    assert_true(gfold_search_fingerprint(search) != fingerprint);
    const int fits = model->fits;
    int best = 0;
    assert_ok(gfold_search_run(search, &problem, 1, NULL, NULL));
    assert_ok(gfold_search_best(search, &best));
    assert_int_equal(model->fits - fits, 2 * folds);
    assert_int_equal(best, 4);
    assert_string_equal(gfold_search_value(search, best, 0), "0.01");
    assert_near(gfold_search_result(search, 3, 0)->test, first, 0);
    assert_fails(gfold_search_extend(search, (gfold_axis[]){{"strength", "x"}, {"rate", "0"}}, 2),
                 GFOLD_ERROR_ARGUMENT, "must be a number");
    assert_int_equal(gfold_search_setting_count(search), 6);
    gfold_search_destroy(search);
}

static void bad_axes_are_refused(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"strength", "0:1:3", "above 0"},         {"strength", "1:2", "FROM:TO:COUNT"},
        {"strength", "1:2:1", "count from 2"},    {"strength", "1:2:3:4", "FROM:TO:COUNT"},
        {"strength", "1,,2", "must be a number"}, {"strength", "1:1e9:3", "from 0 to 1000"},
        {"fixed", "1,2", "not a tunable"},        {"absent", "1,2", "not a tunable"}};
    gfold_search *search = NULL;
    for (size_t index = 0; index < sizeof CASES / sizeof CASES[0]; index++) {
        const gfold_axis axis = {CASES[index][0], CASES[index][1]};
        assert_fails(gfold_search_create(&model->problem, &axis, 1, NULL, &search), GFOLD_ERROR_ARGUMENT,
                     CASES[index][2]);
    }
    const gfold_axis huge[] = {{"strength", "1e-3:1:1000"}, {"rate", "1e-3:1:1000"}, {"rate", "1"}};
    assert_fails(gfold_search_create(&model->problem, huge, 2, NULL, &search), GFOLD_ERROR_ARGUMENT,
                 "too many");
    assert_fails(gfold_search_create(&model->problem, huge, 3, NULL, &search), GFOLD_ERROR_ARGUMENT,
                 "tuned twice");
}

static void a_random_search_draws_distinct_settings_across_a_range(void **state) {
    (void)state;
    gfold_search_options options;
    gfold_search_options_init(&options, sizeof options);
    options.method = GFOLD_SEARCH_RANDOM;
    options.trials = 200;
    gfold_search *search = toy_search(model, "1e-4:1:2", "0,1", &options);
    assert_int_equal(gfold_search_setting_count(search), 200);
    int below_middle = 0;
    for (int setting = 0; setting < 200; setting++) {
        toy_options drawn = model->options;
        assert_ok(gfold_search_apply(search, setting, &drawn));
        assert_true(drawn.strength >= 1e-4 && drawn.strength <= 1 && (drawn.rate == 0 || drawn.rate == 1));
        below_middle += drawn.strength < 1e-2;
    }
    assert_in_range(below_middle, 75, 125);
    gfold_search_destroy(search);

    const gfold_axis few = {"width", "1,2,3"};
    assert_string_equal(settings_of(&few, 1, &options), "1; 2; 3");
    options.trials = 2;
    const char *two = settings_of(&few, 1, &options);
    assert_true(strlen(two) == 4 && two[0] != two[3]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_ranges_expand),
        cmocka_unit_test(an_extended_search_keeps_its_results_and_runs_only_what_is_new),
        cmocka_unit_test(bad_axes_are_refused),
        cmocka_unit_test(a_random_search_draws_distinct_settings_across_a_range),
    };
    model = toy_create(3, 0);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_problem_destroy(&model->problem);
    return failures;
}
