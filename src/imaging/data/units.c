#include "imaging/data/units.h"

#include <math.h>

// A pixel's unit lies within this factor of 1 Jy/arcsec², so that images fit in a float.
static const double WIDEST_UNIT = 1e30;

gfold_status gfold_image_units_of(const gfold_cells *cells, gfold_image_units *units) {
    const double area = cells->info.grid.cell * cells->info.grid.cell;
    double weight = 0;
    double power = 0;
    for (size_t i = 0; i < cells->info.count; i++) {
        weight += cells->weight[i];
        power += cells->weight[i] * (cells->re[i] * cells->re[i] + cells->im[i] * cells->im[i]);
    }
    // Data that is all zero has no scale of its own; the noise gives it one.
    power = power == 0 ? 1 : power;
    units->pixel = exp2(round(log2(sqrt(power / weight) / area)));
    units->flux = units->pixel * area;
    units->loss = power / (2 * (double)cells->info.count);
    units->weight = units->loss * (double)cells->info.count / (units->flux * units->flux);
    if (!(units->pixel > 1 / WIDEST_UNIT && units->pixel < WIDEST_UNIT && isnormal(units->loss) &&
          isnormal(units->weight))) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the visibilities or their weights are too large or too small to "
                          "image; give them in Jy and 1/Jy²");
    }
    return GFOLD_OK;
}
