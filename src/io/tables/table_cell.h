// What the text of one cell means.
#ifndef GFOLD_IO_TABLES_TABLE_CELL_H
#define GFOLD_IO_TABLES_TABLE_CELL_H

#include <gridfold/base.h>

typedef enum gfold_cell_kind {
    GFOLD_CELL_MISSING,
    GFOLD_CELL_NUMBER, // finite; TRUE is 1 and FALSE is 0
    GFOLD_CELL_TEXT
} gfold_cell_kind;

typedef struct gfold_cell {
    gfold_cell_kind kind;
    double value;        // NaN unless it is a number
    char mark;           // the decimal mark, if it has one
    bool may_be_grouped; // like 1,234: the mark could also separate thousands
} gfold_cell;

gfold_cell gfold_cell_parse(const char *text);

#endif
