// Products against direct sums and closed forms.
#include "visibilities/noise.h"

enum {
    NPIX = 64,
    PIXELS = NPIX * NPIX,
    CENTRE = NPIX / 2 * NPIX + NPIX / 2
};
static const gfold_image_grid GRID = {NPIX, 0.05};
static const double SPACING = 1 / (NPIX * 0.05 * GFOLD_ARCSEC);

static double east_of(int pixel) {
    const int steps = pixel % NPIX - NPIX / 2;
    return steps * GRID.cell;
}

static double north_of(int pixel) {
    const int steps = pixel / NPIX - NPIX / 2;
    return steps * GRID.cell;
}

static double phase_at(int pixel, double u, double v) {
    return 2 * GFOLD_PI * GFOLD_ARCSEC * (u * east_of(pixel) + v * north_of(pixel));
}

static gfold_imager *create_imager(const gfold_visibilities *block, const gfold_dirty_options *options) {
    gfold_gridder *gridder = NULL;
    gfold_cells *cells = NULL;
    gfold_imager *imager = NULL;
    assert_ok(gfold_gridder_create(GRID, 1, false, &gridder));
    assert_ok(gfold_gridder_add(gridder, block));
    assert_ok(gfold_gridder_finish(gridder, &cells));
    assert_ok(gfold_imager_create(test_context(), cells, options, &imager));
    gfold_cells_destroy(cells);
    gfold_gridder_destroy(gridder);
    return imager;
}

static void a_residual_image_is_a_direct_sum(void **state) {
    (void)state;
    const size_t count = 300;
    const test_samples samples = test_noisy_point(count, 31 * SPACING, 1);
    samples.u[0] = samples.v[1] = -32 * SPACING; // the grid's edge, whose mirror wraps around
    samples.u[2] = samples.v[2] = samples.u[3] = 0;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        samples.u[i] = SPACING * round(samples.u[i] / SPACING);
        samples.v[i] = SPACING * round(samples.v[i] / SPACING);
        total += samples.weight[i];
    }
    float *model = test_array(PIXELS, sizeof(float));
    float *image = test_array(PIXELS, sizeof(float));
    const int source = CENTRE + 5 * NPIX - 8;
    model[source] = (float)(0.7 / (GRID.cell * GRID.cell));
    gfold_dirty_options options;
    gfold_dirty_options_init(&options, sizeof options);
    options.weighting = GFOLD_WEIGHTING_NATURAL;
    gfold_imager *imager = create_imager(&samples.block, &options);
    gfold_dirty_result result;
    assert_ok(gfold_imager_run(imager, 0, model, image, NULL, &result, sizeof result));
    gfold_imager_destroy(imager);
    assert_near(result.noise, 1 / sqrt(total), 1e-12);
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            const double phase = phase_at(pixel, samples.u[i], samples.v[i]);
            sum += samples.weight[i] * (samples.re[i] * cos(phase) - samples.im[i] * sin(phase) -
                                        0.7 * cos(phase - phase_at(source, samples.u[i], samples.v[i])));
        }
        assert_near(image[pixel], sum / total, 2e-6);
    }
}

// With every cell filled and uniform weights, the beam is the taper itself, and the image is noise.
static void a_taper_gives_its_own_beam_and_the_stated_noise(void **state) {
    (void)state;
    const test_samples samples = test_noisy_point(60000, 31 * SPACING, 1);
    for (size_t i = 0; i < samples.block.count; i++) {
        samples.re[i] -= 1;
    }
    const gfold_dirty_options options = {
        sizeof options,          GFOLD_WEIGHTING_UNIFORM, 0, 0.22, 0.13, -35, GFOLD_JY_PER_ARCSEC2, 0,
        GFOLD_LIKELIHOOD_GRIDDED};
    float *image = test_array(PIXELS, sizeof(float));
    float *beam = test_array(PIXELS, sizeof(float));
    gfold_imager *imager = create_imager(&samples.block, &options);
    gfold_dirty_result result;
    assert_ok(gfold_imager_run(imager, 0, NULL, image, beam, &result, sizeof result));
    gfold_imager_destroy(imager);
    assert_near(beam[CENTRE], 1, 1e-6);
    assert_near(result.beam.major, 0.22, 5e-4);
    assert_near(result.beam.minor, 0.13, 5e-4);
    assert_near(result.beam.angle, -35, 0.2);
    double squares = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        squares += image[pixel] * image[pixel];
    }
    assert_near(sqrt(squares / PIXELS) / result.noise, 1, 0.1);
}

static void a_convolved_point_is_the_beam_and_does_not_wrap(void **state) {
    (void)state;
    float *image = test_array(PIXELS, sizeof(float));
    const int source = 3 * NPIX + 62;
    image[source] = (float)(2 / (GRID.cell * GRID.cell));
    assert_ok(gfold_image_convolve(test_context(), GRID, 1, image, (gfold_beam){0.7, 0.3, 30}, image));
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        const double east = east_of(pixel) - east_of(source);
        const double north = north_of(pixel) - north_of(source);
        const double along = (east + north * sqrt(3)) / 2 / 0.7;
        const double across = (east * sqrt(3) - north) / 2 / 0.3;
        assert_near(image[pixel], 2 * pow(0.5, 4 * (along * along + across * across)), 2e-6);
    }
}

static gfold_sky_options quiet_sky(void) {
    gfold_sky_options sky;
    gfold_sky_options_init(&sky, sizeof sky);
    sky.visibilities = 500;
    sky.noise = 1e-12;
    sky.max_baseline = 8e5;
    return sky;
}

static void the_simulated_image_predicts_its_visibilities(void **state) {
    (void)state;
    gfold_sky_options sky = quiet_sky();
    float *pixels = test_array(PIXELS, sizeof(float));
    assert_ok(gfold_sky_draw(&sky, 0, GRID, pixels));
    sky.east = 0.31;
    sky.north = -0.12;
    const test_samples samples = test_noisy_point(500, 1, 1);
    assert_ok(gfold_sky_observe(&sky, 0, samples.u, samples.v, samples.re, samples.im));
    const gfold_sky_image image = {sizeof image, GRID,          1, pixels, GFOLD_JY_PER_ARCSEC2,
                                   .east = 0.31, .north = -0.12};
    double re[500];
    double im[500];
    assert_ok(gfold_sky_image_predict(test_context(), &image, &samples.block, re, im));
    for (size_t i = 0; i < 500; i++) {
        assert_near(re[i], samples.re[i], 5e-4 * sky.flux);
        assert_near(im[i], samples.im[i], 5e-4 * sky.flux);
    }
}

static void resampling_keeps_flux_and_position(void **state) {
    (void)state;
    gfold_sky_options sky = quiet_sky();
    sky.source = GFOLD_SOURCE_SPOT;
    sky.east = 0.4;
    const gfold_image_grid fine = {100, 0.017};
    float *pixels = test_array(10000, sizeof(float));
    float *coarse = test_array(PIXELS, sizeof(float));
    assert_ok(gfold_sky_draw(&sky, 0, fine, pixels));
    assert_ok(gfold_sky_image_resample(
        &(gfold_sky_image){sizeof(gfold_sky_image), fine, 1, pixels, .north = -0.2}, GRID, coarse));
    double flux = 0;
    double east = 0;
    double north = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        const double part = coarse[pixel] * GRID.cell * GRID.cell;
        flux += part;
        east += part * east_of(pixel);
        north += part * north_of(pixel);
    }
    assert_near(flux, sky.flux, 1e-6);
    assert_near(east / flux, 0.4, 1e-3);
    assert_near(north / flux, -0.2, 1e-3);
}

static void a_profile_undoes_the_inclination(void **state) {
    (void)state;
    float *image = test_array(PIXELS, sizeof(float));
    // Inclined by 60 degrees about an East-West axis, with a brightness equal to the radius.
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        image[pixel] = (float)hypot(east_of(pixel) - 0.1, 2 * (north_of(pixel) + 0.15));
    }
    gfold_annulus annuli[NPIX / 2];
    assert_ok(gfold_radial_profile(
        GRID, image, &(gfold_disk_geometry){sizeof(gfold_disk_geometry), 60, 90, 0.1, -0.15}, annuli));
    for (int i = 0; i < NPIX / 2; i++) {
        assert_near(annuli[i].radius, i * GRID.cell, GRID.cell / 2);
        assert_near(annuli[i].brightness, annuli[i].radius, 1e-6);
        assert_true(annuli[i].deviation < GRID.cell / 2);
    }
    // By default the disk is face-on and centred.
    gfold_disk_geometry geometry;
    gfold_disk_geometry_init(&geometry, sizeof geometry);
    assert_ok(gfold_radial_profile(GRID, image, &geometry, annuli));
    assert_true(annuli[0].pixels == 1 && annuli[1].pixels == 8);
    assert_near(annuli[0].brightness, hypot(0.1, 0.3), 1e-6);
}

static void stability_is_the_sample_deviation(void **state) {
    (void)state;
    const float images[3][2] = {{1, 1e9F}, {3, 1e9F}, {5, 1e9F}};
    gfold_stability *stability = NULL;
    float map[2];
    assert_ok(gfold_stability_create(2, &stability));
    assert_fails(gfold_stability_get_map(stability, map), GFOLD_ERROR_ARGUMENT, "images > 1");
    for (int i = 0; i < 3; i++) {
        assert_ok(gfold_stability_add(stability, images[i]));
    }
    assert_ok(gfold_stability_get_map(stability, map));
    gfold_stability_destroy(stability);
    assert_near(map[0], 2, 0);
    assert_near(map[1], 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_residual_image_is_a_direct_sum),
        cmocka_unit_test(a_taper_gives_its_own_beam_and_the_stated_noise),
        cmocka_unit_test(a_convolved_point_is_the_beam_and_does_not_wrap),
        cmocka_unit_test(the_simulated_image_predicts_its_visibilities),
        cmocka_unit_test(resampling_keeps_flux_and_position),
        cmocka_unit_test(a_profile_undoes_the_inclination),
        cmocka_unit_test(stability_is_the_sample_deviation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
