// Walking a cube of n x n planes a vector at a time. A work-group owns a run of rows, counted through all the
// planes, and its items take turns along each row.
#ifndef IMAGING_ROWS_CL
#define IMAGING_ROWS_CL

#include "compute/inline.cl"
#include "compute/sums.cl"
#include "compute/unaligned.cl"

DECLARE_UNALIGNED(floatv);

// The pixels (m, l), (m, l + 1), ... of one plane.
typedef struct {
    int n, plane, m, l;
    bool inner; // they and their eight neighbours all lie in the plane, so nothing needs checking
} position;

// In the CPU form a group is one item, and OUTLINED functions may not ask.
#define FIRST_IN_ROW (CPU_FORM ? 0 : get_local_id(0) * VECTOR_WIDTH)
#define STEP_IN_ROW (CPU_FORM ? VECTOR_WIDTH : get_local_size(0) * VECTOR_WIDTH)

// Runs a statement for each of this work-item's positions in a run of rows, which it calls `at`. On a CPU the
// statement is compiled once for the inner positions and once for the others.
#define FOR_POSITIONS(rows, n, statement)                                                                    \
    for (uint row = (rows).first, end = (rows).end; row < end; row++) {                                      \
        const int plane = row / (n), m = row % (n);                                                          \
        const int inner_end = CPU_FORM && m > 0 && m < (n)-1 ? (n)-VECTOR_WIDTH : 0;                         \
        for (int l = FIRST_IN_ROW; l < (n); l += STEP_IN_ROW) {                                              \
            for (; l > 0 && l < inner_end; l += VECTOR_WIDTH) {                                              \
                const position at = {(n), plane, m, l, true};                                                \
                statement;                                                                                   \
            }                                                                                                \
            const position at = {(n), plane, m, l, false};                                                   \
            statement;                                                                                       \
        }                                                                                                    \
    }
#define FOR_OWN_POSITIONS(n, planes, statement) FOR_POSITIONS(own_run((n) * (planes)), n, statement)

INLINE long offset_of(position at) {
    return ((long)at.plane * at.n + at.m) * at.n + at.l;
}

// A new one, since Mesa 22 lets a change to a struct argument reach the caller.
INLINE position in_plane(position at, int plane) {
    return (position){at.n, plane, at.m, at.l, at.inner};
}

// The pixels `north` rows and `east` columns from a position; 0 beyond the plane's edge.
INLINE floatv pixels_near(__global const float *cube, position at, int north, int east) {
    const long first = offset_of(at) + (long)north * at.n + east;
    const int m = at.m + north, l = at.l + east;
    if (at.inner || (m >= 0 && m < at.n && l >= 0 && l + VECTOR_WIDTH <= at.n)) {
        return UNALIGNED(floatv, cube + first);
    }
    float pixels[VECTOR_WIDTH];
#pragma nounroll
    for (int lane = 0; lane < VECTOR_WIDTH; lane++) {
        pixels[lane] = m >= 0 && m < at.n && l + lane >= 0 && l + lane < at.n ? cube[first + lane] : 0.0f;
    }
    return load_v(pixels);
}

INLINE floatv pixels_at(__global const float *cube, position at) {
    return pixels_near(cube, at, 0, 0);
}

INLINE void store_pixels(floatv value, __global float *cube, position at) {
    if (at.inner || at.l + VECTOR_WIDTH <= at.n) {
        store_v(value, cube + offset_of(at));
        return;
    }
    float pixels[VECTOR_WIDTH];
    store_v(value, pixels);
#pragma nounroll
    for (int lane = 0; lane < at.n - at.l; lane++) {
        cube[offset_of(at) + lane] = pixels[lane];
    }
}

// `value` in the lanes whose pixel has m from `south` up to `north` and l from `west` up to `east`, else 0.
// Inner positions are taken to be within.
INLINE floatv within(floatv value, position at, int south, int north, int west, int east) {
    if (at.inner) {
        return value;
    }
    const intv l = at.l + lane_numbers();
    return l >= west && l < (at.m >= south && at.m < north ? east : 0) ? value : (floatv)(0.0f);
}

#endif
