// Arrays as a host gives them, for one test at a time.
#ifndef GFOLD_TESTS_ARRAYS_HOST_H
#define GFOLD_TESTS_ARRAYS_HOST_H

#include "support/support.h"
#include <gridfold/io.h>

enum {
    MOST_HELD = 64
};

static struct {
    gfold_arrays *sets[MOST_HELD];
    gfold_memory_file *files[MOST_HELD];
    size_t set_count, file_count;
} held;

#define ARRAY(...) (&(gfold_array){.size = sizeof(gfold_array), __VA_ARGS__})
#define COLUMN(kind, values, rows) ARRAY(.data = (values), .type = (kind), .rank = 1, .shape = {rows})
#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

// An empty set, or that of the file at `path`.
static inline gfold_arrays *new_set(const char *path) {
    assert_true(held.set_count < MOST_HELD);
    gfold_arrays **set = &held.sets[held.set_count++];
    assert_ok(path != NULL ? gfold_arrays_read(path, set) : gfold_arrays_create(set));
    return *set;
}

static inline gfold_memory_file *new_file(const gfold_arrays *contents) {
    assert_true(held.file_count < MOST_HELD);
    assert_ok(gfold_memory_file_create("data", contents, &held.files[held.file_count]));
    return held.files[held.file_count++];
}

static inline const char *path_of(const gfold_arrays *contents) {
    return gfold_memory_file_path(new_file(contents));
}

static inline const char *path_of_one(const char *name, const gfold_array *array) {
    gfold_arrays *set = new_set(NULL);
    assert_ok(gfold_arrays_add(set, name, array));
    return path_of(set);
}

static inline const char *path_of_bytes(const void *bytes, size_t count) {
    const char *path = path_of(NULL);
    gfold_draft *draft = NULL;
    FILE *stream = NULL;
    assert_ok(gfold_draft_create(path, &draft));
    assert_ok(gfold_draft_stream(draft, &stream));
    assert_int_equal(fwrite(bytes, 1, count, stream), count);
    assert_ok(gfold_draft_commit(draft));
    gfold_draft_destroy(draft);
    return path;
}

static inline const char *file_bytes(const char *path, size_t *count) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fseek(file, 0, SEEK_END);
    *count = (size_t)ftell(file);
    rewind(file);
    char *bytes = test_array(*count + 1, 1);
    assert_int_equal(fread(bytes, 1, *count, file), *count);
    fclose(file);
    return bytes;
}

static inline const char *copy_to_memory(const char *path) {
    size_t count = 0;
    const char *bytes = file_bytes(path, &count);
    return path_of_bytes(bytes, count);
}

static inline uint64_t hash_of(const char *path) {
    uint64_t hash = 0;
    assert_ok(gfold_file_hash(path, &hash));
    return hash;
}

static inline int release_held(void **state) {
    (void)state;
    while (held.file_count > 0) {
        gfold_memory_file_destroy(held.files[--held.file_count]);
    }
    while (held.set_count > 0) {
        gfold_arrays_destroy(held.sets[--held.set_count]);
    }
    return 0;
}

#define HOST_TEST(test) cmocka_unit_test_teardown(test, release_held)

#endif
