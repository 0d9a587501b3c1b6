// Identities of the Fourier transform, on random images.
#include "compute/fft.h"
#include "properties/chance.h"

enum {
    CASES = 3,
    BASELINES = 200
};

static float *draw_image(size_t pixels, double scale) {
    float *image = test_array(pixels, sizeof *image);
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        image[pixel] = (float)chance_real(-scale, scale);
    }
    return image;
}

static void the_fft_keeps_power_and_is_undone_by_its_inverse(void **state) {
    (void)state;
    gfold_queue *queue = NULL;
    assert_ok(gfold_queue_create(test_context(), &queue));
    for (int trial = 0; trial < CASES; trial++) {
        const int side = 2 * chance_int(2, 48);
        const size_t pixels = (size_t)side * (size_t)side;
        const size_t columns = (size_t)side / 2 + 1;
        const double scale = pow(10, chance_real(-6, 9));
        const float *image = draw_image(pixels, scale);
        float *spectrum = test_array(2 * columns * (size_t)side, sizeof *spectrum);
        float *back = test_array(pixels, sizeof *back);
        gfold_fft *fft = NULL;
        assert_ok(gfold_fft_create(queue, side, (int)columns, &fft));
        assert_ok(gfold_fft_forward_host(fft, image, spectrum));
        assert_ok(gfold_fft_inverse_host(fft, spectrum, back));
        gfold_fft_destroy(fft);

        double power = 0;
        double spectral_power = 0;
        for (size_t pixel = 0; pixel < pixels; pixel++) {
            assert_near(back[pixel] / (double)pixels, image[pixel], 1e-5 * scale);
            power += pow(image[pixel], 2);
        }
        for (size_t i = 0; i < 2 * columns * (size_t)side; i++) {
            const bool own_mirror = i / 2 % columns % (columns - 1) == 0;
            spectral_power += (own_mirror ? 1 : 2) * pow(spectrum[i], 2);
        }
        assert_near(spectral_power / (double)pixels / power, 1, 1e-5);
    }
    gfold_queue_destroy(queue);
}

static void shifting_an_image_turns_its_visibilities(void **state) {
    (void)state;
    const gfold_image_grid grid = {16, 0.05};
    const size_t pixels = 256;
    gfold_predictor *predictor = NULL;
    assert_ok(gfold_predictor_create(test_context(), grid, &predictor));
    for (int trial = 0; trial < 10 * CASES; trial++) {
        const int shift = chance_int(1, 8);
        float *image = draw_image(pixels, 1);
        float *north = test_array(pixels, sizeof *north);
        const size_t lost = (size_t)shift * 16;
        memset(image + pixels - lost, 0, lost * sizeof *image);
        memcpy(north + lost, image, (pixels - lost) * sizeof *image);
        const gfold_visibilities at = chance_visibilities(BASELINES, 0.5 / (grid.cell * GFOLD_ARCSEC), 1);
        double re[2][BASELINES];
        double im[2][BASELINES];
        for (int moved = 0; moved < 2; moved++) {
            assert_ok(gfold_predictor_set_image(predictor, moved ? north : image));
            assert_ok(gfold_predictor_run(predictor, BASELINES, at.u, at.v, re[moved], im[moved]));
        }
        // No visibility of such an image is larger.
        const double scale = grid.cell * grid.cell * (double)pixels / 2;
        for (int i = 0; i < BASELINES; i++) {
            const double turn = -2 * M_PI * at.v[i] * shift * grid.cell * GFOLD_ARCSEC;
            assert_near(re[1][i], re[0][i] * cos(turn) - im[0][i] * sin(turn), 1e-5 * scale);
            assert_near(im[1][i], re[0][i] * sin(turn) + im[0][i] * cos(turn), 1e-5 * scale);
        }
    }
    gfold_predictor_destroy(predictor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fft_keeps_power_and_is_undone_by_its_inverse),
        cmocka_unit_test(shifting_an_image_turns_its_visibilities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
