// Dirty images of the visibilities themselves, by the adjoint of the non-uniform FFT.
#ifndef GFOLD_IMAGING_PRODUCTS_DIRTY_EXACT_H
#define GFOLD_IMAGING_PRODUCTS_DIRTY_EXACT_H

#include "imaging/likelihood/exact.h"

// Held by value; a zeroed one may be released.
typedef struct gfold_dirty_exact {
    gfold_queue *queue;
    const gfold_cells *cells;
    gfold_exact_size size; // of one plane and one chunk of visibilities
    gfold_image_units units;
    gfold_exact exact;
    gfold_sums sums;
    gfold_buffer plane;
    float *staged;
    double *factors; // for the caller to fill: each cell's imaging weight over its summed weight
} gfold_dirty_exact;

// The cells must outlive it.
gfold_status gfold_dirty_exact_create(gfold_context *context, const gfold_cells *cells,
                                      gfold_dirty_exact *imager);
void gfold_dirty_exact_release(gfold_dirty_exact *imager);

// Writes a channel's image in Jy/beam, less that of `model` unless it is NULL, and its beam.
gfold_status gfold_dirty_exact_run(gfold_dirty_exact *imager, int channel, const float *model, float *image,
                                   float *beam);

#endif
