// The apostrophe that keeps a spreadsheet from running a user's text as a formula.
#ifndef GFOLD_IO_FILES_CSV_GUARD_H
#define GFOLD_IO_FILES_CSV_GUARD_H

#include <gridfold/options.h>
#include <string.h>

// Also true of text that only looks guarded, so that taking one apostrophe off always gives the original.
static inline bool gfold_csv_needs_guard(const char *text) {
    const char *start = text + strspn(text, "' ");
    double number = 0;
    return *start != '\0' && strchr("=+-@\t\r", *start) != NULL && !gfold_parse_real(start, &number);
}

#endif
