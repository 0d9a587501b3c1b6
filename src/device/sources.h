// The OpenCL sources, embedded at build time.
#ifndef GFOLD_DEVICE_SOURCES_H
#define GFOLD_DEVICE_SOURCES_H

#include <gridfold/status.h>
#include <stdbool.h>

typedef struct gfold_source {
    const char *name, *text;
} gfold_source;

// Ends with a NULL name.
extern const gfold_source gfold_sources[];

// Grows as it is appended to. A zeroed one is empty, and the owner frees `bytes`.
typedef struct gfold_source_text {
    char *bytes;
    size_t length, capacity;
} gfold_source_text;

gfold_status gfold_source_append(gfold_source_text *text, const char *bytes, size_t count);

// A file with its #include lines replaced by the files they name, and then `own` as it stands, unless that is
// empty. The caller frees it.
gfold_status gfold_source_expand(const char *name, gfold_source own, bool batched, char **text);

#endif
