// One fit on several devices. Contexts on the device under test stand in for them, one in the CPU form.
#include "compute/split/split.h"
#include "core/memory.h"
#include "core/random.h"
#include "imaging/oracle.h"

enum {
    NPIX = 16,
    PLANE = NPIX * NPIX,
    CHANNELS = 5,
    DEVICES = 3
};

static gfold_context *contexts[DEVICES];

static int open_devices(void **state) {
    (void)state;
    contexts[0] = gfold_context_retain(test_context());
    contexts[1] = test_cpu_form_context();
    contexts[2] = test_cpu_form_context();
    return 0;
}

static int close_devices(void **state) {
    (void)state;
    for (int index = 0; index < DEVICES; index++) {
        gfold_context_destroy(contexts[index]);
    }
    return 0;
}

static scene observe(int pointings) {
    static const gfold_pointing POINTED[CHANNELS] = {
        {0.2, -0.1, 1.5}, {-0.3, 0.25, 1}, {0, 0, 1}, {0.3, 0.3, 1.2}, {-0.2, -0.3, 1}};
    scene observed = scene_create((gfold_image_grid){NPIX, 0.1}, CHANNELS, 600, 0.5, 1);
    gfold_gridder *gridder = NULL;
    gfold_cells_destroy(observed.cells);
    assert_ok(gfold_gridder_create(observed.grid, CHANNELS, true, &gridder));
    assert_ok(gfold_gridder_set_pointings(gridder, POINTED, pointings));
    assert_ok(gfold_gridder_add(gridder, &observed.block));
    assert_ok(gfold_gridder_finish(gridder, &observed.cells));
    gfold_gridder_destroy(gridder);
    return observed;
}

static gfold_image_options options_of(gfold_image_likelihood likelihood) {
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.likelihood = likelihood;
    options.tsv = 0.02;
    options.sparsity = 0.01;
    return options;
}

// With `shares` NULL and `count` 1 it is an ordinary model.
static gfold_image_model *model_on(size_t count, const double *shares, const scene *observed,
                                   const gfold_image_maps *maps, const gfold_image_options *options) {
    gfold_split *split = NULL;
    gfold_image_model *model = NULL;
    // Without shares, all but one context would be left out for sharing their cores.
    assert_ok(
        gfold_split_create(contexts, count, shares != NULL ? shares : (const double[]){1, 1, 1}, &split));
    split->given = shares != NULL;
    assert_ok(gfold_image_model_create_split(split, observed->cells, maps, options, &model));
    for (size_t index = 0; shares != NULL && index < count; index++) {
        assert_near(gfold_split_share(split, contexts[index]), shares[index] / CHANNELS, 1e-12);
    }
    gfold_split_destroy(split);
    return model;
}

static void assert_same_cubes(const float *ours, const float *wanted, size_t count, double share_of_peak) {
    double peak = 0;
    for (size_t i = 0; i < count; i++) {
        peak = fmax(peak, fabsf(wanted[i]));
    }
    assert_true(peak > 0);
    for (size_t i = 0; i < count; i++) {
        assert_near(ours[i], wanted[i], share_of_peak * peak);
    }
}

static void compare_with_one_device(const scene *observed, const gfold_image_maps *maps,
                                    const gfold_image_options *options, const double *shares) {
    const size_t pixels = (size_t)gfold_cells_get_info(observed->cells)->planes * PLANE;
    gfold_image_model *models[] = {model_on(1, NULL, observed, maps, options),
                                   model_on(DEVICES, shares, observed, maps, options)};
    float base[CHANNELS * PLANE], gradients[2][CHANNELS * PLANE], images[2][CHANNELS * PLANE];
    gfold_image_terms terms[2];
    gfold_image_fit fits[2];
    gfold_random random = {.key = 1};
    for (size_t i = 0; i < pixels; i++) {
        base[i] = (float)gfold_random_uniform(&random);
    }
    for (int index = 0; index < 2; index++) {
        assert_ok(gfold_image_model_set_base(models[index], base));
        assert_ok(gfold_image_model_evaluate(models[index], GFOLD_NO_FOLD, &terms[index], sizeof *terms,
                                             gradients[index]));
        assert_ok(gfold_image_model_fit(models[index], GFOLD_NO_FOLD, NULL, &fits[index], sizeof *fits));
        assert_ok(gfold_image_model_get_image(models[index], images[index]));
        assert_true(fits[index].converged || options->optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM);
        gfold_image_model_destroy(models[index]);
    }
    assert_near(terms[1].loss, terms[0].loss, 2e-5 * terms[0].loss);
    assert_near(terms[1].tv_channel, terms[0].tv_channel, 1e-5 * terms[0].tv_channel);
    assert_same_cubes(gradients[1], gradients[0], pixels, 1e-4);
    assert_near(fits[1].loss, fits[0].loss, 1e-3 * fits[0].loss);
    assert_near(fits[1].flux, fits[0].flux, 2e-3 * fits[0].flux);
    assert_same_cubes(images[1], images[0], pixels, 0.02);
}

static void a_tied_cube_has_the_loss_of_direct_sums(void **state) {
    (void)state;
    scene observed = scene_create((gfold_image_grid){NPIX, 0.1}, CHANNELS, 300, 0.5, 1);
    gfold_image_options options = options_of(GFOLD_LIKELIHOOD_EXACT);
    float start[CHANNELS * PLANE], prior[CHANNELS * PLANE];
    double base[CHANNELS * PLANE];
    gfold_random random = {.key = 2};
    for (int i = 0; i < CHANNELS * PLANE; i++) {
        base[i] = start[i] = (float)gfold_random_uniform(&random);
        prior[i] = (float)(0.1 + gfold_random_uniform(&random));
    }
    const gfold_image_maps maps = {sizeof maps, NULL, start, prior, CHANNELS, CHANNELS, NULL, 0};
    options.tv_channel = options.entropy = options.total_flux = 1;
    options.penalty_strength = 0.1;
    memcpy(options.penalty_source, ORACLE_PENALTY, strlen(ORACLE_PENALTY) + 1);
    gfold_image_model *model = model_on(2, (const double[]){2, 3}, &observed, &maps, &options);
    gfold_image_terms terms;
    assert_ok(gfold_image_model_evaluate(model, GFOLD_NO_FOLD, &terms, sizeof terms, NULL));
    const gfold_image_terms wanted = oracle_terms(&observed, &options, &maps, GFOLD_NO_FOLD, base);
    assert_near(terms.data, wanted.data, 1e-4 * wanted.data);
    assert_near(terms.total_flux, wanted.total_flux, 1e-4 * wanted.total_flux);
    const gfold_image_penalty *penalty = NULL;
    for (size_t index = 0; (penalty = gfold_image_penalty_at(index)) != NULL; index++) {
        assert_near(oracle_term(&terms, penalty), oracle_term(&wanted, penalty),
                    1e-4 * fabs(oracle_term(&wanted, penalty)));
    }
    gfold_image_model_destroy(model);
    scene_destroy(&observed);
}

static void a_tied_cube_is_fitted_as_on_one_device(void **state) {
    (void)state;
    scene observed = observe(1);
    gfold_image_options options = options_of(GFOLD_LIKELIHOOD_AUTO);
    options.tv_channel = 0.02;
    compare_with_one_device(&observed, NULL, &options, (const double[]){1, 2, 2});
    options.likelihood = GFOLD_LIKELIHOOD_GRIDDED;
    options.total_flux = 1.1;
    options.total_flux_error = 1e-5;
    compare_with_one_device(&observed, NULL, &options, (const double[]){1, 3, 1});
    options.total_flux = 0;
    options.optimizer = GFOLD_IMAGE_OPTIMIZER_ADAM;
    options.max_evaluations = 10;
    compare_with_one_device(&observed, NULL, &options, (const double[]){0, 3, 2});
    scene_destroy(&observed);
}

static void a_device_may_get_channels_without_data(void **state) {
    (void)state;
    scene observed = scene_create((gfold_image_grid){NPIX, 0.1}, CHANNELS - 1, 400, 0.5, 1);
    gfold_gridder *gridder = NULL;
    gfold_cells_destroy(observed.cells);
    assert_ok(gfold_gridder_create(observed.grid, CHANNELS, true, &gridder));
    assert_ok(gfold_gridder_add(gridder, &observed.block));
    assert_ok(gfold_gridder_finish(gridder, &observed.cells));
    gfold_gridder_destroy(gridder);
    gfold_image_options options = options_of(GFOLD_LIKELIHOOD_AUTO);
    options.tv_channel = 0.02;
    compare_with_one_device(&observed, NULL, &options, (const double[]){1, 4, 0});
    scene_destroy(&observed);
}

static void a_mosaic_is_fitted_as_on_one_device(void **state) {
    (void)state;
    scene observed = observe(CHANNELS);
    gfold_image_options options = options_of(GFOLD_LIKELIHOOD_AUTO);
    options.primary_beam = GFOLD_PRIMARY_BEAM_GAUSSIAN;
    compare_with_one_device(&observed, NULL, &options, (const double[]){1, 2, 2});
    // Whatever timing then chooses must give the same result.
    compare_with_one_device(&observed, NULL, &options, NULL);
    scene_destroy(&observed);
}

static bool stop_at_five(void *user, const gfold_progress *progress) {
    (void)user;
    return progress->done < 5;
}

static void a_cancelled_fit_goes_on_to_the_same_bits(void **state) {
    (void)state;
    scene observed = observe(1);
    gfold_image_options options = options_of(GFOLD_LIKELIHOOD_GRIDDED);
    options.tv_channel = 0.02;
    float images[2][CHANNELS * PLANE];
    for (int cancelled = 0; cancelled < 2; cancelled++) {
        gfold_image_model *model = model_on(DEVICES, (const double[]){1, 2, 2}, &observed, NULL, &options);
        gfold_image_fit fit;
        if (cancelled) {
            assert_fails(gfold_image_model_fit(model, GFOLD_NO_FOLD,
                                               &(gfold_observer){.progress = stop_at_five}, &fit, sizeof fit),
                         GFOLD_ERROR_CANCELLED, "");
        }
        assert_ok(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
        assert_ok(gfold_image_model_get_base(model, images[cancelled]));
        gfold_image_model_destroy(model);
    }
    assert_memory_equal(images[0], images[1], sizeof images[0]);
    scene_destroy(&observed);
}

static void a_device_without_room_is_named(void **state) {
    (void)state;
    scene observed = observe(1);
    gfold_context *pair[] = {test_context(), test_context_create(4096)};
    gfold_split *split = NULL;
    gfold_image_model *model = NULL;
    assert_fails(gfold_split_create(pair, 2, (const double[]){0, 0}, &split), GFOLD_ERROR_ARGUMENT,
                 "not all 0");
    assert_ok(gfold_split_create(pair, 2, (const double[]){1, 1}, &split));
    assert_fails(gfold_image_model_create_split(split, observed.cells, NULL, NULL, &model),
                 GFOLD_ERROR_DEVICE_MEMORY, "the memory limit is 4.0 KiB");
    gfold_split_destroy(split);
    gfold_context_destroy(pair[1]);
    scene_destroy(&observed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tied_cube_has_the_loss_of_direct_sums),
                                       cmocka_unit_test(a_tied_cube_is_fitted_as_on_one_device),
                                       cmocka_unit_test(a_device_may_get_channels_without_data),
                                       cmocka_unit_test(a_mosaic_is_fitted_as_on_one_device),
                                       cmocka_unit_test(a_cancelled_fit_goes_on_to_the_same_bits),
                                       cmocka_unit_test(a_device_without_room_is_named)};
    return cmocka_run_group_tests(tests, open_devices, close_devices);
}
