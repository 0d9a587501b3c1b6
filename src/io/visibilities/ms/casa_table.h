// CASA's tables, read through casacore. All the C++ is behind these calls, and any thread may make them.
#ifndef GFOLD_IO_VISIBILITIES_MS_CASA_TABLE_H
#define GFOLD_IO_VISIBILITIES_MS_CASA_TABLE_H

#include <gridfold/status.h>

GFOLD_BEGIN_DECLS

typedef struct gfold_casa_table gfold_casa_table;
typedef struct gfold_casa_column gfold_casa_column;

// One cell, of any type of number, until its column is read again. A complex number is two values, and the
// first axis varies fastest. A cell that was never filled has no values.
typedef struct gfold_casa_cell {
    const double *values;
    size_t count;
} gfold_casa_cell;

// It takes no lock, since that would write to the set.
gfold_status gfold_casa_open(const char *path, gfold_casa_table **table);
void gfold_casa_close(gfold_casa_table *table);

// A subtable and a column last as long as their table. Unless it is required, one that is absent is NULL.
gfold_status gfold_casa_subtable(gfold_casa_table *table, const char *name, bool required,
                                 gfold_casa_table **subtable);
gfold_status gfold_casa_find(gfold_casa_table *table, const char *name, bool required,
                             gfold_casa_column **column);
// 0 for NULL.
uint64_t gfold_casa_rows(const gfold_casa_table *table);

// These take a NULL column for one without values, and refuse a row that the table lacks.
gfold_status gfold_casa_read(gfold_casa_column *column, uint64_t row, gfold_casa_cell *cell);
gfold_status gfold_casa_text(gfold_casa_column *column, uint64_t row, char *text, size_t size);
// The name of the reference frame of a direction, such as "J2000"; empty if it is not given.
gfold_status gfold_casa_frame(gfold_casa_column *column, uint64_t row, char *name, size_t size);

GFOLD_END_DECLS
#endif
