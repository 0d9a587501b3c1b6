// What `advise` found, and printing it.
#ifndef GFOLD_WORKFLOW_DEVICES_ADVICE_H
#define GFOLD_WORKFLOW_DEVICES_ADVICE_H

#include "workflow/devices/recommendation.h"
#include "workflow/job/state.h"

typedef struct gfold_advice {
    size_t trial_count;
    gfold_trial trials[JOB_MAX_DEVICES];
    // Unless a trial finished a task, only the limit on its steps is known, and the time is an upper bound.
    int64_t finished_tasks, finished_steps, step_limit;
    gfold_work_size size;
    gfold_recommendation recommendation;
} gfold_advice;

gfold_status gfold_job_print_advice(gfold_job *job, const gfold_advice *advice);

#endif
