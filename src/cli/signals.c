// Ctrl-C and SIGTERM. OpenCL drivers and their compilers replace signal handlers at will, so the signals are
// blocked in every thread, and one thread of ours waits for them.
#include "cli/cli.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// Reading a file or compiling does not look for a signal, and is cut off after this long. That loses nothing:
// the journal is current, and results appear only when they are whole.
enum {
    GRACE_SECONDS = 2
};

// The default follows `ulimit -s`, which clusters set to gigabytes.
enum {
    STACK_BYTES = 2 << 20
};

static sigset_t caught;
static atomic_int received;

static void *wait_for_signal(void *unused) {
    int number = 0;
    if (sigwait(&caught, &number) == 0) {
        atomic_store(&received, number);
        sleep(GRACE_SECONDS);
        static const char MESSAGE[] = "gridfold: interrupted\n"; // another thread may hold stderr's lock
        (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
        _exit(128 + number);
    }
    return unused;
}

void cli_catch_signals(void) {
    // Past a file-size limit, a write should fail with a message like any other.
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const int error = pthread_create(&thread, &attributes, wait_for_signal, NULL);
    pthread_attr_destroy(&attributes);
    if (error == 0) {
        pthread_detach(thread);
    } else {
        pthread_sigmask(SIG_UNBLOCK, &caught, NULL);
    }
}

int cli_signal(void) {
    return atomic_load(&received);
}
