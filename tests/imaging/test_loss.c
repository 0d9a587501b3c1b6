// Every term of the loss against direct sums, and its gradient against their finite differences.
#include "core/random.h"
#include "imaging/oracle.h"

enum {
    NPIX = 20, // not a whole number of vectors or bands
    CHANNELS = 2,
    PLANE = NPIX * NPIX,
    PIXELS = CHANNELS * PLANE
};

typedef struct fixture {
    scene observed;
    gfold_image_options options;
    gfold_image_maps maps;
    uint8_t mask[PLANE];
    float prior[PIXELS], start[PIXELS];
    double base[PIXELS];
    gfold_image_model *model;
} fixture;

static int set_up(void **state) {
    fixture *with = *state = test_array(1, sizeof *with);
    // The baselines reach the grid's edge, where cells are their own mirrors.
    with->observed = scene_create((gfold_image_grid){NPIX, 0.1}, CHANNELS, 400, 1, 2);
    gfold_random random = {.key = 7};
    for (int i = 0; i < PIXELS; i++) {
        with->base[i] = with->start[i] = (float)(0.05 + gfold_random_uniform(&random));
        with->prior[i] = (float)gfold_random_normal(&random);
        with->mask[i % PLANE] = gfold_random_uniform(&random) < 0.8 ? 3 : 0;
    }
    with->maps =
        (gfold_image_maps){.size = sizeof with->maps, .start = with->start, .start_planes = CHANNELS};
    gfold_image_options_init(&with->options, sizeof with->options);
    with->options.tsv = 3;
    with->options.tv = 1;
    with->options.sparsity = 0.2;
    with->options.entropy = 0.1;
    with->options.tv_channel = 0.5;
    return 0;
}

static int tear_down(void **state) {
    fixture *with = *state;
    gfold_image_model_destroy(with->model);
    scene_destroy(&with->observed);
    return 0;
}

static void create_model(fixture *with) {
    gfold_image_data *data = NULL;
    assert_ok(gfold_image_data_create(test_context(), with->observed.cells, with->observed.folds, &with->maps,
                                      &data));
    assert_ok(gfold_image_model_create(data, &with->options, &with->model));
    gfold_image_data_destroy(data);
}

static double loss_with(fixture *with, int fold, int pixel, double change) {
    const double held = with->base[pixel];
    with->base[pixel] += change;
    const double loss = oracle_terms(&with->observed, &with->options, &with->maps, fold, with->base).loss;
    with->base[pixel] = held;
    return loss;
}

static double slope_at(fixture *with, int fold, int pixel) {
    return (loss_with(with, fold, pixel, 1e-6) - loss_with(with, fold, pixel, -1e-6)) / 2e-6;
}

#define assert_term(name) assert_near(terms.name, expected.name, 1e-5 * fabs(expected.name))

static void check_loss(fixture *with, int fold) {
    float gradient[PIXELS];
    float image[PIXELS];
    gfold_image_terms terms;
    create_model(with);
    assert_ok(gfold_image_model_evaluate(with->model, fold, &terms, sizeof terms, gradient));
    assert_ok(gfold_image_model_get_image(with->model, image));
    const gfold_image_terms expected =
        oracle_terms(&with->observed, &with->options, &with->maps, fold, with->base);
    assert_term(data);
    assert_term(train);
    const gfold_image_penalty *penalty = NULL;
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        const double term = oracle_term(&expected, penalty);
        assert_near(oracle_term(&terms, penalty), term, 1e-5 * fabs(term));
    }
    assert_term(total_flux);
    assert_term(flux);
    assert_term(loss);
    if (fold == GFOLD_NO_FOLD) {
        assert_true(isnan(terms.test));
    } else {
        assert_term(test);
    }
    const double *expected_image = oracle_image(&with->observed, &with->options, &with->maps, with->base);
    double scale = 0;
    for (int i = 0; i < PIXELS; i++) {
        assert_near(image[i], expected_image[i], 2e-6);
        scale = fmax(scale, fabsf(gradient[i]));
    }
    // Every row and every column of both planes, and the corners.
    const int corners[] = {0, NPIX - 1, PLANE - NPIX, PLANE - 1, PLANE, PIXELS - 1};
    for (int i = 0; i < 2 * NPIX + 6; i++) {
        const int pixel = i < 2 * NPIX ? i * NPIX + (7 * i + 3) % NPIX : corners[i - 2 * NPIX];
        assert_near(gradient[pixel], slope_at(with, fold, pixel), 2e-5 * scale);
    }
}

static void the_gridded_loss_matches(void **state) {
    check_loss(*state, GFOLD_NO_FOLD);
}

// Each is made to outweigh the data, so that the gradient is mostly its own.
static void each_penalty_matches_alone(void **state) {
    fixture *with = *state;
    gfold_image_options none;
    gfold_image_options_init(&none, sizeof none);
    assert_ok(gfold_options_set(gfold_image_option_table(), &none, "penalty-source", ORACLE_PENALTY));
    const gfold_image_terms terms = oracle_terms(&with->observed, &none, &with->maps, 0, with->base);
    const gfold_image_penalty *penalty = NULL;
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        assert_true(oracle_term(&terms, penalty) > 0);
        with->options = none;
        *oracle_strength(&with->options, penalty) = 100 * terms.data / oracle_term(&terms, penalty);
        check_loss(with, 0);
        gfold_image_model_destroy(with->model);
        with->model = NULL;
    }
}

static void a_fold_with_a_support_a_beam_smoothing_and_an_own_penalty_matches(void **state) {
    fixture *with = *state;
    with->maps.mask = with->mask;
    with->options.smoothing = 0.2;
    with->options.penalty_strength = 3e-3;
    assert_ok(
        gfold_options_set(gfold_image_option_table(), &with->options, "penalty-source", ORACLE_PENALTY));
    with->options.primary_beam = GFOLD_PRIMARY_BEAM_AIRY;
    with->options.primary_beam_fwhm = 1.5;
    check_loss(with, 1);
}

// The gradient matches only if spreading is the adjoint of interpolation.
static void the_exact_loss_with_a_prior_a_flux_and_masked_sparsity_matches(void **state) {
    fixture *with = *state;
    with->maps.mask = with->mask;
    with->maps.prior = with->prior;
    with->maps.prior_planes = CHANNELS;
    with->options.mask_mode = GFOLD_MASK_SPARSITY;
    with->options.likelihood = GFOLD_LIKELIHOOD_EXACT;
    with->options.total_flux = 1.5;
    check_loss(with, 2);
}

static void the_auto_loss_with_a_beam_and_maps_matches(void **state) {
    fixture *with = *state;
    with->maps.mask = with->mask;
    with->maps.prior = with->prior;
    with->maps.prior_planes = CHANNELS;
    with->options.mask_mode = GFOLD_MASK_SPARSITY;
    with->options.likelihood = GFOLD_LIKELIHOOD_AUTO;
    with->options.primary_beam = GFOLD_PRIMARY_BEAM_GAUSSIAN;
    with->options.primary_beam_fwhm = 3;
    check_loss(with, 1);
}

static void a_signed_image_matches(void **state) {
    fixture *with = *state;
    with->options.is_signed = true;
    with->options.entropy = 0;
    with->options.sparsity = 20;
    for (int i = 0; i < PIXELS; i++) {
        with->base[i] = with->start[i] = with->start[i] - 0.5F;
    }
    check_loss(with, 0);
}

static double loss_of_model(fixture *with, int fold) {
    float base[PIXELS];
    assert_ok(gfold_image_model_get_base(with->model, base));
    for (int i = 0; i < PIXELS; i++) {
        assert_true(base[i] >= 0);
        with->base[i] = base[i];
    }
    return loss_with(with, fold, 0, 0);
}

static bool stop_at_third(void *loss, const gfold_progress *progress) {
    *(double *)loss = progress->loss;
    return progress->done < 3;
}

// A fit that is cancelled never goes back to the visibilities, so its last loss came from the convolution.
static void the_auto_loss_matches_away_from_its_reference(void **state) {
    fixture *with = *state;
    with->options.likelihood = GFOLD_LIKELIHOOD_AUTO;
    with->options.tv = with->options.tv_channel = with->options.entropy = 0;
    create_model(with);
    for (int fold = 0; fold < 2; fold++) {
        assert_ok(gfold_image_model_set_base(with->model, with->start));
        double loss = 0;
        const gfold_observer observer = {.progress = stop_at_third, .user = &loss};
        const double before = loss_of_model(with, fold);
        assert_fails(gfold_image_model_fit(with->model, fold, &observer, NULL, 0), GFOLD_ERROR_CANCELLED,
                     "3");
        assert_true(loss < 0.9 * before);
        assert_near(loss, loss_of_model(with, fold), 1e-5 * before);
    }
}

// The solver sees a softer constraint, but the fit ends on the one that was asked for.
static void a_stiff_flux_is_met_in_each_channel(void **state) {
    fixture *with = *state;
    gfold_image_fit fit;
    with->options.total_flux = 1.5;
    with->options.total_flux_error = 1e-4;
    with->options.max_evaluations = 3;
    create_model(with);
    assert_ok(gfold_image_model_fit(with->model, 0, NULL, &fit, sizeof fit));
    assert_near(fit.loss, loss_of_model(with, 0), 1e-5 * fit.loss);
    assert_near(oracle_terms(&with->observed, &with->options, &with->maps, 0, with->base).total_flux, 0,
                1e-3);
}

// Its first step moves every parameter by the learning rate, against the slope.
static void adam_steps_on_the_softplus(void **state) {
    fixture *with = *state;
    float base[PIXELS];
    with->maps.start = NULL;
    with->options.optimizer = GFOLD_IMAGE_OPTIMIZER_ADAM;
    with->options.max_evaluations = 1;
    with->options.tv = with->options.tv_channel = 0;
    for (int i = 0; i < PIXELS; i++) {
        with->base[i] = log1p(exp(-3));
    }
    create_model(with);
    assert_ok(gfold_image_model_fit(with->model, 0, NULL, NULL, 0));
    assert_ok(gfold_image_model_get_base(with->model, base));
    for (int pixel = 0; pixel < PIXELS; pixel += 37) {
        assert_near(base[pixel], log1p(exp(-3 - copysign(0.3, slope_at(with, 0, pixel)))), 1e-5);
    }
}

static void the_solver_lowers_the_loss_that_it_reports(void **state) {
    fixture *with = *state;
    gfold_image_fit fit;
    with->options.max_evaluations = 8;
    const double before = loss_with(with, 0, 0, 0);
    create_model(with);
    assert_ok(gfold_image_model_fit(with->model, 0, NULL, &fit, sizeof fit));
    assert_near(fit.loss, loss_of_model(with, 0), 1e-5 * fit.loss);
    assert_true(fit.loss < 0.7 * before && !fit.converged && fit.evaluations == 8);
}

// With any argument it runs the tests that would take Oclgrind too long.
int main(int count, char **arguments) {
    (void)arguments;
    const struct CMUnitTest long_tests[] = {
        cmocka_unit_test_setup_teardown(the_exact_loss_with_a_prior_a_flux_and_masked_sparsity_matches,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_solver_lowers_the_loss_that_it_reports, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_auto_loss_matches_away_from_its_reference, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_penalty_matches_alone, set_up, tear_down),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_gridded_loss_matches, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_fold_with_a_support_a_beam_smoothing_and_an_own_penalty_matches,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_auto_loss_with_a_beam_and_maps_matches, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_signed_image_matches, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_stiff_flux_is_met_in_each_channel, set_up, tear_down),
        cmocka_unit_test_setup_teardown(adam_steps_on_the_softplus, set_up, tear_down),
    };
    return count > 1 ? cmocka_run_group_tests(long_tests, NULL, NULL)
                     : cmocka_run_group_tests(tests, NULL, NULL);
}
