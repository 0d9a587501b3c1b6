// A mosaic's loss, with and without station gains, against direct sums and their finite differences.
#include "core/random.h"
#include "imaging/oracle.h"

enum {
    NPIX = 12,
    PLANE = NPIX * NPIX,
    PLANES = 2,
    POINTINGS = 2,
    COUNT = 120,
    STATIONS = 5,
    INTERVALS = 4
};

static const gfold_pointing POINTED[POINTINGS] = {{0.2, -0.1, 1.5}, {-0.3, 0.25, 1}};
static const double GAIN_ERRORS[STATIONS] = {0.1, 0.5, 0.1, 0, 0.2};

typedef struct fixture {
    scene observed; // its channels are the planes times the pointings
    uint32_t first[COUNT], second[COUNT], interval[COUNT];
    gfold_image_options options;
    float start[PLANES * PLANE], gradient[PLANES * PLANE];
    double base[PLANES * PLANE];
    double complex gains[INTERVALS][STATIONS];
    gfold_image_terms terms;
} fixture;

static void regrid(fixture *with) {
    scene *observed = &with->observed;
    gfold_gridder *gridder = NULL;
    gfold_cells_destroy(observed->cells);
    assert_ok(gfold_gridder_create(observed->grid, PLANES * POINTINGS, true, &gridder));
    assert_ok(gfold_gridder_set_pointings(gridder, POINTED, POINTINGS));
    assert_ok(gfold_gridder_add(gridder, &observed->block));
    assert_ok(gfold_gridder_finish(gridder, &observed->cells));
    gfold_gridder_destroy(gridder);
}

static int set_up(void **state) {
    fixture *with = *state = test_array(1, sizeof *with);
    with->observed = scene_create((gfold_image_grid){NPIX, 0.1}, PLANES * POINTINGS, COUNT, 0.5, 1);
    gfold_random random = {.key = 3};
    for (int i = 0; i < COUNT; i++) {
        with->first[i] = (uint32_t)gfold_random_below(&random, STATIONS);
        with->second[i] =
            (with->first[i] + 1 + (uint32_t)gfold_random_below(&random, STATIONS - 1)) % STATIONS;
        with->interval[i] = (uint32_t)gfold_random_below(&random, INTERVALS);
    }
    for (int i = 0; i < PLANES * PLANE; i++) {
        const double radius = hypot(i % NPIX - 7, (i - i % NPIX) % PLANE / (double)NPIX - 5);
        with->base[i] = with->start[i] =
            (float)(15 * exp(-radius * radius / 2) + 0.1 * gfold_random_uniform(&random));
    }
    with->observed.block.station1 = with->first;
    with->observed.block.station2 = with->second;
    with->observed.block.interval = with->interval;
    regrid(with);
    gfold_image_options_init(&with->options, sizeof with->options);
    with->options.likelihood = GFOLD_LIKELIHOOD_EXACT;
    with->options.primary_beam = GFOLD_PRIMARY_BEAM_GAUSSIAN;
    return 0;
}

static int tear_down(void **state) {
    scene_destroy(&((fixture *)*state)->observed);
    return 0;
}

static void evaluate(fixture *with, int fold) {
    const gfold_image_maps maps = {.size = sizeof maps,
                                   .start = with->start,
                                   .start_planes = PLANES,
                                   .gain_errors = GAIN_ERRORS,
                                   .stations = STATIONS};
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    const gfold_gain *gains = NULL;
    size_t count = 0;
    assert_ok(
        gfold_image_data_create(test_context(), with->observed.cells, with->observed.folds, &maps, &data));
    assert_ok(gfold_image_model_create(data, &with->options, &model));
    assert_ok(gfold_image_model_evaluate(model, fold, &with->terms, sizeof with->terms, with->gradient));
    assert_ok(gfold_image_model_get_gains(model, &gains, &count));
    assert_int_equal(count, with->options.selfcal != GFOLD_SELFCAL_NONE ? INTERVALS * STATIONS : 0);
    for (size_t i = 0; i < (size_t)INTERVALS * STATIONS; i++) {
        assert_true(count == 0 || gains[i].interval * STATIONS + gains[i].station == i);
        with->gains[i / STATIONS][i % STATIONS] = count > 0 ? gains[i].re + I * gains[i].im : 1;
    }
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
}

static bool is_held_out(const fixture *with, int fold, size_t i) {
    const gfold_visibilities *block = &with->observed.block;
    size_t cell = 0;
    assert_true(
        gfold_cells_find(with->observed.cells, (int)block->channel[i], block->u[i], block->v[i], &cell));
    return gfold_folds_labels(with->observed.folds)[cell] == fold;
}

// The data term, with the gains as they are.
static double direct_loss(const fixture *with, int fold, double *test) {
    const gfold_visibilities *block = &with->observed.block;
    const scene planes = {.grid = with->observed.grid, .channels = PLANES};
    const double *image = oracle_image(&planes, &with->options, &(gfold_image_maps){0}, with->base);
    double seen[PLANES * POINTINGS][PLANE];
    for (int i = 0; i < PLANES * POINTINGS * PLANE; i++) {
        const int channel = i / PLANE, row = i % PLANE / NPIX, plane = channel / POINTINGS;
        const gfold_pointing at = POINTED[channel % POINTINGS];
        const double radius =
            hypot(0.1 * (i % NPIX - 0.5 * NPIX) - at.east, 0.1 * (row - 0.5 * NPIX) - at.north);
        seen[channel][i % PLANE] = image[plane * PLANE + i % PLANE] * pow(0.5, pow(2 * radius / at.fwhm, 2));
    }
    double sums[2] = {0}, counts[2] = {0};
    for (size_t i = 0; i < COUNT; i++) {
        const double complex *gains = with->gains[with->interval[i]];
        const double complex model =
            gains[with->first[i]] * conj(gains[with->second[i]]) *
            oracle_visibility(planes.grid, seen[block->channel[i]], block->u[i], block->v[i]);
        const bool held_out = is_held_out(with, fold, i);
        sums[held_out] += block->weight[i] * pow(cabs(model - block->re[i] - I * block->im[i]), 2);
        counts[held_out]++;
    }
    for (int i = 0; i < INTERVALS * STATIONS; i++) {
        const double error = GAIN_ERRORS[i % STATIONS];
        sums[0] += error > 0 ? pow((cabs(with->gains[i / STATIONS][i % STATIONS]) - 1) / error, 2) : 0;
    }
    *test = sums[1] / (2 * counts[1]);
    return sums[0] / (2 * counts[0]);
}

static void check_loss(fixture *with, int fold) {
    double test = 0;
    double scale = 0;
    evaluate(with, fold);
    const double loss = direct_loss(with, fold, &test);
    assert_near(with->terms.data, loss, 1e-4 * loss);
    assert_near(with->terms.test, test, 1e-4 * test);
    for (int i = 0; i < PLANES * PLANE; i++) {
        scale = fmax(scale, fabsf(with->gradient[i]));
    }
    for (int pixel = 0; pixel < PLANES * PLANE; pixel += 13) {
        with->base[pixel] += 1e-4;
        const double above = direct_loss(with, fold, &test);
        with->base[pixel] -= 2e-4;
        const double below = direct_loss(with, fold, &test);
        with->base[pixel] += 1e-4;
        assert_near(with->gradient[pixel], (above - below) / 2e-4, 1e-4 * scale);
    }
}

static void a_mosaic_matches(void **state) {
    check_loss(*state, 0);
}

static void check_gains(fixture *with, gfold_selfcal selfcal) {
    double test = 0;
    with->options.selfcal = selfcal;
    check_loss(with, 1);
    const double least = direct_loss(with, 1, &test);
    const double complex nudges[] = {cexp(2e-3 * I), cexp(-2e-3 * I), 1.002, 0.998};
    for (int i = 0; i < INTERVALS * STATIONS; i++) {
        double complex *gain = &with->gains[i / STATIONS][i % STATIONS];
        const double complex held = *gain;
        const bool is_free = selfcal == GFOLD_SELFCAL_COMPLEX && GAIN_ERRORS[i % STATIONS] > 0;
        assert_true(is_free == (fabs(cabs(held) - 1) > 1e-6));
        for (int nudge = 0; nudge < (is_free ? 4 : 2); nudge++) {
            *gain = held * nudges[nudge];
            assert_true(direct_loss(with, 1, &test) > least);
        }
        *gain = held;
    }
}

static void complex_gains_minimise_the_loss(void **state) {
    check_gains(*state, GFOLD_SELFCAL_COMPLEX);
}

static void phases_minimise_the_loss(void **state) {
    check_gains(*state, GFOLD_SELFCAL_PHASE);
}

static void what_is_held_out_does_not_inform_the_gains(void **state) {
    fixture *with = *state;
    with->options.selfcal = GFOLD_SELFCAL_COMPLEX;
    evaluate(with, 2);
    const fixture before = *with;
    for (size_t i = 0; i < COUNT; i++) {
        ((double *)with->observed.block.re)[i] *= is_held_out(with, 2, i) ? -1 : 1;
    }
    regrid(with);
    evaluate(with, 2);
    assert_true(with->terms.test > 2 * before.terms.test);
    for (int i = 0; i < INTERVALS * STATIONS; i++) {
        assert_near(cabs(with->gains[i / STATIONS][i % STATIONS] - before.gains[i / STATIONS][i % STATIONS]),
                    0, 1e-4);
    }
}

// With any argument it runs the tests that would take Oclgrind too long.
int main(int count, char **arguments) {
    (void)arguments;
    const struct CMUnitTest long_tests[] = {
        cmocka_unit_test_setup_teardown(a_mosaic_matches, set_up, tear_down),
        cmocka_unit_test_setup_teardown(phases_minimise_the_loss, set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_is_held_out_does_not_inform_the_gains, set_up, tear_down),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(complex_gains_minimise_the_loss, set_up, tear_down),
    };
    return count > 1 ? cmocka_run_group_tests(long_tests, NULL, NULL)
                     : cmocka_run_group_tests(tests, NULL, NULL);
}
