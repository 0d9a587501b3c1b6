// Fitting the process under `ulimit -v` and `ulimit -d` as it starts.
#include "cli/cli.h"
#include <stdio.h>
#include <stdlib.h>

static int lowered_threads;

void cli_fit_limits(void) {
    lowered_threads = gfold_process_fit_limits();
}

void cli_note_lowered_threads(void) {
    if (lowered_threads > 0) {
        fprintf(stderr, "POCL_MAX_PTHREAD_COUNT is set to %d, so that PoCL's threads fit under ulimit\n",
                lowered_threads);
    }
    lowered_threads = 0;
}

// Some libraries do their harm before main, so this part runs before their constructors. Little of the C
// library works that early.
#ifdef __GLIBC__
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CONSTRUCTOR_BYTES = 4 << 20,
    MOST_VARIABLES = 4096
};

int openblas_get_num_threads(void) __attribute__((weak));

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

// CLBlast's constructors abort without memory.
static void require_room(void) {
    const int zeros = open("/dev/zero", O_RDWR);
    if (zeros < 0) {
        return;
    }
    void *room = mmap(NULL, CONSTRUCTOR_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, zeros, 0);
    close(zeros);
    if (room == MAP_FAILED) {
        static const char MESSAGE[] = "gridfold: `ulimit -v` or `ulimit -d` leaves no room to start; raise "
                                      "the limit to 1000000 or more\n";
        (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
        _exit(EXIT_FAILURE);
    }
    munmap(room, CONSTRUCTOR_BYTES);
}

// Where OpenBLAS is the system's LAPACK, it starts a thread for each core, and each asks for 128 MiB until it
// gets them, for ever if need be. Our matrices need no threads, but only the environment can say so.
static void restart_with_one_blas_thread(char **words, char **variables) {
    static char setting[] = "OPENBLAS_NUM_THREADS=1";
    static char *extended[MOST_VARIABLES + 2] = {setting};
    for (size_t index = 0; variables[index] != NULL; index++) {
        if (index == MOST_VARIABLES || strncmp(variables[index], setting, sizeof setting - 2) == 0) {
            return;
        }
        extended[index + 1] = variables[index];
    }
    execve((const char *)getauxval(AT_EXECFN), words, extended); // NOLINT(performance-no-int-to-ptr)
}

static void before_libraries(int count, char **words, char **variables) {
    (void)count;
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) {
        require_room();
        if (openblas_get_num_threads != NULL) {
            restart_with_one_blas_thread(words, variables);
        }
    }
}

__attribute__((used, section(".preinit_array"))) static void (*const FIRST)(int, char **,
                                                                            char **) = before_libraries;
#endif
