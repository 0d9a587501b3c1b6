// Judging a fitted image: warnings that name the likely cause of a poor one, and the option that helps.
#ifndef GFOLD_CLI_IMAGE_DIAGNOSIS_H
#define GFOLD_CLI_IMAGE_DIAGNOSIS_H

#include "cli/image/input.h"
#include "cli/image/misfit.h"

// `apparent` is the fitted cube as the antennas see it.
gfold_status image_diagnose(cli_run *run, gfold_context *context, const image_input *input,
                            const gfold_image_options *options, const float *apparent,
                            const image_misfit *misfit);

// For a dirty image: warns if it misses the brightest source, whose sidelobes it then shows.
gfold_status image_check_dirty_field(cli_run *run, gfold_context *context, const image_input *input);

// Warns if the w term matters in the field, or for the flux of `cube` unless that is NULL.
void image_check_w_term(cli_run *run, const image_input *input, const float *cube);

#endif
