#include "core/memory.h"
#include "io/arrays/array.h"
#include "io/files/memory_file.h"
#include "io/npz/npy_values.h"

#include <stdio.h>
#include <sys/stat.h>
#include <zip.h>

enum {
    BATCH = 4096,             // elements converted at a time
    BEST_DEFLATE_RATIO = 1032 // no deflated stream unpacks to more than this times its size
};

struct gfold_npz {
    zip_t *zip;
    const gfold_arrays *contents; // in place of `zip`
    char *path;
    uint64_t bytes;
};

struct gfold_npy {
    const gfold_npz *archive;
    char name[GFOLD_NPZ_NAME_SIZE];
    zip_file_t *file;
    const gfold_array *given; // in place of `file`
    gfold_npy_header header;
    size_t position;
    unsigned char *batch; // stored elements on their way to conversion
    unsigned char *whole; // all of an array in Fortran order
};

// NULL on failure.
static zip_t *open_on_disk(gfold_npz *archive, zip_error_t *error) {
    struct stat file;
    int code = 0;
    zip_t *zip = zip_open(archive->path, ZIP_RDONLY, &code);
    zip_error_init_with_code(error, code);
    archive->bytes = stat(archive->path, &file) == 0 ? (uint64_t)file.st_size : 0;
    return zip;
}

static zip_t *open_in_memory(gfold_npz *archive, const gfold_memory_file *memory, zip_error_t *error) {
    zip_error_init(error);
    zip_source_t *source = zip_source_buffer_create(memory->bytes, memory->count, 0, error);
    zip_t *zip = source != NULL ? zip_open_from_source(source, ZIP_RDONLY, error) : NULL;
    if (zip == NULL) {
        zip_source_free(source);
    }
    archive->bytes = memory->count;
    return zip;
}

static gfold_status open_zip(gfold_npz *archive) {
    const char *path = archive->path;
    const gfold_memory_file *memory = gfold_memory_find(path);
    struct stat file;
    if (memory != NULL) {
        GFOLD_CHECK(gfold_memory_check_written(memory));
    } else if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is a folder; name the file in it, such as model.npz", path);
    }
    gfold_status status = GFOLD_OK;
    zip_error_t error;
    archive->zip = memory != NULL ? open_in_memory(archive, memory, &error) : open_on_disk(archive, &error);
    if (archive->zip == NULL) {
        status = GFOLD_FAIL(zip_error_code_zip(&error) == ZIP_ER_MEMORY ? GFOLD_ERROR_HOST_MEMORY
                                                                        : GFOLD_ERROR_INPUT,
                            "%s cannot be read as an npz archive (%s); check that it is there and complete",
                            path, zip_error_strerror(&error));
    } else if (zip_get_num_entries(archive->zip, 0) > GFOLD_NPZ_MAX_MEMBERS) {
        status = GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s holds more than the limit of %d arrays; save fewer", path,
                            GFOLD_NPZ_MAX_MEMBERS);
    }
    zip_error_fini(&error);
    return status;
}

gfold_status gfold_npz_open(const char *path, gfold_npz **archive) {
    gfold_status status = GFOLD_OK;
    gfold_npz *opened = NULL;
    *archive = NULL;
    GFOLD_TRY(GFOLD_NEW(opened, 1));
    GFOLD_TRY(gfold_copy_text(path, &opened->path));
    opened->contents = gfold_memory_contents(path);
    GFOLD_TRY(opened->contents == NULL ? open_zip(opened) : GFOLD_OK);
    *archive = opened;
    opened = NULL;
done:
    gfold_npz_close(opened);
    return status;
}

void gfold_npz_close(gfold_npz *archive) {
    if (archive != NULL) {
        zip_discard(archive->zip);
        free(archive->path);
        free(archive);
    }
}

static zip_int64_t locate(const gfold_npz *archive, const char *name) {
    char member[GFOLD_NPZ_NAME_SIZE];
    snprintf(member, sizeof member, "%s.npy", name);
    return zip_name_locate(archive->zip, member, ZIP_FL_ENC_RAW);
}

bool gfold_npz_has(const gfold_npz *archive, const char *name) {
    return archive->contents != NULL ? gfold_arrays_find(archive->contents, name) != NULL
                                     : locate(archive, name) >= 0;
}

bool gfold_npz_name(const gfold_npz *archive, size_t index, char name[GFOLD_NPZ_NAME_SIZE]) {
    const char *member = zip_get_name(archive->zip, index, ZIP_FL_ENC_RAW);
    snprintf(name, GFOLD_NPZ_NAME_SIZE, "%s", member != NULL ? member : "");
    char *suffix = strrchr(name, '.');
    if (suffix != NULL && strcmp(suffix, ".npy") == 0) {
        *suffix = '\0';
    }
    return member != NULL;
}

// Puts the file and the array in front of a failure's message.
static gfold_status blame(const gfold_npy *array, gfold_status status) {
    if (status == GFOLD_OK) {
        return status;
    }
    return GFOLD_FAIL(status, "%s, array '%s': %s", array->archive->path, array->name, gfold_last_error());
}

static gfold_status unpacking_failed(zip_error_t *error) {
    return GFOLD_FAIL(zip_error_code_zip(error) == ZIP_ER_MEMORY ? GFOLD_ERROR_HOST_MEMORY
                                                                 : GFOLD_ERROR_INPUT,
                      "it cannot be unpacked (%s); copy or save the file again", zip_error_strerror(error));
}

static gfold_status unpack(gfold_npy *array, void *bytes, size_t count) {
    const zip_int64_t got = zip_fread(array->file, bytes, count);
    if (got < 0) {
        return unpacking_failed(zip_file_get_error(array->file));
    }
    if ((size_t)got < count) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "it ends early; copy or save the file again");
    }
    return GFOLD_OK;
}

static gfold_status read_header(gfold_npy *array) {
    unsigned char start[12] = {0};
    GFOLD_CHECK(unpack(array, start, 8));
    if (memcmp(start, "\x93NUMPY", 6) != 0 || start[6] < 1 || start[6] > 3) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "it is not a NumPy array of format 1 to 3; save it with NumPy");
    }
    GFOLD_CHECK(unpack(array, start + 8, start[6] == 1 ? 2 : 4));
    if (start[10] != 0 || start[11] != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "its header is longer than the limit of %d bytes",
                          GFOLD_NPY_MAX_HEADER);
    }
    const size_t length = start[8] | (size_t)start[9] << 8U;
    char *text = NULL;
    gfold_status status = GFOLD_OK;
    GFOLD_TRY(GFOLD_NEW(text, length));
    GFOLD_TRY(unpack(array, text, length));
    GFOLD_TRY(gfold_npy_parse_header(text, length, &array->header));
done:
    free(text);
    return status;
}

static gfold_status start_array(gfold_npy *array) {
    array->given = gfold_arrays_find(array->archive->contents, array->name);
    if (array->given != NULL) {
        array->header = gfold_npy_header_of(array->given);
        return GFOLD_OK;
    }
    zip_t *zip = array->archive->zip;
    const zip_uint64_t index = (zip_uint64_t)locate(array->archive, array->name);
    zip_stat_t member;
    if (zip_stat_index(zip, index, 0, &member) != 0 ||
        (array->file = zip_fopen_index(zip, index, 0)) == NULL) {
        return unpacking_failed(zip_get_error(zip));
    }
    GFOLD_CHECK(read_header(array));
    const gfold_npy_header *header = &array->header;
    if (header->kind == GFOLD_NPY_OTHER) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "it holds pickled objects, records or another type that is "
                                             "never read; save it as a plain array");
    }
    const size_t bytes = header->count * header->width;
    const uint64_t packed = GFOLD_MIN(member.comp_size, array->archive->bytes);
    const uint64_t most = member.comp_method == ZIP_CM_STORE ? packed : packed * BEST_DEFLATE_RATIO;
    if (bytes > member.size || GFOLD_MAX(bytes, header->count) > most) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "its shape needs %zu bytes, more than the file holds; copy or save the file again",
                          bytes);
    }
    if (header->fortran_order && header->rank > 1) {
        GFOLD_CHECK(GFOLD_NEW(array->whole, bytes));
        GFOLD_CHECK(unpack(array, array->whole, bytes));
    }
    return GFOLD_NEW(array->batch, header->width * (header->kind == GFOLD_NPY_TEXT ? 1 : BATCH));
}

gfold_status gfold_npy_open(gfold_npz *archive, const char *name, gfold_npy **array) {
    *array = NULL;
    if (!gfold_npz_has(archive, name)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has no array named '%s'", archive->path, name);
    }
    gfold_npy *opened = NULL;
    GFOLD_CHECK(GFOLD_NEW(opened, 1));
    opened->archive = archive;
    snprintf(opened->name, sizeof opened->name, "%s", name);
    const gfold_status status = blame(opened, start_array(opened));
    if (status != GFOLD_OK) {
        gfold_npy_close(opened);
        return status;
    }
    *array = opened;
    return GFOLD_OK;
}

void gfold_npy_close(gfold_npy *array) {
    if (array != NULL) {
        if (array->file != NULL) {
            zip_fclose(array->file);
        }
        free(array->batch);
        free(array->whole);
        free(array);
    }
}

const gfold_npy_header *gfold_npy_describe(const gfold_npy *array) {
    return &array->header;
}

// Where Fortran order keeps the element that C order numbers `index`.
static size_t fortran_position(const gfold_npy_header *header, size_t index) {
    size_t position = 0;
    for (size_t axis = header->rank; axis-- > 0; index /= header->shape[axis]) {
        position = position * header->shape[axis] + index % header->shape[axis];
    }
    return position;
}

static gfold_status check_left(const gfold_npy *array, size_t count) {
    return count <= array->header.count - array->position
               ? GFOLD_OK
               : blame(array, GFOLD_FAIL(GFOLD_ERROR_INPUT, "it has only %zu elements", array->header.count));
}

static gfold_status fill_batch(gfold_npy *array, size_t count) {
    const gfold_npy_header *header = &array->header;
    if (array->whole == NULL) {
        GFOLD_CHECK(unpack(array, array->batch, count * header->width));
    }
    for (size_t i = 0; array->whole != NULL && i < count; i++) {
        memcpy(array->batch + i * header->width,
               array->whole + fortran_position(header, array->position + i) * header->width, header->width);
    }
    array->position += count;
    // libzip compares checksums only when asked for more than there is.
    unsigned char beyond = 0;
    if (array->position == header->count && zip_fread(array->file, &beyond, 1) < 0) {
        return unpacking_failed(zip_file_get_error(array->file));
    }
    return GFOLD_OK;
}

static size_t values_per_element(const gfold_npy *array) {
    return array->header.kind == GFOLD_NPY_COMPLEX ? 2 : 1;
}

gfold_status gfold_npy_read_doubles(gfold_npy *array, size_t count, double *values) {
    if (array->header.kind == GFOLD_NPY_TEXT) {
        return blame(array, GFOLD_FAIL(GFOLD_ERROR_INPUT, "it holds text where numbers are expected"));
    }
    GFOLD_CHECK(check_left(array, count));
    if (array->given != NULL) {
        gfold_array_read_doubles(array->given, array->position, count, values);
        array->position += count;
        return GFOLD_OK;
    }
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t batch = GFOLD_MIN(count - first, BATCH);
        GFOLD_CHECK(blame(array, fill_batch(array, batch)));
        gfold_npy_decode(&array->header, array->batch, batch, values + first * values_per_element(array));
    }
    return GFOLD_OK;
}

gfold_status gfold_npy_read_stored(gfold_npy *array, void *elements) {
    const gfold_npy_header *header = &array->header;
    for (size_t first = 0; first < header->count; first += BATCH) {
        const size_t batch = GFOLD_MIN(header->count - first, BATCH);
        GFOLD_CHECK(blame(array, fill_batch(array, batch)));
        gfold_npy_order_bytes(header, array->batch, batch);
        memcpy((char *)elements + first * header->width, array->batch, batch * header->width);
    }
    return GFOLD_OK;
}

gfold_status gfold_npy_read_text(gfold_npy *array, char **text) {
    const gfold_npy_header *header = &array->header;
    *text = NULL;
    if (header->kind != GFOLD_NPY_TEXT) {
        return blame(array, GFOLD_FAIL(GFOLD_ERROR_INPUT, "it holds numbers where text is expected"));
    }
    GFOLD_CHECK(check_left(array, 1));
    if (array->given != NULL) {
        const char *given =
            gfold_array_text(array->given, gfold_array_element(array->given, array->position++));
        return gfold_copy_text(given != NULL ? given : "", text);
    }
    GFOLD_CHECK(blame(array, fill_batch(array, 1)));
    size_t bytes = 0;
    while (bytes < header->width && memcmp(array->batch + bytes, "\0\0\0", 4) != 0) {
        bytes += 4;
    }
    GFOLD_CHECK(GFOLD_NEW(*text, bytes + 1));
    const gfold_status status = gfold_npy_recode(header->big_endian ? "UTF-32BE" : "UTF-32LE", array->batch,
                                                 bytes, "UTF-8", *text, bytes);
    if (status != GFOLD_OK) {
        free(*text);
        *text = NULL;
    }
    return blame(array, status);
}

gfold_status gfold_npz_read_doubles(gfold_npz *archive, const char *name, size_t count, double *values) {
    gfold_status status = GFOLD_OK;
    gfold_npy *array = NULL;
    GFOLD_TRY(gfold_npy_open(archive, name, &array));
    if (array->header.count != count || values_per_element(array) != 1) {
        GFOLD_TRY(blame(array, GFOLD_FAIL(GFOLD_ERROR_INPUT, "it should hold %zu real numbers", count)));
    }
    GFOLD_TRY(gfold_npy_read_doubles(array, count, values));
done:
    gfold_npy_close(array);
    return status;
}

gfold_status gfold_npz_read_texts(gfold_npz *archive, const char *name, char ***texts, size_t *count) {
    gfold_status status = GFOLD_OK;
    gfold_npy *array = NULL;
    char **strings = NULL;
    size_t read = 0;
    *texts = NULL;
    *count = 0;
    GFOLD_TRY(gfold_npy_open(archive, name, &array));
    GFOLD_TRY(GFOLD_NEW(strings, array->header.count));
    for (; read < array->header.count; read++) {
        GFOLD_TRY(gfold_npy_read_text(array, &strings[read]));
    }
    *texts = strings;
    *count = read;
    strings = NULL;
done:
    gfold_npz_free_texts(strings, read);
    gfold_npy_close(array);
    return status;
}

void gfold_npz_free_texts(char **texts, size_t count) {
    for (size_t i = 0; texts != NULL && i < count; i++) {
        free(texts[i]);
    }
    free(texts);
}
