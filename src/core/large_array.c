// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for madvise.
#define _DEFAULT_SOURCE
#include "core/large_array.h"

#include "core/memory.h"
#include <stdio.h>

#ifdef __linux__
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

static size_t most_in_memory = (size_t)256 << 20U;

size_t gfold_large_array_set_limit(size_t bytes) {
    const size_t before = most_in_memory;
    most_in_memory = bytes;
    return before;
}

#ifdef __linux__

static int open_nameless_file(void) {
    const char *folder = getenv("TMPDIR");
    char path[4096];
    snprintf(path, sizeof path, "%s/gridfold-XXXXXX", folder != NULL && folder[0] != '\0' ? folder : "/tmp");
    const int file = mkstemp(path);
    if (file >= 0) {
        unlink(path);
        fcntl(file, F_SETFD, FD_CLOEXEC);
    }
    return file;
}

// The blocks are claimed first, since a full disk would otherwise end the process at some later write, as
// passing `ulimit -f` would at once.
static bool grow_in_file(gfold_large_array *array, size_t bytes) {
    struct rlimit largest;
    if (getrlimit(RLIMIT_FSIZE, &largest) != 0 || largest.rlim_cur < bytes) {
        return false;
    }
    const int file = array->in_file ? array->file : open_nameless_file();
    void *start = file >= 0 && posix_fallocate(file, 0, (off_t)bytes) == 0
                      ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    if (start == MAP_FAILED) {
        if (file >= 0 && !array->in_file) {
            close(file);
        }
        return false;
    }
    if (array->in_file) {
        munmap(array->start, array->bytes);
    } else if (array->start != NULL) {
        memcpy(start, array->start, array->bytes);
        free(array->start);
    }
    *array = (gfold_large_array){start, bytes, true, file};
    return true;
}

#else

static bool grow_in_file(gfold_large_array *array, size_t bytes) {
    (void)array, (void)bytes;
    return false;
}

#endif

gfold_status gfold_large_array_reserve(gfold_large_array *array, size_t bytes, bool to_file) {
    if (array->start != NULL && bytes <= array->bytes) {
        return GFOLD_OK;
    }
    const size_t wanted = GFOLD_MAX(bytes, array->bytes + array->bytes / 4) | 1U;
    if (wanted <= PTRDIFF_MAX && (to_file || array->in_file || bytes > most_in_memory) &&
        grow_in_file(array, wanted)) {
        return GFOLD_OK;
    }
    void *start = wanted <= PTRDIFF_MAX ? realloc(array->in_file ? NULL : array->start, wanted) : NULL;
    if (start == NULL) {
        return gfold_no_memory(bytes, 1);
    }
    if (array->in_file && array->start != NULL) {
        memcpy(start, array->start, array->bytes);
        gfold_large_array_release(array);
    }
    *array = (gfold_large_array){.start = start, .bytes = wanted};
    return GFOLD_OK;
}

void gfold_large_array_release(gfold_large_array *array) {
    if (!array->in_file) {
        free(array->start);
    }
#ifdef __linux__
    if (array->in_file) {
        munmap(array->start, array->bytes);
        close(array->file);
    }
#endif
    *array = (gfold_large_array){0};
}

void gfold_large_array_trim(const gfold_large_array *array) {
#ifdef __linux__
    if (array->in_file) {
        madvise(array->start, array->bytes, MADV_DONTNEED);
    }
#else
    (void)array;
#endif
}
