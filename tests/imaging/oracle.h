// A small simulated observation, and the imaging loss by direct sums in double precision.
#ifndef GFOLD_TESTS_IMAGING_ORACLE_H
#define GFOLD_TESTS_IMAGING_ORACLE_H

#include "support/support.h"
#include <complex.h>

typedef struct scene {
    gfold_image_grid grid;
    int channels;
    gfold_visibilities block;
    gfold_cells *cells; // with the visibilities kept
    gfold_folds *folds; // three
} scene;

// Two Gaussian blobs of `flux` Jy in all, with noise, at baselines up to `reach` of the way to the grid's
// edge.
scene scene_create(gfold_image_grid grid, int channels, size_t count, double reach, double flux);
void scene_destroy(scene *observed);

size_t scene_pixels(const scene *observed);

// cell² Σ I exp(-2πi (ul + vm)) for one plane, with u and v in wavelengths.
double complex oracle_visibility(gfold_image_grid grid, const double *plane, double u, double v);

// The image of a base image, from test_array.
double *oracle_image(const scene *observed, const gfold_image_options *options, const gfold_image_maps *maps,
                     const double *base);

// A caller's penalty that uses all that it is shown. oracle_terms takes any penalty_source to be this.
extern const char ORACLE_PENALTY[];

// A penalty's strength among the options, or its term among the terms.
static inline double *oracle_strength(const gfold_image_options *options,
                                      const gfold_image_penalty *penalty) {
    return (double *)((char *)options + penalty->strength.offset);
}
static inline double oracle_term(const gfold_image_terms *terms, const gfold_image_penalty *penalty) {
    return *(const double *)((const char *)terms + penalty->term);
}

gfold_image_terms oracle_terms(const scene *observed, const gfold_image_options *options,
                               const gfold_image_maps *maps, int fold, const double *base);

#endif
