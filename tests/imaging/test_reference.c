// HD 142527 against MPoL's cells, loss terms and gradient, and against the known minimum.
#include "support/support.h"
#include <gridfold/io.h>

enum {
    NPIX = 128,
    PIXELS = NPIX * NPIX
};

static const gfold_image_grid GRID = {NPIX, 0.05};

static gfold_cells *read_cells(const char *name) {
    const char *path = test_data_path(name);
    gfold_observation *observation = NULL;
    gfold_cells *cells = NULL;
    assert_ok(gfold_observation_open(&path, NULL, 1, NULL, NULL, &observation));
    assert_ok(gfold_observation_grid(observation, GRID, false, NULL, &cells));
    gfold_observation_destroy(observation);
    return cells;
}

static gfold_cells *mpol_cells(void) {
    return read_cells("data/imaging/hd142527_mpol.npz");
}

// Takes over the cells.
static gfold_image_model *model_of(gfold_cells *cells, const gfold_image_options *options) {
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    assert_ok(gfold_image_data_create(test_context(), cells, NULL, NULL, &data));
    assert_ok(gfold_image_model_create(data, options, &model));
    gfold_image_data_destroy(data);
    gfold_cells_destroy(cells);
    return model;
}

// The largest difference from a reference image, relative to that image's largest value.
static double difference_from(const char *name, const float *image) {
    gfold_sky_image *reference = NULL;
    assert_ok(gfold_fits_read(test_data_path(name), GRID.cell, NULL, NULL, &reference));
    double largest = 0;
    double difference = 0;
    for (int i = 0; i < PIXELS; i++) {
        assert_true(isfinite(image[i]));
        largest = fmax(largest, fabsf(reference->pixels[i]));
        difference = fmax(difference, fabsf(image[i] - reference->pixels[i]));
    }
    gfold_fits_free(reference);
    return difference / largest;
}

static void the_cells_match(void **state) {
    (void)state;
    gfold_cells *cells = mpol_cells();
    const gfold_cells_info *info = gfold_cells_get_info(cells);
    FILE *table = fopen(test_data_path("reference/hd142527_cells.csv"), "r");
    char line[256];
    assert_true(table != NULL && fgets(line, sizeof line, table) != NULL);
    assert_int_equal(info->count, 341);
    for (size_t i = 0; i < info->count; i++) {
        const double ours[] = {info->iu[i], info->iv[i], info->weight[i], info->re[i], info->im[i]};
        char *next = line;
        assert_non_null(fgets(line, sizeof line, table));
        for (size_t column = 0; column < 5; column++, next++) {
            const double expected = strtod(next, &next);
            assert_near(ours[column], expected, 1e-6 * fmax(fabs(expected), 1));
        }
    }
    fclose(table);
    gfold_cells_destroy(cells);
}

static void the_terms_and_the_gradient_match(void **state) {
    (void)state;
    float *base = test_array(PIXELS, sizeof *base);
    float *gradient = test_array(PIXELS, sizeof *gradient);
    for (int m = 0; m < NPIX; m++) {
        for (int l = 0; l < NPIX; l++) {
            base[m * NPIX + l] = (float)(0.5 + 0.4 * sin(0.3 * l + 0.2) * cos(0.17 * m));
        }
    }
    gfold_image_options options;
    gfold_image_terms terms;
    gfold_image_options_init(&options, sizeof options);
    options.tsv = 1;
    options.tv = 0.1;
    options.sparsity = options.entropy = 0.01;
    gfold_image_model *model = model_of(mpol_cells(), &options);
    assert_ok(gfold_image_model_set_base(model, base));
    assert_ok(gfold_image_model_evaluate(model, GFOLD_NO_FOLD, &terms, sizeof terms, gradient));
    assert_near(terms.data / 3521.13691, 1, 1e-5);
    assert_near(terms.tsv / 79.0774515, 1, 1e-5);
    assert_near(terms.tv / 1035.55463, 1, 1e-5);
    assert_near(terms.sparsity / 8128.77637, 1, 1e-5);
    assert_near(terms.entropy / 12597.088, 1, 1e-5);
    assert_near(difference_from("reference/hd142527_gradient.fits", gradient), 0, 1e-5);
    gfold_image_model_destroy(model);
}

static void a_default_fit_of_either_file_finds_the_horseshoe(void **state) {
    (void)state;
    float *image = test_array(PIXELS, sizeof *image);
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.tsv = 0.1;
    options.sparsity = 1e-3;
    for (int frank = 0; frank <= 1; frank++) {
        gfold_image_fit fit;
        gfold_image_model *model =
            model_of(frank ? read_cells("data/imaging/hd142527_frank.npz") : mpol_cells(), &options);
        assert_ok(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
        assert_ok(gfold_image_model_get_image(model, image));
        size_t steps = 0;
        const gfold_image_step *history = gfold_image_model_history(model, &steps);
        assert_true(fit.converged && fit.evaluations < 500);
        assert_near(history[(steps < 100 ? steps : 100) - 1].loss / 73.760, 1, 1e-3);
        assert_near(fit.loss / 73.760, 1, 5e-5);
        int peak = 0;
        for (int i = 0; i < PIXELS; i++) {
            peak = image[i] > image[peak] ? i : peak;
        }
        // The peak is 0.30 arcsec East and 0.65 North, and the ring is open at 1 arcsec South.
        assert_int_equal(peak, (NPIX / 2 + 13) * NPIX + NPIX / 2 + 6);
        assert_true(image[(NPIX / 2 - 20) * NPIX + NPIX / 2] < 0.1 * image[peak]);
        gfold_image_model_destroy(model);
    }
}

static void a_tight_tolerance_reaches_the_minimum_in_every_pixel(void **state) {
    (void)state;
    float *image = test_array(PIXELS, sizeof *image);
    gfold_image_options options;
    gfold_image_fit fit;
    gfold_image_options_init(&options, sizeof options);
    options.tsv = 0.1;
    options.sparsity = 1e-3;
    options.tolerance = 1e-6;
    gfold_image_model *model = model_of(mpol_cells(), &options);
    assert_ok(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
    assert_ok(gfold_image_model_get_image(model, image));
    assert_true(fit.converged);
    assert_near(fit.loss / 73.760, 1, 3e-5);
    assert_near(difference_from("reference/hd142527_optimum.fits", image), 0, 0.02);
    gfold_image_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cells_match),
        cmocka_unit_test(the_terms_and_the_gradient_match),
        cmocka_unit_test(a_default_fit_of_either_file_finds_the_horseshoe),
        cmocka_unit_test(a_tight_tolerance_reaches_the_minimum_in_every_pixel),
    };
    test_data_path("reference");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
