// A table of numbers and factors, read twice: once to check it and learn its shape, then for its values.
#ifndef GFOLD_IO_TABLES_TABLE_H
#define GFOLD_IO_TABLES_TABLE_H

#include "io/tables/table_layout.h"

// Cells read between reports of progress.
#define GFOLD_REPORT_CELLS ((size_t)1 << 22)

typedef struct gfold_table {
    char *path;
    const char *unit;      // what messages count: "line" of a file, or "row" of arrays
    gfold_frame frame;     // the rows and variables, without values
    gfold_names variables; // their names; V1, V2, ... where there are none
    gfold_names sites;     // empty without a site column
    gfold_layout layout;
    gfold_record record; // the row last read

    gfold_records *records;
    gfold_array_table *arrays; // NULL for a file of text
    gfold_variable *descriptions;
    bool *keeps_order;                  // for the frame; NULL for a file of text
    struct gfold_table_factor *factors; // for each variable
    char mark;                          // the decimal mark, once one is seen
    bool mark_is_certain;
    size_t mark_line; // where it was first seen
} gfold_table;

// Close `*table` even after a failure.
gfold_status gfold_table_open(const gfold_table_request *request, gfold_table **table);
void gfold_table_close(gfold_table *table);
// Only finds the layout, and stops at the first record of data.
gfold_status gfold_table_peek(const gfold_table_request *request, gfold_table **table);
gfold_status gfold_table_rewind(gfold_table *table);

// Refuses a species table that needs --long.
gfold_status gfold_table_refuse_long(const gfold_table_request *request);
// Refuses a variable that holds an undeclared code for no data. A count may well be 9999.
gfold_status gfold_table_refuse_codes(const gfold_table *table, size_t variable, bool of_counts);

// Warns if a variable became a factor only because most of its numbers are not plain ones.
void gfold_table_warn_of_factor(const gfold_table *table, size_t variable, const gfold_observer *observer);

// The next rows x frame.columns values.
gfold_status gfold_table_read(gfold_table *table, size_t rows, double *values);

#endif
