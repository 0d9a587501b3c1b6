// Part of gridfold_io. A host's own arrays, and files that lie in memory (docs/reference/arrays.md).
#ifndef GRIDFOLD_ARRAYS_H
#define GRIDFOLD_ARRAYS_H

#include <gridfold/status.h>

GFOLD_BEGIN_DECLS

#define GFOLD_MAX_RANK 4

typedef enum gfold_element_type {
    GFOLD_FLOAT64 = 0,
    GFOLD_FLOAT32 = 1,
    GFOLD_COMPLEX128 = 2, // a real part, then an imaginary one
    GFOLD_COMPLEX64 = 3,
    GFOLD_INT8 = 4,
    GFOLD_INT16 = 5,
    GFOLD_INT32 = 6,
    GFOLD_INT64 = 7,
    GFOLD_UINT8 = 8,
    GFOLD_UINT16 = 9,
    GFOLD_UINT32 = 10,
    GFOLD_UINT64 = 11,
    GFOLD_BOOL = 12, // one byte
    GFOLD_TEXT = 13  // a `const char *` to UTF-8; NULL is missing
} gfold_element_type;

// Describes numbers or texts that lie elsewhere. Fill it with designated initializers, starting with .size.
typedef struct gfold_array {
    size_t size;
    const void *data;
    gfold_element_type type;
    int rank; // 0 is a single value
    size_t shape[GFOLD_MAX_RANK];
    ptrdiff_t strides[GFOLD_MAX_RANK];         // in bytes, of any sign; all 0 for C's order
    const char *const *labels[GFOLD_MAX_RANK]; // NULL, or a name for each place along that axis
    // With levels, the elements are integers that index them from 0, and any other is missing.
    const char *const *levels;
    size_t level_count;
} gfold_array;

// Arrays by name, in order: the columns of a table, the members of an npz file, or an image with its header.
typedef struct gfold_arrays gfold_arrays;

GFOLD_API gfold_status gfold_arrays_create(gfold_arrays **arrays);
// Copies the name and the description, and borrows what that points to. The name may be NULL for a matrix
// whose columns have labels or need none, and for an image's pixels.
GFOLD_API gfold_status gfold_arrays_add(gfold_arrays *arrays, const char *name, const gfold_array *array);
// Reads a CSV table, a FITS image or an npz file that gridfold wrote. The set then owns its data.
GFOLD_API gfold_status gfold_arrays_read(const char *path, gfold_arrays **arrays);
// Returns the set, which then lasts until one more gfold_arrays_destroy.
GFOLD_API gfold_arrays *gfold_arrays_retain(const gfold_arrays *arrays);
GFOLD_API void gfold_arrays_destroy(gfold_arrays *arrays);

GFOLD_API size_t gfold_arrays_count(const gfold_arrays *arrays);
// These three give NULL where there is no such array. An unnamed one has the empty name, and the strides of
// C's order are spelt out.
GFOLD_API const char *gfold_arrays_name(const gfold_arrays *arrays, size_t index);
GFOLD_API const gfold_array *gfold_arrays_get(const gfold_arrays *arrays, size_t index);
GFOLD_API const gfold_array *gfold_arrays_find(const gfold_arrays *arrays, const char *name);

// A file with no place on a disk. While it lasts, every call of gridfold_io that takes a path takes its path.
typedef struct gfold_memory_file gfold_memory_file;

// With `contents`, which it borrows, readers take those arrays for a file of whatever kind they read.
// Without, it is there to be written, and then read. `name` stands in its path, and so in messages.
GFOLD_API gfold_status gfold_memory_file_create(const char *name, const gfold_arrays *contents,
                                                gfold_memory_file **file);
GFOLD_API void gfold_memory_file_destroy(gfold_memory_file *file);
GFOLD_API const char *gfold_memory_file_path(const gfold_memory_file *file);
// What was written to it, or NULL if nothing has been. Writing it again frees these bytes, so do that, or
// destroy it, only once nothing is reading it.
GFOLD_API const void *gfold_memory_file_bytes(const gfold_memory_file *file, size_t *count);

GFOLD_END_DECLS
#endif
