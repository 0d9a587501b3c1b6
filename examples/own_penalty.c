// Adds a penalty of its own to the loss, checks the gradient against finite differences, and fits.
#include <gridfold/gridfold.h>
#include <math.h>
#include <stdio.h>

#define COUNT 4000
#define STRENGTH 100
#define NPIX 32
#define PIXELS (NPIX * NPIX)

// The squared Laplacian, which favours smooth images, and the more so the farther from the centre.
static const char PENALTY[] =
    "float penalty(gfold_pixel p, gfold_slopes *slope) {\n"
    "    const float weight = 1 + p.l * p.l + p.m * p.m;\n"
    "    const float bend = p.north + p.south + p.east + p.west - 4 * p.value;\n"
    "    slope->north = slope->south = slope->east = slope->west = 2 * weight * bend;\n"
    "    slope->value = -8 * weight * bend;\n"
    "    return weight * bend * bend;\n"
    "}\n";

typedef struct imaging {
    gfold_gridder *gridder;
    gfold_cells *cells;
    gfold_context *context;
    gfold_image_data *data;
    gfold_image_model *model;
} imaging;

// The library's simulated disk.
static gfold_status observe(imaging *run) {
    static double u[COUNT], v[COUNT], re[COUNT], im[COUNT], weight[COUNT];
    gfold_sky_options sky;
    gfold_sky_options_init(&sky, sizeof sky);
    sky.visibilities = COUNT;
    sky.max_baseline = 6e5;
    GFOLD_CHECK(gfold_sky_observe(&sky, 0, u, v, re, im));
    for (int i = 0; i < COUNT; i++) {
        weight[i] = 1 / (sky.noise * sky.noise);
    }
    const gfold_visibilities block = {.size = sizeof block, COUNT, u, v, re, im, weight};
    GFOLD_CHECK(gfold_gridder_create((gfold_image_grid){NPIX, 0.12}, 1, false, &run->gridder));
    GFOLD_CHECK(gfold_gridder_add(run->gridder, &block));
    GFOLD_CHECK(gfold_gridder_finish(run->gridder, &run->cells));
    GFOLD_CHECK(gfold_context_create(NULL, NULL, &run->context));
    return gfold_image_data_create(run->context, run->cells, NULL, NULL, &run->data);
}

static gfold_status evaluate(gfold_image_model *model, const float *base, gfold_image_terms *terms,
                             float *gradient) {
    GFOLD_CHECK(gfold_image_model_set_base(model, base));
    return gfold_image_model_evaluate(model, GFOLD_NO_FOLD, terms, sizeof *terms, gradient);
}

// The library has checked one pixel's slopes. This checks the whole loss, on a rough image.
static gfold_status check_gradient(gfold_image_model *model) {
    static float base[PIXELS], gradient[PIXELS];
    const float step = 0.02F;
    gfold_image_terms above, below;
    for (int i = 0; i < PIXELS; i++) {
        base[i] = step * (float)(1 + (i % 7 == 0) * 4);
    }
    GFOLD_CHECK(evaluate(model, base, &above, gradient));
    double error = 0, largest = 0;
    for (int i = 0; i < PIXELS; i += NPIX + 1) {
        const float held = base[i];
        base[i] = held + step;
        GFOLD_CHECK(evaluate(model, base, &above, NULL));
        base[i] = held - step;
        GFOLD_CHECK(evaluate(model, base, &below, NULL));
        base[i] = held;
        error = fmax(error, fabs((above.loss - below.loss) / (2 * step) - gradient[i]));
        largest = fmax(largest, STRENGTH * fabs(above.penalty - below.penalty) / (2 * step));
    }
    printf("the gradient differs from finite differences by %.1g of the penalty's part\n", error / largest);
    return error < 1e-3 * largest ? GFOLD_OK : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the gradient is wrong");
}

static gfold_status make_image(imaging *run) {
    gfold_image_options options;
    gfold_image_fit fit;
    gfold_image_terms terms;
    gfold_image_options_init(&options, sizeof options);
    options.penalty_strength = STRENGTH;
    GFOLD_CHECK(gfold_options_set(gfold_image_option_table(), &options, "penalty-source", PENALTY));
    GFOLD_CHECK(observe(run));
    GFOLD_CHECK(gfold_image_model_create(run->data, &options, &run->model));
    GFOLD_CHECK(check_gradient(run->model));
    GFOLD_CHECK(gfold_image_model_fit(run->model, GFOLD_NO_FOLD, NULL, &fit, sizeof fit));
    GFOLD_CHECK(gfold_image_model_evaluate(run->model, GFOLD_NO_FOLD, &terms, sizeof terms, NULL));
    printf("%.3f Jy, with a data term of %.3f and a penalty of %.3g\n", fit.flux, terms.data, terms.penalty);
    return GFOLD_OK;
}

int main(void) {
    imaging run = {0};
    const gfold_status status = make_image(&run);
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_image_model_destroy(run.model);
    gfold_image_data_destroy(run.data);
    gfold_context_destroy(run.context);
    gfold_cells_destroy(run.cells);
    gfold_gridder_destroy(run.gridder);
    return status != GFOLD_OK;
}
