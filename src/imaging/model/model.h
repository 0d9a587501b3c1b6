// An image being fitted.
#ifndef GFOLD_IMAGING_MODEL_MODEL_H
#define GFOLD_IMAGING_MODEL_MODEL_H

#include "compute/convergence.h"
#include "imaging/model/adam.h"

// The part of a model that is on a device; moving the model replaces it.
typedef struct gfold_image_workspace {
    gfold_image_objective objective;
    gfold_iterate iterate; // its point is the base image, in the device's units
    gfold_solver solver;   // this or the next, as the options say
    gfold_image_adam adam;
} gfold_image_workspace;

typedef enum gfold_image_start {
    GFOLD_START_EMPTY,
    GFOLD_START_GIVEN,
    GFOLD_START_FITTED // the image is that of an earlier fit
} gfold_image_start;

struct gfold_image_model {
    gfold_image_workspace *workspace;
    gfold_image_start start;
    // Of a model on several devices: its part on the next one, and in the first part their threads.
    gfold_image_model *next;
    gfold_parts *parts;

    // The descent so far, which another fit of the same fold continues.
    gfold_convergence descent;
    int fold;
    double slack;     // that the penalties are rounded by
    double share;     // of the loss that the slack should be, at this stage
    double magnitude; // gfold_image_objective_magnitude at the point
    size_t updated;   // the evaluation at which the flux constraint's multipliers last moved

    gfold_image_step *history;
    size_t history_count, history_capacity;
    gfold_gain *gains; // as last lent
};

// The device memory of a model of some channels of the cells, fitted together.
size_t gfold_image_model_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                               int channels, const gfold_image_maps *maps,
                               const gfold_image_options *options);

// gfold_image_model_create, on a queue that the caller has, with options that have been checked.
gfold_status gfold_image_model_make(gfold_queue *queue, gfold_image_data *data,
                                    const gfold_image_options *options, gfold_image_model **model);

// Calls `work` at once for each part that has planes of its own, or else for the model.
typedef gfold_status gfold_image_part_work(gfold_image_model *part, void *arguments);
gfold_status gfold_image_model_each(gfold_image_model *model, gfold_image_part_work *work, void *arguments);

// Takes new tunable values and forgets the descent. Unless `warm`, goes back to the starting image.
gfold_status gfold_image_model_retune(gfold_image_model *model, const gfold_image_options *options,
                                      bool warm);

// Starts afresh from `base`, which has 1 plane or all of them; NULL is the optimizer's own start.
gfold_status gfold_image_model_start(gfold_image_model *model, const float *base, int planes);

// Forgets the descent, but not the image.
void gfold_image_model_restart(gfold_image_model *model);

// Evaluates the loss as defined, unrounded, and leaves its gradient in the iterate.
gfold_status gfold_image_model_measure(gfold_image_model *model, int fold, bool all_terms,
                                       gfold_image_terms *terms);

// gfold_image_model_fit, which also gives the final terms that have a strength.
gfold_status gfold_image_model_descend(gfold_image_model *model, int fold, const gfold_observer *observer,
                                       gfold_image_fit *fit, gfold_image_terms *terms);

#endif
