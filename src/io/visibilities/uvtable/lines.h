// A text file as lines, and a line as fields and numbers.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_LINES_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_LINES_H

#include <gridfold/status.h>
#include <stdio.h>

enum {
    GFOLD_LONGEST_LINE = 65535,
    GFOLD_MOST_FIELDS = 64
};

typedef struct gfold_lines {
    const char *path;
    FILE *file;
    size_t number;
    char *line;       // in `buffer`; NULL at the end
    size_t next, end; // of what is in `buffer` and not yet taken
    bool after_return;
    char separator; // a space stands for any run of spaces and tabs
    char *fields[GFOLD_MOST_FIELDS];
    char buffer[2 * (GFOLD_LONGEST_LINE + 1)], copy[GFOLD_LONGEST_LINE + 1];
} gfold_lines;

#define GFOLD_FAIL_AT_LINE(lines, format, ...)                                                               \
    GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, line %zu: " format, (lines)->path, (lines)->number, __VA_ARGS__)

// Reads the first line into a zeroed struct, which is to be closed even after a failure.
gfold_status gfold_lines_open(const char *path, gfold_lines *lines);
void gfold_lines_close(gfold_lines *lines);
gfold_status gfold_lines_next(gfold_lines *lines);

// Cuts the line into fields, without its comment, quotes or padding, and returns their number: 0 for a line
// with nothing in it. Separators at its end add no fields beyond the `expected` number.
int gfold_lines_split(gfold_lines *lines, int expected);
// The same with a copy, so that the line stays whole.
int gfold_lines_preview(gfold_lines *lines, int expected);

// Picks the separator that finds most numbers in the line, and says whether it is a table's first row.
// `expected` is the number of columns that a heading above has named, or 0.
bool gfold_lines_start_table(gfold_lines *lines, int expected);

// What is missing or not finite gives NaN, which flags its sample.
bool gfold_parse_field(const char *field, double *value);

// Lowers the ASCII letters, whatever the locale.
void gfold_lower_ascii(char *text);

#endif
