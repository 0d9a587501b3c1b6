// A team works on one site: a work-group of scalars in the GPU form, one work-item with vectors in the CPU
// form.
#ifndef SDM_TEAM_CL
#define SDM_TEAM_CL

#include "compute/inline.cl"
#include "compute/vector.cl"
#include "sdm/shared.h"

// A program that serves one family alone leaves out the code of the others.
#ifdef ONLY_FAMILY
#define FAMILY_OF(chunk) ONLY_FAMILY
#else
#define FAMILY_OF(chunk) (chunk).family
#endif

#if CPU_FORM
#define TEAM_RANK 0u
#define TEAM_SIZE 1u
#define TEAM_LIMIT 1
#define team_sync()
#else
#define TEAM_RANK ((uint)get_local_id(0))
#define TEAM_SIZE ((uint)get_local_size(0))
#define TEAM_LIMIT GROUP_LIMIT
#define team_sync() barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE)
#endif

// Never true, since a CPU launches no spare teams. But unless a kernel has an exit that depends on the
// work-item, PoCL 7.1 restructures its loops, and one of ours then ran once too often.
#define TEAM_IS_BEYOND(count) (CPU_FORM && get_global_id(0) >= (count))

// Every row is padded to whole vectors, so these addresses are aligned. PoCL splits a vstore in two, and a
// load of what was just stored then stalls.
#define load_row(address) (*(const __global floatv *)(address))
#define store_row(value, address) (*(__global floatv *)(address) = (value))

// What a heavy work-item owns of a row: a cache line on a CPU, so that no two cores write to one.
#define RUN (CPU_FORM ? (uint)GFOLD_SDM_PADDING : 1u)
#define RUN_VECTORS (RUN / VECTOR_WIDTH)

// Shares out the elements below `count` among the team, one at a time or a vector at a time.
#define TEAM_FOR(index, count) for (uint index = TEAM_RANK; index < (count); index += TEAM_SIZE)
#define TEAM_FOR_VECTORS(index, count)                                                                       \
    for (uint index = TEAM_RANK * VECTOR_WIDTH; index < (count); index += TEAM_SIZE * VECTOR_WIDTH)

// Eight sums over the team, or eight maxima, in a fixed order. Every member calls it and gets the result, and
// afterwards sees what the others wrote before. `shared` holds TEAM_LIMIT values.
TEAMWORK float8 team_reduce(float8 value, bool largest, __local float8 *shared) {
#if !CPU_FORM
    shared[TEAM_RANK] = value;
    team_sync();
    // Two short serial stages take fewer barriers than a tree.
    const uint leaders = min(TEAM_SIZE, 8u);
    if (TEAM_RANK < leaders) {
        for (uint other = TEAM_RANK + leaders; other < TEAM_SIZE; other += leaders) {
            value = largest ? fmax(value, shared[other]) : value + shared[other];
        }
        shared[TEAM_RANK] = value;
    }
    team_sync();
    value = shared[0];
    for (uint other = 1; other < leaders; other++) {
        value = largest ? fmax(value, shared[other]) : value + shared[other];
    }
    team_sync();
#endif
    return value;
}

TEAMWORK float8 team_sum(float8 value, __local float8 *shared) {
    return team_reduce(value, false, shared);
}

// The sum of the lanes of each of eight vectors.
static inline float8 sum_lanes_of_eight(const floatv *vectors) {
#if VECTOR_WIDTH == 8
#define ADD_PAIRS(a, b) ((float8)((a).even, (b).even) + (float8)((a).odd, (b).odd))
    const float8 first = ADD_PAIRS(vectors[0], vectors[1]), second = ADD_PAIRS(vectors[2], vectors[3]);
    const float8 third = ADD_PAIRS(vectors[4], vectors[5]), fourth = ADD_PAIRS(vectors[6], vectors[7]);
    const float8 low = ADD_PAIRS(first, second), high = ADD_PAIRS(third, fourth);
    return ADD_PAIRS(low, high);
#else
    return (float8)(sum_lanes(vectors[0]), sum_lanes(vectors[1]), sum_lanes(vectors[2]),
                    sum_lanes(vectors[3]), sum_lanes(vectors[4]), sum_lanes(vectors[5]),
                    sum_lanes(vectors[6]), sum_lanes(vectors[7]));
#endif
}

static inline void add_v(floatv value, __global float *sum) {
    store_row(load_row(sum) + value, sum);
}

// 2^x for x up to 127, to 2 ulp and never below 2^-126. It is shorter than exp_v, for the loops over samples.
static inline floatv exp2_v(floatv x) {
#if VECTOR_WIDTH == 1
    return exp2(x);
#else
    // Adding 1.5 * 2^23 + 127 leaves the exponent's field in the low bits. The polynomial is minimax on |f|
    // <= 1/2.
    x = x < -126.0f ? (floatv)(-126.0f) : x;
    const floatv shifted = x + 12583039.0f, f = x - (shifted - 12583039.0f), square = f * f;
    const floatv high = (1.3276472e-3f * f + 9.6755413e-3f) * square + (5.5507133e-2f * f + 0.24022120f);
    return (high * square + (0.69314697f * f + 1.0000001f)) * as_floatv(as_intv(shifted) << 23);
#endif
}

// These keep a NaN in `x`, so that a diverged fit shows.
static inline floatv at_least(floatv x, float bound) {
    return x < bound ? (floatv)(bound) : x;
}

static inline floatv at_most(floatv x, float bound) {
    return x > bound ? (floatv)(bound) : x;
}

static inline floatv magnitude(floatv x) {
    return as_floatv(as_intv(x) & 0x7fffffff);
}

static inline floatv sign_of(floatv x) {
    return x > 0.0f ? (floatv)(1.0f) : x < 0.0f ? (floatv)(-1.0f) : (floatv)(0.0f);
}

static inline float largest_lane(floatv value) {
    float lanes[VECTOR_WIDTH];
    store_v(value, lanes);
    float largest = lanes[0];
    for (int lane = 1; lane < VECTOR_WIDTH; lane++) {
        largest = lanes[lane] > largest ? lanes[lane] : largest;
    }
    return largest;
}

// Turns `count` log weights into weights that add up to 1, with zeros up to a whole vector and in place of
// negligible ones. Gives the log of their mean and the sum of their squares.
OUTLINED_TEAMWORK float2 normalise_weights(__global float *weights, uint count, __local float8 *shared) {
    floatv largest = -FLT_MAX;
    TEAM_FOR_VECTORS(m, count) {
        const floatv value = load_row(weights + m);
        largest = lane_numbers() < (int)(count - m) && value > largest ? value : largest;
    }
    const float peak = team_reduce((float8)(largest_lane(largest)), true, shared).s0;
    floatv sum = 0.0f, squares = 0.0f;
    TEAM_FOR_VECTORS(m, count) {
        const floatv below = load_row(weights + m) - peak;
        const floatv weight =
            lane_numbers() >= (int)(count - m) || below < -16.0f ? (floatv)(0.0f) : exp_v(below);
        store_row(weight, weights + m);
        sum += weight;
        squares += weight * weight;
    }
    const float8 totals = team_sum((float8)(sum_lanes(sum), sum_lanes(squares), 0, 0, 0, 0, 0, 0), shared);
    TEAM_FOR_VECTORS(m, count) {
        store_row(load_row(weights + m) / totals.s0, weights + m);
    }
    team_sync();
    // log_v would hide a NaN.
    const float log_mean = largest_lane(log_v((floatv)(totals.s0 / count))) + 0.0f * totals.s0;
    return (float2)(peak + log_mean, totals.s1 / (totals.s0 * totals.s0));
}

#endif
