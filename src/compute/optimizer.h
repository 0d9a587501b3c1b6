// First-order optimizers, as PyTorch defines them.
#ifndef GFOLD_COMPUTE_OPTIMIZER_H
#define GFOLD_COMPUTE_OPTIMIZER_H

#include "cl/compute/shared.h"
#include "device/kernel.h"

// Held by value; a zeroed one may be released.
typedef struct gfold_optimizer {
    gfold_optimizer_method method;
    size_t count; // of parameters
    int64_t steps;
    gfold_buffer moments; // the first for every parameter, then the second
} gfold_optimizer;

// The device memory that one for `count` parameters holds.
size_t gfold_optimizer_bytes(size_t count);

gfold_status gfold_optimizer_create(gfold_queue *queue, gfold_optimizer_method method, size_t count,
                                    gfold_optimizer *optimizer);
void gfold_optimizer_release(gfold_optimizer *optimizer);

// Forgets the steps taken.
gfold_status gfold_optimizer_reset(gfold_queue *queue, gfold_optimizer *optimizer);

// Counts a step, and gives its rule.
gfold_optimizer_rule gfold_optimizer_advance(gfold_optimizer *optimizer, double learning_rate);

#endif
