#include "sdm/training/schedule.h"

#include "core/memory.h"
#include <math.h>

// By then the plateau schedule has found no progress at a sixteenth of the first learning rate.
#define STALLS_TO_CONVERGE 5

void gfold_sdm_progress_add(gfold_sdm_progress *progress, const gfold_sdm_options *options, double loss,
                            double scale) {
    progress->window_sum += loss;
    if (++progress->window_epochs < options->patience) {
        return;
    }
    const double mean = progress->window_sum / progress->window_epochs;
    if (progress->has_best && mean > progress->best - options->tolerance * scale) {
        progress->stalls++;
    } else if (options->schedule == GFOLD_SDM_CONSTANT) {
        progress->stalls = 0;
    }
    progress->best = progress->has_best ? fmin(mean, progress->best) : mean;
    progress->has_best = true;
    progress->window_sum = 0;
    progress->window_epochs = 0;
}

double gfold_sdm_progress_rate(const gfold_sdm_progress *progress, const gfold_sdm_options *options) {
    const int halvings =
        options->schedule == GFOLD_SDM_PLATEAU ? GFOLD_MIN(progress->stalls, STALLS_TO_CONVERGE) : 0;
    return ldexp(options->learning_rate, -halvings);
}

bool gfold_sdm_progress_converged(const gfold_sdm_progress *progress) {
    return progress->stalls >= STALLS_TO_CONVERGE;
}
