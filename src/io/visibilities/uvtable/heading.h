// A line that may name a table's columns, cut into them.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_HEADING_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_HEADING_H

#include "io/visibilities/uvtable/column.h"
#include "io/visibilities/uvtable/lines.h"

typedef struct gfold_heading {
    int count; // of which the first GFOLD_MOST_FIELDS are kept
    gfold_column columns[GFOLD_MOST_FIELDS];
} gfold_heading;

// A column for each word with the brackets that follow it, after any leading sentence or label.
void gfold_heading_from_words(const char *line, gfold_heading *heading);
// A column for each field, which may be several words.
void gfold_heading_from_fields(const char *line, char separator, gfold_heading *heading);

typedef enum gfold_heading_grade {
    GFOLD_HEADING_UNKNOWN,
    GFOLD_HEADING_PARTIAL, // it names the baselines, or all but the baselines
    GFOLD_HEADING_COMPLETE
} gfold_heading_grade;

gfold_heading_grade gfold_heading_judge(const gfold_heading *heading);
// What it lacks, for a message; NULL if it is complete.
const char *gfold_heading_lack(const gfold_heading *heading);

#endif
