// docs/reference/warnings.md explains each test.
#include "workflow/image/checks/diagnosis.h"

#include "workflow/job/workload.h"

#include <math.h>

enum {
    BLOCKS = 8, // along each side, for the floor of an image
    CELLS_TO_JUDGE = 20,
    TEXT_BYTES = 256
};

static const double PI = 3.14159265358979323846;
// A poor χ² is this far above what the noise allows, beyond four of its standard errors.
static const double POOR_RATIO = 1.25;
// A peak in a residual or dirty image is real at this many times the rms.
static const double SIGNIFICANT = 7;
// A residual peak matters at this share of the dirty image's.
static const double NOTABLE_SHARE = 0.05;
// One visibility with this χ² is no noise.
static const double WILD_CHI_SQUARED = 100;
// Radians of phase that the w term may give the flux on average, and the edge of the field.
static const double MOST_W_PHASE = 0.1;
static const double MOST_EDGE_W_PHASE = 1;
// In units of the largest visibility: a floor that is a pedestal, in an image with this much flux.
static const double PEDESTAL_SHARE = 0.25;
static const double UNSEEN_RATIO = 1.2;

// What is known of the planes as the average pointing sees them, summed or at the worst.
typedef struct evidence {
    double flux, floor, largest_amplitude; // Jy
    double dirty_peak;                     // Jy/beam, the mean over the planes
    double negative_peak;                  // the deepest that no positive sky explains, or 0
    size_t negative_plane;
} evidence;

static int ascending(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

// The flux of a plane, and of a uniform one as bright as the median of the blocks round its edge.
static double measure_flux(gfold_image_grid grid, const float *plane, double *floor) {
    double blocks[BLOCKS * BLOCKS] = {0};
    double flux = 0;
    const size_t npix = (size_t)grid.npix;
    for (size_t i = 0; i < npix * npix; i++) {
        blocks[i / npix * BLOCKS / npix * BLOCKS + i % npix * BLOCKS / npix] +=
            plane[i] * grid.cell * grid.cell;
        flux += plane[i] * grid.cell * grid.cell;
    }
    size_t outer = 0;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        blocks[outer] = blocks[i];
        outer += i / BLOCKS % (BLOCKS - 1) == 0 || i % BLOCKS % (BLOCKS - 1) == 0;
    }
    qsort(blocks, outer, sizeof *blocks, ascending);
    *floor = blocks[outer / 2] * BLOCKS * BLOCKS;
    return flux;
}

// The most flux that the data can vouch for.
static double largest_amplitude(const gfold_cells_info *cells, size_t plane) {
    double largest = 0;
    for (size_t cell = cells->channel_start[plane]; cell < cells->channel_start[plane + 1]; cell++) {
        largest = fmax(largest, hypot(cells->re[cell], cells->im[cell]));
    }
    return largest;
}

static double extreme(const float *pixels, size_t count, double sign) {
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        most = fmax(most, sign * pixels[i]);
    }
    return most;
}

// A positive sky's dirty image goes no lower than about its largest visibility times the beam's deepest
// sidelobe.
static gfold_status add_plane(const image_input *input, gfold_imager *imager, const float *cube, size_t plane,
                              bool is_signed, float *scratch, evidence *found) {
    double floor = 0;
    const double flux = measure_flux(input->grid, cube + plane * input->pixels, &floor);
    const double largest = largest_amplitude(gfold_cells_get_info(input->cells), plane);
    float *beam = scratch + input->pixels;
    gfold_dirty_result dirty;
    GFOLD_CHECK(gfold_imager_run(imager, (int)plane, NULL, scratch, beam, &dirty, sizeof dirty));
    const double peak = extreme(scratch, input->pixels, 1);
    const double depth = extreme(scratch, input->pixels, -1);
    const double sidelobes = 1.5 * extreme(beam, input->pixels, -1) * largest;
    const double explained = fmin(fmax(sidelobes, peak / 4), 2 * peak);
    if (depth > explained && depth > SIGNIFICANT * dirty.noise && depth > found->negative_peak) {
        found->negative_peak = depth;
        found->negative_plane = plane / input->beams.count;
    }
    found->flux += fabs(flux) / (double)input->beams.count;
    found->floor += fabs(floor) / (double)input->beams.count;
    found->largest_amplitude += largest / (double)input->beams.count;
    found->dirty_peak +=
        (is_signed ? fmax(peak, depth) : peak) / (double)(input->planes * input->beams.count);
    return GFOLD_OK;
}

static gfold_status gather_evidence(gfold_context *context, const image_input *input, const float *cube,
                                    bool is_signed, evidence *found) {
    gfold_status status = GFOLD_OK;
    gfold_imager *imager = NULL;
    float *scratch = NULL;
    GFOLD_TRY(gfold_job_image_natural_imager(context, input->cells, 0, &imager));
    GFOLD_TRY(JOB_NEW(scratch, 2 * input->pixels));
    for (size_t plane = 0; plane < input->planes * input->beams.count; plane++) {
        GFOLD_TRY(add_plane(input, imager, cube, plane, is_signed, scratch, found));
    }
done:
    free(scratch);
    gfold_imager_destroy(imager);
    return status;
}

static bool stands_out(const image_misfit *misfit, const evidence *found, double residual) {
    return residual > SIGNIFICANT * misfit->beside.rms && residual > NOTABLE_SHARE * found->dirty_peak;
}

// A faint absorber beside a bright source shows only once the source is taken away.
static bool warn_of_negative_sky(gfold_job *job, const image_input *input, const image_misfit *misfit,
                                 const evidence *found) {
    char where[TEXT_BYTES] = "";
    const double depth = -misfit->lowest.value;
    if (found->negative_peak > 0) {
        const int length =
            snprintf(where, sizeof where, "the dirty image falls to %.3g Jy/beam", -found->negative_peak);
        if (input->planes > 1) {
            snprintf(where + length, sizeof where - (size_t)length, " in channel %zu",
                     (size_t)input->info->frame->first_channel + found->negative_plane);
        }
    } else if (stands_out(misfit, found, depth) && depth > 2 * misfit->highest.value) {
        snprintf(where, sizeof where, "the residual image falls to %.3g Jy/beam", -depth);
    } else {
        return false;
    }
    gfold_warn(
        gfold_job_observer(job), "negative-sky",
        "the data ask for negative flux, which this image cannot hold, so its flux is not to be trusted: %s. "
        "If that is absorption, give --signed, or fit data that still has its continuum",
        where);
    return true;
}

// Returns `text`.
static const char *describe_outside(const image_input *input, image_peak peak, char text[TEXT_BYTES]) {
    const double reach = fmax(fabs(peak.east), fabs(peak.north)) + 5 * input->info->summary->resolution;
    const image_angle_unit unit = gfold_job_image_unit_for(reach);
    snprintf(text, TEXT_BYTES,
             "outside the field: at least %.2g Jy/beam near %.3g %s East, %.3g North; widen the field "
             "with --npix %.0f",
             peak.value, peak.east * unit.per_arcsec, unit.name, peak.north * unit.per_arcsec,
             32 * ceil(2 * reach / input->grid.cell / 32));
    return text;
}

// Whatever peaks beyond such a field is a sidelobe, since no pointing sees there.
static bool holds_mosaic(const image_input *input) {
    const double needed = gfold_job_image_mosaic_field(&input->beams);
    return needed > 0 && input->grid.npix * input->grid.cell >= needed;
}

gfold_status gfold_job_image_check_dirty_field(gfold_job *job, gfold_context *context,
                                               const image_input *input) {
    static const float empty[16];
    // The field of the grid, in the fewest pixels.
    const gfold_sky_image sky = {sizeof sky,
                                 {4, input->grid.npix * input->grid.cell / 4},
                                 1,
                                 empty,
                                 GFOLD_JY_PER_ARCSEC2,
                                 {0, 0, 0},
                                 0,
                                 0};
    image_misfit misfit;
    if (holds_mosaic(input)) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_job_image_measure_misfit(job, context, input->observation, &sky, NULL, &misfit));
    if (misfit.outside.value > fmax(misfit.highest.value, SIGNIFICANT * misfit.noise)) {
        char text[TEXT_BYTES];
        gfold_warn(gfold_job_observer(job), "outside-field", "the brightest source is %s",
                   describe_outside(input, misfit.outside, text));
    }
    return GFOLD_OK;
}

// The χ²/2N that the noise in the data would give a perfect image, at one standard error more than measured.
// The source can only add to the scatter of the data, and the image's errors to that of the residuals.
static double noise_chi2(const image_input *input, const image_misfit *misfit) {
    double sum = input->info->intervals != NULL ? NAN : 0; // the files' scatter is from before their gains
    double count = 0;
    for (size_t i = 0; i < input->info->files; i++) {
        const gfold_observed_file *file = gfold_observation_get_file(input->observation, i);
        const gfold_scatter *scatter = file->scatter;
        const double error = scatter->cells >= CELLS_TO_JUDGE ? scatter->noise_scale_error : INFINITY;
        const double ratio = scatter->noise_scale / file->sigma_scale;
        sum += (double)file->visibilities * (isfinite(error) ? ratio * ratio * exp(2 * error) : NAN);
        count += (double)file->visibilities;
    }
    const gfold_scatter *left = &misfit->scatter;
    const double from_residuals =
        left->cells >= CELLS_TO_JUDGE && isfinite(left->noise_scale_error)
            ? left->noise_scale * left->noise_scale * exp(2 * left->noise_scale_error)
            : NAN;
    return fmin(sum / count, from_residuals);
}

static bool has_coarse_pixels(const image_input *input) {
    gfold_image_grid suited = {0};
    const gfold_visibility_summary *summary = input->info->summary;
    return gfold_suggest_grid_for_data(summary, input->grid.npix * input->grid.cell, &suited) == GFOLD_OK &&
           input->grid.cell > 2 * suited.cell;
}

static const char *likely_cause(gfold_job *job, const image_input *input, const gfold_image_options *options,
                                const image_misfit *misfit, bool held_back, bool noise_is_known) {
    if (options->likelihood == GFOLD_LIKELIHOOD_GRIDDED) {
        return "averaging in cells distorts what lies away from the centre, which --likelihood auto avoids, "
               "or the strengths are too high";
    }
    if (options->selfcal == GFOLD_SELFCAL_PHASE && !held_back &&
        misfit->bright_chi2 > 2 * misfit->faint_chi2) {
        return "the amplitudes are uncalibrated, since the errors grow with the signal, which --selfcal "
               "complex "
               "mends; or the gains change within a --solution-interval";
    }
    if (gfold_job_given(job, "cell") && has_coarse_pixels(input)) {
        return held_back
                   ? "the pixels are too coarse for so strong a signal, or the strengths too high; lower "
                     "--cell or leave it out, or lower the strengths"
                   : "the pixels are too coarse for so strong a signal; lower --cell, or leave it out";
    }
    if (held_back && options->penalty_strength > 0 && options->penalty_source[0] != '\0') {
        return "the image is held back from the data; lower --penalty-strength or the other strengths, and "
               "check "
               "any --mask, --smoothing or --total-flux";
    }
    if (held_back) {
        return gfold_job_fold_count(job) > 0
                   ? "the image is held back from the data; fit with less --sparsity or --tsv, and check any "
                     "--mask, --smoothing or --total-flux"
                   : "the image is held back from the data; lower the strengths or let `image cv` choose "
                     "them, "
                     "and check any --mask, --smoothing or --total-flux";
    }
    if (options->selfcal != GFOLD_SELFCAL_NONE) {
        return "the gains change within a --solution-interval, the --error-floor is too low, or the fit is a "
               "false minimum, which another --prior-fwhm may avoid";
    }
    if (input->beams.count > 1) {
        return "the primary beam has another width, which --primary-beam-fwhm sets, or the weights are too "
               "high, "
               "or the gains uncalibrated";
    }
    if (misfit->bright_chi2 > 2 * misfit->faint_chi2) {
        return "the gains are uncalibrated, since the errors grow with the signal; self-calibrate the data "
               "with --selfcal";
    }
    if (noise_is_known) {
        return "the gains are uncalibrated, or a source lies far outside the field; self-calibrate the data, "
               "or look for one with `image dirty` and a large --npix";
    }
    return "the weights may be too high, which --sigma-scale corrects, or the gains uncalibrated";
}

// Tests for a fault that shows in one place, and so may barely raise χ².
static bool warn_of_local_fault(gfold_job *job, const image_input *input, const image_misfit *misfit,
                                double allowed, image_peak extended) {
    char text[TEXT_BYTES];
    const image_peak outside =
        misfit->outside.value > SIGNIFICANT * misfit->noise ? misfit->outside : extended;
    const double samples = 2 * (double)input->info->summary->visibilities;
    if (misfit->worst.chi2 * samples > WILD_CHI_SQUARED * allowed && misfit->worst.chi2 > misfit->chi2 / 5) {
        gfold_warn(
            gfold_job_observer(job), "poor-fit",
            "χ²/2N is %.3g, and %.0f%% of that is from one visibility, at u = %.7g and v = %.7g wavelengths; "
            "flag it, and any like it, with a weight of 0",
            misfit->chi2, 100 * misfit->worst.chi2 / misfit->chi2, misfit->worst.u, misfit->worst.v);
    } else if (outside.value > 0 && gfold_job_image_peak_is_outside(outside, input->grid) &&
               !holds_mosaic(input)) {
        gfold_warn(gfold_job_observer(job), "poor-fit", "χ²/2N is %.3g, and there is emission %s",
                   misfit->chi2, describe_outside(input, outside, text));
    } else {
        return false;
    }
    return true;
}

static void warn_of_poor_fit(gfold_job *job, const image_input *input, const gfold_image_options *options,
                             const image_misfit *misfit, const evidence *found) {
    const double noise = noise_chi2(input, misfit);
    const double margin = POOR_RATIO + 4 / sqrt((double)input->info->summary->visibilities);
    image_peak extended = misfit->extended;
    extended.value =
        extended.value > SIGNIFICANT * extended.rms * sqrt(fmax(misfit->chi2, 1)) ? extended.value : 0;
    const double peak = fmax(misfit->highest.value, options->is_signed ? -misfit->lowest.value : 0);
    const double left = stands_out(misfit, found, peak) ? peak : extended.value;
    if (warn_of_local_fault(job, input, misfit, fmax(noise, 1), extended)) {
        return;
    }
    const char *cause = likely_cause(job, input, options, misfit, left > 0, isfinite(noise));
    if (left > 0) {
        gfold_warn(gfold_job_observer(job), "poor-fit",
                   "the image leaves %.2g Jy/beam of the source unfitted, at a χ²/2N of %.3g. Most likely %s",
                   left, misfit->chi2, cause);
    } else if (misfit->chi2 > margin * (noise > POOR_RATIO ? noise : 1)) {
        gfold_warn(gfold_job_observer(job), "poor-fit",
                   "the image does not describe the data: χ²/2N is %.3g. Most likely %s%s", misfit->chi2,
                   cause,
                   gfold_job_fold_count(job) > 0 ? "" : "; strengths from `image cv` may also fit better");
    } else if (misfit->chi2 > margin && !gfold_job_has_warned(job, "weight-scale")) {
        gfold_warn(
            gfold_job_observer(job), "weight-scale",
            "χ²/2N is %.3g, and neighbouring visibilities scatter nearly as much, so the weights are too "
            "high, or the gains uncalibrated; --sigma-scale auto corrects the weights",
            misfit->chi2);
    }
}

void gfold_job_image_check_w_term(gfold_job *job, const image_input *input, const float *cube) {
    const size_t npix = (size_t)input->grid.npix;
    const double half = 0.5 * (double)npix;
    // The phase that the term gives a source is π w r², here for an r of one pixel.
    const double per_pixel = PI * input->info->rms_w * pow(input->grid.cell * GFOLD_ARCSEC, 2);
    double flux = 0;
    double moment = 0;
    for (size_t i = 0;
         cube != NULL && per_pixel > 0 && i < input->planes * input->beams.count * input->pixels; i++) {
        const size_t row = i / npix % npix;
        flux += fabsf(cube[i]);
        moment += fabsf(cube[i]) * (pow((double)row - half, 2) + pow((double)(i % npix) - half, 2));
    }
    if (per_pixel * half * half > MOST_EDGE_W_PHASE || per_pixel * moment > MOST_W_PHASE * flux) {
        const double safe = sqrt(MOST_W_PHASE / per_pixel);
        gfold_warn(gfold_job_observer(job), "wide-field",
                   "the w term, which is ignored, turns phases by %.2g radians at the edge of the field, "
                   "and blurs what lies over %.3g arcsec from the centre; trust only the inner part, "
                   "as with --npix %.0f, or move the phase centre to the source with --shift",
                   per_pixel * half * half, safe * input->grid.cell, fmax(2 * floor(safe), 4));
    }
}

gfold_status gfold_job_image_diagnose(gfold_job *job, gfold_context *context, const image_input *input,
                                      const gfold_image_options *options, const float *apparent,
                                      const image_misfit *misfit) {
    evidence found = {0};
    GFOLD_CHECK(gather_evidence(context, input, apparent, options->is_signed, &found));
    gfold_job_image_check_w_term(job, input, apparent);
    // Either of these explains a poor χ² and a pedestal, for which other advice would mislead.
    if (gfold_job_has_warned(job, "dominant-weight") ||
        (!options->is_signed && warn_of_negative_sky(job, input, misfit, &found))) {
        return GFOLD_OK;
    }
    warn_of_poor_fit(job, input, options, misfit, &found);
    const char *seen = input->beams.planes != NULL ? " through the primary beam" : "";
    if (found.flux == 0) {
        gfold_warn(gfold_job_observer(job), "empty-image",
                   "the image is empty; lower --sparsity, or check the source with `image dirty`");
    } else if (options->total_flux == 0 && found.floor > PEDESTAL_SHARE * found.largest_amplitude &&
               found.flux > UNSEEN_RATIO * found.largest_amplitude) {
        gfold_warn(gfold_job_observer(job), "pedestal",
                   "of the image's %.3g Jy%s, %.3g is spread over the whole field, and no baseline sees "
                   "more than %.3g, so it may be a pedestal; --total-flux, --mask or more --sparsity "
                   "removes one%s",
                   found.flux, seen, fmin(found.floor, found.flux), found.largest_amplitude,
                   gfold_job_fold_count(job) > 0 ? "" : ", as the strengths from `image cv` mostly do");
    } else if (options->total_flux == 0 && input->beams.count == 1 &&
               found.flux > UNSEEN_RATIO * found.largest_amplitude) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "no baseline sees more than %.3g of the image's %.3g Jy%s; the rest is inferred",
                  found.largest_amplitude, found.flux, seen);
    }
    return GFOLD_OK;
}
