// What the families need to fit one species' intercept and dispersion on the host.
#ifndef GFOLD_SDM_FAMILIES_NULL_FIT_H
#define GFOLD_SDM_FAMILIES_NULL_FIT_H

#include "sdm/families/shape.h"
#include "sdm/families/special.h"
#include <math.h>
#include <stddef.h>

// Half a presence and half an absence, or half an individual, keep a species that training never saw
// possible.
#define GFOLD_SDM_HALF 0.5
// Of the weak prior on a log dispersion, here and in a fit.
#define GFOLD_SDM_LOG_DISPERSION_VARIANCE 4.0

#define GFOLD_SDM_NULL_STEPS 100
#define GFOLD_SDM_NULL_TOLERANCE 1e-6

typedef struct gfold_sdm_null_response {
    double y, offset, exposure; // the exposure is the exponential of the offset
    double trials, repeats;     // only for gfold_sdm_search_null, which may merge responses

} gfold_sdm_null_response;

typedef struct gfold_sdm_null_sample {
    gfold_sdm_null_response *responses;
    size_t count;
} gfold_sdm_null_sample;

typedef struct gfold_sdm_null_fit {
    double intercept;
    gfold_sdm_shape shape;
} gfold_sdm_null_fit;

// Newton's step, or 1 uphill if that is shorter.
static inline double gfold_sdm_null_step(gfold_sdm_slope at) {
    return at.gradient == 0 ? 0 : at.gradient / fmax(at.curvature, fabs(at.gradient));
}

static inline double gfold_sdm_null_total(gfold_sdm_null_sample seen) {
    double total = 0;
    for (size_t i = 0; i < seen.count; i++) {
        total += seen.responses[i].y;
    }
    return total;
}

#endif
