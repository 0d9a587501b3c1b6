// Gaussian beams.
#ifndef GFOLD_IMAGING_PRODUCTS_BEAM_H
#define GFOLD_IMAGING_PRODUCTS_BEAM_H

#include <gridfold/products.h>

// A Gaussian's FWHM over its σ.
#define GFOLD_FWHM_PER_SIGMA 2.35482004503094938202

// The Gaussian exp(-(ee east² + 2 en east north + nn north²) / 2), with offsets in arcsec.
typedef struct gfold_curvature {
    double ee, en, nn;
} gfold_curvature;

// Fits the main lobe of a dirty beam, which peaks at 1 in the phase centre. `at_peak`, its curvature there,
// serves where the lobe has too few pixels.
gfold_status gfold_beam_fit(gfold_image_grid grid, const float *pattern, gfold_curvature at_peak,
                            gfold_beam *beam);

#endif
