// What a response's distribution depends on, beside eta.
#ifndef GFOLD_SDM_FAMILIES_SHAPE_H
#define GFOLD_SDM_FAMILIES_SHAPE_H

#include <gridfold/sdm_options.h>

#define GFOLD_SDM_MOST_SHAPE_ROWS (GFOLD_SDM_MAX_CLASS - 1)

typedef struct gfold_sdm_shape {
    double dispersion, trials, lowest_class;
    size_t count;
    double rows[GFOLD_SDM_MOST_SHAPE_ROWS]; // as the kernels hold them: logs of gaps, or a logit
} gfold_sdm_shape;

#endif
