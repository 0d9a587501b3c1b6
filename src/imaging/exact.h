// The exact likelihood: the data term over the visibilities themselves.
#ifndef GFOLD_IMAGING_EXACT_H
#define GFOLD_IMAGING_EXACT_H

#include "compute/sums.h"
#include "imaging/cells.h"
#include "imaging/nufft.h"
#include "imaging/units.h"

// What decides the memory that the visibilities of some channels take; `batches` is an upper bound until they
// have been sorted.
typedef struct gfold_exact_size {
    gfold_nufft_shape shape;
    int planes;
    size_t visibilities, batches;
} gfold_exact_size;

gfold_exact_size gfold_exact_size_of(const gfold_cells *cells, int first_channel, int channels);

// The kept visibilities on a device, sorted by tile. Held by value; a zeroed one may be released.
typedef struct gfold_exact_data {
    gfold_exact_size size;
    gfold_buffer baselines, measurements, batch_starts, tile_starts;
} gfold_exact_data;

size_t gfold_exact_data_bytes(gfold_exact_size size);
// `labels` has one for each cell, or is NULL.
gfold_status gfold_exact_data_create(gfold_queue *queue, const gfold_cells *cells, const uint8_t *labels,
                                     gfold_image_units units, gfold_exact_data *data);
void gfold_exact_data_release(gfold_exact_data *data);

// What one fit needs beside them. Held by value; a zeroed one may be released.
typedef struct gfold_exact {
    gfold_nufft nufft;
    gfold_buffer values, squares;
} gfold_exact;

size_t gfold_exact_bytes(const gfold_context *context, gfold_exact_size size);
gfold_status gfold_exact_create(gfold_queue *queue, const gfold_exact_data *data, gfold_exact *exact);
void gfold_exact_release(gfold_exact *exact);

// From the patch, sums the χ² of the visibilities that train in `fold`, and of those held out, into two
// slots, and leaves in the patch what gfold_nufft_from_patch turns into the gradient of scale χ²/2.
gfold_status gfold_exact_residual(const gfold_exact *exact, const gfold_exact_data *data, int fold,
                                  double scale, gfold_sums *sums, int slot);

#endif
