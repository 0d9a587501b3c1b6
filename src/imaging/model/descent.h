// One call to fit, which may take several descents.
#ifndef GFOLD_IMAGING_MODEL_DESCENT_H
#define GFOLD_IMAGING_MODEL_DESCENT_H

#include "imaging/model/model.h"

typedef struct gfold_descent {
    gfold_image_model *model;
    int fold;
    const gfold_observer *observer;
    double started;
    bool converged; // the latest
} gfold_descent;

// fit.c: the first starts a descent from where the image is. The second goes on for at most so many
// evaluations, within the options' limit on them all.
void gfold_descent_begin(const gfold_descent *run, double error_floor);
gfold_status gfold_descent_proceed(gfold_descent *run, int most);

// selfcal.c: the first brings a model that has not been fitted near its minimum. The second sets the scale of
// one whose flux is free.
gfold_status gfold_selfcal_anneal(gfold_descent *run);
gfold_status gfold_selfcal_normalise(gfold_image_model *model, int fold);

#endif
