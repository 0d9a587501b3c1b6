// Where self-calibration starts, since an empty image says nothing of the gains.
#ifndef GFOLD_IMAGING_MODEL_FIRST_GUESS_H
#define GFOLD_IMAGING_MODEL_FIRST_GUESS_H

#include "imaging/data/data.h"

enum {
    GFOLD_FIRST_GUESSES = 2
};

// Writes one plane: a round Gaussian at the centre, which is wider in each guess. With a `flux` of 0 it has
// what the shortest baselines that train in `fold` see.
void gfold_first_guess(const gfold_image_data *data, int fold, double flux, int guess, float *plane);

#endif
