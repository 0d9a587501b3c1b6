// Stokes I as the weighted mean of the usable parallel hands, with the sum of their weights.
#ifndef GFOLD_IO_VISIBILITIES_STOKES_H
#define GFOLD_IO_VISIBILITIES_STOKES_H

#include "io/visibilities/visibility_format.h"
#include <math.h>

typedef struct gfold_stokes_sum {
    double re, im, weight;
} gfold_stokes_sum;

static inline void gfold_stokes_add(gfold_stokes_sum *sum, double re, double im, double weight) {
    if (weight > 0 && isfinite(weight) && isfinite(re) && isfinite(im)) {
        sum->re += weight * re;
        sum->im += weight * im;
        sum->weight += weight;
    }
}

// Returns the new sample's index.
static inline size_t gfold_stokes_append(gfold_stokes_sum sum, gfold_visibility_batch *batch) {
    const size_t i = batch->count++;
    batch->re[i] = sum.weight > 0 ? sum.re / sum.weight : 0;
    batch->im[i] = sum.weight > 0 ? sum.im / sum.weight : 0;
    batch->weight[i] = sum.weight;
    return i;
}

#endif
