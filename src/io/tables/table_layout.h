// Where a table's header, sites and variables are, judged from its first records.
#ifndef GFOLD_IO_TABLES_TABLE_LAYOUT_H
#define GFOLD_IO_TABLES_TABLE_LAYOUT_H

#include "io/tables/names.h"
#include "io/tables/records.h"
#include "io/tables/table_missing.h"
#include <gridfold/design.h>
#include <string.h>

typedef enum gfold_field {
    GFOLD_FIELD_UNKNOWN, // no value seen yet
    GFOLD_FIELD_NUMBER,
    GFOLD_FIELD_TEXT,
    GFOLD_FIELD_SITE,
    GFOLD_FIELD_IGNORED, // row numbers beside a real site column, remarks among species, or not chosen
    GFOLD_FIELD_BLANK    // no name and no values
} gfold_field;

static inline bool gfold_field_is_variable(uint8_t field) {
    return field == GFOLD_FIELD_UNKNOWN || field == GFOLD_FIELD_NUMBER || field == GFOLD_FIELD_TEXT;
}

static inline bool gfold_names_a_site_column(const char *option) {
    return *option != '\0' && strcmp(option, "auto") != 0 && strcmp(option, "none") != 0;
}

// An option that chooses columns.
typedef struct gfold_choice {
    const char *option, *list; // the list is NULL or empty if it is not given
} gfold_choice;

static inline bool gfold_choice_is_given(gfold_choice choice) {
    return choice.list != NULL && *choice.list != '\0';
}

typedef struct gfold_table_request {
    const char *path;
    const gfold_table_options *options; // checked already
    const gfold_frame *known;           // variables whose kinds are settled, or NULL
    bool of_species;                    // its columns of words are remarks, not factors
    bool of_coordinates;
    const gfold_observer *observer;
    const char *identifier; // the column that the survey's tables share, or NULL
    gfold_choice chosen;
    gfold_choice taken[2]; // by other tables in the same file; without a choice, this one has the rest
} gfold_table_request;

typedef struct gfold_layout {
    size_t skipped; // records above the data
    size_t width;
    bool has_header;
    size_t site;          // the column that names the rows, or SIZE_MAX
    bool sites_are_index; // it has no name, as when R or pandas wrote it
    uint8_t *fields;      // each column's gfold_field
    gfold_names names;    // each column's; empty if it has none
    gfold_missing missing;
    bool turned;     // a species table with a row for each species
    bool is_long;    // it has a row for each record, and the columns of --long
    bool has_values; // a long table's; they are numbers, and its species are a factor
} gfold_layout;

// Whether a row or a column is named as spreadsheets name their totals.
bool gfold_names_a_total(const char *name);

// What the model or the options say that a variable is.
gfold_field gfold_stated_field(const gfold_table_request *request, const char *name, gfold_field otherwise);

// Reads on from where `records` is.
gfold_status gfold_layout_find(gfold_records *records, const gfold_table_request *request,
                               gfold_layout *layout);
void gfold_layout_clear(gfold_layout *layout);

#endif
