// A model's side of `cv` and `advise`, which are otherwise the same for both.
#ifndef GFOLD_CLI_WORKLOAD_H
#define GFOLD_CLI_WORKLOAD_H

#include "cli/command.h"

// What refining a search needs to know of the data.
typedef struct cli_scales {
    double resolution; // the least difference in score that means anything
    double smoothing;  // the value of the smoothing option that suits the data's scale
    int metric;        // that stands in for the test score wherever it is finite
} cli_scales;

struct cli_workload {
    const gfold_option_table *(*model_table)(void); // the group that holds the tunable options
    const char *score;                              // what `train` and `test` are: "χ²/2N"
    const char *smoother; // NULL, or the option whose larger value is preferred among scores that are equal

    // Reads the inputs, with cli_add_input, and assigns folds if cli_fold_count is not 0.
    // `destroy` is called on `*job` even after a failure.
    gfold_status (*load)(cli_run *run, void **job);

    // For cv: calls cli_claim_output with all that `finish` may write.
    gfold_status (*claim)(cli_run *run, const void *job);

    // Uploads the data to one device. The job may keep the dataset, in case `finish` runs there.
    gfold_status (*problem)(cli_run *run, void *job, gfold_context *context, gfold_problem **problem);

    // Out-of-fold products. Each fold's fit of the best setting is reduced to a record, perhaps on another
    // rank, and the records are absorbed in any order. Unless there is only one setting, that costs one more
    // fit of each fold. A record's size is a multiple of a float's, and 0 if there are to be no such
    // products.
    size_t (*record_bytes)(const void *job, int fold);
    gfold_status (*extract)(void *job, int fold, void *model, void *record);
    gfold_status (*absorb)(void *job, int fold, const void *record);

    // For a command with CLI_SELECTS: the log-loss of intercepts alone, as a mean over the folds. The best
    // setting's own is for the verdict that `finish` gives.
    gfold_status (*score_null)(cli_run *run, void *job, double best_log_loss, double *null_log_loss);

    // The model's options now hold the best setting: writes folds.csv, refits on all the data on
    // cli_context, and writes what `fit` writes.
    gfold_status (*finish)(cli_run *run, void *job);

    // For a command with CLI_REFINES.
    cli_scales (*scales)(const void *job);

    // Optional, for `advise`: the batch size that training would use, and the largest there can be.
    void (*batch)(cli_run *run, void *job, size_t *batch, size_t *largest);

    // Optional, for `advise`: how many fits `finish` makes, where that may be more than one.
    size_t (*final_fits)(const void *job);

    void (*destroy)(void *job);
};

// The `run` of a cv command.
gfold_status cli_cross_validate(cli_run *run);

// --folds; 0 in a command that does not tune.
int cli_fold_count(cli_run *run);

// The list or range given for a tunable option, or NULL. A single value, or "auto", is in its struct.
const char *cli_axis(const cli_run *run, const char *name);
// Whether a search will go on to widen and refine the ranges that `load` chooses.
bool cli_refines(const cli_run *run);

// Runs every task of problems that have no axes (refits, channels), one problem for each of cli_contexts.
gfold_status cli_run_problems(cli_run *run, gfold_problem *const *problems, size_t count,
                              gfold_status (*visit)(void *user, const gfold_task_result *result, void *model),
                              void *user);

#endif
