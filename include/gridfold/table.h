// Part of gridfold_io. How tables are read (docs/reference/tables-and-formulas.md). The defaults tell it from
// each file.
#ifndef GRIDFOLD_TABLE_H
#define GRIDFOLD_TABLE_H

#include <gridfold/options.h>

GFOLD_BEGIN_DECLS

#define GFOLD_TABLE_MAX_ROWS 100000000
#define GFOLD_TABLE_MAX_COLUMNS 4000001
#define GFOLD_TABLE_MAX_CELL 65536 // bytes
#define GFOLD_TABLE_MAX_NAME 1024  // bytes in the name of a column, a site or a level

typedef enum gfold_table_header {
    GFOLD_HEADER_AUTO = 0,
    GFOLD_HEADER_YES = 1,
    GFOLD_HEADER_NO = 2
} gfold_table_header;

typedef enum gfold_table_separator {
    GFOLD_SEPARATOR_AUTO = 0,
    GFOLD_SEPARATOR_COMMA = 1,
    GFOLD_SEPARATOR_SEMICOLON = 2,
    GFOLD_SEPARATOR_TAB = 3,
    GFOLD_SEPARATOR_SPACE = 4
} gfold_table_separator;

typedef enum gfold_table_decimal {
    GFOLD_DECIMAL_AUTO = 0,
    GFOLD_DECIMAL_POINT = 1,
    GFOLD_DECIMAL_COMMA = 2
} gfold_table_decimal;

typedef struct gfold_table_options {
    size_t size;
    gfold_table_header header;
    gfold_table_separator separator;
    gfold_table_decimal decimal;
    bool species_in_rows;    // in the species table, whose columns are then sites
    char site_column[256];   // a name, for the tables that have it; "none"; or "auto"
    char text_columns[1024]; // names, between commas, of factors that look like numbers
    char encoding[64];       // any that iconv knows
    char reserved[3];        // the first release's padding
    char na[256]; // more spellings of a missing value, between commas; "none" takes -9999 for a number
    char long_columns[1024]; // SITE,SPECIES[,VALUE] of a species table with a row for each record
    // Names, FIRST:LAST ranges and patterns with *, between commas; empty for all.
    char species_columns[4096], env_columns[4096], coord_columns[4096];
} gfold_table_options;

GFOLD_API const gfold_option_table *gfold_table_option_table(void);
GFOLD_API void gfold_table_options_init(gfold_table_options *options, size_t size);

GFOLD_END_DECLS
#endif
