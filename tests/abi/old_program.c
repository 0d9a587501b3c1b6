// A program of the first release, which passes every sized struct to the library or has it filled in, and
// prints the results exactly. Like that release's command line, it copies what it is lent and hands the copy
// back. It writes files in the current folder. scripts/check-abi.sh runs it under AddressSanitizer.
#include <gridfold/gridfold.h>
#include <gridfold/io.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NPIX = 16,
    BASELINES = 200,
    SITES = 30,
    SPECIES = 3
};
static const gfold_image_grid GRID = {NPIX, 0.1};

static gfold_context *context;
static double u[BASELINES], v[BASELINES], re[BASELINES], im[BASELINES], weight[BASELINES];
static float pixels[NPIX * NPIX], other_pixels[NPIX * NPIX];

static void check(gfold_status status, int line) {
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s:%d: %s\n", __FILE__, line, gfold_last_error());
        exit(EXIT_FAILURE);
    }
}

#define OK(call) check((call), __LINE__)
#define SHOW(value) printf("%s = %a\n", #value, (double)(value))
// Declares an options struct with its defaults, and prints all the options that the library knows of.
#define OPTIONS(type, name, table)                                                                           \
    type name;                                                                                               \
    type##_init(&(name), sizeof(name));                                                                      \
    show_options((table), &(name))

static void show_options(const gfold_option_table *table, const void *options) {
    for (const gfold_option *option = table->options; option < table->options + table->count; option++) {
        char scratch[GFOLD_NUMBER_TEXT];
        printf("%s = %s\n", option->name, gfold_option_text(option, options, scratch));
    }
}

static void show_file(const char *path) {
    uint64_t hash = 0;
    OK(gfold_file_hash(path, &hash));
    printf("%s = %llx\n", path, (unsigned long long)hash);
}

// ---- Searches

static gfold_status keep_task(void *journal, const gfold_task_result *lent, void *model) {
    (void)model;
    const gfold_task_result result = *lent;
    return gfold_journal_append(journal, &result);
}

// Takes the problem, and stores the best setting in `best`.
static void tune(gfold_problem *problem, gfold_axis axis, void *best) {
    OPTIONS(gfold_search_options, options, gfold_search_option_table());
    OPTIONS(gfold_run_options, run, gfold_run_option_table());
    gfold_search *search = NULL, *resumed = NULL;
    gfold_journal *journal = NULL;
    OK(gfold_search_create(problem, &axis, 1, &options, &search));
    OK(gfold_journal_open(axis.name, search, false, NULL, &journal));
    run.on_task = keep_task;
    run.user = journal;
    OK(gfold_search_run(search, &problem, 1, &run, NULL));
    gfold_journal_destroy(journal);

    OK(gfold_search_create(problem, &axis, 1, &options, &resumed));
    OK(gfold_journal_open(axis.name, resumed, false, NULL, &journal));
    SHOW(gfold_search_pending(resumed));
    const gfold_task_result result = *gfold_search_result(resumed, 1, 1);
    SHOW(result.test);
    OK(gfold_search_restore(search, &result));
    const gfold_task_result restored = *gfold_search_result(search, 1, 1);
    OK(gfold_search_restore(resumed, &restored));
    int setting = 0;
    OK(gfold_search_best(search, &setting));
    OK(gfold_search_apply(search, setting, best));
    gfold_journal_destroy(journal);
    gfold_search_destroy(resumed);
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
}

// ---- Imaging

static void check_visibilities(const gfold_visibilities *block) {
    gfold_tally *tally = NULL;
    gfold_visibility_summary summary;
    gfold_image_grid grid = {0};
    OK(gfold_tally_create(&tally));
    OK(gfold_tally_add(tally, block));
    gfold_tally_get_summary(tally, &summary, sizeof summary);
    OK(gfold_suggest_grid(&summary, &grid));
    SHOW(grid.cell);
    gfold_tally_destroy(tally);

    gfold_scatter_meter *meter = NULL;
    gfold_scatter scatter;
    OK(gfold_scatter_meter_create(GRID, &meter));
    OK(gfold_scatter_meter_add(meter, block));
    OK(gfold_scatter_meter_read(meter, &scatter, sizeof scatter));
    SHOW(scatter.sigma_scale);
    gfold_scatter_meter_destroy(meter);

    gfold_pair_filter *filter = NULL;
    OK(gfold_pair_filter_create(&filter));
    OK(gfold_pair_filter_apply(filter, block, weight));
    gfold_pair_filter_destroy(filter);
}

static gfold_observation *observe(void) {
    OPTIONS(gfold_sky_options, sky, gfold_sky_option_table());
    sky.visibilities = BASELINES;
    sky.max_baseline = 8e5;
    OK(gfold_sky_observe(&sky, 0, u, v, re, im));
    OK(gfold_sky_draw(&sky, 0, GRID, pixels));
    for (int i = 0; i < BASELINES; i++) {
        weight[i] = 1 / (sky.noise * sky.noise);
    }
    const gfold_visibilities block = {.size = sizeof block, BASELINES, u, v, re, im, weight, NULL};
    const gfold_sky_frame frame = {.size = sizeof frame, .object = "disk", .frequency = &(double){2.3e11}};
    const char *path = "visibilities.npz";
    check_visibilities(&block);
    OK(gfold_visibilities_write(path, &block, 1, &frame));
    OPTIONS(gfold_observation_options, options, gfold_observation_option_table());
    gfold_observation *observation = NULL;
    OK(gfold_observation_open(&path, NULL, 1, &options, NULL, &observation));
    const gfold_visibility_summary summary = *gfold_observation_get_info(observation)->summary;
    gfold_image_grid grid = {0};
    OK(gfold_suggest_grid(&summary, &grid));
    SHOW(grid.npix);
    return observation;
}

static gfold_status add_block(void *gridder, const gfold_visibilities *lent) {
    const gfold_visibilities block = *lent;
    return gfold_gridder_add(gridder, &block);
}

static void fit_image(gfold_cells *cells) {
    OPTIONS(gfold_cell_split_options, split, gfold_cell_split_option_table());
    OPTIONS(gfold_image_options, options, gfold_image_option_table());
    options.max_evaluations = 5;
    const gfold_image_maps maps = {.size = sizeof maps, .start = pixels, .start_planes = 1};
    gfold_folds *folds = NULL;
    gfold_image_data *data = NULL;
    gfold_problem *problem = NULL;
    OK(gfold_image_channel_problem_create(context, cells, &maps, &options, &problem));
    gfold_problem_destroy(problem);
    OK(gfold_cells_folds(cells, 2, 0, &split, &folds));
    OK(gfold_image_data_create(context, cells, folds, &maps, &data));
    OK(gfold_image_problem_create(data, &options, &problem));
    tune(problem, (gfold_axis){"tsv", "1e-3,1e-1"}, &options);

    gfold_image_model *model = NULL;
    gfold_image_fit fit;
    gfold_image_terms terms;
    char values[GFOLD_AUTO_VALUES_TEXT];
    OK(gfold_image_model_create(data, &options, &model));
    OK(gfold_image_model_fit(model, 0, NULL, &fit, sizeof fit));
    OK(gfold_image_model_evaluate(model, 0, &terms, sizeof terms, NULL));
    OK(gfold_image_model_get_image(model, pixels));
    gfold_image_model_get_options(model, &options, sizeof options);
    OK(gfold_image_auto_values(cells, &options, "tv", values));
    OK(gfold_image_primary_beam(GRID, &options, other_pixels));
    SHOW(options.tsv);
    SHOW(fit.loss);
    SHOW(terms.test);
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    gfold_folds_destroy(folds);
}

static void make_products(gfold_cells *cells, const gfold_sky_frame *lent) {
    OPTIONS(gfold_dirty_options, options, gfold_dirty_option_table());
    gfold_imager *imager = NULL;
    gfold_dirty_result dirty;
    OK(gfold_imager_create(context, cells, &options, &imager));
    OK(gfold_imager_run(imager, 0, pixels, other_pixels, NULL, &dirty, sizeof dirty));
    SHOW(dirty.beam.major);
    gfold_imager_destroy(imager);

    OPTIONS(gfold_disk_geometry, geometry, gfold_disk_geometry_table());
    gfold_annulus annuli[NPIX / 2];
    OK(gfold_radial_profile(GRID, pixels, &geometry, annuli));
    SHOW(annuli[2].brightness);

    const gfold_sky_frame frame = *lent;
    const gfold_sky_image image = {sizeof image, GRID, 1, pixels, .unit = GFOLD_JY_PER_ARCSEC2};
    const gfold_visibilities block = {.size = sizeof block, .count = BASELINES, .u = u, .v = v};
    gfold_sky_image *read = NULL;
    OK(gfold_fits_write("image.fits", &image, &frame));
    OK(gfold_fits_read("image.fits", 0, &frame, NULL, &read));
    const gfold_sky_image copy = *read;
    OK(gfold_sky_image_resample(&copy, (gfold_image_grid){NPIX, 0.15}, other_pixels));
    OK(gfold_sky_image_predict(context, &copy, &block, re, im));
    SHOW(other_pixels[NPIX * NPIX / 2 + NPIX / 2]);
    SHOW(re[7]);
    gfold_fits_free(read);
}

static void image(void) {
    gfold_observation *observation = observe();
    gfold_gridder *gridder = NULL;
    gfold_cells *cells = NULL;
    OK(gfold_gridder_create(GRID, 1, false, &gridder));
    OK(gfold_observation_read(observation, add_block, gridder, NULL));
    OK(gfold_gridder_finish(gridder, &cells));
    SHOW(gfold_cells_get_info(cells)->count);
    fit_image(cells);
    make_products(cells, gfold_observation_get_info(observation)->frame);
    gfold_cells_destroy(cells);
    gfold_gridder_destroy(gridder);
    gfold_observation_destroy(observation);
}

// ---- Species

static void write_table(const char *path, const char *names, const float *values, size_t columns) {
    gfold_csv *csv = NULL;
    OK(gfold_csv_create(path, &csv));
    gfold_csv_names(csv, names);
    for (size_t site = 0; site < SITES; site++) {
        OK(gfold_csv_end_row(csv));
        gfold_csv_floats(csv, values + site * columns, columns);
    }
    OK(gfold_csv_commit(csv));
    gfold_csv_destroy(csv);
    show_file(path);
}

static void code_coordinates(const double *coordinates) {
    const gfold_variable variables[] = {{.name = "x"}, {.name = "y"}};
    const gfold_frame frame = {.size = sizeof frame, SITES, 2, variables, coordinates};
    gfold_design *design = NULL, *restored = NULL;
    bool missing[SITES] = {false};
    double matrix[SITES * 2];
    SHOW(gfold_frame_find(&frame, "y"));
    OK(gfold_formula_mark_missing("x", &frame, missing));
    OK(gfold_design_create("x", &frame, NULL, &design));
    gfold_design_destroy(design);
    OK(gfold_design_create_spatial(NULL, &frame, GFOLD_BASIS_TREND, 1, NULL, &design));
    gfold_design_recipe recipe = *gfold_design_get_recipe(design);
    const gfold_frame inputs = *recipe.inputs;
    recipe.inputs = &inputs;
    OK(gfold_design_restore(&recipe, &restored));
    OK(gfold_design_apply(restored, &frame, NULL, matrix));
    SHOW(matrix[5]);
    gfold_design_destroy(restored);
    gfold_design_destroy(design);
}

// Writes the tables, and gives the folds of their sites.
static gfold_folds *simulate_survey(void) {
    OPTIONS(gfold_community_options, options, gfold_community_option_table());
    options.sites = SITES;
    options.species = SPECIES;
    options.covariates = 1;
    gfold_community *first = NULL, *community = NULL;
    OK(gfold_community_create(&options, &first));
    options = *first->options;
    OK(gfold_community_create(&options, &community));
    float responses[SITES * SPECIES], depths[SITES];
    OK(gfold_community_responses(community, 0, SITES, responses));
    for (int site = 0; site < SITES; site++) {
        depths[site] = (float)community->env[site];
    }
    write_table("species.csv", "newt,toad,frog", responses, SPECIES);
    write_table("env.csv", "depth", depths, 1);
    code_coordinates(community->coordinates);
    OPTIONS(gfold_block_options, blocks, gfold_block_option_table());
    gfold_folds *folds = NULL;
    OK(gfold_folds_blocks(SITES, community->coordinates, 2, 0, &blocks, &folds));
    gfold_community_destroy(community);
    gfold_community_destroy(first);
    return folds;
}

static void score(gfold_sdm_model *model, gfold_sdm_data *data) {
    gfold_sdm_info info;
    gfold_sdm_score joint;
    gfold_sdm_metrics mean, each[SPECIES];
    gfold_sdm_model_get_info(model, &info, sizeof info);
    OK(gfold_sdm_log_likelihood(model, data, 0, GFOLD_ROLE_TEST, NULL, &joint, sizeof joint, NULL, NULL));
    OK(gfold_sdm_evaluate(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN, NULL, &mean, sizeof mean, each));
    SHOW(info.epochs);
    SHOW(joint.log_likelihood);
    SHOW(each[SPECIES - 1].log_loss);
    OK(gfold_sdm_compare(GFOLD_SDM_GAUSSIAN, SITES, SPECIES, pixels, other_pixels, &mean, sizeof mean, each));
    SHOW(each[SPECIES - 1].rmse);

    gfold_sdm_refits *refits = NULL;
    gfold_problem *problem = NULL;
    gfold_search *search = NULL;
    gfold_sdm_anova anova;
    OK(gfold_sdm_anova_create(model, data, NULL, &refits));
    OK(gfold_sdm_refits_problem(refits, data, &problem));
    OK(gfold_search_create(problem, NULL, 0, NULL, &search));
    OK(gfold_search_run(search, &problem, 1, NULL, NULL));
    OK(gfold_sdm_anova_get(refits, GFOLD_SDM_IN_TOTAL, 0, &anova, sizeof anova));
    SHOW(anova.mcfadden);
    gfold_search_destroy(search);
    gfold_problem_destroy(problem);
    gfold_sdm_refits_destroy(refits);
}

static gfold_sdm_model *fit_species(const gfold_survey_sites *sites, gfold_folds *folds) {
    const gfold_sdm_survey numbers = *sites->numbers;
    gfold_sdm_data *data = NULL;
    OK(gfold_sdm_data_create(context, &numbers, &data));
    OK(gfold_sdm_data_add_responses(data, sites->responses, SITES));
    OK(gfold_sdm_data_set_folds(data, folds));
    OPTIONS(gfold_sdm_options, options, gfold_sdm_option_table());
    OK(gfold_options_set(gfold_sdm_option_table(), &options, "epochs", "3"));
    gfold_sdm_options_choose(&options, SITES, SPECIES);
    SHOW(options.batch);
    gfold_problem *problem = NULL;
    OK(gfold_sdm_problem_create(data, &options, &problem));
    tune(problem, (gfold_axis){"env-l2", "0,0.1"}, &options);
    gfold_sdm_model *first = NULL, *model = NULL;
    OK(gfold_sdm_fit(data, 0, &options, NULL, &first));
    options = *gfold_sdm_model_options(first);
    OK(gfold_sdm_fit(data, GFOLD_NO_FOLD, &options, NULL, &model));
    score(model, data);
    gfold_sdm_model_destroy(first);
    gfold_sdm_data_destroy(data);
    return model;
}

static void species(void) {
    gfold_folds *folds = simulate_survey();
    const gfold_survey_files files = {.size = sizeof files, .species = "species.csv", .env = "env.csv"};
    OPTIONS(gfold_table_options, tables, gfold_table_option_table());
    OPTIONS(gfold_survey_options, options, gfold_survey_option_table());
    gfold_survey *survey = NULL;
    OK(gfold_survey_read(&files, &tables, GFOLD_SDM_BINOMIAL, &options, NULL, &survey));
    gfold_sdm_model *model = fit_species(gfold_survey_get_sites(survey), folds);
    gfold_sdm_schema schema = *gfold_survey_get_schema(survey);
    OK(gfold_sdm_save("model.npz", model, &schema));
    gfold_sdm_model_destroy(model);
    gfold_survey_destroy(survey);
    gfold_folds_destroy(folds);

    gfold_sdm_file *file = NULL;
    gfold_sdm_data *data = NULL;
    float chances[SPECIES];
    OK(gfold_sdm_file_read("model.npz", &file));
    OK(gfold_sdm_file_model(file, context, &model));
    schema = *gfold_sdm_file_schema(file);
    OK(gfold_survey_read_as(&files, &tables, &schema, NULL, &survey));
    gfold_survey_destroy(survey);
    OK(gfold_survey_open(&files, &tables, &schema, NULL, &survey));
    OK(gfold_survey_next(survey, 1, NULL));
    OK(gfold_survey_upload(survey, context, &data));
    OK(gfold_sdm_predict(model, data, GFOLD_SDM_MARGINAL, NULL, 1, chances));
    SHOW(chances[1]);
    gfold_sdm_data_destroy(data);
    gfold_survey_destroy(survey);
    gfold_sdm_model_destroy(model);
    gfold_sdm_file_destroy(file);
}

int main(void) {
    OPTIONS(gfold_context_options, options, gfold_context_option_table());
    options.profile = true;
    OK(gfold_context_create(getenv("GRIDFOLD_DEVICE"), &options, &context));
    image();
    species();
    gfold_context_usage usage;
    gfold_profile_entry entry;
    gfold_context_get_usage(context, &usage, sizeof usage);
    SHOW(usage.bytes);
    SHOW(gfold_profile_get(context, 0, &entry, sizeof entry) && entry.calls > 0);
    gfold_context_destroy(context);
    return EXIT_SUCCESS;
}
