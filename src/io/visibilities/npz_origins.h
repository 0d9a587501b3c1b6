// The members of an npz file that give each visibility's stations, time and field.
#ifndef GFOLD_IO_VISIBILITIES_NPZ_ORIGINS_H
#define GFOLD_IO_VISIBILITIES_NPZ_ORIGINS_H

#include "io/npz/npz.h"
#include "io/visibilities/origins.h"

// Start one zeroed, and clear it even after a failure.
typedef struct gfold_npz_origins {
    gfold_npy *station[2], *time, *field; // NULL for what is absent
    double per_day;                       // of the time
    char **names;                         // of the stations, by their numbers
    size_t name_count;
} gfold_npz_origins;

// Starts at the first of `rows` visibilities, which every channel shares. It may be called again.
gfold_status gfold_npz_origins_start(gfold_npz_origins *members, gfold_npz *archive, const char *path,
                                     size_t rows, gfold_origins *origins);
gfold_status gfold_npz_origins_read(gfold_npz_origins *members, size_t count, gfold_origins *origins);
void gfold_npz_origins_clear(gfold_npz_origins *members);

#endif
