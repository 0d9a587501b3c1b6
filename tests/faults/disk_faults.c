// Preloaded into the command. Counts the times that it opens a file to write, or renames one, under
// GRIDFOLD_FAULT_FOLDER. At number GRIDFOLD_FAULT_AT the process is killed or, with GRIDFOLD_FAULT=full, the
// disk fills up and stays full.
#include "support/interpose.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool setting_is(const char *name, const char *value) {
    const char *given = getenv(name);
    return given != NULL && strcmp(given, value) == 0;
}

static bool is_due(const char *path) {
    static atomic_long events;
    const char *folder = getenv("GRIDFOLD_FAULT_FOLDER");
    const char *at = getenv("GRIDFOLD_FAULT_AT");
    return folder != NULL && at != NULL && strncmp(path, folder, strlen(folder)) == 0 &&
           ++events >= strtol(at, NULL, 10);
}

static FILE *opened(FILE *file, const char *mode) {
    if (file == NULL || mode[0] == 'r') {
        return file;
    }
    char link[64];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(file));
    if (readlink(link, path, sizeof path - 1) > 0 && is_due(path)) {
        if (!setting_is("GRIDFOLD_FAULT", "full")) {
            raise(SIGKILL);
        }
        // The kernel now answers each write with ENOSPC.
        const int full = open("/dev/full", O_RDWR);
        dup2(full, fileno(file));
        close(full);
    }
    return file;
}

INTERPOSE(FILE *, fopen, (const char *path, const char *mode)) {
    FIND_REAL(fopen);
    return opened(real(path, mode), mode);
}

INTERPOSE(FILE *, fopen64, (const char *path, const char *mode)) {
    FIND_REAL(fopen64);
    return opened(real(path, mode), mode);
}

INTERPOSE(FILE *, fdopen, (int descriptor, const char *mode)) {
    FIND_REAL(fdopen);
    return opened(real(descriptor, mode), mode);
}

INTERPOSE(int, rename, (const char *from, const char *to)) {
    FIND_REAL(rename);
    if (!setting_is("GRIDFOLD_FAULT", "full") && is_due(to)) {
        raise(SIGKILL);
    }
    return real(from, to);
}
