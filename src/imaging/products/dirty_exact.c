#include "imaging/products/dirty_exact.h"

#include "core/memory.h"

enum {
    CHUNK = 1 << 19 // visibilities on the device at once
};

gfold_status gfold_dirty_exact_create(gfold_context *context, const gfold_cells *cells,
                                      gfold_dirty_exact *imager) {
    *imager = (gfold_dirty_exact){.cells = cells};
    GFOLD_CHECK(gfold_cells_check_kept(cells));
    size_t most = 0;
    for (int channel = 0; channel < cells->info.channels; channel++) {
        most = GFOLD_MAX(most, cells->channel_visibilities[channel]);
    }
    imager->size = gfold_exact_size_of(cells, 0, cells->info.channels);
    imager->size.planes = 1;
    imager->size = gfold_exact_size_for(imager->size, GFOLD_MIN(most, CHUNK));
    GFOLD_CHECK(gfold_image_units_of(cells, &imager->units));
    imager->units.weight = 1; // imaging weights sum to 1
    const size_t plane_bytes = gfold_cube_bytes(cells->info.grid, 1);
    GFOLD_CHECK(gfold_context_afford(context,
                                     gfold_exact_bytes(context, imager->size) +
                                         gfold_exact_data_bytes(imager->size) + plane_bytes +
                                         GFOLD_SUMS_BYTES,
                                     "a dirty or residual image"));
    GFOLD_CHECK(GFOLD_NEW(imager->staged, gfold_plane_pixels(cells->info.grid)));
    GFOLD_CHECK(GFOLD_NEW(imager->factors, cells->info.count));
    GFOLD_CHECK(gfold_queue_create(context, &imager->queue));
    GFOLD_CHECK(gfold_exact_create(imager->queue, imager->size, &imager->exact));
    GFOLD_CHECK(gfold_sums_create(imager->queue, &imager->sums));
    return gfold_buffer_upload(imager->queue, NULL, plane_bytes, "the dirty image", &imager->plane);
}

void gfold_dirty_exact_release(gfold_dirty_exact *imager) {
    gfold_buffer_release(&imager->plane);
    gfold_sums_release(&imager->sums);
    gfold_exact_release(&imager->exact);
    gfold_queue_destroy(imager->queue);
    free(imager->staged);
    free(imager->factors);
    *imager = (gfold_dirty_exact){0};
}

// Adds the device's plane, times `scale`, to the host's.
static gfold_status accumulate(const gfold_dirty_exact *imager, double scale, float *sum) {
    const size_t pixels = gfold_plane_pixels(imager->cells->info.grid);
    GFOLD_CHECK(gfold_buffer_read(imager->queue, &imager->plane, 0, pixels * sizeof(float), imager->staged));
    for (size_t i = 0; i < pixels; i++) {
        sum[i] += (float)(scale * imager->staged[i]);
    }
    return GFOLD_OK;
}

// The residual image is minus the gradient of χ²/2 at the model.
static gfold_status add_chunk(gfold_dirty_exact *imager, gfold_exact_source source, const float *model,
                              float *image, float *beam) {
    const size_t pixels = gfold_plane_pixels(imager->cells->info.grid);
    gfold_status status = GFOLD_OK;
    gfold_exact_data data = {0};
    for (size_t i = 0; i < pixels; i++) {
        imager->staged[i] = model != NULL ? (float)(model[i] / imager->units.pixel) : 0;
    }
    GFOLD_TRY(gfold_exact_data_create(imager->queue, source, imager->size, imager->units, &data));
    GFOLD_TRY(gfold_buffer_write(imager->queue, &imager->plane, 0, pixels * sizeof(float), imager->staged));
    GFOLD_TRY(gfold_exact_gradient(&imager->exact, &data, GFOLD_NO_FOLD, 1, &imager->plane, &imager->plane,
                                   &imager->sums, 0));
    GFOLD_TRY(accumulate(imager, -imager->units.flux, image));
    GFOLD_TRY(gfold_exact_beam(&imager->exact, &data, GFOLD_NO_FOLD, 1, 0, 0, &imager->plane));
    GFOLD_TRY(accumulate(imager, 1, beam));
done:
    gfold_exact_data_release(&data);
    return status;
}

gfold_status gfold_dirty_exact_run(gfold_dirty_exact *imager, int channel, const float *model, float *image,
                                   float *beam) {
    const gfold_cells *cells = imager->cells;
    gfold_exact_source source = {.cells = cells, .factors = imager->factors};
    for (int earlier = 0; earlier < channel; earlier++) {
        source.first += cells->channel_visibilities[earlier];
    }
    memset(image, 0, gfold_plane_pixels(cells->info.grid) * sizeof *image);
    memset(beam, 0, gfold_plane_pixels(cells->info.grid) * sizeof *beam);
    for (size_t left = cells->channel_visibilities[channel]; left > 0; left -= source.count) {
        source.first += source.count;
        source.count = GFOLD_MIN(left, CHUNK);
        GFOLD_CHECK(add_chunk(imager, source, model, image, beam));
    }
    return GFOLD_OK;
}
