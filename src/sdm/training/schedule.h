// When training lowers its learning rate and when it has converged, judged from the epochs' losses alone.
#ifndef GFOLD_SDM_TRAINING_SCHEDULE_H
#define GFOLD_SDM_TRAINING_SCHEDULE_H

#include <gridfold/sdm_options.h>

// A zeroed one is at the start.
typedef struct gfold_sdm_progress {
    double window_sum; // of the losses in the current window of `patience` epochs
    int window_epochs;
    bool has_best;
    double best; // the lowest mean of a window
    int stalls;  // windows that made no progress
} gfold_sdm_progress;

// Takes in an epoch's loss. The tolerance is relative to `scale`.
void gfold_sdm_progress_add(gfold_sdm_progress *progress, const gfold_sdm_options *options, double loss,
                            double scale);

double gfold_sdm_progress_rate(const gfold_sdm_progress *progress, const gfold_sdm_options *options);
bool gfold_sdm_progress_converged(const gfold_sdm_progress *progress);

#endif
