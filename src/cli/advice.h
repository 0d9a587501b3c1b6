// What `advise` found, and printing it.
#ifndef GFOLD_CLI_ADVICE_H
#define GFOLD_CLI_ADVICE_H

#include "cli/run.h"
#include "cli/verdict.h"

typedef struct cli_advice {
    size_t trial_count;
    cli_trial trials[CLI_MAX_DEVICES];
    // Unless a trial finished a task, only the limit on its steps is known, and the time is an upper bound.
    int64_t finished_tasks, finished_steps, step_limit;
    cli_job_size job;
    cli_verdict verdict;
} cli_advice;

gfold_status cli_print_advice(cli_run *run, const cli_advice *advice);

#endif
