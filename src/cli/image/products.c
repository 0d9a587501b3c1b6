// The fitted image, and what is made from it.
#include "cli/image/diagnosis.h"
#include "cli/image/dirty_cube.h"
#include "cli/image/doubts.h"
#include "cli/image/job.h"
#include "cli/image/pictures.h"
#include "cli/image/residuals.h"

#include <math.h>
#include <string.h>

typedef struct product_options {
    size_t size;
    char beam[128];
    bool radial_profile;
} product_options;

const gfold_option_table *image_product_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "beam", product_options, beam), .choices = "FWHM[,MINOR,DEGREES]|auto",
         .help = "also write the image convolved with this Gaussian; auto is the residual image's beam"},
        {GFOLD_OPTION(FLAG, "radial-profile", product_options, radial_profile),
         .help = "also write a radial profile, as any option of that group does"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(product_options, options);
    return &table;
}

// Leaves the beam as it is for "auto".
static gfold_status parse_beam(const char *text, gfold_beam *beam) {
    if (strcmp(text, "auto") == 0) {
        return GFOLD_OK;
    }
    char items[3][64] = {"", "", "0"};
    const char *list = text;
    size_t count = 0;
    while (list != NULL && count < 3) {
        image_next_item(&list, items[count++]);
    }
    GFOLD_CHECK(image_parse_angle("beam", items[0], &beam->major));
    GFOLD_CHECK(image_parse_angle("beam", items[count > 1], &beam->minor));
    if (list != NULL || beam->minor > beam->major || !gfold_parse_real(items[2], &beam->angle) ||
        !isfinite(beam->angle)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "--beam takes a FWHM, or the major and minor FWHM and a position angle in degrees, such as "
            "0.3,0.2,45; not '%s'",
            text);
    }
    return GFOLD_OK;
}

gfold_status image_check_product_options(cli_run *run) {
    const product_options *options = cli_options(run, image_product_table());
    return options->beam[0] == '\0' ? GFOLD_OK : parse_beam(options->beam, &(gfold_beam){0});
}

static bool wants_profile(cli_run *run) {
    const product_options *options = cli_options(run, image_product_table());
    const gfold_option_table *geometry = gfold_disk_geometry_table();
    bool wanted = options->radial_profile;
    for (size_t i = 0; i < geometry->count; i++) {
        wanted |= cli_given(run, geometry->options[i].name);
    }
    return wanted;
}

gfold_status image_claim_results(cli_run *run) {
    const product_options *options = cli_options(run, image_product_table());
    GFOLD_CHECK(cli_claim_output(
        run, "image.fits image.png residual.fits residual.png history.csv coverage.png amplitude.png"));
    GFOLD_CHECK(cli_claim_output(run, wants_profile(run) ? "profile.csv profile.png" : ""));
    return cli_claim_output(run, options->beam[0] != '\0' ? "convolved.fits convolved.png" : "");
}

static gfold_status write_cube(cli_run *run, const image_input *input, const char *name, const char *title,
                               gfold_sky_image image) {
    return image_write_product(run, &(image_product){name, title, image, input->info->frame,
                                                     .diverging = strcmp(name, "residual") == 0});
}

static gfold_status judge_fit(cli_run *run, gfold_context *context, const image_job *job,
                              const float *apparent) {
    const image_input *input = &job->input;
    const gfold_sky_image image = image_input_cube(input, apparent, GFOLD_JY_PER_ARCSEC2);
    gfold_status status = GFOLD_OK;
    image_amplitudes *amplitudes = NULL;
    image_misfit misfit;
    if (job->options->likelihood != GFOLD_LIKELIHOOD_GRIDDED && cli_wants_plots(run)) {
        GFOLD_TRY(image_amplitudes_create(image_sample_count(input->observation), &amplitudes));
    }
    status = image_measure_misfit(run, context, input->observation, &image, amplitudes, &misfit);
    status =
        status == GFOLD_OK ? image_diagnose(run, context, input, job->options, apparent, &misfit) : status;
    // A limit that sufficed for the fit must not cost the user its result.
    if (status == GFOLD_ERROR_DEVICE_MEMORY || status == GFOLD_ERROR_HOST_MEMORY) {
        gfold_warn(cli_observer(run), "not-judged", "the fit was not checked against the data: %s",
                   gfold_last_error());
        status = GFOLD_OK;
    }
    GFOLD_TRY(status);
    if (isfinite(misfit.chi2)) {
        GFOLD_TRY(amplitudes != NULL ? image_amplitudes_draw(run, amplitudes) : GFOLD_OK);
        cli_result(run, "χ²/2N is %.4g over %llu visibilities", misfit.chi2,
                   (unsigned long long)input->info->summary->visibilities);
    }
    GFOLD_TRY(cli_summarise(run, "{s:o}", "chi2", cli_json_real(misfit.chi2)));
done:
    free(amplitudes);
    return status;
}

static double root_mean_square(const float *pixels, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)pixels[i] * pixels[i];
    }
    return sqrt(sum / (double)count);
}

// `apparent` is the sky as the antennas see it. Gives the beam of the residual image.
static gfold_status write_residual(cli_run *run, gfold_context *context, const image_job *job,
                                   const float *apparent, gfold_beam *beam) {
    const image_input *input = &job->input;
    gfold_status status = GFOLD_OK;
    image_dirty_cube residual = {0};
    GFOLD_TRY(judge_fit(run, context, job, apparent));
    GFOLD_TRY(image_dirty_cube_make(run, context, input, apparent, false, &residual));
    if (job->options->likelihood == GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_TRY(image_draw_amplitudes(run, input->cells, residual.brightest, residual.imager,
                                        apparent + (size_t)residual.brightest * input->pixels));
    }
    *beam = residual.image.beam;
    GFOLD_TRY(write_cube(run, input, "residual", "residual image", residual.image));
    GFOLD_TRY(cli_summarise(run, "{s:o, s:o, s:o}", "residual_rms",
                            cli_json_real(root_mean_square(residual.pixels, input->planes * input->pixels)),
                            "noise", cli_json_real(residual.channels[residual.brightest].noise), "beam",
                            image_describe_beam(*beam)));
done:
    image_dirty_cube_release(&residual);
    return status;
}

static gfold_status write_apparent_residual(cli_run *run, gfold_context *context, const image_job *job,
                                            const float *cube, gfold_beam *beam) {
    if (job->options->primary_beam == GFOLD_PRIMARY_BEAM_NONE) {
        return write_residual(run, context, job, cube, beam);
    }
    const size_t count = job->input.planes * job->input.pixels;
    gfold_status status = GFOLD_OK;
    float *apparent = NULL;
    GFOLD_TRY(CLI_NEW(apparent, count));
    memcpy(apparent, cube, count * sizeof *cube);
    GFOLD_TRY(image_apply_primary_beam(job->options, job->input.grid, job->input.planes, apparent));
    GFOLD_TRY(write_residual(run, context, job, apparent, beam));
done:
    free(apparent);
    return status;
}

gfold_status image_write_products(cli_run *run, gfold_context *context, const image_job *job, float *cube) {
    const product_options *options = cli_options(run, image_product_table());
    const image_input *input = &job->input;
    GFOLD_CHECK(
        write_cube(run, input, "image", "fitted image", image_input_cube(input, cube, GFOLD_JY_PER_ARCSEC2)));
    if (wants_profile(run)) {
        GFOLD_CHECK(image_write_profile(run, input, cube));
    }
    gfold_sky_image convolved = image_input_cube(input, cube, GFOLD_JY_PER_BEAM);
    GFOLD_CHECK(write_apparent_residual(run, context, job, cube, &convolved.beam));
    if (options->beam[0] == '\0') {
        return GFOLD_OK;
    }
    GFOLD_CHECK(parse_beam(options->beam, &convolved.beam));
    if (strcmp(options->beam, "auto") == 0) {
        image_doubt_fitted_beam(run, input->grid, convolved.beam);
    }
    image_doubt_restoring_beam(run, input->grid, convolved.beam);
    GFOLD_CHECK(gfold_image_convolve(context, input->grid, convolved.planes, cube, convolved.beam, cube));
    return write_cube(run, input, "convolved", "fitted image, convolved", convolved);
}
