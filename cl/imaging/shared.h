// The constants and layouts that imaging's host code shares with its kernels.
#ifndef GFOLD_CL_IMAGING_SHARED_H
#define GFOLD_CL_IMAGING_SHARED_H

#include "cl/compute/shared.h"

// The places of the penalties in their list, in the sums of penalties.cl and among the bits of `wanted`.
enum {
    GFOLD_PENALTY_TSV,
    GFOLD_PENALTY_TV,
    GFOLD_PENALTY_SPARSITY,
    GFOLD_PENALTY_ENTROPY,
    GFOLD_PENALTY_TV_CHANNEL,
    GFOLD_BUILT_IN_PENALTIES
};

// That kernel sums the image too.
enum {
    GFOLD_SLOT_FLUX = GFOLD_BUILT_IN_PENALTIES,
    GFOLD_BUILT_IN_SLOTS
};

// In the device's units.
typedef struct gfold_penalty_settings {
    float strength[GFOLD_BUILT_IN_PENALTIES];
    float rounding[GFOLD_BUILT_IN_PENALTIES]; // of a corner: see gfold_penalty_corner
    float log_prior;                          // where there is no map of it
    int prior_planes;
    int wanted;
    int is_signed; // the image may be negative
} gfold_penalty_settings;

// What a caller's own penalty sees and gives. Callers' source depends on these two: add, but never rename.
typedef struct gfold_pixel {
    float value, north, south, east, west; // Jy/arcsec²; 0 beyond the edge
    float l, m;                            // arcsec east and north of the centre
    float cell;                            // arcsec
    int column, row, plane;                // from 0; columns run east and rows north
    int npix;
} gfold_pixel;

// The derivatives of one pixel's cost in the five values.
typedef struct gfold_slopes {
    float value, north, south, east, west;
} gfold_slopes;

typedef struct gfold_pixel_cost {
    float cost;
    gfold_slopes slopes;
} gfold_pixel_cost;

// A pixel with no brightness yet.
static inline gfold_pixel gfold_pixel_at(int npix, float cell, int plane, int row, int column) {
    const int centre = npix / 2;
    const gfold_pixel pixel = {
        0.0F, 0.0F,   0.0F, 0.0F,  0.0F, (float)(column - centre) * cell, (float)(row - centre) * cell,
        cell, column, row,  plane, npix};
    return pixel;
}

// The label of what trains in every fold: the public GFOLD_ALWAYS_TRAIN, which kernels cannot include.
#define GFOLD_LABEL_ALWAYS_TRAIN 255

// The floats in a tile of a spectrum: see sampling.cl.
#define GFOLD_SAMPLING_TILE_FLOATS 16

// A cell, or its mirror with the data conjugated, whichever is stored; if both are, there are two samples.
typedef struct gfold_cell_sample {
    float re, im, weight;
    float response;   // the power that the Hann filter lets through
    float radius;     // squared, in cells
    gfold_u8 lane;    // of the real part within the tile
    gfold_u8 label;   // the fold
    gfold_u8 twinned; // 1 if the cell has two samples
    gfold_u8 padding;
} gfold_cell_sample;

// The interpolating kernel's width, which is also the side of a tile of the patch, and how many of its taps
// come before a baseline's own point.
#define GFOLD_NUFFT_TAPS 8
#define GFOLD_NUFFT_BEFORE 3
// Its exponent, in the precision of each side.
#define GFOLD_NUFFT_SHARPNESS GFOLD_REAL(18.4)
// The side of the square of the patch that a batch of visibilities is spread onto.
#define GFOLD_NUFFT_SIDE (2 * GFOLD_NUFFT_TAPS)

typedef struct gfold_nufft_shape {
    int n, fine;
    int width, height, reach; // the first two are multiples of the taps
    int columns;              // of the spectrum, which the FFT computes
    int imaginary_offset;     // the spectrum's layout, with `places`
    gfold_u32 spectrum_floats;
} gfold_nufft_shape;

// The first of a visibility's 8 x 8 patch points, rows counted through all the planes, and how far past the
// fourth it lies.
typedef struct gfold_nufft_baseline {
    gfold_u32 row, column;
    float north, east;
} gfold_nufft_baseline;

typedef struct gfold_measurement {
    float re, im, weight;
    int label;
} gfold_measurement;

// A link is all the visibilities that share two gains: one baseline in one solution interval.
typedef struct gfold_link {
    gfold_u32 first, second; // of the gains; the second is conjugated
} gfold_link;

// Over a link's visibilities that train, with V the image's and d the data.
typedef struct gfold_link_sums {
    float re, im; // Σ w conj(V) d
    float power;  // Σ w |V|²
    float weight; // Σ w
} gfold_link_sums;

#endif
