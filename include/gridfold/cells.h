// Visibilities, and the cells of the uv grid that they fall in. All of this is on the host.
#ifndef GRIDFOLD_CELLS_H
#define GRIDFOLD_CELLS_H

#include <gridfold/folds.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_NPIX 16384
#define GFOLD_MAX_CHANNELS 65536
#define GFOLD_MAX_STATIONS 65536
#define GFOLD_UNKNOWN_ORIGIN UINT32_MAX
// An arcsecond, in radians.
#define GFOLD_ARCSEC 4.84813681109535993590e-6

// A plane of an image is npix x npix floats in Jy/arcsec², indexed [m * npix + l]: m runs North, l runs East,
// and the phase centre is at m = l = npix / 2. A cube is its planes in turn.
typedef struct gfold_image_grid {
    int npix;    // even, from 4 to GFOLD_MAX_NPIX
    double cell; // a pixel's side, in arcsec
} gfold_image_grid;

// A block of visibilities, V(u, v) = cell² Σ I(l, m) exp(-2πi (ul + vm)). Each array holds `count` values.
typedef struct gfold_visibilities {
    size_t size;
    size_t count;
    const double *u, *v;     // wavelengths
    const double *re, *im;   // Jy
    const double *weight;    // 1 / σ², for each of re and im
    const uint32_t *channel; // counted from 0; NULL puts them all in channel 0
    // The samples' origins, which only self-calibration needs. Each array may be NULL.
    const uint32_t *station1, *station2; // places in a list of stations, or GFOLD_UNKNOWN_ORIGIN
    const double *time;                  // a modified Julian date, or NaN
    const uint32_t *field;               // the number that its file gives it, or GFOLD_UNKNOWN_ORIGIN
    const uint32_t *interval;            // for self-calibration: a station has one gain in each
} gfold_visibilities;

// Where the antennas look. A mosaic has several.
typedef struct gfold_pointing {
    double east, north; // from the phase centre, in arcsec
    double fwhm;        // of the primary beam, in arcsec; 0 if unknown
} gfold_pointing;

// Whether an image meets the cells or the visibilities themselves. The last two need cells that kept those.
typedef enum gfold_image_likelihood {
    GFOLD_LIKELIHOOD_GRIDDED = 0, // MPoL's: each cell's mean, taken to lie at the cell's centre
    GFOLD_LIKELIHOOD_EXACT = 1,   // χ²/2N over the visibilities, all of which each evaluation reads
    GFOLD_LIKELIHOOD_AUTO = 2 // the same χ² on the gridded scale, at a cost that their number does not change
} gfold_image_likelihood;

// Sums visibilities into cells, a block at a time, in memory that grows with the occupied cells alone.
typedef struct gfold_gridder gfold_gridder;

// The occupied cells, ordered by channel, then iv, then iu. Immutable.
typedef struct gfold_cells gfold_cells;

// The exact and auto likelihoods need `keep_visibilities`, which costs 32 bytes for each: of memory or, past
// 256 MiB on Linux, of a nameless file in TMPDIR if one can be made.
GFOLD_API gfold_status gfold_gridder_create(gfold_image_grid grid, int channels, bool keep_visibilities,
                                            gfold_gridder **gridder);
// Before anything is added, in place of one pointing at the phase centre. Channel c is then plane c / count
// of the image as pointing c % count sees it, so `count` must divide the gridder's channels.
GFOLD_API gfold_status gfold_gridder_set_pointings(gfold_gridder *gridder, const gfold_pointing *pointings,
                                                   int count);
// Skips and counts a sample whose weight is not positive or that holds a value that is not finite. If the
// first block has intervals, then every sample needs one and two stations, and these are kept with it.
GFOLD_API gfold_status gfold_gridder_add(gfold_gridder *gridder, const gfold_visibilities *block);
// Hands over what was added, and leaves the gridder empty. If any baseline fell off the grid this fails, and
// names the largest pixel that fits them all; start again with a new gridder.
GFOLD_API gfold_status gfold_gridder_finish(gfold_gridder *gridder, gfold_cells **cells);
GFOLD_API void gfold_gridder_destroy(gfold_gridder *gridder);

// Made by the library, which may add fields at the end. Each array holds `count` values.
typedef struct gfold_cells_info {
    gfold_image_grid grid;
    int channels;
    size_t count;
    const size_t *channel_start; // channel c has the cells from [c] up to [c + 1], perhaps none
    const int32_t *iu, *iv;      // from the zero-spacing cell, in steps of 1 / (npix · cell in radians)
    const double *weight;        // summed
    const double *re, *im;       // the weighted mean
    uint64_t visibilities;       // gridded
    uint64_t flagged;            // skipped
    bool kept_visibilities;
    const gfold_pointing *pointings;
    int pointing_count; // at least 1
    int planes;         // of the image: the channels over the pointings
} gfold_cells_info;

GFOLD_API const gfold_cells_info *gfold_cells_get_info(const gfold_cells *cells);

// The index of the cell that a baseline falls in; false if that cell is not occupied.
GFOLD_API bool gfold_cells_find(const gfold_cells *cells, int channel, double u, double v, size_t *index);

// A copy of one plane's cells, as plane 0.
GFOLD_API gfold_status gfold_cells_extract(const gfold_cells *cells, int plane, gfold_cells **extracted);

// Whatever was made from the cells keeps them alive.
GFOLD_API void gfold_cells_destroy(gfold_cells *cells);

typedef enum gfold_cell_split {
    GFOLD_SPLIT_RANDOM = 0,   // zero spacing and the heaviest cells, 1% in all, always train
    GFOLD_SPLIT_DARTBOARD = 1 // polar sectors; the innermost ring always trains
} gfold_cell_split;

typedef struct gfold_cell_split_options {
    size_t size;
    gfold_cell_split split;
    int rings, wedges;  // of the dartboard; the wedges cover half a turn
    int reserved;       // was padding, which holds no default
    int train_shortest; // in a random split, this many of the cells nearest zero spacing always train too
} gfold_cell_split_options;

GFOLD_API const gfold_option_table *gfold_cell_split_option_table(void);
GFOLD_API void gfold_cell_split_options_init(gfold_cell_split_options *options, size_t size);

// One label for each cell. A cell, its mirror, and the same cell in other channels share a fold.
GFOLD_API gfold_status gfold_cells_folds(const gfold_cells *cells, int fold_count, uint64_t seed,
                                         const gfold_cell_split_options *options, gfold_folds **folds);

GFOLD_END_DECLS
#endif
