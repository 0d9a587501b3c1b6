// The vector work of src/compute/solver.c. Every array is flat, and a work-group owns one run of them all.
//
// The solver is bound by memory traffic, so it keeps its vectors two to a word, each rounded to the upper 16
// bits of a float: the slopes are the projected gradient g and the preconditioned gradient p, and a pair of
// the history is a step s and the change z that it made in p. Each result is written over something just
// read, which saves a CPU from fetching other memory only to overwrite it.
#include "compute/bound.cl"
#include "compute/sums.cl"

// The arrays are padded and aligned, and a plain access keeps a vector whole where vload and vstore may not.
#define FLOATS(array) (*(__global floatv *)((array) + i))
#define WORDS(array) (*(__global intv *)((array) + i))

static inline intv pack(floatv first, floatv second) {
    return ((as_intv(first) + 0x8000) & ~0xffff) | ((as_intv(second) + 0x8000) >> 16 & 0xffff);
}

static inline floatv first_of(intv words) {
    return as_floatv(words & ~0xffff);
}

static inline floatv second_of(intv words) {
    return as_floatv(words << 16);
}

// trial = max(x + along p + Σ (of_steps[i] s[i] + of_changes[i] z[i]), lowest), except where p is 0: held
// there. The trial takes the place of the oldest pair, which is not needed again.
__kernel void solver_step(__global const float *point, __global const int *slopes, __global const int *pair0,
                          __global const int *pair1, __global int *pair2, uint blocks, int pairs, float along,
                          float4 of_steps, float4 of_changes, float lowest) {
    __global const int *history[GFOLD_SOLVER_PAIRS] = {pair0, pair1, pair2};
    const float steps[GFOLD_SOLVER_PAIRS] = {of_steps.x, of_steps.y, of_steps.z};
    const float changes[GFOLD_SOLVER_PAIRS] = {of_changes.x, of_changes.y, of_changes.z};
    FOR_VECTORS(i, own_run_from_end(blocks)) {
        const floatv x = FLOATS(point), p = second_of(WORDS(slopes));
        floatv move = along * p;
#pragma unroll
        for (int age = 0; age < GFOLD_SOLVER_PAIRS; age++) {
            if (age < pairs) {
                const intv pair = WORDS(history[age]);
                move += steps[age] * first_of(pair) + changes[age] * second_of(pair);
            }
        }
        const floatv moved = p == 0.0f ? x : x + move;
        WORDS(pair2) = as_intv(moved > lowest ? moved : (floatv)(lowest));
    }
}

#define RECORD_ARRAYS                                                                                        \
    __global const float *old_point, __global const int *old_slopes, __global const float *point,            \
        __global int *slopes, __global int *relaxed, __global const int *pair0, __global const int *pair1

INLINE void record(RECORD_ARRAYS, uint blocks, bool damped, float stiffness, float softness, floatv *dots) {
    FOR_VECTORS(i, own_run(blocks)) {
        const floatv x = FLOATS(point), given = as_floatv(WORDS(slopes));
        const floatv damp = damping(x, damped, stiffness, softness);
        const intv before = WORDS(old_slopes);
        const intv after =
            pack(given / damp, given == 0.0f ? (floatv)(0.0f) : damp * (given - as_floatv(WORDS(relaxed))));
        const intv made = pack(x - FLOATS(old_point), second_of(after) - second_of(before));
        const intv pairs[GFOLD_SOLVER_PAIRS] = {made, WORDS(pair0), WORDS(pair1)};
        const floatv g = first_of(after);
#pragma unroll
        for (int age = 0; age < GFOLD_SOLVER_PAIRS; age++) {
            dots[2 * age] += first_of(pairs[age]) * g;
            dots[2 * age + 1] += second_of(pairs[age]) * g;
        }
        dots[GFOLD_SOLVER_OLD_SG] += first_of(made) * first_of(before);
        dots[GFOLD_SOLVER_OLD_ZG] += second_of(made) * first_of(before);
        dots[GFOLD_SOLVER_PG] += second_of(after) * g;
        WORDS(slopes) = after;
        WORDS(relaxed) = made;
    }
}

// `slopes` arrives as the floats D g, and `relaxed` is R D g. Writes the slopes at `point`, with p = D (D g -
// R D g) or 0 where g is, and over `relaxed` the pair that leads there. Sums s·g and z·g for that pair and
// for each older one, in use or not, then the new pair's two with the old g, then p·g.
__kernel void solver_record(RECORD_ARRAYS, __global float *sums, uint blocks, float stiffness,
                            float softness) {
    __local float scratch[GFOLD_SOLVER_SLOTS * GROUP_LIMIT];
    floatv dots[GFOLD_SOLVER_SLOTS];
#pragma unroll
    for (int dot = 0; dot < GFOLD_SOLVER_SLOTS; dot++) {
        dots[dot] = 0.0f;
    }
    WITH_CONSTANT(damped, stiffness > 0.0f,
                  record(old_point, old_slopes, point, slopes, relaxed, pair0, pair1, blocks, damped,
                         stiffness, softness, dots));
    float totals[GFOLD_SOLVER_SLOTS];
#pragma unroll
    for (int dot = 0; dot < GFOLD_SOLVER_SLOTS; dot++) {
        totals[dot] = sum_lanes(dots[dot]);
    }
    store_sums(totals, GFOLD_SOLVER_SLOTS, scratch, sums, 0);
}
