// The imaging loss of one fold, its gradient and its preconditioner.
#ifndef GFOLD_IMAGING_MODEL_OBJECTIVE_H
#define GFOLD_IMAGING_MODEL_OBJECTIVE_H

#include "compute/solver.h"
#include "imaging/likelihood/likelihood.h"
#include "imaging/model/flux.h"
#include "imaging/model/layers.h"
#include "imaging/model/peers.h"
#include "imaging/model/penalties.h"

// Its parts point at each other, so it stays where it was made. A zeroed one may be released.
struct gfold_image_objective {
    gfold_queue *queue;
    gfold_image_data *data;
    gfold_image_options options;
    gfold_layers layers;
    gfold_penalties penalties;
    gfold_flux_constraint flux;
    gfold_likelihood likelihood;
    gfold_sums sums;
    gfold_image_peers peers;

    // These follow from the options and gfold_image_objective_choose.
    bool as_defined; // nothing is rounded or softened for the solver
    gfold_penalty_settings settings;
    gfold_relaxation relaxation;
    gfold_function function;
};

// The device memory that one holds for some channels of the cells, fitted together.
size_t gfold_image_objective_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                                   int channels, const gfold_image_maps *maps,
                                   const gfold_image_options *options);

// Retains the queue and the data. The options have been checked.
gfold_status gfold_image_objective_create(gfold_queue *queue, gfold_image_data *data,
                                          const gfold_image_options *options,
                                          gfold_image_objective *objective);
void gfold_image_objective_release(gfold_image_objective *objective);

// Takes options that differ from the present ones in the tunable values alone.
gfold_status gfold_image_objective_retune(gfold_image_objective *objective,
                                          const gfold_image_options *options);

// Forgets what it has learned from the images so far, for a fit that starts afresh.
void gfold_image_objective_forget(gfold_image_objective *objective);

// Takes effect at the next gfold_image_objective_choose; see gfold_likelihood.
void gfold_image_objective_set_error_floor(gfold_image_objective *objective, double error_floor);

// Readies `function` for the solver on a fold. `slack` is that of gfold_penalties_settings.
gfold_status gfold_image_objective_choose(gfold_image_objective *objective, int fold, double slack);
// The same for the loss as it is defined. With `all_terms`, those of no strength are summed too.
gfold_status gfold_image_objective_define(gfold_image_objective *objective, int fold, bool all_terms);

// The terms of the evaluation whose sums were read last, in the user's units.
gfold_image_terms gfold_image_objective_terms(const gfold_image_objective *objective);

// The size of that loss, in the device's units. Its χ² counts as if each cell held one visibility.
double gfold_image_objective_magnitude(const gfold_image_objective *objective);

// How far off that evaluation may be for want of gfold_likelihood_rebase, in the device's units.
double gfold_image_objective_drift(const gfold_image_objective *objective);

// Enqueues the sums of this device's data term, and its gradient in the image.
gfold_status gfold_image_objective_enqueue_data(gfold_image_objective *objective, const gfold_buffer *image,
                                                const gfold_buffer *gradient);

// Enqueues the sums and the gradient at a base image; with `projection` NULL, the plain gradient.
gfold_status gfold_image_objective_enqueue(gfold_image_objective *objective, const gfold_buffer *base,
                                           const gfold_buffer *gradient, const gfold_buffer *scratch,
                                           const gfold_projection *projection);

#endif
