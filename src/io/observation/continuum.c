// With x a channel's distance from the row's first line-free one, a row holds that one's place, its number of
// line-free channels, Σ w xᵏ Re V, Σ w xᵏ Im V and Σ w xᵏ. Solving turns the first two sums into
// coefficients.
#include "io/observation/continuum.h"

#include <math.h>

enum {
    ORIGIN,
    CHANNELS, // 0 for a row that cannot be solved
    FIRST_SUM,
    MOST_TERMS = GFOLD_MAX_CONTINUUM_ORDER + 1
};

static size_t row_size(const gfold_continuum *continuum) {
    return FIRST_SUM + 4 * continuum->terms - 1;
}

static double place_of(const gfold_continuum *continuum, uint32_t channel) {
    return continuum->frequency != NULL ? continuum->frequency[channel] : channel;
}

static bool is_line_free(const gfold_channel_ranges *line_free, uint32_t channel) {
    for (size_t i = 0; i < line_free->count; i++) {
        if (channel >= line_free->ranges[i].first && channel <= line_free->ranges[i].last) {
            return true;
        }
    }
    return false;
}

gfold_status gfold_continuum_add(gfold_continuum *continuum, const gfold_channel_ranges *line_free,
                                 const gfold_visibility_batch *batch) {
    const size_t terms = continuum->terms;
    const size_t size = row_size(continuum);
    for (size_t i = 0; i < batch->count; i++) {
        if (!(batch->weight[i] > 0) || !is_line_free(line_free, batch->file_channel[i])) {
            continue;
        }
        const double place = place_of(continuum, batch->file_channel[i]);
        const size_t known = continuum->rows.count;
        size_t index = 0;
        GFOLD_CHECK(GFOLD_RESERVE(continuum->sums, continuum->capacity, (known + 1) * size));
        GFOLD_CHECK(gfold_key_include(&continuum->rows, (gfold_key){batch->row[i], 0}, &index));
        double *row = continuum->sums + index * size;
        if (index == known) {
            memset(row, 0, size * sizeof *row);
            row[ORIGIN] = place;
        }
        row[CHANNELS]++;
        double power = batch->weight[i];
        for (size_t k = 0; k < 2 * terms - 1; k++) {
            if (k < terms) {
                row[FIRST_SUM + k] += power * batch->re[i];
                row[FIRST_SUM + terms + k] += power * batch->im[i];
            }
            row[FIRST_SUM + 2 * terms + k] += power;
            power *= place - row[ORIGIN];
        }
    }
    return GFOLD_OK;
}

// Gauss-Jordan elimination, which needs no pivoting for normal equations. False if they are singular.
static bool solve_row(size_t terms, double *re, double *im, const double *moments) {
    double matrix[MOST_TERMS][MOST_TERMS] = {{0}};
    for (size_t i = 0; i < terms * terms; i++) {
        matrix[i / terms][i % terms] = moments[i / terms + i % terms];
    }
    for (size_t pivot = 0; pivot < terms; pivot++) {
        if (!(matrix[pivot][pivot] > 1e-12 * moments[2 * pivot])) {
            return false;
        }
        for (size_t other = 0; other < terms; other++) {
            const double share = other != pivot ? matrix[other][pivot] / matrix[pivot][pivot] : 0;
            for (size_t column = pivot; column < terms; column++) {
                matrix[other][column] -= share * matrix[pivot][column];
            }
            re[other] -= share * re[pivot];
            im[other] -= share * im[pivot];
        }
    }
    for (size_t k = 0; k < terms; k++) {
        re[k] /= matrix[k][k];
        im[k] /= matrix[k][k];
    }
    return true;
}

void gfold_continuum_solve(gfold_continuum *continuum) {
    const size_t terms = continuum->terms;
    for (size_t index = 0; index < continuum->rows.count; index++) {
        double *row = continuum->sums + index * row_size(continuum);
        double *sums = row + FIRST_SUM;
        if (row[CHANNELS] < (double)terms || !solve_row(terms, sums, sums + terms, sums + 2 * terms)) {
            row[CHANNELS] = 0;
        }
    }
}

size_t gfold_continuum_subtract(const gfold_continuum *continuum, gfold_visibility_batch *batch) {
    size_t flagged = 0;
    for (size_t i = 0; continuum->terms > 0 && i < batch->count; i++) {
        const size_t index = gfold_key_find(&continuum->rows, (gfold_key){batch->row[i], 0});
        const double *row = index != SIZE_MAX ? continuum->sums + index * row_size(continuum) : NULL;
        if (row == NULL || row[CHANNELS] == 0) {
            flagged += batch->weight[i] > 0;
            batch->weight[i] = 0;
            continue;
        }
        double power = 1;
        for (size_t k = 0; k < continuum->terms; k++) {
            batch->re[i] -= power * row[FIRST_SUM + k];
            batch->im[i] -= power * row[FIRST_SUM + continuum->terms + k];
            power *= place_of(continuum, batch->file_channel[i]) - row[ORIGIN];
        }
    }
    return flagged;
}

void gfold_continuum_release(gfold_continuum *continuum) {
    gfold_key_index_clear(&continuum->rows);
    free(continuum->sums);
    *continuum = (gfold_continuum){0};
}
