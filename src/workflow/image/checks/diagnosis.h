// Judging a fitted image: warnings that name the likely cause of a poor one, and the option that helps.
#ifndef GFOLD_WORKFLOW_IMAGE_CHECKS_DIAGNOSIS_H
#define GFOLD_WORKFLOW_IMAGE_CHECKS_DIAGNOSIS_H

#include "workflow/image/checks/misfit.h"
#include "workflow/image/fit/input.h"

// `apparent` is the fitted cube as the antennas see it.
gfold_status gfold_job_image_diagnose(gfold_job *job, gfold_context *context, const image_input *input,
                                      const gfold_image_options *options, const float *apparent,
                                      const image_misfit *misfit);

// For a dirty image: warns if it misses the brightest source, whose sidelobes it then shows.
gfold_status gfold_job_image_check_dirty_field(gfold_job *job, gfold_context *context,
                                               const image_input *input);

// Warns if the w term matters in the field, or for the flux of `cube` unless that is NULL.
void gfold_job_image_check_w_term(gfold_job *job, const image_input *input, const float *cube);

#endif
