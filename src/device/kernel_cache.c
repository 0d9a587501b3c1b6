#include "device/kernel_cache.h"

#include "core/text.h"
#include <errno.h>
#include <stdlib.h>

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>
#endif

enum {
    FOLDER_BYTES = 1024,    // PoCL's own limit
    SCRATCH_BYTES = 4 << 20 // enough for the files of one build
};

bool gfold_is_pocl(const char *platform) {
    return strcmp(platform, "Portable Computing Language") == 0;
}

bool gfold_cache_may_cause(cl_int code) {
    return code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BINARY || code == CL_INVALID_KERNEL_NAME ||
           code == CL_INVALID_PROGRAM_EXECUTABLE;
}

// As PoCL chooses it.
static void find_folder(char folder[FOLDER_BYTES]) {
    static const struct {
        const char *variable, *rest;
    } PLACES[] = {{"POCL_CACHE_DIR", ""},
                  {"XDG_CACHE_HOME", "/pocl/kcache"},
                  {"HOME", "/.cache/pocl/kcache"},
                  {"LOCALAPPDATA", "\\pocl"}};
    for (size_t index = 0; index < sizeof PLACES / sizeof *PLACES; index++) {
        const char *start = getenv(PLACES[index].variable);
        if (start != NULL && start[0] != '\0') {
            snprintf(folder, FOLDER_BYTES, "%s%s", start, PLACES[index].rest);
            return;
        }
    }
    snprintf(folder, FOLDER_BYTES, "/tmp/pocl/kcache");
}

// Why nothing can be built in the folder, or NULL.
static const char *find_obstacle(const char *folder) {
#ifdef _WIN32
    (void)folder;
#else
    char inside[FOLDER_BYTES + 2];
    struct statvfs disk;
    snprintf(inside, sizeof inside, "%s/.", folder);
    if (access(inside, W_OK | X_OK) != 0) {
        return strerror(errno);
    }
    // Some file systems do not say how large they are.
    if (statvfs(folder, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < SCRATCH_BYTES) {
        return "its disk is full";
    }
#endif
    return NULL;
}

static bool explain_obstacle(const char *folder, const char *lead, char *text, size_t size) {
    const char *obstacle = find_obstacle(folder);
    if (obstacle != NULL) {
        gfold_append(
            text, size,
            "%sPoCL cannot write to its kernel cache, %s (%s); set POCL_CACHE_DIR to a writable folder "
            "with room.",
            lead, folder, obstacle);
    }
    return obstacle != NULL;
}

void gfold_cache_remark(const char *platform, char *remarks, size_t size) {
    if (gfold_is_pocl(platform)) {
        char folder[FOLDER_BYTES];
        find_folder(folder);
        explain_obstacle(folder, " ", remarks, size);
    }
}

static bool limits_file_size(void) {
#ifdef _WIN32
    return false;
#else
    struct rlimit largest;
    return getrlimit(RLIMIT_FSIZE, &largest) == 0 && largest.rlim_cur < SCRATCH_BYTES;
#endif
}

bool gfold_process_cache_advice(const gfold_device_info *device, char *text, size_t size) {
    if (text == NULL || size == 0) {
        return false;
    }
    text[0] = '\0';
    if (device == NULL || !gfold_is_pocl(device->platform)) {
        return false;
    }
    char folder[FOLDER_BYTES];
    find_folder(folder);
    if (explain_obstacle(folder, "", text, size)) {
        return true;
    }
    if (limits_file_size()) {
        gfold_append(text, size,
                     "`ulimit -f` keeps PoCL from writing to its kernel cache, %s; raise the limit.", folder);
    } else {
        gfold_append(
            text, size,
            "PoCL's kernel cache, %s, is probably damaged, as after a full disk or a killed job; delete "
            "that folder, or set POCL_CACHE_DIR to a new one. If that does not help, report a bug.",
            folder);
    }
    return true;
}
