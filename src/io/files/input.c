#include "io/files/input.h"

#include "core/hash.h"
#include "core/memory.h"
#include "io/arrays/arrays.h"
#include "io/files/memory_file.h"

#include <dirent.h>
#include <errno.h>
#include <gridfold/file.h>
#include <sys/stat.h>

enum {
    HASH_BLOCK = 1 << 20,
    PATH_BYTES = 4096
};

// NULL on failure, with errno set.
static FILE *open_stream(const char *path, const gfold_memory_file *memory) {
    if (memory == NULL) {
        return fopen(path, "rb");
    }
    // Not every C library opens a block of no bytes, but a stream for update starts empty.
    return memory->count > 0 ? fmemopen(memory->bytes, memory->count, "rb") : fmemopen(NULL, 1, "w+");
}

gfold_status gfold_file_open(const char *path, FILE **stream) {
    const gfold_memory_file *memory = gfold_memory_find(path);
    *stream = NULL;
    GFOLD_CHECK(memory != NULL ? gfold_memory_check_written(memory) : GFOLD_OK);
    *stream = open_stream(path, memory);
    return *stream != NULL ? GFOLD_OK
                           : GFOLD_FAIL(memory != NULL ? GFOLD_ERROR_HOST_MEMORY : GFOLD_ERROR_INPUT,
                                        "cannot open %s: %s", path, strerror(errno));
}

gfold_status gfold_file_find_kind(const char *path, gfold_file_kind *kind) {
    FILE *file = NULL;
    GFOLD_CHECK(gfold_file_open(path, &file));
    char start[10] = "";
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    if (strncmp(start, "\x1f\x8b", 2) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is compressed; unpack it with gunzip", path);
    }
    *kind = strcmp(start, "SIMPLE  =") == 0 ? GFOLD_FILE_FITS : GFOLD_FILE_TEXT;
    if (strncmp(start, "PK\3\4", 4) == 0 || strncmp(start, "PK\5\6", 4) == 0) {
        *kind = GFOLD_FILE_ZIP;
    }
    return GFOLD_OK;
}

bool gfold_is_casa_table(const char *path) {
    char description[PATH_BYTES];
    struct stat found;
    snprintf(description, sizeof description, "%s/table.dat", path);
    return stat(description, &found) == 0;
}

// Not the lock, which every reader but ours writes to, nor what file managers leave.
static int holds_contents(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "table.lock") != 0;
}

static int by_bytes(const struct dirent **first, const struct dirent **second) {
    return strcmp((*first)->d_name, (*second)->d_name);
}

// NOLINTNEXTLINE(misc-no-recursion): the system ends a circle of links
static gfold_status hash_folder(const char *path, uint64_t *hash) {
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, holds_contents, by_bytes);
    gfold_status status = count >= 0 ? GFOLD_OK
                                     : GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s; check the path",
                                                  path, strerror(errno));
    for (int index = 0; index < count; index++) {
        char inner[PATH_BYTES];
        struct stat found;
        snprintf(inner, sizeof inner, "%s/%s", path, entries[index]->d_name);
        *hash = gfold_hash_text(*hash, entries[index]->d_name);
        if (status == GFOLD_OK && stat(inner, &found) == 0) {
            status = S_ISDIR(found.st_mode)   ? hash_folder(inner, hash)
                     : S_ISREG(found.st_mode) ? gfold_file_hash(inner, hash)
                                              : GFOLD_OK;
        }
        free(entries[index]);
    }
    free((void *)entries);
    return status;
}

// NOLINTNEXTLINE(misc-no-recursion)
gfold_status gfold_file_hash(const char *path, uint64_t *hash) {
    GFOLD_REQUIRE(path != NULL && hash != NULL);
    if (gfold_is_casa_table(path)) {
        return hash_folder(path, hash);
    }
    const gfold_memory_file *memory = gfold_memory_find(path);
    if (memory != NULL && memory->contents != NULL) {
        *hash = gfold_arrays_hash(*hash, memory->contents);
        return GFOLD_OK;
    }
    GFOLD_CHECK(memory != NULL ? gfold_memory_check_written(memory) : GFOLD_OK);
    char *block = NULL;
    GFOLD_CHECK(GFOLD_NEW(block, HASH_BLOCK));
    FILE *file = open_stream(path, memory);
    for (size_t bytes = HASH_BLOCK; file != NULL && bytes == HASH_BLOCK;) {
        bytes = fread(block, 1, HASH_BLOCK, file);
        *hash = gfold_hash(*hash, block, bytes);
    }
    const gfold_status status =
        file != NULL && !ferror(file)
            ? GFOLD_OK
            : GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s; check the path", path, strerror(errno));
    if (file != NULL) {
        fclose(file);
    }
    free(block);
    return status;
}
