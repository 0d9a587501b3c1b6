#include "imaging/likelihood/exact.h"

#include "core/memory.h"
#include <math.h>

enum {
    TAPS = GFOLD_NUFFT_TAPS,
    SIDE = GFOLD_NUFFT_SIDE,
    SQUARE_POINTS = SIDE * SIDE,
    BATCH = 256,         // visibilities at most, so that crowded tiles are shared out
    SLAB_BATCHES = 4096, // few enough too for a display's watchdog
    SLAB_VISIBILITIES = SLAB_BATCHES * BATCH,
    RESIDUAL_FLOATS = 8, // these two are the work of one visibility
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

typedef struct sorting {
    cl_uint *batch_starts, *tile_starts;
    cl_uint *next;     // where each tile's next visibility goes
    uint16_t *channel; // of each cell
    gfold_large_array baselines, measurements;
} sorting;

// Returns its tile.
static size_t locate(const gfold_kept_visibility *visibility, gfold_nufft_shape shape, const sorting *sorted,
                     gfold_nufft_baseline *baseline, bool *mirrored) {
    *mirrored =
        gfold_nufft_locate(shape, sorted->channel[visibility->cell], visibility->u, visibility->v, baseline);
    return (size_t)(baseline->row / TAPS) * (size_t)(shape.width / TAPS) + baseline->column / TAPS;
}

// Counts each tile's visibilities, and cuts them into batches and slabs.
static void plan_batches(gfold_exact_source source, gfold_exact_data *data, const sorting *sorted) {
    gfold_exact_size *size = &data->size;
    const gfold_cells *cells = source.cells;
    for (int channel = 0; channel < size->planes; channel++) {
        for (size_t i = cells->channel_start[channel]; i < cells->channel_start[channel + 1]; i++) {
            sorted->channel[i] = (uint16_t)channel;
        }
    }
    for (size_t i = 0; i < size->visibilities; i++) {
        gfold_nufft_baseline baseline;
        bool mirrored = false;
        sorted->next[locate(gfold_cells_kept(cells, source.first + i), size->shape, sorted, &baseline,
                            &mirrored)]++;
    }
    cl_uint batches = 0;
    cl_uint start = 0;
    for (size_t tile = 0; tile < tile_count(*size); tile++) {
        const cl_uint count = sorted->next[tile];
        for (cl_uint taken = 0; taken < count; taken += BATCH) {
            if (batches > 0 && batches % SLAB_BATCHES == 0) {
                data->slabs[batches / SLAB_BATCHES] = (gfold_exact_slab){
                    batches, start + taken, tile / (size_t)(size->shape.width / TAPS) * TAPS};
            }
            sorted->batch_starts[batches++] = start + taken;
        }
        sorted->tile_starts[tile + 1] = batches;
        sorted->next[tile] = start;
        start += count;
    }
    sorted->batch_starts[batches] = start;
    size->batches = batches;
    data->slab_count = GFOLD_MAX(gfold_divide_up(batches, SLAB_BATCHES), 1);
    data->slabs[data->slab_count] =
        (gfold_exact_slab){batches, start, (size_t)size->planes * (size_t)size->shape.height};
}

static void sort_into_tiles(gfold_exact_source source, gfold_exact_size size, gfold_image_units units,
                            const sorting *sorted) {
    gfold_nufft_baseline *baselines = sorted->baselines.start;
    gfold_measurement *measurements = sorted->measurements.start;
    for (size_t i = 0; i < size.visibilities; i++) {
        const gfold_kept_visibility *visibility = gfold_cells_kept(source.cells, source.first + i);
        const double factor = source.factors != NULL ? source.factors[visibility->cell] : 1;
        gfold_nufft_baseline baseline;
        bool mirrored = false;
        const cl_uint place = sorted->next[locate(visibility, size.shape, sorted, &baseline, &mirrored)]++;
        if (source.places != NULL) {
            source.places[i] = 2 * place + mirrored;
        }
        gfold_large_array_pass(&sorted->baselines, i);
        gfold_large_array_pass(&sorted->measurements, i);
        baselines[place] = baseline;
        measurements[place] =
            (gfold_measurement){(float)(visibility->re / units.flux),
                                (float)((mirrored ? -visibility->im : visibility->im) / units.flux),
                                (float)(factor * visibility->weight / units.weight),
                                source.labels != NULL ? source.labels[visibility->cell] : GFOLD_ALWAYS_TRAIN};
    }
}

// Its array is left to the buffer.
static gfold_status hand_over(gfold_queue *queue, gfold_large_array *array, size_t bytes,
                              gfold_buffer *buffer, gfold_large_array *file) {
    *file = *array;
    *array = (gfold_large_array){0};
    gfold_large_array_trim(file);
    return gfold_buffer_take(queue, file, bytes, "the visibilities", buffer);
}

gfold_status gfold_exact_data_create(gfold_queue *queue, gfold_exact_source source, gfold_exact_size size,
                                     gfold_image_units units, gfold_exact_data *data) {
    gfold_status status = GFOLD_OK;

    const char *what = "the visibilities";
    const size_t count = source.count;
    *data = (gfold_exact_data){.size = gfold_exact_size_for(size, count)};
    const size_t tiles = tile_count(data->size);
    sorting sorted = {0};
    const size_t baseline_bytes = count * sizeof(gfold_nufft_baseline),
                 measurement_bytes = count * sizeof(gfold_measurement);
    const bool to_file = source.cells->kept.in_file && count == source.cells->info.visibilities;
    GFOLD_TRY(gfold_large_array_reserve(&sorted.baselines, baseline_bytes, to_file));
    GFOLD_TRY(gfold_large_array_reserve(&sorted.measurements, measurement_bytes, to_file));
    GFOLD_TRY(GFOLD_NEW(sorted.batch_starts, data->size.batches + 1));
    GFOLD_TRY(GFOLD_NEW(sorted.tile_starts, tiles + 1));
    GFOLD_TRY(GFOLD_NEW(sorted.next, tiles));
    GFOLD_TRY(GFOLD_NEW(sorted.channel, source.cells->info.count));
    GFOLD_TRY(GFOLD_NEW(data->slabs, data->size.batches / SLAB_BATCHES + 2));
    plan_batches(source, data, &sorted);
    sort_into_tiles(source, data->size, units, &sorted);
    GFOLD_TRY(hand_over(queue, &sorted.baselines, baseline_bytes, &data->baselines, &data->files[0]));
    GFOLD_TRY(
        hand_over(queue, &sorted.measurements, measurement_bytes, &data->measurements, &data->files[1]));
    // These wait, after which other queues can see all of it.
    GFOLD_TRY(gfold_buffer_upload(queue, sorted.batch_starts, (data->size.batches + 1) * sizeof(cl_uint),
                                  what, &data->batch_starts));
    GFOLD_TRY(gfold_buffer_upload(queue, sorted.tile_starts, (tiles + 1) * sizeof(cl_uint), what,
                                  &data->tile_starts));
done:
    gfold_large_array_release(&sorted.baselines);
    gfold_large_array_release(&sorted.measurements);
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
    free(data->slabs);
    data->slabs = NULL;
}

static size_t value_bytes(gfold_exact_size size) {
    return (size.holds_all ? size.visibilities : GFOLD_MIN(size.visibilities, (size_t)SLAB_VISIBILITIES)) *
           sizeof(cl_float2);
}

static size_t square_bytes(gfold_exact_size size) {
    return GFOLD_MIN(size.batches, (size_t)SLAB_BATCHES) * SQUARE_POINTS * sizeof(cl_float2);
}

size_t gfold_exact_bytes(const gfold_context *context, gfold_exact_size size) {
    return gfold_nufft_bytes(context, size.shape, size.planes) + value_bytes(size) + square_bytes(size);
}

gfold_status gfold_exact_create(gfold_queue *queue, gfold_exact_size size, gfold_exact *exact) {

    const char *what = "the exact likelihood";
    *exact = (gfold_exact){0};
    GFOLD_CHECK(gfold_nufft_create(queue, size.shape, size.planes, &exact->nufft));
    GFOLD_CHECK(gfold_buffer_create(queue, value_bytes(size), what, &exact->values));
    return gfold_buffer_create(queue, square_bytes(size), what, &exact->squares);
}

void gfold_exact_release(gfold_exact *exact) {
    gfold_nufft_release(&exact->nufft);
    gfold_buffer_release(&exact->values);
    gfold_buffer_release(&exact->squares);
}

static size_t visibilities_in(const gfold_exact_slab *slab) {
    return slab[1].visibility - slab->visibility;
}

// Adds a slab to the adjoint's patch. `values` starts at visibility `first_value`.
static gfold_status spread_slab(const gfold_exact *exact, const gfold_exact_data *data,
                                const gfold_exact_slab *slab, size_t first_value) {
    const gfold_nufft *nufft = &exact->nufft;
    gfold_kernel *to_squares = NULL;
    gfold_kernel *merge = NULL;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_spread", &to_squares));
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_merge", &merge));
    const bool cpu = gfold_context_kernels(gfold_queue_context(nufft->queue)) == GFOLD_KERNELS_CPU;
    const size_t batches = slab[1].batch - slab->batch;
    gfold_range range = cpu ? (gfold_range){.items = {batches}, .group = {1}}
                            : gfold_range_of(to_squares, batches * SQUARE_POINTS);
    GFOLD_CHECK(GFOLD_LAUNCH(to_squares, range, GFOLD_BUFFER(data->baselines), GFOLD_BUFFER(exact->values),
                             GFOLD_BUFFER(data->batch_starts), GFOLD_UINT(slab->batch),
                             GFOLD_UINT(first_value), GFOLD_BUFFER(exact->squares)));
    // Its squares reach at most one square's side into the rows of the next slab.
    const size_t fresh_row = slab == data->slabs ? 0 : slab->row + SIDE;
    range = gfold_range_of(merge, (size_t)(nufft->shape.width / TAPS));
    range.items[1] = GFOLD_MIN(slab[1].row + SIDE, data->slabs[data->slab_count].row) - slab->row;
    GFOLD_CHECK(GFOLD_LAUNCH(merge, range, GFOLD_BUFFER(exact->squares), GFOLD_BUFFER(data->tile_starts),
                             GFOLD_UINT(slab->batch), GFOLD_UINT(slab[1].batch), GFOLD_UINT(slab->row),
                             GFOLD_UINT(fresh_row), GFOLD_BUFFER(nufft->padded), GFOLD_STRUCT(nufft->shape)));
    if (data->files[0].in_file) {
        GFOLD_CHECK(gfold_queue_finish(nufft->queue));
        gfold_large_array_trim(&data->files[0]);
        gfold_large_array_trim(&data->files[1]);
    }
    return GFOLD_OK;
}

gfold_status gfold_exact_predict(const gfold_exact *exact, const gfold_exact_data *data,
                                 const gfold_buffer *cube) {
    GFOLD_CHECK(gfold_nufft_to_patch(&exact->nufft, cube));
    return gfold_nufft_interpolate(&exact->nufft, &data->baselines, 0, data->size.visibilities,
                                   &exact->values);
}

gfold_status gfold_exact_spread(const gfold_exact *exact, const gfold_exact_data *data,
                                const gfold_buffer *cube) {
    for (const gfold_exact_slab *slab = data->slabs; slab < data->slabs + data->slab_count; slab++) {
        GFOLD_CHECK(spread_slab(exact, data, slab, 0));
    }
    return gfold_nufft_from_patch(&exact->nufft, cube);
}

gfold_status gfold_exact_gradient(const gfold_exact *exact, const gfold_exact_data *data, int fold,
                                  double scale, const gfold_buffer *cube, const gfold_buffer *gradient,
                                  gfold_sums *sums, int slot) {
    gfold_queue *queue = exact->nufft.queue;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, GFOLD_NUFFT_SOURCE, "", "nufft_residual", &kernel));
    GFOLD_CHECK(gfold_nufft_to_patch(&exact->nufft, cube));
    const gfold_range range = gfold_sums_sweep(sums, queue, kernel, data->size.visibilities, RESIDUAL_FLOATS);
    for (const gfold_exact_slab *slab = data->slabs; slab < data->slabs + data->slab_count; slab++) {
        GFOLD_CHECK(gfold_nufft_interpolate(&exact->nufft, &data->baselines, slab->visibility,
                                            visibilities_in(slab), &exact->values));
        GFOLD_CHECK(GFOLD_LAUNCH(kernel, range, GFOLD_BUFFER(exact->values), GFOLD_BUFFER(data->measurements),
                                 GFOLD_UINT(slab->visibility), GFOLD_UINT(visibilities_in(slab)),
                                 GFOLD_INT(fold), GFOLD_FLOAT(scale), GFOLD_BUFFER(sums->partials),
                                 GFOLD_INT(slot)));
        GFOLD_CHECK(spread_slab(exact, data, slab, slab->visibility));
    }
    return gfold_nufft_from_patch(&exact->nufft, gradient);
}

gfold_status gfold_exact_beam(const gfold_exact *exact, const gfold_exact_data *data, int fold, double scale,
                              int east, int north, const gfold_buffer *beam) {
    gfold_queue *queue = exact->nufft.queue;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, GFOLD_NUFFT_SOURCE, "", "nufft_weights", &kernel));
    for (const gfold_exact_slab *slab = data->slabs; slab < data->slabs + data->slab_count; slab++) {
        GFOLD_CHECK(GFOLD_LAUNCH(kernel, gfold_sweep(queue, kernel, visibilities_in(slab), WEIGHT_FLOATS),
                                 GFOLD_BUFFER(exact->values), GFOLD_BUFFER(data->baselines),
                                 GFOLD_BUFFER(data->measurements), GFOLD_UINT(slab->visibility),
                                 GFOLD_UINT(visibilities_in(slab)), GFOLD_INT(fold), GFOLD_FLOAT(scale),
                                 GFOLD_INT(east), GFOLD_INT(north), GFOLD_STRUCT(exact->nufft.shape)));
        GFOLD_CHECK(spread_slab(exact, data, slab, slab->visibility));
    }
    return gfold_nufft_from_patch(&exact->nufft, beam);
}
