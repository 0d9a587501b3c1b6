// The kernels around a caller's own penalty, whose source follows this file.
#include "compute/sums.cl"
#include "imaging/shared.h"

// The caller's: one pixel's cost. The slopes arrive as zeros. Once it is inlined, a neighbour whose slope it
// never sets costs nothing.
INLINE float penalty(gfold_pixel pixel, gfold_slopes *slope);

// One plane of the image, whose pixels times `unit` are in Jy/arcsec².
typedef struct {
    __global const float *pixels;
    float unit, cell;
    int n, plane;
} gfold_own_plane;

INLINE bool gfold_own_inside(gfold_own_plane image, int m, int l) {
    return m >= 0 && m < image.n && l >= 0 && l < image.n;
}

INLINE float gfold_own_value(gfold_own_plane image, int m, int l) {
    return gfold_own_inside(image, m, l) ? image.unit * image.pixels[(size_t)m * image.n + l] : 0.0f;
}

// All zeros beyond the edge.
INLINE gfold_pixel_cost gfold_own_cost(gfold_own_plane image, int m, int l) {
    gfold_pixel_cost result = {0.0f, {0.0f, 0.0f, 0.0f, 0.0f, 0.0f}};
    if (gfold_own_inside(image, m, l)) {
        gfold_pixel pixel = gfold_pixel_at(image.n, image.cell, image.plane, m, l);
        pixel.value = gfold_own_value(image, m, l);
        pixel.north = gfold_own_value(image, m + 1, l);
        pixel.south = gfold_own_value(image, m - 1, l);
        pixel.east = gfold_own_value(image, m, l + 1);
        pixel.west = gfold_own_value(image, m, l - 1);
        result.cost = penalty(pixel, &result.slopes);
    }
    return result;
}

// Sums the costs over `unit`, and adds `strength` times their gradient: each pixel gathers its slope from its
// own cost and from those of its four neighbours. A work-group owns a run of rows.
__kernel void own_penalty(__global const float *cube, __global float *gradient, int n, int planes,
                          int first_plane, float cell, float unit, float strength, __global float *sums,
                          int slot) {
    __local float scratch[GROUP_LIMIT];
    const run own = own_run(n * planes);
    float total = 0.0f, lost = 0.0f;
    for (uint row = own.first; row < own.end; row++) {
        const int plane = row / n, m = row % n;
        const gfold_own_plane image = {cube + (size_t)plane * n * n, unit, cell, n, first_plane + plane};
        for (int l = get_local_id(0); l < n; l += get_local_size(0)) {
            const gfold_pixel_cost here = gfold_own_cost(image, m, l);
            const float along =
                gfold_own_cost(image, m - 1, l).slopes.north + gfold_own_cost(image, m + 1, l).slopes.south;
            const float across =
                gfold_own_cost(image, m, l - 1).slopes.east + gfold_own_cost(image, m, l + 1).slopes.west;
            gradient[(size_t)row * n + l] += strength * (here.slopes.value + (along + across));
            // Kahan's summation, since on a CPU one float takes the whole run.
            const float added = here.cost / unit - lost, sum = total + added;
            lost = (sum - total) - added;
            total = sum;
        }
    }
    store_sums(&total, 1, scratch, sums, slot);
}

// The penalty at pixels that the host has made up, to check its slopes. A work-item owns one.
__kernel void own_penalty_trial(__global const gfold_pixel *pixels, __global gfold_pixel_cost *results,
                                uint count) {
    const size_t i = get_global_id(0);
    if (i < count) {
        gfold_pixel_cost result = {0.0f, {0.0f, 0.0f, 0.0f, 0.0f, 0.0f}};
        result.cost = penalty(pixels[i], &result.slopes);
        results[i] = result;
    }
}
