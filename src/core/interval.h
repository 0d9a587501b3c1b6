// A length of time as an option gives it. Inline, since two libraries use it.
#ifndef GFOLD_CORE_INTERVAL_H
#define GFOLD_CORE_INTERVAL_H

#include <gridfold/options.h>
#include <math.h>
#include <string.h>

// Seconds, or INFINITY for "scan".
static inline gfold_status gfold_parse_interval(const char *option, const char *text, double *seconds) {
    *seconds = INFINITY;
    return strcmp(text, "scan") == 0 || (gfold_parse_real(text, seconds) && *seconds >= 1e-3)
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--%s takes seconds, from 0.001 up, or scan, not '%s'",
                            option, text);
}

#endif
