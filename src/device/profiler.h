// Totals of the commands that ran on one context, in bounded memory.
#ifndef GFOLD_DEVICE_PROFILER_H
#define GFOLD_DEVICE_PROFILER_H

#include <gridfold/profile.h>

// Released with free().
typedef struct gfold_profiler gfold_profiler;

gfold_status gfold_profiler_create(gfold_profiler **profiler);

// Times are the device's, in nanoseconds. A transfer has bytes; other commands have none.
void gfold_profiler_record(gfold_context *context, const char *name, size_t transfer_bytes, uint64_t start,
                           uint64_t end);

#endif
