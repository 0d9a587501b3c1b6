#include "imaging/data/redraw.h"

#include "core/memory.h"
#include "imaging/data/samples.h"

enum {
    BATCH = 1 << 16
};

typedef struct prediction {
    gfold_predictor *predictor;
    double u[BATCH], v[BATCH], re[BATCH], im[BATCH];
} prediction;

// Of the kept visibilities from `first` up to `end` or, if none were kept, of those cells at their centres.
static gfold_status predict_range(prediction *work, gfold_cells *cells, size_t first, size_t end) {
    const double spacing = gfold_cell_spacing(cells->info.grid);
    gfold_kept_visibility *kept = cells->kept.start;
    for (; first < end; first += BATCH) {
        const size_t count = GFOLD_MIN(end - first, BATCH);
        for (size_t i = 0, at = first; i < count; i++, at++) {
            work->u[i] = spacing * (kept != NULL ? kept[at].u : cells->iu[at]);
            work->v[i] = spacing * (kept != NULL ? kept[at].v : cells->iv[at]);
        }
        GFOLD_CHECK(gfold_predictor_run(work->predictor, count, work->u, work->v,
                                        kept != NULL ? work->re : cells->re + first,
                                        kept != NULL ? work->im : cells->im + first));
        for (size_t i = 0; kept != NULL && i < count; i++) {
            gfold_cells_kept(cells, first + i)->re = (float)work->re[i];
            kept[first + i].im = (float)work->im[i];
        }
    }
    return GFOLD_OK;
}

static gfold_status predict_channels(prediction *work, gfold_cells *cells, const gfold_image_options *options,
                                     const float *image, float *seen) {
    const gfold_cells_info *info = &cells->info;
    const size_t pixels = gfold_plane_pixels(info->grid);
    size_t first = 0;
    for (int channel = 0; channel < info->channels; channel++) {
        const float *plane = image + (size_t)(channel / info->pointing_count) * pixels;
        const size_t end = cells->info.kept_visibilities ? first + cells->channel_visibilities[channel]
                                                         : cells->channel_start[channel + 1];
        GFOLD_CHECK(gfold_image_pointing_beam(info->grid, options,
                                              info->pointings[channel % info->pointing_count], seen));
        for (size_t i = 0; i < pixels; i++) {
            seen[i] *= plane[i];
        }
        GFOLD_CHECK(gfold_predictor_set_image(work->predictor, seen));
        GFOLD_CHECK(predict_range(work, cells, first, end));
        first = end;
    }
    return GFOLD_OK;
}

gfold_status gfold_cells_predict(gfold_context *context, const gfold_cells *cells,
                                 const gfold_image_options *options, const float *image,
                                 gfold_cells **predicted) {
    gfold_status status = GFOLD_OK;
    gfold_cells source = *cells;
    source.info.kept_visibilities &= options->likelihood != GFOLD_LIKELIHOOD_GRIDDED;
    gfold_cells *copy = NULL;
    prediction *work = NULL;
    float *seen = NULL;
    GFOLD_CHECK(GFOLD_NEW(work, 1));
    GFOLD_TRY(GFOLD_NEW(seen, gfold_plane_pixels(cells->info.grid)));
    GFOLD_TRY(gfold_cells_copy(&source, gfold_cells_planes(cells, 0, cells->info.planes), &copy));
    GFOLD_TRY(gfold_predictor_create(context, cells->info.grid, &work->predictor));
    GFOLD_TRY(predict_channels(work, copy, options, image, seen));
    *predicted = copy;
    copy = NULL;
done:
    gfold_cells_destroy(copy);
    gfold_predictor_destroy(work->predictor);
    free(work);
    free(seen);
    return status;
}

// The same for every visibility of a station in an interval.
static double draw_amplitude(const gfold_image_maps *maps, uint64_t key, const gfold_kept_origin *origin,
                             int end) {
    const uint16_t station = origin->stations[end];
    gfold_random random = {.key = gfold_hash_word(gfold_hash_word(key, origin->interval), station)};
    return exp(gfold_maps_gain_error(maps, station) * gfold_random_normal(&random));
}

void gfold_cells_add_noise(gfold_cells *cells, const gfold_image_maps *gain_errors, uint64_t key) {
    gfold_random random = {.key = key};
    for (size_t i = 0; i < cells->info.count; i++) {
        const double sigma = 1 / sqrt(cells->weight[i]);
        cells->re[i] =
            cells->info.kept_visibilities ? 0 : cells->re[i] + sigma * gfold_random_normal(&random);
        cells->im[i] =
            cells->info.kept_visibilities ? 0 : cells->im[i] + sigma * gfold_random_normal(&random);
    }
    for (size_t i = 0; cells->info.kept_visibilities && i < cells->info.visibilities; i++) {
        gfold_kept_visibility *kept = gfold_cells_kept(cells, i);
        const double sigma = 1 / sqrt((double)kept->weight);
        const double gain = gain_errors == NULL ? 1
                                                : draw_amplitude(gain_errors, key, &cells->origins[i], 0) *
                                                      draw_amplitude(gain_errors, key, &cells->origins[i], 1);
        kept->re = (float)(gain * kept->re + sigma * gfold_random_normal(&random));
        kept->im = (float)(gain * kept->im + sigma * gfold_random_normal(&random));
        cells->re[kept->cell] += kept->weight / cells->weight[kept->cell] * kept->re;
        cells->im[kept->cell] += kept->weight / cells->weight[kept->cell] * kept->im;
    }
}
