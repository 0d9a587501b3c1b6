#include "workflow/image/fit/input.h"
#include "workflow/image/products/pictures.h"
#include "workflow/image/products/residuals.h"
#include "workflow/job/commands.h"

#include <math.h>
#include <pthread.h>

static gfold_option beam_options[2];

// The rows of the model's table that describe the primary beam, so that they mean what they do in a fit.
static void copy_beam_options(void) {
    beam_options[0] = *gfold_option_find(gfold_image_option_table(), "primary-beam");
    beam_options[1] = *gfold_option_find(gfold_image_option_table(), "primary-beam-fwhm");
}

static const gfold_option_table *beam_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_image_options, beam_options);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, copy_beam_options);
    return &table;
}

static gfold_status read_image(gfold_job *job, const gfold_sky_frame *frame, gfold_sky_image **image) {
    const char *path = gfold_job_operand(job, 0);
    gfold_image_grid given = {0};
    GFOLD_CHECK(gfold_job_image_given_grid(job, &given));
    GFOLD_CHECK(gfold_job_image_read_brightness(job, path, given.cell, frame, image));
    const gfold_image_options *chosen = gfold_job_values(job, beam_table());
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.primary_beam = chosen->primary_beam;
    options.primary_beam_fwhm = chosen->primary_beam_fwhm;
    return gfold_job_image_apply_primary_beam(&options, (*image)->grid, (size_t)(*image)->planes,
                                              (float *)(*image)->pixels);
}

static gfold_status check_planes(gfold_job *job, const gfold_sky_image *image,
                                 const gfold_observation_info *info) {
    if (image->planes != 1 && image->planes != info->planes) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has %d planes but the visibilities have %d; match them with --spectral cube and --channels",
            gfold_job_operand(job, 0), image->planes, info->planes);
    }
    if (2 * info->summary->max_baseline * image->grid.cell * GFOLD_ARCSEC > 1) {
        gfold_warn(gfold_job_observer(job), "coarse-pixels",
                   "the longest baselines resolve the image's pixels of %g arcsec, which are taken as points",
                   image->grid.cell);
    }
    return GFOLD_OK;
}

static gfold_status draw_amplitudes(gfold_job *job, const image_residuals *made) {
    image_amplitudes *amplitudes = NULL;
    GFOLD_CHECK(gfold_job_image_amplitudes_create(made->residual.count, &amplitudes));
    gfold_job_image_amplitudes_add(amplitudes, &made->model, &made->residual);
    const gfold_status status = gfold_job_image_amplitudes_draw(job, amplitudes);
    free(amplitudes);
    return status;
}

static gfold_status write_results(gfold_job *job, const gfold_observation_info *info,
                                  const image_residuals *made) {
    const char *path = NULL;
    GFOLD_CHECK(gfold_job_output(job, "model.npz", &path));
    GFOLD_CHECK(gfold_visibilities_write(path, &made->model, info->planes, info->frame));
    GFOLD_CHECK(gfold_job_output(job, "residual.npz", &path));
    GFOLD_CHECK(gfold_visibilities_write(path, &made->residual, info->planes, info->frame));
    GFOLD_CHECK(draw_amplitudes(job, made));
    const gfold_visibilities *left = &made->residual;
    double chi_squared = 0;
    for (size_t i = 0; i < left->count; i++) {
        chi_squared += left->weight[i] > 0
                           ? left->weight[i] * (left->re[i] * left->re[i] + left->im[i] * left->im[i])
                           : 0;
    }
    const double score = chi_squared / (2 * (double)info->summary->visibilities);
    gfold_job_report(job, "χ²/2N is %.6g over %llu visibilities", score,
                     (unsigned long long)info->summary->visibilities);
    return gfold_job_summarise(job, "{s:o, s:o}", "loss", gfold_json_real(score), "chi2",
                               gfold_json_real(score));
}

static gfold_status run_predict(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_sky_image *image = NULL;
    gfold_observation *observation = NULL;
    image_residuals residuals = {0};
    GFOLD_TRY(gfold_job_context(job, &context));
    GFOLD_TRY(gfold_job_claim_output(job, "model.npz residual.npz amplitude.png"));
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_TRY(gfold_job_image_open(job, 1, &observation));
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    GFOLD_TRY(read_image(job, info->frame, &image));
    GFOLD_TRY(check_planes(job, image, info));
    GFOLD_TRY(gfold_observation_check_scatter(observation, image->grid, gfold_job_observer(job)));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_TRY(gfold_job_image_residuals_compute(job, context, observation, image, &residuals));
    GFOLD_TRY(gfold_job_image_summarise_observation(job, observation));
    GFOLD_TRY(write_results(job, info, &residuals));
done:
    gfold_job_image_residuals_release(&residuals);
    gfold_observation_destroy(observation);
    gfold_fits_free(image);
    return status;
}

const gfold_command gfold_image_predict_command = {
    .name = "image predict",
    .summary = "compute an image's model and residual visibilities",
    .description =
        "Transforms a FITS image or cube to the baselines of the visibility files. Writes model.npz "
        "and residual.npz (data minus model), in MPoL's layout and sign and in the input's order. "
        "--cell gives the pixel size of an image that has no coordinates.",
    .operands = "IMAGE VIS...",
    .example = "image predict fit/image.fits disk.uvfits --out predicted",
    .results = "model.npz residual.npz amplitude.png",
    .traits = JOB_USES_DEVICE | JOB_WRITES,
    .groups = {{"Primary beam", beam_table, NULL},
               {"Image", gfold_job_image_grid_table, "npix|grid-rule"},
               IMAGE_READING_GROUPS},
    .defaults = gfold_job_image_defaults,
    .run = run_predict,
};
