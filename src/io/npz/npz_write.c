#include "core/memory.h"
#include "io/files/memory_file.h"
#include "io/npz/npy_values.h"

#include <gridfold/file.h>
#include <zip.h>

enum {
    HEADER_SIZE = 320, // room for the highest rank
    ALIGNMENT = 64,
    FIRST_DOS_DATE = 33 // 1980-01-01, so that the bytes do not depend on the clock
};

// What must outlive a member until libzip writes it.
typedef struct staged_member {
    char header[HEADER_SIZE];
    unsigned char *text;
} staged_member;

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += ((unsigned char)*text & 0xc0U) != 0x80U;
    }
    return count;
}

// Pads the strings to one width, in UTF-32.
static gfold_status widen_texts(const char *const *texts, size_t count, size_t *width, unsigned char **wide) {
    size_t longest = 1;
    for (size_t i = 0; i < count; i++) {
        longest = GFOLD_MAX(longest, count_characters(texts[i]));
    }
    if (longest > GFOLD_NPY_MAX_TEXT) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "a string is longer than the limit of %d characters",
                          GFOLD_NPY_MAX_TEXT);
    }
    *width = 4 * longest;
    GFOLD_CHECK(GFOLD_NEW(*wide, gfold_product(count, *width)));
    for (size_t i = 0; i < count; i++) {
        GFOLD_CHECK(
            gfold_npy_recode("UTF-8", texts[i], strlen(texts[i]), "UTF-32LE", *wide + i * *width, *width));
    }
    return GFOLD_OK;
}

// Returns the header's length.
static size_t format_header(const gfold_npz_member *member, size_t width, char header[HEADER_SIZE]) {
    static const char magic[8] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
    const size_t preamble = sizeof magic + 2;
    const bool is_text = member->kind == GFOLD_NPY_TEXT;
    size_t end = preamble;
    end += (size_t)snprintf(header + end, HEADER_SIZE - end,
                            "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                            !is_text && gfold_host_is_big_endian() ? '>' : '<', "fciubU"[member->kind],
                            is_text ? width / 4 : width);
    for (size_t axis = 0; axis < member->rank; axis++) {
        end += (size_t)snprintf(header + end, HEADER_SIZE - end, "%zu,", member->shape[axis]);
    }
    end += (size_t)snprintf(header + end, HEADER_SIZE - end, "), }");
    const size_t length = gfold_round_up(end + 1, ALIGNMENT);
    memset(header + end, ' ', length - end);
    header[length - 1] = '\n';
    memcpy(header, magic, sizeof magic);
    header[sizeof magic] = (char)((length - preamble) & 0xffU);
    header[sizeof magic + 1] = (char)((length - preamble) >> 8U);
    return length;
}

static gfold_status writing_failed(zip_error_t *error) {
    return GFOLD_FAIL(zip_error_code_zip(error) == ZIP_ER_MEMORY ? GFOLD_ERROR_HOST_MEMORY
                                                                 : GFOLD_ERROR_SYSTEM,
                      "%s; check the folder's permissions and free space", zip_error_strerror(error));
}

static gfold_status add_member(zip_t *zip, const gfold_npz_member *member, staged_member *staged) {
    GFOLD_REQUIRE(member->rank <= GFOLD_NPY_MAX_RANK && member->kind != GFOLD_NPY_OTHER);
    size_t count = 1;
    for (size_t axis = 0; axis < member->rank; axis++) {
        count = gfold_product(count, member->shape[axis]);
    }
    size_t width = member->width;
    const void *values = member->values;
    if (member->kind == GFOLD_NPY_TEXT) {
        GFOLD_CHECK(widen_texts(member->values, count, &width, &staged->text));
        values = staged->text;
    }
    const zip_buffer_fragment_t parts[] = {
        {(zip_uint8_t *)staged->header, format_header(member, width, staged->header)},
        {(zip_uint8_t *)values, gfold_product(count, width)}};
    char name[256];
    snprintf(name, sizeof name, "%s.npy", member->name);
    zip_source_t *source = zip_source_buffer_fragment(zip, parts, count > 0 ? 2 : 1, 0);
    const zip_int64_t index = source == NULL ? -1 : zip_file_add(zip, name, source, ZIP_FL_ENC_UTF_8);
    if (index < 0) {
        zip_source_free(source);
    }
    if (index < 0 || zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(zip, (zip_uint64_t)index, 0, FIRST_DOS_DATE, 0) != 0) {
        return writing_failed(zip_get_error(zip));
    }
    return GFOLD_OK;
}

// Takes `zip`, which is NULL if `error` kept it from opening.
static gfold_status write_archive(zip_t *zip, zip_error_t *error, const gfold_npz_member *members,
                                  size_t count) {
    gfold_status status = GFOLD_OK;
    staged_member *staged = NULL;
    GFOLD_TRY(zip != NULL ? GFOLD_NEW(staged, count) : writing_failed(error));
    for (size_t i = 0; i < count; i++) {
        GFOLD_TRY(add_member(zip, &members[i], &staged[i]));
    }
    GFOLD_TRY(zip_close(zip) == 0 ? GFOLD_OK : writing_failed(zip_get_error(zip)));
    zip = NULL;
done:
    zip_discard(zip);
    for (size_t i = 0; staged != NULL && i < count; i++) {
        free(staged[i].text);
    }
    free(staged);
    return status;
}

static gfold_status name_file(const char *path, gfold_status status) {
    return status == GFOLD_OK ? status : GFOLD_FAIL(status, "cannot write %s: %s", path, gfold_last_error());
}

static gfold_status write_to_disk(const char *path, const gfold_npz_member *members, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_draft *draft = NULL;
    GFOLD_CHECK(gfold_draft_create(path, &draft));
    int code = 0;
    zip_t *zip = zip_open(gfold_draft_path(draft), ZIP_CREATE | ZIP_EXCL, &code);
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    GFOLD_TRY(name_file(path, write_archive(zip, &error, members, count)));
    status = gfold_draft_commit(draft);
done:
    zip_error_fini(&error);
    gfold_draft_destroy(draft);
    return status;
}

static gfold_status store_buffer(const char *path, zip_source_t *buffer) {
    zip_stat_t written;
    if (zip_source_stat(buffer, &written) != 0 || zip_source_open(buffer) != 0) {
        return name_file(path, writing_failed(zip_source_error(buffer)));
    }
    char *bytes = gfold_zeroed(written.size, 1);
    const bool copied =
        bytes != NULL && zip_source_read(buffer, bytes, written.size) == (zip_int64_t)written.size;
    zip_source_close(buffer);
    if (!copied) {
        free(bytes);
        return gfold_no_memory(written.size, 1);
    }
    return gfold_memory_store(path, bytes, written.size);
}

static gfold_status write_to_memory(const char *path, const gfold_npz_member *members, size_t count) {
    gfold_status status = GFOLD_OK;
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *buffer = zip_source_buffer_create(NULL, 0, 0, &error);
    zip_t *zip = buffer != NULL ? zip_open_from_source(buffer, ZIP_TRUNCATE, &error) : NULL;
    if (zip != NULL) {
        zip_source_keep(buffer); // closing the archive would free it
    }
    GFOLD_TRY(name_file(path, write_archive(zip, &error, members, count)));
    status = store_buffer(path, buffer);
done:
    zip_source_free(buffer);
    zip_error_fini(&error);
    return status;
}

gfold_status gfold_npz_write(const char *path, const gfold_npz_member *members, size_t count) {
    GFOLD_REQUIRE(path != NULL && count > 0);
    return gfold_memory_find(path) != NULL ? write_to_memory(path, members, count)
                                           : write_to_disk(path, members, count);
}
