// The binary tables that follow a FITS file's primary HDU.
#ifndef GFOLD_IO_FITS_FITS_TABLE_H
#define GFOLD_IO_FITS_FITS_TABLE_H

#include "io/fits/fits_file.h"

typedef struct gfold_fits_table {
    fitsfile *file;
    const char *path;
    char name[FLEN_VALUE];
    int hdu, version;
    size_t rows; // once it is entered
} gfold_fits_table;

// Zeroed, it may be released, with free(tables).
typedef struct gfold_fits_tables {
    gfold_fits_table *tables;
    size_t count, capacity;
    bool damaged; // what follows the last is neither an HDU nor padding
} gfold_fits_tables;

gfold_status gfold_fits_list_tables(fitsfile *file, const char *path, gfold_fits_tables *list);
// The first of that name among those of the highest version; NULL if there is none.
gfold_fits_table *gfold_fits_latest_table(const gfold_fits_tables *list, const char *name);

// Makes it the current HDU, which the calls below need, and checks that the file holds all its rows.
gfold_status gfold_fits_enter_table(gfold_fits_table *table);

// The values in one cell of a column; 0 if there is no such column.
size_t gfold_fits_column_width(const gfold_fits_table *table, const char *column);

// The first `count` values of a cell, in a row counted from 0. Bits and logical values give 0 or 1. Fails if
// the column is narrower, or absent.
gfold_status gfold_fits_read_cell(const gfold_fits_table *table, const char *column, size_t row, size_t count,
                                  double *values);
// The same, but leaves the values as they are if the column is absent.
gfold_status gfold_fits_read_optional(const gfold_fits_table *table, const char *column, size_t row,
                                      size_t count, double *values);
// Printable, without padding, and cut to fit. Empty if the column is absent or holds no text.
gfold_status gfold_fits_read_name(const gfold_fits_table *table, const char *column, size_t row,
                                  char text[FLEN_VALUE]);

#endif
