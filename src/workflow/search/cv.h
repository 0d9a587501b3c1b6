// A run of `cv`, which cv.c carries out and cv_ranks.c shares among MPI ranks.
#ifndef GFOLD_WORKFLOW_SEARCH_CV_H
#define GFOLD_WORKFLOW_SEARCH_CV_H

#include "workflow/search/marginal.h"

typedef struct validation {
    gfold_job *job;
    const gfold_workload *workload;
    void *state;
    size_t problem_count;
    gfold_problem *problems[JOB_MAX_DEVICES];
    gfold_search *search;
    gfold_journal *journal;
    gfold_run_options options;
    size_t total, reused;
    int log_loss;       // as in gfold_scores
    int rounds;         // of refinement
    int jobs;           // at once on the first device that works
    bool has_no_device; // this rank has no device left
    bool recording;     // each fit that finishes is of the best setting
    bool absorbed[GFOLD_MAX_FOLDS];
    void *records[GFOLD_MAX_FOLDS]; // that have yet to reach the first rank
} validation;

// Runs this process's tasks. A device that the scheduler gave up on gets no more work, the refit least of
// all.
gfold_status gfold_job_run_tasks(validation *cv);

gfold_status gfold_job_absorb_fold(validation *cv, int fold, const void *record);
// Whether the out-of-fold products still need a fit of some fold.
bool gfold_job_lacks_folds(const validation *cv);

static inline gfold_scores gfold_job_scores_of(const validation *cv) {
    return (gfold_scores){cv->job, cv->search,
                          cv->workload->scales != NULL ? cv->workload->scales(cv->state)
                                                       : (gfold_score_scales){0},
                          cv->log_loss};
}

// Runs the pending tasks on every rank, and gives them all the results.
gfold_status gfold_job_share_search(validation *cv);
// Fits the best setting's folds on every rank, and brings their records to the first.
gfold_status gfold_job_share_best_folds(validation *cv);

#endif
