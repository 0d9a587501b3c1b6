// Host allocation and checked sizes. Inline, since both libraries use them.
#ifndef GFOLD_CORE_MEMORY_H
#define GFOLD_CORE_MEMORY_H

#include <gridfold/status.h>
#include <stdlib.h>
#include <string.h>

#define GFOLD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define GFOLD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GFOLD_MAX(a, b) ((a) > (b) ? (a) : (b))

// Saturates at SIZE_MAX, which no allocation or limit lets through.
static inline size_t gfold_product(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}

static inline size_t gfold_divide_up(size_t value, size_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline size_t gfold_round_up(size_t value, size_t multiple) {
    return gfold_product(gfold_divide_up(value, multiple), multiple);
}

static inline gfold_status gfold_no_memory(size_t count, size_t width) {
    return GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY,
                      "the host has no memory for %zu more bytes; close other programs or use less data",
                      gfold_product(count, width));
}

static inline void *gfold_zeroed(size_t count, size_t width) {
    return count <= PTRDIFF_MAX / width ? calloc(GFOLD_MAX(count, 1), width) : NULL;
}

// Points `pointer` at `count` zeroed elements and gives a status: GFOLD_TRY(GFOLD_NEW(sums, cells));
#define GFOLD_NEW(pointer, count)                                                                            \
    (((pointer) = gfold_zeroed((size_t)(count), sizeof *(pointer))) != NULL                                  \
         ? GFOLD_OK                                                                                          \
         : gfold_no_memory((size_t)(count), sizeof *(pointer)))

static inline void *gfold_grown(void *array, size_t *capacity, size_t needed, size_t width) {
    if (array != NULL && needed <= *capacity) {
        return array;
    }
    const size_t wanted = GFOLD_MAX(needed, gfold_product(*capacity, 2)) | 8U;
    const size_t bytes = gfold_product(wanted, width);
    void *moved = bytes <= PTRDIFF_MAX ? realloc(array, bytes) : NULL;
    if (moved == NULL) {
        return array;
    }
    *capacity = wanted;
    return moved;
}

// Makes room for `needed` elements, at least 1, in a growing array, which stays valid on failure.
#define GFOLD_RESERVE(array, capacity, needed)                                                               \
    ((array) = gfold_grown((array), &(capacity), (needed), sizeof *(array)),                                 \
     (array) != NULL && (capacity) >= (needed) ? GFOLD_OK : gfold_no_memory((needed), sizeof *(array)))

static inline gfold_status gfold_copy_text(const char *text, char **copy) {
    const size_t bytes = strlen(text) + 1;
    GFOLD_CHECK(GFOLD_NEW(*copy, bytes));
    memcpy(*copy, text, bytes);
    return GFOLD_OK;
}

// Refuses a public call whose arguments break `condition`.
#define GFOLD_REQUIRE(condition)                                                                             \
    GFOLD_CHECK((condition) ? GFOLD_OK                                                                       \
                            : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s needs %s", __func__, #condition))

// For qsort.
static inline int gfold_compare_reals(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

#endif
