#include "imaging/likelihood/quadratic.h"

#define SOURCE "imaging/objective.cl"

// A beam that is cut off at the longest lag has power in every column.
gfold_exact_size gfold_quadratic_size(gfold_exact_size size) {
    size.shape.columns = size.shape.fine / 2 + 1;
    return size;
}

static size_t response_bytes(const gfold_context *context, gfold_exact_size size) {
    const gfold_nufft_shape shape = gfold_quadratic_size(size).shape;
    return (size_t)size.planes * gfold_fft_spectrum_bytes(context, shape.fine, shape.columns) / 2;
}

size_t gfold_quadratic_bytes(const gfold_context *context, gfold_exact_size size, size_t cube_bytes) {
    return response_bytes(context, size) + 3 * cube_bytes;
}

gfold_status gfold_quadratic_create(const gfold_exact *exact, const gfold_exact_data *data, size_t cube_bytes,
                                    gfold_quadratic *quadratic) {
    gfold_queue *queue = exact->nufft.queue;
    gfold_context *context = gfold_queue_context(queue);
    const char *what = "the likelihood";
    *quadratic = (gfold_quadratic){.exact = exact, .data = data};
    GFOLD_CHECK(
        gfold_buffer_create(context, response_bytes(context, data->size), what, &quadratic->response));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, cube_bytes, what, &quadratic->reference));
    GFOLD_CHECK(gfold_buffer_upload(queue, NULL, cube_bytes, what, &quadratic->slope));
    return gfold_buffer_upload(queue, NULL, cube_bytes, what, &quadratic->change);
}

void gfold_quadratic_release(gfold_quadratic *quadratic) {
    gfold_buffer_release(&quadratic->response);
    gfold_buffer_release(&quadratic->reference);
    gfold_buffer_release(&quadratic->slope);
    gfold_buffer_release(&quadratic->change);
}

// The beam is needed over twice the field. It is symmetric, so two fields' worth gives it all.
static gfold_status find_response(gfold_quadratic *quadratic, int fold, double scale) {
    const gfold_nufft *nufft = &quadratic->exact->nufft;
    const gfold_buffer *east = &quadratic->reference;
    const gfold_buffer *west = &quadratic->slope;
    gfold_kernel *kernel = NULL;
    quadratic->has_response = quadratic->has_reference = false;
    GFOLD_CHECK(gfold_kernel_get(nufft->queue, SOURCE, "", "quadratic_pattern", &kernel));
    GFOLD_CHECK(gfold_exact_beam(quadratic->exact, quadratic->data, fold, scale, 1, 1, east));
    GFOLD_CHECK(gfold_exact_beam(quadratic->exact, quadratic->data, fold, scale, -1, 1, west));
    GFOLD_CHECK(GFOLD_LAUNCH(kernel, gfold_nufft_range(nufft, kernel, nufft->shape.fine, nufft->shape.fine),
                             GFOLD_BUFFER(*east), GFOLD_BUFFER(*west), GFOLD_BUFFER(nufft->padded),
                             GFOLD_INT(nufft->shape.n), GFOLD_INT(nufft->shape.fine)));
    GFOLD_CHECK(gfold_fft_response(nufft->fft, &nufft->padded, &nufft->spectrum, &quadratic->response));
    quadratic->fold = fold;
    quadratic->has_response = true;
    return GFOLD_OK;
}

gfold_status gfold_quadratic_gradient(gfold_quadratic *quadratic, int fold, double scale,
                                      const gfold_buffer *cube, const gfold_buffer *gradient,
                                      gfold_sums *sums, int slot) {
    const gfold_nufft *nufft = &quadratic->exact->nufft;
    gfold_queue *queue = nufft->queue;
    const size_t blocks = quadratic->change.bytes / (GFOLD_BLOCK_FLOATS * sizeof(float));
    gfold_kernel *subtract = NULL;
    gfold_kernel *add = NULL;
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "quadratic_change", &subtract));
    GFOLD_CHECK(gfold_kernel_get(queue, SOURCE, "", "quadratic_gradient", &add));
    if (!quadratic->has_response || fold != quadratic->fold) {
        GFOLD_CHECK(find_response(quadratic, fold, scale));
    }
    if (!quadratic->has_reference) {
        GFOLD_CHECK(gfold_exact_gradient(quadratic->exact, quadratic->data, fold, scale, cube,
                                         &quadratic->slope, sums, slot + GFOLD_SLOT_TRAIN));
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
