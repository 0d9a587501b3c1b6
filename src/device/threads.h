// Threads that may call a driver.
#ifndef GFOLD_DEVICE_THREADS_H
#define GFOLD_DEVICE_THREADS_H

#include <gridfold/status.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

// Some CPU drivers run kernels, and most run their compiler, on the stack of the calling thread.
#define GFOLD_THREAD_STACK_BYTES ((size_t)16 << 20U)

static inline size_t gfold_thread_cores(void) {
#ifdef _WIN32
    return (size_t)pthread_num_processors_np();
#else
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (size_t)cores : 1;
#endif
}

static inline gfold_status gfold_thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                                              const char *remedy) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, GFOLD_THREAD_STACK_BYTES);
    const int error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error == 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot start a thread: %s; %s", strerror(error), remedy);
}

#endif
