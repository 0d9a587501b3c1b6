// The element-wise parts of the networks. Activations have a row for each unit and a column for each site.
#ifndef SDM_LAYERS_CL
#define SDM_LAYERS_CL

#include "compute/random.cl"
#include "sdm/special.cl"

#define SELU_SCALE 1.05070099f
#define SELU_FLOOR 1.75809934f // the scale times alpha
#define LEAK 0.01f

// Fills the rows of the activations that come from the data: (x - centre) scale + shift, which also gives the
// rows of ones that carry biases. `covariates` is sites x columns, each value a sum of two floats, so that
// centring loses nothing. A work-item owns one input at one site.
__kernel void sdm_gather(gfold_sdm_chunk chunk, const __global uint *order, const __global float2 *covariates,
                         uint columns, const __global gfold_sdm_input *inputs, uint input_count,
                         __global float *activations, uint site_stride) {
    const uint site = get_global_id(0) % chunk.sites, index = get_global_id(0) / chunk.sites;
    if (index < input_count) {
        const gfold_sdm_input input = inputs[index];
        const float2 x = covariates[(size_t)order[chunk.first + site] * columns + input.column];
        activations[(size_t)input.row * site_stride + site] =
            ((x.x - input.centre_high) + (x.y - input.centre_low)) * input.scale + input.shift;
    }
}

// The leading 12 bits, so that the product of two such numbers is exact.
static inline float leading_half(float x) {
    return as_float(as_uint(x) & 0xfffff000u);
}

// Replaces the rows of the covariates by whitened ones. Whitening takes small differences of large terms, so
// products are exact in their leading parts and sums keep what they round away. `whitening` has a padded row
// for each column and then a second such matrix: the leading halves, and the rest. A work-item owns one
// vector of new columns at one site.
__kernel void sdm_whiten(gfold_sdm_chunk chunk, const __global uint *order, const __global float2 *covariates,
                         uint columns, const __global gfold_sdm_input *inputs, uint padded,
                         const __global float *whitening, __global float *activations, uint site_stride) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, site = at / padded, first = at % padded;
    if (site >= chunk.sites) {
        return;
    }
    covariates += (size_t)order[chunk.first + site] * (columns + 1);
    floatv sum = 0.0f, rest = 0.0f;
    for (uint column = 0; column < columns; column++) {
        const float2 x = covariates[column];
        const float centre = inputs[GFOLD_SDM_LEADING_INPUTS + column].centre_high, rounded = x.x - centre,
                    taken = x.x - rounded;
        const float lost = (x.x - (rounded + taken)) + (taken - centre) +
                           (x.y - inputs[GFOLD_SDM_LEADING_INPUTS + column].centre_low);
        const float high = leading_half(rounded), low = (rounded - high) + lost;
        const floatv weight = load_row(whitening + column * padded + first);
        const floatv weight_rest = load_row(whitening + (columns + column) * padded + first);
        const floatv term = weight * high, next = sum + term, added = next - sum;
        rest += ((sum - (next - added)) + (term - added)) + (weight * low + weight_rest * (high + low));
        sum = next;
    }
    float lanes[VECTOR_WIDTH];
    store_v(sum + rest, lanes);
    for (uint lane = 0; lane < VECTOR_WIDTH && first + lane < columns; lane++) {
        activations[(1 + first + lane) * site_stride + site] = lanes[lane];
    }
}

static inline floatv activate(int activation, floatv x) {
    switch (activation) {
    case GFOLD_SDM_CL_SELU:
        return x > 0.0f ? SELU_SCALE * x : SELU_FLOOR * expm1_v(at_most(x, 0.0f));
    case GFOLD_SDM_CL_RELU:
        return at_least(x, 0.0f);
    case GFOLD_SDM_CL_LEAKY_RELU:
        return x > 0.0f ? x : LEAK * x;
    case GFOLD_SDM_CL_TANH:
        return 2.0f * sigmoid_v(2.0f * x) - 1.0f;
    default:
        return sigmoid_v(x);
    }
}

// The derivative, from the activation's own value.
static inline floatv activation_slope(int activation, floatv value) {
    switch (activation) {
    case GFOLD_SDM_CL_SELU:
        return value > 0.0f ? (floatv)(SELU_SCALE) : value + SELU_FLOOR;
    case GFOLD_SDM_CL_RELU:
        return value > 0.0f ? (floatv)(1.0f) : (floatv)(0.0f);
    case GFOLD_SDM_CL_LEAKY_RELU:
        return value > 0.0f ? (floatv)(1.0f) : (floatv)(LEAK);
    case GFOLD_SDM_CL_TANH:
        return 1.0f - value * value;
    default:
        return value * (1.0f - value);
    }
}

// 0 for a dropped unit and 1 / (1 - dropout) for a kept one; `at` is the place in the activations.
static inline floatv dropout_mask(gfold_sdm_chunk chunk, float dropout, size_t at) {
    if (dropout == 0.0f) {
        return 1.0f;
    }
#if VECTOR_WIDTH == 1
    const float4 four = random_uniform(chunk.key, (uint4)((uint)(at / 4), 0, chunk.serial, 1));
    const float2 two = at % 4 < 2 ? four.lo : four.hi;
    const float uniform = at % 2 == 0 ? two.x : two.y;
#else
    float uniforms[VECTOR_WIDTH + 4];
    for (uint four = 0; four * 4 < VECTOR_WIDTH + at % 4; four++) {
        vstore4(random_uniform(chunk.key, (uint4)((uint)(at / 4) + four, 0, chunk.serial, 1)), four,
                uniforms);
    }
    const floatv uniform = load_v(uniforms + at % 4);
#endif
    return uniform < dropout ? (floatv)(0.0f) : (floatv)(1.0f / (1.0f - dropout));
}

// Applies the activation and dropout in place to `count` values from `first`, and notes the derivative of
// each in `slopes` unless that is NULL. Other devices have the chunk's first `skipped` sites. A work-item
// owns one vector of a unit's sites.
__kernel void sdm_activate(gfold_sdm_chunk chunk, int activation, float dropout, uint skipped, ulong first,
                           ulong count, uint site_stride, __global float *activations,
                           __global float *slopes) {
    const size_t index = get_global_id(0) * VECTOR_WIDTH, at = first + index;
    if (index >= count) {
        return;
    }
    const intv site = lane_numbers() + (int)((uint)index % site_stride);
    const floatv mask = site < (int)chunk.sites ? dropout_mask(chunk, dropout, at + skipped) : (floatv)(0.0f);
    const floatv value = activate(activation, load_row(activations + at));
    store_row(mask * value, activations + at);
    if (slopes) {
        store_row(mask * activation_slope(activation, value), slopes + at);
    }
}

// Carries a gradient back through sdm_activate, in place. A work-item owns one vector.
__kernel void sdm_activate_back(ulong first, ulong count, const __global float *slopes,
                                __global float *gradients) {
    const size_t index = get_global_id(0) * VECTOR_WIDTH, at = first + index;
    if (index < count) {
        store_row(load_row(gradients + at) * load_row(slopes + at), gradients + at);
    }
}

#endif
