// Known answers for the imaging kernels, from direct sums over a small random cube.
#include "workflow/devices/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 28, // not a whole number of vectors
    CHANNELS = 2,
    PLANE = SIDE * SIDE,
    PIXELS = CHANNELS * PLANE,
    BASELINES = 120,
    LARGE_SIDE = 500
};

static const gfold_image_grid GRID = {SIDE, 0.1};
static const double TURN = 6.283185307179586;

typedef struct scene {
    gfold_image_options options;
    bool masked;
    float base[PIXELS];
    uint8_t mask[PLANE];
    double u[BASELINES], v[BASELINES], re[BASELINES], im[BASELINES], weight[BASELINES];
    uint32_t channel[BASELINES];
} scene;

static double cell_spacing(void) {
    return 1 / (SIDE * GRID.cell * GFOLD_ARCSEC);
}

static double direction(int pixel) {
    return gfold_check_noise((uint64_t)pixel + 5000);
}

static bool is_outside(const scene *sky, gfold_mask_mode mode, int pixel) {
    return sky->masked && sky->options.mask_mode == mode && sky->mask[pixel % PLANE] == 0;
}

// Along both axes, with zeros beyond the edge: by a Gaussian, or by [1/4, 1/2, 1/4] if `sigma` is 0.
static void filter(double *image, double sigma) {
    double taps[SIDE];
    double total = 0;
    for (int k = 0; k < SIDE; k++) {
        taps[k] = sigma > 0 ? exp(-0.5 * k * k / (sigma * sigma)) : fmax(2 - k, 0);
        total += k == 0 ? taps[k] : 2 * taps[k];
    }
    for (int stride = 1; stride <= SIDE; stride *= SIDE) {
        double filtered[PIXELS] = {0};
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            const int at = pixel / stride % SIDE;
            for (int other = 0; other < SIDE; other++) {
                filtered[pixel] += taps[abs(other - at)] / total * image[pixel + (other - at) * stride];
            }
        }
        memcpy(image, filtered, sizeof filtered);
    }
}

// From the base image, moved by `step` along the direction.
static void make_image(const scene *sky, double step, double *image) {
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        image[pixel] = sky->base[pixel] + step * direction(pixel);
    }
    filter(image, 0);
    if (sky->options.smoothing > 0) {
        filter(image, sky->options.smoothing / (sqrt(8 * log(2)) * GRID.cell));
    }
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        image[pixel] = is_outside(sky, GFOLD_MASK_SUPPORT, pixel) ? 0 : image[pixel];
    }
}

static void transform(const scene *sky, const double *image, size_t baseline, double *re, double *im) {
    const double *plane = image + (size_t)sky->channel[baseline] * PLANE;
    *re = *im = 0;
    for (int pixel = 0; pixel < PLANE; pixel++) {
        const int m = pixel / SIDE - SIDE / 2;
        const int l = pixel % SIDE - SIDE / 2;
        const double phase = -TURN * (sky->u[baseline] * l + sky->v[baseline] * m) * GRID.cell * GFOLD_ARCSEC;
        *re += GRID.cell * GRID.cell * plane[pixel] * cos(phase);
        *im += GRID.cell * GRID.cell * plane[pixel] * sin(phase);
    }
}

// Each baseline has a cell to itself, and lies at its centre unless the likelihood is exact.
static void observe(scene *sky, double noise) {
    const double jitter = sky->options.likelihood == GFOLD_LIKELIHOOD_EXACT ? 0.4 : 0;
    double image[PIXELS];
    for (uint64_t pixel = 0; pixel < PIXELS; pixel++) {
        sky->base[pixel] = (float)(0.1 + gfold_check_noise(pixel));
        sky->mask[pixel % PLANE] = gfold_check_noise(7000 + pixel) < 0.8;
    }
    make_image(sky, 0, image);
    for (uint64_t i = 0; i < BASELINES; i++) {
        const uint64_t cell = i * 37 % 625;
        const uint64_t row = cell / 25;
        sky->u[i] = ((double)(cell % 25) - 12 + jitter * gfold_check_noise(2000 + i)) * cell_spacing();
        sky->v[i] = ((double)row - 12 - jitter * gfold_check_noise(3000 + i)) * cell_spacing();
        sky->channel[i] = i % CHANNELS;
        transform(sky, image, i, &sky->re[i], &sky->im[i]);
        sky->re[i] += noise * gfold_check_noise(4000 + i);
        sky->weight[i] = 50 + (double)i;
    }
}

static double host_penalty(const scene *sky, const double *image, int pixel) {
    const gfold_image_options *options = &sky->options;
    const double here = image[pixel];
    double penalty = 0;
    if (options->mask_mode != GFOLD_MASK_SPARSITY || is_outside(sky, GFOLD_MASK_SPARSITY, pixel)) {
        penalty += options->sparsity * here;
    }
    if (here > 0) {
        penalty += options->entropy * here * log(here / options->entropy_prior) / options->entropy_flux;
    }
    if (pixel % SIDE > 0 && pixel % PLANE + SIDE < PLANE) {
        const double squares = pow(image[pixel - 1] - here, 2) + pow(image[pixel + SIDE] - here, 2);
        penalty += options->tsv * squares + options->tv * sqrt(squares + 1e-10);
    }
    if (pixel >= PLANE) {
        penalty += options->tv_channel * sqrt(pow(image[pixel - PLANE] - here, 2) + 1e-10);
    }
    return penalty;
}

static double host_loss(const scene *sky, double step) {
    double loss = 0;
    double image[PIXELS];
    make_image(sky, step, image);
    for (size_t i = 0; i < BASELINES; i++) {
        double re = 0;
        double im = 0;
        transform(sky, image, i, &re, &im);
        loss += sky->weight[i] * (pow(re - sky->re[i], 2) + pow(im - sky->im[i], 2)) / (2 * BASELINES);
    }
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        loss += host_penalty(sky, image, pixel);
    }
    return loss;
}

static gfold_status upload(gfold_context *context, const scene *sky, gfold_image_data **data) {
    const gfold_visibilities block = {
        .size = sizeof block, BASELINES, sky->u, sky->v, sky->re, sky->im, sky->weight, sky->channel};
    const gfold_image_maps maps = {.size = sizeof maps, .mask = sky->masked ? sky->mask : NULL};
    gfold_status status = GFOLD_OK;
    gfold_gridder *gridder = NULL;
    gfold_cells *cells = NULL;
    GFOLD_TRY(gfold_gridder_create(GRID, CHANNELS, true, &gridder));
    GFOLD_TRY(gfold_gridder_add(gridder, &block));
    GFOLD_TRY(gfold_gridder_finish(gridder, &cells));
    GFOLD_TRY(gfold_image_data_create(context, cells, NULL, &maps, data));
done:
    gfold_cells_destroy(cells);
    gfold_gridder_destroy(gridder);
    return status;
}

static gfold_status create_model(gfold_context *context, const scene *sky, gfold_image_model **model) {
    gfold_image_data *data = NULL;
    GFOLD_CHECK(upload(context, sky, &data));
    const gfold_status status = gfold_image_model_create(data, &sky->options, model);
    gfold_image_data_destroy(data);
    return status;
}

// The loss, and its gradient along one direction against a central difference.
static gfold_status compare_loss(gfold_context *context, scene *sky, double *error) {
    observe(sky, 0.5);
    gfold_status status = GFOLD_OK;
    gfold_image_model *model = NULL;
    gfold_image_terms terms;
    float gradient[PIXELS];
    GFOLD_TRY(create_model(context, sky, &model));
    GFOLD_TRY(gfold_image_model_set_base(model, sky->base));
    GFOLD_TRY(gfold_image_model_evaluate(model, GFOLD_NO_FOLD, &terms, sizeof terms, gradient));

    double slope = 0;
    double scale = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++) {
        slope += gradient[pixel] * direction(pixel);
        scale += pow(gradient[pixel], 2);
    }
    const double expected = (host_loss(sky, 1e-6) - host_loss(sky, -1e-6)) / 2e-6;
    *error = gfold_check_worst(fabs(terms.loss / host_loss(sky, 0) - 1),
                               fabs(slope - expected) / fmax(sqrt(scale), fabs(expected)));
done:
    gfold_image_model_destroy(model);
    return status;
}

static scene plain_scene(void) {
    scene sky = {0};
    gfold_image_options_init(&sky.options, sizeof sky.options);
    return sky;
}

static gfold_status check_gridded(gfold_context *context, double *error) {
    scene sky = plain_scene();
    return compare_loss(context, &sky, error);
}

static gfold_status check_regularizers(gfold_context *context, double *error) {
    scene sky = plain_scene();
    sky.masked = true;
    sky.options.mask_mode = GFOLD_MASK_SPARSITY;
    // Each term then matters about as much as the data.
    sky.options.tsv = 0.5;
    sky.options.tv = sky.options.tv_channel = sky.options.sparsity = 0.1;
    sky.options.entropy = 0.01;
    return compare_loss(context, &sky, error);
}

static gfold_status check_layers(gfold_context *context, double *error) {
    scene sky = plain_scene();
    sky.masked = true;
    sky.options.smoothing = 2 * GRID.cell;
    return compare_loss(context, &sky, error);
}

static gfold_status check_exact(gfold_context *context, double *error) {
    scene sky = plain_scene();
    sky.options.likelihood = GFOLD_LIKELIHOOD_EXACT;
    return compare_loss(context, &sky, error);
}

// Data without noise can be fitted exactly, so the answer is a loss of 0.
static gfold_status check_solver(gfold_context *context, double *error) {
    scene sky = plain_scene();
    observe(&sky, 0);
    gfold_status status = GFOLD_OK;
    gfold_image_model *model = NULL;
    GFOLD_TRY(create_model(context, &sky, &model));
    GFOLD_TRY(gfold_image_model_get_base(model, sky.base));
    const double start = host_loss(&sky, 0);
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, NULL, NULL, 0));
    GFOLD_TRY(gfold_image_model_get_base(model, sky.base));
    *error = host_loss(&sky, 0) / start;
done:
    gfold_image_model_destroy(model);
    return status;
}

typedef struct searched_scene {
    scene sky;
    gfold_search *search;
    double start, error;
} searched_scene;

// Each fit must have lowered the loss, to what it says.
static gfold_status judge_task(void *user, const gfold_task_result *result, void *model) {
    searched_scene *run = user;
    if (model == NULL) {
        run->error = NAN;
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_search_apply(run->search, result->setting, &run->sky.options));
    GFOLD_CHECK(gfold_image_model_get_base(model, run->sky.base));
    const double loss = host_loss(&run->sky, 0);
    run->error = gfold_check_worst(run->error, loss < run->start ? fabs(result->metrics[0] / loss - 1) : 1);
    return GFOLD_OK;
}

// In the GPU form these share their launches.
static gfold_status check_search(gfold_context *context, double *error) {
    gfold_status status = GFOLD_OK;
    searched_scene run = {.sky = plain_scene()};
    gfold_image_data *data = NULL;
    gfold_problem *problem = NULL;
    gfold_run_options options;
    gfold_run_options_init(&options, sizeof options);
    options.on_task = judge_task;
    options.user = &run;
    observe(&run.sky, 0.5);
    memset(run.sky.base, 0, sizeof run.sky.base);
    run.start = host_loss(&run.sky, 0);
    run.sky.options.max_evaluations = 8;
    GFOLD_TRY(upload(context, &run.sky, &data));
    GFOLD_TRY(gfold_image_problem_create(data, &run.sky.options, &problem));
    GFOLD_TRY(gfold_search_create(problem, &(gfold_axis){"tsv", "0.01:1:6"}, 1, NULL, &run.search));
    GFOLD_TRY(gfold_search_run(run.search, &problem, 1, &options, NULL));
    *error = run.error;
done:
    gfold_search_destroy(run.search);
    gfold_problem_destroy(problem);
    gfold_image_data_destroy(data);
    return status;
}

// Libraries take other paths at the sizes that people use. Here the FFT is of 1000 x 1000.
static gfold_status check_large_image(gfold_context *context, double *error) {
    const gfold_image_grid grid = {LARGE_SIDE, GRID.cell};
    const int l = 37, m = -90;
    double u[BASELINES], v[BASELINES], re[BASELINES], im[BASELINES];
    for (uint64_t i = 0; i < BASELINES; i++) {
        u[i] = (gfold_check_noise(2 * i) - 0.5) / (grid.cell * GFOLD_ARCSEC);
        v[i] = (gfold_check_noise(2 * i + 1) - 0.5) / (grid.cell * GFOLD_ARCSEC);
    }
    gfold_status status = GFOLD_OK;
    gfold_predictor *predictor = NULL;
    float *image = calloc((size_t)LARGE_SIDE * LARGE_SIDE, sizeof *image);
    GFOLD_TRY(image != NULL ? GFOLD_OK : JOB_NO_MEMORY);
    image[(LARGE_SIDE / 2 + m) * LARGE_SIDE + LARGE_SIDE / 2 + l] = (float)(1 / (grid.cell * grid.cell));
    GFOLD_TRY(gfold_predictor_create(context, grid, &predictor));
    GFOLD_TRY(gfold_predictor_set_image(predictor, image));
    GFOLD_TRY(gfold_predictor_run(predictor, BASELINES, u, v, re, im));
    for (size_t i = 0; i < BASELINES; i++) {
        const double phase = -TURN * (u[i] * l + v[i] * m) * grid.cell * GFOLD_ARCSEC;
        *error = gfold_check_worst(*error, hypot(re[i] - cos(phase), im[i] - sin(phase)));
    }
done:
    gfold_predictor_destroy(predictor);
    free(image);
    return status;
}

const gfold_device_check gfold_image_checks[] = {
    {"FFT and gridded likelihood", 1e-4, check_gridded}, {"regularizers", 1e-4, check_regularizers},
    {"smoothing and masks", 1e-4, check_layers},         {"non-uniform FFT", 1e-4, check_exact},
    {"a large image", 1e-4, check_large_image},          {"bounded solver", 1e-4, check_solver},
    {"many fits at once", 1e-4, check_search},           {NULL, 0, NULL}};
