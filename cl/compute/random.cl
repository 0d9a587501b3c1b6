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

// Four standard normal numbers, by the Box-Muller transform.
static inline float4 random_normal(ulong key, uint4 counter) {
    const float4 uniform = random_uniform(key, counter);
    const float4 radius = sqrt(-2.0f * log(uniform.xxyy));
    return radius * cos(M_PI_F * (2.0f * uniform.zzww - (float4)(0.0f, 0.5f, 0.0f, 0.5f)));
}

#endif
