// Searches whose fits share their launches.
#include "support/jobs.h"
#include "support/support.h"

enum {
    SETTINGS = 6,
    TASKS = 2 * SETTINGS
};

typedef struct outcome {
    gfold_task_result results[TASKS];
    int jobs;
    int64_t launches;
    uint64_t peak_bytes;
} outcome;

static gfold_problem *problem_on(gfold_context *context, bool species) {
    gfold_problem *problem = NULL;
    if (species) {
        gfold_sdm_data *data = NULL;
        gfold_sdm_options options;
        gfold_sdm_options_init(&options, sizeof options);
        options.shrinkage = GFOLD_AUTO;
        options.factors = options.epochs = 2;
        options.score_samples = 16;
        assert_ok(job_species_data(context, &data));
        assert_ok(gfold_sdm_problem_create(data, &options, &problem));
        gfold_sdm_data_destroy(data);
        return problem;
    }
    gfold_image_data *data = NULL;
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.likelihood = GFOLD_LIKELIHOOD_AUTO;
    options.tolerance = 0.03;
    assert_ok(job_image_data(context, &data));
    assert_ok(gfold_image_problem_create(data, &options, &problem));
    gfold_image_data_destroy(data);
    return problem;
}

static outcome search(bool species, int jobs, uint64_t memory_limit) {
    const gfold_context_options opening = {sizeof opening, GFOLD_KERNELS_GPU, true, memory_limit};
    gfold_context *context = NULL;
    assert_ok(gfold_context_create(getenv("GRIDFOLD_DEVICE"), &opening, &context));
    gfold_problem *problem = problem_on(context, species);
    gfold_search *made = NULL;
    gfold_search_options options;
    gfold_run_options run;
    gfold_search_options_init(&options, sizeof options);
    gfold_run_options_init(&run, sizeof run);
    options.warm_start = false;
    run.jobs_per_device = jobs;
    assert_ok(gfold_search_create(problem, &(gfold_axis){species ? "assoc-l2" : "tsv", "1e-3:1:6"}, 1,
                                  &options, &made));
    assert_ok(gfold_search_run(made, &problem, 1, &run, NULL));
    outcome found = {.jobs = gfold_search_jobs(made, 0)};
    for (int task = 0; task < TASKS; task++) {
        found.results[task] = *gfold_search_result(made, task / 2, task % 2);
    }
    gfold_profile_entry entry;
    for (size_t index = 0; gfold_profile_get(context, index, &entry, sizeof entry); index++) {
        found.launches += entry.transfer ? 0 : entry.calls;
    }
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    found.peak_bytes = usage.peak_bytes;
    gfold_search_destroy(made);
    gfold_problem_destroy(problem);
    gfold_context_destroy(context);
    return found;
}

static void check_batches(bool species) {
    const outcome alone = search(species, 1, 0), together = search(species, GFOLD_AUTO, 0);
    // So few places are refilled several times, each at its own moment.
    const outcome limited = search(species, GFOLD_AUTO, together.peak_bytes / 2);
    assert_int_equal(together.jobs, TASKS);
    assert_in_range(limited.jobs, 2, TASKS / 2);
    assert_true(3 * together.launches < alone.launches);
    for (int task = 0; task < TASKS; task++) {
        const gfold_task_result *wanted = &alone.results[task],
                                *others[] = {&together.results[task], &limited.results[task]};
        for (int index = 0; index < 2; index++) {
            assert_near(others[index]->train, wanted->train, 0);
            assert_near(others[index]->test, wanted->test, 0);
            assert_int_equal(others[index]->steps, wanted->steps);
        }
    }
}

static void an_image_does_not_depend_on_its_batch(void **state) {
    (void)state;
    check_batches(false);
}

static void nor_does_a_species_model(void **state) {
    (void)state;
    check_batches(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_image_does_not_depend_on_its_batch),
                                       cmocka_unit_test(nor_does_a_species_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
