// Opening a file that stays open for writing while the host prints.
#ifndef GFOLD_IO_FILES_STREAM_H
#define GFOLD_IO_FILES_STREAM_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// As fopen, but never on the descriptor of a standard stream that the host has closed, where its messages
// would land in the file. `flags` is O_TRUNC or O_EXCL.
static inline FILE *gfold_create_stream(const char *path, int flags) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        const int standard = descriptor;
        descriptor = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(standard);
    }
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (stream == NULL && descriptor >= 0) {
        const int cause = errno;
        close(descriptor);
        errno = cause;
    }
    return stream;
}

#endif
