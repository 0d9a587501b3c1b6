#include "workflow/image/fit/input.h"
#include "workflow/image/products/pictures.h"
#include "workflow/job/commands.h"

#include <math.h>

// The simulated source is in Lupus, and is seen about the CO 2-1 line.
static const double RA = 240;
static const double DEC = -35;
static const double LINE_FREQUENCY = 230.538e9;
static const double CHANNEL_WIDTH = 125e3;

static const double MOST_SAMPLES = 1e8;
static const double SOURCE_RADIUS = 2; // arcsec, with a margin

static gfold_status observe(gfold_job *job, const gfold_sky_options *options, const gfold_sky_frame *frame) {
    const size_t rows = (size_t)options->visibilities;
    const size_t count = rows * (size_t)options->channels;
    gfold_status status = GFOLD_OK;
    double *values = NULL;
    uint32_t *channels = NULL;
    const char *path = NULL;
    GFOLD_TRY(JOB_NEW(values, 5 * count));
    GFOLD_TRY(JOB_NEW(channels, count));
    double *u = values;
    double *v = u + count;
    double *re = v + count;
    double *im = re + count;
    double *weight = im + count;
    for (size_t i = 0; i < count; i += rows) {
        GFOLD_TRY(gfold_sky_observe_with_progress(options, (int)(i / rows), gfold_job_observer(job), u + i,
                                                  v + i, re + i, im + i));
    }
    for (size_t i = 0; i < count; i++) {
        weight[i] = 1 / (options->noise * options->noise);
        channels[i] = (uint32_t)(i / rows);
    }
    const gfold_visibilities block = {.size = sizeof block, count, u, v, re, im, weight, channels};
    GFOLD_TRY(gfold_job_output(job, "visibilities.npz", &path));
    GFOLD_TRY(gfold_visibilities_write(path, &block, options->channels, frame));
done:
    free(channels);
    free(values);
    return status;
}

static gfold_status draw_truth(gfold_job *job, const gfold_sky_options *options, gfold_image_grid grid,
                               const gfold_sky_frame *frame) {
    const size_t pixels = (size_t)grid.npix * (size_t)grid.npix;
    gfold_status status = GFOLD_OK;
    float *cube = NULL;
    GFOLD_TRY(JOB_NEW(cube, (size_t)options->channels * pixels));
    for (int channel = 0; channel < options->channels; channel++) {
        GFOLD_TRY(gfold_job_check_cancelled(job));
        GFOLD_TRY(gfold_sky_draw(options, channel, grid, cube + (size_t)channel * pixels));
    }
    const gfold_sky_image image = {sizeof image, grid, options->channels, cube, .unit = GFOLD_JY_PER_ARCSEC2};
    GFOLD_TRY(
        gfold_job_image_write_product(job, &(image_product){"truth", "the true sky", image, .frame = frame}));
done:
    free(cube);
    return status;
}

// What is not given suits the array, with a field that holds the source.
static gfold_status choose_grid(gfold_job *job, const gfold_sky_options *options, gfold_image_grid *grid) {
    const double field = 2 * (SOURCE_RADIUS + fmax(fabs(options->east), fabs(options->north)));
    const gfold_visibility_summary array = {.size = sizeof array,
                                            .max_baseline = options->max_baseline,
                                            .short_baseline = 2 / (field * GFOLD_ARCSEC)};
    GFOLD_CHECK(gfold_job_image_given_grid(job, grid));
    return gfold_job_image_choose_grid(job, &array, 0, grid);
}

static gfold_status run_simulate(gfold_job *job) {
    const gfold_sky_options *options = gfold_job_values(job, gfold_sky_option_table());
    const double samples = (double)options->visibilities * options->channels;
    if (samples > MOST_SAMPLES) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--visibilities times --channels is %g, and the limit is %g",
                          samples, MOST_SAMPLES);
    }
    gfold_status status = GFOLD_OK;
    gfold_image_grid grid = {0};
    double *frequency = NULL;
    GFOLD_TRY(gfold_job_claim_output(job, "visibilities.npz truth.fits truth.png"));
    GFOLD_TRY(choose_grid(job, options, &grid));
    GFOLD_TRY(JOB_NEW(frequency, options->channels));
    const int centre = options->channels / 2;
    for (int channel = 0; channel < options->channels; channel++) {
        frequency[channel] = LINE_FREQUENCY + CHANNEL_WIDTH * (channel - centre);
    }
    const gfold_sky_frame frame = {
        .size = sizeof frame, .has_pointing = true, .ra = RA, .dec = DEC, .frequency = frequency};
    GFOLD_TRY(observe(job, options, &frame));
    GFOLD_TRY(draw_truth(job, options, grid, &frame));
    GFOLD_TRY(gfold_job_summarise(job, "{s:I, s:i}", "visibilities", (json_int_t)samples, "channels",
                                  options->channels));
    gfold_job_report(
        job, "%.0f visibilities are in visibilities.npz, and the sky that gave them in truth.fits", samples);
done:
    free(frequency);
    return status;
}

const gfold_command gfold_image_simulate_command = {
    .name = "image simulate",
    .summary = "simulate an observation of a ringed disk",
    .description = "Observes a known sky with 40 antennas for four hours. Writes visibilities.npz, in MPoL's "
                   "layout, and the sky itself as truth.fits and truth.png. It needs no device.",
    .example = "image simulate --visibilities 100000 --out disk",
    .results = "visibilities.npz truth.fits truth.png",
    .traits = JOB_WRITES,
    .groups = {{"Sky and array", gfold_sky_option_table, NULL},
               {"Grid of truth.fits", gfold_job_image_grid_table, "grid-rule"}},
    .run = run_simulate,
};
