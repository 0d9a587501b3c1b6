// The constraint on each plane's flux: see src/imaging/model/flux.h.
#include "imaging/rows.cl"

// The sum of each row. A work-group owns one row.
__kernel void image_row_sums(__global const float *image, int n, __global float *row_sums) {
    __local float scratch[GROUP_LIMIT];
    const uint row = group_index();
    floatv sum = 0.0f;
    for (int l = get_local_id(0) * VECTOR_WIDTH; l < n; l += get_local_size(0) * VECTOR_WIDTH) {
        sum += pixels_at(image, (position){n, row / n, row % n, l, false});
    }
    const float total = sum_lanes(sum);
    sum_over_group(&total, 1, scratch, row_sums + row);
}

// With e a plane's sum less the target: pull = strength e + offset, and the sum is of the function with that
// slope, strength e² / 2 + offset e. A work-item owns whole planes.
__kernel void image_flux_pull(__global const float *row_sums, int n, int planes, float target, float strength,
                              __global const float *offsets, __global float *excesses, __global float *pull,
                              __global float *sums, int slot) {
    __local float scratch[GROUP_LIMIT];
    float term = 0.0f;
    FOR_OWN(plane, planes) {
        // Kahan's summation, since the rows cancel the target to its last digits.
        float excess = -target, lost = 0.0f;
        for (int m = 0; m < n; m++) {
            const float added = row_sums[plane * n + m] - lost, sum = excess + added;
            lost = (sum - excess) - added;
            excess = sum;
        }
        const float offset = offsets ? offsets[plane] : 0.0f;
        excesses[plane] = excess;
        pull[plane] = strength * excess + offset;
        term += (0.5f * strength * excess + offset) * excess;
    }
    store_sums(&term, 1, scratch, sums, slot);
}

// Adds to each plane its own share of itself.
__kernel void image_flux_scale(__global float *cube, int n, int planes, __global const float *shares) {
    FOR_OWN_POSITIONS(n, planes,
                      store_pixels(pixels_at(cube, at) + shares[at.plane] * pixels_at(cube, at), cube, at));
}
