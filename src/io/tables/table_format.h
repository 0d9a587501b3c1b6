// What the start of a file says about its format.
#ifndef GFOLD_IO_TABLES_TABLE_FORMAT_H
#define GFOLD_IO_TABLES_TABLE_FORMAT_H

#include <gridfold/status.h>

// Refuses workbooks, archives and the like by name.
gfold_status gfold_refuse_other_formats(const char *path, const char *encoding, const char *bytes,
                                        size_t count);

char gfold_likeliest_separator(const char *text);

#endif
