// The FFT against a direct sum in double precision.
#include "compute/fft.h"
#include "core/random.h"
#include "support/support.h"
#include <complex.h>

static float *random_image(size_t count) {
    gfold_random random = {.key = count};
    float *image = test_array(count, sizeof *image);
    for (size_t i = 0; i < count; i++) {
        image[i] = (float)gfold_random_normal(&random);
    }
    return image;
}

static double complex direct_sum(const float *image, int n, int ku, int kv) {
    double complex *roots = test_array((size_t)n, sizeof *roots);
    for (int k = 0; k < n; k++) {
        roots[k] = cexp(-2 * GFOLD_PI * I * k / n);
    }
    double complex sum = 0;
    for (int m = 0; m < n; m++) {
        for (int l = 0; l < n; l++) {
            sum += *image++ * roots[(ku * l + kv * m) % n];
        }
    }
    return sum;
}

static void check_size(int n) {
    const size_t side = (size_t)n;
    gfold_queue *queue = NULL;
    gfold_fft *fft = NULL;
    assert_ok(gfold_queue_create(test_context(), &queue));
    assert_ok(gfold_fft_create(queue, n, n / 2 + 1, &fft));
    const float *image = random_image(side * side);
    float *spectrum = test_array(side * (side + 2), sizeof *spectrum);
    float *back = test_array(side * side, sizeof *back);
    assert_ok(gfold_fft_forward_host(fft, image, spectrum));
    gfold_random random = {.key = 1};
    for (int trial = 0; trial < 16; trial++) {
        // The corners first.
        const size_t ku = trial < 4 ? (size_t)(trial % 2 * n / 2) : gfold_random_below(&random, side / 2 + 1);
        const size_t kv = trial < 4 ? (size_t)(trial / 2 * n / 2) : gfold_random_below(&random, side);
        const double complex expected = direct_sum(image, n, (int)ku, (int)kv);
        assert_near(spectrum[kv * (side + 2) + 2 * ku], creal(expected), 2e-6 * n);
        assert_near(spectrum[kv * (side + 2) + 2 * ku + 1], cimag(expected), 2e-6 * n);
    }
    assert_ok(gfold_fft_inverse_host(fft, spectrum, back));
    for (size_t i = 0; i < side * side; i++) {
        assert_near(back[i] / ((double)n * n), image[i], 1e-5);
    }
    gfold_fft_destroy(fft);
    gfold_queue_destroy(queue);
}

static void every_radix_and_ragged_edge_matches_a_direct_sum(void **state) {
    (void)state;
    // Each size costs VkFFT a compilation, and the CPU form none.
    const bool cpu = gfold_context_kernels(test_context()) == GFOLD_KERNELS_CPU;
    const int sizes[] = {32, 4, 6, 8, 10, 14, 16, 18, 22, 26, 64, 100, 180, 512, 770, 1024, 1200};
    for (size_t i = 0; i < (cpu ? sizeof sizes / sizeof *sizes : 1); i++) {
        check_size(sizes[i]);
    }
}

static void a_size_with_a_large_prime_factor_works(void **state) {
    (void)state;
    check_size(2 * 17);
}

// Some columns of the second of two planes, forward; then one of its frequencies, back.
static void pruned_planes_keep_the_columns_asked_for(void **state) {
    (void)state;
    enum {
        N = 32,
        COLUMNS = 5,
        PLANES = 2,
        PIXELS = N * N
    };
    gfold_context *context = test_context();
    const size_t plane_floats = gfold_fft_spectrum_bytes(context, N, COLUMNS) / sizeof(float);
    const float *images = random_image((size_t)PLANES * PIXELS);
    float *spectra = test_array(PLANES * plane_floats, sizeof *spectra);
    uint32_t places[N + N / 2 + 1];
    uint32_t imaginary = 0;
    gfold_queue *queue = NULL;
    gfold_fft *fft = NULL;
    gfold_buffer image = {0};
    gfold_buffer spectrum = {0};
    gfold_fft_layout(context, N, places, &imaginary);
    assert_ok(gfold_queue_create(context, &queue));
    assert_ok(gfold_fft_create_planes(queue, N, COLUMNS, PLANES, &fft));
    assert_ok(gfold_buffer_upload(queue, images, sizeof(float[PLANES][PIXELS]), "images", &image));
    assert_ok(gfold_buffer_upload(queue, NULL, PLANES * plane_floats * sizeof(float), "spectra", &spectrum));
    assert_ok(gfold_fft_forward(fft, &image, &spectrum));
    assert_ok(gfold_buffer_read(queue, &spectrum, 0, spectrum.bytes, spectra));
    const size_t place = plane_floats + places[N - 3] + places[N + 4];
    const double complex expected = direct_sum(images + PIXELS, N, 4, N - 3);
    assert_near(spectra[place], creal(expected), 1e-4);
    assert_near(spectra[place + imaginary], cimag(expected), 1e-4);

    memset(spectra, 0, spectrum.bytes);
    spectra[place + imaginary] = 1;
    float *waves = test_array((size_t)PLANES * PIXELS, sizeof *waves);
    assert_ok(gfold_buffer_write(queue, &spectrum, 0, spectrum.bytes, spectra));
    assert_ok(gfold_fft_inverse(fft, &spectrum, &image));
    assert_ok(gfold_buffer_read(queue, &image, 0, image.bytes, waves));
    for (int i = 0; i < PIXELS; i++) {
        const int m = i / N;
        assert_near(waves[i], 0, 0);
        assert_near(waves[PIXELS + i], -2 * sin(2 * GFOLD_PI * (4 * (i % N) - 3 * m) / N), 1e-5);
    }
    gfold_buffer_release(&image);
    gfold_buffer_release(&spectrum);
    gfold_fft_destroy(fft);
    gfold_queue_destroy(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_radix_and_ragged_edge_matches_a_direct_sum),
        cmocka_unit_test(a_size_with_a_large_prime_factor_works),
        cmocka_unit_test(pruned_planes_keep_the_columns_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
