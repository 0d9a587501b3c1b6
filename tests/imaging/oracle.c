#include "imaging/oracle.h"

#include "core/random.h"

static double complex blob(double east, double north, double sigma, double u, double v) {
    return cexp(-2 * GFOLD_PI * (GFOLD_PI * sigma * sigma * (u * u + v * v) + I * (u * east + v * north)));
}

scene scene_create(gfold_image_grid grid, int channels, size_t count, double reach, double flux) {
    double *values = test_array(5 * count, sizeof *values);
    uint32_t *channel = test_array(count, sizeof *channel);
    gfold_random random = {.key = count};
    for (size_t i = 0; i < count; i++) {
        // In cycles across the image, crowded towards the centre as an array's baselines are.
        const double radius = reach * 0.5 * grid.npix * (i % 2 == 0 ? gfold_random_uniform(&random) : 1);
        const double u = radius * (2 * gfold_random_uniform(&random) - 1) - 0.5;
        const double v = radius * (2 * gfold_random_uniform(&random) - 1) - 0.5;
        const double sigma = flux * (0.01 + 0.02 * gfold_random_uniform(&random));
        channel[i] = (uint32_t)gfold_random_below(&random, (size_t)channels);
        const double complex sky =
            0.7 * blob(0.1, -0.05, 0.06, u, v) + 0.3 * blob(-0.2, 0.1 + 0.05 * channel[i], 0.03, u, v);
        values[i] = u / (grid.npix * grid.cell * GFOLD_ARCSEC);
        values[count + i] = v / (grid.npix * grid.cell * GFOLD_ARCSEC);
        values[2 * count + i] = flux * creal(sky) + sigma * gfold_random_normal(&random);
        values[3 * count + i] = flux * cimag(sky) + sigma * gfold_random_normal(&random);
        values[4 * count + i] = 1 / (sigma * sigma);
    }
    scene made = {.grid = grid,
                  .channels = channels,
                  .block = {.size = sizeof made.block,
                            .count = count,
                            .u = values,
                            .v = values + count,
                            .re = values + 2 * count,
                            .im = values + 3 * count,
                            .weight = values + 4 * count,
                            .channel = channel}};
    gfold_gridder *gridder = NULL;
    assert_ok(gfold_gridder_create(grid, channels, true, &gridder));
    assert_ok(gfold_gridder_add(gridder, &made.block));
    assert_ok(gfold_gridder_finish(gridder, &made.cells));
    assert_ok(gfold_cells_folds(made.cells, 3, 0, NULL, &made.folds));
    gfold_gridder_destroy(gridder);
    return made;
}

void scene_destroy(scene *observed) {
    gfold_cells_destroy(observed->cells);
    gfold_folds_destroy(observed->folds);
}

size_t scene_pixels(const scene *observed) {
    return (size_t)observed->channels * (size_t)observed->grid.npix * (size_t)observed->grid.npix;
}

double complex oracle_visibility(gfold_image_grid grid, const double *plane, double u, double v) {
    const double complex phase = -2 * GFOLD_PI * I * grid.cell * GFOLD_ARCSEC;
    const double complex eastward = cexp(phase * u);
    double complex sum = 0;
    for (int m = 0; m < grid.npix; m++) {
        double complex turn = cexp(phase * (v * m - 0.5 * grid.npix * (u + v)));
        for (int l = 0; l < grid.npix; l++, turn *= eastward) {
            sum += *plane++ * turn;
        }
    }
    return grid.cell * grid.cell * sum;
}

// Along the rows if `step` is 1, along the columns if it is npix. A sigma of 0 is the Hann filter.
static double *filtered(const scene *observed, const double *cube, int step, double sigma) {
    const int n = observed->grid.npix;
    double *result = test_array(scene_pixels(observed), sizeof *result);
    double *taps = test_array((size_t)n, sizeof *taps);
    double total = 0;
    for (int k = 0; k < n; k++) {
        taps[k] = sigma > 0 ? exp(-0.5 * k * k / (sigma * sigma)) : fmax(2 - k, 0);
        total += k == 0 ? taps[k] : 2 * taps[k];
    }
    for (int i = 0; i < (int)scene_pixels(observed); i++) {
        const int at = i / step % n;
        for (int other = 0; other < n; other++) {
            result[i] += taps[abs(other - at)] / total * cube[i + (other - at) * step];
        }
    }
    return result;
}

double *oracle_image(const scene *observed, const gfold_image_options *options, const gfold_image_maps *maps,
                     const double *base) {
    const int n = observed->grid.npix;
    const double sigma = options->smoothing / sqrt(8 * log(2)) / observed->grid.cell;
    double *image = filtered(observed, filtered(observed, base, 1, 0), n, 0);
    if (sigma > 0) {
        image = filtered(observed, filtered(observed, image, 1, sigma), n, sigma);
    }
    for (int i = 0;
         maps->mask != NULL && options->mask_mode == GFOLD_MASK_SUPPORT && i < (int)scene_pixels(observed);
         i++) {
        image[i] *= maps->mask[i % (n * n)] != 0;
    }
    return image;
}

static void add_data_terms(const scene *observed, const gfold_image_options *options, int fold,
                           const double *image, gfold_image_terms *terms) {
    const gfold_image_grid grid = observed->grid;
    const size_t plane = scene_pixels(observed) / (size_t)observed->channels;
    const gfold_cells_info *cells = gfold_cells_get_info(observed->cells);
    const gfold_visibilities *block = &observed->block;
    const bool exact = options->likelihood != GFOLD_LIKELIHOOD_GRIDDED;
    const double spacing = 1 / (grid.npix * grid.cell * GFOLD_ARCSEC);
    float *beam = test_array(plane, sizeof *beam);
    double *seen = test_array(scene_pixels(observed), sizeof *seen);
    assert_ok(gfold_image_primary_beam(grid, options, beam));
    for (size_t i = 0; i < scene_pixels(observed); i++) {
        seen[i] = image[i] * beam[i % plane];
    }
    double sums[2] = {0};
    double counts[2] = {0};
    double scatter = 0;
    size_t channel = 0;
    for (size_t i = 0; i < (exact ? block->count : cells->count); i++) {
        size_t cell = i;
        double complex residual = 0;
        if (exact) {
            assert_true(
                gfold_cells_find(observed->cells, (int)block->channel[i], block->u[i], block->v[i], &cell));
            residual = oracle_visibility(grid, seen + block->channel[i] * plane, block->u[i], block->v[i]) -
                       (block->re[i] + I * block->im[i]);
        } else {
            channel += i == cells->channel_start[channel + 1];
            residual = oracle_visibility(grid, seen + channel * plane, cells->iu[i] * spacing,
                                         cells->iv[i] * spacing) -
                       (cells->re[i] + I * cells->im[i]);
        }
        const bool held_out = gfold_folds_labels(observed->folds)[cell] == fold;
        sums[held_out] += (exact ? block->weight : cells->weight)[i] * creal(residual * conj(residual));
        counts[held_out]++;
        if (exact && !held_out) {
            scatter += block->weight[i] *
                       pow(hypot(block->re[i] - cells->re[cell], block->im[i] - cells->im[cell]), 2);
        }
    }
    double training_cells = 0;
    for (size_t cell = 0; cell < cells->count; cell++) {
        training_cells += gfold_folds_labels(observed->folds)[cell] != fold;
    }
    terms->train = sums[0] / (2 * counts[0]);
    terms->data = options->likelihood == GFOLD_LIKELIHOOD_AUTO ? (sums[0] - scatter) / (2 * training_cells)
                                                               : terms->train;
    terms->test = sums[1] / (2 * counts[1]);
}

const char ORACLE_PENALTY[] =
    "float penalty(gfold_pixel p, gfold_slopes *slope) {\n"
    "    const float weight = (1 + p.plane) * (2 + p.l + 0.5f * p.m) + p.cell * (p.row + 2 * p.column) / "
    "p.npix;\n"
    "    const float mix = 5 * p.value - p.north - 2 * p.south - 3 * p.east + 4 * p.west;\n"
    "    const float rise = 2 * weight * mix;\n"
    "    *slope = (gfold_slopes){5 * rise, -rise, -2 * rise, -3 * rise, 4 * rise};\n"
    "    return weight * mix * mix;\n"
    "}\n";

static double own_cost(gfold_image_grid grid, int plane, int row, int column, const double *here) {
    const int n = grid.npix;
    const double weight =
        (1 + plane) * (2 + grid.cell * (column - 0.5 * n) + 0.5 * grid.cell * (row - 0.5 * n)) +
        grid.cell * (row + 2 * column) / n;
    const double mix = 5 * *here - (row < n - 1 ? here[n] : 0) - (row > 0 ? 2 * here[-n] : 0) -
                       (column < n - 1 ? 3 * here[1] : 0) + (column > 0 ? 4 * here[-1] : 0);
    return weight * mix * mix;
}

gfold_image_terms oracle_terms(const scene *observed, const gfold_image_options *options,
                               const gfold_image_maps *maps, int fold, const double *base) {
    const int n = observed->grid.npix;
    const double *image = oracle_image(observed, options, maps, base);
    gfold_image_terms terms = {0};
    add_data_terms(observed, options, fold, image, &terms);
    for (int channel = 0; channel < observed->channels; channel++) {
        double flux = 0;
        for (int pixel = 0; pixel < n * n; pixel++, image++) {
            const double mapped =
                maps->prior != NULL ? maps->prior[channel % maps->prior_planes * n * n + pixel] : 0;
            // With East to the left, the last column is l = 0.
            if (pixel / n < n - 1 && pixel % n > 0) {
                const double squares = pow(image[-1] - *image, 2) + pow(image[n] - *image, 2);
                terms.tsv += squares;
                terms.tv += sqrt(squares + 1e-10);
            }
            if (channel > 0) {
                terms.tv_channel += sqrt(pow(*image - *(image - (ptrdiff_t)n * n), 2) + 1e-10);
            }
            terms.sparsity +=
                options->mask_mode == GFOLD_MASK_SPARSITY && maps->mask[pixel] ? 0 : fabs(*image);
            terms.entropy +=
                *image > 0 && !options->is_signed
                    ? *image * log(*image / fmax(mapped, options->entropy_prior)) / options->entropy_flux
                    : 0;
            if (options->penalty_source[0] != '\0') {
                terms.penalty += own_cost(observed->grid, channel, pixel / n, pixel % n, image);
            }
            flux += *image * observed->grid.cell * observed->grid.cell;
        }
        terms.flux += flux;
        terms.total_flux += options->total_flux > 0
                                ? 0.5 * pow((flux / options->total_flux - 1) / options->total_flux_error, 2)
                                : 0;
    }
    terms.loss = terms.data + terms.total_flux;
    const gfold_image_penalty *penalty = NULL;
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        terms.loss += *oracle_strength(options, penalty) * oracle_term(&terms, penalty);
    }
    return terms;
}
