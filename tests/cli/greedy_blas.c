// Preloaded in the part of OpenBLAS. Unless the environment limits it to one thread, it starts another as it
// is loaded, which asks for a buffer until it gets one, and it waits for that thread as the process exits.
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// As much as the threads of a 64-core node.
static const size_t BUFFER_BYTES = (size_t)8 << 30U;

static pthread_t thread;
static bool started;

__attribute__((visibility("default"))) int openblas_get_num_threads(void);

int openblas_get_num_threads(void) {
    const char *setting = getenv("OPENBLAS_NUM_THREADS");
    return setting != NULL && strcmp(setting, "1") == 0 ? 1 : 2;
}

static void *take_buffer(void *unused) {
    while (mmap(NULL, BUFFER_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
        usleep(10000);
    }
    return unused;
}

__attribute__((constructor)) static void start(void) {
    started = openblas_get_num_threads() > 1 && pthread_create(&thread, NULL, take_buffer, NULL) == 0;
}

__attribute__((destructor)) static void stop(void) {
    if (started) {
        pthread_join(thread, NULL);
    }
}
