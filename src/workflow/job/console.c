// Notes, warnings and the progress bar on standard error; results on standard output.
#include "workflow/job/job.h"
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24
};

static const double REDRAW_SECONDS = 0.1;

const char *gfold_format_duration(double seconds, char text[GFOLD_NUMBER_TEXT]) {
    const double whole = round(seconds);
    if (whole < 60) {
        snprintf(text, GFOLD_NUMBER_TEXT, "%.*f s", seconds < 10, seconds);
    } else if (whole < 3600) {
        snprintf(text, GFOLD_NUMBER_TEXT, "%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    } else {
        snprintf(text, GFOLD_NUMBER_TEXT, "%.0f h %.0f min", floor(whole / 3600),
                 floor(fmod(whole, 3600) / 60));
    }
    return text;
}

void cli_clear_bar(cli_console *console) {
    if (console->bar_shown) {
        fputs("\r\033[K", stderr);
        console->bar_shown = false;
    }
}

static bool is_repeat(const cli_console *console, const char *warning) {
    for (size_t index = 0; index < json_array_size(console->warnings); index++) {
        if (strcmp(json_string_value(json_array_get(console->warnings, index)), warning) == 0) {
            return true;
        }
    }
    return false;
}

bool gfold_job_has_warned(const gfold_job *job, const char *code) {
    for (size_t index = 0; index < json_array_size(job->console.warning_codes); index++) {
        if (strcmp(json_string_value(json_array_get(job->console.warning_codes, index)), code) == 0) {
            return true;
        }
    }
    return false;
}

static void print_message(void *user, gfold_log_level level, const char *message) {
    cli_console *console = user;
    const bool warning = level == GFOLD_LOG_WARNING;
    if (warning ? console->mute || is_repeat(console, message) : console->quiet) {
        return;
    }
    if (warning) {
        json_array_append_new(console->warnings, json_string(message));
        json_array_append_new(console->warning_codes, json_string(gfold_warning_code()));
    }
    cli_clear_bar(console);
    fprintf(stderr, "%s%s\n", warning ? "warning: " : "", message);
}

static void draw_bar(cli_console *console, const gfold_progress *progress, double now) {
    cli_clear_bar(console);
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
    if (progress->total > 0 && progress->done > console->first_done) {
        char left[GFOLD_NUMBER_TEXT];
        const double each = (now - console->began) / (double)(progress->done - console->first_done);
        fprintf(stderr, ", %s left",
                gfold_format_duration(each * (double)(progress->total - progress->done), left));
    }
    console->bar_shown = true;
    console->drawn_at = now;
}

static bool show_progress(void *user, const gfold_progress *progress) {
    cli_console *console = user;
    if (console->terminal && !console->quiet) {
        const double now = gfold_job_seconds();
        if (console->unit == NULL || strcmp(console->unit, progress->unit) != 0 ||
            progress->done < console->last_done) {
            console->unit = progress->unit;
            console->first_done = progress->done;
            console->began = now;
        }
        console->last_done = progress->done;
        if (now - fmax(console->drawn_at, console->began) >= REDRAW_SECONDS) {
            draw_bar(console, progress, now);
        }
    }
    return cli_signal() == 0;
}

gfold_status cli_console_open(cli_console *console, bool quiet) {
    *console = (cli_console){.observer = {print_message, show_progress, console},
                             .quiet = quiet,
                             .terminal = isatty(STDERR_FILENO),
                             .warnings = json_array(),
                             .warning_codes = json_array()};
    return console->warnings != NULL && console->warning_codes != NULL ? GFOLD_OK : JOB_NO_MEMORY;
}

const gfold_observer *gfold_job_observer(gfold_job *job) {
    return &job->console.observer;
}

void gfold_job_report(gfold_job *job, const char *format, ...) {
    cli_clear_bar(&job->console);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}
