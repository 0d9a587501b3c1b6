// From the operands and options of an image command to gridded visibilities.
#ifndef GFOLD_WORKFLOW_IMAGE_FIT_INPUT_H
#define GFOLD_WORKFLOW_IMAGE_FIT_INPUT_H

#include "workflow/image/fit/beams.h"

const gfold_option_table *gfold_job_image_grid_table(void);
const gfold_option_table *gfold_job_image_weight_table(void);

// The groups of options that gfold_job_image_open and gfold_job_image_given_grid read.
#define IMAGE_READING_GROUPS                                                                                 \
    {"Visibilities", gfold_observation_option_table, NULL}, {                                                \
        "Weights", gfold_job_image_weight_table, NULL                                                        \
    }
#define IMAGE_GRID_GROUP                                                                                     \
    { "Grid", gfold_job_image_grid_table, NULL }

extern const gfold_improved_default gfold_job_image_defaults[];
// Whoever asks for the gridded or exact likelihood gets the defaults that came with them.
gfold_status gfold_job_image_settle_defaults(gfold_job *job, const gfold_image_likelihood *likelihood);

// A positive angle in arcsec, from a number that may be followed by arcsec, mas or uas. `option` is for the
// message.
gfold_status gfold_job_image_parse_angle(const char *option, const char *text, double *arcsec);

// Opens the operands from `first` on.
gfold_status gfold_job_image_open(gfold_job *job, size_t first, gfold_observation **observation);

// --npix and --cell, each 0 if it is left to the data.
gfold_status gfold_job_image_given_grid(gfold_job *job, gfold_image_grid *grid);
// Whether --grid-rule lets the visibilities, and not only their baselines, choose the grid.
bool gfold_job_image_grid_follows_data(gfold_job *job);
// Completes a grid by that rule. `field` is as for gfold_suggest_grid_for_data.
gfold_status gfold_job_image_suggest_grid(gfold_job *job, const gfold_visibility_summary *summary,
                                          double field, gfold_image_grid *grid);
// The same, for the run to use: it says what it chose, and records that.
gfold_status gfold_job_image_choose_grid(gfold_job *job, const gfold_visibility_summary *summary,
                                         double field, gfold_image_grid *grid);

// What is known of each file, for a summary; NULL without memory.
json_t *gfold_job_image_describe_files(const gfold_observation *observation);
// Adds the counts and the files to the summary.
gfold_status gfold_job_image_summarise_observation(gfold_job *job, const gfold_observation *observation);

// gfold_fits_read, for an image that must be in a known unit of brightness. Free it even after a failure.
gfold_status gfold_job_image_read_brightness(gfold_job *job, const char *path, double cell,
                                             const gfold_sky_frame *frame, gfold_sky_image **image);

// Zeroed, it may be released.
typedef struct image_input {
    gfold_observation *observation;
    const gfold_observation_info *info;
    gfold_cells *cells;
    gfold_image_grid grid;
    size_t pixels; // in one plane
    size_t planes;
    image_beams beams;
} image_input;

// Opens the operands, and leaves `grid` as it was given. `beam` holds the run's options for the primary beam.
gfold_status gfold_job_image_input_open(gfold_job *job, const gfold_image_options *beam, image_input *input);
// Completes the grid, to cover `field` unless that is 0, and reads the visibilities into it.
gfold_status gfold_job_image_input_grid(gfold_job *job, double field, bool keep_visibilities,
                                        image_input *input);
void gfold_job_image_input_release(image_input *input);

// Planes on the input's grid, one for each plane of its image.
gfold_sky_image gfold_job_image_input_cube(const image_input *input, const float *pixels,
                                           gfold_brightness_unit unit);
// The same with one for each channel of its cells: the sky as each pointing sees it.
gfold_sky_image gfold_job_image_apparent_cube(const image_input *input, const float *pixels);

// In Jy, without what is blank.
double gfold_job_image_plane_flux(const image_input *input, const float *plane);

// Two cells: a plane's channel number in the files, and its frequency.
void gfold_job_image_csv_channel(gfold_csv *csv, const image_input *input, size_t plane);

#endif
