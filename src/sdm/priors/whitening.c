#include "sdm/priors/whitening.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/options.h"
#include <lapacke.h>
#include <math.h>

// A combination of standardised columns with less variance is an exact relation, up to rounding.
#define NO_VARIANCE 1e-13
// With less, it needs slopes thirty times its effect, which a prior on them forbids and small steps do not
// reach.
#define LITTLE_VARIANCE 1e-3
// With fewer sites for each coefficient, chance alone makes some variances tiny, and new sites lie far
// outside them. The columns are then only rotated, so that the prior is one on the standardised slopes.
#define SITES_TO_WHITEN 2

// The principal axes of the columns that vary, by rising variance.
typedef struct axes {
    size_t order, rank;
    size_t columns[GFOLD_SDM_MOST_SHARED];
    double variances[GFOLD_SDM_MOST_SHARED];
    double *vectors;
} axes;

static gfold_status find_axes(const gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                              size_t count, axes *found) {
    for (size_t column = 0; column < model->layout.columns; column++) {
        if (model->scales[column] != 0) {
            found->columns[found->order++] = column;
        }
    }
    const size_t order = found->order;
    GFOLD_CHECK(GFOLD_NEW(found->vectors, 2 * order * order));
    // Kahan's sums, since the smallest variances are differences between entries near 1.
    double *sums = found->vectors, *lost = sums + order * order;
    for (size_t index = 0; index < count; index++) {
        double x[GFOLD_SDM_MOST_SHARED];
        for (size_t row = 0; row < order; row++) {
            const size_t own = found->columns[row];
            x[row] = (gfold_sdm_data_covariate(data, sites[index], own) - model->centres[own]) *
                     model->scales[own];
            for (size_t at = row * order, column = 0; column <= row; column++, at++) {
                const double part = x[row] * x[column] + lost[at], next = sums[at] + part;
                lost[at] = part - (next - sums[at]);
                sums[at] = next;
            }
        }
    }
    GFOLD_CHECK(gfold_symmetric_eigen(order, found->vectors, found->variances));
    for (size_t k = 0; k < order; k++) {
        found->variances[k] /= (double)count;
        found->rank += found->variances[k] > NO_VARIANCE;
    }
    return GFOLD_OK;
}

// A fixed prior is always one on the standardised slopes.
static bool whitens(const gfold_sdm_model *model, const axes *found, size_t count) {
    return gfold_sdm_learns_priors(&model->options) && count >= SITES_TO_WHITEN * (found->rank + 1);
}

gfold_status gfold_sdm_whiten(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                              size_t count, double *variances, size_t *varying) {
    gfold_status status = GFOLD_OK;
    const size_t columns = model->layout.columns;
    axes found = {0};
    GFOLD_TRY(find_axes(model, data, sites, count, &found));
    memset(model->whitening, 0, columns * columns * sizeof *model->whitening);
    for (size_t row = 0; row < found.order; row++) {
        const size_t axis = found.order - 1 - row;
        const double variance = row < found.rank ? found.variances[axis] : 0;
        const double scale = variance > 0 && whitens(model, &found, count) ? 1 / sqrt(variance) : 1;
        variances[row] = variance * scale * scale;
        for (size_t k = 0; k < found.order; k++) {
            model->whitening[row * columns + found.columns[k]] =
                scale * found.vectors[axis * found.order + k];
        }
    }
    for (size_t column = 0, row = found.order; column < columns; column++) {
        if (model->scales[column] == 0) {
            variances[row] = 0;
            model->whitening[row++ * columns + column] = 1;
        }
    }
    *varying = found.order;
done:
    free(found.vectors);
    return status;
}

gfold_status gfold_sdm_warn_of_collinearity(const gfold_sdm_model *model, const gfold_sdm_data *data,
                                            const uint32_t *sites, size_t count,
                                            const gfold_observer *observer) {
    const gfold_sdm_layout *layout = &model->layout;
    if (gfold_sdm_has_layers(layout) || layout->columns >= GFOLD_SDM_MOST_SHARED) {
        return GFOLD_OK;
    }
    axes found = {0};
    const gfold_status status = find_axes(model, data, sites, count, &found);
    if (status == GFOLD_OK && found.rank > 0 && found.variances[found.order - found.rank] < LITTLE_VARIANCE &&
        !(layout->shares_prior && whitens(model, &found, count))) {
        gfold_warn(observer, "nearly-collinear",
                   "some columns are nearly combinations of others, as a year and its square are, and this "
                   "fit can miss the effect of what tells them apart; centre them, use poly(), or use fewer");
    }
    free(found.vectors);
    return status;
}

void gfold_sdm_whitened_row(const gfold_sdm_model *model, const gfold_sdm_data *data, size_t site,
                            double *row) {
    const size_t columns = model->layout.columns;
    row[0] = 1;
    memset(row + 1, 0, columns * sizeof *row);
    for (size_t column = 0; column < columns; column++) {
        const double x =
            (gfold_sdm_data_covariate(data, site, column) - model->centres[column]) * model->scales[column];
        for (size_t k = 0; k < columns; k++) {
            row[1 + k] += model->whitening[k * columns + column] * x;
        }
    }
}

void gfold_sdm_unwhitening(const gfold_sdm_model *model, double *map) {
    const size_t columns = model->layout.columns, features = 1 + columns;
    memset(map, 0, features * features * sizeof *map);
    map[0] = 1;
    for (size_t column = 0; column < columns; column++) {
        for (size_t k = 0; k < columns; k++) {
            const double weight = model->whitening[k * columns + column] * model->scales[column];
            map[(1 + column) * features + 1 + k] = weight;
            map[1 + k] -= weight * model->centres[column];
        }
    }
}

double gfold_sdm_standard_weight(const gfold_sdm_model *model, const float *parameters, size_t column,
                                 size_t species) {
    const gfold_sdm_layout *layout = &model->layout;
    const float *weights = parameters + layout->output_at + layout->stride + species;
    double sum = 0;
    for (size_t row = 0; row < layout->columns; row++) {
        sum += model->whitening[row * layout->columns + column] * weights[row * layout->stride];
    }
    return sum;
}

gfold_status gfold_sdm_whiten_weights(const gfold_sdm_model *model,
                                      const double *const weights[GFOLD_SDM_NETWORKS], float *parameters) {
    const gfold_sdm_layout *layout = &model->layout;
    const size_t columns = layout->columns;
    const lapack_int n = (lapack_int)columns, stride = GFOLD_MAX(n, 1);
    lapack_int pivots[GFOLD_SDM_MOST_SHARED];
    double *factors = NULL;
    GFOLD_CHECK(GFOLD_NEW(factors, columns * columns));
    memcpy(factors, model->whitening, columns * columns * sizeof *factors);
    // Read by columns it is the transpose, which is what takes whitened weights to standard ones.
    bool sound = LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, n, n, factors, stride, pivots) == 0;
    for (size_t j = 0; sound && j < layout->species; j++) {
        double row[GFOLD_SDM_MOST_SHARED];
        for (int term = 0; term < GFOLD_SDM_NETWORKS; term++) {
            const gfold_sdm_network *network = &layout->networks[term];
            for (size_t k = 0; k < network->widths[0]; k++) {
                row[network->first_column + k] = weights[term][j * network->widths[0] + k];
            }
        }
        LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', n, 1, factors, stride, pivots, row, stride);
        for (size_t k = 0; sound && k < columns; k++) {
            sound = fabs(row[k]) < 3e38;
            parameters[layout->output_at + (1 + k) * layout->stride + j] = sound ? (float)row[k] : 0;
        }
    }
    free(factors);
    return sound ? GFOLD_OK
                 : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "the model's array 'whitening' is impossible; fit and save it again");
}
