#include "device/limits.h"

#include "core/memory.h"
#include "core/text.h"
#include "device/kernel_cache.h"
#include "device/threads.h"
#include <stdatomic.h>

#ifdef __linux__
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

enum {
    LOADING_BYTES = 256 << 20,    // PoCL 3.1 and its LLVM map 230 MiB
    COMPILER_BYTES = 192 << 20,   // its first build takes 130 MiB, and keeps them
    BINARY_BYTES = 256 << 20,     // which PoCL sets aside when a library asks for a program's binary
    BLAS_BYTES = 136 << 20,       // which OpenBLAS takes for each thread that calls it
    POCL_THREAD_BYTES = 20 << 20, // buffers for printf and local memory, beside the stack
    ARENA_BYTES = 64 << 20,       // of address space, which glibc reserves for each thread that allocates
    LARGE_BLOCK_BYTES = 1 << 20,
    ARENA_SHARE = 32, // arenas get one part in so many of a limit
    THREAD_SHARE = 4  // and PoCL's threads one in so many
};

typedef struct limit {
    char flag;          // of ulimit
    size_t bytes, room; // SIZE_MAX if there is no limit
} limit;

static const limit NO_LIMIT = {'v', SIZE_MAX, SIZE_MAX};

// 0 unless the variable holds a positive number.
static size_t count_in(const char *variable) {
    const char *text = getenv(variable);
    const long count = text != NULL ? strtol(text, NULL, 10) : 0;
    return (size_t)GFOLD_MAX(count, 0);
}

#ifdef __linux__
// In bytes, from the column of /proc/self/statm that a limit applies to.
static size_t in_use(int column) {
    char text[256] = "";
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        (void)!read(file, text, sizeof text - 1);
        close(file);
    }
    size_t pages = 0;
    for (char *next = text; column >= 0; column--) {
        pages = strtoul(next, &next, 10);
    }
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

static limit read_limit(char flag) {
    struct rlimit set;
    if (getrlimit(flag == 'v' ? RLIMIT_AS : RLIMIT_DATA, &set) != 0 || set.rlim_cur >= SIZE_MAX / 2) {
        return NO_LIMIT;
    }
    const size_t used = in_use(flag == 'v' ? 0 : 5);
    return (limit){flag, set.rlim_cur, set.rlim_cur - GFOLD_MIN(used, set.rlim_cur)};
}

int openblas_get_num_threads(void) __attribute__((weak));

static size_t blas_bytes(void) {
    return openblas_get_num_threads != NULL ? BLAS_BYTES : 0;
}

// It follows `ulimit -s`.
static size_t default_stack_bytes(void) {
    size_t bytes = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

static void set_count(const char *variable, size_t count) {
    char text[GFOLD_NUMBER_TEXT];
    snprintf(text, sizeof text, "%zu", count);
    setenv(variable, text, 1);
}
#else
// Other systems do not enforce these limits.
static limit read_limit(char flag) {
    (void)flag;
    return NO_LIMIT;
}

static size_t blas_bytes(void) {
    return 0;
}

static size_t default_stack_bytes(void) {
    return 0;
}

static void set_count(const char *variable, size_t count) {
    (void)variable, (void)count;
}
#endif

static limit tightest(void) {
    const limit space = read_limit('v');
    const limit data = read_limit('d');
    return data.room < space.room ? data : space;
}

static const char *spell(limit found, char *text, size_t size) {
    char bytes[GFOLD_NUMBER_TEXT];
    snprintf(text, size, "`ulimit -%c %zu` limits this process's %s to %s", found.flag, found.bytes / 1024,
             found.flag == 'v' ? "address space" : "data", gfold_format_bytes(found.bytes, bytes));
    return text;
}

// The limit that it suggests leaves room for the steps that follow, too.
static gfold_status require(limit found, size_t bytes, gfold_status failure, const char *what,
                            const char *alternative) {
    if (bytes <= found.room) {
        return GFOLD_OK;
    }
    char named[128];
    const size_t enough = found.bytes + (bytes - found.room) + 3 * (size_t)COMPILER_BYTES;
    return GFOLD_FAIL(failure, "%s, which is too little for %s; raise the limit to %zu or more%s",
                      spell(found, named, sizeof named), what, gfold_round_up(enough / 1024, 100000),
                      alternative);
}

// 0 unless the environment says, under any of the names that PoCL has had for it.
static size_t chosen_pocl_threads(void) {
    const size_t count = count_in("POCL_CPU_MAX_CU_COUNT");
    return GFOLD_MAX(count, count_in("POCL_MAX_PTHREAD_COUNT"));
}

// The most address space that so many new threads make malloc reserve.
static size_t arena_bytes(size_t threads) {
    const size_t most = count_in("MALLOC_ARENA_MAX");
    return gfold_product(most > 0 ? GFOLD_MIN(threads, most - 1) : threads, ARENA_BYTES);
}

int gfold_process_fit_limits(void) {
    const limit space = read_limit('v');
#ifdef M_ARENA_MAX
    if (space.bytes != SIZE_MAX && count_in("MALLOC_ARENA_MAX") == 0) {
        const size_t arenas =
            GFOLD_MIN(1 + space.bytes / ARENA_SHARE / ARENA_BYTES, 8 * gfold_thread_cores());
        mallopt(M_ARENA_MAX, (int)arenas);
        set_count("MALLOC_ARENA_MAX", arenas); // too late for glibc, but arena_bytes reads it
    }
    // Or else large blocks soon come from the heap, and still count against the limit once they are freed.
    if (tightest().bytes != SIZE_MAX) {
        mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES);
    }
#endif
    const limit data = read_limit('d');
    const size_t share = GFOLD_MIN(space.bytes, data.bytes) / THREAD_SHARE;
    const size_t threads = GFOLD_MAX(share / (default_stack_bytes() + POCL_THREAD_BYTES), 1);
    if (threads >= gfold_thread_cores() || chosen_pocl_threads() > 0) {
        return 0;
    }
    set_count("POCL_MAX_PTHREAD_COUNT", threads);
    return (int)threads;
}

bool gfold_process_limit_advice(char *text, size_t size) {
    const limit found = tightest();
    if (text == NULL || size == 0) {
        return false;
    }
    char named[128];
    text[0] = '\0';
    if (found.bytes != SIZE_MAX) {
        gfold_append(text, size,
                     "%s, which may be the cause; raise the limit, or ask the batch system for more.",
                     spell(found, named, sizeof named));
    }
    return found.bytes != SIZE_MAX;
}

void gfold_limits_remark(char *remarks, size_t size) {
    char advice[256];
    if (strstr(remarks, "`ulimit -") == NULL && gfold_process_limit_advice(advice, sizeof advice)) {
        gfold_append(remarks, size, "\n%s", advice);
    }
}

// Drivers are loaded and started once, so only the first call that succeeds needs the room.
gfold_status gfold_limits_allow_loading(void) {
    static atomic_bool loaded;
    if (!loaded) {
        GFOLD_CHECK(require(tightest(), LOADING_BYTES, GFOLD_ERROR_HOST_MEMORY, "an OpenCL driver", ""));
        loaded = true;
    }
    return GFOLD_OK;
}

gfold_status gfold_limits_allow_platform(const char *name) {
    static atomic_bool started;
    if (started || !gfold_is_pocl(name)) {
        return GFOLD_OK;
    }
    const size_t threads = chosen_pocl_threads() > 0 ? chosen_pocl_threads() : gfold_thread_cores();
    // With one thread's worth to spare.
    const size_t bytes = gfold_product(threads + 1, default_stack_bytes() + POCL_THREAD_BYTES);
    char what[64];
    snprintf(what, sizeof what, "PoCL's %zu thread%s", threads, threads == 1 ? "" : "s");
    const char *alternative = threads > 1 ? ", or lower POCL_MAX_PTHREAD_COUNT" : "";
    // An arena is cut out of a mapping of twice its size, and a few threads may be doing that at once.
    const size_t arenas = arena_bytes(threads) + arena_bytes(GFOLD_MIN(threads, 4));
    GFOLD_CHECK(require(read_limit('v'), bytes + arenas, GFOLD_ERROR_HOST_MEMORY, what, alternative));
    GFOLD_CHECK(require(read_limit('d'), bytes, GFOLD_ERROR_HOST_MEMORY, what, alternative));
    started = true;
    return GFOLD_OK;
}

// As the device's memory, since a search may get the room by running fewer jobs.
gfold_status gfold_limits_allow_compiling(void) {
    return require(tightest(), COMPILER_BYTES, GFOLD_ERROR_DEVICE_MEMORY, "the driver's compiler", "");
}

gfold_status gfold_limits_allow_library(const gfold_device_info *device) {
    const size_t bytes = COMPILER_BYTES + (gfold_is_pocl(device->platform) ? BINARY_BYTES : 0);
    return require(tightest(), bytes, GFOLD_ERROR_DEVICE_MEMORY, "the driver's compiler", "");
}

gfold_status gfold_limits_allow_lapack(void) {
    return require(tightest(), blas_bytes(), GFOLD_ERROR_HOST_MEMORY, "OpenBLAS", "");
}

bool gfold_limits_bind(const gfold_device_info *device) {
    return device->type == GFOLD_DEVICE_CPU && tightest().bytes != SIZE_MAX;
}

size_t gfold_limits_available(const gfold_device_info *device) {
    const size_t room = device->type == GFOLD_DEVICE_CPU ? tightest().room : SIZE_MAX;
    return room - GFOLD_MIN(room, COMPILER_BYTES);
}

gfold_status gfold_limits_afford(const gfold_device_info *device, size_t bytes, const char *what) {
    const limit found = device->type == GFOLD_DEVICE_CPU ? tightest() : NO_LIMIT;
    if (found.bytes == SIZE_MAX) {
        return GFOLD_OK;
    }
    char size[GFOLD_NUMBER_TEXT];
    char both[256];
    snprintf(both, sizeof both, "%s, of %s, beside the driver's compiler", what,
             gfold_format_bytes(bytes, size));
    return require(found, GFOLD_MIN(bytes, SIZE_MAX / 4) + COMPILER_BYTES, GFOLD_ERROR_DEVICE_MEMORY, both,
                   bytes > COMPILER_BYTES / 8 ? ", or make the model smaller" : "");
}

size_t gfold_limits_jobs(const gfold_device_info *device, size_t buffer_bytes, size_t stack_bytes) {
    const limit found = tightest();
    if (found.bytes == SIZE_MAX) {
        return SIZE_MAX;
    }
    // The compiler may yet take its share and keep it, and must then find as much again.
    const size_t room = found.room - GFOLD_MIN(found.room, 2 * (size_t)COMPILER_BYTES);
    const size_t each = stack_bytes + blas_bytes() + (device->type == GFOLD_DEVICE_CPU ? buffer_bytes : 0);
    // Each has an arena of its own, until there are as many as there may be.
    const size_t arenas = found.flag == 'v' ? GFOLD_MIN(room, arena_bytes(SIZE_MAX)) : 0;
    const size_t jobs = GFOLD_MAX(room / (each + ARENA_BYTES), (room - arenas) / each);
    return GFOLD_MAX(jobs, 1);
}
