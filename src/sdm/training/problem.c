// Cross-validation of a species model, as a problem that a search can run.
#include "core/hash.h"
#include "core/memory.h"
#include "sdm/explain/refit.h"
#include "sdm/model/model.h"

typedef struct sdm_problem {
    gfold_problem base;
    gfold_sdm_data *data;
    gfold_sdm_options options;
} sdm_problem;

static uint64_t hash_of(const gfold_sdm_data *data) {
    return gfold_hash_text(gfold_sdm_data_hash(data), "sdm");
}

static gfold_status plan(const gfold_problem *problem, const void *options, gfold_task_memory *memory) {
    return gfold_sdm_plan_task(((const sdm_problem *)problem)->data, options, memory);
}

static gfold_status mean_log_loss(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                  gfold_role role, const gfold_observer *observer, double *mean) {
    gfold_sdm_loss *losses = NULL;
    GFOLD_CHECK(GFOLD_NEW(losses, model->layout.species));
    const gfold_status status = gfold_sdm_log_loss(model, data, fold, role, observer, losses);
    *mean = gfold_sdm_mean_loss(losses, model->layout.species);
    free(losses);
    return status;
}

static gfold_status score_fit(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                              const gfold_observer *observer, gfold_task_result *result) {
    const gfold_role tested = fold == GFOLD_NO_FOLD ? GFOLD_ROLE_TRAIN : GFOLD_ROLE_TEST;
    gfold_sdm_score train, test;
    gfold_sdm_metrics metrics;
    GFOLD_CHECK(gfold_sdm_log_likelihood(model, data, fold, GFOLD_ROLE_TRAIN, observer, &train, sizeof train,
                                         NULL, NULL));
    test = train;
    if (tested == GFOLD_ROLE_TEST) {
        GFOLD_CHECK(
            gfold_sdm_log_likelihood(model, data, fold, tested, observer, &test, sizeof test, NULL, NULL));
    }
    GFOLD_CHECK(gfold_sdm_evaluate(model, data, fold, tested, observer, &metrics, sizeof metrics, NULL));

    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    result->state = info.converged ? GFOLD_TASK_CONVERGED : GFOLD_TASK_UNCONVERGED;
    result->steps = (int64_t)model->epochs;
    result->train = -train.log_likelihood / (double)train.sites;
    result->test = -test.log_likelihood / (double)test.sites;
    double *next = result->metrics;
    if (gfold_sdm_family_describe(model->options.family)->presences) {
        *next++ = metrics.auc;
        *next++ = metrics.tjur_r2;
        *next++ = metrics.tss;
    }
    *next++ = metrics.rmse;
    *next++ = test.error / (double)test.sites;
    return mean_log_loss(model, data, fold, tested, observer, next);
}

static gfold_status run(const gfold_problem *problem, const gfold_task *task, void **model,
                        gfold_task_result *result) {
    const gfold_sdm_data *data = ((const sdm_problem *)problem)->data;
    if (hash_of(data) != problem->data_hash) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the dataset's folds have changed since this problem was made; make the problem again");
    }
    const int fold = data->folds != NULL ? task->fold : GFOLD_NO_FOLD;
    gfold_status status = GFOLD_OK;
    gfold_sdm_model *fit = *model;
    uint32_t *sites = NULL;
    size_t count = 0;
    GFOLD_TRY(gfold_sdm_data_list(data, fold, GFOLD_ROLE_TRAIN, &sites, &count));
    const gfold_sdm_refit refit = {.sites = sites, .count = count, .finds_atypical = fold == GFOLD_NO_FOLD};
    GFOLD_TRY(gfold_sdm_fit_task(data, task, &refit, &fit));
    status = score_fit(fit, data, fold, task->observer, result);
done:
    *model = fit;
    free(sites);
    return status;
}

static void destroy_model(void *model) {
    gfold_sdm_model_destroy(model);
}

static void destroy(gfold_problem *problem) {
    gfold_sdm_data_destroy(((sdm_problem *)problem)->data);
    free(problem);
}

gfold_status gfold_sdm_problem_create(gfold_sdm_data *data, const gfold_sdm_options *options,
                                      gfold_problem **problem) {
    GFOLD_REQUIRE(data != NULL && problem != NULL);
    *problem = NULL;
    gfold_sdm_options adopted;
    GFOLD_CHECK(gfold_options_adopt(gfold_sdm_option_table(), options, &adopted));
    GFOLD_CHECK(gfold_sdm_data_check(data, adopted.family));
    sdm_problem *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->data = gfold_sdm_data_retain(data);
    made->options = adopted;
    made->base = (gfold_problem){.context = data->context,
                                 .option_table = gfold_sdm_option_table(),
                                 .options = &made->options,
                                 .data_hash = hash_of(data),
                                 .fold_count = data->folds != NULL ? gfold_folds_count(data->folds) : 1,
                                 .batches = true,
                                 .plan = plan,
                                 .run = run,
                                 .destroy_model = destroy_model,
                                 .destroy = destroy};
    // Journals hold them by position, so a new one goes last.
    static const char *const NAMES[] = {"auc", "tjur_r2", "tss", "rmse", "test_error", "log_loss"};
    const size_t first = gfold_sdm_family_describe(adopted.family)->presences ? 0 : 3;
    memcpy(made->base.metrics, NAMES + first, sizeof NAMES - first * sizeof *NAMES);
    *problem = &made->base;
    return GFOLD_OK;
}
