// The data term of one fold, whatever its kind: its gradient, its value and its scores.
#ifndef GFOLD_IMAGING_LIKELIHOOD_LIKELIHOOD_H
#define GFOLD_IMAGING_LIKELIHOOD_LIKELIHOOD_H

#include "imaging/data/data.h"
#include "imaging/likelihood/data_term.h"

// Held by value; a zeroed one may be released.
struct gfold_likelihood {
    gfold_queue *queue; // these two are borrowed
    const gfold_image_data *data;
    const gfold_data_term *term;
    void *state;    // the term's own
    gfold_fft *fft; // to the cells, for the gridded likelihood and for everyone's preconditioner
    gfold_buffer spectrum;
    // For a term with gains. The floor is a share of each amplitude that is added to σ, early in a fit.
    bool solves_amplitudes;
    double error_floor;
    uint64_t rebases; // so far

    // These follow from the fold.
    int fold;
    double scale;                   // all the cells' count over the N of the data term
    double train_items, test_items; // the N of the scores
    double training_cells;
    double curvature; // in the flux of one pixel, in the device's units, on average over the planes
    double scatter;   // the part of χ² that the data term leaves out
};

// The device memory that one holds for some channels of the cells, fitted together.
size_t gfold_likelihood_bytes(const gfold_context *context, const gfold_cells *cells, int first_channel,
                              int channels, const gfold_data_term *term);
gfold_status gfold_likelihood_create(gfold_queue *queue, const gfold_image_data *data,
                                     const gfold_data_term *term, gfold_likelihood *likelihood);
void gfold_likelihood_release(gfold_likelihood *likelihood);

void gfold_likelihood_choose(gfold_likelihood *likelihood, int fold);

// The term's `enqueue`.
gfold_status gfold_likelihood_enqueue(const gfold_likelihood *likelihood, const gfold_buffer *seen,
                                      const gfold_buffer *gradient, gfold_sums *sums, int slot);

// Makes the next evaluation start from the visibilities, so that it owes nothing to earlier ones. The
// held-out score is right only for such an evaluation.
void gfold_likelihood_rebase(gfold_likelihood *likelihood);
// The same for a fit that starts afresh, which forgets its gains too.
void gfold_likelihood_forget(gfold_likelihood *likelihood);

// Turns those slots' totals into the terms `data`, `train`, `test` and `overall`, in the user's units.
void gfold_likelihood_read(const gfold_likelihood *likelihood, const double *totals,
                           gfold_image_terms *terms);

// How far off an evaluation may be for want of a rebase, in the device's units.
double gfold_likelihood_drift(const gfold_likelihood *likelihood, const double *totals);
// What rounding may have changed it by, next to other evaluations. For a term that drifts, that is the drift.
double gfold_likelihood_noise(const gfold_likelihood *likelihood, const double *totals);

// What the data term rises by when χ² rises by 2 for each cell that trains.
double gfold_likelihood_per_cell(const gfold_likelihood *likelihood);

#endif
