#include "abi/arguments.h"

valid_arguments valid;

void *room(int position) {
    // The largest result is a simulated sky's visibilities, with the default options.
    static double rooms[10][50000];
    assert_in_range(position, 0, 9);
    return memset(rooms[position], 0, sizeof rooms[position]);
}

void *defaults(const gfold_option_table *table, void *options) {
    gfold_options_init(table, options, table->struct_size);
    return options;
}

gfold_status visit_block(void *user, const gfold_visibilities *block) {
    (void)user, (void)block;
    return GFOLD_OK;
}

gfold_status visit_value(void *user, const char *name, const char *value) {
    (void)user, (void)name, (void)value;
    return GFOLD_OK;
}

static void ignore_message(void *user, gfold_log_level level, const char *message) {
    (void)user, (void)level, (void)message;
}

// Defines new_<kind>, for a handle that one call leaves in `made`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is part of a name
#define MAKER(kind, call)                                                                                    \
    gfold_##kind *new_##kind(void) {                                                                         \
        gfold_##kind *made = NULL;                                                                           \
        assert_ok(call);                                                                                     \
        return made;                                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

MAKER(devices, gfold_devices_select(gfold_context_device(test_context())->id, NULL, &made))
MAKER(folds, gfold_folds_from_labels(SITES, valid.labels, &made))
MAKER(tally, gfold_tally_create(&made))
MAKER(scatter_meter, gfold_scatter_meter_create(GRID, &made))
MAKER(closure_meter, gfold_closure_meter_create(&made))
MAKER(pair_filter, gfold_pair_filter_create(&made))
MAKER(community, gfold_community_create(NULL, &made))
MAKER(design, gfold_design_create(NULL, &valid.frame, NULL, &made))
MAKER(arrays, gfold_arrays_create(&made))
MAKER(memory_file, gfold_memory_file_create("file", NULL, &made))
MAKER(csv, gfold_csv_create(valid.paths.output, &made))
MAKER(observation, gfold_observation_open(&valid.paths.visibilities, NULL, 1, NULL, NULL, &made))
MAKER(survey, gfold_survey_read(&valid.files, NULL, GFOLD_SDM_BINOMIAL, NULL, NULL, &made))
MAKER(sdm_file, gfold_sdm_file_read(valid.paths.model, &made))

// ---- Jobs

MAKER(job, gfold_job_create("image cv", &made))

gfold_job *new_short_job(void) {
    gfold_job *job = NULL;
    assert_ok(gfold_job_create("sdm simulate", &job));
    assert_ok(gfold_job_set(job, "sites", "10"));
    return job;
}

gfold_job *new_started_job(void) {
    gfold_job *job = new_short_job();
    assert_ok(gfold_job_start(job));
    return job;
}

gfold_results *new_results(void) {
    gfold_job *job = new_started_job();
    gfold_results *results = NULL;
    assert_ok(gfold_job_finish(job, &results));
    gfold_job_destroy(job);
    return results;
}

gfold_arrays *new_stored_results(void) {
    static const char SUMMARY[] = "{\"command\": \"sdm fit\", \"run\": \"0\", \"files\": []}";
    gfold_array file = {.size = sizeof file, .data = SUMMARY, .type = GFOLD_UINT8, .rank = 1};
    file.shape[0] = sizeof SUMMARY - 1;
    gfold_arrays *files = NULL;
    assert_ok(gfold_arrays_create(&files));
    assert_ok(gfold_arrays_add(files, "summary.json", &file));
    return files;
}

gfold_pool *new_pool(void) {
    gfold_pool *pool = NULL;
    assert_ok(gfold_pool_create(&pool));
    return pool;
}

// No job is started on this cluster.
static gfold_cluster idle_cluster(void) {
    void (*const unused)(void) = abort;
    return (gfold_cluster){
        .size = sizeof(gfold_cluster),
        .ranks = 1,
        .node_ranks = 1,
        .open_tickets = (gfold_status(*)(void *))unused,
        .close_tickets = (void (*)(void *))unused,
        .next_ticket = (gfold_status(*)(void *, int64_t *))unused,
        .gather = (gfold_status(*)(void *, const void *, size_t, size_t, void **, size_t *))unused};
}

// ---- Imaging

gfold_gridder *new_gridder(void) {
    gfold_gridder *gridder = NULL;
    assert_ok(gfold_gridder_create(GRID, 1, false, &gridder));
    assert_ok(gfold_gridder_add(gridder, &valid.block));
    return gridder;
}

gfold_cells *new_cells(void) {
    gfold_gridder *gridder = new_gridder();
    gfold_cells *cells = NULL;
    assert_ok(gfold_gridder_finish(gridder, &cells));
    gfold_gridder_destroy(gridder);
    return cells;
}

gfold_observation *new_timed_observation(void) {
    gfold_observation *observation = NULL;
    assert_ok(gfold_observation_open(&valid.paths.timed, NULL, 1, NULL, NULL, &observation));
    return observation;
}

gfold_observation *new_scanned_observation(void) {
    gfold_observation *observation = new_timed_observation();
    assert_ok(gfold_observation_find_intervals(observation, 1, NULL));
    return observation;
}

gfold_stability *new_stability(void) {
    gfold_stability *stability = NULL;
    assert_ok(gfold_stability_create(NPIX, &stability));
    assert_ok(gfold_stability_add(stability, valid.pixels));
    assert_ok(gfold_stability_add(stability, valid.pixels));
    return stability;
}

gfold_imager *new_imager(void) {
    gfold_cells *cells = new_cells();
    gfold_imager *imager = NULL;
    assert_ok(gfold_imager_create(test_context(), cells, NULL, &imager));
    gfold_cells_destroy(cells);
    return imager;
}

gfold_predictor *new_predictor(void) {
    gfold_predictor *predictor = NULL;
    assert_ok(gfold_predictor_create(test_context(), GRID, &predictor));
    assert_ok(gfold_predictor_set_image(predictor, valid.pixels));
    return predictor;
}

gfold_image_data *new_image_data(void) {
    gfold_cells *cells = new_cells();
    gfold_folds *folds = new_folds();
    gfold_image_data *data = NULL;
    assert_ok(gfold_image_data_create(test_context(), cells, folds, NULL, &data));
    gfold_folds_destroy(folds);
    gfold_cells_destroy(cells);
    return data;
}

gfold_image_model *new_image_model(void) {
    gfold_image_data *data = new_image_data();
    gfold_image_model *model = NULL;
    assert_ok(gfold_image_model_create(data, &valid.image_options, &model));
    gfold_image_data_destroy(data);
    return model;
}

// As many cells as there are sites, so that one set of folds suits both.
static void make_visibilities(void) {
    const double spacing = 1 / (NPIX * GRID.cell * GFOLD_ARCSEC);
    for (int i = 0; i < BASELINES; i++) {
        const int row = i % SITES / 4;
        valid.u[i] = spacing * (i % 4 - 1.9);
        valid.v[i] = spacing * (row + 1);
        valid.ones[i] = 1;
    }
    valid.block = (gfold_visibilities){
        .size = sizeof valid.block, BASELINES, valid.u, valid.v, valid.ones, valid.ones, valid.ones, NULL};
    valid.array = (gfold_array){.size = sizeof valid.array, .data = valid.u, .rank = 1, .shape = {BASELINES}};
    gfold_tally *tally = new_tally();
    assert_ok(gfold_tally_add(tally, &valid.block));
    gfold_tally_get_summary(tally, &valid.summary, sizeof valid.summary);
    gfold_tally_destroy(tally);
    assert_ok(gfold_visibilities_write(valid.paths.visibilities, &valid.block, 1, NULL));
    static const uint32_t stations[BASELINES];
    valid.timed_block = valid.block;
    valid.timed_block.station1 = valid.timed_block.station2 = stations;
    valid.timed_block.time = valid.ones;
    FILE *timed = fopen(valid.paths.timed, "w");
    assert_non_null(timed);
    fputs("u,v,re,im,weight,station1,station2,mjd\n1e5,2e5,1,0,1,A,B,59000\n", timed);
    assert_int_equal(fclose(timed), 0);
}

static void make_images(void) {
    for (int i = 0; i < NPIX * NPIX; i++) {
        valid.pixels[i] = 1;
    }
    valid.sky_image =
        (gfold_sky_image){sizeof valid.sky_image, GRID, 1, valid.pixels, .unit = GFOLD_JY_PER_ARCSEC2};
    valid.sky_frame.size = sizeof valid.sky_frame;
    valid.maps.size = sizeof valid.maps;
    gfold_sky_options_init(&valid.sky_options, sizeof valid.sky_options);
    valid.sky_options.visibilities = BASELINES;
    gfold_image_options_init(&valid.image_options, sizeof valid.image_options);
    valid.image_options.max_evaluations = 2;
    assert_ok(gfold_fits_write(valid.paths.image, &valid.sky_image, NULL));
}

// ---- Searches

gfold_problem *new_problem(void) {
    gfold_image_data *data = new_image_data();
    gfold_problem *problem = NULL;
    assert_ok(gfold_image_problem_create(data, &valid.image_options, &problem));
    gfold_image_data_destroy(data);
    return problem;
}

// Its first setting is finished.
gfold_search *new_search(void) {
    gfold_search *search = NULL;
    assert_ok(gfold_search_create(valid.problem, &valid.axis, 1, NULL, &search));
    for (gfold_task_result task = valid.task; task.fold < gfold_search_fold_count(search); task.fold++) {
        assert_ok(gfold_search_restore(search, &task));
    }
    return search;
}

gfold_journal *new_journal(void) {
    gfold_search *search = new_search();
    gfold_journal *journal = NULL;
    assert_ok(gfold_journal_open(valid.paths.journal, search, false, NULL, &journal));
    gfold_search_destroy(search);
    return journal;
}

// ---- Species

gfold_sdm_data *new_empty_sdm_data(void) {
    gfold_sdm_data *data = NULL;
    assert_ok(gfold_sdm_data_create(test_context(), &valid.numbers, &data));
    return data;
}

gfold_sdm_data *new_sdm_data(void) {
    gfold_sdm_data *data = new_empty_sdm_data();
    gfold_folds *folds = new_folds();
    assert_ok(gfold_sdm_data_add_responses(data, valid.presences, SITES));
    assert_ok(gfold_sdm_data_set_folds(data, folds));
    gfold_folds_destroy(folds);
    return data;
}

gfold_split *new_split(void) {
    gfold_context *context = test_context();
    gfold_split *split = NULL;
    assert_ok(gfold_split_create(&context, 1, NULL, &split));
    return split;
}

static gfold_sdm_model *fitted_sdm_model(double shrinkage) {
    gfold_sdm_data *data = new_sdm_data();
    gfold_sdm_model *model = NULL;
    gfold_sdm_options options = valid.sdm_options;
    options.shrinkage = shrinkage;
    assert_ok(gfold_sdm_fit(data, GFOLD_NO_FOLD, &options, NULL, &model));
    gfold_sdm_data_destroy(data);
    return model;
}

gfold_sdm_model *new_sdm_model(void) {
    return fitted_sdm_model(valid.sdm_options.shrinkage);
}

gfold_sdm_model *new_shared_sdm_model(void) {
    return fitted_sdm_model(GFOLD_AUTO);
}

static gfold_sdm_refits *finished_refits(bool anova) {
    gfold_sdm_model *model = new_sdm_model();
    gfold_sdm_data *data = new_sdm_data();
    gfold_sdm_refits *refits = NULL;
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    assert_ok(anova ? gfold_sdm_anova_create(model, data, NULL, &refits)
                    : gfold_sdm_bootstrap_create(model, data, 2, 0, &refits));
    assert_ok(gfold_sdm_refits_problem(refits, data, &problem));
    assert_ok(gfold_search_create(problem, NULL, 0, NULL, &search));
    assert_ok(gfold_search_run(search, &problem, 1, NULL, NULL));
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
    gfold_sdm_data_destroy(data);
    gfold_sdm_model_destroy(model);
    return refits;
}

gfold_sdm_refits *new_sdm_refits(void) {
    return finished_refits(true);
}

gfold_sdm_refits *new_bootstrap(void) {
    return finished_refits(false);
}

gfold_survey *new_streamed_survey(void) {
    gfold_survey *survey = NULL;
    assert_ok(gfold_survey_open(&valid.files, NULL, gfold_survey_get_schema(valid.survey), NULL, &survey));
    return survey;
}

static const char *write_table(const char *name, const char *columns, bool presences) {
    const char *path = test_scratch_path(name);
    gfold_csv *csv = NULL;
    assert_ok(gfold_csv_create(path, &csv));
    gfold_csv_names(csv, columns);
    for (int cell = 0; cell < 2 * SITES; cell++) {
        assert_ok(cell % 2 == 0 ? gfold_csv_end_row(csv) : GFOLD_OK);
        gfold_csv_real(csv, presences ? valid.presences[cell] : valid.coordinates[cell]);
    }
    assert_ok(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    return path;
}

static void make_survey(void) {
    static const gfold_variable VARIABLES[] = {{.name = "x"}, {.name = "y"}};
    for (int cell = 0; cell < 2 * SITES; cell++) {
        valid.coordinates[cell] = sin(cell * cell);
        valid.presences[cell] = cell % 3 == 0 || cell % 5 == 0;
        valid.labels[cell / 2] = (uint8_t)(cell / 2 % 2);
    }
    valid.frame = (gfold_frame){.size = sizeof valid.frame, SITES, 2, VARIABLES, valid.coordinates};
    valid.recipe = (gfold_design_recipe){.size = sizeof valid.recipe, .formula = "x", .inputs = &valid.frame};
    valid.files = (gfold_survey_files){.size = sizeof valid.files,
                                       .species = write_table("species.csv", "newt,toad", true),
                                       .env = write_table("env.csv", "x,y", false)};
    valid.survey = new_survey();
    valid.numbers = *gfold_survey_get_sites(valid.survey)->numbers;
    valid.loss = (gfold_sdm_loss){1, 1};
}

static void make_model(void) {
    gfold_sdm_options_init(&valid.sdm_options, sizeof valid.sdm_options);
    valid.sdm_options.epochs = 1;
    valid.sdm_options.score_samples = 16;
    gfold_sdm_model *model = new_sdm_model();
    assert_ok(gfold_sdm_save(valid.paths.model, model, gfold_survey_get_schema(valid.survey)));
    for (gfold_sdm_array array; gfold_sdm_model_array(model, valid.array_count, &array);) {
        double *values = test_array(array.rows * array.columns, sizeof *values);
        assert_ok(gfold_sdm_model_read(model, array.name, values));
        array.values = values;
        assert_true(valid.array_count < MOST_ARRAYS);
        valid.arrays[valid.array_count++] = array;
    }
    gfold_sdm_model_destroy(model);
}

// ---- The rest

gfold_draft *new_draft(void) {
    gfold_draft *draft = NULL;
    FILE *stream = NULL;
    assert_ok(gfold_draft_create(valid.paths.output, &draft));
    assert_ok(gfold_draft_stream(draft, &stream));
    return draft;
}

int make_valid(void **state) {
    (void)state;
    valid.paths.visibilities = test_scratch_path("visibilities.npz");
    valid.paths.timed = test_scratch_path("timed.csv");
    valid.paths.image = test_scratch_path("image.fits");
    valid.paths.model = test_scratch_path("model.npz");
    valid.paths.journal = test_scratch_path("journal");
    valid.paths.output = test_scratch_path("output");
    valid.observer.log = ignore_message;
    cl_context context = gfold_context_cl_context(test_context());
    valid.cluster = idle_cluster();
    valid.paths.results = test_scratch_path("results");
    valid.queue = clCreateCommandQueue(context, gfold_context_cl_device(test_context()), 0, NULL);
    valid.buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof valid.pixels, NULL, NULL);
    make_survey();
    make_model();
    make_visibilities();
    make_images();
    valid.problem = new_problem();
    valid.axis = (gfold_axis){"tsv", "0,1"};
    valid.task = (gfold_task_result){.size = sizeof valid.task, .state = GFOLD_TASK_CONVERGED};
    return 0;
}

int release_valid(void **state) {
    (void)state;
    gfold_problem_destroy(valid.problem);
    gfold_survey_destroy(valid.survey);
    clReleaseMemObject(valid.buffer);
    clReleaseCommandQueue(valid.queue);
    return 0;
}
