// The gridded data term: χ² over the cells' means, by one FFT each way.
#include "imaging/likelihood/likelihood.h"

static gfold_status enqueue(const gfold_likelihood *likelihood, const gfold_buffer *seen,
                            const gfold_buffer *gradient, gfold_sums *sums, int slot) {
    GFOLD_CHECK(gfold_fft_forward(likelihood->fft, seen, &likelihood->spectrum));
    GFOLD_CHECK(gfold_sampling_residual(likelihood->queue, &likelihood->data->sampling, &likelihood->spectrum,
                                        likelihood->fold, likelihood->scale, sums, slot));
    return gfold_fft_inverse(likelihood->fft, &likelihood->spectrum, gradient);
}

const gfold_data_term gfold_gridded_term = {.enqueue = enqueue};
