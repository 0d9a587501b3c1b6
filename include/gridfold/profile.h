// Where a device's time went, from OpenCL events. Empty unless the context was opened with `profile`.
#ifndef GRIDFOLD_PROFILE_H
#define GRIDFOLD_PROFILE_H

#include <gridfold/device.h>

GFOLD_BEGIN_DECLS

typedef struct gfold_profile_entry {
    size_t size;
    char name[64]; // a kernel, a library routine, or "upload", "download", "copy", "fill"
    bool transfer;
    int64_t calls;
    uint64_t bytes; // moved by a transfer
    double seconds;
} gfold_profile_entry;

// The entry with the index-th most time; false past the last. First launches count as compilation instead.
GFOLD_API bool gfold_profile_get(gfold_context *context, size_t index, gfold_profile_entry *entry,
                                 size_t size);

// The time during which at least one command was running.
GFOLD_API double gfold_profile_busy_seconds(gfold_context *context);

GFOLD_API void gfold_profile_reset(gfold_context *context);

GFOLD_END_DECLS
#endif
