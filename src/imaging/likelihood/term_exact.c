// The exact data term: χ² over the visibilities, by a non-uniform FFT each way.
#include "core/memory.h"
#include "imaging/likelihood/likelihood.h"

static size_t bytes(const gfold_context *context, const gfold_cells *cells, int first_channel, int channels) {
    return gfold_exact_bytes(context, gfold_exact_size_of(cells, first_channel, channels));
}

static gfold_status create(gfold_likelihood *likelihood) {
    gfold_exact *exact = NULL;
    GFOLD_CHECK(GFOLD_NEW(exact, 1));
    likelihood->state = exact;
    return gfold_exact_create(likelihood->queue, likelihood->data->exact.size, exact);
}

static void destroy(void *state) {
    gfold_exact_release(state);
    free(state);
}

static gfold_status enqueue(const gfold_likelihood *likelihood, const gfold_buffer *seen,
                            const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    return gfold_exact_gradient(likelihood->state, &likelihood->data->exact, likelihood->fold,
                                likelihood->scale, seen, gradient, sums, slot);
}

const gfold_data_term gfold_exact_term = {
    .fits_visibilities = true,
    .counts_visibilities = true,
    .bytes = bytes,
    .create = create,
    .destroy = destroy,
    .enqueue = enqueue,
};
