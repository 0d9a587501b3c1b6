// The dirty or residual image of every channel.
#ifndef GFOLD_WORKFLOW_IMAGE_PRODUCTS_DIRTY_CUBE_H
#define GFOLD_WORKFLOW_IMAGE_PRODUCTS_DIRTY_CUBE_H

#include "workflow/image/fit/input.h"

// Zeroed, it may be released.
typedef struct image_dirty_cube {
    gfold_imager *imager;
    gfold_sky_image image;        // with the brightest channel's beam
    float *pixels, *beams;        // `beams` only if asked for
    gfold_dirty_result *channels; // one for each plane; a mosaic's noise is that of its best pixel
    int brightest;
    float *sensitivity; // with a primary beam: that noise over each pixel's, in the brightest plane
} image_dirty_cube;

// Images the input, less the apparent cube `model` unless that is NULL. A mosaic's pointings are combined
// into one image, which is corrected for their primary beams.
gfold_status gfold_job_image_dirty_cube_make(gfold_job *job, gfold_context *context, const image_input *input,
                                             const float *model, bool keep_beams, image_dirty_cube *cube);
// Corrects the image of a single pointing too, if it has a primary beam.
void gfold_job_image_dirty_cube_correct(const image_input *input, image_dirty_cube *cube);
// Writes sensitivity.fits for a mosaic.
gfold_status gfold_job_image_write_sensitivity(gfold_job *job, const image_input *input,
                                               const image_dirty_cube *cube);
void gfold_job_image_dirty_cube_release(image_dirty_cube *cube);

// A beam for a summary.
json_t *gfold_job_image_describe_beam(gfold_beam beam);

#endif
