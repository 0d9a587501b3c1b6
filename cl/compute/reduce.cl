// Sums across a work-group, in a fixed order.
#ifndef COMPUTE_REDUCE_CL
#define COMPUTE_REDUCE_CL

#include "compute/inline.cl"

// Every item of a one-dimensional group, whose size is a power of two, calls this and gets the sum.
// `scratch` holds a float for each item and is free again on return.
TEAMWORK float group_sum(float value, __local float *scratch) {
    const uint item = get_local_id(0);
    scratch[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (item < stride) {
            scratch[item] += scratch[item + stride];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const float sum = scratch[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}

#endif
