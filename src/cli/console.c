// Notes, warnings and the progress bar on standard error; results on standard output.
#include "cli/cli.h"
#include "core/progress.h"
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24
};

static const double REDRAW_SECONDS = 0.1;
static const double SIGNAL_SECONDS = 0.02; // between looks for one

// The stretch of work that the bar shows.
typedef struct progress_bar {
    bool shown;
    const char *unit;
    int64_t first_done, last_done;
    double began, drawn_at;
} progress_bar;

static void clear(progress_bar *bar) {
    if (bar->shown) {
        fputs("\r\033[K", stderr);
        bar->shown = false;
    }
}

static void draw(progress_bar *bar, const gfold_progress *progress, double now) {
    clear(bar);
    if (progress->total > 0) {
        const int filled = (int)fmin(BAR_WIDTH, BAR_WIDTH * (double)progress->done / (double)progress->total);
        fprintf(stderr, "[%.*s%*s] %s %lld/%lld", filled, "########################", BAR_WIDTH - filled, "",
                progress->unit, (long long)progress->done, (long long)progress->total);
    } else {
        fprintf(stderr, "%s %lld", progress->unit, (long long)progress->done);
    }
    if (isfinite(progress->loss)) {
        fprintf(stderr, ", loss %.6g", progress->loss);
    }
    if (progress->total > 0 && progress->done > bar->first_done) {
        char left[GFOLD_NUMBER_TEXT];
        const double each = (now - bar->began) / (double)(progress->done - bar->first_done);
        fprintf(stderr, ", %s left",
                gfold_format_duration(each * (double)(progress->total - progress->done), left));
    }
    bar->shown = true;
    bar->drawn_at = now;
}

static void advance(progress_bar *bar, const gfold_progress *progress) {
    const double now = gfold_seconds();
    if (bar->unit == NULL || strcmp(bar->unit, progress->unit) != 0 || progress->done < bar->last_done) {
        bar->unit = progress->unit;
        bar->first_done = progress->done;
        bar->began = now;
    }
    bar->last_done = progress->done;
    if (now - fmax(bar->drawn_at, bar->began) >= REDRAW_SECONDS) {
        draw(bar, progress, now);
    }
}

void cli_follow(gfold_job *job) {
    const bool terminal = isatty(STDERR_FILENO);
    progress_bar bar = {0};
    for (const gfold_event *event = NULL; gfold_job_next(job, SIGNAL_SECONDS, &event);) {
        if (cli_signal() != 0) {
            gfold_job_cancel(job);
        }
        if (event->kind == GFOLD_EVENT_PROGRESS && terminal) {
            advance(&bar, event->progress);
        } else if (event->kind == GFOLD_EVENT_NOTE || event->kind == GFOLD_EVENT_WARNING) {
            clear(&bar);
            fprintf(stderr, "%s%s\n", event->kind == GFOLD_EVENT_WARNING ? "warning: " : "", event->message);
        } else if (event->kind == GFOLD_EVENT_REPORT) {
            clear(&bar);
            puts(event->message);
            fflush(stdout); // if a driver hangs or crashes next, this shows how far the job came
        }
    }
    clear(&bar);
}
