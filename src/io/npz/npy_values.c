#include "io/npz/npy_values.h"

#include <iconv.h>
#include <math.h>
#include <string.h>

bool gfold_host_is_big_endian(void) {
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 0;
}

static void reverse_each(unsigned char *bytes, size_t count, size_t width) {
    for (unsigned char *element = bytes; element < bytes + count * width; element += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            const unsigned char kept = element[low];
            element[low] = element[high];
            element[high] = kept;
        }
    }
}

void gfold_npy_order_bytes(const gfold_npy_header *header, unsigned char *stored, size_t count) {
    const size_t parts = header->kind == GFOLD_NPY_COMPLEX ? 2 : 1;
    if (header->big_endian != gfold_host_is_big_endian()) {
        reverse_each(stored, count * parts, header->width / parts);
    }
}

static double widen_half(uint16_t bits) {
    const int exponent = (int)(bits >> 10U & 31U);
    const double fraction = bits & 1023U;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) {
        size = fraction == 0 ? INFINITY : NAN;
    }
    return bits >> 15U ? -size : size;
}

#define CONVERT(type, widen)                                                                                 \
    for (size_t i = 0; i < count; i++) {                                                                     \
        type number;                                                                                         \
        memcpy(&number, stored + i * sizeof number, sizeof number);                                          \
        values[i] = widen(number);                                                                           \
    }

static void decode_floats(const unsigned char *stored, size_t count, size_t width, double *values) {
    if (width == 2) {
        CONVERT(uint16_t, widen_half)
    } else if (width == sizeof(float)) {
        CONVERT(float, (double))
    } else if (width == sizeof(double)) {
        memcpy(values, stored, count * width);
    } else {
        CONVERT(long double, (double))
    }
}

static void decode_integers(const unsigned char *stored, size_t count, const gfold_npy_header *header,
                            double *values) {
    const size_t width = header->width;
    for (size_t i = 0; i < count; i++, stored += width) {
        const bool negative =
            header->kind == GFOLD_NPY_INT && stored[header->big_endian ? 0 : width - 1] > 127;
        uint64_t bits = negative ? UINT64_MAX : 0;
        for (size_t byte = 0; byte < width; byte++) {
            bits = bits << 8U | stored[header->big_endian ? byte : width - 1 - byte];
        }
        values[i] = negative ? -(double)(~bits + 1) : (double)bits;
    }
}

void gfold_npy_decode(const gfold_npy_header *header, unsigned char *stored, size_t count, double *values) {
    if (header->kind != GFOLD_NPY_FLOAT && header->kind != GFOLD_NPY_COMPLEX) {
        decode_integers(stored, count, header, values);
        return;
    }
    const size_t parts = header->kind == GFOLD_NPY_COMPLEX ? 2 : 1;
    gfold_npy_order_bytes(header, stored, count);
    decode_floats(stored, count * parts, header->width / parts, values);
}

gfold_status gfold_npy_recode(const char *from, const void *text, size_t bytes, const char *to, void *buffer,
                              size_t capacity) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) {
        return GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "the C library cannot convert %s to %s", from, to);
    }
    char *source = (char *)text;
    char *destination = buffer;
    const size_t converted = iconv(converter, &source, &bytes, &destination, &capacity);
    iconv_close(converter);
    return converted == (size_t)-1 ? GFOLD_FAIL(GFOLD_ERROR_INPUT, "a string is not valid %s", from)
                                   : GFOLD_OK;
}
