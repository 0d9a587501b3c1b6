// The clock, and reporting to an observer. Inline, since both libraries use them.
#ifndef GFOLD_CORE_PROGRESS_H
#define GFOLD_CORE_PROGRESS_H

#include <gridfold/observer.h>
#include <time.h>

// Monotonic, from an arbitrary start.
static inline double gfold_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// GFOLD_ERROR_CANCELLED if the observer asks to stop.
static inline gfold_status gfold_report(const gfold_observer *observer, gfold_progress progress) {
    if (observer != NULL && observer->progress != NULL && !observer->progress(observer->user, &progress)) {
        return GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "cancelled at %s %lld", progress.unit,
                          (long long)progress.done);
    }
    return GFOLD_OK;
}

#endif
