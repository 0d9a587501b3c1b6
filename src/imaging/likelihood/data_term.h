// What one kind of data term supplies. likelihood.h does the rest for them all: folds, scores and units.
#ifndef GFOLD_IMAGING_LIKELIHOOD_DATA_TERM_H
#define GFOLD_IMAGING_LIKELIHOOD_DATA_TERM_H

#include "compute/sums.h"
#include "imaging/data/cells.h"
#include <gridfold/imaging.h>

typedef struct gfold_likelihood gfold_likelihood;

// The slots of the sums that a data term may fill, counted from its first. The others stay zero.
enum {
    GFOLD_SLOT_TRAIN, // χ² of what trains, what is held out, and what trains in every fold
    GFOLD_SLOT_TEST,
    GFOLD_SLOT_ALWAYS,
    GFOLD_SLOT_LINEAR, // since those were summed, scale χ²/2 has changed by this and half of the next
    GFOLD_SLOT_SQUARE,
    GFOLD_SLOT_DISTANCE, // the summed size of the pixels' changes since then
    GFOLD_SLOT_PRIOR,    // what the gains' prior adds to χ²
    GFOLD_DATA_TERM_SLOTS
};

typedef struct gfold_data_term {
    // Its χ² is over the visibilities, which the cells must have kept, and not over the cells' means.
    bool fits_visibilities;
    // The N of its χ²/2N counts them. Else N counts cells, and the scatter within each cell is left out
    // unless it is partly the gains'.
    bool counts_visibilities;
    // A search gets the metric "overall".
    bool reports_overall;

    // The device memory of its state, for some channels of the cells; the state, which is left in
    // likelihood->state even after a failure; and the end of that. All three are NULL if it has none.
    size_t (*bytes)(const gfold_context *context, const gfold_cells *cells, int first_channel, int channels);
    gfold_status (*create)(gfold_likelihood *likelihood);
    void (*destroy)(void *state);

    // From the cube that the telescope sees to the gradient of scale χ²/2 in it, for the likelihood's fold,
    // filling the slots from `slot` on. The two may be one buffer.
    gfold_status (*enqueue)(const gfold_likelihood *likelihood, const gfold_buffer *seen,
                            const gfold_buffer *gradient, gfold_sums *sums, int slot);

    // For one whose evaluations build on earlier ones, and else NULL: how far off that may have left it, in
    // the device's units, and a way to make the next evaluation start from the data.
    double (*drift)(const gfold_likelihood *likelihood, const double *totals);
    void (*rebase)(void *state);

    // For one that solves for gains, and else NULL: a way to make the next solution start afresh, and the
    // latest, with one for each of the dataset's links.gains.
    void (*forget)(void *state);
    gfold_status (*get_gains)(const gfold_likelihood *likelihood, gfold_gain *gains);
} gfold_data_term;

extern const gfold_data_term gfold_gridded_term, gfold_exact_term, gfold_auto_term, gfold_auto_gain_term,
    gfold_exact_gain_term;

// The one that these options, which have been checked, ask for.
const gfold_data_term *gfold_data_term_of(const gfold_image_options *options);

#endif
