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
    bool radial_profile, restore, moments;
    int refits;
    double moment_threshold;
} product_options;

const gfold_option_table *gfold_job_image_product_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "beam", product_options, beam), .choices = "FWHM[,MINOR,DEGREES]|auto",
         .help = "also write the image convolved with this Gaussian; auto is the residual image's beam"},
        {GFOLD_OPTION(FLAG, "restore", product_options, restore),
         .help = "also write the convolved image plus the residual image, in Jy/beam"},
        {GFOLD_OPTION(INT, "uncertainty", product_options, refits), .maximum = 10000,
         .help = "also write each pixel's standard deviation over so many refits, with the noise redrawn"},
        {GFOLD_OPTION(FLAG, "moments", product_options, moments),
         .help = "also write a cube's three moment maps and its spectrum"},
        {GFOLD_OPTION(REAL, "moment-threshold", product_options, moment_threshold), .initial = "3",
         .maximum = 1e6, .choices = "SIGMAS",
         .help = "those maps count a pixel where the convolved image is this far above the noise"},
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
        gfold_job_next_item(&list, items[count++]);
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

gfold_status gfold_job_image_check_product_options(gfold_job *job, int *refits) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    *refits = options->refits;
    if (options->refits == 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--uncertainty needs at least 2 refits; 30 give the errors to 13%%");
    }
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
    GFOLD_CHECK(gfold_job_claim_output(job, options->restore ? "restored.fits restored.png" : ""));
    GFOLD_CHECK(gfold_job_claim_output(job, options->refits > 0 ? "uncertainty.fits uncertainty.png" : ""));
    GFOLD_CHECK(gfold_job_claim_output(job, options->moments ? IMAGE_MOMENT_RESULTS : ""));
    const gfold_image_options *model = gfold_job_values(job, gfold_image_option_table());
    GFOLD_CHECK(
        gfold_job_claim_output(job, model->selfcal != GFOLD_SELFCAL_NONE ? "gains.csv gains.png" : ""));
    return gfold_job_claim_output(job, options->beam[0] != '\0' ? "convolved.fits convolved.png" : "");
}

gfold_status gfold_job_image_claim_data_results(gfold_job *job, const gfold_image_state *state) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    GFOLD_CHECK(options->moments ? gfold_job_image_check_velocities(&state->input) : GFOLD_OK);
    GFOLD_CHECK(gfold_job_claim_output(job, state->input.planes > 1 ? "channels.csv" : ""));
    return gfold_job_claim_output(job,
                                  state->input.beams.count > 1 ? "sensitivity.fits sensitivity.png" : "");
}

gfold_status gfold_job_image_write_cube(gfold_job *job, const image_input *input, const char *name,
                                        const char *title, gfold_sky_image image, bool diverging) {
    const size_t count = (size_t)image.planes * input->pixels;
    float *blanked = NULL;
    GFOLD_CHECK(input->beams.count > 1 ? JOB_NEW(blanked, count) : GFOLD_OK);
    for (size_t i = 0; blanked != NULL && i < count; i++) {
        blanked[i] = image_is_blank(&input->beams, i) ? NAN : image.pixels[i];
    }
    image.pixels = blanked != NULL ? blanked : image.pixels;
    const gfold_status status = gfold_job_image_write_product(
        job, &(image_product){name, title, image, input->info->frame, diverging});
    free(blanked);
    return status;
}

// `apparent` is the sky as the antennas see it.
static gfold_status judge_fit(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                              const float *apparent, double *chi2) {
    const image_input *input = &state->input;
    const gfold_sky_image image = gfold_job_image_apparent_cube(input, apparent);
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
    status = status == GFOLD_OK && state->gain_count > 0
                 ? gfold_job_image_judge_gains(job, context, state, apparent)
                 : status;
    // A limit that sufficed for the fit must not cost the user its result.
    if (status == GFOLD_ERROR_DEVICE_MEMORY || status == GFOLD_ERROR_HOST_MEMORY) {
        gfold_warn(gfold_job_observer(job), "not-judged", "the fit was not checked against the data: %s",
                   gfold_last_error());
        status = GFOLD_OK;
    }
    GFOLD_TRY(status);
    *chi2 = misfit.chi2;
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

// A mosaic's noise rises towards its edge, so each pixel counts as if it had the noise of the best.
static double root_mean_square(const image_input *input, const image_dirty_cube *residual) {
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < input->planes * input->pixels; i++) {
        const double value =
            residual->pixels[i] * (input->beams.count > 1 ? residual->sensitivity[i % input->pixels] : 1.0);
        sum += isnan(value) ? 0 : value * value;
        count += !isnan(value);
    }
    return sqrt(sum / count);
}

// Also judges the fit, and gives its χ²/2N.
static gfold_status write_residual(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                                   const float *cube, image_dirty_cube *residual, double *chi2) {
    const image_input *input = &state->input;
    gfold_status status = GFOLD_OK;
    float *attenuated = NULL;
    GFOLD_TRY(gfold_job_image_apply_beams(&input->beams, input->planes, cube, &attenuated));
    const float *apparent = attenuated != NULL ? attenuated : cube;
    GFOLD_TRY(judge_fit(job, context, state, apparent, chi2));
    GFOLD_TRY(gfold_job_image_dirty_cube_make(job, context, input, apparent, false, residual));
    if (state->options->likelihood == GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_TRY(gfold_job_image_draw_amplitudes(job, input->cells, residual->brightest, residual->imager,
                                                  apparent + (size_t)residual->brightest * input->pixels));
    }
    // What comes next gets the device's memory to itself.
    gfold_imager_destroy(residual->imager);
    residual->imager = NULL;
    GFOLD_TRY(gfold_job_image_write_cube(job, input, "residual", "residual image", residual->image, true));
    GFOLD_TRY(gfold_job_image_write_sensitivity(job, input, residual));
    GFOLD_TRY(gfold_job_summarise(job, "{s:o, s:o, s:o}", "residual_rms",
                                  gfold_json_real(root_mean_square(input, residual)), "noise",
                                  gfold_json_real(residual->channels[residual->brightest].noise), "beam",
                                  gfold_job_image_describe_beam(residual->image.beam)));
done:
    free(attenuated);
    return status;
}

// What turns a plane of the residual image, or its noise, into Jy/beam.
static double to_jy_per_beam(const image_dirty_cube *residual, size_t plane) {
    return residual->image.unit == GFOLD_JY_PER_BEAM ? 1 : gfold_beam_area(residual->channels[plane].beam);
}

static gfold_status write_moments(gfold_job *job, const image_input *input, const float *cube,
                                  const gfold_sky_image *convolved, const image_dirty_cube *residual,
                                  const double *flux_errors) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    bool *significant = NULL;
    GFOLD_CHECK(JOB_NEW(significant, input->planes * input->pixels));
    for (size_t i = 0; i < input->planes * input->pixels; i++) {
        const size_t plane = i / input->pixels;
        const double sensitivity =
            residual->sensitivity != NULL ? residual->sensitivity[i % input->pixels] : 1;
        significant[i] =
            sensitivity * fabsf(convolved->pixels[i]) >=
            options->moment_threshold * residual->channels[plane].noise * to_jy_per_beam(residual, plane);
    }
    const gfold_status status = gfold_job_image_write_moments(job, input, cube, significant, flux_errors);
    free(significant);
    return status;
}

// Adds to the convolved pixels.
static gfold_status write_restored(gfold_job *job, const gfold_image_state *state, gfold_sky_image convolved,
                                   float *pixels, image_dirty_cube *residual) {
    const image_input *input = &state->input;
    const double ratio = gfold_beam_area(convolved.beam) / gfold_beam_area(residual->image.beam);
    if (fabs(log(ratio)) > log(1.25)) {
        gfold_log(
            gfold_job_observer(job), GFOLD_LOG_NOTE,
            "--beam has %.2g times the area of the residual image's beam, so the residuals in restored.fits "
            "are on another scale; --robust and --taper change their beam",
            ratio);
    }
    gfold_job_image_dirty_cube_correct(input, residual);
    for (size_t i = 0; i < input->planes * input->pixels; i++) {
        pixels[i] += (float)(to_jy_per_beam(residual, i / input->pixels) * residual->pixels[i]);
    }
    return gfold_job_image_write_cube(job, input, "restored", "restored image", convolved,
                                      state->options->is_signed);
}

// Whatever needs the image convolved with a beam.
static gfold_status write_convolved(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                                    const float *cube, image_dirty_cube *residual,
                                    const double *flux_errors) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    const image_input *input = &state->input;
    const char *beam = options->beam[0] != '\0' ? options->beam : "auto";
    gfold_status status = GFOLD_OK;
    float *pixels = NULL;
    GFOLD_TRY(JOB_NEW(pixels, input->planes * input->pixels));
    gfold_sky_image convolved = gfold_job_image_input_cube(input, pixels, GFOLD_JY_PER_BEAM);
    convolved.beam = residual->image.beam;
    GFOLD_TRY(parse_beam(beam, &convolved.beam));
    if (strcmp(beam, "auto") == 0) {
        gfold_job_image_warn_of_fitted_beam(job, input->grid, convolved.beam);
    }
    gfold_job_image_warn_of_restoring_beam(job, input->grid, convolved.beam);
    GFOLD_TRY(gfold_image_convolve(context, input->grid, convolved.planes, cube, convolved.beam, pixels));
    if (options->beam[0] != '\0') {
        GFOLD_TRY(gfold_job_image_write_cube(job, input, "convolved", "fitted image, convolved", convolved,
                                             state->options->is_signed));
    }
    GFOLD_TRY(options->moments ? write_moments(job, input, cube, &convolved, residual, flux_errors)
                               : GFOLD_OK);
    GFOLD_TRY(options->restore ? write_restored(job, state, convolved, pixels, residual) : GFOLD_OK);
done:
    free(pixels);
    return status;
}

gfold_status gfold_job_image_write_products(gfold_job *job, gfold_context *context, gfold_image_state *state,
                                            const float *cube) {
    const product_options *options = gfold_job_values(job, gfold_job_image_product_table());
    const image_input *input = &state->input;
    gfold_status status = GFOLD_OK;
    image_dirty_cube residual = {0};
    double *flux_errors = NULL;
    double chi2 = NAN;
    GFOLD_TRY(gfold_job_image_write_cube(job, input, "image", "fitted image",
                                         gfold_job_image_input_cube(input, cube, GFOLD_JY_PER_ARCSEC2),
                                         state->options->is_signed));
    GFOLD_TRY(wants_profile(job) ? gfold_job_image_write_profile(job, input, cube) : GFOLD_OK);
    GFOLD_TRY(state->gain_count > 0 ? gfold_job_image_apply_gains(job, state) : GFOLD_OK);
    GFOLD_TRY(write_residual(job, context, state, cube, &residual, &chi2));
    if (state->refits > 0) {
        GFOLD_TRY(JOB_NEW(flux_errors, input->planes));
        GFOLD_TRY(gfold_job_image_write_uncertainty(job, state, cube, chi2, flux_errors));
    }
    if (options->beam[0] != '\0' || options->restore || options->moments) {
        GFOLD_TRY(write_convolved(job, context, state, cube, &residual, flux_errors));
    }
done:
    free(flux_errors);
    gfold_job_image_dirty_cube_release(&residual);
    return status;
}
