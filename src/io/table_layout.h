// Where a table's header, sites and variables are, judged from its first records.
#ifndef GFOLD_IO_TABLE_LAYOUT_H
#define GFOLD_IO_TABLE_LAYOUT_H

#include "io/names.h"
#include "io/records.h"
#include <gridfold/design.h>

typedef enum gfold_field {
    GFOLD_FIELD_UNKNOWN, // no value seen yet
    GFOLD_FIELD_NUMBER,
    GFOLD_FIELD_TEXT,
    GFOLD_FIELD_SITE,
    GFOLD_FIELD_ROW_NUMBER, // R's or pandas' own, beside a real site column
    GFOLD_FIELD_BLANK       // no name and no values
} gfold_field;

typedef struct gfold_layout {
    size_t skipped; // records above the data
    size_t width;
    bool has_header;
    bool has_site_option; // the site column is the one that the options name
    uint8_t *fields;      // each column's gfold_field
    gfold_names names;    // each column's; empty if it has none
} gfold_layout;

// `known` holds variables whose kinds are settled, or is NULL. Reads on from where `records` is.
gfold_status gfold_layout_find(gfold_records *records, const char *path, const gfold_table_options *options,
                               const gfold_frame *known, const gfold_observer *observer,
                               gfold_layout *layout);
void gfold_layout_clear(gfold_layout *layout);

#endif
