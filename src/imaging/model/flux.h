// The constraint on each plane's flux, k e² / 2 for an excess e: see cl/imaging/flux.cl.
//
// One that is much stiffer than the data stalls the solver, since every pixel that meets its bound upsets the
// sum. So the solver sees a softer one, and the method of multipliers moves that until the two pull alike.
#ifndef GFOLD_IMAGING_MODEL_FLUX_H
#define GFOLD_IMAGING_MODEL_FLUX_H

#include "imaging/data/data.h"

// Held by value; a zeroed one may be released. Its numbers are in the device's units.
typedef struct gfold_flux_constraint {
    gfold_queue *queue; // borrowed
    int n, planes;
    // Where devices share a cube: this one's part, its first plane, and the planes of them all.
    gfold_part part;
    int first, all_planes;
    double target;
    double strength;      // k; 0 if there is no constraint
    double soft_strength; // what the solver sees
    double *multipliers;  // for each of all the planes, the slope k e that is expected at the minimum
    double *misses;       // and its excess over the flux that this stands for
    float *exchange;      // a float for each plane, on its way to or from the device
    gfold_buffer row_sums, excesses, offsets, pull;
} gfold_flux_constraint;

size_t gfold_flux_bytes(gfold_image_grid grid, int planes);
gfold_status gfold_flux_create(gfold_queue *queue, const gfold_image_data *data, gfold_flux_constraint *flux);
void gfold_flux_release(gfold_flux_constraint *flux);

// Takes the options' constraint. `stiffest` is the most that the solver should see.
gfold_status gfold_flux_choose(gfold_flux_constraint *flux, const gfold_image_options *options,
                               gfold_image_units units, double stiffest);
// Takes the multipliers of another, or with NULL forgets its own. gfold_flux_choose must follow.
void gfold_flux_start(gfold_flux_constraint *flux, const gfold_flux_constraint *other);

static inline bool gfold_flux_is_softened(const gfold_flux_constraint *flux) {
    return flux->soft_strength < flux->strength;
}

// Leaves each plane's slope in `pull`, and fills one slot, for the constraint as defined or the `soft` one.
gfold_status gfold_flux_enqueue(const gfold_flux_constraint *flux, bool soft, const gfold_buffer *image,
                                gfold_sums *sums, int slot);
// The term, from that slot's total.
double gfold_flux_read(const gfold_flux_constraint *flux, bool soft, double total);

// These two use the latest evaluation. The first moves the multipliers, and says so, if the loss has more
// than `allowed` to gain by that. The second scales the base image to the fluxes that they stand for.
gfold_status gfold_flux_update(gfold_flux_constraint *flux, double allowed, bool *moved);
gfold_status gfold_flux_meet(gfold_flux_constraint *flux, const gfold_buffer *base);

#endif
