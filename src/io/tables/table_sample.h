// The first records of a table, from which table_layout.c finds its header, table_sites.c its site column,
// and table_columns.c its variables.
#ifndef GFOLD_IO_TABLES_TABLE_SAMPLE_H
#define GFOLD_IO_TABLES_TABLE_SAMPLE_H

#include "io/tables/table_layout.h"

enum {
    GFOLD_SAMPLE_RECORDS = 200,
    GFOLD_SURE_COUNT = 4 // 1, 2, 3, 4 is no coincidence
};

typedef struct gfold_sample {
    const gfold_table_request *request;
    gfold_record records[GFOLD_SAMPLE_RECORDS];
    size_t count;
    size_t first; // the first record of data
    size_t width;
    gfold_layout *layout;
    bool from_biom;
    const gfold_array_table *arrays; // NULL for a file of text
} gfold_sample;

static inline const char *gfold_sample_cell(const gfold_sample *s, size_t record, size_t column) {
    return gfold_record_cell(&s->records[record], column);
}

// Whether a name is one that people give the column of sites or, in a turned table, of species.
bool gfold_is_site_label(const char *name);
// Whether `count` cells run 0, 1, 2, ... or 1, 2, 3, ..., along a record or down a column.
bool gfold_sample_counts_up(const gfold_sample *s, size_t record, size_t column, size_t count, bool down);

// The column of that name, or else the only one that is the same once simplified; SIZE_MAX if there is none.
size_t gfold_sample_find_column(const gfold_sample *s, const char *name);

// Marks the layout's site column, and any row numbers beside it.
void gfold_sample_find_sites(gfold_sample *s);
// Marks the other columns that are no variables.
gfold_status gfold_sample_choose_columns(gfold_sample *s);

#endif
