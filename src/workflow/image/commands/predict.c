#include "workflow/image/fit/input.h"
#include "workflow/image/products/pictures.h"
#include "workflow/image/products/residuals.h"
#include "workflow/job/commands.h"

#include <math.h>
#include <string.h>

static gfold_status read_image(gfold_job *job, const gfold_sky_frame *frame, gfold_sky_image **image) {
    gfold_image_grid given = {0};
    GFOLD_CHECK(gfold_job_image_given_grid(job, &given));
    return gfold_job_image_read_brightness(job, gfold_job_operand(job, 0), given.cell, frame, image);
}

// Through the primary beams, if there are any. The samples' channels are then the observation's planes again.
static gfold_status predict(gfold_job *job, gfold_context *context, gfold_observation *observation,
                            const gfold_sky_image *image, image_beams *beams, image_residuals *residuals) {
    const size_t planes = (size_t)gfold_observation_get_info(observation)->planes;
    gfold_status status = GFOLD_OK;
    gfold_sky_image seen = *image;
    float *repeated = NULL;
    float *apparent = NULL;
    GFOLD_TRY(gfold_job_image_draw_beams(image->grid, image->east, image->north, beams));
    // One plane serves all channels, but not all pointings.
    if (beams->count > 1 && (size_t)image->planes < planes) {
        GFOLD_TRY(JOB_NEW(repeated, planes * beams->pixels));
        for (size_t plane = 0; plane < planes; plane++) {
            memcpy(repeated + plane * beams->pixels, image->pixels, beams->pixels * sizeof *repeated);
        }
        seen.planes = (int)planes;
        seen.pixels = repeated;
    }
    GFOLD_TRY(gfold_job_image_apply_beams(beams, (size_t)seen.planes, seen.pixels, &apparent));
    seen.planes *= (int)beams->count;
    seen.pixels = apparent != NULL ? apparent : seen.pixels;
    GFOLD_TRY(gfold_job_image_residuals_compute(job, context, observation, &seen, residuals));
    for (size_t i = 0; i < residuals->residual.count; i++) {
        residuals->numbers[i] /= (uint32_t)beams->count;
    }
done:
    free(repeated);
    free(apparent);
    return status;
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
    image_beams beams = {0};
    image_residuals residuals = {0};
    GFOLD_TRY(gfold_job_context(job, &context));
    GFOLD_TRY(gfold_job_claim_output(job, "model.npz residual.npz amplitude.png"));
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_TRY(gfold_job_image_open(job, 1, &observation));
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    GFOLD_TRY(gfold_job_image_choose_beams(job, observation,
                                           gfold_job_values(job, gfold_job_image_beam_table()), &beams));
    GFOLD_TRY(read_image(job, info->frame, &image));
    GFOLD_TRY(check_planes(job, image, info));
    GFOLD_TRY(gfold_observation_check_scatter(observation, image->grid, gfold_job_observer(job)));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_TRY(predict(job, context, observation, image, &beams, &residuals));
    GFOLD_TRY(gfold_job_image_summarise_observation(job, observation));
    if (beams.count > 1) {
        gfold_log(
            gfold_job_observer(job), GFOLD_LOG_NOTE,
            "the files hold the pointings one after another, and do not keep them apart, so an image of "
            "them is no mosaic");
    }
    GFOLD_TRY(write_results(job, info, &residuals));
done:
    gfold_job_image_residuals_release(&residuals);
    gfold_job_image_release_beams(&beams);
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
    .groups = {{"Primary beam", gfold_job_image_beam_table, NULL},
               {"Image", gfold_job_image_grid_table, "npix|grid-rule"},
               IMAGE_READING_GROUPS},
    .defaults = gfold_job_image_defaults,
    .run = run_predict,
};
