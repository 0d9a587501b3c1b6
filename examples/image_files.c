// From visibility files to a fitted FITS image: image_files [OUT.fits VIS...]
// With no arguments it simulates a file, and leaves nothing behind.
#include <gridfold/gridfold.h>
#include <gridfold/io.h>
#include <stdio.h>
#include <stdlib.h>

static gfold_status fit_cells(gfold_cells *cells, float *pixels) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.tsv = GFOLD_AUTO;
    gfold_image_fit fit;
    GFOLD_TRY(gfold_context_create(getenv("GRIDFOLD_DEVICE"), NULL, &context));
    GFOLD_TRY(gfold_image_data_create(context, cells, NULL, NULL, &data));
    GFOLD_TRY(gfold_image_model_create(data, &options, &model));
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
    GFOLD_TRY(gfold_image_model_get_image(model, pixels));
    printf("%.3g Jy, with a loss of %.4g\n", fit.flux, fit.loss);
done:
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    gfold_context_destroy(context);
    return status;
}

static gfold_status image_files(const char *output, const char *const *paths, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_observation *observation = NULL;
    gfold_cells *cells = NULL;
    float *pixels = NULL;
    GFOLD_TRY(gfold_observation_open(paths, NULL, count, NULL, NULL, &observation));
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    gfold_sky_image image = {.size = sizeof image, .planes = info->planes, .unit = GFOLD_JY_PER_ARCSEC2};
    GFOLD_TRY(gfold_suggest_grid(info->summary, &image.grid));
    GFOLD_TRY(gfold_observation_grid(observation, image.grid, false, NULL, &cells));
    const size_t npix = (size_t)image.grid.npix;
    image.pixels = pixels = calloc((size_t)image.planes * npix * npix, sizeof *pixels);
    GFOLD_TRY(pixels != NULL ? fit_cells(cells, pixels)
                             : GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "out of memory"));
    GFOLD_TRY(gfold_fits_write(output, &image, info->frame));
done:
    free(pixels);
    gfold_cells_destroy(cells);
    gfold_observation_destroy(observation);
    return status;
}

static gfold_status image_simulation(void) {
    enum {
        COUNT = 5000
    };
    static double u[COUNT], v[COUNT], re[COUNT], im[COUNT], weight[COUNT];
    gfold_sky_options sky;
    gfold_sky_options_init(&sky, sizeof sky);
    sky.visibilities = COUNT;
    GFOLD_CHECK(gfold_sky_observe(&sky, 0, u, v, re, im));
    for (size_t i = 0; i < COUNT; i++) {
        weight[i] = 1 / (sky.noise * sky.noise);
    }
    const gfold_visibilities block = {
        .size = sizeof block, .count = COUNT, .u = u, .v = v, .re = re, .im = im, .weight = weight};
    const char *input = "image_files_example.npz";
    const char *output = "image_files_example.fits";
    GFOLD_CHECK(gfold_visibilities_write(input, &block, 1, NULL));
    const gfold_status status = image_files(output, &input, 1);
    remove(input);
    remove(output);
    return status;
}

int main(int argc, char **argv) {
    const gfold_status status =
        argc > 1 ? image_files(argv[1], (const char *const *)argv + 2, (size_t)argc - 2) : image_simulation();
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    return status != GFOLD_OK;
}
