// The column of identifiers that a survey's tables share, whatever its name or type.
#ifndef GFOLD_IO_SURVEY_IDENTIFIER_H
#define GFOLD_IO_SURVEY_IDENTIFIER_H

#include "io/tables/table.h"

// `requests` are in order of precedence. The name is empty if there is no such column.
// Tables that could only be joined by two different columns are refused.
gfold_status gfold_find_identifier(const gfold_table_request *const *requests, size_t count,
                                   char name[GFOLD_TABLE_MAX_NAME + 1]);

// V1, X1 and 1 are what programs call a column without a name.
static inline bool gfold_name_is_numbered(const char *name) {
    name += *name == 'V' || *name == 'X';
    return *name != '\0' && name[strspn(name, "0123456789")] == '\0';
}

#endif
