// The element-wise steps of gfold_fft_filter in src/compute/fft.h. The CPU form needs only the first.
#include "compute/inline.cl"

// response = scale Re spectrum. A spectrum is runs of `run` real parts, each followed by as many imaginary
// parts. A work-item owns one of the `count` real parts.
__kernel void fft_real_parts(__global const float *spectrum, __global float *response, ulong count, uint run,
                             float scale) {
    const size_t i = get_global_id(0);
    if (i < count) {
        response[i] = scale * spectrum[2 * i - i % run];
    }
}

// A work-item owns one of the `count` complex numbers.
__kernel void fft_multiply(__global float2 *spectrum, __global const float *response, ulong count) {
    const size_t i = get_global_id(0);
    if (i < count) {
        spectrum[i] *= response[i];
    }
}

// Copies the corner that two sizes of plane share, and fills the rest of `to` with zeros. A work-item owns
// one pixel of `to`.
__kernel void fft_resize(__global const float *from, int from_side, __global float *to, int to_side) {
    const int l = get_global_id(0), m = get_global_id(1);
    const size_t plane = OWN_PLANE;
    if (l < to_side) {
        to[(plane * to_side + m) * to_side + l] =
            l < from_side && m < from_side ? from[(plane * from_side + m) * from_side + l] : 0.0f;
    }
}
