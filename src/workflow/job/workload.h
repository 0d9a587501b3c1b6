// A model's side of `cv` and `advise`, which are otherwise the same for both.
#ifndef GFOLD_WORKFLOW_JOB_WORKLOAD_H
#define GFOLD_WORKFLOW_JOB_WORKLOAD_H

#include "workflow/job/command.h"

// What refining a search needs to know of the data.
typedef struct gfold_score_scales {
    double resolution; // the least difference in score that means anything
    double smoothing;  // the value of the smoothing option that suits the data's scale
    int metric;        // that stands in for the test score wherever it is finite
} gfold_score_scales;

struct gfold_workload {
    const gfold_option_table *(*model_table)(void); // the group that holds the tunable options
    const char *score;                              // what `train` and `test` are: "χ²/2N"
    const char *smoother; // NULL, or the option whose larger value is preferred among scores that are equal

    // Reads the inputs, with gfold_job_note_input, and assigns folds if gfold_job_fold_count is not 0.
    // `destroy` is called on `*job` even after a failure.
    gfold_status (*load)(gfold_job *job, void **state);

    // For cv: calls gfold_job_claim_output with all that `finish` may write.
    gfold_status (*claim)(gfold_job *job, const void *state);

    // Uploads the data to one device. The job may keep the dataset, in case `finish` runs there.
    gfold_status (*problem)(gfold_job *job, void *state, gfold_context *context, gfold_problem **problem);

    // Out-of-fold products. Each fold's fit of the best setting is reduced to a record, perhaps on another
    // rank, and the records are absorbed in any order. Unless there is only one setting, that costs one more
    // fit of each fold. A record's size is a multiple of a float's, and 0 if there are to be no such
    // products.
    size_t (*record_bytes)(const void *state, int fold);
    gfold_status (*extract)(void *state, int fold, void *model, void *record);
    gfold_status (*absorb)(void *state, int fold, const void *record);

    // For a command with JOB_SELECTS: the log-loss of intercepts alone, as a mean over the folds. The best
    // setting's own is for the assessment that `finish` gives.
    gfold_status (*score_null)(gfold_job *job, void *state, double best_log_loss, double *null_log_loss);

    // The model's options now hold the best setting: writes folds.csv, refits on all the data on
    // gfold_job_context, and writes what `fit` writes.
    gfold_status (*finish)(gfold_job *job, void *state);

    // For a command with JOB_REFINES.
    gfold_score_scales (*scales)(const void *state);

    // Optional, for `advise`: the batch size that training would use, and the largest there can be.
    void (*batch)(gfold_job *job, void *state, size_t *batch, size_t *largest);

    // Optional, for `advise`: how many fits `finish` makes, where that may be more than one.
    size_t (*final_fits)(const void *state);

    void (*destroy)(void *state);
};

// The `run` of a cv command.
gfold_status gfold_job_cross_validate(gfold_job *job);

// --folds; 0 in a command that does not tune.
int gfold_job_fold_count(gfold_job *job);

// The list or range given for a tunable option, or NULL. A single value, or "auto", is in its struct.
const char *gfold_job_axis(const gfold_job *job, const char *name);
// Whether a search will go on to widen and refine the ranges that `load` chooses.
bool gfold_job_refines(const gfold_job *job);

// Runs every task of problems that have no axes (refits, channels), one problem for each of
// gfold_job_contexts.
gfold_status gfold_job_run_problems(gfold_job *job, gfold_problem *const *problems, size_t count,
                                    gfold_status (*visit)(void *user, const gfold_task_result *result,
                                                          void *model),
                                    void *user);

#endif
