// The visibilities of any image at any baselines.
#include "core/memory.h"
#include "imaging/data/cells.h"
#include "imaging/fourier/nufft.h"
#include <gridfold/imaging.h>
#include <math.h>

enum {
    CHUNK = 65536, // baselines on the device at once, or as few as the next where memory is short
    SMALLEST_CHUNK = 1024
};

struct gfold_predictor {
    gfold_queue *queue;
    gfold_image_grid grid;
    gfold_nufft nufft;
    size_t chunk;
    bool has_image;
    gfold_buffer image, baselines, values;
    gfold_nufft_baseline located[CHUNK];
    cl_float2 fetched[CHUNK];
    double conjugation[CHUNK]; // 1, -1, or NaN for a baseline that is not finite
};

gfold_status gfold_predictor_create(gfold_context *context, gfold_image_grid grid,
                                    gfold_predictor **predictor) {
    GFOLD_REQUIRE(context != NULL && predictor != NULL);
    *predictor = NULL;
    GFOLD_CHECK(gfold_image_grid_check(grid));
    gfold_status status = GFOLD_OK;
    const gfold_nufft_shape shape = gfold_nufft_shape_of(grid.npix, 0.5 * grid.npix, 0.5 * grid.npix);
    const size_t image_bytes = gfold_plane_pixels(grid) * sizeof(float);
    gfold_predictor *made = NULL;
    const size_t fixed_bytes = gfold_nufft_bytes(context, shape, 1) + image_bytes;
    const size_t sample_bytes = sizeof *made->located + sizeof *made->fetched;
    size_t chunk = CHUNK;
    while (chunk > SMALLEST_CHUNK && fixed_bytes + chunk * sample_bytes > gfold_context_available(context)) {
        chunk /= 2;
    }
    GFOLD_CHECK(gfold_context_afford(context, fixed_bytes + chunk * sample_bytes, "predicting visibilities"));
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    made->grid = grid;
    made->chunk = chunk;
    GFOLD_TRY(gfold_queue_create(context, &made->queue));
    GFOLD_TRY(gfold_nufft_create(made->queue, shape, 1, &made->nufft));
    GFOLD_TRY(gfold_buffer_create(made->queue, image_bytes, "the image", &made->image));
    GFOLD_TRY(
        gfold_buffer_create(made->queue, chunk * sizeof *made->located, "the baselines", &made->baselines));
    GFOLD_TRY(
        gfold_buffer_create(made->queue, chunk * sizeof *made->fetched, "the visibilities", &made->values));
    *predictor = made;
    made = NULL;
done:
    gfold_predictor_destroy(made);
    return status;
}

void gfold_predictor_destroy(gfold_predictor *predictor) {
    if (predictor == NULL) {
        return;
    }
    gfold_nufft_release(&predictor->nufft);
    gfold_buffer_release(&predictor->image);
    gfold_buffer_release(&predictor->baselines);
    gfold_buffer_release(&predictor->values);
    gfold_queue_destroy(predictor->queue);
    free(predictor);
}

gfold_status gfold_predictor_set_image(gfold_predictor *predictor, const float *image) {
    GFOLD_REQUIRE(predictor != NULL && image != NULL);
    GFOLD_CHECK(gfold_image_check_pixels(predictor->grid, image, 1, "the image"));
    predictor->has_image = false;
    GFOLD_CHECK(gfold_buffer_write(predictor->queue, &predictor->image, 0, predictor->image.bytes, image));
    GFOLD_CHECK(gfold_nufft_to_patch(&predictor->nufft, &predictor->image));
    predictor->has_image = true;
    return GFOLD_OK;
}

// A sum over pixels repeats every npix cells.
static double within_one_period(double cells, int npix) {
    return fabs(cells) <= 0.5 * npix ? cells : remainder(cells, npix);
}

static gfold_status predict_chunk(gfold_predictor *predictor, size_t count, const double *u, const double *v,
                                  double *re, double *im) {
    const gfold_image_grid grid = predictor->grid;
    const double spacing = gfold_cell_spacing(grid);
    for (size_t i = 0; i < count; i++) {
        const double east = within_one_period(u[i] / spacing, grid.npix);
        const double north = within_one_period(v[i] / spacing, grid.npix);
        const bool finite = isfinite(east) && isfinite(north);
        const bool mirrored = gfold_nufft_locate(predictor->nufft.shape, 0, finite ? east : 0,
                                                 finite ? north : 0, &predictor->located[i]);
        predictor->conjugation[i] = !finite ? NAN : mirrored ? -1 : 1;
    }
    GFOLD_CHECK(gfold_buffer_write(predictor->queue, &predictor->baselines, 0,
                                   count * sizeof *predictor->located, predictor->located));
    GFOLD_CHECK(
        gfold_nufft_interpolate(&predictor->nufft, &predictor->baselines, 0, count, &predictor->values));
    GFOLD_CHECK(gfold_buffer_read(predictor->queue, &predictor->values, 0, count * sizeof *predictor->fetched,
                                  predictor->fetched));
    for (size_t i = 0; i < count; i++) {
        const double factor = grid.cell * grid.cell * predictor->conjugation[i];
        re[i] = fabs(factor) * predictor->fetched[i].s[0];
        im[i] = factor * predictor->fetched[i].s[1];
    }
    return GFOLD_OK;
}

gfold_status gfold_predictor_run(gfold_predictor *predictor, size_t count, const double *u, const double *v,
                                 double *re, double *im) {
    GFOLD_REQUIRE(predictor != NULL && (count == 0 || (u != NULL && v != NULL && re != NULL && im != NULL)));
    if (!predictor->has_image) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the predictor has no image; call gfold_predictor_set_image first");
    }
    for (size_t first = 0; first < count; first += predictor->chunk) {
        GFOLD_CHECK(predict_chunk(predictor, GFOLD_MIN(count - first, predictor->chunk), u + first, v + first,
                                  re + first, im + first));
    }
    return GFOLD_OK;
}
