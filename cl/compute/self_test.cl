// Exposes the shared kernel functions, so that tests can compare them with the host's.
#include "compute/inline.cl"
#include "compute/optimizer.cl"
#include "compute/random.cl"
#include "compute/vector.cl"

// exps = exp(x) and logs = log(exps). A work-item owns one vector; `count` is a multiple of its width.
__kernel void exp_and_log(__global const float *x, __global float *exps, __global float *logs, int count) {
    const int first = get_global_id(0) * VECTOR_WIDTH;
    if (first < count) {
        const floatv value = exp_v(load_v(x + first));
        store_v(value, exps + first);
        store_v(log_v(value), logs + first);
    }
}

// A work-item owns one counter: its first 64 bits, four normal numbers, and the index of its group.
__kernel void draw(ulong key, __global uint2 *bits, __global float4 *normals, __global uint *groups) {
    const uint item = get_global_id(0);
    bits[item] = random_bits(key, (uint4)(item, 0, 0, 0)).xy;
    float4 lanes[VECTOR_WIDTH];
    random_normals(key, (uint4)(item - item % VECTOR_WIDTH, 0, 0, 0), (uint2)(1, 0), lanes);
    normals[item] = lanes[VECTOR_WIDTH == 1 ? 0 : item % VECTOR_WIDTH];
    groups[item] = group_index();
}

// One step of an optimizer. `moments` holds `count` first moments, then as many second ones. A work-item owns
// one vector of parameters; `count` is a multiple of its width.
__kernel void descend(gfold_optimizer_rule rule, uint count, const __global float *gradient,
                      __global float *moments, __global float *parameters) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at < count) {
        floatv first = load_v(moments + at), second = load_v(moments + count + at);
        const floatv change = optimizer_update(rule, load_v(gradient + at), &first, &second);
        store_v(first, moments + at);
        store_v(second, moments + count + at);
        store_v(load_v(parameters + at) - change, parameters + at);
    }
}
