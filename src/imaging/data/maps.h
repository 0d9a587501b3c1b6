// A private copy, on the host, of the images that shape a fit.
#ifndef GFOLD_IMAGING_DATA_MAPS_H
#define GFOLD_IMAGING_DATA_MAPS_H

#include "imaging/data/cells.h"
#include <gridfold/imaging.h>

// Checks `given`, which may be NULL, and copies its arrays. A missing map has 0 planes. Release the copy even
// after a failure.
gfold_status gfold_maps_copy(const gfold_image_maps *given, const gfold_cells *cells, gfold_image_maps *copy);
void gfold_maps_release(gfold_image_maps *copy);

// The planes that serve some channels, borrowed from a copy.
gfold_image_maps gfold_maps_of_planes(const gfold_image_maps *maps, gfold_image_grid grid, int first,
                                      int planes);

static inline double gfold_maps_gain_error(const gfold_image_maps *maps, uint32_t station) {
    return station < maps->stations ? maps->gain_errors[station] : GFOLD_GAIN_ERROR;
}

uint64_t gfold_maps_hash(uint64_t hash, const gfold_image_maps *maps, gfold_image_grid grid);

#endif
