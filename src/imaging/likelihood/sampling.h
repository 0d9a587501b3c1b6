// The occupied cells on a device, laid out as its FFT lays out a spectrum: see cl/imaging/sampling.cl.
#ifndef GFOLD_IMAGING_LIKELIHOOD_SAMPLING_H
#define GFOLD_IMAGING_LIKELIHOOD_SAMPLING_H

#include "compute/sums.h"
#include "imaging/data/cells.h"
#include "imaging/data/units.h"

// Held by value; a zeroed one may be released.
typedef struct gfold_sampling {
    int columns; // of the spectrum that hold any cell
    size_t tiles;
    uint32_t imaginary_offset;
    gfold_buffer starts, samples;
} gfold_sampling;

// For the cells of some channels: the columns that they reach, the size of their spectra, and an upper bound
// on the size of their gfold_sampling.
int gfold_sampling_columns(const gfold_cells *cells, int first_channel, int channels);
size_t gfold_sampling_spectrum_bytes(const gfold_context *context, int npix, int columns, int channels);
size_t gfold_sampling_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                            int channels);

// `labels` has one for each cell, or is NULL.
gfold_status gfold_sampling_create(gfold_queue *queue, const gfold_cells *cells, const uint8_t *labels,
                                   gfold_image_units units, gfold_sampling *sampling);
void gfold_sampling_release(gfold_sampling *sampling);

// The power that the Hann filter lets through at a cell.
double gfold_hann_response(int npix, int iu, int iv);

// Turns an image's spectrum into that of the gradient of scale χ²/2, and sums the χ² of the cells that train
// in `fold`, and of those held out, into two slots.
gfold_status gfold_sampling_residual(gfold_queue *queue, const gfold_sampling *sampling,
                                     const gfold_buffer *spectrum, int fold, double scale, gfold_sums *sums,
                                     int slot);

// The arguments of cells_relax, which the kernel explains.
typedef struct gfold_relaxation {
    double scale, blur, centre, normal;
} gfold_relaxation;

gfold_status gfold_sampling_relax(gfold_queue *queue, const gfold_sampling *sampling,
                                  const gfold_buffer *spectrum, int fold, gfold_relaxation relaxation);

#endif
