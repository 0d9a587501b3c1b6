// The exact likelihood: the data term over the visibilities themselves.
#ifndef GFOLD_IMAGING_LIKELIHOOD_EXACT_H
#define GFOLD_IMAGING_LIKELIHOOD_EXACT_H

#include "compute/sums.h"
#include "imaging/data/cells.h"
#include "imaging/data/units.h"
#include "imaging/fourier/nufft.h"

// What decides the memory that the visibilities of some channels take; `batches` is an upper bound until they
// have been sorted.
typedef struct gfold_exact_size {
    gfold_nufft_shape shape;
    int planes;
    size_t visibilities, batches;
    bool holds_all; // a fit holds the model of every visibility at once, and not only of a slab
} gfold_exact_size;

gfold_exact_size gfold_exact_size_of(const gfold_cells *cells, int first_channel, int channels);
// The same for only so many of those visibilities.
gfold_exact_size gfold_exact_size_for(gfold_exact_size size, size_t visibilities);

// A pass takes the batches a slab at a time, so that a fit's memory does not grow with the visibilities. This
// is where one starts.
typedef struct gfold_exact_slab {
    size_t batch, visibility, row; // the planes' rows are counted together
} gfold_exact_slab;

// The kept visibilities on a device, sorted by tile. Held by value; a zeroed one may be released.
typedef struct gfold_exact_data {
    gfold_exact_size size;
    gfold_buffer baselines, measurements, batch_starts, tile_starts;
    gfold_large_array
        files[2]; // where a CPU finds the first two, if they are not in memory; the buffers own them
    size_t slab_count;
    gfold_exact_slab *slabs; // and then where the last ends
} gfold_exact_data;

// Some of the kept visibilities, and what is added to them on the way to the device.
typedef struct gfold_exact_source {
    const gfold_cells *cells;
    size_t first, count;
    const uint8_t *labels; // one for each cell, or NULL
    const double *factors; // on the weights, one for each cell, or NULL
    uint32_t *places; // unless NULL, receives twice each one's place on the device, plus 1 if it is mirrored
} gfold_exact_source;

size_t gfold_exact_data_bytes(gfold_exact_size size);
// `size` has a plane for each of the cells' channels, or one for them all.
gfold_status gfold_exact_data_create(gfold_queue *queue, gfold_exact_source source, gfold_exact_size size,
                                     gfold_image_units units, gfold_exact_data *data);
void gfold_exact_data_release(gfold_exact_data *data);

// What one fit needs beside them. Held by value; a zeroed one may be released.
typedef struct gfold_exact {
    gfold_nufft nufft;
    gfold_buffer values, squares;
} gfold_exact;

size_t gfold_exact_bytes(const gfold_context *context, gfold_exact_size size);
// `size` is that of the data, or an upper bound on it, and may ask for more of the FFT's columns.
gfold_status gfold_exact_create(gfold_queue *queue, gfold_exact_size size, gfold_exact *exact);
void gfold_exact_release(gfold_exact *exact);

// Sums the χ² of a cube over the visibilities that train in `fold`, those held out and those that always
// train into three slots, and gives the gradient of scale χ²/2. `gradient` may be `cube`.
gfold_status gfold_exact_gradient(const gfold_exact *exact, const gfold_exact_data *data, int fold,
                                  double scale, const gfold_buffer *cube, const gfold_buffer *gradient,
                                  gfold_sums *sums, int slot);

// Its first and last steps, for a fit that holds all: from a cube to its visibilities in `values`, and the
// adjoint of that.
gfold_status gfold_exact_predict(const gfold_exact *exact, const gfold_exact_data *data,
                                 const gfold_buffer *cube);
gfold_status gfold_exact_spread(const gfold_exact *exact, const gfold_exact_data *data,
                                const gfold_buffer *cube);

// scale Σ w cos 2π(ul + vm) over the visibilities that train, in a field that is moved `east` and `north` by
// half its width, each -1, 0 or 1 times.
gfold_status gfold_exact_beam(const gfold_exact *exact, const gfold_exact_data *data, int fold, double scale,
                              int east, int north, const gfold_buffer *beam);

#endif
