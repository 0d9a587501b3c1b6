#include "compute/optimizer.cl"

// The first `lanes` values at an address, which is all of them but at the end of an array.
static inline floatv load_lanes(const __global float *address, uint lanes) {
    if (lanes == VECTOR_WIDTH) {
        return load_v(address);
    }
    float values[VECTOR_WIDTH];
    for (uint lane = 0; lane < VECTOR_WIDTH; lane++) {
        values[lane] = lane < lanes ? address[lane] : 0.0f;
    }
    return load_v(values);
}

static inline void store_lanes(floatv value, __global float *address, uint lanes) {
    if (lanes == VECTOR_WIDTH) {
        store_v(value, address);
        return;
    }
    float values[VECTOR_WIDTH];
    store_v(value, values);
    for (uint lane = 0; lane < lanes; lane++) {
        address[lane] = values[lane];
    }
}

// One step of an optimizer. `moments` holds `count` first moments, then as many second ones. A work-item owns
// one vector of parameters.
__kernel void optimizer_step(optimizer_rule rule, uint count, const __global float *gradient,
                             __global float *moments, __global float *parameters) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at >= count) {
        return;
    }
    const uint lanes = min((uint)VECTOR_WIDTH, count - (uint)at);
    floatv first = load_lanes(moments + at, lanes);
    floatv second = load_lanes(moments + count + at, lanes);
    const floatv change = optimizer_update(rule, load_lanes(gradient + at, lanes), &first, &second);
    store_lanes(first, moments + at, lanes);
    store_lanes(second, moments + count + at, lanes);
    store_lanes(load_lanes(parameters + at, lanes) - change, parameters + at, lanes);
}
