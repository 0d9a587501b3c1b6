// The kernels that stand in for VkFFT and CLBlast, and the check that decides for a matrix product.
#include "compute/fft_groups.h"
#include "compute/gemm_routes.h"
#include "core/random.h"
#include "support/support.h"
#include <complex.h>

static gfold_queue *queue;

static double complex direct_sum(const float *image, int n, int ku, int kv) {
    double complex sum = 0;
    for (int m = 0; m < n; m++) {
        for (int l = 0; l < n; l++) {
            sum += *image++ * cexp(-2 * GFOLD_PI * I * (ku * l + kv * m) / n);
        }
    }
    return sum;
}

static void check_planes(int n, int planes) {
    const size_t rows = (size_t)planes * (size_t)n, pixels = rows * (size_t)n;
    float *images = test_array(pixels, sizeof(float)), *back = test_array(pixels, sizeof(float));
    float *spectra = test_array(pixels + 2 * rows, sizeof(float));
    gfold_random random = {.key = pixels};
    for (size_t i = 0; i < pixels; i++) {
        images[i] = (float)gfold_random_normal(&random);
    }
    gfold_groups_fft fft;
    gfold_buffer image = {0}, spectrum = {0};
    assert_ok(gfold_groups_fft_create(queue, n, planes, &fft));
    assert_ok(gfold_buffer_upload(queue, images, pixels * sizeof(float), "images", &image));
    assert_ok(gfold_buffer_create(queue, (pixels + 2 * rows) * sizeof(float), "spectra", &spectrum));
    assert_ok(gfold_groups_fft_run(&fft, false, &image, &spectrum));
    assert_ok(gfold_buffer_read(queue, &spectrum, 0, spectrum.bytes, spectra));
    for (int row = 0; row < planes * n; row++) {
        for (int ku = 0; ku <= n / 2; ku++) {
            const double complex expected = direct_sum(images + (size_t)(row / n * n * n), n, ku, row % n);
            assert_near(*spectra++, creal(expected), 2e-6 * n);
            assert_near(*spectra++, cimag(expected), 2e-6 * n);
        }
    }
    assert_ok(gfold_groups_fft_run(&fft, true, &image, &spectrum));
    assert_ok(gfold_buffer_read(queue, &image, 0, image.bytes, back));
    for (size_t i = 0; i < pixels; i++) {
        assert_near(back[i] / ((double)n * n), images[i], 1e-5);
    }
    gfold_buffer_release(&image);
    gfold_buffer_release(&spectrum);
    gfold_groups_fft_release(&fft);
}

static void the_fft_by_work_groups_matches_direct_sums(void **state) {
    (void)state;
    check_planes(4 * 3, 2);
    check_planes(2 * 5, 1);
    check_planes(2 * 7, 1);
}

// Lines too long for local memory take another program. It is built here for the vendors' compilers to see,
// and run by the posed devices' tests.
static void the_longest_lines_have_their_programs(void **state) {
    (void)state;
    gfold_kernel *kernel = NULL;
    assert_ok(
        gfold_kernel_get(queue, "compute/fft_groups.cl", "-DLONGEST_LINE=2048", "fft_groups_rows", &kernel));
    assert_ok(gfold_kernel_get(queue, "compute/fft_groups.cl", "", "fft_groups_rows", &kernel));
}

// The float of c's buffer that `spoiling` changes, and by how much.
static size_t spoiled_place;
static float spoiled_by;

static gfold_status spoiling(const gfold_matrix_product *work) {
    float value = 0;
    GFOLD_CHECK(gfold_gemm_by_kernel(work));
    GFOLD_CHECK(gfold_buffer_read(queue, work->c.buffer, spoiled_place * sizeof value, sizeof value, &value));
    value += spoiled_by;
    return gfold_buffer_write(queue, work->c.buffer, spoiled_place * sizeof value, sizeof value, &value);
}

static void a_product_passes_unless_one_number_is_wrong(void **state) {
    (void)state;
    for (int beta = 0; beta <= 1; beta++) {
        const gfold_matrix c = {NULL, 2, 9, 5, 6, false};
        const gfold_matrix_product work = {
            queue, 1, (float)beta, {NULL, 3, 4, 9, 9, true}, {NULL, 0, 4, 5, 7, false}, c, 4};
        bool right = false;
        assert_ok(gfold_gemm_check(&work, gfold_gemm_by_kernel, &right));
        assert_true(right);
        // Before the matrix, its first number, between two rows, and its last number.
        const size_t places[] = {1, 2, 7, 54};
        const float changes[] = {1, 0.5F, -2, 1};
        for (size_t index = 0; index < 4; index++) {
            spoiled_place = places[index];
            spoiled_by = changes[index];
            assert_ok(gfold_gemm_check(&work, spoiling, &right));
            assert_false(right);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_fft_by_work_groups_matches_direct_sums),
                                       cmocka_unit_test(the_longest_lines_have_their_programs),
                                       cmocka_unit_test(a_product_passes_unless_one_number_is_wrong)};
    assert_ok(gfold_queue_create(test_context(), &queue));
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gfold_queue_destroy(queue);
    return failed;
}
