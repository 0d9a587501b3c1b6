// First-order optimizers, as PyTorch defines them.
#ifndef GFOLD_COMPUTE_OPTIMIZER_H
#define GFOLD_COMPUTE_OPTIMIZER_H

#include "device/kernel.h"

typedef enum gfold_optimizer_method {
    GFOLD_OPTIMIZER_SGD = 0,     // momentum 0.9
    GFOLD_OPTIMIZER_RMSPROP = 1, // decay 0.99, momentum 0.1, epsilon 1e-8
    GFOLD_OPTIMIZER_ADAM = 2,    // betas 0.9 and 0.999, epsilon 1e-8
    GFOLD_OPTIMIZER_ADAMAX = 3   // the same
} gfold_optimizer_method;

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

// As in cl/compute/optimizer.cl, whose optimizer_update each model applies in a kernel of its own.
typedef struct gfold_optimizer_rule {
    cl_int method;
    cl_float rate;       // with the first moment's bias correction
    cl_float correction; // of the root of the second moment
} gfold_optimizer_rule;

// Counts a step, and gives its rule.
gfold_optimizer_rule gfold_optimizer_advance(gfold_optimizer *optimizer, double learning_rate);

#endif
