// NumPy's npz archives: a zip file with one .npy array per member.
#ifndef GFOLD_IO_NPZ_NPZ_H
#define GFOLD_IO_NPZ_NPZ_H

#include <gridfold/arrays.h>

enum {
    GFOLD_NPY_MAX_RANK = 8,
    GFOLD_NPY_MAX_HEADER = 65535, // bytes
    GFOLD_NPY_MAX_TEXT = 1 << 16, // characters in one string
    GFOLD_NPZ_MAX_MEMBERS = 10000,
    GFOLD_NPZ_NAME_SIZE = 256
};
// The unpacked size of one array. One that claims more than its packed bytes can hold is refused too.
#define GFOLD_NPY_MAX_BYTES ((uint64_t)1 << 38)

typedef enum gfold_npy_kind {
    GFOLD_NPY_FLOAT,    // 2, 4, 8 or 16 bytes when read
    GFOLD_NPY_COMPLEX,  // a pair of floats
    GFOLD_NPY_INT,      // 1, 2, 4 or 8 bytes
    GFOLD_NPY_UNSIGNED, // the same
    GFOLD_NPY_BOOL,
    GFOLD_NPY_TEXT, // NumPy's unicode strings
    GFOLD_NPY_OTHER // pickled objects, records, dates: never read
} gfold_npy_kind;

typedef struct gfold_npy_header {
    gfold_npy_kind kind;
    size_t width; // bytes per element
    bool big_endian, fortran_order;
    size_t rank, shape[GFOLD_NPY_MAX_RANK];
    size_t count; // of elements; 1 for a scalar
} gfold_npy_header;

// Parses the dictionary that describes an array. `text` need not be terminated.
gfold_status gfold_npy_parse_header(const char *text, size_t length, gfold_npy_header *header);

// Whether a gfold_element_type stores its elements alike. If none does, `type` is the one that holds them.
bool gfold_npy_element_type(const gfold_npy_header *header, gfold_element_type *type);
// The header that an array would be saved with, but for the width of a text. A factor is its levels' texts.
gfold_npy_header gfold_npy_header_of(const gfold_array *array);

// Reading. A memory file's arrays serve as members. Names are NumPy's, without ".npy". Members that are not
// asked for are not unpacked, and every message names the file and the array.

typedef struct gfold_npz gfold_npz;
typedef struct gfold_npy gfold_npy;

gfold_status gfold_npz_open(const char *path, gfold_npz **archive);
// Close its arrays first.
void gfold_npz_close(gfold_npz *archive);
bool gfold_npz_has(const gfold_npz *archive, const char *name);
// Of a stored archive's members, in order; false past the last.
bool gfold_npz_name(const gfold_npz *archive, size_t index, char name[GFOLD_NPZ_NAME_SIZE]);

// Several arrays may be open at once. Fails for one that is absent or of kind GFOLD_NPY_OTHER.
gfold_status gfold_npy_open(gfold_npz *archive, const char *name, gfold_npy **array);
void gfold_npy_close(gfold_npy *array);
const gfold_npy_header *gfold_npy_describe(const gfold_npy *array);

// The next `count` numbers, converted, in C order however they are stored; a complex element gives two
// values. Memory stays constant, except that an array in Fortran order is held whole. The checksum is
// verified with the last element.
gfold_status gfold_npy_read_doubles(gfold_npy *array, size_t count, double *values);
// The next string, in UTF-8. The caller frees it.
gfold_status gfold_npy_read_text(gfold_npy *array, char **text);
// All the numbers of a stored array, in C order and the host's byte order but otherwise as they are.
gfold_status gfold_npy_read_stored(gfold_npy *array, void *elements);

// A whole array of exactly `count` real numbers, in any shape.
gfold_status gfold_npz_read_doubles(gfold_npz *archive, const char *name, size_t count, double *values);
// A whole array of strings. Free it with gfold_npz_free_texts.
gfold_status gfold_npz_read_texts(gfold_npz *archive, const char *name, char ***texts, size_t *count);
void gfold_npz_free_texts(char **texts, size_t count);

// Writing.

typedef struct gfold_npz_member {
    const char *name;
    gfold_npy_kind kind;
    size_t width;                           // sizeof one element of `values`; unused for text
    size_t rank, shape[GFOLD_NPY_MAX_RANK]; // rank 0 is a scalar
    const void *values;                     // in C order; for text, an array of pointers to UTF-8 strings
} gfold_npz_member;

// Writes the archive whole or not at all, straight from the caller's arrays. The same members give the same
// bytes, and NumPy opens them without pickle.
gfold_status gfold_npz_write(const char *path, const gfold_npz_member *members, size_t count);

#endif
