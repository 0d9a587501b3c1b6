// Minimises a smooth convex function over x >= lowest by projected, preconditioned L-BFGS.
//
// The preconditioner is D (1 - R) D on the variables that are free to move, where the function supplies R and
// D is diagonal. It is applied once to each gradient, and the history holds differences of the results, so an
// evaluation costs one application, two passes over the vectors and one read of a few sums.
#ifndef GFOLD_COMPUTE_SOLVER_H
#define GFOLD_COMPUTE_SOLVER_H

#include "compute/sums.h"

// Vectors of one size, padded with zeros to whole blocks. Between steps only `point` holds anything, and a
// step may exchange any of these buffers for one of the solver's.
typedef struct gfold_iterate {
    gfold_buffer point, gradient, scratch;
} gfold_iterate;

typedef struct gfold_value {
    double value;
    double noise; // what rounding may have changed it by
} gfold_value;

typedef struct gfold_function {
    void *self;
    gfold_sums *sums;
    // Enqueues the sums at a point, and the gradient there as `projected` in cl/compute/bound.cl leaves it.
    // Both vectors may be used along the way.
    gfold_status (*enqueue)(void *self, const gfold_buffer *point, const gfold_buffer *gradient,
                            const gfold_buffer *scratch);
    // The function's value, once the sums have been read.
    gfold_value (*value)(void *self);
    // Enqueues result = R vector, for a symmetric R with eigenvalues in [0, 1).
    gfold_status (*relax)(void *self, const gfold_buffer *vector, const gfold_buffer *result);
    // The Hessian is taken to be about `curvature` over the preconditioner, with
    // 1 / D² = 1 + stiffness / (|x| + softness).
    double curvature, stiffness, softness;
    float lowest; // 0, or -FLT_MAX for no bound
} gfold_function;

// What the solver knows, apart from its vectors. Pairs are numbered from the newest; y is the change in the
// projected gradient g, and z the change in the preconditioned gradient p.
typedef struct gfold_solver_state {
    bool primed;  // the value, g and p are those of the current point
    bool stalled; // no step lowers the value, within single precision
    int pairs;
    int rejections; // in a row
    gfold_value at; // the current point
    // Falls by what each step gains, even where that is too little for the value to show.
    double level;
    double steepest_gain; // what a step along p would gain, if the function had its stated curvature
    double scale;         // of the first guess at the inverse Hessian; 0 until there is one
    double length;        // of the next step, as a share of the full one
    double sg[GFOLD_SOLVER_PAIRS], zg[GFOLD_SOLVER_PAIRS];
    double sy[GFOLD_SOLVER_PAIRS][GFOLD_SOLVER_PAIRS]; // [i][j] is s[i]·y[j], for i >= j
    double zy[GFOLD_SOLVER_PAIRS][GFOLD_SOLVER_PAIRS];
} gfold_solver_state;

// Held by value; a zeroed one may be released.
typedef struct gfold_solver {
    gfold_solver_state state;
    gfold_buffer slopes;
    gfold_buffer history[GFOLD_SOLVER_PAIRS]; // during a step, the last holds the trial point
} gfold_solver;

// The vectors that a solver holds.
#define GFOLD_SOLVER_VECTORS (1 + GFOLD_SOLVER_PAIRS)

gfold_status gfold_solver_create(gfold_queue *queue, size_t vector_bytes, gfold_solver *solver);
void gfold_solver_release(gfold_solver *solver);

// Forgets everything, for a new function or point.
void gfold_solver_restart(gfold_solver *solver);
// Keeps the history but evaluates the point again, for a function that has changed a little.
void gfold_solver_refresh(gfold_solver *solver);

// Makes one evaluation, and moves the point if that lowered the value.
gfold_status gfold_solver_step(gfold_queue *queue, gfold_solver *solver, const gfold_function *function,
                               gfold_iterate *iterate);

// Copies a solver's state to one of the same size on another device.
gfold_status gfold_solver_transfer(gfold_queue *from_queue, const gfold_solver *from, gfold_queue *to_queue,
                                   gfold_solver *to);

#endif
