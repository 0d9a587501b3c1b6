#include "imaging/products/beam.h"

#include "core/memory.h"
#include "imaging/data/samples.h"

// The main lobe is what is joined to the peak above this level.
static const float LOBE_LEVEL = 0.35F;

double gfold_beam_area(gfold_beam beam) {
    return 2 * GFOLD_PI * beam.major * beam.minor / (GFOLD_FWHM_PER_SIGMA * GFOLD_FWHM_PER_SIGMA);
}

// Lists the lobe's pixels, by a flood from the peak.
static gfold_status find_lobe(size_t n, const float *pattern, uint32_t *lobe, size_t *count) {
    bool *seen = NULL;
    GFOLD_CHECK(GFOLD_NEW(seen, n * n));
    lobe[0] = (uint32_t)(n / 2 * n + n / 2);
    seen[lobe[0]] = true;
    *count = 1;
    for (size_t next = 0; next < *count; next++) {
        const size_t pixel = lobe[next];
        if (pixel < n || pixel >= n * n - n || pixel % n == 0 || pixel % n == n - 1) {
            continue;
        }
        const size_t neighbours[] = {pixel - n, pixel - 1, pixel + 1, pixel + n};
        for (size_t i = 0; i < GFOLD_COUNT_OF(neighbours); i++) {
            if (!seen[neighbours[i]] && pattern[neighbours[i]] > LOBE_LEVEL) {
                seen[neighbours[i]] = true;
                lobe[(*count)++] = (uint32_t)neighbours[i];
            }
        }
    }
    free(seen);
    return GFOLD_OK;
}

static double determinant(const double a[3], const double b[3], const double c[3]) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

// Least squares on the logarithm, with the weights that make it a fit to the values. False if the pixels do
// not determine a Gaussian.
static bool fit_lobe(gfold_image_grid grid, const float *pattern, const uint32_t *lobe, size_t count,
                     gfold_curvature *fit) {
    double normal[3][3] = {{0}};
    double right[3] = {0};
    for (size_t i = 1; i < count; i++) {
        const double east = gfold_grid_offset(grid, lobe[i] % (size_t)grid.npix) / grid.cell;
        const double north = gfold_grid_offset(grid, lobe[i] / (size_t)grid.npix) / grid.cell;
        const double terms[] = {east * east, 2 * east * north, north * north};
        const double value = pattern[lobe[i]];
        for (int row = 0; row < 3; row++) {
            right[row] -= value * value * terms[row] * 2 * log(value);
            for (int column = 0; column < 3; column++) {
                normal[row][column] += value * value * terms[row] * terms[column];
            }
        }
    }
    const double whole = determinant(normal[0], normal[1], normal[2]);
    if (!(whole > 1e-9 * normal[0][0] * normal[1][1] * normal[2][2])) {
        return false;
    }
    const double scale = 1 / (whole * grid.cell * grid.cell);
    *fit = (gfold_curvature){scale * determinant(right, normal[1], normal[2]),
                             scale * determinant(normal[0], right, normal[2]),
                             scale * determinant(normal[0], normal[1], right)};
    return fit->ee > 0 && fit->ee * fit->nn > fit->en * fit->en;
}

// No axis is longer than the field, which is all that data along one line can say.
static gfold_beam principal_axes(gfold_curvature form, double field) {
    const double mean = (form.ee + form.nn) / 2;
    const double spread = hypot((form.ee - form.nn) / 2, form.en);
    return (gfold_beam){.major = fmin(GFOLD_FWHM_PER_SIGMA / sqrt(fmax(mean - spread, 0)), field),
                        .minor = fmin(GFOLD_FWHM_PER_SIGMA / sqrt(mean + spread), field),
                        .angle = atan2(-2 * form.en, form.ee - form.nn) / 2 / GFOLD_DEGREE};
}

gfold_status gfold_beam_fit(gfold_image_grid grid, const float *pattern, gfold_curvature at_peak,
                            gfold_beam *beam) {
    gfold_status status = GFOLD_OK;
    const size_t n = (size_t)grid.npix;
    uint32_t *lobe = NULL;
    size_t count = 0;
    GFOLD_TRY(GFOLD_NEW(lobe, n * n));
    GFOLD_TRY(find_lobe(n, pattern, lobe, &count));
    gfold_curvature fit = {0};
    *beam = principal_axes(fit_lobe(grid, pattern, lobe, count, &fit) ? fit : at_peak, grid.npix * grid.cell);
done:
    free(lobe);
    return status;
}
