// Known answers for the imaging kernels, from direct sums over a small random sky.
#include "cli/check.h"

#include <math.h>

enum {
    SIDE = 32,
    PIXELS = SIDE * SIDE,
    BASELINES = 120
};

static const gfold_image_grid GRID = {SIDE, 0.1};
static const double TURN = 6.283185307179586;

typedef struct scene {
    float base[PIXELS];
    double u[BASELINES], v[BASELINES], re[BASELINES], im[BASELINES], weight[BASELINES];
} scene;

static double cell_spacing(void) {
    return 1 / (SIDE * GRID.cell * GFOLD_ARCSEC);
}

// The base image, moved by `step` along a fixed direction, and filtered by [1/4, 1/2, 1/4] along both axes.
static void filter(const float *base, double step, double *image) {
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        image[pixel] = 0;
        for (int tap = 0; tap < 9; tap++) {
            const int m = pixel / SIDE + tap / 3 - 1;
            const int l = pixel % SIDE + tap % 3 - 1;
            const int source = m * SIDE + l;
            if (m >= 0 && m < SIDE && l >= 0 && l < SIDE) {
                image[pixel] += (tap / 3 == 1 ? 0.5 : 0.25) * (tap % 3 == 1 ? 0.5 : 0.25) *
                                (base[source] + step * cli_check_noise((uint64_t)source + 5000));
            }
        }
    }
}

static void transform(const double *image, double u, double v, double *re, double *im) {
    *re = *im = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        const int m = pixel / SIDE - SIDE / 2;
        const int l = pixel % SIDE - SIDE / 2;
        const double phase = -TURN * (u * l + v * m) * GRID.cell * GFOLD_ARCSEC;
        *re += GRID.cell * GRID.cell * image[pixel] * cos(phase);
        *im += GRID.cell * GRID.cell * image[pixel] * sin(phase);
    }
}

// Each baseline has a cell to itself, and lies up to `jitter` cells from its centre.
static void make_scene(scene *made, double jitter, double noise) {
    double image[PIXELS];
    for (uint64_t pixel = 0; pixel < PIXELS; pixel++) {
        made->base[pixel] = (float)(0.1 + cli_check_noise(pixel));
    }
    filter(made->base, 0, image);
    for (uint64_t i = 0; i < BASELINES; i++) {
        const uint64_t cell = i * 37 % 625;
        const uint64_t row = cell / 25;
        made->u[i] = ((double)(cell % 25) - 12 + jitter * cli_check_noise(2000 + i)) * cell_spacing();
        made->v[i] = ((double)row - 12 - jitter * cli_check_noise(3000 + i)) * cell_spacing();
        transform(image, made->u[i], made->v[i], &made->re[i], &made->im[i]);
        made->re[i] += noise * cli_check_noise(4000 + i);
        made->weight[i] = 50 + (double)i;
    }
}

static gfold_image_terms host_terms(const scene *sky, const gfold_image_options *options, double step) {
    gfold_image_terms terms = {0};
    double image[PIXELS];
    filter(sky->base, step, image);
    for (int i = 0; i < BASELINES; i++) {
        double re = 0;
        double im = 0;
        transform(image, sky->u[i], sky->v[i], &re, &im);
        terms.data += sky->weight[i] * (pow(re - sky->re[i], 2) + pow(im - sky->im[i], 2)) / (2 * BASELINES);
    }
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        terms.sparsity += image[pixel];
        terms.entropy += image[pixel] * log(image[pixel] / options->entropy_prior) / options->entropy_flux;
        if (pixel % SIDE > 0 && pixel + SIDE < PIXELS) {
            const double squares =
                pow(image[pixel - 1] - image[pixel], 2) + pow(image[pixel + SIDE] - image[pixel], 2);
            terms.tsv += squares;
            terms.tv += sqrt(squares + 1e-10);
        }
    }
    terms.loss = terms.data + options->tsv * terms.tsv + options->tv * terms.tv +
                 options->sparsity * terms.sparsity + options->entropy * terms.entropy;
    return terms;
}

static gfold_status create_model(gfold_context *context, const scene *sky, const gfold_image_options *options,
                                 gfold_image_model **model) {
    const gfold_visibilities block = {sizeof block, BASELINES, sky->u,      sky->v,
                                      sky->re,      sky->im,   sky->weight, NULL};
    gfold_status status = GFOLD_OK;
    gfold_gridder *gridder = NULL;
    gfold_cells *cells = NULL;
    gfold_image_data *data = NULL;
    GFOLD_TRY(gfold_gridder_create(GRID, 1, true, &gridder));
    GFOLD_TRY(gfold_gridder_add(gridder, &block));
    GFOLD_TRY(gfold_gridder_finish(gridder, &cells));
    GFOLD_TRY(gfold_image_data_create(context, cells, NULL, NULL, &data));
    GFOLD_TRY(gfold_image_model_create(data, options, model));
done:
    gfold_image_data_destroy(data);
    gfold_cells_destroy(cells);
    gfold_gridder_destroy(gridder);
    return status;
}

// The loss, and its gradient along one direction against a central difference.
static gfold_status compare_loss(gfold_context *context, const gfold_image_options *options, double *error) {
    scene sky;
    make_scene(&sky, options->likelihood == GFOLD_LIKELIHOOD_EXACT ? 0.4 : 0, 0.5);
    gfold_status status = GFOLD_OK;
    gfold_image_model *model = NULL;
    gfold_image_terms terms;
    float gradient[PIXELS];
    GFOLD_TRY(create_model(context, &sky, options, &model));
    GFOLD_TRY(gfold_image_model_set_base(model, sky.base));
    GFOLD_TRY(gfold_image_model_evaluate(model, GFOLD_NO_FOLD, &terms, sizeof terms, gradient));

    double slope = 0;
    double scale = 0;
    for (uint64_t pixel = 0; pixel < PIXELS; pixel++) {
        slope += gradient[pixel] * cli_check_noise(pixel + 5000);
        scale += pow(gradient[pixel], 2);
    }
    const double expected =
        (host_terms(&sky, options, 1e-6).loss - host_terms(&sky, options, -1e-6).loss) / 2e-6;
    *error = cli_check_worst(fabs(terms.loss / host_terms(&sky, options, 0).loss - 1),
                             fabs(slope - expected) / fmax(sqrt(scale), fabs(expected)));
done:
    gfold_image_model_destroy(model);
    return status;
}

static gfold_image_options default_options(void) {
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    return options;
}

static gfold_status check_gridded(gfold_context *context, double *error) {
    const gfold_image_options options = default_options();
    return compare_loss(context, &options, error);
}

static gfold_status check_regularizers(gfold_context *context, double *error) {
    gfold_image_options options = default_options();
    // Each term then matters about as much as the data.
    options.tsv = 0.5;
    options.tv = 0.1;
    options.sparsity = options.entropy = 0.01;
    return compare_loss(context, &options, error);
}

static gfold_status check_exact(gfold_context *context, double *error) {
    gfold_image_options options = default_options();
    options.likelihood = GFOLD_LIKELIHOOD_EXACT;
    return compare_loss(context, &options, error);
}

// Data without noise can be fitted exactly, so the answer is a loss of 0.
static gfold_status check_solver(gfold_context *context, double *error) {
    scene sky;
    make_scene(&sky, 0, 0);
    const gfold_image_options options = default_options();
    gfold_status status = GFOLD_OK;
    gfold_image_model *model = NULL;
    GFOLD_TRY(create_model(context, &sky, &options, &model));
    GFOLD_TRY(gfold_image_model_get_base(model, sky.base));
    const double start = host_terms(&sky, &options, 0).data;
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, NULL, 0));
    GFOLD_TRY(gfold_image_model_get_base(model, sky.base));
    *error = host_terms(&sky, &options, 0).data / start;
done:
    gfold_image_model_destroy(model);
    return status;
}

const cli_check cli_image_checks[] = {{"FFT and gridded likelihood", 1e-4, check_gridded},
                                      {"regularizers", 1e-4, check_regularizers},
                                      {"non-uniform FFT", 1e-4, check_exact},
                                      {"bounded solver", 1e-4, check_solver},
                                      {NULL, 0, NULL}};
