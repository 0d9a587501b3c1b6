#include "tune/toy.h"
#include "core/memory.h"
#include "core/progress.h"
#include "core/random.h"
#include "support/support.h"
#include <sched.h>

enum {
    STEPS = 3
};

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(REAL, "strength", toy_options, strength), .traits = GFOLD_OPTION_TUNABLE, .maximum = 1e3},
    {GFOLD_OPTION(REAL, "rate", toy_options, rate), .traits = GFOLD_OPTION_TUNABLE, .maximum = 10},
    {GFOLD_OPTION(INT, "width", toy_options, width), .traits = GFOLD_OPTION_TUNABLE, .maximum = 1000},
    {GFOLD_OPTION(TEXT, "layers", toy_options, layers), .traits = GFOLD_OPTION_TUNABLE},
    {GFOLD_OPTION(INT, "fixed", toy_options, fixed), .maximum = 9},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(toy_options, OPTIONS);

typedef struct toy_model {
    gfold_context *context;
    size_t bytes;
    int fold;
    double strength, ancestry;
} toy_model;

static void destroy_model(void *handle) {
    toy_model *model = handle;
    gfold_context_refund(model->context, model->bytes);
    free(model);
}

static gfold_status plan(const gfold_problem *problem, const void *options, gfold_task_memory *memory) {
    (void)problem, (void)options;
    *memory = (gfold_task_memory){TOY_LEAST_BYTES, TOY_TASK_BYTES};
    return GFOLD_OK;
}

static gfold_status take_steps(toy *self, const gfold_task *task) {
    const int number = atomic_fetch_add(&self->fits, 1) + 1;
    if (number <= self->crowd) {
        while (atomic_load(&self->fits) < self->crowd) {
            sched_yield();
        }
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE_MEMORY, "the toy is crowded");
    }
    if (self->failing_from > 0 && number >= self->failing_from) {
        return GFOLD_FAIL(self->failure, "the toy broke");
    }
    for (int step = 1; step <= STEPS; step++) {
        do {
            sched_yield();
            GFOLD_CHECK(
                gfold_report(task->observer, (gfold_progress){.unit = "step", .done = step, .total = STEPS}));
        } while (self->waits_for != NULL && atomic_load(&self->waits_for->fits) < self->waits_until);
    }
    const toy_options *options = task->options;
    return options->rate > 1 ? GFOLD_FAIL(GFOLD_ERROR_DIVERGED, "diverged") : GFOLD_OK;
}

static gfold_status run(const gfold_problem *problem, const gfold_task *task, void **handle,
                        gfold_task_result *result) {
    toy *self = (toy *)problem;
    const toy_options *options = task->options;
    toy_model *model = *handle;
    if (model == NULL) {
        GFOLD_CHECK(GFOLD_NEW(model, 1));
        *handle = model;
        model->context = problem->context;
        GFOLD_CHECK(gfold_context_charge(model->context, task->memory, "a toy"));
        model->bytes = task->memory;
    }
    if (task->warm && (model->fold != task->fold || model->strength <= options->strength)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "a warm start from another fold, or from a smaller strength");
    }
    atomic_store(&self->task_memory, task->memory);
    const int running = atomic_fetch_add(&self->running, 1) + 1;
    for (int most = 0;
         most < running && !atomic_compare_exchange_weak(&self->most_running, &most, running);) {
    }
    const gfold_status status = take_steps(self, task);
    atomic_fetch_sub(&self->running, 1);

    gfold_random random = {.key = gfold_random_key(0, "toy", task->setting, task->fold)};
    model->ancestry = (task->warm ? model->ancestry : 0) + gfold_random_uniform(&random);
    model->fold = task->fold;
    model->strength = options->strength;
    result->state = GFOLD_TASK_CONVERGED;
    result->train = model->ancestry;
    result->test = task->fold + fabs(options->strength - 0.01) * 1e3 + options->rate + 1e-3 * model->ancestry;
    if (self->bad_score != 0 && task->fold == 0 && options->strength == 0.01) {
        result->test = self->bad_score;
    }
    result->steps = STEPS;
    result->metrics[0] = task->warm;
    return status;
}

static void destroy(gfold_problem *problem) {
    gfold_context_destroy(problem->context);
    free(problem);
}

toy *toy_create(int fold_count, uint64_t memory_limit) {
    toy *self = NULL;
    assert_ok(GFOLD_NEW(self, 1));
    gfold_options_init(&TABLE, &self->options, sizeof self->options);
    self->problem = (gfold_problem){.context = test_context_create(memory_limit),
                                    .option_table = &TABLE,
                                    .options = &self->options,
                                    .data_hash = 1,
                                    .fold_count = fold_count,
                                    .warm_starts = true,
                                    .metrics = {"warm"},
                                    .plan = plan,
                                    .run = run,
                                    .destroy_model = destroy_model,
                                    .destroy = destroy};
    return self;
}

gfold_search *toy_search(const toy *model, const char *strengths, const char *rates,
                         const gfold_search_options *options) {
    gfold_search *search = NULL;
    const gfold_axis axes[] = {{"strength", strengths}, {"rate", rates}};
    assert_ok(gfold_search_create(&model->problem, axes, 2, options, &search));
    return search;
}

void assert_same_results(const gfold_search *first, const gfold_search *second) {
    for (int setting = 0; setting < gfold_search_setting_count(first); setting++) {
        for (int fold = 0; fold < gfold_search_fold_count(first); fold++) {
            const gfold_task_result *one = gfold_search_result(first, setting, fold);
            const gfold_task_result *other = gfold_search_result(second, setting, fold);
            assert_int_equal(one->state, other->state);
            assert_int_equal(one->steps, other->steps);
            assert_memory_equal(&one->train, &other->train, sizeof one->train);
            assert_memory_equal(&one->test, &other->test, sizeof one->test);
            assert_memory_equal(one->metrics, other->metrics, sizeof one->metrics);
        }
    }
}
