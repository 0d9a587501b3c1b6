// Adam on the parameters t of a base image b = softplus(t) = ln(1 + exp t), with b in Jy/arcsec². The point
// holds b / unit. Every array is flat, and a work-group owns one run of them all.
#include "compute/optimizer.cl"
#include "compute/sums.cl"

// Lanes from `count` on are padding, and stay zero.
static inline void store_softplus(floatv parameter, float unit, size_t i, ulong count,
                                  __global float *point) {
    // ln(1 + e) by Kahan's correction for the rounding of 1 + e.
    const floatv e = exp_v(-fabs(parameter)), sum = 1.0f + e;
    const floatv tail = sum == 1.0f ? e : log_v(sum) * e / (sum - 1.0f);
    const floatv base = (parameter > 0.0f ? parameter + tail : tail) / unit;
    const int left = i >= count ? 0 : count - i < VECTOR_WIDTH ? (int)(count - i) : VECTOR_WIDTH;
    store_v(lane_numbers() < left ? base : (floatv)(0.0f), point + i);
}

__kernel void adam_map(__global const float *parameters, __global float *point, uint blocks, ulong count,
                       float unit) {
    FOR_VECTORS(i, own_run(blocks)) {
        store_softplus(load_v(parameters + i), unit, i, count, point);
    }
}

// `gradient` times `scale` is the loss's gradient in b; the moments are all the first, then all the second.
__kernel void adam_step(__global float *parameters, __global float *point, uint blocks, ulong count,
                        float unit, __global const float *gradient, float scale, __global float *moments,
                        gfold_optimizer_rule rule) {
    __global float *second_moments = moments + (size_t)blocks * GFOLD_BLOCK_FLOATS;
    FOR_VECTORS(i, own_run(blocks)) {
        floatv parameter = load_v(parameters + i);
        floatv first = load_v(moments + i), second = load_v(second_moments + i);
        const floatv slope = scale * load_v(gradient + i) / (1.0f + exp_v(-parameter));
        parameter -= optimizer_update(rule, slope, &first, &second);
        store_v(first, moments + i);
        store_v(second, second_moments + i);
        store_v(parameter, parameters + i);
        store_softplus(parameter, unit, i, count, point);
    }
}
