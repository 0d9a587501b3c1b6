// The vector work of src/compute/solver.c. Every array is flat, and a work-group owns one run of them all.
//
// A pair of the history is a step s and the change z that it made in the preconditioned gradient. Each is
// rounded to the upper 16 bits of a float and the two share a word, which halves the solver's memory traffic.
#include "compute/sums.cl"

// As in src/compute/solver.h.
#define PAIRS 4

static inline intv pack_pair(floatv step, floatv change) {
    return ((as_intv(step) + 0x8000) & ~0xffff) | ((as_intv(change) + 0x8000) >> 16 & 0xffff);
}

static inline floatv step_of(intv pair) {
    return as_floatv(pair & ~0xffff);
}

static inline floatv change_of(intv pair) {
    return as_floatv(pair << 16);
}

// The root of the diagonal preconditioner, for an added curvature of stiffness / (x + softness).
static inline floatv damping(floatv x, float stiffness, float softness) {
    return stiffness > 0.0f ? sqrt((x + softness) / (x + softness + stiffness)) : (floatv)(1.0f);
}

// trial = max(x + along p + Σ (of_steps[i] s[i] + of_changes[i] z[i]), 0), except where p is 0: held there.
__kernel void solver_step(__global const float *point, __global const float *direction,
                          __global const int *pair0, __global const int *pair1, __global const int *pair2,
                          __global const int *pair3, __global float *trial, uint blocks, int pairs,
                          float along, float4 of_steps, float4 of_changes) {
    __global const int *history[PAIRS] = {pair0, pair1, pair2, pair3};
    const float steps[PAIRS] = {of_steps.x, of_steps.y, of_steps.z, of_steps.w};
    const float changes[PAIRS] = {of_changes.x, of_changes.y, of_changes.z, of_changes.w};
    FOR_OWN_VECTORS(i, blocks) {
        const floatv x = load_v(point + i), p = load_v(direction + i);
        floatv move = along * p;
#pragma unroll
        for (int age = 0; age < PAIRS; age++) {
            if (age < pairs) {
                const intv pair = load_v(history[age] + i);
                move += steps[age] * step_of(pair) + changes[age] * change_of(pair);
            }
        }
        const floatv moved = p == 0.0f ? x : x + move;
        store_v(moved > 0.0f ? moved : (floatv)(0.0f), trial + i);
    }
}

// Zeroes the gradient where it pushes against the bound. With stiffness, also writes damped = D g.
__kernel void solver_project(__global const float *point, __global float *gradient, __global float *damped,
                             uint blocks, float stiffness, float softness) {
    FOR_OWN_VECTORS(i, blocks) {
        const floatv x = load_v(point + i), g = load_v(gradient + i);
        const floatv projected = x > 0.0f || g < 0.0f ? g : (floatv)(0.0f);
        store_v(projected, gradient + i);
        if (stiffness > 0.0f) {
            store_v(projected * damping(x, stiffness, softness), damped + i);
        }
    }
}

// `direction` arrives as R D g and leaves as p = D (D g - R D g), or 0 where g is. Writes the trial's pair,
// and sums s·g and z·g for it and for each older one, then its own two with the old gradient, then p·g.
__kernel void solver_record(__global const float *old_point, __global const float *old_gradient,
                            __global const float *old_direction, __global const float *point,
                            __global const float *gradient, __global float *direction,
                            __global const int *pair0, __global const int *pair1, __global const int *pair2,
                            __global int *new_pair, __global float *sums, uint blocks, int pairs,
                            float stiffness, float softness) {
    __local float scratch[GROUP_LIMIT];
    __global const int *history[PAIRS - 1] = {pair0, pair1, pair2};
    floatv dots[2 * PAIRS + 3];
#pragma unroll
    for (int dot = 0; dot < 2 * PAIRS + 3; dot++) {
        dots[dot] = 0.0f;
    }
    FOR_OWN_VECTORS(i, blocks) {
        const floatv x = load_v(point + i), g = load_v(gradient + i), old_g = load_v(old_gradient + i);
        const floatv damp = damping(x, stiffness, softness);
        const floatv p = g == 0.0f ? (floatv)(0.0f) : damp * (damp * g - load_v(direction + i));
        const intv made = pack_pair(x - load_v(old_point + i), p - load_v(old_direction + i));
        store_v(p, direction + i);
        store_v(made, new_pair + i);
#pragma unroll
        for (int age = 0; age < PAIRS; age++) {
            if (age <= pairs) {
                const intv pair = age == 0 ? made : load_v(history[age - 1] + i);
                dots[2 * age] += step_of(pair) * g;
                dots[2 * age + 1] += change_of(pair) * g;
            }
        }
        dots[2 * PAIRS] += step_of(made) * old_g;
        dots[2 * PAIRS + 1] += change_of(made) * old_g;
        dots[2 * PAIRS + 2] += p * g;
    }
    float totals[2 * PAIRS + 3];
#pragma unroll
    for (int dot = 0; dot < 2 * PAIRS + 3; dot++) {
        totals[dot] = sum_lanes(dots[dot]);
    }
    store_sums(totals, 2 * PAIRS + 3, scratch, sums, 0);
}
