// What passes between the devices of one fit in each evaluation.
#ifndef GFOLD_IMAGING_MODEL_PEERS_H
#define GFOLD_IMAGING_MODEL_PEERS_H

#include "compute/split/parts.h"
#include "device/buffer.h"

typedef struct gfold_image_objective gfold_image_objective;

typedef enum gfold_image_sharing {
    GFOLD_SHARING_NOTHING,
    // Each device runs the whole solver on its own planes. They add up their sums, so they all decide alike.
    GFOLD_SHARING_PLANES,
    // The first runs the solver, and the others only the data term of their pointings.
    GFOLD_SHARING_POINTINGS
} gfold_image_sharing;

// Held by value; a zeroed one may be released.
typedef struct gfold_image_peers {
    gfold_image_sharing sharing;
    gfold_part part;
    gfold_image_objective *previous, *next; // or NULL
    // The neighbours' nearest planes; or, for pointings, the image and the gradient of a device after the
    // first.
    gfold_buffer beside[2];
    float *planes; // two, on their way
} gfold_image_peers;

// For an objective whose other fields of `peers` are set.
gfold_status gfold_image_peers_prepare(gfold_image_objective *objective);
void gfold_image_peers_release(gfold_image_peers *peers);

// Fills `beside`, if planes are shared and a penalty compares them.
gfold_status gfold_image_peers_exchange_planes(gfold_image_objective *objective, const gfold_buffer *image);

// gfold_image_objective_enqueue_data for all the pointings, called on the first device.
gfold_status gfold_image_peers_add_pointings(gfold_image_objective *objective, const gfold_buffer *image,
                                             const gfold_buffer *gradient);

#endif
