#include "workflow/image/fit/input.h"

#include "core/angle.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

const gfold_improved_default gfold_job_image_defaults[] = {{"likelihood", "auto"},
                                                           {"grid-rule", "data"},
                                                           {"scatter", "neighbours"},
                                                           {"refine", "yes"},
                                                           {"max-evaluations", "10000"},
                                                           {"fold-tolerance", "3e-3"},
                                                           {"train-shortest", "3"},
                                                           {"align", "yes"},
                                                           {NULL, NULL}};

gfold_status gfold_job_image_settle_defaults(gfold_job *job, const gfold_image_likelihood *likelihood) {
    const bool asked = gfold_job_given(job, "likelihood") && *likelihood != GFOLD_LIKELIHOOD_AUTO;
    return asked ? gfold_job_use_first_defaults(job) : GFOLD_OK;
}

typedef enum grid_rule {
    RULE_BASELINES,
    RULE_DATA
} grid_rule;

typedef struct grid_options {
    size_t size;
    int npix;
    char cell[48];
    grid_rule rule;
} grid_options;

const gfold_option_table *gfold_job_image_grid_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(INT, "npix", grid_options, npix), .traits = GFOLD_OPTION_ALLOWS_AUTO, .initial = "auto",
         .minimum = 4, .maximum = GFOLD_MAX_NPIX, .help = "pixels a side, even"},
        {GFOLD_OPTION(TEXT, "cell", grid_options, cell), .initial = "auto", .choices = "ARCSEC",
         .help = "a pixel's side, such as 0.05, 3mas or 2uas"},
        {GFOLD_OPTION(CHOICE, "grid-rule", grid_options, rule), .initial = "baselines",
         .choices = "baselines|data",
         .help = "what an automatic grid follows: the baselines alone, or also the signal and where it lies"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(grid_options, options);
    return &table;
}

typedef struct weight_options {
    size_t size;
    char sigma_scale[JOB_PATH];
} weight_options;

const gfold_option_table *gfold_job_image_weight_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "sigma-scale", weight_options, sigma_scale), .initial = "1", .choices = "X|auto",
         .help = "a factor on sigma, or a list with one for each file; auto fits each file's scatter"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(weight_options, options);
    return &table;
}

gfold_status gfold_job_image_parse_angle(const char *option, const char *text, double *arcsec) {
    if (gfold_parse_angle(text, arcsec) && *arcsec >= 1e-12 && *arcsec <= 1e6) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "--%s takes an angle from 1e-12 to 1e6 arcsec, such as 0.05, 3mas or 2uas, not '%s'",
                      option, text);
}

static gfold_status parse_scales(gfold_job *job, size_t files, double *scales) {
    const weight_options *options = gfold_job_values(job, gfold_job_image_weight_table());
    const char *list = options->sigma_scale;
    size_t count = 0;
    for (; list != NULL && count < files; count++) {
        char item[64];
        gfold_job_next_item(&list, item);
        scales[count] = GFOLD_AUTO;
        if (strcmp(item, "auto") != 0 &&
            !(gfold_parse_real(item, &scales[count]) && scales[count] >= 1e-30 && scales[count] <= 1e30)) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--sigma-scale takes positive numbers or auto, not '%s'",
                              item);
        }
    }
    if (list != NULL || (count != 1 && count != files)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--sigma-scale takes one value, or one for each of the %zu files", files);
    }
    for (size_t i = count; i < files; i++) {
        scales[i] = scales[0];
    }
    return GFOLD_OK;
}

typedef struct fingerprint {
    off_t bytes; // of a Measurement Set's description; 0 for what the reader will refuse
    bool hashed;
    uint64_t hash;
} fingerprint;

static gfold_status hash_once(const char *path, fingerprint *file) {
    const bool hashed = file->hashed;
    file->hashed = true;
    return hashed ? GFOLD_OK : gfold_file_hash(path, &file->hash);
}

// A file that is named twice, or beside its copy, would have twice its weight. Only files that share a size
// are read to find out.
static gfold_status refuse_repeats(const char *const *paths, size_t count) {
    gfold_status status = GFOLD_OK;
    fingerprint *files = NULL;
    GFOLD_CHECK(JOB_NEW(files, count));
    for (size_t later = 0; later < count; later++) {
        struct stat file;
        char description[JOB_PATH + 16];
        snprintf(description, sizeof description, "%s/table.dat", paths[later]);
        const bool exists = stat(description, &file) == 0 || stat(paths[later], &file) == 0;
        files[later].bytes = exists && S_ISREG(file.st_mode) ? file.st_size : 0;
        for (size_t earlier = 0; files[later].bytes > 0 && earlier < later; earlier++) {
            if (files[earlier].bytes != files[later].bytes) {
                continue;
            }
            GFOLD_TRY(hash_once(paths[earlier], &files[earlier]));
            GFOLD_TRY(hash_once(paths[later], &files[later]));
            if (files[earlier].hash == files[later].hash) {
                GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                     "%s and %s are the same data, which would count twice; name only one",
                                     paths[earlier], paths[later]));
            }
        }
    }
done:
    free(files);
    return status;
}

gfold_status gfold_job_image_open(gfold_job *job, size_t first, gfold_observation **observation) {
    gfold_status status = GFOLD_OK;
    const size_t count = gfold_job_operand_count(job) - first;
    const char **paths = NULL;
    double *scales = NULL;
    GFOLD_TRY(JOB_NEW(paths, count));
    GFOLD_TRY(JOB_NEW(scales, count));
    for (size_t i = 0; i < count; i++) {
        paths[i] = gfold_job_operand(job, first + i);
    }
    GFOLD_TRY(parse_scales(job, count, scales));
    GFOLD_TRY(refuse_repeats(paths, count));
    if (gfold_job_given(job, "continuum-order") && !gfold_job_given(job, "line-free")) {
        gfold_warn(gfold_job_observer(job), "no-effect",
                   "--continuum-order has no effect without --line-free");
    }
    GFOLD_TRY(gfold_observation_open(paths, scales, count,
                                     gfold_job_values(job, gfold_observation_option_table()),
                                     gfold_job_observer(job), observation));
done:
    free(scales);
    free((void *)paths);
    return status;
}

gfold_status gfold_job_image_given_grid(gfold_job *job, gfold_image_grid *grid) {
    const grid_options *options = gfold_job_values(job, gfold_job_image_grid_table());
    *grid = (gfold_image_grid){.npix = options->npix == GFOLD_AUTO ? 0 : options->npix};
    if (grid->npix % 2 != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--npix must be even; use %d or %d", grid->npix - 1,
                          grid->npix + 1);
    }
    return strcmp(options->cell, "auto") == 0
               ? GFOLD_OK
               : gfold_job_image_parse_angle("cell", options->cell, &grid->cell);
}

bool gfold_job_image_grid_follows_data(gfold_job *job) {
    const grid_options *options = gfold_job_values(job, gfold_job_image_grid_table());
    return options->rule == RULE_DATA;
}

gfold_status gfold_job_image_suggest_grid(gfold_job *job, const gfold_visibility_summary *summary,
                                          double field, gfold_image_grid *grid) {
    return gfold_job_image_grid_follows_data(job) ? gfold_suggest_grid_for_data(summary, field, grid)
                                                  : gfold_suggest_grid(summary, grid);
}

gfold_status gfold_job_image_choose_grid(gfold_job *job, const gfold_visibility_summary *summary,
                                         double field, gfold_image_grid *grid) {
    const gfold_image_grid given = *grid;
    char text[GFOLD_NUMBER_TEXT];
    GFOLD_CHECK(gfold_job_image_suggest_grid(job, summary, field, grid));
    GFOLD_CHECK(given.npix == 0 ? gfold_job_choose(job, "npix", gfold_format_real(grid->npix, text))
                                : GFOLD_OK);
    GFOLD_CHECK(given.cell == 0 ? gfold_job_choose(job, "cell", gfold_format_real(grid->cell, text))
                                : GFOLD_OK);
    if (given.npix == 0 || given.cell == 0) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE, "using --npix %d --cell %g, to suit the %s",
                  grid->npix, grid->cell, gfold_job_image_grid_follows_data(job) ? "data" : "baselines");
    }
    return gfold_job_record_option(job, "cell", json_real(grid->cell));
}

json_t *gfold_job_image_describe_files(const gfold_observation *observation) {
    json_t *files = json_array();
    const gfold_observed_file *file = NULL;
    for (size_t i = 0; (file = gfold_observation_get_file(observation, i)) != NULL; i++) {
        const gfold_scatter scatter =
            file->scatter != NULL ? *file->scatter : (gfold_scatter){0, NAN, NAN, NAN, 0, NAN, NAN};
        json_t *described = json_pack(
            "{s:o, s:s, s:s, s:b, s:i, s:I, s:f, s:o, s:o, s:o, s:o}", "path", gfold_json_text(file->path),
            "format", file->format, "uv_units", file->units, "conjugated", file->conjugated, "channels",
            file->channels, "visibilities", (json_int_t)file->visibilities, "sigma_scale", file->sigma_scale,
            "scatter_re", gfold_json_real(scatter.re), "scatter_im", gfold_json_real(scatter.im), "scatter",
            gfold_json_real(scatter.sigma_scale), "neighbour_scatter", gfold_json_real(scatter.noise_scale));
        if (json_array_append_new(files, described) != 0) {
            json_decref(files);
            return NULL;
        }
    }
    return files;
}

gfold_status gfold_job_image_summarise_observation(gfold_job *job, const gfold_observation *observation) {
    const gfold_observation_info *info = gfold_observation_get_info(observation);
    const weight_options *options = gfold_job_values(job, gfold_job_image_weight_table());
    double scale = 0;
    if (gfold_parse_real(options->sigma_scale, &scale) || info->files == 1) {
        GFOLD_CHECK(gfold_job_record_option(
            job, "sigma-scale", json_real(gfold_observation_get_file(observation, 0)->sigma_scale)));
    }
    return gfold_job_summarise(job, "{s:I, s:I, s:I, s:i, s:i, s:o}", "visibilities",
                               (json_int_t)info->summary->visibilities, "flagged", (json_int_t)info->flagged,
                               "mirrors", (json_int_t)info->mirrors, "channels", info->channels, "planes",
                               info->planes, "visibility_files", gfold_job_image_describe_files(observation));
}

gfold_status gfold_job_image_read_brightness(gfold_job *job, const char *path, double cell,
                                             const gfold_sky_frame *frame, gfold_sky_image **image) {
    GFOLD_CHECK(gfold_fits_read(path, cell, frame, gfold_job_observer(job), image));
    if ((*image)->unit != GFOLD_JY_PER_ARCSEC2) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is not in a known unit; its BUNIT must be Jy/arcsec2, Jy/pixel, "
                          "Jy/sr, or Jy/beam with BMAJ and BMIN",
                          path);
    }
    return GFOLD_OK;
}

gfold_status gfold_job_image_input_open(gfold_job *job, const gfold_image_options *beam, image_input *input) {
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_CHECK(gfold_job_image_given_grid(job, &input->grid));
    GFOLD_CHECK(gfold_job_image_open(job, 0, &input->observation));
    input->info = gfold_observation_get_info(input->observation);
    input->planes = (size_t)input->info->planes;
    GFOLD_CHECK(gfold_job_image_choose_beams(job, input->observation, beam, &input->beams));
    if (gfold_job_given(job, "line-free") && input->planes == 1 && !gfold_job_given(job, "channels")) {
        gfold_warn(gfold_job_observer(job), "no-continuum",
                   "all the channels make one image, from which --line-free has taken the continuum; give "
                   "--spectral cube, or choose the line's with --channels");
    }
    // The weights decide the grid, so they are scaled first, on a grid that no trial or journal can change.
    const weight_options *weights = gfold_job_values(job, gfold_job_image_weight_table());
    if (!gfold_job_image_grid_follows_data(job) || strstr(weights->sigma_scale, "auto") == NULL) {
        return GFOLD_OK;
    }
    gfold_image_grid grid = {0};
    GFOLD_CHECK(gfold_job_image_suggest_grid(job, input->info->summary, 0, &grid));
    return gfold_observation_check_scatter(input->observation, grid, gfold_job_observer(job));
}

// Baselines that spread by s about their mean take a share of π² s² r² from a source at a distance r, on
// average over its direction.
static void warn_of_smearing(gfold_job *job, const image_input *input) {
    const double most_loss = 0.03;
    const double safe = sqrt(most_loss) / (3.1416 * input->info->averaging_spread * GFOLD_ARCSEC);
    // A mosaic's fields are averaged about their own centres.
    const double beam = fmax(input->beams.fwhm, input->info->pointings->fwhm);
    const double reach = input->info->is_mosaic ? beam : input->grid.npix * input->grid.cell / 2;
    if (input->info->averaging_spread > 0 && safe < reach) {
        gfold_warn(
            gfold_job_observer(job), "averaging-smears",
            "averaging smears what lies over %.2g arcsec from the centre, or %.0f pixels; use a shorter "
            "--average if the source reaches that far",
            safe, safe / input->grid.cell);
    }
}

gfold_status gfold_job_image_input_grid(gfold_job *job, double field, bool keep_visibilities,
                                        image_input *input) {
    gfold_job_enter(job, JOB_PHASE_READ);
    field = fmax(field, gfold_job_image_mosaic_field(&input->beams));
    GFOLD_CHECK(gfold_job_image_choose_grid(job, input->info->summary, field, &input->grid));
    GFOLD_CHECK(gfold_job_image_place_beams(job, input->grid, &input->beams));
    warn_of_smearing(job, input);
    input->pixels = (size_t)input->grid.npix * (size_t)input->grid.npix;
    GFOLD_CHECK(gfold_observation_grid(input->observation, input->grid, keep_visibilities,
                                       gfold_job_observer(job), &input->cells));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_CHECK(gfold_job_image_summarise_observation(job, input->observation));
    return gfold_job_summarise(job, "{s:I}", "cells", (json_int_t)gfold_cells_get_info(input->cells)->count);
}

void gfold_job_image_input_release(image_input *input) {
    gfold_job_image_release_beams(&input->beams);
    gfold_cells_destroy(input->cells);
    gfold_observation_destroy(input->observation);
}

gfold_sky_image gfold_job_image_input_cube(const image_input *input, const float *pixels,
                                           gfold_brightness_unit unit) {
    return (gfold_sky_image){.size = sizeof(gfold_sky_image),
                             .grid = input->grid,
                             .planes = (int)input->planes,
                             .pixels = pixels,
                             .unit = unit};
}

gfold_sky_image gfold_job_image_apparent_cube(const image_input *input, const float *pixels) {
    gfold_sky_image cube = gfold_job_image_input_cube(input, pixels, GFOLD_JY_PER_ARCSEC2);
    cube.planes *= (int)input->beams.count;
    return cube;
}

double gfold_job_image_plane_flux(const image_input *input, const float *plane) {
    double sum = 0;
    for (size_t i = 0; i < input->pixels; i++) {
        sum += image_is_blank(&input->beams, i) ? 0 : plane[i];
    }
    return sum * input->grid.cell * input->grid.cell;
}

void gfold_job_image_csv_channel(gfold_csv *csv, const image_input *input, size_t plane) {
    const double *frequency = input->info->frame->frequency;
    gfold_csv_integer(csv, input->info->frame->first_channel + (int64_t)plane);
    gfold_csv_real(csv, frequency != NULL ? frequency[plane] : NAN);
}
