// The files in memory, by their paths. Each call takes any path, and gives NULL for one on a disk.
#ifndef GFOLD_IO_FILES_MEMORY_FILE_H
#define GFOLD_IO_FILES_MEMORY_FILE_H

#include <gridfold/arrays.h>

struct gfold_memory_file {
    char *path;
    const gfold_arrays *contents; // or NULL
    void *bytes;                  // NULL until it is written
    size_t count;
    gfold_memory_file *next;
};

// Valid until its owner destroys it.
gfold_memory_file *gfold_memory_find(const char *path);
// The arrays that it was made of, if it was.
const gfold_arrays *gfold_memory_contents(const char *path);

// Refuses a file that has no bytes to read.
gfold_status gfold_memory_check_written(const gfold_memory_file *file);
// Replaces a file's bytes with these, from malloc, which it takes even if it fails.
gfold_status gfold_memory_store(const char *path, void *bytes, size_t count);

#endif
