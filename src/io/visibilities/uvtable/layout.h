// Which column of a table holds what, and in which unit.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_LAYOUT_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_LAYOUT_H

#include "io/visibilities/uvtable/heading.h"

typedef struct gfold_column_layout {
    int columns;
    int place[GFOLD_QUANTITIES];       // -1 for what is absent or not needed
    gfold_unit unit[GFOLD_QUANTITIES]; // where it is stated, or follows from another column's
    int unknown_unit;                  // a column whose unit was not understood, or -1
} gfold_column_layout;

// From a complete heading. A message is for the caller to place.
gfold_status gfold_layout_from_heading(const gfold_heading *heading, gfold_column_layout *layout);
// Whether both read the same numbers from a row.
bool gfold_layouts_agree(const gfold_column_layout *first, const gfold_column_layout *second);

// The heading that --columns states, which must be complete. The file's own may yet add units to it.
gfold_status gfold_parse_columns(const char *text, gfold_heading *heading);

// One row, with a number for each quantity that has a place, brought to these units.
typedef struct gfold_table_row {
    double u, v, w; // in the unit of u; but in wavelengths if the frequency has a place
    double re, im, weight;
} gfold_table_row;

gfold_table_row gfold_layout_convert(const gfold_column_layout *layout,
                                     const double values[GFOLD_QUANTITIES]);

#endif
