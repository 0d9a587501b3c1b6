// When to stop a descent. The gap to the minimum of a convex function falls about as 1 / k² in k evaluations,
// so what the last third of them gained is a little more than what remains.
#ifndef GFOLD_COMPUTE_CONVERGENCE_H
#define GFOLD_COMPUTE_CONVERGENCE_H

#include "core/memory.h"
#include <math.h>

// Held by value; a zeroed one is empty.
typedef struct gfold_convergence {
    double *lowest; // the lowest value up to each evaluation
    size_t count, capacity;
    size_t head_start; // the evaluations that the starting point is worth
} gfold_convergence;

// Starts a descent from where the last one ended. What is left there moves as slowly as it did late in the
// longest descent before, so this one is judged as if it continued that.
static inline void gfold_convergence_continue(gfold_convergence *record) {
    record->head_start = GFOLD_MAX(record->head_start, record->count);
    record->count = 0;
}

static inline gfold_status gfold_convergence_add(gfold_convergence *record, double value) {
    GFOLD_CHECK(GFOLD_RESERVE(record->lowest, record->capacity, record->count + 1));
    record->lowest[record->count] =
        record->count > 0 ? GFOLD_MIN(value, record->lowest[record->count - 1]) : value;
    record->count++;
    return GFOLD_OK;
}

// What the last `window` evaluations gained; infinite until there have been more than that.
static inline double gfold_convergence_gain(const gfold_convergence *record, size_t window) {
    return record->count > window
               ? record->lowest[record->count - 1 - window] - record->lowest[record->count - 1]
               : INFINITY;
}

// Whether `value`, the latest, is within `allowed` of the lowest, and the last third of the evaluations, or
// the last `least_window` if that is more, gained no more than that.
static inline bool gfold_convergence_reached(const gfold_convergence *record, double value, double allowed,
                                             size_t least_window) {
    const size_t window = GFOLD_MAX((record->head_start + record->count) / 3, least_window);
    return gfold_convergence_gain(record, window) <= allowed &&
           value - record->lowest[record->count - 1] <= allowed;
}

static inline void gfold_convergence_release(gfold_convergence *record) {
    free(record->lowest);
    *record = (gfold_convergence){0};
}

#endif
