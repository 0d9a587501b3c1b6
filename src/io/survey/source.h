// One table of a survey, seen in the order of the leading table's sites.
#ifndef GFOLD_IO_SURVEY_SOURCE_H
#define GFOLD_IO_SURVEY_SOURCE_H

#include "io/tables/table.h"

// Start one zeroed. Without a table it is absent.
typedef struct gfold_source {
    gfold_table *table;
    size_t count;             // of its sites
    const gfold_names *names; // of its sites, or NULL
    gfold_names distinct;     // those names, for a long table
    size_t *rows;             // its row for each leading site, or SIZE_MAX; NULL if they are the same
    double *whole;            // every value, for a table in another order or a long one
    double *values;
    gfold_frame frame; // the sites fetched last
} gfold_source;

gfold_status gfold_source_open(const gfold_table_request *request, gfold_source *source);
// Gives a long species table the sites that `listing` has, in that order, and then its own. NULL has none.
gfold_status gfold_source_list_sites(gfold_source *source, const gfold_source *listing,
                                     const gfold_observer *observer);
// By name if both have names, else by row.
gfold_status gfold_source_join(gfold_source *source, const gfold_source *lead,
                               const gfold_observer *observer);

static inline size_t gfold_source_row(const gfold_source *source, size_t site) {
    return source->rows != NULL ? source->rows[site] : site;
}

// Puts the table's path in front of a failure's message.
static inline gfold_status gfold_source_name_in_error(const gfold_source *source, gfold_status status) {
    return status == GFOLD_OK || source->table == NULL
               ? status
               : GFOLD_FAIL(status, "%s: %s", source->table->path, gfold_last_error());
}

// Fills the frame with the next leading sites; those that the table lacks are missing throughout.
gfold_status gfold_source_fetch(gfold_source *source, size_t first, size_t count);
// Takes the marked rows out of the frame.
void gfold_source_drop(gfold_source *source, const bool *marks);
void gfold_source_clear(gfold_source *source);

#endif
