// The fitted image, and what is made from it.
#include "workflow/image/checks/diagnosis.h"
#include "workflow/image/checks/warnings.h"
#include "workflow/image/fit/workload.h"
#include "workflow/image/products/dirty_cube.h"
#include "workflow/image/products/pictures.h"
#include "workflow/image/products/residuals.h"

#include <math.h>
#include <string.h>

typedef struct product_options {
    size_t size;
    char beam[128];
    bool radial_profile;
} product_options;

const gfold_option_table *gfold_job_image_product_table(void) {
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
        gfold_job_image_next_item(&list, items[count++]);
    }
    GFOLD_CHECK(gfold_job_image_parse_angle("beam", items[0], &beam->major));
    GFOLD_CHECK(gfold_job_image_parse_angle("beam", items[count > 1], &beam->minor));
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

gfold_status gfold_job_image_check_product_options(gfold_job *job) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    return options->beam[0] == '\0' ? GFOLD_OK : parse_beam(options->beam, &(gfold_beam){0});
}

static bool wants_profile(gfold_job *job) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    const gfold_option_table *geometry = gfold_disk_geometry_table();
    bool wanted = options->radial_profile;
    for (size_t i = 0; i < geometry->count; i++) {
        wanted |= gfold_job_given(job, geometry->options[i].name);
    }
    return wanted;
}

gfold_status gfold_job_image_claim_results(gfold_job *job) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    GFOLD_CHECK(gfold_job_claim_output(
        job, "image.fits image.png residual.fits residual.png history.csv coverage.png amplitude.png"));
    GFOLD_CHECK(gfold_job_claim_output(job, wants_profile(job) ? "profile.csv profile.png" : ""));
    return gfold_job_claim_output(job, options->beam[0] != '\0' ? "convolved.fits convolved.png" : "");
}

static gfold_status write_cube(gfold_job *job, const image_input *input, const char *name, const char *title,
                               gfold_sky_image image) {
    return gfold_job_image_write_product(job, &(image_product){name, title, image, input->info->frame,
                                                               .diverging = strcmp(name, "residual") == 0});
}

static gfold_status judge_fit(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                              const float *apparent) {
    const image_input *input = &state->input;
    const gfold_sky_image image = gfold_job_image_input_cube(input, apparent, GFOLD_JY_PER_ARCSEC2);
    gfold_status status = GFOLD_OK;
    image_amplitudes *amplitudes = NULL;
    image_misfit misfit;
    if (state->options->likelihood != GFOLD_LIKELIHOOD_GRIDDED && gfold_job_wants_plots(job)) {
        GFOLD_TRY(
            gfold_job_image_amplitudes_create(gfold_job_image_sample_count(input->observation), &amplitudes));
    }
    status = gfold_job_image_measure_misfit(job, context, input->observation, &image, amplitudes, &misfit);
    status = status == GFOLD_OK
                 ? gfold_job_image_diagnose(job, context, input, state->options, apparent, &misfit)
                 : status;
    // A limit that sufficed for the fit must not cost the user its result.
    if (status == GFOLD_ERROR_DEVICE_MEMORY || status == GFOLD_ERROR_HOST_MEMORY) {
        gfold_warn(gfold_job_observer(job), "not-judged", "the fit was not checked against the data: %s",
                   gfold_last_error());
        status = GFOLD_OK;
    }
    GFOLD_TRY(status);
    if (isfinite(misfit.chi2)) {
        GFOLD_TRY(amplitudes != NULL ? gfold_job_image_amplitudes_draw(job, amplitudes) : GFOLD_OK);
        gfold_job_report(job, "χ²/2N is %.4g over %llu visibilities", misfit.chi2,
                         (unsigned long long)input->info->summary->visibilities);
    }
    GFOLD_TRY(gfold_job_summarise(job, "{s:o}", "chi2", gfold_json_real(misfit.chi2)));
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
static gfold_status write_residual(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                                   const float *apparent, gfold_beam *beam) {
    const image_input *input = &state->input;
    gfold_status status = GFOLD_OK;
    image_dirty_cube residual = {0};
    GFOLD_TRY(judge_fit(job, context, state, apparent));
    GFOLD_TRY(gfold_job_image_dirty_cube_make(job, context, input, apparent, false, &residual));
    if (state->options->likelihood == GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_TRY(gfold_job_image_draw_amplitudes(job, input->cells, residual.brightest, residual.imager,
                                                  apparent + (size_t)residual.brightest * input->pixels));
    }
    *beam = residual.image.beam;
    GFOLD_TRY(write_cube(job, input, "residual", "residual image", residual.image));
    GFOLD_TRY(
        gfold_job_summarise(job, "{s:o, s:o, s:o}", "residual_rms",
                            gfold_json_real(root_mean_square(residual.pixels, input->planes * input->pixels)),
                            "noise", gfold_json_real(residual.channels[residual.brightest].noise), "beam",
                            gfold_job_image_describe_beam(*beam)));
done:
    gfold_job_image_dirty_cube_release(&residual);
    return status;
}

static gfold_status write_apparent_residual(gfold_job *job, gfold_context *context,
                                            const gfold_image_state *state, const float *cube,
                                            gfold_beam *beam) {
    if (state->options->primary_beam == GFOLD_PRIMARY_BEAM_NONE) {
        return write_residual(job, context, state, cube, beam);
    }
    const size_t count = state->input.planes * state->input.pixels;
    gfold_status status = GFOLD_OK;
    float *apparent = NULL;
    GFOLD_TRY(JOB_NEW(apparent, count));
    memcpy(apparent, cube, count * sizeof *cube);
    GFOLD_TRY(
        gfold_job_image_apply_primary_beam(state->options, state->input.grid, state->input.planes, apparent));
    GFOLD_TRY(write_residual(job, context, state, apparent, beam));
done:
    free(apparent);
    return status;
}

gfold_status gfold_job_image_write_products(gfold_job *job, gfold_context *context,
                                            const gfold_image_state *state, float *cube) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    const image_input *input = &state->input;
    GFOLD_CHECK(write_cube(job, input, "image", "fitted image",
                           gfold_job_image_input_cube(input, cube, GFOLD_JY_PER_ARCSEC2)));
    if (wants_profile(job)) {
        GFOLD_CHECK(gfold_job_image_write_profile(job, input, cube));
    }
    gfold_sky_image convolved = gfold_job_image_input_cube(input, cube, GFOLD_JY_PER_BEAM);
    GFOLD_CHECK(write_apparent_residual(job, context, state, cube, &convolved.beam));
    if (options->beam[0] == '\0') {
        return GFOLD_OK;
    }
    GFOLD_CHECK(parse_beam(options->beam, &convolved.beam));
    if (strcmp(options->beam, "auto") == 0) {
        gfold_job_image_warn_of_fitted_beam(job, input->grid, convolved.beam);
    }
    gfold_job_image_warn_of_restoring_beam(job, input->grid, convolved.beam);
    GFOLD_CHECK(gfold_image_convolve(context, input->grid, convolved.planes, cube, convolved.beam, cube));
    return write_cube(job, input, "convolved", "fitted image, convolved", convolved);
}
