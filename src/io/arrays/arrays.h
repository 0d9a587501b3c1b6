// A set of arrays, as the readers of files fill one.
#ifndef GFOLD_IO_ARRAYS_ARRAYS_H
#define GFOLD_IO_ARRAYS_ARRAYS_H

#include "io/arrays/array.h"

// Zeroed memory that lasts as long as the set.
gfold_status gfold_arrays_allocate(gfold_arrays *arrays, size_t count, size_t width, void **memory);
gfold_status gfold_arrays_keep_text(gfold_arrays *arrays, const char *text, const char **copy);
// As gfold_arrays_add, but a name may repeat, and a fault is that of the file at `path`.
gfold_status gfold_arrays_add_read(gfold_arrays *arrays, const char *path, const char *name,
                                   gfold_array array);

uint64_t gfold_arrays_hash(uint64_t hash, const gfold_arrays *arrays);

// Each adds what a file of its format holds.
gfold_status gfold_csv_to_arrays(const char *path, gfold_arrays *arrays);
gfold_status gfold_fits_to_arrays(const char *path, gfold_arrays *arrays);
gfold_status gfold_npz_to_arrays(const char *path, gfold_arrays *arrays);

#endif
