#include "compute/solver.h"

#include "core/memory.h"
#include <math.h>

#define SOURCE "compute/solver.cl"

enum {
    PAIRS = GFOLD_SOLVER_PAIRS,
    REJECTIONS_TO_FORGET = 3,
    REJECTIONS_TO_STALL = 16
};

// A step must gain this share of what its slope promises.
static const double SUFFICIENT_DECREASE = 1e-4;

static gfold_buffer *vector_at(gfold_solver *solver, int index) {
    return index < PAIRS ? &solver->history[index] : &solver->slopes;
}

gfold_status gfold_solver_create(gfold_queue *queue, size_t vector_bytes, gfold_solver *solver) {
    *solver = (gfold_solver){0};
    for (int i = 0; i < GFOLD_SOLVER_VECTORS; i++) {
        GFOLD_CHECK(gfold_buffer_upload(queue, NULL, vector_bytes, "the solver", vector_at(solver, i)));
    }
    return GFOLD_OK;
}

void gfold_solver_release(gfold_solver *solver) {
    for (int i = 0; i < GFOLD_SOLVER_VECTORS; i++) {
        gfold_buffer_release(vector_at(solver, i));
    }
}

void gfold_solver_restart(gfold_solver *solver) {
    solver->state = (gfold_solver_state){0};
}

void gfold_solver_refresh(gfold_solver *solver) {
    solver->state.primed = false;
    solver->state.stalled = false;
}

gfold_status gfold_solver_transfer(gfold_queue *from_queue, const gfold_solver *from, gfold_queue *to_queue,
                                   gfold_solver *to) {
    gfold_solver source = *from;
    for (int i = 0; i < GFOLD_SOLVER_VECTORS; i++) {
        GFOLD_CHECK(gfold_buffer_transfer(from_queue, vector_at(&source, i), to_queue, vector_at(to, i)));
    }
    to->state = from->state;
    return GFOLD_OK;
}

static size_t block_count(const gfold_solver *solver) {
    return solver->slopes.bytes / (GFOLD_BLOCK_FLOATS * sizeof(float));
}

// L-BFGS's two loops, on dot products alone. The quasi-Newton step is minus
// scale (p - Σ first[i] z[i]) + Σ second[i] s[i]. The preconditioner is symmetric, so y·p is z·g.
static void two_loops(const gfold_solver_state *state, double first[PAIRS], double second[PAIRS]) {
    for (int i = 0; i < state->pairs; i++) {
        double dot = state->sg[i];
        for (int j = 0; j < i; j++) {
            dot -= first[j] * state->sy[i][j];
        }
        first[i] = dot / state->sy[i][i];
    }
    for (int i = state->pairs - 1; i >= 0; i--) {
        double dot = state->scale * state->zg[i];
        for (int j = 0; j < state->pairs; j++) {
            dot -= state->scale * first[j] * state->zy[GFOLD_MAX(i, j)][GFOLD_MIN(i, j)];
            dot += j > i ? second[j] * state->sy[j][i] : 0;
        }
        second[i] = first[i] - dot / state->sy[i][i];
    }
}

static gfold_status enqueue_trial(gfold_queue *queue, const gfold_solver *solver, const gfold_buffer *point,
                                  float lowest) {
    const gfold_solver_state *state = &solver->state;
    double first[PAIRS] = {0};
    double second[PAIRS] = {0};
    cl_float4 of_steps = {{0}};
    cl_float4 of_changes = {{0}};
    two_loops(state, first, second);
    for (int i = 0; i < PAIRS; i++) {
        of_steps.s[i] = (float)(-state->length * second[i]);
        of_changes.s[i] = (float)(state->length * state->scale * first[i]);
    }
    const gfold_buffer *history = solver->history;
    const size_t blocks = block_count(solver);
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "solver_step", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sweep(queue, kernel, blocks, GFOLD_BLOCK_FLOATS), GFOLD_BUFFER(*point),
                        GFOLD_BUFFER(solver->slopes), GFOLD_BUFFER(history[0]), GFOLD_BUFFER(history[1]),
                        GFOLD_BUFFER(history[2]), GFOLD_UINT(blocks), GFOLD_INT(state->pairs),
                        GFOLD_FLOAT(-state->length * state->scale), GFOLD_STRUCT(of_steps),
                        GFOLD_STRUCT(of_changes), GFOLD_FLOAT(lowest));
}

// Leaves the slopes at `point` in the iterate's gradient, and the trial's pair in its scratch.
static gfold_status evaluate(gfold_queue *queue, gfold_solver *solver, const gfold_function *function,
                             const gfold_iterate *iterate, const gfold_buffer *point) {
    const gfold_buffer *history = solver->history;
    const size_t blocks = block_count(solver);
    gfold_kernel *record = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "solver_record", &record));
    GFOLD_CHECK(function->enqueue(function->self, point, &iterate->gradient, &iterate->scratch));
    GFOLD_CHECK(function->relax(function->self, &iterate->gradient, &iterate->scratch));
    // The oldest pair has made way for the trial, or will for the new pair.
    solver->state.pairs = GFOLD_MIN(solver->state.pairs, PAIRS - 1);
    GFOLD_CHECK(GFOLD_LAUNCH(
        record, gfold_sums_sweep(function->sums, queue, record, blocks, GFOLD_BLOCK_FLOATS),
        GFOLD_BUFFER(iterate->point), GFOLD_BUFFER(solver->slopes), GFOLD_BUFFER(*point),
        GFOLD_BUFFER(iterate->gradient), GFOLD_BUFFER(iterate->scratch), GFOLD_BUFFER(history[0]),
        GFOLD_BUFFER(history[1]), GFOLD_BUFFER(function->sums->partials), GFOLD_UINT(blocks),
        GFOLD_FLOAT(function->stiffness), GFOLD_FLOAT(function->softness)));
    return gfold_sums_read(queue, function->sums);
}

static void exchange(gfold_buffer *first, gfold_buffer *second) {
    const gfold_buffer held = *first;
    *first = *second;
    *second = held;
}

// Makes the trial's pair the newest. Its y is never stored: s·y is the change in s·g.
static void push_pair(gfold_solver *solver, gfold_buffer *pair, const double *dots) {
    gfold_solver_state *state = &solver->state;
    exchange(&solver->history[PAIRS - 1], pair);
    for (int i = PAIRS - 1; i > 0; i--) {
        exchange(&solver->history[i], &solver->history[i - 1]);
        for (int j = i; j > 0; j--) {
            state->sy[i][j] = state->sy[i - 1][j - 1];
            state->zy[i][j] = state->zy[i - 1][j - 1];
        }
    }
    state->pairs++;
    for (size_t i = 0; i < (size_t)state->pairs; i++) {
        state->sy[i][0] = dots[2 * i] - (i == 0 ? dots[GFOLD_SOLVER_OLD_SG] : state->sg[i - 1]);
        state->zy[i][0] = dots[2 * i + 1] - (i == 0 ? dots[GFOLD_SOLVER_OLD_ZG] : state->zg[i - 1]);
    }
    state->scale = state->sy[0][0] / state->zy[0][0];
}

// Takes the evaluation as the current one.
static void accept(gfold_solver *solver, gfold_iterate *iterate, const double *dots, gfold_value at) {
    gfold_solver_state *state = &solver->state;
    const bool curved =
        state->primed && dots[0] > dots[GFOLD_SOLVER_OLD_SG] && dots[1] > dots[GFOLD_SOLVER_OLD_ZG];
    if (curved) {
        push_pair(solver, &iterate->scratch, dots);
    }
    const double *kept = curved ? dots : dots + 2;
    for (size_t i = 0; i < (size_t)state->pairs; i++) {
        state->sg[i] = kept[2 * i];
        state->zg[i] = kept[2 * i + 1];
    }
    exchange(&solver->slopes, &iterate->gradient);
    state->primed = true;
    state->stalled = dots[GFOLD_SOLVER_PG] == 0;
    state->at = at;
    state->length = 1;
    state->rejections = 0;
}

static bool is_hidden(const gfold_solver_state *state, gfold_value at) {
    return fabs(at.value - state->at.value) <= fmax(at.noise, state->at.noise);
}

// Where rounding hides the change in value, the slopes at the two ends of the step still give it.
static double change_of(const gfold_solver_state *state, const double *dots, gfold_value at) {
    return is_hidden(state, at) ? (dots[GFOLD_SOLVER_OLD_SG] + dots[0]) / 2 : at.value - state->at.value;
}

// Across a corner the slopes mislead, so either measure of the change will do.
static bool has_descended(const gfold_solver_state *state, const double *dots, gfold_value at) {
    return fmin(at.value - state->at.value, change_of(state, dots, at)) <
           SUFFICIENT_DECREASE * fmin(dots[GFOLD_SOLVER_OLD_SG], 0);
}

// Shortens the step to the bottom of a parabola, or gives up on a history that leads uphill.
static void reject(gfold_solver_state *state, double slope, double value) {
    state->rejections++;
    state->stalled = state->rejections >= REJECTIONS_TO_STALL;
    if (state->pairs > 0 && (!(slope < 0) || state->rejections >= REJECTIONS_TO_FORGET)) {
        state->pairs = 0;
        state->length = 1;
        return;
    }
    const double bottom = -slope / (2 * (value - state->at.value - slope));
    state->length *= fmin(fmax(bottom, 0.1), 0.5);
}

gfold_status gfold_solver_step(gfold_queue *queue, gfold_solver *solver, const gfold_function *function,
                               gfold_iterate *iterate) {
    gfold_solver_state *state = &solver->state;
    const double *dots = function->sums->totals;
    gfold_buffer *trial = &solver->history[PAIRS - 1];
    if (state->primed) {
        GFOLD_CHECK(enqueue_trial(queue, solver, &iterate->point, function->lowest));
    }
    GFOLD_CHECK(evaluate(queue, solver, function, iterate, state->primed ? trial : &iterate->point));
    const gfold_value at = function->value(function->self);
    const bool finite = isfinite(at.value) && isfinite(dots[GFOLD_SOLVER_PG]);
    if (!state->primed) {
        if (!finite) {
            return GFOLD_FAIL(GFOLD_ERROR_DIVERGED, "the loss or its gradient is not finite at the start; "
                                                    "use smaller strengths or another starting point");
        }
        state->scale = state->scale > 0 ? state->scale : 1 / function->curvature;
    } else if (finite && has_descended(state, dots, at)) {
        exchange(&iterate->point, trial);
        state->level += fmin(change_of(state, dots, at), 0);
    } else {
        reject(state, dots[GFOLD_SOLVER_OLD_SG], at.value);
        return GFOLD_OK;
    }
    state->steepest_gain = dots[GFOLD_SOLVER_PG] / (2 * function->curvature);
    accept(solver, iterate, dots, at);
    return GFOLD_OK;
}
