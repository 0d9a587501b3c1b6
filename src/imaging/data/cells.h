// The occupied cells, as the rest of the library sees them.
#ifndef GFOLD_IMAGING_DATA_CELLS_H
#define GFOLD_IMAGING_DATA_CELLS_H

#include "core/large_array.h"
#include "core/references.h"
#include <gridfold/cells.h>

// A visibility kept for the exact and auto likelihoods.
typedef struct gfold_kept_visibility {
    double u, v; // in cells
    float re, im, weight;
    uint32_t cell;
} gfold_kept_visibility;

// What self-calibration needs of one.
typedef struct gfold_kept_origin {
    uint32_t interval;
    uint16_t stations[2];
} gfold_kept_origin;

struct gfold_cells {
    gfold_cells_info info; // its arrays are the ones below
    gfold_references references;
    size_t *channel_start;
    int32_t *iu, *iv;
    double *weight, *re, *im;
    uint64_t *channel_visibilities; // how many fell in each channel
    int first_plane;                // of the cube that they were extracted from, or 0
    gfold_large_array kept;         // info.visibilities of them, by channel, then as given; or none
    gfold_kept_origin *origins;     // of each of those, or NULL
    gfold_pointing *pointings;
};

// For a loop over them in order.
static inline gfold_kept_visibility *gfold_kept_at(const gfold_large_array *kept, size_t index) {
    gfold_large_array_pass(kept, index);
    return (gfold_kept_visibility *)kept->start + index;
}

static inline gfold_kept_visibility *gfold_cells_kept(const gfold_cells *cells, size_t index) {
    return gfold_kept_at(&cells->kept, index);
}

gfold_status gfold_image_grid_check(gfold_image_grid grid);

// Refuses pixels that are not finite. `what` names the image: "the prior image".
gfold_status gfold_image_check_pixels(gfold_image_grid grid, const float *image, int planes,
                                      const char *what);

// A cell's side, in wavelengths.
static inline double gfold_cell_spacing(gfold_image_grid grid) {
    return 1 / (grid.npix * grid.cell * GFOLD_ARCSEC);
}

static inline size_t gfold_plane_pixels(gfold_image_grid grid) {
    return (size_t)grid.npix * (size_t)grid.npix;
}

static inline size_t gfold_cube_pixels(const gfold_cells *cells) {
    return gfold_plane_pixels(cells->info.grid) * (size_t)cells->info.planes;
}

// The device's cubes are padded with zeros to whole blocks.
size_t gfold_cube_bytes(gfold_image_grid grid, int planes);

// Room for the cells that `shape` counts, all zero, on its grid and with its channels and pointings.
gfold_status gfold_cells_allocate(gfold_cells_info shape, gfold_cells **cells);

// Some planes of some pointings.
typedef struct gfold_cells_range {
    int first_plane, planes, first_pointing, pointings;
} gfold_cells_range;

static inline gfold_cells_range gfold_cells_planes(const gfold_cells *cells, int first_plane, int planes) {
    return (gfold_cells_range){first_plane, planes, 0, cells->info.pointing_count};
}

// A copy of those, with their visibilities, for a range of one plane or of all the pointings. It may have no
// cells.
gfold_status gfold_cells_copy(const gfold_cells *cells, gfold_cells_range range, gfold_cells **copy);

// The number of cells in some planes.
static inline size_t gfold_cells_in_planes(const gfold_cells *cells, int first_plane, int planes) {
    const size_t pointings = (size_t)cells->info.pointing_count;
    return cells->channel_start[(size_t)(first_plane + planes) * pointings] -
           cells->channel_start[(size_t)first_plane * pointings];
}

// Returns `cells`; gfold_cells_destroy lets go of it.
gfold_cells *gfold_cells_retain(gfold_cells *cells);

// The index of a cell; false if it is not occupied.
bool gfold_cells_lookup(const gfold_cells *cells, int channel, int32_t iu, int32_t iv, size_t *index);

// Refuses cells that did not keep their visibilities.
gfold_status gfold_cells_check_kept(const gfold_cells *cells);

// Continues a checksum with the grid and all the data.
uint64_t gfold_cells_hash(uint64_t hash, const gfold_cells *cells);

#endif
