#include "imaging/fourier/nufft.h"

#include "compute/sums.h"
#include "core/memory.h"
#include "core/random.h"
#include <math.h>

enum {
    TAPS = GFOLD_NUFFT_TAPS,
    BEFORE = GFOLD_NUFFT_BEFORE,
    SMALLEST_FINE = 64, // so that the patch spans less than two periods
    QUADRATURE_POINTS = 32,
    INTERPOLATION_FLOATS = 64 // the work of one visibility
};

// At least twice n, and even, with only the factors that every FFT is quick at.
static int fine_size(int n) {
    for (int fine = GFOLD_MAX(2 * n, SMALLEST_FINE);; fine += 2) {
        int rest = fine;
        for (int factor = 2; factor <= 5; factor++) {
            while (rest % factor == 0) {
                rest /= factor;
            }
        }
        if (rest == 1) {
            return fine;
        }
    }
}

gfold_nufft_shape gfold_nufft_shape_of(int n, double u_reach, double v_reach) {
    const int fine = fine_size(n);
    const int last_column = (int)(u_reach * fine / n);
    const int reach = (int)(v_reach * fine / n) + 1;
    // One more tile than the baselines start in, for the taps that follow.
    const int width = (last_column / TAPS + 2) * TAPS;
    return (gfold_nufft_shape){.n = n,
                               .fine = fine,
                               .width = width,
                               .height = (2 * reach / TAPS + 2) * TAPS,
                               .reach = reach,
                               .columns = GFOLD_MIN(width - BEFORE, fine / 2 + 1)};
}

bool gfold_nufft_locate(gfold_nufft_shape shape, int plane, double u, double v,
                        gfold_nufft_baseline *baseline) {
    const bool mirrored = u < 0;
    const double east = fabs(u) * shape.fine / shape.n;
    const double north = (mirrored ? -v : v) * shape.fine / shape.n + shape.reach;
    const cl_uint column = (cl_uint)east;
    const cl_uint row = (cl_uint)north;
    *baseline = (gfold_nufft_baseline){(cl_uint)plane * (cl_uint)shape.height + row, column,
                                       (float)(north - row), (float)(east - column)};
    return mirrored;
}

static size_t place_count(gfold_nufft_shape shape) {
    return (size_t)shape.fine / 2 * 3 + 1;
}

static size_t patch_bytes(gfold_nufft_shape shape) {
    return (size_t)shape.height * (size_t)shape.width * 2 * sizeof(float);
}

static size_t padded_bytes(gfold_nufft_shape shape) {
    return GFOLD_MAX((size_t)shape.fine * (size_t)shape.fine * sizeof(float), patch_bytes(shape));
}

size_t gfold_nufft_bytes(const gfold_context *context, gfold_nufft_shape shape, int planes) {
    const size_t plane = padded_bytes(shape) + patch_bytes(shape) +
                         gfold_fft_spectrum_bytes(context, shape.fine, shape.columns);
    return (size_t)planes * plane + gfold_fft_plan_bytes(context, shape.fine, planes) +
           (size_t)shape.n * sizeof(float) + place_count(shape) * sizeof(uint32_t);
}

// One over the interpolating kernel's Fourier transform at each pixel, by the midpoint rule.
static void fill_correction(gfold_nufft_shape shape, float *correction) {
    for (int l = 0; l < shape.n; l++) {
        const double frequency = GFOLD_PI * TAPS * (l - 0.5 * shape.n) / shape.fine;
        double sum = 0;
        for (int point = 0; point < QUADRATURE_POINTS; point++) {
            const double z = (point + 0.5) / QUADRATURE_POINTS;
            sum += exp(GFOLD_NUFFT_SHARPNESS * (sqrt(1 - z * z) - 1)) * cos(frequency * z);
        }
        correction[l] = (float)(QUADRATURE_POINTS / (TAPS * sum));
    }
}

gfold_status gfold_nufft_create(gfold_queue *queue, gfold_nufft_shape shape, int planes, gfold_nufft *nufft) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = gfold_queue_context(queue);
    const char *what = "the non-uniform FFT";
    const size_t spectrum_bytes = gfold_fft_spectrum_bytes(context, shape.fine, shape.columns);
    float *correction = NULL;
    uint32_t *places = NULL;
    uint32_t imaginary_offset = 0;
    *nufft = (gfold_nufft){.queue = queue, .shape = shape, .planes = planes};
    GFOLD_TRY(gfold_fft_create_planes(queue, shape.fine, shape.columns, planes, &nufft->fft));
    GFOLD_TRY(GFOLD_NEW(correction, shape.n));
    GFOLD_TRY(GFOLD_NEW(places, place_count(shape)));
    fill_correction(shape, correction);
    gfold_fft_layout(context, shape.fine, places, &imaginary_offset);
    nufft->shape.imaginary_offset = (cl_int)imaginary_offset;
    nufft->shape.spectrum_floats = (cl_uint)(spectrum_bytes / sizeof(float));
    GFOLD_TRY(
        gfold_buffer_upload(queue, correction, (size_t)shape.n * sizeof(float), what, &nufft->correction));
    GFOLD_TRY(gfold_buffer_upload(queue, places, place_count(shape) * sizeof *places, what, &nufft->places));
    GFOLD_TRY(gfold_buffer_create(queue, (size_t)planes * padded_bytes(shape), what, &nufft->padded));
    GFOLD_TRY(gfold_buffer_create(queue, (size_t)planes * spectrum_bytes, what, &nufft->spectrum));
    GFOLD_TRY(gfold_buffer_create(queue, (size_t)planes * patch_bytes(shape), what, &nufft->patch));
done:
    free(correction);
    free(places);
    return status;
}

void gfold_nufft_release(gfold_nufft *nufft) {
    gfold_fft_destroy(nufft->fft);
    nufft->fft = NULL;
    gfold_buffer_release(&nufft->correction);
    gfold_buffer_release(&nufft->places);
    gfold_buffer_release(&nufft->padded);
    gfold_buffer_release(&nufft->spectrum);
    gfold_buffer_release(&nufft->patch);
}

gfold_range gfold_nufft_range(const gfold_nufft *nufft, const gfold_kernel *kernel, int columns, int rows) {
    gfold_range range = gfold_range_of(kernel, (size_t)columns);
    range.items[1] = (size_t)rows;
    range.items[2] = (size_t)nufft->planes;
    return range;
}

// nufft_pad or nufft_crop, over the pixels that it writes.
static gfold_status resize(const gfold_nufft *nufft, const char *name, int side, const gfold_buffer *image) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", name, &kernel));
    return GFOLD_LAUNCH(kernel, gfold_nufft_range(nufft, kernel, side, side), GFOLD_BUFFER(*image),
                        GFOLD_BUFFER(nufft->padded), GFOLD_BUFFER(nufft->correction),
                        GFOLD_STRUCT(nufft->shape));
}

gfold_status gfold_nufft_to_patch(const gfold_nufft *nufft, const gfold_buffer *image) {
    const gfold_nufft_shape shape = nufft->shape;
    gfold_kernel *unfold = NULL;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_unfold", &unfold));
    GFOLD_CHECK(resize(nufft, "nufft_pad", shape.fine, image));
    GFOLD_CHECK(gfold_fft_forward(nufft->fft, &nufft->padded, &nufft->spectrum));
    return GFOLD_LAUNCH(unfold, gfold_nufft_range(nufft, unfold, shape.width, shape.height),
                        GFOLD_BUFFER(nufft->spectrum), GFOLD_BUFFER(nufft->patch),
                        GFOLD_BUFFER(nufft->places), GFOLD_STRUCT(shape));
}

gfold_status gfold_nufft_from_patch(const gfold_nufft *nufft, const gfold_buffer *image) {
    const gfold_nufft_shape shape = nufft->shape;
    const int columns =
        gfold_fft_stored_columns(gfold_queue_context(nufft->queue), shape.fine, shape.columns);
    gfold_kernel *fold = NULL;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_fold", &fold));
    GFOLD_CHECK(GFOLD_LAUNCH(fold, gfold_nufft_range(nufft, fold, columns, shape.fine),
                             GFOLD_BUFFER(nufft->spectrum), GFOLD_BUFFER(nufft->padded),
                             GFOLD_BUFFER(nufft->places), GFOLD_STRUCT(shape), GFOLD_INT(columns)));
    GFOLD_CHECK(gfold_fft_inverse(nufft->fft, &nufft->spectrum, &nufft->padded));
    return resize(nufft, "nufft_crop", shape.n, image);
}

gfold_status gfold_nufft_interpolate(const gfold_nufft *nufft, const gfold_buffer *baselines, size_t first,
                                     size_t count, const gfold_buffer *values) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, GFOLD_NUFFT_SOURCE, "", "nufft_interpolate", &kernel));
    return GFOLD_LAUNCH(kernel, gfold_sweep(nufft->queue, kernel, count, INTERPOLATION_FLOATS),
                        GFOLD_BUFFER(nufft->patch), GFOLD_BUFFER(*baselines), GFOLD_BUFFER(*values),
                        GFOLD_UINT(first), GFOLD_UINT(count), GFOLD_INT(nufft->shape.width));
}
