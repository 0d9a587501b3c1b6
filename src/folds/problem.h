// The interface between the models and the scheduler. A model embeds a gfold_problem as the first member of
// its own struct and fills in every field.
#ifndef GFOLD_FOLDS_PROBLEM_H
#define GFOLD_FOLDS_PROBLEM_H

#include "device/queue.h"
#include <gridfold/problem.h>

typedef struct gfold_task {
    gfold_queue *queue;  // the worker's own
    const void *options; // the problem's, with this setting's values; already checked
    int setting, fold;   // with the options' seed, these key every random stream
    bool warm;           // start from the worker's model, which is the previous fit of this fold
    size_t memory;       // device bytes that the task may hold; how much must not change its result
    const gfold_observer *observer; // report at least every few hundred milliseconds, so that it can cancel
} gfold_task;

// Device memory of one task, beyond the dataset's.
typedef struct gfold_task_memory {
    size_t least; // with the smallest chunks
    size_t ideal; // more would not be used
} gfold_task_memory;

struct gfold_problem {
    gfold_context *context; // kept alive by the problem's dataset
    const gfold_option_table *option_table;
    const void *options;
    uint64_t data_hash; // of the data, the folds and the kind of problem; the same on every device
    int fold_count;     // 1 for a dataset without folds, whose one task trains on everything
    bool warm_starts;   // whether `warm` helps; chains then run from large values of an axis to small
    bool batches;       // its tasks work only through their queue, so that small ones can share launches
    const char *metrics[GFOLD_MAX_METRICS]; // names; the unused ones NULL

    // Also the place to refuse a setting, before anything runs.
    gfold_status (*plan)(const gfold_problem *problem, const void *options, gfold_task_memory *memory);

    // Fits and scores; several threads call it at once. `*model` is the worker's: NULL at first and after a
    // failure, then whatever the last task left there, to reuse or replace. Unless `warm`, the result must
    // not depend on it. Fills state, train, test, steps and metrics, or returns GFOLD_ERROR_DIVERGED, as
    // which a score that is not finite also counts.
    gfold_status (*run)(const gfold_problem *problem, const gfold_task *task, void **model,
                        gfold_task_result *result);

    void (*destroy_model)(void *model);
    void (*destroy)(gfold_problem *problem);
};

#endif
