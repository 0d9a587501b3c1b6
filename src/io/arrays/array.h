// The elements of one gfold_array, whatever its type and strides.
#ifndef GFOLD_IO_ARRAYS_ARRAY_H
#define GFOLD_IO_ARRAYS_ARRAY_H

#include <gridfold/arrays.h>

// Refuses a description that cannot be right, and spells out the strides of C's order. The calls below take
// only arrays that have passed.
gfold_status gfold_array_check(gfold_array *array);

bool gfold_is_utf8(const char *text);

size_t gfold_element_bytes(gfold_element_type type);
size_t gfold_array_count(const gfold_array *array);

static inline bool gfold_array_is_complex(const gfold_array *array) {
    return array->type == GFOLD_COMPLEX128 || array->type == GFOLD_COMPLEX64;
}

static inline bool gfold_array_is_text(const gfold_array *array) {
    return array->type == GFOLD_TEXT || array->levels != NULL;
}

// The element that C's order numbers `index`.
const char *gfold_array_element(const gfold_array *array, size_t index);

// The text or the level that an element holds; NULL if it is missing.
const char *gfold_array_text(const gfold_array *array, const char *element);

// Converts `count` real elements that lie `stride` bytes apart, into values that lie `step` doubles apart.
void gfold_elements_convert(gfold_element_type type, const char *element, ptrdiff_t stride, size_t count,
                            double *values, size_t step);

// Converts `count` elements in C's order, from `first` on; a complex one gives two values.
void gfold_array_read_doubles(const gfold_array *array, size_t first, size_t count, double *values);

// Continues a checksum of the shape, labels and values, which the type and the strides do not change.
uint64_t gfold_array_hash(uint64_t hash, const gfold_array *array);

#endif
