// The OpenCL sources, embedded at build time.
#ifndef GFOLD_DEVICE_SOURCES_H
#define GFOLD_DEVICE_SOURCES_H

#include <gridfold/status.h>

typedef struct gfold_source {
    const char *name, *text;
} gfold_source;

// Ends with a NULL name.
extern const gfold_source gfold_sources[];

// A file with its #include lines replaced by the files they name, and then `own` as it stands, unless that is
// empty. The caller frees it.
gfold_status gfold_source_expand(const char *name, gfold_source own, char **text);

#endif
