#include "imaging/likelihood/exact.h"

#include "core/memory.h"
#include <math.h>

enum {
    TAPS = GFOLD_NUFFT_TAPS,
    SQUARE_POINTS = GFOLD_NUFFT_SIDE * GFOLD_NUFFT_SIDE,
    BATCH = 256,           // visibilities at most, so that crowded tiles are shared out
    LAUNCH_BATCHES = 4096, // so that a launch is too short for a display's watchdog
    RESIDUAL_FLOATS = 8,   // these two are the work of one visibility
    WEIGHT_FLOATS = 64
};

_Static_assert(GFOLD_LABEL_ALWAYS_TRAIN == GFOLD_ALWAYS_TRAIN, "the kernels have another label");

static size_t tile_count(gfold_exact_size size) {
    return (size_t)size.planes * (size_t)(size.shape.height / TAPS) * (size_t)(size.shape.width / TAPS);
}

gfold_exact_size gfold_exact_size_for(gfold_exact_size size, size_t visibilities) {
    size.visibilities = visibilities;
    size.batches = GFOLD_MIN(tile_count(size) + visibilities / BATCH, visibilities);
    return size;
}

gfold_exact_size gfold_exact_size_of(const gfold_cells *cells, int first_channel, int channels) {
    const size_t first = cells->channel_start[first_channel];
    const size_t end = cells->channel_start[first_channel + channels];
    int u_reach = 0;
    int v_reach = 0;
    for (size_t i = first; i < end; i++) {
        u_reach = GFOLD_MAX(u_reach, abs(cells->iu[i]));
        v_reach = GFOLD_MAX(v_reach, abs(cells->iv[i]));
    }
    gfold_exact_size size = {.shape = gfold_nufft_shape_of(cells->info.grid.npix, u_reach + 1, v_reach + 1),
                             .planes = channels};
    for (int channel = first_channel; channel < first_channel + channels; channel++) {
        size.visibilities += cells->channel_visibilities[channel];
    }
    return gfold_exact_size_for(size, size.visibilities);
}

size_t gfold_exact_data_bytes(gfold_exact_size size) {
    return size.visibilities * (sizeof(gfold_nufft_baseline) + sizeof(gfold_measurement)) +
           (size.batches + tile_count(size) + 2) * sizeof(cl_uint);
}

// The host's copy of gfold_exact_data.
typedef struct sorting {
    gfold_nufft_baseline *baselines;
    gfold_measurement *measurements;
    cl_uint *batch_starts, *tile_starts;
    cl_uint *next;     // where each tile's next visibility goes
    uint16_t *channel; // of each cell
} sorting;

// Returns its tile.
static size_t locate(const gfold_kept_visibility *visibility, gfold_nufft_shape shape, const sorting *sorted,
                     gfold_nufft_baseline *baseline, bool *mirrored) {
    *mirrored =
        gfold_nufft_locate(shape, sorted->channel[visibility->cell], visibility->u, visibility->v, baseline);
    return (size_t)(baseline->row / TAPS) * (size_t)(shape.width / TAPS) + baseline->column / TAPS;
}

// Counts each tile's visibilities, and cuts them into batches.
static void plan_batches(gfold_exact_source source, gfold_exact_size *size, const sorting *sorted) {
    const gfold_cells *cells = source.cells;
    for (int channel = 0; channel < size->planes; channel++) {
        for (size_t i = cells->channel_start[channel]; i < cells->channel_start[channel + 1]; i++) {
            sorted->channel[i] = (uint16_t)channel;
        }
    }
    for (size_t i = 0; i < size->visibilities; i++) {
        gfold_nufft_baseline baseline;
        bool mirrored = false;
        sorted->next[locate(&cells->kept[source.first + i], size->shape, sorted, &baseline, &mirrored)]++;
    }
    cl_uint batches = 0;
    cl_uint start = 0;
    for (size_t tile = 0; tile < tile_count(*size); tile++) {
        const cl_uint count = sorted->next[tile];
        for (cl_uint taken = 0; taken < count; taken += BATCH) {
            sorted->batch_starts[batches++] = start + taken;
        }
        sorted->tile_starts[tile + 1] = batches;
        sorted->next[tile] = start;
        start += count;
    }
    sorted->batch_starts[batches] = start;
    size->batches = batches;
}

static void sort_into_tiles(gfold_exact_source source, gfold_image_units units, gfold_exact_size size,
                            const sorting *sorted) {
    for (size_t i = 0; i < size.visibilities; i++) {
        const gfold_kept_visibility *visibility = &source.cells->kept[source.first + i];
        const double factor = source.factors != NULL ? source.factors[visibility->cell] : 1;
        gfold_nufft_baseline baseline;
        bool mirrored = false;
        const cl_uint place = sorted->next[locate(visibility, size.shape, sorted, &baseline, &mirrored)]++;
        if (source.places != NULL) {
            source.places[i] = 2 * place + mirrored;
        }
        sorted->baselines[place] = baseline;
        sorted->measurements[place] =
            (gfold_measurement){(float)(visibility->re / units.flux),
                                (float)((mirrored ? -visibility->im : visibility->im) / units.flux),
                                (float)(factor * visibility->weight / units.weight),
                                source.labels != NULL ? source.labels[visibility->cell] : GFOLD_ALWAYS_TRAIN};
    }
}

gfold_status gfold_exact_data_create(gfold_queue *queue, gfold_exact_source source, gfold_exact_size size,
                                     gfold_image_units units, gfold_exact_data *data) {
    gfold_status status = GFOLD_OK;
    const char *what = "the visibilities";
    const gfold_cells *cells = source.cells;
    const size_t count = source.count;
    *data = (gfold_exact_data){.size = gfold_exact_size_for(size, count)};
    const size_t tiles = tile_count(data->size);
    sorting sorted = {0};
    GFOLD_TRY(GFOLD_NEW(sorted.baselines, count));
    GFOLD_TRY(GFOLD_NEW(sorted.measurements, count));
    GFOLD_TRY(GFOLD_NEW(sorted.batch_starts, data->size.batches + 1));
    GFOLD_TRY(GFOLD_NEW(sorted.tile_starts, tiles + 1));
    GFOLD_TRY(GFOLD_NEW(sorted.next, tiles));
    GFOLD_TRY(GFOLD_NEW(sorted.channel, cells->info.count));
    plan_batches(source, &data->size, &sorted);
    sort_into_tiles(source, units, data->size, &sorted);
    GFOLD_TRY(gfold_buffer_upload(queue, sorted.baselines, count * sizeof *sorted.baselines, what,
                                  &data->baselines));
    GFOLD_TRY(gfold_buffer_upload(queue, sorted.measurements, count * sizeof(gfold_measurement), what,
                                  &data->measurements));
    GFOLD_TRY(gfold_buffer_upload(queue, sorted.batch_starts, (data->size.batches + 1) * sizeof(cl_uint),
                                  what, &data->batch_starts));
    GFOLD_TRY(gfold_buffer_upload(queue, sorted.tile_starts, (tiles + 1) * sizeof(cl_uint), what,
                                  &data->tile_starts));
done:
    free(sorted.baselines);
    free(sorted.measurements);
    free(sorted.batch_starts);
    free(sorted.tile_starts);
    free(sorted.next);
    free(sorted.channel);
    return status;
}

void gfold_exact_data_release(gfold_exact_data *data) {
    gfold_buffer_release(&data->baselines);
    gfold_buffer_release(&data->measurements);
    gfold_buffer_release(&data->batch_starts);
    gfold_buffer_release(&data->tile_starts);
}

size_t gfold_exact_bytes(const gfold_context *context, gfold_exact_size size) {
    return gfold_nufft_bytes(context, size.shape, size.planes) +
           (size.visibilities + size.batches * SQUARE_POINTS) * sizeof(cl_float2);
}

gfold_status gfold_exact_create(gfold_queue *queue, gfold_exact_size size, gfold_exact *exact) {
    gfold_context *context = gfold_queue_context(queue);
    const char *what = "the exact likelihood";
    *exact = (gfold_exact){0};
    GFOLD_CHECK(gfold_nufft_create(queue, size.shape, size.planes, &exact->nufft));
    GFOLD_CHECK(gfold_buffer_create(context, size.visibilities * sizeof(cl_float2), what, &exact->values));
    return gfold_buffer_create(context, size.batches * SQUARE_POINTS * sizeof(cl_float2), what,
                               &exact->squares);
}

void gfold_exact_release(gfold_exact *exact) {
    gfold_nufft_release(&exact->nufft);
    gfold_buffer_release(&exact->values);
    gfold_buffer_release(&exact->squares);
}

gfold_status gfold_exact_predict(const gfold_exact *exact, const gfold_exact_data *data,
                                 const gfold_buffer *cube) {
    GFOLD_CHECK(gfold_nufft_to_patch(&exact->nufft, cube));
    return gfold_nufft_interpolate(&exact->nufft, &data->baselines, data->size.visibilities, &exact->values);
}

gfold_status gfold_exact_spread(const gfold_exact *exact, const gfold_exact_data *data,
                                const gfold_buffer *cube) {
    const gfold_nufft *nufft = &exact->nufft;
    gfold_kernel *to_squares = NULL;
    gfold_kernel *merge = NULL;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_spread", &to_squares));
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_merge", &merge));
    const bool cpu = gfold_context_kernels(gfold_queue_context(nufft->queue)) == GFOLD_KERNELS_CPU;
    for (size_t first = 0; first < data->size.batches; first += LAUNCH_BATCHES) {
        const size_t count = GFOLD_MIN(data->size.batches - first, LAUNCH_BATCHES);
        const gfold_range range = cpu ? (gfold_range){.items = {count}, .group = {1}}
                                      : gfold_range_of(to_squares, count * SQUARE_POINTS);
        GFOLD_CHECK(GFOLD_LAUNCH(to_squares, range, GFOLD_BUFFER(data->baselines),
                                 GFOLD_BUFFER(exact->values), GFOLD_BUFFER(data->batch_starts),
                                 GFOLD_UINT(first), GFOLD_BUFFER(exact->squares)));
    }
    GFOLD_CHECK(GFOLD_LAUNCH(merge,
                             gfold_nufft_range(nufft, merge, nufft->shape.width / TAPS, nufft->shape.height),
                             GFOLD_BUFFER(exact->squares), GFOLD_BUFFER(data->tile_starts),
                             GFOLD_BUFFER(nufft->patch), GFOLD_STRUCT(nufft->shape)));
    return gfold_nufft_from_patch(nufft, cube);
}

gfold_status gfold_exact_gradient(const gfold_exact *exact, const gfold_exact_data *data, int fold,
                                  double scale, const gfold_buffer *cube, const gfold_buffer *gradient,
                                  gfold_sums *sums, int slot) {
    gfold_queue *queue = exact->nufft.queue;
    const size_t count = data->size.visibilities;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, GFOLD_NUFFT_SOURCE, "", "nufft_residual", &kernel));
    GFOLD_CHECK(gfold_exact_predict(exact, data, cube));
    GFOLD_CHECK(GFOLD_LAUNCH(kernel, gfold_sums_sweep(sums, queue, kernel, count, RESIDUAL_FLOATS),
                             GFOLD_BUFFER(exact->values), GFOLD_BUFFER(data->measurements), GFOLD_UINT(count),
                             GFOLD_INT(fold), GFOLD_FLOAT(scale), GFOLD_BUFFER(sums->partials),
                             GFOLD_INT(slot)));
    return gfold_exact_spread(exact, data, gradient);
}

gfold_status gfold_exact_beam(const gfold_exact *exact, const gfold_exact_data *data, int fold, double scale,
                              int east, int north, const gfold_buffer *beam) {
    gfold_queue *queue = exact->nufft.queue;
    const size_t count = data->size.visibilities;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, GFOLD_NUFFT_SOURCE, "", "nufft_weights", &kernel));
    GFOLD_CHECK(GFOLD_LAUNCH(
        kernel, gfold_sweep(queue, kernel, count, WEIGHT_FLOATS), GFOLD_BUFFER(exact->values),
        GFOLD_BUFFER(data->baselines), GFOLD_BUFFER(data->measurements), GFOLD_UINT(count), GFOLD_INT(fold),
        GFOLD_FLOAT(scale), GFOLD_INT(east), GFOLD_INT(north), GFOLD_STRUCT(exact->nufft.shape)));
    return gfold_exact_spread(exact, data, beam);
}
