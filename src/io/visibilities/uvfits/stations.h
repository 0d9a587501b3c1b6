// The stations' names, from the AIPS AN table of each subarray, and the rest of a group's origin.
#ifndef GFOLD_IO_VISIBILITIES_UVFITS_STATIONS_H
#define GFOLD_IO_VISIBILITIES_UVFITS_STATIONS_H

#include "io/visibilities/origins.h"
#include "io/visibilities/uvfits/uvfits.h"

// Start one zeroed, and clear it even after a failure.
typedef struct gfold_uvfits_stations {
    gfold_names keys;  // a subarray and an antenna's number
    uint32_t *indices; // of each key, among the observation's stations
    size_t capacity;
    double mjd_zero;    // the modified Julian date at which DATE is 0
    double (*scans)[2]; // the first and last DATE of each row of the index, AIPS NX
    size_t scan_count, latest_scan;
} gfold_uvfits_stations;

// Leaves the file at its groups.
gfold_status gfold_uvfits_stations_read(const gfold_uvfits *uvfits, double start_mjd, gfold_origins *origins,
                                        gfold_uvfits_stations *stations);
void gfold_uvfits_stations_clear(gfold_uvfits_stations *stations);

// Gives the samples from `first` up to `end` the origin of one group.
gfold_status gfold_uvfits_fill_origins(gfold_uvfits_stations *stations, const gfold_uvfits_row *row,
                                       size_t first, size_t end, gfold_origins *origins);

#endif
