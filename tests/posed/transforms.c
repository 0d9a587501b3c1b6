// posed_transforms SIZE...: prints, for each size, the size, which FFT ran, and the largest errors of both
// directions against FFTW in double precision, as fractions of the answer's root mean square.
#include "compute/fft.h"
#include "core/memory.h"
#include "core/random.h"
#include <fftw3.h>
#include <math.h>
#include <stdio.h>

static double largest_error(const float *found, const double *expected, double scale, size_t count) {
    double largest = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double error = fabs(found[i] / scale - expected[i]);
        largest = error > largest || isnan(error) ? error : largest;
        squares += expected[i] * expected[i];
    }
    return largest / sqrt(squares / (double)count);
}

static gfold_status measure(gfold_queue *queue, int n) {
    gfold_status status = GFOLD_OK;
    const size_t pixels = (size_t)n * (size_t)n, parts = pixels + 2 * (size_t)n;
    gfold_fft *fft = NULL;
    float *image = NULL, *spectrum = NULL;
    double *true_image = NULL, *true_spectrum = NULL;
    GFOLD_TRY(GFOLD_NEW(image, pixels));
    GFOLD_TRY(GFOLD_NEW(spectrum, parts));
    GFOLD_TRY(GFOLD_NEW(true_image, pixels));
    GFOLD_TRY(GFOLD_NEW(true_spectrum, parts));
    gfold_random random = {.key = pixels};
    for (size_t i = 0; i < pixels; i++) {
        true_image[i] = image[i] = (float)(gfold_random_uniform(&random) - 0.5);
    }
    fftw_plan plan = fftw_plan_dft_r2c_2d(n, n, true_image, (fftw_complex *)true_spectrum, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);

    GFOLD_TRY(gfold_fft_create(queue, n, n / 2 + 1, &fft));
    GFOLD_TRY(gfold_fft_forward_host(fft, image, spectrum));
    const double forward = largest_error(spectrum, true_spectrum, 1, parts);
    for (size_t i = 0; i < parts; i++) {
        spectrum[i] = (float)true_spectrum[i];
    }
    GFOLD_TRY(gfold_fft_inverse_host(fft, spectrum, image));
    printf("%d %s %.2e %.2e\n", n, gfold_fft_is_vkfft(fft) ? "VkFFT" : "own", forward,
           largest_error(image, true_image, (double)pixels, pixels));
    fflush(stdout);
done:
    gfold_fft_destroy(fft);
    free(image);
    free(spectrum);
    free(true_image);
    free(true_spectrum);
    return status;
}

int main(int count, char **words) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_queue *queue = NULL;
    GFOLD_TRY(gfold_context_create("gpu", NULL, &context));
    GFOLD_TRY(gfold_queue_create(context, &queue));
    for (int index = 1; index < count; index++) {
        GFOLD_TRY(measure(queue, (int)strtol(words[index], NULL, 10)));
    }
done:
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_queue_destroy(queue);
    gfold_context_destroy(context);
    fftw_cleanup();
    return status != GFOLD_OK;
}
