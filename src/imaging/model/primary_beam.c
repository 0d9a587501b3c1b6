#include "core/memory.h"
#include "imaging/model/options.h"
#include <math.h>

// Where the Airy pattern (2 J1(x) / x)² falls to a half.
static const double AIRY_HALF_POWER = 1.616339948310703;

static double response(gfold_primary_beam shape, double widths) {
    if (shape == GFOLD_PRIMARY_BEAM_NONE || widths == 0) {
        return 1;
    }
    if (shape == GFOLD_PRIMARY_BEAM_GAUSSIAN) {
        return exp2(-4 * widths * widths);
    }
    const double x = 2 * AIRY_HALF_POWER * widths;
    const double amplitude = 2 * j1(x) / x;
    return amplitude * amplitude;
}

gfold_status gfold_image_pointing_beam(gfold_image_grid grid, const gfold_image_options *options,
                                       gfold_pointing pointing, float *beam) {
    GFOLD_REQUIRE(beam != NULL);
    gfold_image_options adopted;
    GFOLD_CHECK(gfold_image_grid_check(grid));
    GFOLD_CHECK(gfold_image_options_adopt(options, &adopted));
    GFOLD_CHECK(gfold_image_options_check_beam(&adopted, pointing));
    const double fwhm = adopted.primary_beam_fwhm > 0 ? adopted.primary_beam_fwhm : pointing.fwhm;
    const double step = fwhm > 0 ? grid.cell / fwhm : 0;
    const double column = 0.5 * grid.npix + pointing.east / grid.cell;
    const double row = 0.5 * grid.npix + pointing.north / grid.cell;
    for (int m = 0; m < grid.npix; m++) {
        for (int l = 0; l < grid.npix; l++) {
            *beam++ = (float)response(adopted.primary_beam, step * hypot(l - column, m - row));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_image_primary_beam(gfold_image_grid grid, const gfold_image_options *options,
                                      float *beam) {
    return gfold_image_pointing_beam(grid, options, (gfold_pointing){0}, beam);
}
