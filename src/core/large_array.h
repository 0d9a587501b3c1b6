// An array that may be too large to keep in memory, but is only passed over now and then. Past a size it
// moves to a nameless file in TMPDIR, which is mapped, so that it is used as before. Where no such file can
// be had, it stays in memory.
#ifndef GFOLD_CORE_LARGE_ARRAY_H
#define GFOLD_CORE_LARGE_ARRAY_H

#include <gridfold/status.h>
#include <stdbool.h>

// A zeroed one is empty.
typedef struct gfold_large_array {
    void *start;
    size_t bytes;
    bool in_file;
    int file;
} gfold_large_array;

// Makes room for at least `bytes`, and keeps what is there, even on failure. With `to_file` it leaves memory
// at any size.
gfold_status gfold_large_array_reserve(gfold_large_array *array, size_t bytes, bool to_file);
void gfold_large_array_release(gfold_large_array *array);

// Lets the system have back the memory that recent use has brought in. Any thread may call it at any time.
void gfold_large_array_trim(const gfold_large_array *array);

// For a loop over its elements: does that once in so many.
static inline void gfold_large_array_pass(const gfold_large_array *array, size_t index) {
    if (array->in_file && index % ((size_t)1 << 20U) == 0) {
        gfold_large_array_trim(array);
    }
}

// Lets tests reach a file with little data; gives the size that held before.
size_t gfold_large_array_set_limit(size_t bytes);

#endif
