// The linear layers between the base image and what the telescope sees. All but the last are their own
// adjoints.
#include "compute/bound.cl"
#include "imaging/rows.cl"

INLINE floatv hann_row(__global const float *from, position at, int north) {
    return 2.0f * pixels_near(from, at, north, 0) +
           (pixels_near(from, at, north, -1) + pixels_near(from, at, north, 1));
}

// Filtered by [1/4, 1/2, 1/4] along both axes, with zeros beyond the edge.
INLINE floatv hann(__global const float *from, position at) {
    return (2.0f * hann_row(from, at, 0) + (hann_row(from, at, -1) + hann_row(from, at, 1))) * 0.0625f;
}

OUTLINED void hann_rows(run rows, __global const float *from, __global float *to, int n) {
    FOR_POSITIONS(rows, n, store_pixels(hann(from, at), to, at));
}

__kernel void image_hann(__global const float *from, __global float *to, int n, int planes) {
    hann_rows(own_run(n * planes), from, to, n);
}

OUTLINED void project_rows(run rows, __global const float *from, __global float *to, int n,
                           __global const float *point, float stiffness, float softness, float lowest) {
    WITH_CONSTANT(damped, stiffness > 0.0f,
                  FOR_POSITIONS(rows, n,
                                store_pixels(projected(pixels_at(point, at), hann(from, at), damped,
                                                       stiffness, softness, lowest),
                                             to, at)));
}

// The same for a gradient that goes to the solver, which is at `point`.
__kernel void image_hann_projected(__global const float *from, __global float *to, int n, int planes,
                                   __global const float *point, float stiffness, float softness,
                                   float lowest) {
    project_rows(own_run(n * planes), from, to, n, point, stiffness, softness, lowest);
}

INLINE floatv blurred(__global const float *from, position at, __global const float *taps, int radius,
                      int north) {
    const position checked = {at.n, at.plane, at.m, at.l, false};
    floatv sum = 0.0f;
    for (int k = -radius; k <= radius; k++) {
        sum += taps[k < 0 ? -k : k] * pixels_near(from, checked, k * north, k * (1 - north));
    }
    return sum;
}

// to = Σ taps[|k|] from[k pixels away], along the columns if `north` is 1 and along the rows if it is 0.
__kernel void image_blur(__global const float *from, __global float *to, int n, int planes,
                         __global const float *taps, int radius, int north) {
    FOR_OWN_POSITIONS(n, planes, store_pixels(blurred(from, at, taps, radius, north), to, at));
}

// to = scale from, times a single plane of weights if there is one. `to` may be `from`.
__kernel void image_weigh(__global const float *from, __global float *to, int n, int planes,
                          __global const float *weights, float scale) {
    FOR_OWN_POSITIONS(n, planes,
                      store_pixels(scale * pixels_at(from, at) *
                                       (weights ? pixels_at(weights, in_plane(at, 0)) : (floatv)(1.0f)),
                                   to, at));
}

// seen[plane * pointings + p] = image[plane] beams[p]. The positions are those of `seen`.
__kernel void image_to_pointings(__global const float *image, __global float *seen, int n, int planes,
                                 __global const float *beams, int pointings) {
    FOR_OWN_POSITIONS(n, planes * pointings,
                      store_pixels(pixels_at(image, in_plane(at, at.plane / pointings)) *
                                       pixels_at(beams, in_plane(at, at.plane % pointings)),
                                   seen, at));
}

INLINE floatv over_pointings(__global const float *seen, position at, __global const float *beams,
                             int pointings) {
    floatv sum = 0.0f;
    for (int p = 0; p < pointings; p++) {
        sum += pixels_at(seen, in_plane(at, at.plane * pointings + p)) * pixels_at(beams, in_plane(at, p));
    }
    return sum;
}

// Its adjoint.
__kernel void image_from_pointings(__global float *image, __global const float *seen, int n, int planes,
                                   __global const float *beams, int pointings) {
    FOR_OWN_POSITIONS(n, planes, store_pixels(over_pointings(seen, at, beams, pointings), image, at));
}
