// The elements of .npy arrays, to and from the host's types.
#ifndef GFOLD_IO_NPZ_NPY_VALUES_H
#define GFOLD_IO_NPZ_NPY_VALUES_H

#include "io/npz/npz.h"

bool gfold_host_is_big_endian(void);

// Puts `count` stored numbers into the host's byte order.
void gfold_npy_order_bytes(const gfold_npy_header *header, unsigned char *stored, size_t count);

// Converts `count` stored elements, which it may overwrite; a complex one gives two values.
void gfold_npy_decode(const gfold_npy_header *header, unsigned char *stored, size_t count, double *values);

// Converts text between encodings into a buffer that is large enough. GFOLD_ERROR_INPUT if it is invalid.
gfold_status gfold_npy_recode(const char *from, const void *text, size_t bytes, const char *to, void *buffer,
                              size_t capacity);

#endif
