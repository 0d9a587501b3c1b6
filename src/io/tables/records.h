// The records of a delimited text file, perhaps gzipped, one at a time, in UTF-8; or the rows of a host's
// arrays.
#ifndef GFOLD_IO_TABLES_RECORDS_H
#define GFOLD_IO_TABLES_RECORDS_H

#include "io/tables/array_table.h"
#include <gridfold/table.h>

// Start one zeroed; it is reused from record to record.
typedef struct gfold_record {
    size_t line;   // where it starts, or the row of arrays; from 1
    size_t count;  // of cells; 0 at the end of the file
    size_t extent; // the cells up to the last that is not empty
    char *text;
    size_t length, text_capacity;
    size_t *starts, start_capacity;
    const gfold_array_table *arrays; // unless NULL, they hold the cells, and `text` is room to spell numbers
} gfold_record;

// Of a file of text, without the spaces round it; empty past the last.
static inline const char *gfold_record_text(const gfold_record *record, size_t index) {
    return index < record->count ? record->text + record->starts[index] : "";
}

// The same of any record.
static inline const char *gfold_record_cell(const gfold_record *record, size_t index) {
    return record->arrays != NULL && index < record->count
               ? gfold_array_table_text(record->arrays, record->line - 1, index,
                                        record->text + index * GFOLD_NUMBER_TEXT)
               : gfold_record_text(record, index);
}

void gfold_record_clear(gfold_record *record);

typedef struct gfold_records gfold_records;

// Borrows `path`.
gfold_status gfold_records_open(const char *path, const gfold_table_options *options,
                                gfold_records **records);
void gfold_records_close(gfold_records *records);

// NULL for a file of text.
gfold_array_table *gfold_records_arrays(gfold_records *records);
char gfold_records_separator(const gfold_records *records);
// Whether it starts with the comment of `biom convert`.
bool gfold_records_from_biom(const gfold_records *records);
gfold_status gfold_records_rewind(gfold_records *records);
// Passes over records whose cells are all empty, and QIIME's comments.
gfold_status gfold_records_next(gfold_records *records, gfold_record *record);

#endif
