// The devices of a split, and how its work is cut among them.
#ifndef GFOLD_COMPUTE_SPLIT_SPLIT_H
#define GFOLD_COMPUTE_SPLIT_SPLIT_H

#include "core/references.h"
#include "device/context.h"
#include <gridfold/split.h>
#include <pthread.h>

// A part that takes less than this is mostly launches and waits, which no other device can take over.
#define GFOLD_SPLIT_LEAST_SECONDS 5e-4

struct gfold_split {
    gfold_references references;
    size_t count;
    gfold_context *contexts[GFOLD_MAX_SPLIT]; // by falling speed, without those of no share
    double speeds[GFOLD_MAX_SPLIT];           // as a first guess, unless they were given
    bool given, alike;                        // the second if they are all one kind of device

    pthread_mutex_t lock;
    double work[GFOLD_MAX_SPLIT];
};

gfold_split *gfold_split_retain(gfold_split *split);

// Part i gets the items from ends[i - 1], or 0, up to ends[i].
typedef struct gfold_cut {
    size_t count; // of the parts up to the last that has any
    size_t ends[GFOLD_MAX_SPLIT];
} gfold_cut;

// The cut with which the slowest part ends soonest. The first always gets an item.
gfold_cut gfold_cut_by(const double *speeds, size_t count, size_t items);

static inline size_t gfold_cut_first(const gfold_cut *cut, size_t part) {
    return part > 0 ? cut->ends[part - 1] : 0;
}

static inline size_t gfold_cut_size(const gfold_cut *cut, size_t part) {
    return cut->ends[part] - gfold_cut_first(cut, part);
}

// Counts a cut towards gfold_split_share.
void gfold_split_record(gfold_split *split, const gfold_cut *cut);

// The time that all its devices have spent compiling, during which no timing says anything.
double gfold_split_compile_seconds(const gfold_split *split);

#endif
