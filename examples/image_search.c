// Images visibilities held in memory: grids them, cross-validates the strength of TSV, and refits the best.
#include <gridfold/gridfold.h>
#include <stdio.h>

#define COUNT 4000
#define NPIX 32

typedef struct imaging {
    gfold_gridder *gridder;
    gfold_cells *cells;
    gfold_folds *folds;
    gfold_context *context;
    gfold_image_data *data;
    gfold_problem *problem;
    gfold_search *search;
    gfold_image_model *model;
} imaging;

// Your own arrays go here, a block at a time. These are the library's simulated disk.
static gfold_status grid(imaging *run) {
    static double u[COUNT], v[COUNT], re[COUNT], im[COUNT], weight[COUNT];
    gfold_sky_options sky;
    gfold_sky_options_init(&sky, sizeof sky);
    sky.visibilities = COUNT;
    sky.max_baseline = 6e5;
    GFOLD_CHECK(gfold_sky_observe(&sky, 0, u, v, re, im));
    for (int i = 0; i < COUNT; i++) {
        weight[i] = 1 / (sky.noise * sky.noise);
    }
    const gfold_visibilities block = {
        .size = sizeof block, .count = COUNT, .u = u, .v = v, .re = re, .im = im, .weight = weight};
    GFOLD_CHECK(gfold_gridder_create((gfold_image_grid){NPIX, 0.12}, 1, false, &run->gridder));
    GFOLD_CHECK(gfold_gridder_add(run->gridder, &block));
    return gfold_gridder_finish(run->gridder, &run->cells);
}

// Leaves the best strength in the options.
static gfold_status tune(imaging *run, gfold_image_options *options) {
    char values[GFOLD_AUTO_VALUES_TEXT];
    const gfold_axis axis = {"tsv", values};
    int best = 0;
    GFOLD_CHECK(gfold_image_auto_values(run->cells, options, axis.name, values));
    GFOLD_CHECK(gfold_image_problem_create(run->data, options, &run->problem));
    GFOLD_CHECK(gfold_search_create(run->problem, &axis, 1, NULL, &run->search));
    GFOLD_CHECK(gfold_search_run(run->search, &run->problem, 1, NULL, NULL));
    GFOLD_CHECK(gfold_search_best(run->search, &best));
    return gfold_search_apply(run->search, best, options);
}

static gfold_status make_image(imaging *run) {
    static float image[NPIX * NPIX];
    gfold_image_options options;
    gfold_image_fit fit;
    gfold_image_options_init(&options, sizeof options);
    options.sparsity = GFOLD_AUTO;
    GFOLD_CHECK(grid(run));
    GFOLD_CHECK(gfold_cells_folds(run->cells, 5, 0, NULL, &run->folds));
    GFOLD_CHECK(gfold_context_create(NULL, NULL, &run->context));
    GFOLD_CHECK(gfold_image_data_create(run->context, run->cells, run->folds, NULL, &run->data));
    GFOLD_CHECK(tune(run, &options));
    GFOLD_CHECK(gfold_image_model_create(run->data, &options, &run->model));
    GFOLD_CHECK(gfold_image_model_fit(run->model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
    GFOLD_CHECK(gfold_image_model_get_image(run->model, image));
    printf("TSV %g gives %.3f Jy, with %.3f Jy/arcsec² at the centre\n", options.tsv, fit.flux,
           image[NPIX / 2 * NPIX + NPIX / 2]);
    return GFOLD_OK;
}

int main(void) {
    imaging run = {0};
    const gfold_status status = make_image(&run);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_image_model_destroy(run.model);
    gfold_search_destroy(run.search);
    gfold_problem_destroy(run.problem);
    gfold_image_data_destroy(run.data);
    gfold_context_destroy(run.context);
    gfold_folds_destroy(run.folds);
    gfold_cells_destroy(run.cells);
    gfold_gridder_destroy(run.gridder);
    return status != GFOLD_OK;
}
