// The device works in units taken from the data, so that single precision and the stopping rule serve a
// black hole's 1e9 Jy/arcsec² and a faint disk's 1e-3 alike.
#ifndef GFOLD_IMAGING_DATA_UNITS_H
#define GFOLD_IMAGING_DATA_UNITS_H

#include "imaging/data/cells.h"

typedef struct gfold_image_units {
    double pixel;  // Jy/arcsec²; a power of two, so that converting an image is exact
    double flux;   // Jy: that of one such pixel, near the data's typical amplitude
    double loss;   // the gridded data term of an empty image
    double weight; // the χ² of residuals in units of flux, weighted in this unit, is in units of 2 · loss
} gfold_image_units;

gfold_status gfold_image_units_of(const gfold_cells *cells, gfold_image_units *units);

#endif
