// The regularizers: see cl/imaging/penalties.cl.
#ifndef GFOLD_IMAGING_MODEL_PENALTIES_H
#define GFOLD_IMAGING_MODEL_PENALTIES_H

#include "imaging/data/data.h"
#include "imaging/model/penalty_list.h"

// The slots of the sums that the penalties fill.
enum {
    GFOLD_SLOT_OWN = GFOLD_BUILT_IN_SLOTS,
    GFOLD_PENALTY_SLOTS
};

// Held by value; a zeroed one may be released.
typedef struct gfold_penalties {
    gfold_queue *queue; // these three are borrowed
    const gfold_image_data *data;
    const gfold_image_options *options;
    gfold_buffer sparse, log_prior; // or empty
    gfold_kernel *own;              // of the caller's penalty, or NULL
} gfold_penalties;

size_t gfold_penalties_bytes(gfold_image_grid grid, const gfold_image_maps *maps,
                             const gfold_image_options *options);
// Refuses a caller's penalty that fails gfold_own_penalty_check.
gfold_status gfold_penalties_create(gfold_queue *queue, const gfold_image_data *data,
                                    const gfold_image_options *options, gfold_penalties *penalties);
void gfold_penalties_release(gfold_penalties *penalties);

// Each corner is rounded off as far as raises the loss by at most `slack`, in the device's units. With
// `all_terms`, those of no strength are summed too.
gfold_penalty_settings gfold_penalties_settings(const gfold_penalties *penalties, double slack,
                                                bool all_terms);

// Adds the penalties' gradient in the image to `gradient`, with each plane's `pull` unless that is empty, and
// fills the slots from `slot` on. `beside` has the planes before and after the image's, or is empty where the
// cube ends.
gfold_status gfold_penalties_enqueue(const gfold_penalties *penalties, gfold_penalty_settings settings,
                                     const gfold_buffer *image, gfold_buffer pull,
                                     const gfold_buffer beside[2], const gfold_buffer *gradient,
                                     gfold_sums *sums, int slot);

// Turns those slots' totals into terms, in the user's units.
void gfold_penalties_read(const gfold_penalties *penalties, gfold_penalty_settings settings,
                          const double *totals, gfold_image_terms *terms);

// `sum` plus each term times its strength.
double gfold_penalties_add(const gfold_penalties *penalties, const gfold_image_terms *terms, double sum);
// The part of that which comes from terms below zero.
double gfold_penalties_negative_part(const gfold_penalties *penalties, const gfold_image_terms *terms);

// For the preconditioner: their constant curvature in one pixel, under a smoothing of `sigma` pixels ...
double gfold_penalties_curvature(gfold_penalty_settings settings, double sigma);
// ... and the curvature that is `strength` / (|I| + `softness`).
void gfold_penalties_log_curvature(gfold_penalty_settings settings, double *strength, double *softness);

#endif
