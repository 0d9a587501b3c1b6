#include "sdm/priors/strength.h"

#include "core/memory.h"
#include "core/random.h"
#include "sdm/families/family.h"
#include "sdm/model/data.h"
#include <math.h>

#define FOLDS 5
// Folds are held out in turn until so many sites have been scored.
#define ENOUGH_SITES 100
// The trials go by this factor from the first, for as long as they improve. Upwards they look one further,
// since a network's score is noisy and the strong priors are quick to fit.
#define FIRST_STRENGTH 4.0
#define STRENGTH_FACTOR 4.0
#define LEAST_STRENGTH 0.25
#define MOST_STRENGTH 4096.0

typedef struct search {
    const gfold_sdm_data *data;
    const gfold_sdm_refit *refit;
    const gfold_observer *observer;
    gfold_sdm_options options;
    gfold_task task;
    uint32_t *folds; // of each of the dataset's sites, so that one listed twice is held out both times
    uint32_t *split; // training sites from the start, and held-out ones from the end
    gfold_sdm_loss *losses;
} search;

// The trials' epochs are no progress of the fit itself.
static bool ask_to_go_on(void *user, const gfold_progress *progress) {
    (void)progress;
    const gfold_observer *observer = ((const search *)user)->observer;
    return observer == NULL || observer->progress == NULL ||
           observer->progress(observer->user, &(gfold_progress){.unit = "epoch", .loss = NAN});
}

static void assign_folds(search *run) {
    const gfold_sdm_refit *refit = run->refit;
    gfold_random random = {.key = gfold_random_key(run->options.seed, "sdm strength", 0, run->task.fold)};
    memcpy(run->split, refit->sites, refit->count * sizeof *run->split);
    gfold_random_shuffle(&random, run->split, refit->count);
    for (size_t index = 0; index < refit->count; index++) {
        run->folds[run->split[index]] = (uint32_t)(index % FOLDS);
    }
}

// NaN if there are too few sites to hold any out.
static gfold_status score(search *run, double strength, double *loss) {
    const size_t count = run->refit->count, species = run->data->survey.species;
    memset(run->losses, 0, species * sizeof *run->losses);
    for (size_t fold = 0, scored = 0; fold < FOLDS && scored < ENOUGH_SITES; fold++) {
        gfold_sdm_refit trial = {.sites = run->split,
                                 .without_env = run->refit->without_env,
                                 .without_space = run->refit->without_space,
                                 .strength = strength,
                                 .is_part = true};
        size_t held = 0;
        for (size_t index = 0; index < count; index++) {
            const uint32_t site = run->refit->sites[index];
            run->split[run->folds[site] == fold ? count - ++held : trial.count++] = site;
        }
        if (held == 0 || trial.count == 0) {
            continue;
        }
        gfold_sdm_model *model = NULL;
        GFOLD_CHECK(gfold_sdm_fit_task(run->data, &run->task, &trial, &model));
        const gfold_status status = gfold_sdm_add_log_loss(model, run->data, run->split + trial.count, held,
                                                           run->task.observer, run->losses);
        gfold_sdm_model_destroy(model);
        GFOLD_CHECK(status);
        scored += held;
    }
    *loss = gfold_sdm_mean_loss(run->losses, species);
    return GFOLD_OK;
}

static gfold_status search_along(search *run, double factor, int misses, double *strength, double *best) {
    double trial = *strength * factor;
    for (int missed = 0; missed < misses && trial >= LEAST_STRENGTH && trial <= MOST_STRENGTH; missed++) {
        double loss = NAN;
        GFOLD_CHECK(score(run, trial, &loss));
        if (loss < *best) {
            *best = loss;
            *strength = trial;
            missed = -1;
        }
        trial *= factor;
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_learn_strength(const gfold_sdm_data *data, const gfold_task *task,
                                      const gfold_sdm_refit *refit, double *strength) {
    gfold_status status = GFOLD_OK;
    search run = {.data = data,
                  .refit = refit,
                  .observer = task->observer,
                  .options = *(const gfold_sdm_options *)task->options,
                  .task = *task};
    const gfold_observer observer = {.progress = ask_to_go_on, .user = &run};
    double best = NAN;
    run.options.family = gfold_sdm_marginal_family(&run.options)->info.family;
    run.options.factors = 0;
    run.task.options = &run.options;
    run.task.observer = &observer;
    GFOLD_TRY(GFOLD_NEW(run.folds, data->survey.sites));
    GFOLD_TRY(GFOLD_NEW(run.split, refit->count));
    GFOLD_TRY(GFOLD_NEW(run.losses, data->survey.species));
    assign_folds(&run);
    *strength = FIRST_STRENGTH;
    GFOLD_TRY(score(&run, *strength, &best));
    GFOLD_TRY(search_along(&run, STRENGTH_FACTOR, 2, strength, &best));
    if (*strength == FIRST_STRENGTH) {
        status = search_along(&run, 1 / STRENGTH_FACTOR, 1, strength, &best);
    }
done:
    free(run.folds);
    free(run.split);
    free(run.losses);
    return status;
}
