// A host's arrays, seen as the rows and columns of a table. The labels of their rows are its first column.
#ifndef GFOLD_IO_TABLES_ARRAY_TABLE_H
#define GFOLD_IO_TABLES_ARRAY_TABLE_H

#include "io/arrays/array.h"
#include <gridfold/options.h>

typedef struct gfold_array_column {
    const char *name; // empty if it has none
    const gfold_array *array;
    const char *top; // its first element
    bool is_text;
} gfold_array_column;

// Start one zeroed, and clear it even after a failure.
typedef struct gfold_array_table {
    size_t rows, width;
    gfold_array_column *columns;
    bool has_names, has_row_labels;
    gfold_array row_labels;
    double *tile; // some rows' numbers, converted together so that either order of storage reads fast
    size_t tile_first, tile_rows;
} gfold_array_table;

gfold_status gfold_array_table_init(gfold_array_table *table, const char *path, const gfold_arrays *arrays);
void gfold_array_table_clear(gfold_array_table *table);

// A cell as a file would spell it; empty if it is missing.
const char *gfold_array_table_text(const gfold_array_table *table, size_t row, size_t column,
                                   char scratch[GFOLD_NUMBER_TEXT]);
// A row's value in each column that is not text. Valid until the next call.
const double *gfold_array_table_numbers(gfold_array_table *table, size_t row);

#endif
