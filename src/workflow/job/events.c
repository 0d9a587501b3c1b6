#include "core/memory.h"
#include "workflow/job/state.h"
#include <math.h>
#include <stdarg.h>

// Progress wakes the caller at most this often, since a fit may report it ten thousand times a second.
static const double PROGRESS_SECONDS = 0.05;
static const double LONGEST_WAIT = 1e6;
// Loading every kernel from a warm cache takes far less.
static const double NOTED_COMPILE_SECONDS = 1;

struct gfold_queued_event {
    gfold_queued_event *next;
    gfold_event_kind kind;
    char code[64];
    char message[];
};

// Without memory an event is lost; a warning is still in the summary, and an error in gfold_job_finish.
static void post(gfold_job_events *events, gfold_event_kind kind, const char *code, const char *message) {
    const size_t bytes = strlen(message) + 1;
    gfold_queued_event *event = calloc(1, sizeof *event + bytes);
    if (event == NULL) {
        return;
    }
    event->kind = kind;
    snprintf(event->code, sizeof event->code, "%s", code);
    memcpy(event->message, message, bytes);
    pthread_mutex_lock(&events->lock);
    *(events->first != NULL ? &events->last->next : &events->first) = event;
    events->last = event;
    pthread_cond_signal(&events->arrived);
    pthread_mutex_unlock(&events->lock);
}

static bool holds(const json_t *texts, const char *text) {
    for (size_t index = 0; index < json_array_size(texts); index++) {
        if (strcmp(json_string_value(json_array_get(texts, index)), text) == 0) {
            return true;
        }
    }
    return false;
}

static void take_message(void *user, gfold_log_level level, const char *message) {
    gfold_job_events *events = user;
    if (level != GFOLD_LOG_WARNING) {
        if (!events->quiet) {
            post(events, GFOLD_EVENT_NOTE, "", message);
        }
    } else if (!events->mute && !holds(events->warnings, message)) {
        json_array_append_new(events->warnings, json_string(message));
        json_array_append_new(events->warning_codes, json_string(gfold_warning_code()));
        post(events, GFOLD_EVENT_WARNING, gfold_warning_code(), message);
    }
}

static bool take_progress(void *user, const gfold_progress *progress) {
    gfold_job_events *events = user;
    if (!events->quiet) {
        const double now = gfold_seconds();
        pthread_mutex_lock(&events->lock);
        events->progress = *progress;
        if (now - events->progress_offered_at >= PROGRESS_SECONDS) {
            events->progress_offered_at = now;
            events->progress_waits = true;
            pthread_cond_signal(&events->arrived);
        }
        pthread_mutex_unlock(&events->lock);
    }
    return !atomic_load(&events->cancelled);
}

gfold_status gfold_job_events_init(gfold_job_events *events) {
    pthread_mutex_init(&events->lock, NULL);
    pthread_cond_init(&events->arrived, NULL);
    events->observer = (gfold_observer){take_message, take_progress, events};
    events->warnings = json_array();
    events->warning_codes = json_array();
    return events->warnings != NULL && events->warning_codes != NULL ? GFOLD_OK : JOB_NO_MEMORY;
}

static void forget_shown(gfold_job_events *events) {
    free(events->shown_source);
    free(events->shown_message);
    events->shown_source = NULL;
    events->shown_message = NULL;
}

void gfold_job_events_release(gfold_job_events *events) {
    while (events->first != NULL) {
        gfold_queued_event *next = events->first->next;
        free(events->first);
        events->first = next;
    }
    forget_shown(events);
    free(events->report);
    json_decref(events->warnings);
    json_decref(events->warning_codes);
    pthread_cond_destroy(&events->arrived);
    pthread_mutex_destroy(&events->lock);
}

const char *gfold_status_code(gfold_status status) {
    static const char *const CODES[] = {[GFOLD_OK] = "",
                                        [GFOLD_ERROR_ARGUMENT] = "argument",
                                        [GFOLD_ERROR_INPUT] = "input",
                                        [GFOLD_ERROR_NO_DEVICE] = "no-device",
                                        [GFOLD_ERROR_HOST_MEMORY] = "host-memory",
                                        [GFOLD_ERROR_DEVICE_MEMORY] = "device-memory",
                                        [GFOLD_ERROR_DEVICE] = "device",
                                        [GFOLD_ERROR_SYSTEM] = "system",
                                        [GFOLD_ERROR_DIVERGED] = "diverged",
                                        [GFOLD_ERROR_CANCELLED] = "cancelled"};
    // A cluster's functions may return anything.
    return (size_t)status < GFOLD_COUNT_OF(CODES) ? CODES[status] : "system";
}

void gfold_job_events_end(gfold_job_events *events, gfold_status status, const char *message) {
    if (status != GFOLD_OK) {
        post(events, GFOLD_EVENT_ERROR, gfold_status_code(status), message);
    }
    pthread_mutex_lock(&events->lock);
    events->ended = true;
    events->progress_waits = false;
    pthread_cond_signal(&events->arrived);
    pthread_mutex_unlock(&events->lock);
}

const gfold_observer *gfold_job_observer(gfold_job *job) {
    return &job->events.observer;
}

bool gfold_job_has_warned(const gfold_job *job, const char *code) {
    return holds(job->events.warning_codes, code);
}

void gfold_job_cancel(gfold_job *job) {
    if (job != NULL) {
        atomic_store(&job->events.cancelled, true);
    }
}

gfold_status gfold_job_check_cancelled(const gfold_job *job) {
    return atomic_load(&job->events.cancelled) ? GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "the job was cancelled")
                                               : GFOLD_OK;
}

static gfold_status keep_line(gfold_job_events *events, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    GFOLD_REQUIRE(length >= 0);
    GFOLD_CHECK(
        GFOLD_RESERVE(events->report, events->report_capacity, events->report_length + (size_t)length + 2));
    char *line = events->report + events->report_length;
    vsnprintf(line, (size_t)length + 1, format, arguments);
    post(events, GFOLD_EVENT_REPORT, "", line);
    memcpy(line + length, "\n", 2);
    events->report_length += (size_t)length + 1;
    return GFOLD_OK;
}

void gfold_job_report(gfold_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)keep_line(&job->events, format, arguments);
    va_end(arguments);
}

gfold_status gfold_job_report_json(gfold_job *job, const json_t *value, unsigned digits) {
    char *text = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(digits));
    GFOLD_CHECK(text != NULL ? GFOLD_OK : JOB_NO_MEMORY);
    gfold_job_report(job, "%s", text);
    free(text);
    return GFOLD_OK;
}

void gfold_job_events_watch(gfold_job_events *events, gfold_context *context) {
    pthread_mutex_lock(&events->lock);
    events->watched = events->quiet ? NULL : context;
    events->compiled_before = gfold_compile_seconds(context);
    pthread_mutex_unlock(&events->lock);
}

// The job's own thread is inside the driver meanwhile, so it is the caller's that looks.
static void note_compiling(gfold_job_events *events) {
    pthread_mutex_lock(&events->lock);
    const bool is_slow =
        events->watched != NULL &&
        gfold_compile_seconds(events->watched) - events->compiled_before > NOTED_COMPILE_SECONDS;
    events->watched = is_slow ? NULL : events->watched;
    pthread_mutex_unlock(&events->lock);
    if (is_slow) {
        post(events, GFOLD_EVENT_NOTE, "",
             "compiling kernels for this device; its driver keeps them, so later runs start sooner");
    }
}

// Called with the lock.
static void await_event(gfold_job_events *events, double seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    const double later = 1e-9 * (double)deadline.tv_nsec + fmin(fmax(seconds, 0), LONGEST_WAIT);
    deadline.tv_sec += (time_t)later;
    deadline.tv_nsec = (long)(1e9 * (later - floor(later)));
    int late = 0;
    while (events->first == NULL && !events->progress_waits && !events->ended && late == 0) {
        late = pthread_cond_timedwait(&events->arrived, &events->lock, &deadline);
    }
}

bool gfold_job_next(gfold_job *job, double seconds, const gfold_event **event) {
    if (job == NULL || event == NULL || job->stage == JOB_SETTING_UP) {
        return false;
    }
    gfold_job_events *events = &job->events;
    forget_shown(events);
    note_compiling(events);
    pthread_mutex_lock(&events->lock);
    await_event(events, seconds);
    gfold_queued_event *source = events->shown_source = events->first;
    const bool progressed = source == NULL && events->progress_waits, ended = events->ended;
    events->first = source != NULL ? source->next : NULL;
    events->progress_waits &= !progressed;
    events->shown_progress = events->progress;
    pthread_mutex_unlock(&events->lock);

    events->shown = (gfold_event){progressed ? GFOLD_EVENT_PROGRESS : GFOLD_EVENT_NONE, "", "", "",
                                  events->shown_progress.unit != NULL ? &events->shown_progress : NULL};
    if (progressed) {
        events->shown.message = gfold_progress_bar_advance(&events->bar, &events->shown_progress);
    }
    if (source != NULL) {
        events->shown_message = gfold_job_respell(job, source->message);
        events->shown.kind = source->kind;
        events->shown.message = events->shown_message != NULL ? events->shown_message : source->message;
        events->shown.code = source->code;
        events->shown.option = source->code[0] != '\0' ? gfold_job_advised_option(job, source->message) : "";
    }
    *event = &events->shown;
    return source != NULL || !ended;
}

const char *gfold_format_duration(double seconds, char text[GFOLD_NUMBER_TEXT]) {
    const double whole = round(seconds);
    if (text == NULL) {
        return NULL;
    }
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
