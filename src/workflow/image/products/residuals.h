// What is left of the visibilities once a model's are taken away.
#ifndef GFOLD_WORKFLOW_IMAGE_PRODUCTS_RESIDUALS_H
#define GFOLD_WORKFLOW_IMAGE_PRODUCTS_RESIDUALS_H

#include "workflow/job/command.h"

// Samples of an observation, flagged ones too. Zeroed, it may be released.
typedef struct image_residuals {
    gfold_visibilities model, residual;
    double *values;
    uint32_t *channels;
    size_t capacity;
} image_residuals;

// The flagged ones too.
size_t gfold_job_image_sample_count(const gfold_observation *observation);

// Lends `visit` all the samples, a chunk at a time.
gfold_status gfold_job_image_residuals_stream(gfold_job *job, gfold_context *context,
                                              gfold_observation *observation, const gfold_sky_image *image,
                                              gfold_status (*visit)(void *user, const image_residuals *chunk),
                                              void *user);

// Holds them all at once.
gfold_status gfold_job_image_residuals_compute(gfold_job *job, gfold_context *context,
                                               gfold_observation *observation, const gfold_sky_image *image,
                                               image_residuals *residuals);
void gfold_job_image_residuals_release(image_residuals *residuals);

// Multiplies each plane by the options' primary beam, if they have one.
gfold_status gfold_job_image_apply_primary_beam(const gfold_image_options *options, gfold_image_grid grid,
                                                size_t planes, float *pixels);

#endif
