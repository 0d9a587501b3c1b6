// The continuum under a line: a polynomial in frequency for each row of a file, fitted in one pass and
// subtracted in the later ones.
#ifndef GFOLD_IO_OBSERVATION_CONTINUUM_H
#define GFOLD_IO_OBSERVATION_CONTINUUM_H

#include "core/key_index.h"
#include "io/visibilities/selection.h"
#include "io/visibilities/visibility_format.h"

#define GFOLD_MAX_CONTINUUM_ORDER 4

// Start one zeroed but for its first two fields, and release it even after a failure.
typedef struct gfold_continuum {
    const double *frequency; // of each of the file's channels, or NULL to go by their numbers
    size_t terms;            // the order plus 1; 0 subtracts nothing
    gfold_key_index rows;
    double *sums; // for each row; see continuum.c
    size_t capacity;
} gfold_continuum;

gfold_status gfold_continuum_add(gfold_continuum *continuum, const gfold_channel_ranges *line_free,
                                 const gfold_visibility_batch *batch);
void gfold_continuum_solve(gfold_continuum *continuum);
// Flags the samples of rows with too few line-free channels, and returns their number.
size_t gfold_continuum_subtract(const gfold_continuum *continuum, gfold_visibility_batch *batch);
void gfold_continuum_release(gfold_continuum *continuum);

#endif
