// Missing values beyond the usual spellings: those that --na declares, and no-data codes that it does not.
#ifndef GFOLD_IO_TABLES_TABLE_MISSING_H
#define GFOLD_IO_TABLES_TABLE_MISSING_H

#include "io/tables/names.h"
#include "io/tables/table_cell.h"

// Start one zeroed.
typedef struct gfold_missing {
    gfold_names spellings;
    double *numbers; // of each spelling, or NaN
    bool trusts_codes;
} gfold_missing;

gfold_status gfold_missing_declare(const char *list, gfold_missing *missing);
void gfold_missing_clear(gfold_missing *missing);
// Whether --na names this number, or spells this text.
bool gfold_missing_has_number(const gfold_missing *missing, double value);
bool gfold_missing_has_text(const gfold_missing *missing, const char *text);
// gfold_cell_parse, with the declared values missing too.
gfold_cell gfold_missing_parse(const gfold_missing *missing, const char *text);

// A column's numbers, with those that look like codes kept apart. Start one zeroed.
typedef struct gfold_spread {
    double low, high;
    bool has_values;
    double code; // the largest in size, or 0
    size_t code_line;
} gfold_spread;

void gfold_spread_add(gfold_spread *spread, double value, size_t line);
// Whether the code lies too far from the other values to be one of them.
bool gfold_spread_has_stray_code(const gfold_spread *spread);

#endif
