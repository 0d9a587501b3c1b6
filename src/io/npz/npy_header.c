// The header of a .npy array is a Python literal: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
#include "core/memory.h"
#include "io/arrays/array.h"
#include "io/npz/npz.h"

typedef struct scanner {
    const char *next, *end;
} scanner;

enum {
    WORD_SIZE = 32
};

// The next character that is not white space; 0 at the end.
static char peek(scanner *text) {
    while (text->next < text->end && (*text->next == ' ' || *text->next == '\n' || *text->next == '\t')) {
        text->next++;
    }
    if (text->next == text->end) {
        return '\0';
    }
    return *text->next;
}

static bool take(scanner *text, const char *token) {
    const size_t length = strlen(token);
    if (peek(text) == '\0' || (size_t)(text->end - text->next) < length ||
        memcmp(text->next, token, length) != 0) {
        return false;
    }
    text->next += length;
    return true;
}

static bool take_quoted(scanner *text, char word[WORD_SIZE]) {
    const char quote = peek(text);
    if (quote != '\'' && quote != '"') {
        return false;
    }
    const char *start = text->next + 1;
    const char *close = memchr(start, quote, (size_t)(text->end - start));
    if (close == NULL || close - start >= WORD_SIZE) {
        return false;
    }
    memcpy(word, start, (size_t)(close - start));
    word[close - start] = '\0';
    text->next = close + 1;
    return true;
}

// Saturates at SIZE_MAX.
static bool take_size(scanner *text, size_t *size) {
    if (peek(text) < '0' || peek(text) > '9') {
        return false;
    }
    for (*size = 0; text->next < text->end && *text->next >= '0' && *text->next <= '9'; text->next++) {
        *size = *size >= SIZE_MAX / 10 ? SIZE_MAX : *size * 10 + (size_t)(*text->next - '0');
    }
    take(text, "L"); // Python 2
    return true;
}

static bool take_shape(scanner *text, gfold_npy_header *header) {
    header->rank = 0;
    header->count = 1;
    if (!take(text, "(")) {
        return false;
    }
    while (!take(text, ")")) {
        if (header->rank == GFOLD_NPY_MAX_RANK || !take_size(text, &header->shape[header->rank])) {
            return false;
        }
        header->count = gfold_product(header->count, header->shape[header->rank++]);
        take(text, ",");
    }
    return true;
}

static void interpret_type(const char *type, gfold_npy_header *header) {
    static const struct {
        char letter;
        gfold_npy_kind kind;
        size_t narrowest, widest;
    } numbers[] = {{'f', GFOLD_NPY_FLOAT, 2, sizeof(long double) == 16 ? 16 : 8},
                   {'c', GFOLD_NPY_COMPLEX, 8, sizeof(long double) == 16 ? 32 : 16},
                   {'i', GFOLD_NPY_INT, 1, 8},
                   {'u', GFOLD_NPY_UNSIGNED, 1, 8},
                   {'b', GFOLD_NPY_BOOL, 1, 1}};
    header->kind = GFOLD_NPY_OTHER;
    header->big_endian = type[0] == '>';
    const size_t length = strlen(type);
    size_t width = 0;
    if (length < 3 || strchr("<>|", type[0]) == NULL ||
        !take_size(&(scanner){type + 2, type + length}, &width)) {
        return;
    }
    if (type[1] == 'U' && width <= GFOLD_NPY_MAX_TEXT) {
        header->kind = GFOLD_NPY_TEXT;
        header->width = 4 * width;
    }
    for (size_t i = 0; i < GFOLD_COUNT_OF(numbers); i++) {
        if (type[1] == numbers[i].letter && width >= numbers[i].narrowest && width <= numbers[i].widest &&
            (width & (width - 1)) == 0) {
            header->kind = numbers[i].kind;
            header->width = width;
        }
    }
}

gfold_status gfold_npy_parse_header(const char *text, size_t length, gfold_npy_header *header) {
    scanner rest = {text, text + length};
    *header = (gfold_npy_header){.kind = GFOLD_NPY_OTHER};
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    bool valid = take(&rest, "{");
    while (valid && !take(&rest, "}")) {
        char word[WORD_SIZE] = "";
        valid = take_quoted(&rest, word) && take(&rest, ":");
        if (valid && strcmp(word, "descr") == 0) {
            if (peek(&rest) == '[') {
                *header = (gfold_npy_header){.kind = GFOLD_NPY_OTHER}; // a record
                return GFOLD_OK;
            }
            valid = has_type = take_quoted(&rest, word);
            interpret_type(word, header);
        } else if (valid && strcmp(word, "fortran_order") == 0) {
            header->fortran_order = take(&rest, "True");
            valid = has_order = header->fortran_order || take(&rest, "False");
        } else {
            valid = has_shape = valid && strcmp(word, "shape") == 0 && take_shape(&rest, header);
        }
        take(&rest, ",");
    }
    if (!valid || !has_type || !has_order || !has_shape) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "its header is damaged or has more than %d dimensions; save it again with NumPy",
                          GFOLD_NPY_MAX_RANK);
    }
    const size_t bytes = gfold_product(header->count, GFOLD_MAX(header->width, 1));
    if (bytes == SIZE_MAX || bytes > GFOLD_NPY_MAX_BYTES) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "it unpacks to more than the limit of %d GiB; split the file",
                          (int)(GFOLD_NPY_MAX_BYTES >> 30U));
    }
    return GFOLD_OK;
}

static gfold_npy_kind kind_of(gfold_element_type type) {
    static const gfold_npy_kind kinds[] = {
        [GFOLD_FLOAT64] = GFOLD_NPY_FLOAT,      [GFOLD_FLOAT32] = GFOLD_NPY_FLOAT,
        [GFOLD_COMPLEX128] = GFOLD_NPY_COMPLEX, [GFOLD_COMPLEX64] = GFOLD_NPY_COMPLEX,
        [GFOLD_INT8] = GFOLD_NPY_INT,           [GFOLD_INT16] = GFOLD_NPY_INT,
        [GFOLD_INT32] = GFOLD_NPY_INT,          [GFOLD_INT64] = GFOLD_NPY_INT,
        [GFOLD_UINT8] = GFOLD_NPY_UNSIGNED,     [GFOLD_UINT16] = GFOLD_NPY_UNSIGNED,
        [GFOLD_UINT32] = GFOLD_NPY_UNSIGNED,    [GFOLD_UINT64] = GFOLD_NPY_UNSIGNED,
        [GFOLD_BOOL] = GFOLD_NPY_BOOL,          [GFOLD_TEXT] = GFOLD_NPY_TEXT};
    return kinds[type];
}

bool gfold_npy_element_type(const gfold_npy_header *header, gfold_element_type *type) {
    for (*type = GFOLD_FLOAT64; *type < GFOLD_TEXT; ++*type) {
        if (kind_of(*type) == header->kind && gfold_element_bytes(*type) == header->width) {
            return true;
        }
    }
    if (header->kind != GFOLD_NPY_TEXT) {
        *type = header->kind == GFOLD_NPY_COMPLEX ? GFOLD_COMPLEX128 : GFOLD_FLOAT64;
    }
    return false;
}

gfold_npy_header gfold_npy_header_of(const gfold_array *array) {
    gfold_npy_header header = {.kind = gfold_array_is_text(array) ? GFOLD_NPY_TEXT : kind_of(array->type),
                               .width = gfold_element_bytes(array->type),
                               .rank = (size_t)array->rank,
                               .count = gfold_array_count(array)};
    memcpy(header.shape, array->shape, header.rank * sizeof *header.shape);
    return header;
}
