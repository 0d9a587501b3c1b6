// Small questions about visibilities and grids that the checks and products share.
#ifndef GFOLD_IMAGING_DATA_SAMPLES_H
#define GFOLD_IMAGING_DATA_SAMPLES_H

#include "core/hash.h"
#include "core/random.h"
#include "imaging/data/cells.h"

#include <math.h>

#define GFOLD_DEGREE (GFOLD_PI / 180)

// How far a row or column is from the phase centre, in arcsec.
static inline double gfold_grid_offset(gfold_image_grid grid, size_t index) {
    return ((double)index - 0.5 * grid.npix) * grid.cell;
}

static inline bool gfold_block_is_complete(const gfold_visibilities *block) {
    return block->count == 0 || (block->u != NULL && block->v != NULL && block->re != NULL &&
                                 block->im != NULL && block->weight != NULL);
}

static inline uint32_t gfold_sample_channel(const gfold_visibilities *block, size_t i) {
    return block->channel == NULL ? 0 : block->channel[i];
}

static inline bool gfold_sample_is_usable(const gfold_visibilities *block, size_t i) {
    return block->weight[i] > 0 && isfinite(block->weight[i]) && isfinite(block->u[i]) &&
           isfinite(block->v[i]) && isfinite(block->re[i]) && isfinite(block->im[i]);
}

// A checksum, never 0, that differs from that of the sample's Hermitian mirror in its lowest bit alone.
static inline uint64_t gfold_sample_key(const gfold_visibilities *block, size_t i) {
    const bool lower = block->v[i] < 0 || (block->v[i] == 0 && block->u[i] < 0);
    const double sign = lower ? -1 : 1;
    // Adding zero turns -0 into +0.
    const double upper[] = {sign * block->u[i] + 0.0, sign * block->v[i] + 0.0, block->re[i] + 0.0,
                            sign * block->im[i] + 0.0};
    return (gfold_hash(gfold_sample_channel(block, i), upper, sizeof upper) & ~(uint64_t)3) | 2U | lower;
}

// A direction on the sky or in the uv plane, resolved along and across an axis at a position angle.
typedef struct gfold_rotation {
    double sine, cosine;
} gfold_rotation;

static inline gfold_rotation gfold_rotation_by(double degrees) {
    return (gfold_rotation){sin(degrees * GFOLD_DEGREE), cos(degrees * GFOLD_DEGREE)};
}

static inline double gfold_along(gfold_rotation axis, double east, double north) {
    return east * axis.sine + north * axis.cosine;
}

static inline double gfold_across(gfold_rotation axis, double east, double north) {
    return east * axis.cosine - north * axis.sine;
}

#endif
