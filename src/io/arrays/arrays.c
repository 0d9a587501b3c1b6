#include "io/arrays/arrays.h"

#include "core/hash.h"
#include "core/references.h"
#include "core/sized.h"
#include "io/files/input.h"
#include "io/files/memory_file.h"
#include "io/tables/names.h"

// Each is allocated by itself, so that adding more moves nothing that was lent.
typedef struct named_array {
    gfold_array array;
    char name[];
} named_array;

struct gfold_arrays {
    gfold_references references;
    gfold_names names;
    named_array **members; // one for each name
    size_t member_capacity;
    void **owned;
    size_t owned_count, owned_capacity;
};

gfold_status gfold_arrays_create(gfold_arrays **arrays) {
    GFOLD_REQUIRE(arrays != NULL);
    return GFOLD_NEW(*arrays, 1);
}

gfold_arrays *gfold_arrays_retain(const gfold_arrays *arrays) {
    gfold_arrays *shared = (gfold_arrays *)arrays;
    if (shared != NULL) {
        gfold_references_add(&shared->references);
    }
    return shared;
}

void gfold_arrays_destroy(gfold_arrays *arrays) {
    if (arrays == NULL || !gfold_references_drop(&arrays->references)) {
        return;
    }
    for (size_t i = 0; i < arrays->owned_count; i++) {
        free(arrays->owned[i]);
    }
    free(arrays->owned);
    free(arrays->members);
    gfold_names_clear(&arrays->names);
    free(arrays);
}

gfold_status gfold_arrays_allocate(gfold_arrays *arrays, size_t count, size_t width, void **memory) {
    GFOLD_CHECK(GFOLD_RESERVE(arrays->owned, arrays->owned_capacity, arrays->owned_count + 1));
    *memory = gfold_zeroed(count, width);
    if (*memory == NULL) {
        return gfold_no_memory(count, width);
    }
    arrays->owned[arrays->owned_count++] = *memory;
    return GFOLD_OK;
}

gfold_status gfold_arrays_keep_text(gfold_arrays *arrays, const char *text, const char **copy) {
    const size_t bytes = strlen(text) + 1;
    void *memory = NULL;
    GFOLD_CHECK(gfold_arrays_allocate(arrays, bytes, 1, &memory));
    *copy = memcpy(memory, text, bytes);
    return GFOLD_OK;
}

static gfold_status check_member(const gfold_arrays *arrays, const char *name, gfold_array *array) {
    if (!gfold_is_utf8(name)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "array %zu: its name is not UTF-8; convert it",
                          arrays->names.count + 1);
    }
    const gfold_status status = gfold_array_check(array);
    if (status == GFOLD_OK) {
        return status;
    }
    return *name != '\0' ? GFOLD_FAIL(status, "array '%s': %s", name, gfold_last_error())
                         : GFOLD_FAIL(status, "array %zu: %s", arrays->names.count + 1, gfold_last_error());
}

static gfold_status append(gfold_arrays *arrays, const char *name, gfold_array array) {
    const size_t index = arrays->names.count;
    const size_t bytes = strlen(name) + 1;
    void *memory = NULL;
    GFOLD_CHECK(check_member(arrays, name, &array));
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers
    GFOLD_CHECK(GFOLD_RESERVE(arrays->members, arrays->member_capacity, index + 1));
    GFOLD_CHECK(gfold_arrays_allocate(arrays, sizeof(named_array) + bytes, 1, &memory));
    named_array *member = arrays->members[index] = memory;
    member->array = array;
    member->array.size = GFOLD_FIRST_SIZE(gfold_array);
    memcpy(member->name, name, bytes);
    return gfold_names_add(&arrays->names, name);
}

gfold_status gfold_arrays_add(gfold_arrays *arrays, const char *name, const gfold_array *array) {
    GFOLD_REQUIRE(arrays != NULL);
    GFOLD_ADOPT(gfold_array, array);
    if (name != NULL && *name != '\0' && gfold_arrays_find(arrays, name) != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "two arrays are named '%s'; rename one", name);
    }
    return append(arrays, name != NULL ? name : "", *array);
}

gfold_status gfold_arrays_add_read(gfold_arrays *arrays, const char *path, const char *name,
                                   gfold_array array) {
    const gfold_status status = append(arrays, name, array);
    return status == GFOLD_ERROR_ARGUMENT ? GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, %s", path, gfold_last_error())
                                          : status;
}

size_t gfold_arrays_count(const gfold_arrays *arrays) {
    return arrays != NULL ? arrays->names.count : 0;
}

const char *gfold_arrays_name(const gfold_arrays *arrays, size_t index) {
    return index < gfold_arrays_count(arrays) ? arrays->members[index]->name : NULL;
}

const gfold_array *gfold_arrays_get(const gfold_arrays *arrays, size_t index) {
    return index < gfold_arrays_count(arrays) ? &arrays->members[index]->array : NULL;
}

const gfold_array *gfold_arrays_find(const gfold_arrays *arrays, const char *name) {
    return arrays != NULL && name != NULL ? gfold_arrays_get(arrays, gfold_names_find(&arrays->names, name))
                                          : NULL;
}

uint64_t gfold_arrays_hash(uint64_t hash, const gfold_arrays *arrays) {
    for (size_t i = 0; i < arrays->names.count; i++) {
        hash = gfold_array_hash(gfold_hash_text(hash, arrays->members[i]->name), &arrays->members[i]->array);
    }
    return gfold_hash_word(hash, arrays->names.count);
}

static gfold_status read_file(const char *path, gfold_arrays *arrays) {
    gfold_file_kind kind = GFOLD_FILE_TEXT;
    if (gfold_memory_contents(path) != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s was made of arrays, not written; use those arrays", path);
    }
    GFOLD_CHECK(gfold_file_find_kind(path, &kind));
    if (kind == GFOLD_FILE_FITS) {
        return gfold_fits_to_arrays(path, arrays);
    }
    return kind == GFOLD_FILE_ZIP ? gfold_npz_to_arrays(path, arrays) : gfold_csv_to_arrays(path, arrays);
}

gfold_status gfold_arrays_read(const char *path, gfold_arrays **arrays) {
    GFOLD_REQUIRE(arrays != NULL);
    *arrays = NULL;
    GFOLD_REQUIRE(path != NULL);
    GFOLD_CHECK(gfold_arrays_create(arrays));
    const gfold_status status = read_file(path, *arrays);
    if (status != GFOLD_OK) {
        gfold_arrays_destroy(*arrays);
        *arrays = NULL;
    }
    return status;
}
