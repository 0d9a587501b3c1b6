// A plane and its spectrum on the host, with the device's FFT between them.
#ifndef GFOLD_IMAGING_FOURIER_TRANSFORM_H
#define GFOLD_IMAGING_FOURIER_TRANSFORM_H

#include "compute/fft.h"

// Held by value. A zeroed one may be released.
typedef struct gfold_plane_transform {
    gfold_fft *fft;
    size_t n, modes; // modes is n (n / 2 + 1)
    float *plane;
    float *spectrum; // laid out as gfold_fft_forward_host leaves it
} gfold_plane_transform;

// Release it even after a failure.
gfold_status gfold_plane_transform_init(gfold_context *context, int n, gfold_plane_transform *transform);
void gfold_plane_transform_release(gfold_plane_transform *transform);

#endif
