// A Measurement Set: which of its rows are wanted, and how to understand them.
#ifndef GFOLD_IO_VISIBILITIES_MS_MS_H
#define GFOLD_IO_VISIBILITIES_MS_MS_H

#include "io/visibilities/ms/casa_table.h"
#include "io/visibilities/visibility_format.h"

// A row of DATA_DESCRIPTION: the shape of a cell of data.
typedef struct gfold_ms_setup {
    bool wanted; // the field has rows of it, and --spw does not leave it out
    uint64_t window;
    size_t first_channel, channels; // among the channels of all the wanted windows
    size_t correlations;
    size_t hands[2], hand_count; // the correlations whose mean is Stokes I
} gfold_ms_setup;

// Start one zeroed.
typedef struct gfold_ms {
    const char *path;
    gfold_casa_table *table;
    gfold_casa_column *field_ids, *setup_ids;
    uint64_t field;
    bool field_moves, has_direction;
    char direction_frame[GFOLD_OBJECT_NAME];
    size_t setup_count;
    gfold_ms_setup *setups;
    uint64_t first_row; // of those that are wanted
} gfold_ms;

// A cell that holds one row number of another table. One that is no such number is past the end of any.
gfold_status gfold_ms_read_id(gfold_casa_column *column, uint64_t row, uint64_t *id);
// The same or a text, from a column that is read only once. A text is made printable.
gfold_status gfold_ms_look_up_id(gfold_casa_table *table, const char *column, uint64_t row, uint64_t *id);
gfold_status gfold_ms_look_up_name(gfold_casa_table *table, const char *column, uint64_t row,
                                   char name[GFOLD_OBJECT_NAME]);
// NULL for a row that is not wanted.
gfold_status gfold_ms_setup_of(const gfold_ms *ms, uint64_t row, const gfold_ms_setup **setup);

// fields.c: chooses the field, and gives the header its name and direction.
gfold_status gfold_ms_choose_field(gfold_ms *ms, const char *wanted, gfold_visibility_header *header);
gfold_status gfold_ms_list_fields(const char *path, gfold_field_list *list);
// windows.c: after that, chooses the windows, and gives the header their channels.
gfold_status gfold_ms_choose_windows(gfold_ms *ms, const char *wanted, gfold_visibility_header *header);

#endif
