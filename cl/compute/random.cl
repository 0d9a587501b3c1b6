// Counter-based random numbers: a draw is a function of its key (gfold_random_key) and its counter alone, so
// it does not depend on which work-item makes it.
#ifndef COMPUTE_RANDOM_CL
#define COMPUTE_RANDOM_CL

#include "Random123/philox.h"
#include "compute/inline.cl"
#include "compute/vector.cl"

static inline uint4 random_bits(ulong key, uint4 counter) {
    const philox4x32_key_t philox_key = {{(uint)key, (uint)(key >> 32)}};
    const philox4x32_ctr_t philox_counter = {{counter.x, counter.y, counter.z, counter.w}};
    const philox4x32_ctr_t bits = philox4x32(philox_counter, philox_key);
    return (uint4)(bits.v[0], bits.v[1], bits.v[2], bits.v[3]);
}

// Four numbers in (0, 1), both ends excluded.
static inline float4 random_uniform(ulong key, uint4 counter) {
    return (convert_float4(random_bits(key, counter) >> 9) + 0.5f) * 0x1p-23f;
}

typedef PASTE(ulong, VECTOR_SUFFIX) ulongv;

// Philox 4x32 with ten rounds, as random_bits, with a counter in each lane.
INLINE void scramble_lanes(ulong key, uintv *words) {
    uint first_key = (uint)key, second_key = (uint)(key >> 32);
#pragma unroll
    for (int round = 0; round < 10; round++, first_key += PHILOX_W32_0, second_key += PHILOX_W32_1) {
        const ulongv first = PASTE(convert_ulong, VECTOR_SUFFIX)(words[0]) * (ulong)PHILOX_M4x32_0;
        const ulongv second = PASTE(convert_ulong, VECTOR_SUFFIX)(words[2]) * (ulong)PHILOX_M4x32_1;
        words[0] = PASTE(convert_uint, VECTOR_SUFFIX)(second >> 32) ^ words[1] ^ first_key;
        words[1] = PASTE(convert_uint, VECTOR_SUFFIX)(second);
        words[2] = PASTE(convert_uint, VECTOR_SUFFIX)(first >> 32) ^ words[3] ^ second_key;
        words[3] = PASTE(convert_uint, VECTOR_SUFFIX)(first);
    }
}

// sqrt(-2 log u). This and the next are series, good to 1e-6, since PoCL's built-ins take ten times as long.
INLINE floatv normal_radius(floatv u) {
    // u = 2^k m with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(s).
    const intv k = (as_intv(u) - 0x3f3504f3) >> 23;
    const floatv m = as_floatv(as_intv(u) - k * (1 << 23));
    const floatv s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    return sqrt(-2.0f * (convert_floatv(k) * M_LN2_F +
                         2.0f * s * (((s2 * (1.0f / 7) + 0.2f) * s2 + 1.0f / 3) * s2 + 1.0f)));
}

// radius cos(2 pi turns). For |t| <= 1/2, cos(2 pi t) = sin(2 pi (1/4 - |t|)).
INLINE floatv times_cosine(floatv radius, floatv turns) {
    const floatv nearest = turns > 0.5f ? 1.0f - turns : turns < 0.0f ? -turns : turns;
    const floatv x = 2.0f * M_PI_F * (0.25f - nearest), x2 = x * x;
    const floatv tail = (1.0f / 362880 - x2 * (1.0f / 39916800)) * x2 - 1.0f / 5040;
    return radius * x * (((tail * x2 + 1.0f / 120) * x2 - 1.0f / 6) * x2 + 1.0f);
}

// Four standard normal numbers for each of VECTOR_WIDTH counters, by the Box-Muller transform. Lane i has the
// counter plus i times `step`.
OUTLINED void random_normals(ulong key, uint4 counter, uint2 step, float4 *normals) {
    const uintv lane = PASTE(as_uint, VECTOR_SUFFIX)(lane_numbers());
    uintv words[4] = {counter.x + step.x * lane, counter.y + step.y * lane, (uintv)(counter.z),
                      (uintv)(counter.w)};
    float parts[4][VECTOR_WIDTH];
    scramble_lanes(key, words);
#pragma unroll
    for (int pair = 0; pair < 2; pair++) {
        const floatv radius = normal_radius((convert_floatv(words[pair] >> 9) + 0.5f) * 0x1p-23f);
        const floatv turns = (convert_floatv(words[2 + pair] >> 9) + 0.5f) * 0x1p-23f;
        store_v(times_cosine(radius, turns), parts[2 * pair]);
        store_v(times_cosine(radius, turns - 0.25f), parts[2 * pair + 1]);
    }
#pragma unroll
    for (int i = 0; i < VECTOR_WIDTH; i++) {
        normals[i] = (float4)(parts[0][i], parts[1][i], parts[2][i], parts[3][i]);
    }
}

#endif
