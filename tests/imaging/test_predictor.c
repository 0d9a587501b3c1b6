// The non-uniform FFT against a direct sum, and its adjoint.
#include "core/random.h"
#include "imaging/oracle.h"

enum {
    NPIX = 32,
    PIXELS = NPIX * NPIX
};

static const gfold_image_grid GRID = {NPIX, 0.05};

static void any_baseline_is_within_1e_5_of_the_direct_sum(void **state) {
    (void)state;
    const size_t count = 70000; // more than one chunk
    const double edge = 0.5 / (GRID.cell * GFOLD_ARCSEC);
    double *u = test_array(4 * count, sizeof *u);
    double *v = u + count;
    double *re = v + count;
    double *im = re + count;
    float image[PIXELS];
    double exact[PIXELS];
    double power = 0;
    gfold_random random = {.key = 3};
    for (int i = 0; i < PIXELS; i++) {
        // Noise out to the corners is the hardest case.
        exact[i] = image[i] = (float)gfold_random_normal(&random);
        power += exact[i] * exact[i];
    }
    for (size_t i = 0; i < count; i++) {
        // The centre, the edges and the corners; then anywhere, some of it beyond the grid.
        const size_t row = i / 3;
        u[i] = edge * (i < 9 ? (double)(i % 3) - 1 : gfold_random_normal(&random));
        v[i] = edge * (i < 9 ? (double)row - 1 : gfold_random_normal(&random));
    }
    u[count - 1] = INFINITY;
    gfold_predictor *predictor = NULL;
    assert_ok(gfold_predictor_create(test_context(), GRID, &predictor));
    assert_fails(gfold_predictor_run(predictor, count, u, v, re, im), GFOLD_ERROR_ARGUMENT, "no image");
    assert_ok(gfold_predictor_set_image(predictor, image));
    assert_ok(gfold_predictor_run(predictor, count, u, v, re, im));
    const double typical = GRID.cell * GRID.cell * sqrt(power);
    for (size_t i = 0; i < count - 1; i += i < 100 ? 1 : 37) {
        assert_near(cabs(re[i] + I * im[i] - oracle_visibility(GRID, exact, u[i], v[i])), 0, 1e-5 * typical);
    }
    assert_true(isnan(re[count - 1]) && isnan(im[count - 1]));
    image[NPIX + 2] = NAN;
    assert_fails(gfold_predictor_set_image(predictor, image), GFOLD_ERROR_INPUT,
                 "1 pixels from its southern");
    gfold_predictor_destroy(predictor);
}

// The gradient at an empty image is -A'Wd / N, so its product with any image x must be -<Ax, Wd> / N.
static void check_adjoint(gfold_image_grid grid, size_t count) {
    const size_t pixels = (size_t)grid.npix * (size_t)grid.npix;
    scene observed = scene_create(grid, 1, count, 1, 1);
    const gfold_visibilities *block = &observed.block;
    double *re = test_array(2 * block->count, sizeof *re);
    double *im = re + block->count;
    float *gradient = test_array(3 * pixels, sizeof *gradient), *base = gradient + pixels,
          *image = base + pixels;
    gfold_image_options options;
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    gfold_predictor *predictor = NULL;
    gfold_image_options_init(&options, sizeof options);
    options.likelihood = GFOLD_LIKELIHOOD_EXACT;
    assert_ok(gfold_image_data_create(test_context(), observed.cells, NULL, NULL, &data));
    assert_ok(gfold_image_model_create(data, &options, &model));
    assert_ok(gfold_image_model_evaluate(model, GFOLD_NO_FOLD, NULL, 0, gradient));
    gfold_random random = {.key = 5};
    double in_image = 0;
    for (size_t i = 0; i < pixels; i++) {
        base[i] = (float)pow(gfold_random_uniform(&random), 20);
        in_image += (double)base[i] * gradient[i];
    }
    assert_ok(gfold_image_model_set_base(model, base));
    assert_ok(gfold_image_model_get_image(model, image));
    assert_ok(gfold_predictor_create(test_context(), grid, &predictor));
    assert_ok(gfold_predictor_set_image(predictor, image));
    assert_ok(gfold_predictor_run(predictor, block->count, block->u, block->v, re, im));
    double in_data = 0, misfit = 0;
    for (size_t i = 0; i < block->count; i++) {
        in_data -= block->weight[i] * (re[i] * block->re[i] + im[i] * block->im[i]) / (double)block->count;
        misfit += block->weight[i] * pow(hypot(re[i] - block->re[i], im[i] - block->im[i]), 2) / 2;
    }
    gfold_image_terms terms;
    assert_ok(gfold_image_model_evaluate(model, GFOLD_NO_FOLD, &terms, sizeof terms, NULL));
    assert_near(terms.train * (double)count, misfit, 1e-5 * misfit);
    assert_near(in_image, in_data, 2e-6 * fabs(in_data));
    gfold_predictor_destroy(predictor);
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    scene_destroy(&observed);
}

// A pass takes several slabs where tiles are crowded, or where they are many.
static void spreading_is_the_adjoint_of_interpolation(void **state) {
    (void)state;
    const bool cpu = gfold_context_kernels(test_context()) == GFOLD_KERNELS_CPU;
    check_adjoint(GRID, cpu ? 1200000 : 20000);
    check_adjoint((gfold_image_grid){512, GRID.cell}, 30000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_baseline_is_within_1e_5_of_the_direct_sum),
        cmocka_unit_test(spreading_is_the_adjoint_of_interpolation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
