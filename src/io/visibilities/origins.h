// Which stations took each sample of a batch, when, and of which field. Read only where a caller asks.
#ifndef GFOLD_IO_VISIBILITIES_ORIGINS_H
#define GFOLD_IO_VISIBILITIES_ORIGINS_H

#include "io/tables/names.h"
#include "io/visibilities/visibility_format.h"

#define GFOLD_SECONDS_A_DAY 86400.0

struct gfold_origins {
    gfold_names *stations; // the observation's, by which all its files number them
    bool is_complete;      // that list has been lent, and may not grow
    bool has_stations, has_time, has_fields, has_scans; // in the file being read
    uint32_t station[2][GFOLD_BATCH_SAMPLES], field[GFOLD_BATCH_SAMPLES];
    uint32_t scan[GFOLD_BATCH_SAMPLES]; // the file's own number, or GFOLD_UNKNOWN_ORIGIN
    double time[GFOLD_BATCH_SAMPLES];
};

// The place of a name among the stations, which it joins if it is new. An empty one is unknown.
gfold_status gfold_origins_station(gfold_origins *origins, const char *name, uint32_t *station);
// A station's or a field's number, as a file stores it among reals; unknown unless it is whole and not
// negative.
uint32_t gfold_origins_number(double value);

// Drops the samples of channels outside `first` to `last`, as the batch is about to.
void gfold_origins_select(gfold_origins *origins, const gfold_visibility_batch *batch, uint32_t first,
                          uint32_t last);
void gfold_origins_lend(const gfold_origins *origins, gfold_visibilities *block);

#endif
