// Tunes a species model on several devices at once: many_devices [SELECTOR [JOURNAL]]
// With a journal folder, a run that is interrupted continues when it is started again.
#include <gridfold/gridfold.h>
#include <gridfold/io.h>
#include <stdio.h>

enum {
    SITES = 150,
    SPECIES = 8,
    COVARIATES = 2,
    FOLDS = 3,
    MOST_DEVICES = 16
};

typedef struct tuning {
    gfold_community *community;
    gfold_folds *folds;
    gfold_devices *devices;
    size_t count;
    gfold_problem *problems[MOST_DEVICES];
    gfold_search *search;
    gfold_journal *journal;
} tuning;

static float responses[SITES * SPECIES];

static gfold_status simulate(tuning *run) {
    gfold_community_options options;
    gfold_community_options_init(&options, sizeof options);
    options.sites = SITES;
    options.species = SPECIES;
    options.covariates = COVARIATES;
    GFOLD_CHECK(gfold_community_create(&options, &run->community));
    GFOLD_CHECK(gfold_community_responses(run->community, 0, SITES, responses));
    return gfold_folds_random(SITES, FOLDS, 0, &run->folds);
}

// Each device gets its own copy of the data. The problem keeps that copy and its context alive.
static gfold_status add_device(tuning *run) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_sdm_data *data = NULL;
    const gfold_sdm_survey survey = {.size = sizeof survey,
                                     .sites = SITES,
                                     .species = SPECIES,
                                     .response_type = GFOLD_SDM_FLOATS,
                                     .env_columns = COVARIATES,
                                     .env = run->community->env};
    GFOLD_TRY(gfold_devices_open(run->devices, run->count, NULL, &context));
    GFOLD_TRY(gfold_sdm_data_create(context, &survey, &data));
    GFOLD_TRY(gfold_sdm_data_add_responses(data, responses, SITES));
    GFOLD_TRY(gfold_sdm_data_set_folds(data, run->folds));
    GFOLD_TRY(gfold_sdm_problem_create(data, NULL, &run->problems[run->count++]));
done:
    gfold_sdm_data_destroy(data);
    gfold_context_destroy(context);
    return status;
}

static gfold_status keep_task(void *user, const gfold_task_result *result, void *model) {
    (void)model;
    const tuning *run = user;
    printf("setting %d, fold %d: %.4f\n", result->setting, result->fold, result->test);
    return run->journal != NULL ? gfold_journal_append(run->journal, result) : GFOLD_OK;
}

static gfold_status tune(tuning *run, const char *selector, const char *journal) {
    GFOLD_CHECK(simulate(run));
    GFOLD_CHECK(gfold_devices_select(selector, NULL, &run->devices));
    while (run->count < gfold_devices_count(run->devices) && run->count < MOST_DEVICES) {
        GFOLD_CHECK(add_device(run));
    }
    const gfold_axis axis = {"env-l2", "0,1e-3:1e-1:3"};
    GFOLD_CHECK(gfold_search_create(run->problems[0], &axis, 1, NULL, &run->search));
    if (journal != NULL) {
        GFOLD_CHECK(gfold_journal_open(journal, run->search, false, NULL, &run->journal));
    }
    gfold_run_options options;
    gfold_run_options_init(&options, sizeof options);
    options.on_task = keep_task;
    options.user = run;
    GFOLD_CHECK(gfold_search_run(run->search, run->problems, run->count, &options, NULL));
    int best = 0;
    GFOLD_CHECK(gfold_search_best(run->search, &best));
    printf("the best %s is %s\n", axis.name, gfold_search_value(run->search, best, 0));
    return GFOLD_OK;
}

int main(int count, char **words) {
    tuning run = {0};
    const gfold_status status = tune(&run, count > 1 ? words[1] : "auto", count > 2 ? words[2] : NULL);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_journal_destroy(run.journal);
    gfold_search_destroy(run.search);
    while (run.count > 0) {
        gfold_problem_destroy(run.problems[--run.count]);
    }
    gfold_devices_destroy(run.devices);
    gfold_folds_destroy(run.folds);
    gfold_community_destroy(run.community);
    return status != GFOLD_OK;
}
