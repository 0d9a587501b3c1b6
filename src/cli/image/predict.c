#include "cli/commands.h"
#include "cli/image/input.h"
#include "cli/image/pictures.h"
#include "cli/image/residuals.h"

#include <math.h>

// The rows of the model's table that describe the primary beam, so that they mean what they do in a fit.
static const gfold_option_table *beam_table(void) {
    static gfold_option options[2];
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_image_options, options);
    options[0] = *gfold_option_find(gfold_image_option_table(), "primary-beam");
    options[1] = *gfold_option_find(gfold_image_option_table(), "primary-beam-fwhm");
    return &table;
}

static gfold_status read_image(cli_run *run, const gfold_sky_frame *frame, gfold_sky_image **image) {
    const char *path = cli_operand(run, 0);
    gfold_image_grid given = {0};
    GFOLD_CHECK(image_given_grid(run, &given));
    GFOLD_CHECK(image_read_brightness(run, path, given.cell, frame, image));
    const gfold_image_options *chosen = cli_options(run, beam_table());
    gfold_image_options options;
    gfold_image_options_init(&options, sizeof options);
    options.primary_beam = chosen->primary_beam;
    options.primary_beam_fwhm = chosen->primary_beam_fwhm;
    return image_apply_primary_beam(&options, (*image)->grid, (size_t)(*image)->planes,
                                    (float *)(*image)->pixels);
}

static gfold_status check_planes(cli_run *run, const gfold_sky_image *image,
                                 const gfold_observation_info *info) {
    if (image->planes != 1 && image->planes != info->planes) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has %d planes but the visibilities have %d; match them with --spectral cube and --channels",
            cli_operand(run, 0), image->planes, info->planes);
    }
    if (2 * info->summary->max_baseline * image->grid.cell * GFOLD_ARCSEC > 1) {
        gfold_warn(cli_observer(run), "coarse-pixels",
                   "the longest baselines resolve the image's pixels of %g arcsec, which are taken as points",
                   image->grid.cell);
    }
    return GFOLD_OK;
}

static gfold_status draw_amplitudes(cli_run *run, const image_residuals *made) {
    image_amplitudes *amplitudes = NULL;
    GFOLD_CHECK(image_amplitudes_create(made->residual.count, &amplitudes));
    image_amplitudes_add(amplitudes, &made->model, &made->residual);
    const gfold_status status = image_amplitudes_draw(run, amplitudes);
    free(amplitudes);
    return status;
}

static gfold_status write_results(cli_run *run, const gfold_observation_info *info,
                                  const image_residuals *made) {
    const char *path = NULL;
    GFOLD_CHECK(cli_output(run, "model.npz", &path));
    GFOLD_CHECK(gfold_visibilities_write(path, &made->model, info->planes, info->frame));
    GFOLD_CHECK(cli_output(run, "residual.npz", &path));
    GFOLD_CHECK(gfold_visibilities_write(path, &made->residual, info->planes, info->frame));
    GFOLD_CHECK(draw_amplitudes(run, made));
    const gfold_visibilities *left = &made->residual;
    double chi_squared = 0;
    for (size_t i = 0; i < left->count; i++) {
        chi_squared += left->weight[i] > 0
                           ? left->weight[i] * (left->re[i] * left->re[i] + left->im[i] * left->im[i])
                           : 0;
    }
    const double score = chi_squared / (2 * (double)info->summary->visibilities);
    cli_result(run, "χ²/2N is %.6g over %llu visibilities", score,
               (unsigned long long)info->summary->visibilities);
    return cli_summarise(run, "{s:o, s:o}", "loss", cli_json_real(score), "chi2", cli_json_real(score));
}

static gfold_status run_predict(cli_run *run) {
    if (cli_operand_count(run) < 2) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "image predict needs a FITS image and then visibility files");
    }
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    gfold_sky_image *image = NULL;
    gfold_observation *observation = NULL;
    image_residuals residuals = {0};
    GFOLD_TRY(cli_context(run, &context));
    GFOLD_TRY(cli_claim_output(run, "model.npz residual.npz amplitude.png"));
    cli_enter(run, CLI_PHASE_READ);
    GFOLD_TRY(image_open(run, 1, &observation));
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    GFOLD_TRY(read_image(run, info->frame, &image));
    GFOLD_TRY(check_planes(run, image, info));
    GFOLD_TRY(gfold_observation_check_scatter(observation, image->grid, cli_observer(run)));
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_TRY(image_residuals_compute(run, context, observation, image, &residuals));
    GFOLD_TRY(image_summarise_observation(run, observation));
    GFOLD_TRY(write_results(run, info, &residuals));
done:
    image_residuals_release(&residuals);
    gfold_observation_destroy(observation);
    gfold_fits_free(image);
    return status;
}

const cli_command cli_image_predict_command = {
    .name = "image predict",
    .summary = "compute an image's model and residual visibilities",
    .description =
        "Transforms a FITS image or cube to the baselines of the visibility files. Writes model.npz "
        "and residual.npz (data minus model), in MPoL's layout and sign and in the input's order. "
        "--cell gives the pixel size of an image that has no coordinates.",
    .operands = "IMAGE VIS...",
    .example = "image predict fit/image.fits disk.uvfits --out predicted",
    .traits = CLI_USES_DEVICE | CLI_WRITES,
    .groups = {{"Primary beam", beam_table, NULL},
               {"Image", image_grid_table, "npix|grid-rule"},
               IMAGE_READING_GROUPS},
    .defaults = image_defaults,
    .run = run_predict,
};
