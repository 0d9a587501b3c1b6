#include "io/files/memory_file.h"

#include "core/memory.h"

#include <pthread.h>
#include <stdio.h>

enum {
    FOLDER_BYTES = 40 // "<memory 18446744073709551615>/"
};

static const char PREFIX[] = "<memory ";

static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static gfold_memory_file *files;
static unsigned long long files_made; // so that no path is used twice

static void lock_files(void) {
    pthread_mutex_lock(&files_lock);
}

static void unlock_files(void) {
    pthread_mutex_unlock(&files_lock);
}

// A child that was forked while another thread held the lock would wait for ever.
static void hold_lock_while_forking(void) {
    pthread_atfork(lock_files, unlock_files, unlock_files);
}

// The link to the file of that path, or the one that ends the list. The caller holds the lock.
static gfold_memory_file **find_link(const char *path) {
    gfold_memory_file **link = &files;
    while (*link != NULL && strcmp((*link)->path, path) != 0) {
        link = &(*link)->next;
    }
    return link;
}

gfold_status gfold_memory_file_create(const char *name, const gfold_arrays *contents,
                                      gfold_memory_file **file) {
    GFOLD_REQUIRE(file != NULL);
    *file = NULL;
    GFOLD_REQUIRE(name != NULL);
    const size_t bytes = strlen(name) + FOLDER_BYTES;
    gfold_memory_file *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    const gfold_status status = GFOLD_NEW(made->path, bytes);
    if (status != GFOLD_OK) {
        free(made);
        return status;
    }
    made->contents = contents;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hold_lock_while_forking);
    pthread_mutex_lock(&files_lock);
    snprintf(made->path, bytes, "%s%llu>/%s", PREFIX, ++files_made, name);
    made->next = files;
    files = made;
    pthread_mutex_unlock(&files_lock);
    *file = made;
    return GFOLD_OK;
}

void gfold_memory_file_destroy(gfold_memory_file *file) {
    if (file == NULL) {
        return;
    }
    pthread_mutex_lock(&files_lock);
    *find_link(file->path) = file->next;
    pthread_mutex_unlock(&files_lock);
    free(file->bytes);
    free(file->path);
    free(file);
}

const char *gfold_memory_file_path(const gfold_memory_file *file) {
    return file != NULL ? file->path : NULL;
}

const void *gfold_memory_file_bytes(const gfold_memory_file *file, size_t *count) {
    if (count != NULL) {
        *count = file != NULL ? file->count : 0;
    }
    return file != NULL ? file->bytes : NULL;
}

gfold_memory_file *gfold_memory_find(const char *path) {
    if (strncmp(path, PREFIX, strlen(PREFIX)) != 0) {
        return NULL;
    }
    pthread_mutex_lock(&files_lock);
    gfold_memory_file *file = *find_link(path);
    pthread_mutex_unlock(&files_lock);
    return file;
}

const gfold_arrays *gfold_memory_contents(const char *path) {
    const gfold_memory_file *file = gfold_memory_find(path);
    return file != NULL ? file->contents : NULL;
}

gfold_status gfold_memory_check_written(const gfold_memory_file *file) {
    return file->bytes != NULL
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT, "nothing has been written to %s; write it before reading it",
                            file->path);
}

gfold_status gfold_memory_store(const char *path, void *bytes, size_t count) {
    gfold_memory_file *file = gfold_memory_find(path);
    if (file == NULL || file->contents != NULL) {
        free(bytes);
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "cannot write %s: %s", path,
                          file == NULL ? "it has been destroyed; keep it until it is written"
                                       : "it is made of arrays; write to a memory file without contents");
    }
    free(file->bytes);
    file->bytes = bytes;
    file->count = count;
    return GFOLD_OK;
}
