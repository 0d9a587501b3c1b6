// The host's side of cl/compute/sums.cl. Several kernels fill different slots, and one read fetches them all.
#ifndef GFOLD_COMPUTE_SUMS_H
#define GFOLD_COMPUTE_SUMS_H

#include "cl/compute/shared.h"
#include "compute/split/parts.h"
#include "device/kernel.h"

// A total may be off by this share of the summed sizes of its terms.
#define GFOLD_SUM_ROUNDING 5e-6
#define GFOLD_SWEEP_GROUPS 512
#define GFOLD_SUMS_BYTES (sizeof(float) * GFOLD_SWEEP_GROUPS * GFOLD_SUM_SLOTS)

// The range for a kernel whose work-groups share out `count` things, each about as much work as `floats`
// floats of an element-wise kernel. It depends only on these sizes, the kernel form and whether the queue is
// batched.
gfold_range gfold_sweep(const gfold_queue *queue, const gfold_kernel *kernel, size_t count, size_t floats);

// Held by value; a zeroed one may be released. Each slot must always be written through the same range.
typedef struct gfold_sums {
    gfold_buffer partials;
    float *fetched;
    size_t groups; // the most that have written
    double totals[GFOLD_SUM_SLOTS];
    // For a fit on several devices: the part that it is, if all read their sums at once, or what the others
    // added.
    gfold_part part;
    double elsewhere[GFOLD_SUM_SLOTS];
} gfold_sums;

gfold_status gfold_sums_create(gfold_queue *queue, gfold_sums *sums);
void gfold_sums_release(gfold_sums *sums);

// gfold_sweep, for a kernel that writes to `sums`.
gfold_range gfold_sums_sweep(gfold_sums *sums, const gfold_queue *queue, const gfold_kernel *kernel,
                             size_t count, size_t floats);

// Waits for the queue and fills `totals`.
gfold_status gfold_sums_read(gfold_queue *queue, gfold_sums *sums);

#endif
