// The list of penalties, and a caller's own: its fits, its searches, and what is refused.
#include "imaging/oracle.h"

enum {
    NPIX = 16,
    CHANNELS = 2,
    PLANE = NPIX * NPIX,
    PIXELS = CHANNELS * PLANE
};

static const char TSV[] = "float penalty(gfold_pixel p, gfold_slopes *slope) {\n"
                          "    if (p.column == 0 || p.row == p.npix - 1) return 0;\n"
                          "    const float across = p.west - p.value, up = p.north - p.value;\n"
                          "    slope->west = 2 * across;\n"
                          "    slope->north = 2 * up;\n"
                          "    slope->value = -2 * (across + up);\n"
                          "    return across * across + up * up;\n"
                          "}";

static scene observed;
static gfold_image_data *data;

static int set_up(void **state) {
    (void)state;
    observed = scene_create((gfold_image_grid){NPIX, 0.1}, CHANNELS, 600, 0.8, 2);
    assert_ok(gfold_image_data_create(test_context(), observed.cells, observed.folds, NULL, &data));
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    gfold_image_data_destroy(data);
    scene_destroy(&observed);
    return 0;
}

static gfold_image_options with_source(const char *source, double strength) {
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    assert_ok(gfold_options_set(gfold_image_option_table(), &options, "penalty-source", source));
    options.penalty_strength = strength;
    return options;
}

static gfold_status try_model(gfold_image_data *dataset, gfold_image_options options) {
    gfold_image_model *model = NULL;
    const gfold_status status = gfold_image_model_create(dataset, &options, &model);
    gfold_image_model_destroy(model);
    return status;
}

static gfold_image_fit fit(gfold_image_options options, float *image) {
    gfold_image_model *model = NULL;
    gfold_image_fit result;
    assert_ok(gfold_image_model_create(data, &options, &model));
    assert_ok(gfold_image_model_fit(model, 1, NULL, &result, sizeof result));
    assert_ok(gfold_image_model_get_image(model, image));
    gfold_image_model_destroy(model);
    return result;
}

static void each_listed_penalty_is_an_option_that_changes_the_fit(void **state) {
    (void)state;
    float image[PIXELS];
    gfold_image_options none = with_source(TSV, 0);
    none.max_evaluations = 5;
    const double plain = fit(none, image).loss;
    const gfold_image_penalty *penalty = NULL;
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        const char *name = penalty->strength.name;
        const bool automatic = penalty->strength.traits & GFOLD_OPTION_ALLOWS_AUTO;
        char values[GFOLD_AUTO_VALUES_TEXT];
        gfold_image_options options = none;
        assert_true(gfold_option_find(gfold_image_option_table(), name)->traits & GFOLD_OPTION_TUNABLE);
        assert_int_equal(gfold_image_auto_values(observed.cells, NULL, name, values) == GFOLD_OK, automatic);
        assert_int_equal(penalty->first_values > 0, automatic);
        assert_ok(gfold_options_set(gfold_image_option_table(), &options, name, automatic ? "auto" : "1"));
        assert_true(*oracle_strength(&options, penalty) != 0 && fit(options, image).loss != plain);
        gfold_problem *problem = NULL;
        const gfold_status apart =
            gfold_image_channel_problem_create(test_context(), observed.cells, NULL, &options, &problem);
        assert_int_equal(apart == GFOLD_ERROR_ARGUMENT, penalty->joins_channels);
        gfold_problem_destroy(problem);
    }
}

static void tsv_as_source_fits_as_the_built_in_one_does(void **state) {
    (void)state;
    for (int adam = 0; adam <= 1; adam++) {
        float image[PIXELS];
        float expected[PIXELS];
        gfold_image_options own = with_source(TSV, 0.05);
        own.optimizer = adam ? GFOLD_IMAGE_OPTIMIZER_ADAM : GFOLD_IMAGE_OPTIMIZER_AUTO;
        own.tolerance = 0;
        own.max_evaluations = adam ? 20 : 150;
        gfold_image_options built_in = own;
        built_in.tsv = own.penalty_strength;
        built_in.penalty_strength = 0;
        const double loss = fit(built_in, expected).loss;
        assert_near(fit(own, image).loss, loss, 1e-4 * loss);
        double peak = 0;
        for (int i = 0; i < PIXELS; i++) {
            peak = fmax(peak, expected[i]);
        }
        for (int i = 0; i < PIXELS; i++) {
            assert_near(image[i], expected[i], 2e-3 * peak);
        }
    }
}

static gfold_search *search_over(gfold_image_options options, const char *name, bool run) {
    const gfold_axis axis = {name, "0.01,10"};
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    options.optimizer = GFOLD_IMAGE_OPTIMIZER_ADAM;
    options.max_evaluations = 10;
    assert_ok(gfold_image_problem_create(data, &options, &problem));
    assert_ok(gfold_search_create(problem, &axis, 1, NULL, &search));
    assert_ok(run ? gfold_search_run(search, &problem, 1, NULL, NULL) : GFOLD_OK);
    gfold_problem_destroy(problem);
    return search;
}

static void its_strength_is_searched_and_its_source_tells_searches_apart(void **state) {
    (void)state;
    gfold_search *own = search_over(with_source(TSV, 0), "penalty-strength", true);
    gfold_search *built_in = search_over(with_source("", 0), "tsv", true);
    gfold_search *other = search_over(with_source(ORACLE_PENALTY, 0), "penalty-strength", false);
    for (int task = 0; task < 6; task++) {
        const double expected = gfold_search_result(built_in, task / 3, task % 3)->test;
        assert_near(gfold_search_result(own, task / 3, task % 3)->test, expected, 1e-4 * expected);
    }
    assert_true(gfold_search_fingerprint(own) != gfold_search_fingerprint(other));
    gfold_search_destroy(own);
    gfold_search_destroy(built_in);
    gfold_search_destroy(other);
}

static void a_channel_that_is_fitted_alone_keeps_its_plane(void **state) {
    (void)state;
    const gfold_image_options options = with_source("float penalty(gfold_pixel p, gfold_slopes *slope) { "
                                                    "slope->value = p.plane; return p.plane * p.value; }",
                                                    0);
    const gfold_axis axis = {"penalty-strength", "0,1e6"};
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    assert_ok(gfold_image_channel_problem_create(test_context(), observed.cells, NULL, &options, &problem));
    assert_ok(gfold_search_create(problem, &axis, 1, NULL, &search));
    assert_ok(gfold_search_run(search, &problem, 1, NULL, NULL));
    for (int plane = 0; plane < CHANNELS; plane++) {
        const double free_flux = gfold_search_result(search, 0, plane)->metrics[1];
        assert_true(free_flux > 1);
        assert_near(gfold_search_result(search, 1, plane)->metrics[1], plane == 0 ? free_flux : 0, 1e-6);
    }
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
}

// Each plane has another penalty, so that one build serves for them all. These have corners, costs that are
// lost in rounding, and costs that overflow.
static const char AWKWARD[] =
    "float penalty(gfold_pixel p, gfold_slopes *slope) {\n"
    "    const float x = p.value, d = p.east - x;\n"
    "    switch (p.plane) {\n"
    "    case 0: slope->east = sign(d); slope->value = -sign(d); return fabs(d);\n"
    "    case 1: slope->value = 2 * x / (1 + x * x); return log(1 + x * x);\n"
    "    case 2: slope->value = x / sqrt(x * x + 1); return sqrt(x * x + 1) - 1;\n"
    "    case 3: slope->value = fmin(x, 0.1f); return x < 0.1f ? x * x / 2 : 0.1f * (x - 0.05f);\n"
    "    case 4: slope->value = exp(x); return exp(x);\n"
    "    case 5: slope->value = log(x + 1e-20f) + x / (x + 1e-20f); return x * log(x + 1e-20f);\n"
    "    case 6: slope->value = 1e-3f; return 1e4f + 1e-3f * x;\n"
    // From here on they are wrong.
    "    case 7: slope->value = 2.1f * x; return x * x;\n"
    "    case 8: slope->value = -2 * d; return d * d;\n"
    "    case 9: slope->value = -2 * d; slope->west = 2 * d; return p.column > 0 ? d * d : 0;\n"
    "    case 10: slope->value = x < 0.01f ? 2 * x : 0.01f; return x < 0.01f ? x * x / 2 : 0.01f * (x - "
    "0.005f);\n"
    "    case 11: slope->value = 1; return p.row == 0 ? 0 : x;\n"
    "    default: slope->value = 0.5f / sqrt(x); return sqrt(x);\n"
    "    }\n"
    "}\n";

static void wrong_slopes_are_refused_and_awkward_ones_are_not(void **state) {
    (void)state;
    const char *const faults[] = {[7] = "slope->value", "slope->east to 0,",
                                  "finite differences", "slope->value",
                                  "row 0 of plane 11",  "slope is not finite where the image is zero"};
    const int planes = sizeof faults / sizeof faults[0];
    // The trials follow the data's brightness.
    const double fluxes[] = {2, 1e-2, 50};
    for (size_t i = 0; i < sizeof fluxes / sizeof fluxes[0]; i++) {
        scene cube = scene_create((gfold_image_grid){NPIX, 0.1}, planes, 600, 0.8, fluxes[i]);
        for (int plane = 0; plane < planes; plane++) {
            gfold_cells *cells = NULL;
            gfold_image_data *alone = NULL;
            assert_ok(gfold_cells_extract(cube.cells, plane, &cells));
            assert_ok(gfold_image_data_create(test_context(), cells, NULL, NULL, &alone));
            if (faults[plane] == NULL) {
                assert_ok(try_model(alone, with_source(AWKWARD, 1)));
            } else {
                assert_fails(try_model(alone, with_source(AWKWARD, 1)), GFOLD_ERROR_ARGUMENT, faults[plane]);
            }
            gfold_image_data_destroy(alone);
            gfold_cells_destroy(cells);
        }
        scene_destroy(&cube);
    }
}

static void faulty_source_is_the_callers_error(void **state) {
    (void)state;
    const char *misspelt = "float penalty(gfold_pixel p, gfold_slopes *slope) {\n\n    return p.valeu;\n}";
    assert_fails(try_model(data, with_source(misspelt, 1)), GFOLD_ERROR_ARGUMENT, "penalty-source:3");
    assert_fails(try_model(data, with_source("", 1)), GFOLD_ERROR_ARGUMENT, "there is no penalty");
    assert_ok(try_model(data, with_source(TSV, 1)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_listed_penalty_is_an_option_that_changes_the_fit),
        cmocka_unit_test(tsv_as_source_fits_as_the_built_in_one_does),
        cmocka_unit_test(its_strength_is_searched_and_its_source_tells_searches_apart),
        cmocka_unit_test(a_channel_that_is_fitted_alone_keeps_its_plane),
        cmocka_unit_test(wrong_slopes_are_refused_and_awkward_ones_are_not),
        cmocka_unit_test(faulty_source_is_the_callers_error),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
