// A problem is a dataset on one device with the options to fit it, in the form that a search can run.
// Each model has functions that make one.
#ifndef GRIDFOLD_PROBLEM_H
#define GRIDFOLD_PROBLEM_H

#include <gridfold/options.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_METRICS 8

typedef struct gfold_problem gfold_problem;

typedef enum gfold_task_state {
    GFOLD_TASK_PENDING = 0,
    GFOLD_TASK_CONVERGED = 1,
    GFOLD_TASK_UNCONVERGED = 2, // stopped at its limit; the scores still count
    GFOLD_TASK_DIVERGED = 3,    // the scores are NaN
    GFOLD_TASK_DROPPED = 4      // not run, since its setting was clearly losing
} gfold_task_state;

// "pending", "converged", ...; NULL for a value that is not a state.
GFOLD_API const char *gfold_task_state_name(gfold_task_state state);

// One setting fitted on one fold.
typedef struct gfold_task_result {
    size_t size;
    int setting, fold;
    gfold_task_state state;
    double train, test; // without penalties; lower is better
    int64_t steps;      // evaluations or epochs
    double seconds;
    double metrics[GFOLD_MAX_METRICS];
} gfold_task_result;

// The number of tasks for each setting: folds, or whatever else the problem repeats its fit over.
GFOLD_API int gfold_problem_fold_count(const gfold_problem *problem);

// The name of metrics[index]; NULL past the last.
GFOLD_API const char *gfold_problem_metric(const gfold_problem *problem, int index);

GFOLD_API void gfold_problem_destroy(gfold_problem *problem);

GFOLD_END_DECLS
#endif
