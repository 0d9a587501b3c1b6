// Using an image that comes with its own grid.
#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/samples.h"

#include <gridfold/imaging.h>
#include <gridfold/products.h>

enum {
    BATCH = 1 << 16
};

static bool is_complete(const gfold_sky_image *image) {
    return gfold_image_grid_check(image->grid) == GFOLD_OK && image->planes > 0 && image->pixels != NULL &&
           isfinite(image->east + image->north);
}

typedef struct prediction {
    const gfold_sky_image *image;
    const gfold_visibilities *block;
    gfold_predictor *predictor;
    size_t *order; // the samples, plane by plane
    size_t *ends;  // of each plane's in `order`
    struct {
        double u[BATCH], v[BATCH], re[BATCH], im[BATCH];
    } * batch;
} prediction;

static size_t plane_of(const prediction *work, size_t sample) {
    return work->image->planes == 1 ? 0 : gfold_sample_channel(work->block, sample);
}

static gfold_status sort_by_plane(prediction *work) {
    const size_t planes = (size_t)work->image->planes;
    GFOLD_CHECK(GFOLD_NEW(work->order, work->block->count));
    GFOLD_CHECK(GFOLD_NEW(work->ends, planes + 1));
    for (size_t i = 0; i < work->block->count; i++) {
        if (plane_of(work, i) >= planes) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "a visibility is in channel %zu, but the image has %zu planes",
                              plane_of(work, i), planes);
        }
        work->ends[plane_of(work, i) + 1]++;
    }
    for (size_t plane = 1; plane < planes; plane++) {
        work->ends[plane] += work->ends[plane - 1];
    }
    for (size_t i = 0; i < work->block->count; i++) {
        work->order[work->ends[plane_of(work, i)]++] = i;
    }
    return GFOLD_OK;
}

static gfold_status predict_batch(const prediction *work, const size_t *samples, size_t count, double *re,
                                  double *im) {
    double *u = work->batch->u;
    double *v = work->batch->v;
    for (size_t i = 0; i < count; i++) {
        u[i] = work->block->u[samples[i]];
        v[i] = work->block->v[samples[i]];
    }
    GFOLD_CHECK(gfold_predictor_run(work->predictor, count, u, v, work->batch->re, work->batch->im));
    for (size_t i = 0; i < count; i++) {
        const double phase =
            -2 * GFOLD_PI * GFOLD_ARCSEC * (u[i] * work->image->east + v[i] * work->image->north);
        re[samples[i]] = work->batch->re[i] * cos(phase) - work->batch->im[i] * sin(phase);
        im[samples[i]] = work->batch->re[i] * sin(phase) + work->batch->im[i] * cos(phase);
    }
    return GFOLD_OK;
}

gfold_status gfold_sky_image_predict(gfold_context *context, const gfold_sky_image *image,
                                     const gfold_visibilities *block, double *re, double *im) {
    GFOLD_ADOPT(gfold_sky_image, image);
    GFOLD_ADOPT(gfold_visibilities, block);
    GFOLD_REQUIRE(context != NULL && is_complete(image) && image->unit == GFOLD_JY_PER_ARCSEC2);
    GFOLD_REQUIRE(block->u != NULL && block->v != NULL);
    GFOLD_REQUIRE(re != NULL && im != NULL);
    const size_t pixels = gfold_plane_pixels(image->grid);
    gfold_status status = GFOLD_OK;
    prediction work = {.image = image, .block = block};
    GFOLD_TRY(sort_by_plane(&work));
    GFOLD_TRY(GFOLD_NEW(work.batch, 1));
    GFOLD_TRY(gfold_predictor_create(context, image->grid, &work.predictor));
    for (size_t plane = 0, next = 0; plane < (size_t)image->planes; plane++) {
        const float *plane_pixels = image->pixels + plane * pixels;
        GFOLD_TRY(next < work.ends[plane]
                      ? gfold_predictor_set_image(work.predictor, plane_pixels)
                      : gfold_image_check_pixels(image->grid, plane_pixels, 1, "the image"));
        while (next < work.ends[plane]) {
            const size_t count = GFOLD_MIN(work.ends[plane] - next, BATCH);
            GFOLD_TRY(predict_batch(&work, work.order + next, count, re, im));
            next += count;
        }
    }
done:
    gfold_predictor_destroy(work.predictor);
    free(work.batch);
    free(work.ends);
    free(work.order);
    return status;
}

// A new pixel's extent along one axis, in old pixels from the old image's edge, and those that it touches.
typedef struct span {
    double from, to;
    size_t first, end;
} span;

static span find_span(gfold_image_grid old_grid, double shift, gfold_image_grid grid, size_t index) {
    const double centre =
        (gfold_grid_offset(grid, index) - shift) / old_grid.cell + 0.5 * old_grid.npix + 0.5;
    const double half = grid.cell / old_grid.cell / 2;
    return (span){centre - half, centre + half, (size_t)fmin(fmax(centre - half, 0), old_grid.npix),
                  (size_t)fmin(fmax(ceil(centre + half), 0), old_grid.npix)};
}

// The share of a span that one old pixel covers. Slivers are rounding, from grids that are meant to match.
static double share(span extent, size_t pixel) {
    const double covered = fmin(extent.to, (double)pixel + 1) - fmax(extent.from, (double)pixel);
    const double fraction = covered / (extent.to - extent.from);
    return fraction > 1e-6 ? fraction : 0;
}

gfold_status gfold_sky_image_resample(const gfold_sky_image *image, gfold_image_grid grid, float *pixels) {
    GFOLD_ADOPT(gfold_sky_image, image);
    GFOLD_REQUIRE(is_complete(image) && pixels != NULL);
    GFOLD_CHECK(gfold_image_grid_check(grid));
    const size_t old_npix = (size_t)image->grid.npix;
    const size_t npix = (size_t)grid.npix;
    for (size_t row = 0; row < (size_t)image->planes * npix; row++) {
        const float *plane = image->pixels + row / npix * old_npix * old_npix;
        const span rows = find_span(image->grid, image->north, grid, row % npix);
        for (size_t column = 0; column < npix; column++) {
            const span columns = find_span(image->grid, image->east, grid, column);
            double mean = 0;
            for (size_t m = rows.first; m < rows.end; m++) {
                for (size_t l = columns.first; l < columns.end; l++) {
                    mean += share(rows, m) * share(columns, l) * plane[m * old_npix + l];
                }
            }
            pixels[row * npix + column] = (float)mean;
        }
    }
    return GFOLD_OK;
}
