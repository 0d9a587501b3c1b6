// Warnings about options that do nothing, and about beams that do not suit the grid.
#ifndef GFOLD_CLI_IMAGE_DOUBTS_H
#define GFOLD_CLI_IMAGE_DOUBTS_H

#include "cli/image/input.h"

void image_doubt_weighting(cli_run *run);
// Those of `fit` and `cv`, once the strengths are resolved.
void image_doubt_options(cli_run *run, const gfold_image_options *options, gfold_image_grid grid);

// Whether a beam is too wide for its size to be measured on a grid, or to be drawn there.
bool image_beam_fills_field(gfold_image_grid grid, gfold_beam beam);
void image_doubt_fitted_beam(cli_run *run, gfold_image_grid grid, gfold_beam beam);
void image_doubt_restoring_beam(cli_run *run, gfold_image_grid grid, gfold_beam beam);

#endif
