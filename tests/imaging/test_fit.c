// Fitting: where it stops, how it resumes and moves, and what it holds on the device.
#include "device/batch/batch.h"
#include "imaging/model/model.h"
#include "imaging/oracle.h"

enum {
    NPIX = 32,
    PIXELS = NPIX * NPIX
};

static const gfold_image_grid GRID = {NPIX, 0.1};
static const gfold_image_maps NO_MAPS = {.size = sizeof NO_MAPS};

// `settings` holds names and values in turn, and ends with NULL.
static gfold_image_options options_of(const char *const *settings) {
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    for (; *settings != NULL; settings += 2) {
        assert_ok(gfold_options_set(gfold_image_option_table(), &options, settings[0], settings[1]));
    }
    return options;
}

#define OPTIONS(...) options_of((const char *const[]){__VA_ARGS__, NULL})

static gfold_image_data *upload(gfold_context *context, const scene *observed) {
    gfold_image_data *data = NULL;
    assert_ok(gfold_image_data_create(context, observed->cells, observed->folds, NULL, &data));
    return data;
}

static gfold_image_model *model_of(const scene *observed, gfold_image_options options) {
    gfold_image_data *data = upload(test_context(), observed);
    gfold_image_model *model = NULL;
    assert_ok(gfold_image_model_create(data, &options, &model));
    gfold_image_data_destroy(data);
    return model;
}

static gfold_image_fit fit(gfold_image_model *model, int fold) {
    gfold_image_fit result;
    assert_ok(gfold_image_model_fit(model, fold, NULL, &result, sizeof result));
    return result;
}

static gfold_image_fit fit_once(const scene *observed, gfold_image_options options, int fold) {
    gfold_image_model *model = model_of(observed, options);
    const gfold_image_fit result = fit(model, fold);
    gfold_image_model_destroy(model);
    return result;
}

// The χ² that a fit of a fold leaves to gain, judged by one that goes on for six times as long. Gives the
// evaluation at which it came within 0.1% of that one's loss.
static double chi_squared_left(const scene *observed, gfold_image_options options, size_t *near_at) {
    gfold_image_model *model = model_of(observed, options);
    const gfold_image_fit stopped = fit(model, 0);
    options.tolerance = 0;
    options.max_evaluations = 6 * (int)stopped.evaluations;
    const gfold_image_fit lowest = fit_once(observed, options, 0);
    assert_true(stopped.converged);
    assert_true(!lowest.converged && lowest.evaluations == options.max_evaluations);
    assert_near(stopped.loss, lowest.loss, 1e-3 * fabs(lowest.loss));
    size_t count = 0;
    const gfold_image_step *history = gfold_image_model_history(model, &count);
    for (*near_at = 1; history[*near_at - 1].loss - lowest.loss > 1e-3 * fabs(lowest.loss);) {
        ++*near_at;
    }
    gfold_image_model_destroy(model);
    const gfold_cells_info *cells = gfold_cells_get_info(observed->cells);
    const double items =
        (double)(options.likelihood == GFOLD_LIKELIHOOD_EXACT ? cells->visibilities : cells->count);
    return (stopped.loss - lowest.loss) * 2 * items * 2 / 3; // two folds of the three train
}

static void every_kind_of_loss_stops_near_its_minimum(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    const gfold_image_options cases[] = {
        OPTIONS("tsv", "auto", "sparsity", "auto"),
        OPTIONS("tv", "auto"),
        OPTIONS("entropy", "auto"),
        OPTIONS("entropy", "10", "entropy-prior", "1"), // a negative loss
        OPTIONS("tsv", "auto", "total-flux", "1.3"),
        OPTIONS("tsv", "auto", "smoothing", "0.2", "primary-beam", "gaussian", "primary-beam-fwhm", "3"),
        OPTIONS("tsv", "auto", "likelihood", "exact"),
        OPTIONS("tsv", "auto", "likelihood", "auto"),
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t near_at = 0;
        assert_near(chi_squared_left(&observed, cases[i], &near_at), 0, 3);
        assert_true(near_at < 500);
    }
    scene_destroy(&observed);
}

static void a_stiff_flux_constraint_gives_the_image_of_a_loose_one(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    gfold_image_options options =
        OPTIONS("tsv", "auto", "likelihood", "auto", "total-flux", "1", "total-flux-error", "1e-3");
    const gfold_image_fit loose = fit_once(&observed, options, 0);
    options.total_flux_error = 1e-5;
    const gfold_image_fit stiff = fit_once(&observed, options, 0);
    assert_true(loose.converged && stiff.converged && stiff.evaluations < 2 * loose.evaluations);
    assert_near(stiff.flux, 1, 1e-5);
    assert_near(stiff.loss, loose.loss, 0.01);
    scene_destroy(&observed);
}

// One sample with 10,000 times all the others' weight makes the loss too stiff for the solver.
static void a_descent_that_crawls_has_not_converged(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    gfold_gridder *gridder = NULL;
    ((double *)observed.block.weight)[1] = 4e10;
    ((double *)observed.block.re)[1] = 5;
    gfold_cells_destroy(observed.cells);
    assert_ok(gfold_gridder_create(GRID, 1, true, &gridder));
    assert_ok(gfold_gridder_add(gridder, &observed.block));
    assert_ok(gfold_gridder_finish(gridder, &observed.cells));
    const gfold_image_options options = OPTIONS("tsv", "0.3", "likelihood", "auto", "max-evaluations", "600");
    assert_false(fit_once(&observed, options, GFOLD_NO_FOLD).converged);
    gfold_gridder_destroy(gridder);
    scene_destroy(&observed);
}

static void a_model_tells_the_number_that_auto_stands_for(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    gfold_image_options options = OPTIONS("tsv", "auto", "sparsity", "0.01");
    char values[GFOLD_AUTO_VALUES_TEXT];
    assert_ok(gfold_image_auto_values(observed.cells, &options, "tsv", values));
    gfold_image_model *model = model_of(&observed, options);
    gfold_image_model_get_options(model, &options, sizeof options);
    assert_true(options.tsv > strtod(values, NULL) && options.tsv < strtod(strrchr(values, ',') + 1, NULL));
    assert_near(options.sparsity, 0.01, 0);
    gfold_image_model_destroy(model);
    scene_destroy(&observed);
}

// No single pixel of an empty image can rise against such TV, but a broad patch of them can.
static void strong_tv_does_not_hold_the_image_at_zero(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    const gfold_image_options options = OPTIONS("tv", "40", "max-evaluations", "500");
    const double *zeros = test_array(PIXELS, sizeof *zeros);
    const double empty = oracle_terms(&observed, &options, &NO_MAPS, 0, zeros).loss;
    const gfold_image_fit result = fit_once(&observed, options, 0);
    assert_true(result.loss < 0.95 * empty);
    scene_destroy(&observed);
}

// Adam shares nothing with the solver but the loss, which the oracle checks.
static void adam_and_the_solver_find_the_same_minimum(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    gfold_image_options options =
        OPTIONS("tsv", "0.3", "sparsity", "0.01", "tolerance", "1e-5", "learning-rate", "1");
    gfold_image_model *model = model_of(&observed, options);
    const gfold_image_fit solved = fit(model, 1);
    float base[PIXELS];
    double exact[PIXELS];
    assert_ok(gfold_image_model_get_base(model, base));
    for (int i = 0; i < PIXELS; i++) {
        exact[i] = base[i];
    }
    assert_near(solved.loss, oracle_terms(&observed, &options, &NO_MAPS, 1, exact).loss, 1e-5 * solved.loss);
    options.optimizer = GFOLD_IMAGE_OPTIMIZER_ADAM;
    options.tolerance = 2e-3;
    const gfold_image_fit adam = fit_once(&observed, options, 1);
    assert_true(adam.converged && adam.loss > solved.loss && adam.loss < 1.01 * solved.loss);
    gfold_image_model_destroy(model);
    scene_destroy(&observed);
}

// Microarcsecond pixels are 1e10 times as bright, and faint data is 1e6 times as dim.
static void the_fit_does_not_depend_on_units(void **state) {
    (void)state;
    scene disk = scene_create(GRID, 1, 1500, 0.6, 1);
    scene ring = scene_create((gfold_image_grid){NPIX, 1e-6}, 1, 1500, 0.6, 1);
    scene faint = scene_create(GRID, 1, 1500, 0.6, 1e-6);
    const gfold_image_fit expected = fit_once(&disk, OPTIONS("tsv", "0.3", "sparsity", "0.01"), 0);
    const gfold_image_fit bright = fit_once(&ring, OPTIONS("tsv", "0.3e-20", "sparsity", "0.01e-10"), 0);
    const gfold_image_fit dim = fit_once(&faint, OPTIONS("tsv", "0.3e12", "sparsity", "0.01e6"), 0);
    assert_true(bright.converged && dim.converged);
    assert_near(bright.loss, expected.loss, 1e-4 * expected.loss);
    assert_near(dim.loss, expected.loss, 1e-4 * expected.loss);
    assert_near(expected.flux, 1, 0.05);
    assert_near(dim.flux, 1e-6 * expected.flux, 1e-9);
    scene_destroy(&disk);
    scene_destroy(&ring);
    scene_destroy(&faint);
}

static void a_model_that_moves_goes_on_bit_for_bit(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    scene other = scene_create(GRID, 1, 1000, 0.6, 1);
    gfold_context *elsewhere = test_context_create(0);
    gfold_image_data *data = upload(test_context(), &observed);
    gfold_image_data *wrong = upload(elsewhere, &other);
    gfold_image_data *copy = NULL;
    assert_ok(gfold_image_data_copy(data, elsewhere, &copy));
    for (int adam = 0; adam <= 1; adam++) {
        gfold_image_options options = OPTIONS("tsv", "0.3", "entropy", "0.01", "tolerance", "0",
                                              "max-evaluations", "20", "optimizer", adam ? "adam" : "auto");
        const gfold_image_fit whole = fit_once(&observed, options, 2);
        options.max_evaluations = 10;
        gfold_image_model *model = model_of(&observed, options);
        assert_true(fit(model, 2).loss > whole.loss);
        assert_fails(gfold_image_model_move(model, wrong), GFOLD_ERROR_ARGUMENT, "its own dataset");
        assert_ok(gfold_image_model_move(model, copy));
        assert_near(fit(model, 2).loss, whole.loss, 0);
        gfold_image_model_destroy(model);
    }
    gfold_image_data_destroy(data);
    gfold_image_data_destroy(wrong);
    gfold_image_data_destroy(copy);
    gfold_context_destroy(elsewhere);
    scene_destroy(&observed);
    scene_destroy(&other);
}

static bool stop_at_five(void *user, const gfold_progress *progress) {
    (void)user;
    return progress->done < 5;
}

static void a_fit_can_be_cancelled_and_bad_requests_are_refused(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    gfold_image_model *model = model_of(&observed, OPTIONS("tsv", "0.3"));
    const gfold_observer observer = {.progress = stop_at_five};
    size_t count = 0;
    assert_fails(gfold_image_model_fit(model, 3, NULL, NULL, 0), GFOLD_ERROR_ARGUMENT, "no fold 3");
    assert_fails(gfold_image_model_fit(model, 0, &observer, NULL, 0), GFOLD_ERROR_CANCELLED, "evaluation 5");
    const gfold_image_step *history = gfold_image_model_history(model, &count);
    assert_true(count == 5 && history[4].evaluation == 5 && history[4].loss < history[0].loss);
    assert_true(fit(model, 0).converged);
    gfold_image_model_destroy(model);

    model = model_of(&observed, OPTIONS("tsv", "1", "optimizer", "adam", "learning-rate", "1e30"));
    assert_fails(gfold_image_model_fit(model, 0, NULL, NULL, 0), GFOLD_ERROR_DIVERGED, "learning rate");
    gfold_image_model_destroy(model);

    gfold_context *small = test_context_create(64 << 10);
    gfold_image_data *data = upload(small, &observed);
    const gfold_image_options masked = OPTIONS("mask-mode", "sparsity");
    assert_fails(gfold_image_model_create(data, &masked, &model), GFOLD_ERROR_ARGUMENT, "no mask");
    assert_fails(gfold_image_model_create(data, NULL, &model), GFOLD_ERROR_DEVICE_MEMORY, "this fit");
    gfold_image_data_destroy(data);
    gfold_context_destroy(small);
    scene_destroy(&observed);
}

static gfold_search *run_search(gfold_problem *problem, const gfold_axis *axis, gfold_run_options *run,
                                int jobs) {
    gfold_search *search = NULL;
    run->jobs_per_device = jobs;
    assert_ok(gfold_search_create(problem, axis, axis != NULL, NULL, &search));
    assert_ok(gfold_search_run(search, &problem, 1, run, NULL));
    return search;
}

static void check_search(const char *likelihood) {
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    gfold_image_options options = OPTIONS("likelihood", likelihood, "sparsity", "1e-3");
    gfold_image_data *data = upload(test_context(), &observed);
    gfold_problem *problem = NULL;
    gfold_run_options run;
    gfold_run_options_init(&run, sizeof run);
    assert_ok(gfold_image_problem_create(data, &options, &problem));
    assert_int_equal(gfold_problem_fold_count(problem), 3);
    const gfold_axis axis = {"tsv", "1e-2,100"};
    gfold_search *alone = run_search(problem, &axis, &run, 1);
    gfold_search *together = run_search(problem, &axis, &run, 3);
    for (int task = 0; task < 6; task++) {
        assert_near(gfold_search_result(alone, task / 3, task % 3)->test,
                    gfold_search_result(together, task / 3, task % 3)->test, 0);
    }
    int best = 1;
    assert_ok(gfold_search_best(alone, &best));
    assert_ok(gfold_search_apply(alone, best, &options));
    assert_near(options.tsv, 1e-2, 0);
    gfold_image_model *model = model_of(&observed, options);
    gfold_image_terms terms;
    fit(model, 1);
    assert_ok(gfold_image_model_evaluate(model, 1, &terms, sizeof terms, NULL));
    assert_near(gfold_search_result(alone, best, 1)->metrics[0], terms.loss, 1e-3 * fabs(terms.loss));
    assert_near(gfold_search_result(alone, best, 1)->test, terms.test, 0.01 * terms.test);
    gfold_image_model_destroy(model);
    gfold_search_destroy(alone);
    gfold_search_destroy(together);
    gfold_problem_destroy(problem);
    gfold_image_data_destroy(data);
    scene_destroy(&observed);
}

static void a_search_scores_as_single_fits_do_on_any_schedule(void **state) {
    (void)state;
    check_search("exact");
    check_search("auto");
}

static uint64_t peak_of(gfold_context *context) {
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    return usage.peak_bytes;
}

static void twenty_folds_take_no_more_memory_than_three(void **state) {
    (void)state;
    scene observed = scene_create(GRID, 1, 1500, 0.6, 1);
    const gfold_image_options options = OPTIONS("tsv", "0.3", "max-evaluations", "2", "likelihood", "auto");
    gfold_context *context = test_context_create(0);
    gfold_run_options run;
    gfold_run_options_init(&run, sizeof run);
    uint64_t peaks[2];
    for (int many = 0; many <= 1; many++) {
        gfold_folds_destroy(observed.folds);
        assert_ok(gfold_cells_folds(observed.cells, many ? 20 : 3, 0, NULL, &observed.folds));
        gfold_image_data *data = upload(context, &observed);
        gfold_problem *problem = NULL;
        assert_ok(gfold_image_problem_create(data, &options, &problem));
        gfold_search_destroy(run_search(problem, NULL, &run, 1));
        gfold_problem_destroy(problem);
        gfold_image_data_destroy(data);
        peaks[many] = peak_of(context);
    }
    assert_int_equal(peaks[1], peaks[0]);
    gfold_context_destroy(context);
    scene_destroy(&observed);
}

static gfold_status keep_plane(void *cube, const gfold_task_result *result, void *model) {
    return gfold_image_model_get_image(model, (float *)cube + (size_t)result->fold * PIXELS);
}

static void channels_fitted_apart_need_the_memory_of_one(void **state) {
    (void)state;
    const uint64_t limit = 256 << 10;
    scene observed = scene_create(GRID, 8, 4000, 0.6, 1);
    const gfold_image_options options = OPTIONS("tsv", "0.3");
    gfold_context *small = test_context_create(limit);
    gfold_problem *problem = NULL;
    gfold_run_options run;
    float plane[PIXELS];
    float(*cube)[PIXELS] = test_array(8, sizeof *cube);
    gfold_run_options_init(&run, sizeof run);
    run.on_task = keep_plane;
    run.user = cube;
    assert_true(10 * sizeof plane * 8 > limit);
    assert_ok(gfold_image_channel_problem_create(small, observed.cells, NULL, &options, &problem));
    gfold_search_destroy(run_search(problem, NULL, &run, 4));

    scene last = {0};
    assert_ok(gfold_cells_extract(observed.cells, 7, &last.cells));
    // In the GPU form a search of such small fits has a batch, and with it another FFT.
    gfold_batch *batch = NULL;
    gfold_queue *queue = NULL;
    gfold_image_model *model = NULL;
    gfold_image_data *data = upload(test_context(), &last);
    if (gfold_context_kernels(small) == GFOLD_KERNELS_GPU) {
        assert_ok(gfold_batch_create(test_context(), 1, limit, &batch));
    }
    assert_ok(batch != NULL ? gfold_batch_queue_create(batch, 0, &queue)
                            : gfold_queue_create(test_context(), &queue));
    assert_ok(gfold_image_model_make(queue, data, &options, &model));
    fit(model, GFOLD_NO_FOLD);
    assert_ok(gfold_image_model_get_image(model, plane));
    assert_memory_equal(plane, cube[7], sizeof plane);
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    gfold_queue_destroy(queue);
    gfold_batch_destroy(batch);
    gfold_problem_destroy(problem);
    gfold_context_destroy(small);
    scene_destroy(&last);
    scene_destroy(&observed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_loss_stops_near_its_minimum),
        cmocka_unit_test(a_stiff_flux_constraint_gives_the_image_of_a_loose_one),
        cmocka_unit_test(a_descent_that_crawls_has_not_converged),
        cmocka_unit_test(a_model_tells_the_number_that_auto_stands_for),
        cmocka_unit_test(strong_tv_does_not_hold_the_image_at_zero),
        cmocka_unit_test(adam_and_the_solver_find_the_same_minimum),
        cmocka_unit_test(the_fit_does_not_depend_on_units),
        cmocka_unit_test(a_model_that_moves_goes_on_bit_for_bit),
        cmocka_unit_test(a_fit_can_be_cancelled_and_bad_requests_are_refused),
        cmocka_unit_test(a_search_scores_as_single_fits_do_on_any_schedule),
        cmocka_unit_test(twenty_folds_take_no_more_memory_than_three),
        cmocka_unit_test(channels_fitted_apart_need_the_memory_of_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
