// Cross-validation and tuning: settings times folds become tasks, which run on any number of devices.
#ifndef GRIDFOLD_SEARCH_H
#define GRIDFOLD_SEARCH_H

#include <gridfold/observer.h>
#include <gridfold/problem.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_AXES 16
#define GFOLD_MAX_TASKS 1000000

// A tunable option and its values: a list ("0,1e-4,1e-3"), a logarithmic range with a count
// ("1e-5:1e-2:6"), or a list that holds ranges.
typedef struct gfold_axis {
    const char *name;
    const char *values;
} gfold_axis;

typedef enum gfold_search_method {
    GFOLD_SEARCH_GRID = 0,
    GFOLD_SEARCH_RANDOM = 1
} gfold_search_method;

// What is searched. These decide the scores.
typedef struct gfold_search_options {
    size_t size;
    gfold_search_method method;
    int trials; // settings of a random search
    uint64_t seed;
    bool warm_start; // where the model allows, start from the previous setting's fit of the same fold
    bool prune;      // drop settings that are clearly losing, at fixed rounds
} gfold_search_options;

GFOLD_API const gfold_option_table *gfold_search_option_table(void);
GFOLD_API void gfold_search_options_init(gfold_search_options *options, size_t size);

// How it is run. On identical devices these never change a score. A NULL callback is not called.
typedef struct gfold_run_options {
    size_t size;
    int jobs_per_device;    // concurrent tasks, or GFOLD_AUTO; lowered to what fits in memory
    int shard, shard_count; // run only this share of the tasks
    // Fit only this setting, afresh and keeping no score, so that on_task sees its fits; GFOLD_AUTO runs all.
    int only_setting;
    // Both callbacks run on the library's threads, never two at once.
    // Called for each finished task. `model` is the fit (a gfold_image_model or a
    // gfold_sdm_model), lent until the callback returns; NULL if there is none. A failure ends the run, but
    // after a lack of memory the task is first fitted and offered again, with fewer jobs.
    gfold_status (*on_task)(void *user, const gfold_task_result *result, void *model);
    // For processes that share one search: gives 0, 1, 2, ..., each to one caller among them all. The run
    // then covers one round. Exchange results, start the tickets again, and repeat while tasks are pending.
    gfold_status (*next_ticket)(void *user, int64_t *ticket);
    void *user;
} gfold_run_options;

GFOLD_API const gfold_option_table *gfold_run_option_table(void);
GFOLD_API void gfold_run_options_init(gfold_run_options *options, size_t size);

typedef struct gfold_search gfold_search;

// With no axes there is one setting: the problem's own options.
GFOLD_API gfold_status gfold_search_create(const gfold_problem *problem, const gfold_axis *axes,
                                           size_t axis_count, const gfold_search_options *options,
                                           gfold_search **search);
GFOLD_API void gfold_search_destroy(gfold_search *search);

// Adds the grid of these values after the settings that there are, leaving out those among them. Give the
// search's axes, in its order. Results are kept, but pointers to them are not, and the fingerprint changes.
GFOLD_API gfold_status gfold_search_extend(gfold_search *search, const gfold_axis *axes, size_t axis_count);

// Runs the pending tasks. Give one problem for each device, at most 64, all of the same data, folds and
// options. After a cancellation or a failure the finished tasks are kept, and another call goes on from
// there.
GFOLD_API gfold_status gfold_search_run(gfold_search *search, gfold_problem *const *problems,
                                        size_t problem_count, const gfold_run_options *options,
                                        const gfold_observer *observer);

// Makes pruning judge by one of the problem's metrics, in which lower is better, in place of the test score.
// Where a task that has a score lacks the metric, the score decides after all.
GFOLD_API gfold_status gfold_search_prune_by(gfold_search *search, int metric);

// Takes back a task that an earlier run or another process finished.
GFOLD_API gfold_status gfold_search_restore(gfold_search *search, const gfold_task_result *result);

GFOLD_API size_t gfold_search_pending(const gfold_search *search);
// The number of concurrent tasks that the latest run settled on for one of its problems; 0 if its device
// failed or had no room, and left its tasks to the others.
GFOLD_API int gfold_search_jobs(const gfold_search *search, size_t problem);

// Equal for two searches exactly when their data, folds, options and settings are.
GFOLD_API uint64_t gfold_search_fingerprint(const gfold_search *search);

GFOLD_API int gfold_search_setting_count(const gfold_search *search);
GFOLD_API int gfold_search_fold_count(const gfold_search *search);
// The name of an axis; NULL past the last.
GFOLD_API const char *gfold_search_axis(const gfold_search *search, int axis);
// An axis's value in one setting, as text.
GFOLD_API const char *gfold_search_value(const gfold_search *search, int setting, int axis);
// Owned by the search; NULL if there is no such task.
GFOLD_API const gfold_task_result *gfold_search_result(const gfold_search *search, int setting, int fold);

// The mean test score over a setting's folds and its standard error (either may be NULL). False unless
// every fold has a score.
GFOLD_API bool gfold_search_score(const gfold_search *search, int setting, double *mean, double *error);
// The setting with the lowest mean test score. GFOLD_ERROR_DIVERGED if none has one.
GFOLD_API gfold_status gfold_search_best(const gfold_search *search, int *setting);
// Stores a setting's values in an options struct of the problem's model, ready to refit.
GFOLD_API gfold_status gfold_search_apply(const gfold_search *search, int setting, void *options);

GFOLD_END_DECLS
#endif
