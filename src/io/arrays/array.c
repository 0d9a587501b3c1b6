#include "io/arrays/array.h"

#include "core/hash.h"
#include "core/memory.h"

#include <math.h>

enum {
    HASH_BATCH = 512
};

// More than any reader could get through: such a shape is a mistake.
static const uint64_t MOST_ELEMENTS = (uint64_t)1 << 38;

size_t gfold_element_bytes(gfold_element_type type) {
    static const size_t bytes[] = {[GFOLD_FLOAT64] = 8,     [GFOLD_FLOAT32] = 4,
                                   [GFOLD_COMPLEX128] = 16, [GFOLD_COMPLEX64] = 8,
                                   [GFOLD_INT8] = 1,        [GFOLD_INT16] = 2,
                                   [GFOLD_INT32] = 4,       [GFOLD_INT64] = 8,
                                   [GFOLD_UINT8] = 1,       [GFOLD_UINT16] = 2,
                                   [GFOLD_UINT32] = 4,      [GFOLD_UINT64] = 8,
                                   [GFOLD_BOOL] = 1,        [GFOLD_TEXT] = sizeof(char *)};
    return bytes[type];
}

size_t gfold_array_count(const gfold_array *array) {
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        count *= array->shape[axis];
    }
    return count;
}

const char *gfold_array_element(const gfold_array *array, size_t index) {
    ptrdiff_t offset = 0;
    for (int axis = array->rank; axis-- > 0;) {
        const size_t length = GFOLD_MAX(array->shape[axis], 1);
        offset += (ptrdiff_t)(index % length) * array->strides[axis];
        index /= length;
    }
    return (const char *)array->data + offset;
}

// ---- Values

// By memcpy, since a field of a packed record need not be aligned.
#define CONVERT(type, widened)                                                                               \
    for (size_t i = 0; i < count; i++) {                                                                     \
        type number;                                                                                         \
        memcpy(&number, element + (ptrdiff_t)i * stride, sizeof number);                                     \
        values[i * step] = (double)(widened);                                                                \
    }                                                                                                        \
    break

void gfold_elements_convert(gfold_element_type type, const char *element, ptrdiff_t stride, size_t count,
                            double *values, size_t step) {
    switch (type) {
    case GFOLD_FLOAT64:
    case GFOLD_COMPLEX128:
        CONVERT(double, number);
    case GFOLD_FLOAT32:
    case GFOLD_COMPLEX64:
        CONVERT(float, number);
    case GFOLD_INT8:
        CONVERT(int8_t, number);
    case GFOLD_INT16:
        CONVERT(int16_t, number);
    case GFOLD_INT32:
        CONVERT(int32_t, number);
    case GFOLD_INT64:
        CONVERT(int64_t, number);
    case GFOLD_UINT8:
        CONVERT(uint8_t, number);
    case GFOLD_UINT16:
        CONVERT(uint16_t, number);
    case GFOLD_UINT32:
        CONVERT(uint32_t, number);
    case GFOLD_UINT64:
        CONVERT(uint64_t, number);
    case GFOLD_BOOL:
        CONVERT(uint8_t, number != 0);
    case GFOLD_TEXT:
        break;
    }
}

void gfold_array_read_doubles(const gfold_array *array, size_t first, size_t count, double *values) {
    const size_t parts = gfold_array_is_complex(array) ? 2 : 1;
    const size_t length = array->rank > 0 ? GFOLD_MAX(array->shape[array->rank - 1], 1) : 1;
    const ptrdiff_t stride = array->rank > 0 ? array->strides[array->rank - 1] : 0;
    for (size_t done = 0; done < count;) {
        const size_t run = GFOLD_MIN(count - done, length - (first + done) % length);
        const char *element = gfold_array_element(array, first + done);
        for (size_t part = 0; part < parts; part++) {
            gfold_elements_convert(array->type, element + part * gfold_element_bytes(array->type) / 2, stride,
                                   run, values + done * parts + part, parts);
        }
        done += run;
    }
}

const char *gfold_array_text(const gfold_array *array, const char *element) {
    if (array->type == GFOLD_TEXT) {
        const char *text = NULL;
        memcpy(&text, element, sizeof text);
        return text;
    }
    double level = 0;
    gfold_elements_convert(array->type, element, 0, 1, &level, 1);
    return level >= 0 && level < (double)array->level_count ? array->levels[(size_t)level] : NULL;
}

// ---- Checks

bool gfold_is_utf8(const char *text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    for (const unsigned char *next = (const unsigned char *)text; *next != '\0';) {
        uint32_t point = *next++;
        if (point < 0x80) {
            continue;
        }
        if (point < 0xc0 || point > 0xf4) {
            return false;
        }
        const unsigned more = 1U + (point >= 0xe0) + (point >= 0xf0);
        point &= 0x3fU >> more;
        for (unsigned i = 0; i < more; i++) {
            if ((*next & 0xc0U) != 0x80) {
                return false;
            }
            point = point << 6U | (*next++ & 0x3fU);
        }
        if (point < least[more] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) {
            return false;
        }
    }
    return true;
}

static gfold_status check_text(const char *text, const char *role, size_t index) {
    return text == NULL || gfold_is_utf8(text)
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "its %s %zu is not UTF-8; convert it", role, index + 1);
}

static gfold_status check_shape(const gfold_array *array) {
    if (array->rank < 0 || array->rank > GFOLD_MAX_RANK) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "its rank is %d; give one from 0 to %d", array->rank,
                          GFOLD_MAX_RANK);
    }
    for (int axis = array->rank; axis < GFOLD_MAX_RANK; axis++) {
        if (array->shape[axis] > 1 || array->labels[axis] != NULL) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "its rank is %d, but it has a shape or labels for axis %d; correct the rank, "
                              "or leave those 0",
                              array->rank, axis);
        }
    }
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++) {
        count = gfold_product(count, GFOLD_MAX(array->shape[axis], 1));
    }
    if (count > MOST_ELEMENTS || count > PTRDIFF_MAX / gfold_element_bytes(array->type)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "its shape is beyond the limit of 2^38 elements; correct it");
    }
    return GFOLD_OK;
}

static gfold_status settle_strides(gfold_array *array) {
    bool stated = false;
    for (int axis = 0; axis < array->rank; axis++) {
        stated = stated || array->strides[axis] != 0;
    }
    size_t packed = gfold_element_bytes(array->type);
    for (int axis = array->rank; axis-- > 0; packed *= array->shape[axis]) {
        const ptrdiff_t stride = stated ? array->strides[axis] : (ptrdiff_t)packed;
        const size_t bytes = stride < 0 ? 0 - (size_t)stride : (size_t)stride;
        if (array->shape[axis] > 1 &&
            gfold_product(bytes, array->shape[axis] - 1) > PTRDIFF_MAX / GFOLD_MAX_RANK) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "its strides[%d] reaches beyond any memory; correct it",
                              axis);
        }
        array->strides[axis] = stride;
    }
    return GFOLD_OK;
}

static gfold_status check_texts(const gfold_array *array) {
    for (int axis = 0; axis < array->rank; axis++) {
        for (size_t i = 0; array->labels[axis] != NULL && i < array->shape[axis]; i++) {
            GFOLD_CHECK(check_text(array->labels[axis][i], "label", i));
        }
    }
    for (size_t i = 0; i < array->level_count; i++) {
        GFOLD_CHECK(check_text(array->levels[i], "level", i));
    }
    for (size_t i = 0; array->type == GFOLD_TEXT && i < gfold_array_count(array); i++) {
        GFOLD_CHECK(check_text(gfold_array_text(array, gfold_array_element(array, i)), "element", i));
    }
    return GFOLD_OK;
}

gfold_status gfold_array_check(gfold_array *array) {
    if ((unsigned)array->type > GFOLD_TEXT) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "its type is %d; give a gfold_element_type",
                          (int)array->type);
    }
    GFOLD_CHECK(check_shape(array));
    GFOLD_CHECK(settle_strides(array));
    if (array->data == NULL && gfold_array_count(array) > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "its data is NULL; point it at the first element");
    }
    if (array->levels == NULL && array->level_count > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "it has a level_count but no levels; give both or neither");
    }
    if (array->levels != NULL && array->level_count == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "it has levels but no level_count; give both or neither");
    }
    if (array->levels != NULL && (array->type < GFOLD_INT8 || array->type > GFOLD_BOOL)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "it has levels, so its elements must be integers");
    }
    return check_texts(array);
}

// ---- The checksum

static uint64_t hash_text(uint64_t hash, const char *text) {
    return text != NULL ? gfold_hash_text(hash, text) : gfold_hash_word(hash, UINT64_MAX);
}

static uint64_t hash_list(uint64_t hash, const char *const *texts, size_t count) {
    hash = gfold_hash_word(hash, texts != NULL ? count + 1 : 0);
    for (size_t i = 0; texts != NULL && i < count; i++) {
        hash = hash_text(hash, texts[i]);
    }
    return hash;
}

static uint64_t hash_numbers(uint64_t hash, const gfold_array *array, size_t count) {
    const size_t parts = gfold_array_is_complex(array) ? 2 : 1;
    double values[2 * HASH_BATCH] = {0};
    for (size_t first = 0; first < count; first += HASH_BATCH) {
        const size_t batch = GFOLD_MIN(count - first, HASH_BATCH);
        gfold_array_read_doubles(array, first, batch, values);
        for (size_t i = 0; i < batch * parts; i++) {
            values[i] = isnan(values[i]) ? NAN : values[i]; // R's NA is a NaN with other bits
        }
        hash = gfold_hash(hash, values, batch * parts * sizeof *values);
    }
    return hash;
}

uint64_t gfold_array_hash(uint64_t hash, const gfold_array *array) {
    const size_t count = gfold_array_count(array);
    hash = gfold_hash_word(hash, 2 * (uint64_t)array->rank + gfold_array_is_text(array));
    for (int axis = 0; axis < array->rank; axis++) {
        hash = hash_list(gfold_hash_word(hash, array->shape[axis]), array->labels[axis], array->shape[axis]);
    }
    if (!gfold_array_is_text(array)) {
        return hash_numbers(hash, array, count);
    }
    hash = hash_list(hash, array->levels, array->level_count);
    for (size_t i = 0; i < count; i++) {
        hash = hash_text(hash, gfold_array_text(array, gfold_array_element(array, i)));
    }
    return hash;
}
