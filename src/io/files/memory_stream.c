#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for fopencookie

#include "io/files/memory_stream.h"

#include "core/memory.h"

#include <errno.h>

#ifdef __GLIBC__

// Its open_memstream drops what it has no room for without setting the stream's error, and grows by copying.
static ssize_t append(void *user, const char *bytes, size_t count) {
    gfold_memory_block *block = user;
    if (GFOLD_RESERVE(block->bytes, block->capacity, block->count + count + 1) != GFOLD_OK) {
        errno = ENOMEM;
        return 0;
    }
    memcpy(block->bytes + block->count, bytes, count);
    block->count += count;
    block->bytes[block->count] = '\0';
    return (ssize_t)count;
}

FILE *gfold_memory_stream(gfold_memory_block *block) {
    append(block, "", 0);
    return block->bytes != NULL ? fopencookie(block, "w", (cookie_io_functions_t){.write = append}) : NULL;
}

#else

FILE *gfold_memory_stream(gfold_memory_block *block) {
    return open_memstream(&block->bytes, &block->count);
}

#endif
