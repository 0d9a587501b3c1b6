#include "cli/commands.h"
#include "cli/image/input.h"
#include "cli/image/pictures.h"

#include <math.h>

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
    return json_pack("{s:s?, s:o, s:o, s:o, s:o, s:s?, s:o, s:s?}", "object", frame->object, "rms_w",
                     cli_json_real(info->rms_w), "ra", cli_json_real(frame->has_pointing ? frame->ra : NAN),
                     "dec", cli_json_real(frame->has_pointing ? frame->dec : NAN), "frequency",
                     cli_json_real(frame->frequency != NULL ? frame->frequency[0] : NAN), "telescope",
                     frame->telescope, "start_mjd",
                     cli_json_real(frame->start_mjd > 0 ? frame->start_mjd : NAN), "celestial_system",
                     frame->celestial_system);
}

static gfold_status print_json(cli_run *run, const gfold_observation *observation, gfold_image_grid grid) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    const gfold_visibility_summary *summary = info->summary;
    json_t *object = json_pack(
        "{s:I, s:I, s:I, s:i, s:i, s:o, s:o, s:o, s:o, s:o, s:i, s:f, s:o}", "visibilities",
        (json_int_t)summary->visibilities, "flagged", (json_int_t)info->flagged, "mirrors",
        (json_int_t)info->mirrors, "channels", info->channels, "planes", info->planes, "min_baseline",
        cli_json_real(summary->min_baseline), "max_baseline", cli_json_real(summary->max_baseline),
        "weight_sum", cli_json_real(summary->weight_sum), "mean_re", cli_json_real(summary->mean_re),
        "mean_im", cli_json_real(summary->mean_im), "npix", grid.npix, "cell", grid.cell, "visibility_files",
        image_describe_files(observation));
    char *text =
        json_object_update_new(object, describe_frame(info)) == 0 ? json_dumps(object, JSON_INDENT(2)) : NULL;
    json_decref(object);
    if (text == NULL) {
        return CLI_NO_MEMORY;
    }
    cli_result(run, "%s", text);
    free(text);
    return GFOLD_OK;
}

static void print_file(cli_run *run, const gfold_observed_file *file) {
    cli_result(run, "%s", file->path);
    cli_result(run, "  format        %s, baselines in %s, %s sign", file->format, file->units,
               file->conjugated ? "CASA's" : "MPoL's");
    cli_result(run, "  holds         %llu usable visibilities in %d channel%s",
               (unsigned long long)file->visibilities, file->channels, file->channels == 1 ? "" : "s");
    if (isfinite(file->scatter->sigma_scale)) {
        cli_result(
            run, "  scatter       %.3g real, %.3g imaginary, times the stated sigma; a scale of %.3g fits it",
            file->scatter->re, file->scatter->im, file->scatter->noise_scale);
    }
}

static void print_text(cli_run *run, const gfold_observation *observation, gfold_image_grid grid) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    const gfold_visibility_summary *summary = info->summary;
    const gfold_sky_frame *frame = info->frame;
    for (size_t i = 0; i < info->files; i++) {
        print_file(run, gfold_observation_get_file(observation, i));
    }
    if (frame->object != NULL) {
        cli_result(run, "object          %s", frame->object);
    }
    if (frame->telescope != NULL) {
        cli_result(run, "telescope       %s", frame->telescope);
    }
    if (frame->has_pointing) {
        const char *system = frame->celestial_system;
        cli_result(run, "phase centre    RA %.8f, Dec %.8f degrees%s%s", frame->ra, frame->dec,
                   system != NULL ? ", " : "", system != NULL ? system : "");
    }
    if (frame->frequency != NULL) {
        cli_result(run, "frequency       %.9g GHz%s", frame->frequency[0] / 1e9,
                   info->planes > 1 ? " in the first channel" : "");
    }
    cli_result(run, "visibilities    %llu, with %llu flagged and %llu mirrors left out",
               (unsigned long long)summary->visibilities, (unsigned long long)info->flagged,
               (unsigned long long)info->mirrors);
    cli_result(run, "channels        %d, imaged as %s", info->channels,
               info->planes > 1 ? "a cube" : "continuum");
    const double resolution = 1 / (summary->max_baseline * GFOLD_ARCSEC);
    const image_angle_unit unit = image_unit_for(10 * resolution);
    cli_result(run, "baselines       %.5g to %.7g wavelengths; the finest fringe is %.3g %s",
               summary->min_baseline, summary->max_baseline, resolution * unit.per_arcsec, unit.name);
    if (info->rms_w > 0) {
        cli_result(run, "w               %.5g wavelengths, root mean square", info->rms_w);
    }
    cli_result(run, "weights         sum %.7g, for a noise of %.3g Jy/beam at best", summary->weight_sum,
               1 / sqrt(summary->weight_sum));
    cli_result(run, "weighted mean   %.6g %+.6gi Jy", summary->mean_re, summary->mean_im);
    cli_result(run, "suggested grid  --npix %d --cell %g", grid.npix, grid.cell);
}

static gfold_status run_info(cli_run *run) {
    const info_options *options = cli_options(run, info_table());
    gfold_status status = GFOLD_OK;
    gfold_observation *observation = NULL;
    gfold_image_grid grid = {0};
    GFOLD_TRY(image_given_grid(run, &grid));
    GFOLD_TRY(image_open(run, 0, &observation));
    GFOLD_TRY(image_suggest_grid(run, gfold_observation_get_info(observation)->summary, 0, &grid));
    GFOLD_TRY(gfold_observation_check_scatter(observation, grid, cli_observer(run)));
    if (options->json) {
        GFOLD_TRY(print_json(run, observation, grid));
    } else {
        print_text(run, observation, grid);
    }
done:
    gfold_observation_destroy(observation);
    return status;
}

const cli_command cli_image_info_command = {
    .name = "image info",
    .summary = "summarise and check visibility files, and suggest a grid",
    .description =
        "Reads visibility files (npz, UVFITS or text) and prints what they hold, how their scatter "
        "compares with their weights, and a grid that suits them. It needs no device.",
    .operands = "VIS...",
    .example = "image info disk.uvfits",
    .groups = {{"Output", info_table, NULL},
               IMAGE_READING_GROUPS,
               {"Grid for the scatter", image_grid_table, NULL}},
    .defaults = image_defaults,
    .run = run_info,
};
