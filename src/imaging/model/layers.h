// From the base image to the image (the Hann filter, any smoothing, any mask), on to what each pointing's
// primary beam lets through, and back again for the gradient.
#ifndef GFOLD_IMAGING_MODEL_LAYERS_H
#define GFOLD_IMAGING_MODEL_LAYERS_H

#include "imaging/data/data.h"

// The arguments of `projected` in cl/compute/bound.cl. Applying it with the last layer saves a pass.
typedef struct gfold_projection {
    const gfold_buffer *point;
    double stiffness, softness;
    float lowest;
} gfold_projection;

// Held by value; a zeroed one may be released.
typedef struct gfold_layers {
    gfold_queue *queue; // borrowed
    gfold_image_grid grid;
    int planes, pointings;
    int radius; // of the smoothing, in pixels; 0 for none
    gfold_buffer taps;
    gfold_buffer support; // a plane, or empty
    // With a primary beam, and else empty: a plane for each pointing, and one for each channel of the cells.
    gfold_buffer beams, seen;
    double overlap; // the most that the beams' squares add up to in a pixel, and at least 1
} gfold_layers;

size_t gfold_layers_bytes(const gfold_cells *cells, int channels, const gfold_image_maps *maps,
                          const gfold_image_options *options);
gfold_status gfold_layers_create(gfold_queue *queue, const gfold_image_data *data,
                                 const gfold_image_options *options, gfold_layers *layers);
void gfold_layers_release(gfold_layers *layers);

// Sets the smoothing's FWHM, in arcsec.
gfold_status gfold_layers_set_smoothing(gfold_layers *layers, double fwhm);

// These take cubes and do not wait. The first spoils `scratch`, the second `image_gradient`.
gfold_status gfold_layers_forward(const gfold_layers *layers, const gfold_buffer *base,
                                  const gfold_buffer *image, const gfold_buffer *scratch);
gfold_status gfold_layers_adjoint(const gfold_layers *layers, const gfold_buffer *image_gradient,
                                  const gfold_buffer *base_gradient, const gfold_projection *projection);

// From the image to `seen`, and from the gradient in that to the one in the image.
gfold_status gfold_layers_to_pointings(const gfold_layers *layers, const gfold_buffer *image);
gfold_status gfold_layers_from_pointings(const gfold_layers *layers, const gfold_buffer *image_gradient);

// to = scale from, times a plane of weights unless that is empty. `to` may be `from`.
gfold_status gfold_layers_weigh(const gfold_layers *layers, const gfold_buffer *from, const gfold_buffer *to,
                                const gfold_buffer *weights, double scale);

// Uploads a plane that is 1 inside a mask, or outside it, and 0 elsewhere.
gfold_status gfold_upload_mask(gfold_queue *queue, gfold_image_grid grid, const uint8_t *mask, bool inside,
                               gfold_buffer *plane);

#endif
