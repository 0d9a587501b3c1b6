// Finding GPU drivers that are installed but unknown to the OpenCL loader, as is common in containers.
#include "core/memory.h"
#include "core/text.h"
#include "device/inventory.h"

#ifdef __linux__
#include <dlfcn.h>
#include <glob.h>

enum {
    PATH_BYTES = 4096
};

static bool file_mentions(const char *path, const char *name) {
    char text[PATH_BYTES] = "";
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return false;
    }
    const bool found = fgets(text, sizeof text, file) != NULL && strstr(text, name) != NULL;
    fclose(file);
    return found;
}

static bool is_registered(const char *folder, const char *name) {
    char pattern[PATH_BYTES];
    snprintf(pattern, sizeof pattern, "%s/*.icd", folder);
    glob_t files = {0};
    bool found = false;
    if (glob(pattern, 0, NULL, &files) == 0) {
        for (size_t index = 0; index < files.gl_pathc; index++) {
            found = found || file_mentions(files.gl_pathv[index], name);
        }
    }
    globfree(&files);
    return found;
}

void gfold_find_unregistered_drivers(char *lines, size_t size) {
    static const struct {
        const char *stem, *library;
    } DRIVERS[] = {{"libnvidia-opencl", "libnvidia-opencl.so.1"}, {"libamdocl", "libamdocl64.so"}};
    // Whoever sets these has chosen the drivers, and may mean to hide one.
    if (getenv("OCL_ICD_VENDORS") != NULL || getenv("OCL_ICD_FILENAMES") != NULL) {
        return;
    }
    for (size_t index = 0; index < GFOLD_COUNT_OF(DRIVERS); index++) {
        const char *library = DRIVERS[index].library;
        void *handle =
            is_registered("/etc/OpenCL/vendors", DRIVERS[index].stem) ? NULL : dlopen(library, RTLD_LAZY);
        if (handle != NULL) {
            dlclose(handle);
            gfold_append(
                lines, size,
                "\nThe driver %s is installed, but not registered with the OpenCL loader. To use it, "
                "which needs no root:\n  mkdir -p ~/.opencl && echo %s > ~/.opencl/gpu.icd && export "
                "OCL_ICD_VENDORS=~/.opencl",
                library, library);
        }
    }
}
#else
// Elsewhere a driver registers itself as it is installed.
void gfold_find_unregistered_drivers(char *lines, size_t size) {
    (void)lines;
    (void)size;
}
#endif
