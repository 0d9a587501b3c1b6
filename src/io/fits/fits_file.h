// CFITSIO, with our statuses. `code` is its running status, which makes later calls do nothing once it is
// set.
#ifndef GFOLD_IO_FITS_FITS_FILE_H
#define GFOLD_IO_FITS_FITS_FILE_H

#include <fitsio.h>
#include <gridfold/status.h>

enum {
    GFOLD_FITS_MAX_AXES = 9,
    GFOLD_FITS_BLOCK = 2880 // bytes
};

// What CFITSIO calls a file in memory, and so never takes for one on a disk.
#define GFOLD_FITS_IN_MEMORY "mem://"

// One axis, whose pixel p, counted from 1, is at value + (p - reference) step.
typedef struct gfold_fits_axis {
    char type[FLEN_VALUE];
    size_t length;
    double value, step, reference;
} gfold_fits_axis;

// Takes the path literally, and opens the primary HDU.
gfold_status gfold_fits_open(const char *path, fitsfile **file);
void gfold_fits_close(fitsfile *file);

// GFOLD_OK if `code` is 0, else a failure to read the file.
gfold_status gfold_fits_check(const char *path, int code);

// Refuses a file that is too short for the data that the current HDU promises.
gfold_status gfold_fits_check_length(fitsfile *file, const char *path);

// An optional keyword, with `index` appended unless it is 0. Text is empty if it is absent.
double gfold_fits_real(fitsfile *file, const char *keyword, int index, double otherwise);
void gfold_fits_text(fitsfile *file, const char *keyword, int index, char text[FLEN_VALUE]);

// The axis of that number, counted from 1.
gfold_fits_axis gfold_fits_describe_axis(fitsfile *file, int number, size_t length);
gfold_status gfold_fits_axes(fitsfile *file, const char *path, gfold_fits_axis axes[GFOLD_FITS_MAX_AXES],
                             int *count);

#endif
