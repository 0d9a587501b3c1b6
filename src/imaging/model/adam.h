// Adam on the parameters of a softplus, as MPoL fits an image: see cl/imaging/adam.cl.
#ifndef GFOLD_IMAGING_MODEL_ADAM_H
#define GFOLD_IMAGING_MODEL_ADAM_H

#include "compute/optimizer.h"
#include "imaging/model/objective.h"

// The parameters and their two moments.
#define GFOLD_ADAM_VECTORS 3

// Held by value; a zeroed one may be released.
typedef struct gfold_image_adam {
    gfold_buffer parameters;
    gfold_optimizer optimizer;
} gfold_image_adam;

gfold_status gfold_image_adam_create(gfold_queue *queue, size_t vector_bytes, gfold_image_adam *adam);
void gfold_image_adam_release(gfold_image_adam *adam);

// Starts afresh from a base image in Jy/arcsec², a whole vector of it, which is spoiled; or, with
// `at_default`, from MPoL's, using `base` as scratch. Writes the point.
gfold_status gfold_image_adam_start(const gfold_image_objective *objective, gfold_image_adam *adam,
                                    float *base, bool at_default, const gfold_buffer *point);

// Moves the point along the iterate's gradient, which was evaluated there. Does not wait.
gfold_status gfold_image_adam_step(const gfold_image_objective *objective, gfold_image_adam *adam,
                                   const gfold_iterate *iterate);

gfold_status gfold_image_adam_transfer(gfold_queue *from_queue, const gfold_image_adam *from,
                                       gfold_queue *to_queue, gfold_image_adam *to);

#endif
