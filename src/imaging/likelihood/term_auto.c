// The auto data term: the χ² of the visibilities at a cost that does not depend on their number.
//
// It is quadratic in the image, and its Hessian is a convolution with the dirty beam, which an FFT of twice
// the side applies. Expanded about an empty image its terms would cancel far beyond single precision, so it
// is expanded about a reference image, whose own χ² and gradient come from one pass over the visibilities.
#include "core/memory.h"
#include "imaging/likelihood/likelihood.h"
#include <math.h>

#define SOURCE "imaging/objective.cl"

// The dirty beam's errors, averaged over an image, as a share of its peak. They matter for a change that the
// data barely sees, such as a pedestal.
static const double BEAM_ERROR = 1e-8;

typedef struct expansion {
    gfold_exact exact;
    gfold_buffer response;                 // of the Hessian
    gfold_buffer reference, slope, change; // cubes: the image, the gradient there, and the way from it
    int fold;
    bool has_response;  // for that fold
    bool has_reference; // clear it, and the next image becomes the reference
} expansion;

// A beam that is cut off at the longest lag has power in every column.
static gfold_exact_size with_all_columns(gfold_exact_size size) {
    size.shape.columns = size.shape.fine / 2 + 1;
    return size;
}

static size_t response_bytes(const gfold_context *context, gfold_exact_size size) {
    return (size_t)size.planes * gfold_fft_spectrum_bytes(context, size.shape.fine, size.shape.columns) / 2;
}

static size_t bytes(const gfold_context *context, const gfold_cells *cells, int first_channel, int channels) {
    const gfold_exact_size size = with_all_columns(gfold_exact_size_of(cells, first_channel, channels));
    return gfold_exact_bytes(context, size) + response_bytes(context, size) +
           3 * gfold_cube_bytes(cells->info.grid, channels);
}

static gfold_status create(gfold_likelihood *likelihood) {
    gfold_queue *queue = likelihood->queue;
    const gfold_image_data *data = likelihood->data;
    const gfold_exact_size size = with_all_columns(data->exact.size);
    const size_t cube_bytes = gfold_cube_bytes(data->cells->info.grid, data->cells->info.channels);
    const char *what = "the likelihood";
    expansion *quadratic = NULL;
    GFOLD_CHECK(GFOLD_NEW(quadratic, 1));
    likelihood->state = quadratic;
    GFOLD_CHECK(gfold_exact_create(queue, size, &quadratic->exact));
    GFOLD_CHECK(gfold_buffer_create(queue, response_bytes(data->context, size), what, &quadratic->response));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, cube_bytes, what, &quadratic->reference));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, cube_bytes, what, &quadratic->slope));
    return gfold_buffer_upload(queue, NULL, cube_bytes, what, &quadratic->change);
}

static void destroy(void *state) {
    expansion *quadratic = state;
    gfold_buffer_release(&quadratic->response);
    gfold_buffer_release(&quadratic->reference);
    gfold_buffer_release(&quadratic->slope);
    gfold_buffer_release(&quadratic->change);
    gfold_exact_release(&quadratic->exact);
    free(quadratic);
}

// The beam is needed over twice the field. It is symmetric, so two fields' worth gives it all.
static gfold_status find_response(expansion *quadratic, const gfold_exact_data *data, int fold,
                                  double scale) {
    const gfold_nufft *nufft = &quadratic->exact.nufft;
    const gfold_buffer *east = &quadratic->reference;
    const gfold_buffer *west = &quadratic->slope;
    gfold_kernel *kernel = NULL;
    quadratic->has_response = quadratic->has_reference = false;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, SOURCE, "", "quadratic_pattern", &kernel));
    GFOLD_CHECK(gfold_exact_beam(&quadratic->exact, data, fold, scale, 1, 1, east));
    GFOLD_CHECK(gfold_exact_beam(&quadratic->exact, data, fold, scale, -1, 1, west));
    GFOLD_CHECK(GFOLD_LAUNCH(kernel, gfold_nufft_range(nufft, kernel, nufft->shape.fine, nufft->shape.fine),
                             GFOLD_BUFFER(*east), GFOLD_BUFFER(*west), GFOLD_BUFFER(nufft->padded),
                             GFOLD_INT(nufft->shape.n), GFOLD_INT(nufft->shape.fine)));
    GFOLD_CHECK(gfold_fft_response(nufft->fft, &nufft->padded, &nufft->spectrum, &quadratic->response));
    quadratic->fold = fold;
    quadratic->has_response = true;
    return GFOLD_OK;
}

static gfold_status enqueue(const gfold_likelihood *likelihood, const gfold_buffer *cube,
                            const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    expansion *quadratic = likelihood->state;
    const gfold_exact_data *data = &likelihood->data->exact;
    const int fold = likelihood->fold;
    const double scale = likelihood->scale;
    const gfold_nufft *nufft = &quadratic->exact.nufft;
    gfold_queue *queue = nufft->queue;
    const size_t blocks = quadratic->change.bytes / (GFOLD_BLOCK_FLOATS * sizeof(float));
    gfold_kernel *subtract = NULL;
    gfold_kernel *add = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "quadratic_change", &subtract));
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "quadratic_gradient", &add));
    if (!quadratic->has_response || fold != quadratic->fold) {
        GFOLD_CHECK(find_response(quadratic, data, fold, scale));
    }
    if (!quadratic->has_reference) {
        GFOLD_CHECK(gfold_exact_gradient(&quadratic->exact, data, fold, scale, cube, &quadratic->slope, sums,
                                         slot + GFOLD_SLOT_TRAIN));
    }
    GFOLD_CHECK(GFOLD_LAUNCH(subtract, gfold_sweep(queue, subtract, blocks, GFOLD_BLOCK_FLOATS),
                             GFOLD_BUFFER(*cube), GFOLD_BUFFER(quadratic->reference),
                             GFOLD_BUFFER(quadratic->change), GFOLD_UINT(blocks),
                             GFOLD_INT(!quadratic->has_reference)));
    quadratic->has_reference = true;
    GFOLD_CHECK(gfold_fft_filter(nufft->fft, nufft->shape.n, &quadratic->change, &quadratic->response,
                                 &nufft->padded, &nufft->spectrum, gradient));
    return GFOLD_LAUNCH(add, gfold_sums_sweep(sums, queue, add, blocks, GFOLD_BLOCK_FLOATS),
                        GFOLD_BUFFER(*gradient), GFOLD_BUFFER(quadratic->slope),
                        GFOLD_BUFFER(quadratic->change), GFOLD_UINT(blocks), GFOLD_BUFFER(sums->partials),
                        GFOLD_INT(slot + GFOLD_SLOT_LINEAR));
}

static double drift(const gfold_likelihood *likelihood, const double *totals) {
    const double distance = totals[GFOLD_SLOT_DISTANCE];
    return GFOLD_SUM_ROUNDING * (fabs(totals[GFOLD_SLOT_LINEAR]) + fabs(totals[GFOLD_SLOT_SQUARE])) +
           BEAM_ERROR * likelihood->curvature * distance * distance / likelihood->data->whole->info.channels;
}

static void rebase(void *state) {
    ((expansion *)state)->has_reference = false;
}

const gfold_data_term gfold_auto_term = {
    .fits_visibilities = true,
    .reports_overall = true,
    .bytes = bytes,
    .create = create,
    .destroy = destroy,
    .enqueue = enqueue,
    .drift = drift,
    .rebase = rebase,
};
