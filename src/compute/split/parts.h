// Running the parts of one fit at once, each in its own thread, since a driver may work in the thread that
// calls it.
#ifndef GFOLD_COMPUTE_SPLIT_PARTS_H
#define GFOLD_COMPUTE_SPLIT_PARTS_H

#include <gridfold/split.h>

typedef struct gfold_parts gfold_parts;

// One of them. A zeroed one stands for a fit that is whole, for which the calls that meet do nothing.
typedef struct gfold_part {
    gfold_parts *parts;
    size_t index;
} gfold_part;

gfold_status gfold_parts_create(size_t count, gfold_parts **parts);
void gfold_parts_destroy(gfold_parts *parts);

// Calls `work` for each index and waits for them all. The first runs in the caller's thread. It gives the
// first failure.
typedef gfold_status gfold_part_work(void *arguments, size_t index);
gfold_status gfold_parts_run(gfold_parts *parts, gfold_part_work *work, void *arguments);

// Within a run: fails once any part has, so that long work can end early.
gfold_status gfold_parts_check(gfold_parts *parts);

// Within a run, every part makes the same of these calls in the same order, and they fail like that one.
// The first waits for the others.
gfold_status gfold_part_meet(gfold_part part);
// Gives each the sum of all their values, with the same bits.
gfold_status gfold_part_sum(gfold_part part, double *values, size_t count);

#endif
