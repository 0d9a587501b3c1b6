// The non-uniform FFT between a cube and any baselines, and its adjoint: see cl/imaging/nufft.cl.
#ifndef GFOLD_IMAGING_FOURIER_NUFFT_H
#define GFOLD_IMAGING_FOURIER_NUFFT_H

#include "cl/imaging/shared.h"
#include "compute/fft.h"
#include "device/kernel.h"

#define GFOLD_NUFFT_SOURCE "imaging/nufft.cl"

// Serves baselines whose |u| and |v|, in cells, are up to these and at most n / 2 + 1. The last two fields
// are left to gfold_nufft_create.
gfold_nufft_shape gfold_nufft_shape_of(int n, double u_reach, double v_reach);

// Locates a baseline, given in cells. True if that is its mirror, whose visibility is the conjugate.
bool gfold_nufft_locate(gfold_nufft_shape shape, int plane, double u, double v,
                        gfold_nufft_baseline *baseline);

// Held by value; a zeroed one may be released.
typedef struct gfold_nufft {
    gfold_queue *queue; // borrowed
    gfold_nufft_shape shape;
    int planes;
    gfold_fft *fft;
    gfold_buffer correction, places, padded, spectrum, patch;
} gfold_nufft;

size_t gfold_nufft_bytes(const gfold_context *context, gfold_nufft_shape shape, int planes);
gfold_status gfold_nufft_create(gfold_queue *queue, gfold_nufft_shape shape, int planes, gfold_nufft *nufft);
void gfold_nufft_release(gfold_nufft *nufft);

// From a cube to the patch, and the adjoint of that. The adjoint's patch is in `padded`, so that it can be
// summed while the other is still being read. None of these waits.
gfold_status gfold_nufft_to_patch(const gfold_nufft *nufft, const gfold_buffer *image);
gfold_status gfold_nufft_from_patch(const gfold_nufft *nufft, const gfold_buffer *image);

// From the patch to a pair of floats for each baseline: Σ I exp(-2πi (ul + vm)).
gfold_status gfold_nufft_interpolate(const gfold_nufft *nufft, const gfold_buffer *baselines, size_t first,
                                     size_t count, const gfold_buffer *values);

// Launch range for a kernel with a work-item for each of `columns` x `rows` points in every plane.
gfold_range gfold_nufft_range(const gfold_nufft *nufft, const gfold_kernel *kernel, int columns, int rows);

#endif
