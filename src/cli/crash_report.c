// What the command says when a driver ends the process: PoCL aborts or crashes on a damaged kernel cache, and
// LLVM exits when it cannot write there. The words are made ready beforehand, since a handler can only write.
#include "cli/cli.h"
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const int FATAL[] = {SIGABRT, SIGSEGV, SIGBUS, SIGILL};

enum {
    FATAL_COUNT = sizeof FATAL / sizeof *FATAL
};

static struct sigaction earlier[FATAL_COUNT]; // a sanitizer's, MPI's, or the default
static char limit_advice[256], cache_advice[2048];
static gfold_device_info cached_device;
static atomic_bool working, speaking;

static void say(const char *text) {
    (void)!write(STDERR_FILENO, text, strlen(text));
}

static void say_all(const char *what) {
    const char *const lines[] = {what, limit_advice, cache_advice};
    for (size_t index = 0; index < sizeof lines / sizeof *lines; index++) {
        say(lines[index]);
        say(lines[index][0] != '\0' ? "\n" : "");
    }
}

static void on_crash(int number, siginfo_t *cause, void *unused) {
    (void)unused;
    if (atomic_exchange(&speaking, true)) {
        sleep(1); // the driver's other threads crash on the same kernel, and must let the first finish
    } else {
        say_all(number == SIGABRT ? "\ngridfold: the run was aborted." : "\ngridfold: the run crashed.");
    }
    // Running out of memory is no bug, and wants no core file.
    if (limit_advice[0] != '\0') {
        _exit(EXIT_FAILURE);
    }
    for (int index = 0; index < FATAL_COUNT; index++) {
        sigaction(FATAL[index], &earlier[index], NULL);
    }
    // A faulty instruction runs again by itself, and shows the next handler where it is.
    if (cause->si_code <= 0) {
        raise(number);
    }
}

static void on_exit_call(void) {
    if (working) {
        gfold_process_cache_advice(&cached_device, cache_advice, sizeof cache_advice);
        say_all("gridfold: the driver ended the run.");
    }
}

static void catch_crashes(struct sigaction *replaced) {
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    for (int index = 0; index < FATAL_COUNT; index++) {
        sigaction(FATAL[index], &action, replaced != NULL ? &replaced[index] : NULL);
    }
}

void cli_prepare_crash_report(void) {
    gfold_process_limit_advice(limit_advice, sizeof limit_advice);
    catch_crashes(earlier);
    atexit(on_exit_call);
    working = true;
}

void cli_withdraw_crash_report(void) {
    working = false;
}

void cli_watch_devices(const gfold_devices *devices) {
    for (size_t index = 0; index < gfold_devices_count(devices) && cache_advice[0] == '\0'; index++) {
        cached_device = *gfold_devices_info(devices, index);
        gfold_process_cache_advice(&cached_device, cache_advice, sizeof cache_advice);
    }
    // LLVM has put its own handlers in place of ours, and after an abort they call no other.
    catch_crashes(NULL);
}
