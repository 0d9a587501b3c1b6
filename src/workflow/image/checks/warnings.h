// Warnings about options that do nothing, and about beams that do not suit the grid.
#ifndef GFOLD_WORKFLOW_IMAGE_CHECKS_WARNINGS_H
#define GFOLD_WORKFLOW_IMAGE_CHECKS_WARNINGS_H

#include "workflow/image/fit/input.h"

void gfold_job_image_warn_of_weighting(gfold_job *job);
// Those of `fit` and `cv`, once the strengths are resolved.
void gfold_job_image_warn_of_options(gfold_job *job, const gfold_image_options *options,
                                     gfold_image_grid grid);

// Whether a beam is too wide for its size to be measured on a grid, or to be drawn there.
bool gfold_job_image_beam_fills_field(gfold_image_grid grid, gfold_beam beam);
void gfold_job_image_warn_of_fitted_beam(gfold_job *job, gfold_image_grid grid, gfold_beam beam);
void gfold_job_image_warn_of_restoring_beam(gfold_job *job, gfold_image_grid grid, gfold_beam beam);

#endif
