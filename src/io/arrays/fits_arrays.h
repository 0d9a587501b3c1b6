// An image and its header as arrays, the way astropy shows a FITS file.
#ifndef GFOLD_IO_ARRAYS_FITS_ARRAYS_H
#define GFOLD_IO_ARRAYS_FITS_ARRAYS_H

#include "io/arrays/array.h"
#include "io/fits/fits_file.h"

// Finds the pixels, and puts the keywords into a header that has no data. Close it even after a failure.
gfold_status gfold_fits_from_arrays(const char *path, const gfold_arrays *arrays, const gfold_array **pixels,
                                    fitsfile **header);

// As CFITSIO reads a file's pixels, from `first` on.
void gfold_fits_read_array(const gfold_array *pixels, size_t first, size_t count, double *values);

#endif
