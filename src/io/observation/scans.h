// The times at which a file has samples, how they fall into scans, and bins within those.
#ifndef GFOLD_IO_OBSERVATION_SCANS_H
#define GFOLD_IO_OBSERVATION_SCANS_H

#include "core/key_index.h"
#include "io/visibilities/origins.h"

typedef struct gfold_moment {
    double time;
    uint32_t scan; // the file's own number, or GFOLD_UNKNOWN_ORIGIN
    uint32_t seen; // its number in the index
} gfold_moment;

// Start one zeroed, and release it even after a failure.
typedef struct gfold_scans {
    gfold_key_index index; // of the times
    gfold_moment *moments; // in order of time, once they are sorted
    size_t capacity;
} gfold_scans;

// Takes the usable samples of a batch, which must have two stations and a time. `need` is for the message.
gfold_status gfold_scans_add(gfold_scans *scans, const gfold_visibility_batch *batch, const char *path,
                             const char *need);
void gfold_scans_sort(gfold_scans *scans);
void gfold_scans_release(gfold_scans *scans);

// The number in the index of a time; refuses one that was not added.
gfold_status gfold_scans_find(const gfold_scans *scans, double time, const char *path, size_t *seen);

typedef struct gfold_time_bin {
    double time;     // its middle
    uint32_t moment; // the number in the index of the one in its middle
} gfold_time_bin;

// Start one zeroed, and release it even after a failure.
typedef struct gfold_time_bins {
    uint32_t *bin_of; // each time, by its number in the index
    gfold_time_bin *bins;
    size_t count;
    size_t first; // the number of its first bin, where several files' are counted together
} gfold_time_bins;

// Cuts each scan, from its start, into bins of `seconds`, which may be INFINITY.
gfold_status gfold_scans_cut(const gfold_scans *scans, double seconds, gfold_time_bins *bins);
void gfold_time_bins_release(gfold_time_bins *bins);

#endif
