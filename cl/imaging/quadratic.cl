// The data term as a quadratic about a reference image: see src/imaging/likelihood/term_auto.c.
#include "compute/sums.cl"

// Lays out the dirty beam for every lag between two pixels, centred on the corner of a plane of `fine`
// pixels. `east` and `west` are n x n, and hold the lags (m, l) and (m, l - n); the others are their mirrors.
// A work-item owns one pixel of the plane.
__kernel void quadratic_pattern(__global const float *east, __global const float *west,
                                __global float *pattern, int n, int fine) {
    const int x = get_global_id(0), y = get_global_id(1);
    const size_t plane = OWN_PLANE;
    if (x >= fine) {
        return;
    }
    const int across = x < n ? x : x - fine, up = y < n ? y : y - fine;
    const int l = up < 0 ? -across : across, m = up < 0 ? -up : up;
    float value = 0.0f;
    if (m < n && l > -n && l < n) {
        const size_t row = (plane * n + m) * n;
        value = l < 0 ? west[row + (l + n)] : east[row + l];
    }
    pattern[(plane * fine + y) * fine + x] = value;
}

// change = image - reference; if `rebase`, the image first becomes the reference. The arrays are flat, and a
// work-group owns one run of them all.
__kernel void quadratic_change(__global const float *image, __global float *reference, __global float *change,
                               uint blocks, int rebase) {
    FOR_VECTORS(i, own_run(blocks)) {
        const floatv pixels = load_v(image + i);
        if (rebase) {
            store_v(pixels, reference + i);
        }
        store_v(pixels - load_v(reference + i), change + i);
    }
}

// `gradient` arrives as the Hessian times the change, and `slope`, the gradient at the reference, is added.
// Sums change · slope, change · Hessian change and |change|. A work-group owns one run of the flat arrays.
__kernel void quadratic_gradient(__global float *gradient, __global const float *slope,
                                 __global const float *change, uint blocks, __global float *sums, int slot) {
    __local float scratch[3 * GROUP_LIMIT];
    floatv linear = 0.0f, square = 0.0f, distance = 0.0f;
    FOR_VECTORS(i, own_run_from_end(blocks)) {
        const floatv step = load_v(change + i), first = load_v(slope + i), second = load_v(gradient + i);
        linear += step * first;
        square += step * second;
        distance += fabs(step);
        store_v(first + second, gradient + i);
    }
    const float totals[3] = {sum_lanes(linear), sum_lanes(square), sum_lanes(distance)};
    store_sums(totals, 3, scratch, sums, slot);
}
