#include "tune/search.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/options.h"
#include "core/sized.h"
#include <math.h>

static const gfold_option OPTIONS[] = {
    {GFOLD_OPTION(CHOICE, "search", gfold_search_options, method), .initial = "grid",
     .choices = "grid|random", .help = "every combination of the tuned values, or random draws from them"},
    {GFOLD_OPTION(INT, "trials", gfold_search_options, trials), .initial = "20", .minimum = 1,
     .maximum = 10000, .help = "settings that a random search draws"},
    {GFOLD_OPTION(UINT64, "seed", gfold_search_options, seed), .initial = "0", .help = "of a random search"},
    {GFOLD_OPTION(FLAG, "warm-start", gfold_search_options, warm_start), .initial = "yes",
     .help = "start an image from the fit of a neighbouring setting on the same fold"},
    {GFOLD_OPTION(FLAG, "prune", gfold_search_options, prune),
     .help = "drop settings that are clearly losing after 3, 6, 12, ... folds"},
};
static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(gfold_search_options, OPTIONS);

const gfold_option_table *gfold_search_option_table(void) {
    return &TABLE;
}

void gfold_search_options_init(gfold_search_options *options, size_t size) {
    gfold_options_init(&TABLE, options, size);
}

gfold_task_result gfold_task_blank(size_t setting, int fold, gfold_task_state state) {
    gfold_task_result result = {.size = GFOLD_FIRST_SIZE(gfold_task_result),
                                .setting = (int)setting,
                                .fold = fold,
                                .state = state,
                                .train = NAN,
                                .test = NAN};
    for (int metric = 0; metric < GFOLD_MAX_METRICS; metric++) {
        result.metrics[metric] = NAN;
    }
    return result;
}

uint64_t gfold_problem_hash(const gfold_problem *problem) {
    return gfold_options_hash(gfold_hash_word(problem->data_hash, (uint64_t)problem->fold_count),
                              problem->option_table, problem->options);
}

static uint64_t take_fingerprint(const gfold_search *search) {
    const gfold_space *space = &search->space;
    uint64_t hash = gfold_options_hash(search->problem_hash, &TABLE, &search->options);
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        hash = gfold_hash_text(hash, space->axes[axis].option->name);
        for (size_t setting = 0; setting < space->setting_count; setting++) {
            hash = gfold_hash_text(hash, gfold_space_value_of(space, setting, axis)->text);
        }
    }
    return hash;
}

static void mark_pending(gfold_search *search, size_t first_setting) {
    const size_t folds = (size_t)search->fold_count;
    for (size_t task = first_setting * folds; task < search->space.setting_count * folds; task++) {
        search->results[task] = gfold_task_blank(task / folds, (int)(task % folds), GFOLD_TASK_PENDING);
    }
}

gfold_status gfold_search_create(const gfold_problem *problem, const gfold_axis *axes, size_t axis_count,
                                 const gfold_search_options *options, gfold_search **search) {
    GFOLD_REQUIRE(search != NULL);
    *search = NULL;
    GFOLD_REQUIRE(problem != NULL && (axes != NULL || axis_count == 0) && axis_count <= GFOLD_MAX_AXES);
    gfold_status status = GFOLD_OK;
    gfold_search *created = NULL;
    const size_t folds = (size_t)problem->fold_count;
    GFOLD_TRY(GFOLD_NEW(created, 1));
    GFOLD_TRY(gfold_options_adopt(&TABLE, options, &created->options));
    GFOLD_TRY(gfold_space_build(&created->space, problem->option_table, axes, axis_count, &created->options,
                                GFOLD_MAX_TASKS / folds));
    created->warm =
        problem->warm_starts && created->options.warm_start && created->options.method == GFOLD_SEARCH_GRID;
    GFOLD_TRY(gfold_chains_build(&created->chains, &created->space, problem->fold_count, created->warm));
    GFOLD_TRY(GFOLD_NEW(created->results, created->space.setting_count * folds));
    created->pruning_metric = -1;
    created->fold_count = problem->fold_count;
    mark_pending(created, 0);
    created->problem_hash = gfold_problem_hash(problem);
    created->fingerprint = take_fingerprint(created);
    *search = created;
    created = NULL;
done:
    gfold_search_destroy(created);
    return status;
}

static gfold_status make_room(gfold_search *search, size_t added) {
    const size_t settings = search->space.setting_count;
    const size_t folds = (size_t)search->fold_count;
    size_t capacities[] = {settings * folds, settings, settings + 1};
    GFOLD_CHECK(GFOLD_RESERVE(search->results, capacities[0], (settings + added) * folds));
    GFOLD_CHECK(GFOLD_RESERVE(search->chains.settings, capacities[1], settings + added));
    return GFOLD_RESERVE(search->chains.starts, capacities[2], settings + added + 1);
}

gfold_status gfold_search_extend(gfold_search *search, const gfold_axis *axes, size_t axis_count) {
    GFOLD_REQUIRE(search != NULL && axes != NULL && axis_count > 0 && axis_count == search->space.axis_count);
    for (size_t axis = 0; axis < axis_count; axis++) {
        GFOLD_REQUIRE(axes[axis].name != NULL &&
                      strcmp(axes[axis].name, search->space.axes[axis].option->name) == 0);
    }
    gfold_status status = GFOLD_OK;
    const size_t known = search->space.setting_count;
    gfold_space more = {0};
    gfold_chains chains = {0};
    uint32_t *places = NULL;
    GFOLD_TRY(gfold_space_build(&more, search->space.table, axes, axis_count,
                                &(gfold_search_options){.method = GFOLD_SEARCH_GRID},
                                GFOLD_MAX_TASKS / (size_t)search->fold_count - known));
    GFOLD_TRY(gfold_chains_build(&chains, &more, search->fold_count, search->warm));
    GFOLD_TRY(GFOLD_NEW(places, more.setting_count));
    GFOLD_TRY(make_room(search, more.setting_count));
    search->settled = gfold_search_pending(search) == 0 ? known : search->settled;
    GFOLD_TRY(gfold_space_merge(&search->space, &more, places));
    gfold_chains_append(&search->chains, &chains, places);
    mark_pending(search, known);
    search->fingerprint = take_fingerprint(search);
done:
    gfold_space_release(&more);
    free(chains.settings);
    free(chains.starts);
    free(places);
    return status;
}

void gfold_search_destroy(gfold_search *search) {
    if (search != NULL) {
        gfold_space_release(&search->space);
        free(search->chains.settings);
        free(search->chains.starts);
        free(search->results);
        free(search);
    }
}

const gfold_task_result *gfold_search_result(const gfold_search *search, int setting, int fold) {
    const bool exists = search != NULL && setting >= 0 && (size_t)setting < search->space.setting_count &&
                        fold >= 0 && fold < search->fold_count;
    return exists ? gfold_search_slot(search, (size_t)setting, fold) : NULL;
}

gfold_status gfold_search_restore(gfold_search *search, const gfold_task_result *result) {
    GFOLD_REQUIRE(search != NULL);
    gfold_task_result restored = gfold_task_blank(0, 0, GFOLD_TASK_PENDING);
    GFOLD_CHECK(gfold_adopt_struct("gfold_task_result", result, offsetof(gfold_task_result, metrics),
                                   &restored, sizeof restored));
    if (gfold_search_result(search, result->setting, result->fold) == NULL ||
        result->state == GFOLD_TASK_PENDING || gfold_task_state_name(result->state) == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "setting %d, fold %d is not a finished task of this search",
                          result->setting, result->fold);
    }
    restored.size = GFOLD_FIRST_SIZE(gfold_task_result);
    *gfold_search_slot(search, (size_t)result->setting, result->fold) = restored;
    return GFOLD_OK;
}

size_t gfold_search_pending(const gfold_search *search) {
    size_t pending = 0;
    for (size_t task = 0; search != NULL && task < search->space.setting_count * (size_t)search->fold_count;
         task++) {
        pending += search->results[task].state == GFOLD_TASK_PENDING;
    }
    return pending;
}

int gfold_search_jobs(const gfold_search *search, size_t problem) {
    return search != NULL && problem < GFOLD_MAX_PROBLEMS ? search->jobs[problem] : 0;
}

uint64_t gfold_search_fingerprint(const gfold_search *search) {
    return search != NULL ? search->fingerprint : 0;
}

int gfold_search_setting_count(const gfold_search *search) {
    return search != NULL ? (int)search->space.setting_count : 0;
}

int gfold_search_fold_count(const gfold_search *search) {
    return search != NULL ? search->fold_count : 0;
}

const char *gfold_search_axis(const gfold_search *search, int axis) {
    const bool exists = search != NULL && axis >= 0 && (size_t)axis < search->space.axis_count;
    return exists ? search->space.axes[axis].option->name : NULL;
}

const char *gfold_search_value(const gfold_search *search, int setting, int axis) {
    const bool exists =
        gfold_search_axis(search, axis) != NULL && gfold_search_result(search, setting, 0) != NULL;
    return exists ? gfold_space_value_of(&search->space, (size_t)setting, (size_t)axis)->text : NULL;
}

bool gfold_search_score(const gfold_search *search, int setting, double *mean, double *error) {
    const gfold_task_result *results = gfold_search_result(search, setting, 0);
    const int folds = gfold_search_fold_count(search);
    double average = results != NULL ? 0 : NAN;
    double squares = 0;
    for (int fold = 0; results != NULL && fold < folds; fold++) {
        average += results[fold].test / folds;
    }
    for (int fold = 0; results != NULL && fold < folds; fold++) {
        squares += (results[fold].test - average) * (results[fold].test - average);
    }
    if (mean != NULL) {
        *mean = average;
    }
    if (error != NULL) {
        *error = folds > 1 ? sqrt(squares / (folds - 1) / folds) : NAN;
    }
    return isfinite(average);
}

gfold_status gfold_search_best(const gfold_search *search, int *setting) {
    GFOLD_REQUIRE(search != NULL && setting != NULL);
    double lowest = INFINITY;
    for (int candidate = 0; candidate < gfold_search_setting_count(search); candidate++) {
        double mean = 0;
        if (gfold_search_score(search, candidate, &mean, NULL) && mean < lowest) {
            lowest = mean;
            *setting = candidate;
        }
    }
    if (isfinite(lowest)) {
        return GFOLD_OK;
    }
    return gfold_search_pending(search) > 0
               ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "no setting has finished every fold; run the search first")
               : GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                            "every setting diverged in some fold; try a lower learning rate "
                            "or stronger penalties");
}

gfold_status gfold_search_apply(const gfold_search *search, int setting, void *options) {
    GFOLD_REQUIRE(search != NULL && options != NULL && gfold_search_result(search, setting, 0) != NULL);
    return gfold_space_apply(&search->space, (size_t)setting, options);
}
