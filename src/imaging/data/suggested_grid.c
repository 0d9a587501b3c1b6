// Grids that suit an observation; docs/explanation/imaging-model.md gives the reasoning.
#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/samples.h"

#include <gridfold/checks.h>

enum {
    PIXELS_PER_FRINGE = 5,
    FEWEST_FOR_BASELINES = 64, // pixels a side, as are the next three
    FEWEST_PIXELS = 32,
    CHEAP_PIXELS = 320,
    MOST_PIXELS = 1024
};

// Pixels across the resolution: the fewest, the most in a field of more than CHEAP_PIXELS, and the most.
static const double COARSEST = 5;
static const double FINEST_WHEN_WIDE = 8;
static const double FINEST = 14;
// A point that lies between pixels, seen through the image's filter, has this variance in pixels².
static const double POINT_VARIANCE = 0.625;
// The χ² that blurring the sky by that much may cost.
static const double BLUR_CHI_SQUARED = 300;
// Fields, in units of the resolution: the narrowest, and one that any number of samples may ask for.
static const double NARROWEST_FIELD = 15;
static const double MODEST_FIELD = 32;

// The power of ten that brings two digits before the point. A size of two digits is easy to type again.
static double second_digit(double value) {
    return pow(10, 1 - floor(log10(value)));
}

static gfold_status set_cell(const gfold_visibility_summary *summary, double cell, gfold_image_grid *grid) {
    const double scale = second_digit(cell);
    grid->cell = floor(cell * scale) / scale;
    if (!(grid->cell > 0 && isfinite(grid->cell))) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "no pixel size suits a longest baseline of %g wavelengths; check u and v",
                          summary->max_baseline);
    }
    return GFOLD_OK;
}

// Two fringes of the short baseline.
static double sampled_field(const gfold_visibility_summary *summary) {
    return 2 / (summary->short_baseline * GFOLD_ARCSEC);
}

gfold_status gfold_suggest_grid(const gfold_visibility_summary *summary, gfold_image_grid *grid) {
    // Read in place, and no further than the first release's fields: an observation lends a larger size.
    GFOLD_CHECK(gfold_check_struct("gfold_visibility_summary", summary,
                                   GFOLD_FIRST_SIZE(gfold_visibility_summary), sizeof *summary));
    GFOLD_REQUIRE(grid != NULL);
    if (grid->cell == 0) {
        GFOLD_CHECK(set_cell(summary, 1 / (PIXELS_PER_FRINGE * summary->max_baseline * GFOLD_ARCSEC), grid));
    }
    if (grid->npix == 0) {
        grid->npix = FEWEST_FOR_BASELINES;
        while (grid->npix < MOST_PIXELS && grid->npix * grid->cell < sampled_field(summary)) {
            grid->npix *= 2;
        }
    }
    return gfold_image_grid_check(*grid);
}

static bool has_small_factors(int size) {
    for (int factor = 2; factor <= 5; factor++) {
        while (size % factor == 0) {
            size /= factor;
        }
    }
    return size == 1;
}

static int npix_for_field(double field, double cell) {
    int npix = FEWEST_PIXELS;
    while (npix < MOST_PIXELS && (npix * cell < field || !has_small_factors(npix))) {
        npix += 16; // whole vectors in every row
    }
    return npix;
}

// A blur of variance s² takes a share of 2π² s² q² from each visibility.
static double cell_for_signal(const gfold_visibility_summary *summary) {
    return summary->fine_signal > 0 ? pow(BLUR_CHI_SQUARED / summary->fine_signal, 0.25) /
                                          sqrt(2 * GFOLD_PI * GFOLD_PI * POINT_VARIANCE)
                                    : INFINITY;
}

gfold_status gfold_suggest_grid_for_data(const gfold_visibility_summary *summary, double field,
                                         gfold_image_grid *grid) {
    // No default can stand in for the resolution or the signal.
    GFOLD_REQUIRE(summary != NULL &&
                  summary->size >= GFOLD_SIZE_UP_TO(gfold_visibility_summary, fine_signal));
    GFOLD_ADOPT(gfold_visibility_summary, summary);
    GFOLD_REQUIRE(field >= 0 && grid != NULL);
    const double beam = summary->resolution;
    if (field == 0) {
        const double fillable = fmax(MODEST_FIELD, 3 * sqrt((double)summary->visibilities)) * beam;
        field = fmax(fmin(sampled_field(summary), fillable), NARROWEST_FIELD * beam);
    }
    const bool chooses_cell = grid->cell == 0;
    if (chooses_cell) {
        // Fine pixels must not cost the field.
        const double affordable =
            grid->npix != 0 ? field / grid->npix
                            : fmax(fmin(field / CHEAP_PIXELS, beam / FINEST_WHEN_WIDE), field / MOST_PIXELS);
        const double wanted = fmax(cell_for_signal(summary), fmax(beam / FINEST, affordable));
        const double coarsest = fmin(beam / COARSEST, 1 / (3 * summary->max_baseline * GFOLD_ARCSEC));
        GFOLD_CHECK(set_cell(summary, fmin(wanted, coarsest), grid));
    }
    if (grid->npix == 0) {
        grid->npix = npix_for_field(field, grid->cell);
        // The pixels that are to spare go into finer ones, not into empty sky.
        const double unit = second_digit(field / grid->npix);
        grid->cell = chooses_cell ? fmin(grid->cell, ceil(field / grid->npix * unit) / unit) : grid->cell;
    }
    return gfold_image_grid_check(*grid);
}
