#include "workflow/image/fit/input.h"
#include "workflow/image/products/pictures.h"
#include "workflow/job/commands.h"
#include "workflow/job/state.h"

#include <math.h>
#include <string.h>

typedef struct info_options {
    size_t size;
    bool json;
} info_options;

static const gfold_option_table *info_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(FLAG, "json", info_options, json), .help = "print one JSON object"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(info_options, options);
    return &table;
}

static json_t *describe_frame(const gfold_observation_info *info) {
    const gfold_sky_frame *frame = info->frame;
    return json_pack(
        "{s:s?, s:o, s:o, s:o, s:o, s:s?, s:o, s:s?}", "object", frame->object, "rms_w",
        gfold_json_real(info->rms_w), "ra", gfold_json_real(frame->has_pointing ? frame->ra : NAN), "dec",
        gfold_json_real(frame->has_pointing ? frame->dec : NAN), "frequency",
        gfold_json_real(frame->frequency != NULL ? frame->frequency[0] : NAN), "telescope", frame->telescope,
        "start_mjd", gfold_json_real(frame->start_mjd > 0 ? frame->start_mjd : NAN), "celestial_system",
        frame->celestial_system);
}

static gfold_status summarise(gfold_job *job, const gfold_observation *observation, gfold_image_grid grid) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    const gfold_visibility_summary *summary = info->summary;
    json_t *object = json_pack(
        "{s:I, s:I, s:I, s:i, s:i, s:o, s:o, s:o, s:o, s:o, s:i, s:f, s:o}", "visibilities",
        (json_int_t)summary->visibilities, "flagged", (json_int_t)info->flagged, "mirrors",
        (json_int_t)info->mirrors, "channels", info->channels, "planes", info->planes, "min_baseline",
        gfold_json_real(summary->min_baseline), "max_baseline", gfold_json_real(summary->max_baseline),
        "weight_sum", gfold_json_real(summary->weight_sum), "mean_re", gfold_json_real(summary->mean_re),
        "mean_im", gfold_json_real(summary->mean_im), "npix", grid.npix, "cell", grid.cell,
        "visibility_files", gfold_job_image_describe_files(observation));
    const bool added = json_object_update_new(job->summary, object) == 0 &&
                       json_object_update_new(job->summary, describe_frame(info)) == 0;
    GFOLD_CHECK(added ? GFOLD_OK : JOB_NO_MEMORY);
    return gfold_job_summarise(
        job, "{s:o}", "pointings",
        gfold_job_image_describe_pointings(info->pointings, (size_t)info->pointing_count, 0));
}

static void print_file(gfold_job *job, const gfold_observed_file *file) {
    gfold_job_report(job, "%s", file->path);
    gfold_job_report(job, "  format        %s, baselines in %s, %s sign", file->format, file->units,
                     file->conjugated ? "CASA's" : "MPoL's");
    gfold_job_report(job, "  holds         %llu usable visibilities in %d channel%s",
                     (unsigned long long)file->visibilities, file->channels, file->channels == 1 ? "" : "s");
    for (const char *line = file->contents; *line != '\0'; line += strspn(line, "\n")) {
        const int length = (int)strcspn(line, "\n");
        gfold_job_report(job, "  %.*s", length, line);
        line += length;
    }
    if (isfinite(file->scatter->sigma_scale)) {
        gfold_job_report(
            job, "  scatter       %.3g real, %.3g imaginary, times the stated sigma; a scale of %.3g fits it",
            file->scatter->re, file->scatter->im, file->scatter->noise_scale);
    }
}

static void print_text(gfold_job *job, const gfold_observation *observation, gfold_image_grid grid) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    const gfold_visibility_summary *summary = info->summary;
    const gfold_sky_frame *frame = info->frame;
    for (size_t i = 0; i < info->files; i++) {
        const gfold_observed_file *file = gfold_observation_get_file(observation, i);
        // Further fields of a file get their first lines alone.
        if (i > 0 && strcmp(file->path, gfold_observation_get_file(observation, i - 1)->path) == 0) {
            const int length = (int)strcspn(file->contents, "\n");
            gfold_job_report(job, "  and           %llu usable visibilities in %s%.*s",
                             (unsigned long long)file->visibilities, length > 0 ? "" : "another field",
                             length, file->contents);
        } else {
            print_file(job, file);
        }
    }
    if (frame->object != NULL) {
        gfold_job_report(job, "object          %s", frame->object);
    }
    if (frame->telescope != NULL) {
        gfold_job_report(job, "telescope       %s", frame->telescope);
    }
    if (frame->has_pointing) {
        const char *system = frame->celestial_system;
        gfold_job_report(job, "phase centre    RA %.8f, Dec %.8f degrees%s%s", frame->ra, frame->dec,
                         system != NULL ? ", " : "", system != NULL ? system : "");
    }
    if (info->is_mosaic) {
        gfold_job_report(job, "mosaic          %d pointings", info->pointing_count);
    }
    if (info->pointings->fwhm > 0) {
        gfold_job_report(job, "primary beam    %.4g arcsec, from the dish and the frequency",
                         info->pointings->fwhm);
    }
    if (frame->frequency != NULL) {
        gfold_job_report(job, "frequency       %.9g GHz%s", frame->frequency[0] / 1e9,
                         info->planes > 1 ? " in the first channel" : "");
    }
    gfold_job_report(job, "visibilities    %llu, with %llu flagged and %llu mirrors left out",
                     (unsigned long long)summary->visibilities, (unsigned long long)info->flagged,
                     (unsigned long long)info->mirrors);
    gfold_job_report(job, "channels        %d, imaged as %s", info->channels,
                     info->planes > 1 ? "a cube" : "continuum");
    const double resolution = 1 / (summary->max_baseline * GFOLD_ARCSEC);
    const image_angle_unit unit = gfold_job_image_unit_for(10 * resolution);
    gfold_job_report(job, "baselines       %.5g to %.7g wavelengths; the finest fringe is %.3g %s",
                     summary->min_baseline, summary->max_baseline, resolution * unit.per_arcsec, unit.name);
    if (info->rms_w > 0) {
        gfold_job_report(job, "w               %.5g wavelengths, root mean square", info->rms_w);
    }
    gfold_job_report(job, "weights         sum %.7g, for a noise of %.3g Jy/beam at best",
                     summary->weight_sum, 1 / sqrt(summary->weight_sum));
    gfold_job_report(job, "weighted mean   %.6g %+.6gi Jy", summary->mean_re, summary->mean_im);
    gfold_job_report(job, "suggested grid  --npix %d --cell %g", grid.npix, grid.cell);
}

static gfold_status run_info(gfold_job *job) {
    const info_options *options = gfold_job_values(job, info_table());
    gfold_status status = GFOLD_OK;
    gfold_observation *observation = NULL;
    gfold_image_grid grid = {0};
    GFOLD_TRY(gfold_job_image_given_grid(job, &grid));
    GFOLD_TRY(gfold_job_image_open(job, 0, &observation));
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    const image_beams beams = {.pointings = info->pointings, .count = (size_t)info->pointing_count};
    GFOLD_TRY(gfold_job_image_suggest_grid(
        job, info->summary, info->is_mosaic ? gfold_job_image_mosaic_field(&beams) : 0, &grid));
    GFOLD_TRY(gfold_observation_check_scatter(observation, grid, gfold_job_observer(job)));
    GFOLD_TRY(summarise(job, observation, grid));
    if (options->json) {
        GFOLD_TRY(gfold_job_report_json(job, job->summary, 0));
    } else {
        print_text(job, observation, grid);
    }
done:
    gfold_observation_destroy(observation);
    return status;
}

const gfold_command gfold_image_info_command = {
    .name = "image info",
    .summary = "summarise and check visibility files, and suggest a grid",
    .description = "Reads visibility files (Measurement Sets, UVFITS, npz or text) and prints what they "
                   "hold, how their scatter "
                   "compares with their weights, and a grid that suits them. It needs no device.",
    .operands = "VIS...",
    .example = "image info disk.uvfits",
    .groups = {{"Output", info_table, NULL},
               IMAGE_READING_GROUPS,
               {"Grid for the scatter", gfold_job_image_grid_table, NULL}},
    .defaults = gfold_job_image_defaults,
    .run = run_info,
};
