// Counter-based random numbers: a draw is a function of its key (gfold_random_key) and its counter alone, so
// it does not depend on which work-item makes it.
#ifndef COMPUTE_RANDOM_CL
#define COMPUTE_RANDOM_CL

#include "Random123/philox.h"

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

// Four standard normal numbers, by the Box-Muller transform. The logarithm and the cosine are series, good to
// 1e-6, since PoCL's built-ins take ten times as long.
static inline float4 random_normal(ulong key, uint4 counter) {
    const float4 uniform = random_uniform(key, counter);
    // u = 2^k m with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh(s).
    const int4 k = (as_int4(uniform.xxyy) - 0x3f3504f3) >> 23;
    const float4 m = as_float4(as_int4(uniform.xxyy) - k * (1 << 23));
    const float4 s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    const float4 log_u =
        convert_float4(k) * M_LN2_F + 2.0f * s * (((s2 * (1.0f / 7) + 0.2f) * s2 + 1.0f / 3) * s2 + 1.0f);
    // For |t| <= 1/2, cos(2 pi t) = sin(2 pi (1/4 - |t|)).
    float4 turns = uniform.zzww - (float4)(0.0f, 0.25f, 0.0f, 0.25f);
    turns = turns > 0.5f ? 1.0f - turns : turns < 0.0f ? -turns : turns;
    const float4 x = 2.0f * M_PI_F * (0.25f - turns), x2 = x * x;
    const float4 tail = (1.0f / 362880 - x2 * (1.0f / 39916800)) * x2 - 1.0f / 5040;
    return sqrt(-2.0f * log_u) * x * (((tail * x2 + 1.0f / 120) * x2 - 1.0f / 6) * x2 + 1.0f);
}

#endif
