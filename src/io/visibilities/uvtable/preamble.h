// From the lines above a table, and from --columns, to the table's layout.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_PREAMBLE_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_PREAMBLE_H

#include "io/visibilities/uvtable/layout.h"
#include "io/visibilities/uvtable/notes.h"

typedef struct gfold_kept_line {
    size_t number; // 0 if there is none
    char text[GFOLD_LONGEST_LINE + 1];
} gfold_kept_line;

typedef struct gfold_preamble {
    gfold_visibility_notes notes;
    gfold_column_layout layout;
    gfold_heading heading;               // that the layout came from
    bool is_assumed;                     // a line looked like a heading and was not understood
    const gfold_kept_line *heading_line; // one of the two below

    gfold_kept_line best, last; // the likeliest heading, and the last line with words
    gfold_heading_grade best_grade;
    gfold_heading scratch;
} gfold_preamble;

// Reads up to the first row, into a zeroed struct. `columns` is --columns, or empty.
gfold_status gfold_preamble_read(gfold_lines *lines, const char *columns, gfold_preamble *preamble);

// Warns of what was assumed about the columns and their units.
void gfold_preamble_warn(const gfold_preamble *preamble, const char *path,
                         const gfold_observation_options *options, const gfold_observer *observer);

// Files that were joined end to end keep their comments, which must agree with the first on what a row means.
gfold_status gfold_preamble_check_comment(gfold_preamble *preamble, gfold_lines *lines, bool has_columns);

#endif
