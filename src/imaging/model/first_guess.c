#include "imaging/model/first_guess.h"

#include "core/memory.h"
#include "imaging/data/samples.h"
#include "imaging/model/options.h"

// In units of the resolution.
static const double WIDTHS[GFOLD_FIRST_GUESSES] = {1, 2.5};

static bool trains(const gfold_image_data *data, int fold, const gfold_kept_visibility *kept) {
    return fold == GFOLD_NO_FOLD || gfold_folds_labels(data->folds)[kept->cell] != fold;
}

// The root mean square of the amplitudes, less their noise, with a strong preference for short baselines.
static double short_baseline_flux(const gfold_image_data *data, int fold) {
    const gfold_cells *cells = data->cells;
    double power = 0;
    double noise = 0;
    double total = 0;
    for (size_t i = 0; i < cells->info.visibilities; i++) {
        const gfold_kept_visibility *kept = gfold_cells_kept(cells, i);
        const double share = trains(data, fold, kept) / pow(1 + kept->u * kept->u + kept->v * kept->v, 2);
        power += share * kept->weight * (kept->re * kept->re + kept->im * kept->im);
        noise += 2 * share;
        total += share * kept->weight;
    }
    return sqrt(fmax(power - noise, power / 100) / total);
}

// The standard deviation, in pixels, of a Gaussian with the natural beam's curvature.
static double resolution(const gfold_cells_info *cells) {
    double moment = 0;
    double total = 0;
    for (size_t i = 0; i < cells->count; i++) {
        moment += cells->weight[i] * (cells->iu[i] * cells->iu[i] + cells->iv[i] * cells->iv[i]);
        total += cells->weight[i];
    }
    return cells->grid.npix / (GFOLD_PI * sqrt(2 * fmax(moment / total, 1)));
}

void gfold_first_guess(const gfold_image_data *data, int fold, double flux, int guess, float *plane) {
    const gfold_image_grid grid = data->cells->info.grid;
    const double sigma = WIDTHS[guess] * resolution(&data->cells->info) * grid.cell;
    const double peak = (flux > 0 ? flux : short_baseline_flux(data, fold)) / (2 * GFOLD_PI * sigma * sigma);
    for (size_t i = 0; i < gfold_plane_pixels(grid); i++) {
        const double radius = hypot(gfold_grid_offset(grid, i % (size_t)grid.npix),
                                    gfold_grid_offset(grid, i / (size_t)grid.npix));
        // Far out it is 0, since numbers too small for a float's full precision are slow.
        plane[i] = radius < 6 * sigma ? (float)(peak * exp(-radius * radius / (2 * sigma * sigma))) : 0;
    }
}
