// What the comments and the heading above a text table of visibilities say about it.
#ifndef GFOLD_IO_VISIBILITY_NOTES_H
#define GFOLD_IO_VISIBILITY_NOTES_H

#include "io/visibility_format.h"

typedef enum gfold_quantity {
    GFOLD_QUANTITY_U,
    GFOLD_QUANTITY_V,
    GFOLD_QUANTITY_RE,
    GFOLD_QUANTITY_IM,
    GFOLD_QUANTITY_WEIGHT,
    GFOLD_QUANTITY_AMPLITUDE,
    GFOLD_QUANTITY_PHASE,
    GFOLD_QUANTITY_SIGMA,
    GFOLD_QUANTITY_FLAG,
    GFOLD_QUANTITIES
} gfold_quantity;

typedef struct gfold_visibility_notes {
    int columns;                  // that a heading names; 0 if none was understood
    int column[GFOLD_QUANTITIES]; // -1 where absent
    int misfit_columns;           // of a heading that is incomplete, and rules out u v Re Im weight
    bool phase_in_radians, in_millijansky;
    gfold_uv_units units;
    double frequency; // Hz, or 0
    char object[GFOLD_OBJECT_NAME];
} gfold_visibility_notes;

// Takes what it can from one line, which it overwrites. Start from zeroed notes.
void gfold_visibility_notes_read(char *line, gfold_visibility_notes *notes);

// Lowers the ASCII letters, whatever the locale.
void gfold_lower_ascii(char *text);

#endif
