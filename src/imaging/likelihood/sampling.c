#include "imaging/likelihood/sampling.h"

#include "cl/imaging/shared.h"
#include "compute/fft.h"
#include "core/memory.h"
#include "core/random.h"
#include <math.h>

#define SOURCE "imaging/objective.cl"

enum {
    TILE_FLOATS = GFOLD_SAMPLING_TILE_FLOATS
};

typedef struct placed_sample {
    uint64_t order; // the float of the spectra that it lies at, twice, plus 1 for a mirror
    gfold_cell_sample sample;
} placed_sample;

typedef struct placement {
    int n;
    size_t plane_floats;
    uint32_t *places;
    placed_sample *samples;
    size_t count;
} placement;

int gfold_sampling_columns(const gfold_cells *cells, int first_channel, int channels) {
    int reach = 0;
    for (size_t i = cells->channel_start[first_channel]; i < cells->channel_start[first_channel + channels];
         i++) {
        reach = GFOLD_MAX(reach, abs(cells->iu[i]));
    }
    return reach + 1;
}

size_t gfold_sampling_spectrum_bytes(const gfold_context *context, int npix, int columns, int channels) {
    return gfold_round_up(gfold_product(gfold_fft_spectrum_bytes(context, npix, columns), (size_t)channels),
                          TILE_FLOATS * sizeof(float));
}

// Cells in the first and last columns are stored with their mirrors, and each channel gets a weightless
// sample at zero spacing, where the flux constraint is preconditioned.
static size_t sample_count(const gfold_cells *cells, int first_channel, int channels) {
    size_t count = (size_t)channels;
    for (size_t i = cells->channel_start[first_channel]; i < cells->channel_start[first_channel + channels];
         i++) {
        count += cells->iu[i] % (cells->info.grid.npix / 2) == 0 ? 2 : 1;
    }
    return count;
}

size_t gfold_sampling_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                            int channels) {
    const size_t spectrum = gfold_sampling_spectrum_bytes(
        context, cells->info.grid.npix, gfold_sampling_columns(cells, first_channel, channels),
        channels / cells->info.pointing_count);
    return spectrum / TILE_FLOATS + sizeof(cl_uint) +
           sample_count(cells, first_channel, channels) * sizeof(gfold_cell_sample);
}

double gfold_hann_response(int npix, int iu, int iv) {
    const double root = cos(GFOLD_PI * iu / npix) * cos(GFOLD_PI * iv / npix);
    return root * root * root * root;
}

static void place_if_stored(placement *placed, int plane, int iu, int iv, bool mirror,
                            gfold_cell_sample made) {
    const int n = placed->n;
    const int ku = ((mirror ? -iu : iu) + n) % n;
    const int kv = ((mirror ? -iv : iv) + n) % n;
    if (ku <= n / 2) {
        const size_t at = (size_t)plane * placed->plane_floats + placed->places[kv] + placed->places[n + ku];
        made.im = mirror ? -made.im : made.im;
        made.lane = (cl_uchar)(at % TILE_FLOATS);
        placed->samples[placed->count++] = (placed_sample){2 * (uint64_t)at + mirror, made};
    }
}

// A mosaic's pointings share their plane, which is all that the preconditioner needs.
static void place_cells(const gfold_cells *cells, const uint8_t *labels, gfold_image_units units,
                        placement *placed) {
    for (int channel = 0; channel < cells->info.channels; channel++) {
        const int plane = channel / cells->info.pointing_count;
        for (size_t i = cells->channel_start[channel]; i < cells->channel_start[channel + 1]; i++) {
            const int iu = cells->iu[i];
            const int iv = cells->iv[i];
            // The sign moves the phase centre to the corner, where the FFT has it.
            const double factor = ((iu + iv) % 2 == 0 ? 1 : -1) / units.flux;
            const gfold_cell_sample made = {.re = (float)(factor * cells->re[i]),
                                            .im = (float)(factor * cells->im[i]),
                                            .weight = (float)(cells->weight[i] / units.weight),
                                            .response = (float)gfold_hann_response(placed->n, iu, iv),
                                            .radius = (float)(iu * iu + iv * iv),
                                            .label = labels != NULL ? labels[i] : GFOLD_ALWAYS_TRAIN,
                                            .twinned = iu % (placed->n / 2) == 0};
            place_if_stored(placed, plane, iu, iv, false, made);
            place_if_stored(placed, plane, iu, iv, true, made);
        }
        place_if_stored(placed, plane, 0, 0, false, (gfold_cell_sample){.label = GFOLD_ALWAYS_TRAIN});
    }
}

static int compare_places(const void *first, const void *second) {
    const placed_sample *a = first;
    const placed_sample *b = second;
    return (a->order > b->order) - (a->order < b->order);
}

gfold_status gfold_sampling_create(gfold_queue *queue, const gfold_cells *cells, const uint8_t *labels,
                                   gfold_image_units units, gfold_sampling *sampling) {
    gfold_status status = GFOLD_OK;
    const gfold_context *context = gfold_queue_context(queue);
    const int n = cells->info.grid.npix;
    const int channels = cells->info.channels;
    const int columns = gfold_sampling_columns(cells, 0, channels);
    const size_t tiles = gfold_sampling_spectrum_bytes(context, n, columns, cells->info.planes) /
                         (TILE_FLOATS * sizeof(float));
    placement placed = {.n = n,
                        .plane_floats = gfold_fft_spectrum_bytes(context, n, columns) / sizeof(float)};
    cl_uint *starts = NULL;
    gfold_cell_sample *samples = NULL;
    *sampling = (gfold_sampling){.columns = columns, .tiles = tiles};
    GFOLD_TRY(GFOLD_NEW(placed.places, n + n / 2 + 1));
    GFOLD_TRY(GFOLD_NEW(placed.samples, sample_count(cells, 0, channels)));
    gfold_fft_layout(context, n, placed.places, &sampling->imaginary_offset);
    place_cells(cells, labels, units, &placed);
    qsort(placed.samples, placed.count, sizeof *placed.samples, compare_places);
    GFOLD_TRY(GFOLD_NEW(starts, tiles + 1));
    GFOLD_TRY(GFOLD_NEW(samples, placed.count));
    for (size_t i = 0; i < placed.count; i++) {
        samples[i] = placed.samples[i].sample;
        starts[placed.samples[i].order / 2 / TILE_FLOATS + 1]++;
    }
    for (size_t tile = 0; tile < tiles; tile++) {
        starts[tile + 1] += starts[tile];
    }
    GFOLD_TRY(
        gfold_buffer_upload(queue, starts, (tiles + 1) * sizeof *starts, "the cells", &sampling->starts));
    GFOLD_TRY(
        gfold_buffer_upload(queue, samples, placed.count * sizeof *samples, "the cells", &sampling->samples));
done:
    free(placed.places);
    free(placed.samples);
    free(starts);
    free(samples);
    return status;
}

void gfold_sampling_release(gfold_sampling *sampling) {
    gfold_buffer_release(&sampling->starts);
    gfold_buffer_release(&sampling->samples);
}

gfold_status gfold_sampling_residual(gfold_queue *queue, const gfold_sampling *sampling,
                                     const gfold_buffer *spectrum, int fold, double scale, gfold_sums *sums,
                                     int slot) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "cells_residual", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sums_sweep(sums, queue, kernel, sampling->tiles, TILE_FLOATS),
                        GFOLD_BUFFER(*spectrum), GFOLD_BUFFER(sampling->starts),
                        GFOLD_BUFFER(sampling->samples), GFOLD_UINT(sampling->tiles),
                        GFOLD_INT(sampling->imaginary_offset), GFOLD_INT(fold), GFOLD_FLOAT(scale),
                        GFOLD_BUFFER(sums->partials), GFOLD_INT(slot));
}

gfold_status gfold_sampling_relax(gfold_queue *queue, const gfold_sampling *sampling,
                                  const gfold_buffer *spectrum, int fold, gfold_relaxation relaxation) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "cells_relax", &kernel));
    return GFOLD_LAUNCH(
        kernel, gfold_sweep(queue, kernel, sampling->tiles, TILE_FLOATS), GFOLD_BUFFER(*spectrum),
        GFOLD_BUFFER(sampling->starts), GFOLD_BUFFER(sampling->samples), GFOLD_UINT(sampling->tiles),
        GFOLD_INT(sampling->imaginary_offset), GFOLD_INT(fold), GFOLD_FLOAT(relaxation.scale),
        GFOLD_FLOAT(relaxation.blur), GFOLD_FLOAT(relaxation.centre), GFOLD_FLOAT(relaxation.normal));
}
