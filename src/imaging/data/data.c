#include "imaging/data/data.h"

#include "core/hash.h"
#include "core/memory.h"
#include "folds/folds.h"

// The kernels count rows, blocks and tiles in 32 bits.
static const double MOST_PIXELS = 4e9;

static gfold_status check_folds(const gfold_cells *cells, const gfold_folds *folds) {
    const size_t count = cells->info.count;
    if (gfold_folds_items(folds) != count) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the folds label %zu items but there are %zu cells; make them with gfold_cells_folds",
            gfold_folds_items(folds), count);
    }
    for (int fold = 0; fold < gfold_folds_count(folds); fold++) {
        for (size_t i = 0; i < count; i++) {
            if (gfold_folds_sits_out(folds, fold, i)) {
                return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                  "cells cannot sit out of a fold; use folds without a buffer");
            }
        }
    }
    return GFOLD_OK;
}

static void count_labels(gfold_image_data *data, const uint8_t *labels) {
    const gfold_cells *cells = data->whole;
    for (size_t i = 0; i < cells->info.count; i++) {
        const int label = labels != NULL ? labels[i] : GFOLD_ALWAYS_TRAIN;
        data->cells_by_label[label]++;
        data->weight_by_label[label] += cells->weight[i];
    }
    for (size_t i = 0; cells->info.kept_visibilities && i < cells->info.visibilities; i++) {
        const gfold_kept_visibility *kept = gfold_cells_kept(cells, i);
        const int label = labels != NULL ? labels[kept->cell] : GFOLD_ALWAYS_TRAIN;
        const double re = kept->re - cells->re[kept->cell];
        const double im = kept->im - cells->im[kept->cell];
        data->visibilities_by_label[label]++;
        data->scatter_by_label[label] += kept->weight * (re * re + im * im);
    }
}

size_t gfold_image_data_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                              int channels) {
    const gfold_exact_size size = gfold_exact_size_of(cells, first_channel, channels);
    return gfold_sampling_bytes(context, cells, first_channel, channels) +
           (cells->info.kept_visibilities ? gfold_exact_data_bytes(size) : 0) +
           (cells->origins != NULL ? gfold_links_bytes(size.visibilities) : 0);
}

static gfold_status upload_visibilities(gfold_queue *queue, const uint8_t *labels, gfold_image_data *data) {
    const gfold_cells *cells = data->cells;
    gfold_status status = GFOLD_OK;
    gfold_exact_source source = {.cells = cells, .count = cells->info.visibilities, .labels = labels};
    GFOLD_TRY(cells->origins != NULL ? GFOLD_NEW(source.places, source.count) : GFOLD_OK);
    GFOLD_TRY(gfold_exact_data_create(queue, source, gfold_exact_size_of(cells, 0, cells->info.channels),
                                      data->units, &data->exact));
    if (cells->origins != NULL) {
        GFOLD_TRY(gfold_links_create(queue, cells, source.places, &data->maps, data->units, &data->links));
    }
done:
    free(source.places);
    return status;
}

static gfold_status upload(gfold_queue *queue, gfold_cells *cells, gfold_cells *whole, bool is_first,
                           gfold_folds *folds, const gfold_image_maps *maps, gfold_image_data **data) {
    gfold_context *context = gfold_queue_context(queue);
    const gfold_cells_info *info = &cells->info;
    if ((double)gfold_plane_pixels(info->grid) * info->channels > MOST_PIXELS) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%d channels of %d x %d pixels are more than the 4e9 that can be fitted together; fit "
            "the channels apart, or fewer of them",
            info->channels, info->grid.npix, info->grid.npix);
    }
    GFOLD_CHECK(folds != NULL ? check_folds(cells, folds) : GFOLD_OK);
    GFOLD_CHECK(
        gfold_queue_afford(queue, gfold_image_data_bytes(context, cells, 0, info->channels),
                           cells->info.kept_visibilities
                               ? "this dataset (with visibilities that the gridded likelihood would not keep)"
                               : "this dataset"));
    gfold_status status = GFOLD_OK;
    const uint8_t *labels = folds != NULL ? gfold_folds_labels(folds) : NULL;
    gfold_image_data *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->context = gfold_context_retain(context);
    made->cells = gfold_cells_retain(cells);
    made->whole = gfold_cells_retain(whole);
    made->folds = gfold_folds_retain(folds);
    GFOLD_TRY(gfold_maps_copy(maps, cells, &made->maps));
    GFOLD_TRY(gfold_image_units_of(whole, &made->units));
    made->hash =
        gfold_folds_hash(gfold_maps_hash(gfold_cells_hash(0, cells), &made->maps, info->grid), folds);
    count_labels(made, labels);
    // The part of a mosaic that holds the image preconditions it for all the pointings.
    const bool leads = info->planes == whole->info.planes && is_first;
    GFOLD_TRY(gfold_sampling_create(queue, leads ? whole : cells, labels, made->units, &made->sampling));
    GFOLD_TRY(cells->info.kept_visibilities ? upload_visibilities(queue, labels, made) : GFOLD_OK);
    *data = made;
    made = NULL;
done:
    gfold_image_data_destroy(made);
    return status;
}

gfold_status gfold_image_data_upload(gfold_queue *queue, gfold_cells *cells, gfold_folds *folds,
                                     const gfold_image_maps *maps, gfold_image_data **data) {
    return upload(queue, cells, cells, true, folds, maps, data);
}

gfold_status gfold_image_data_upload_part(gfold_queue *queue, gfold_cells *whole, gfold_cells_range range,
                                          const gfold_image_maps *maps, gfold_image_data **data) {
    if (range.planes * range.pointings == whole->info.channels) {
        return gfold_image_data_upload(queue, whole, NULL, maps, data);
    }
    const gfold_image_maps own =
        gfold_maps_of_planes(maps, whole->info.grid, range.first_plane, range.planes);
    gfold_cells *cells = NULL;
    GFOLD_CHECK(gfold_cells_copy(whole, range, &cells));
    const gfold_status status = upload(queue, cells, whole, range.first_pointing == 0, NULL, &own, data);
    gfold_cells_destroy(cells);
    return status;
}

gfold_status gfold_image_data_create(gfold_context *context, gfold_cells *cells, gfold_folds *folds,
                                     const gfold_image_maps *maps, gfold_image_data **data) {
    GFOLD_REQUIRE(context != NULL && cells != NULL && data != NULL);
    *data = NULL;
    gfold_queue *queue = NULL;
    GFOLD_CHECK(gfold_queue_create(context, &queue));
    const gfold_status status = gfold_image_data_upload(queue, cells, folds, maps, data);
    gfold_queue_destroy(queue);
    return status;
}

// The layout depends on the device, so a copy is made afresh from what the host has.
gfold_status gfold_image_data_copy(const gfold_image_data *data, gfold_context *context,
                                   gfold_image_data **copy) {
    GFOLD_REQUIRE(data != NULL);
    return gfold_image_data_create(context, data->cells, data->folds, &data->maps, copy);
}

gfold_image_data *gfold_image_data_retain(gfold_image_data *data) {
    gfold_references_add(&data->references);
    return data;
}

void gfold_image_data_destroy(gfold_image_data *data) {
    if (data == NULL || !gfold_references_drop(&data->references)) {
        return;
    }
    gfold_sampling_release(&data->sampling);
    gfold_exact_data_release(&data->exact);
    gfold_links_release(&data->links);
    gfold_maps_release(&data->maps);
    gfold_folds_destroy(data->folds);
    gfold_cells_destroy(data->cells);
    gfold_cells_destroy(data->whole);
    gfold_context_destroy(data->context);
    free(data);
}

gfold_status gfold_image_data_check_fold(const gfold_image_data *data, int fold) {
    const int count = data->folds != NULL ? gfold_folds_count(data->folds) : 0;
    if (fold != GFOLD_NO_FOLD && (fold < 0 || fold >= count)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "there is no fold %d: the dataset has %d, counted from 0; GFOLD_NO_FOLD uses all the data", fold,
            count);
    }
    return GFOLD_OK;
}
