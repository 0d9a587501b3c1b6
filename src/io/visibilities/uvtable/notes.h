// What the comments and titles above a table of visibilities say about it, other than naming its columns.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_NOTES_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_NOTES_H

#include "io/visibilities/uvtable/heading.h"
#include "io/visibilities/visibility_format.h"

typedef struct gfold_visibility_notes {
    gfold_unit baselines;
    double frequency; // Hz, or 0
    double start_mjd;
    char object[GFOLD_OBJECT_NAME];
    // Units that a remark mentions, as in "fluxes in mJy": too loose to act on, and enough for a warning.
    gfold_unit mentioned_baselines, mentioned_flux;
} gfold_visibility_notes;

// Takes what it can from one line, which it overwrites, and from that line's words. Start from zeroed notes.
void gfold_visibility_notes_read(char *line, const gfold_heading *words, gfold_visibility_notes *notes);

#endif
