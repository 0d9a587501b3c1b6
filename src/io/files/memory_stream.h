// A stream that writes to a growing block of memory.
#ifndef GFOLD_IO_FILES_MEMORY_STREAM_H
#define GFOLD_IO_FILES_MEMORY_STREAM_H

#include <stdio.h>

// Start one zeroed. Once the stream is closed it holds what was written and a zero, and the caller frees
// that.
typedef struct gfold_memory_block {
    char *bytes;
    size_t count, capacity;
} gfold_memory_block;

// NULL if there is no memory for it. Running out later sets the stream's error.
FILE *gfold_memory_stream(gfold_memory_block *block);

#endif
