// How many tasks a device runs at once: the number doubles for as long as throughput grows with it.
#ifndef GFOLD_TUNE_CONCURRENCY_H
#define GFOLD_TUNE_CONCURRENCY_H

#include "device/batch/batch.h"

#define GFOLD_MAX_JOBS GFOLD_BATCH_MOST_MEMBERS

// A device's running totals at one moment.
typedef struct gfold_concurrency_reading {
    double seconds, compile_seconds;
    int64_t steps;
    int running; // tasks
} gfold_concurrency_reading;

typedef struct gfold_concurrency {
    int jobs, most;
    int best_jobs;
    double best_rate;
    gfold_concurrency_reading window; // at the start of the current measurement
} gfold_concurrency;

// `requested` may be GFOLD_AUTO; `affordable` is what fits in memory, at least 1.
gfold_concurrency gfold_concurrency_start(const gfold_device_info *device, int requested, size_t affordable);

// True if `jobs` changed.
bool gfold_concurrency_update(gfold_concurrency *concurrency, gfold_concurrency_reading now);

#endif
