// What is left of the visibilities once a model's are taken away.
#ifndef GFOLD_WORKFLOW_IMAGE_PRODUCTS_RESIDUALS_H
#define GFOLD_WORKFLOW_IMAGE_PRODUCTS_RESIDUALS_H

#include "workflow/job/command.h"

// Samples of an observation, flagged ones too. Zeroed, it may be released.
typedef struct image_residuals {
    gfold_visibilities model, residual;
    double *values;
    uint32_t *numbers; // the channels, and where there are solution intervals the stations and those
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

#endif
