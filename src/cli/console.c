// Notes, warnings and the progress bar on standard error; results on standard output.
#include "cli/cli.h"
#include <stdio.h>
#include <unistd.h>

static const double SIGNAL_SECONDS = 0.02; // between looks for one

static void clear(bool *bar_is_shown) {
    if (*bar_is_shown) {
        fputs("\r\033[K", stderr);
        *bar_is_shown = false;
    }
}

void cli_follow(gfold_job *job) {
    const bool terminal = isatty(STDERR_FILENO);
    bool bar_is_shown = false;
    for (const gfold_event *event = NULL; gfold_job_next(job, SIGNAL_SECONDS, &event);) {
        if (cli_signal() != 0) {
            gfold_job_cancel(job);
        }
        if (event->kind == GFOLD_EVENT_PROGRESS && terminal && event->message[0] != '\0') {
            clear(&bar_is_shown);
            fputs(event->message, stderr);
            bar_is_shown = true;
        } else if (event->kind == GFOLD_EVENT_NOTE || event->kind == GFOLD_EVENT_WARNING) {
            clear(&bar_is_shown);
            fprintf(stderr, "%s%s\n", event->kind == GFOLD_EVENT_WARNING ? "warning: " : "", event->message);
        } else if (event->kind == GFOLD_EVENT_REPORT) {
            clear(&bar_is_shown);
            puts(event->message);
            fflush(stdout); // if a driver hangs or crashes next, this shows how far the job came
        }
    }
    clear(&bar_is_shown);
}
