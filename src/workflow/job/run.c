// Running a job in a thread of its own.
#include "core/memory.h"
#include "plot/plot.h"
#include "workflow/job/commands.h"
#include "workflow/job/state.h"
#include <locale.h>
#include <signal.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

// As much as a program's first thread has, since drivers run their compilers on the caller's stack.
enum {
    STACK_BYTES = 8 << 20
};

static gfold_status carry_out(gfold_job *job) {
    const gfold_job_arguments *arguments = &job->arguments;
    GFOLD_CHECK(gfold_job_check_cancelled(job));
    if (arguments->traits & JOB_ADVISED) {
        return gfold_job_advise(job);
    }
    const bool writes = arguments->traits & JOB_WRITES;
    if (writes && arguments->common->plots && !gfold_plot_available()) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "this build has no cairo, so it draws no pictures");
    }
    const gfold_status status = arguments->command->run(job);
    const gfold_status drawn = gfold_job_await_pictures(job);
    GFOLD_CHECK(status != GFOLD_OK ? status : drawn);
    gfold_job_enter(job, JOB_PHASE_OTHER);
    gfold_job_show_device_notes(job);
    GFOLD_CHECK(gfold_job_report_profile(job));
    return writes && gfold_job_leads(job) ? gfold_job_write_summary(job) : GFOLD_OK;
}

// Numbers in messages and figures get a decimal point, whatever the host's locale.
static gfold_status carry_out_in_c_locale(gfold_job *job) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    GFOLD_CHECK(plain != (locale_t)0 ? GFOLD_OK : JOB_NO_MEMORY);
    locale_t previous = uselocale(plain);
    const gfold_status status = carry_out(job);
    uselocale(previous);
    freelocale(plain);
    return status;
}

static void *work(void *argument) {
    gfold_job *job = argument;
    // LLVM gives the thread that loads it a signal stack of its own, on which AddressSanitizer aborts at the
    // end.
    stack_t signal_stack;
    const bool saved = sigaltstack(NULL, &signal_stack) == 0;
    job->status = carry_out_in_c_locale(job);
    if (saved) {
        sigaltstack(&signal_stack, NULL);
    }
    snprintf(job->error, sizeof job->error, "%s", job->status != GFOLD_OK ? gfold_last_error() : "");
    job->folder.identity_is_final = true;
    gfold_folder_leave(&job->folder);
    gfold_job_close_contexts(job);
    gfold_job_release_inputs(job);
    gfold_job_events_end(&job->events, job->status, job->error);
    return NULL;
}

// Those options shape the contexts that a job opens, so with the caller's they would be ignored.
static gfold_status check_given_contexts(gfold_job *job) {
    static const char *const OPENING[] = {"device", "kernels", "memory-limit"};
    for (size_t index = 0; index < GFOLD_COUNT_OF(OPENING); index++) {
        if (gfold_job_given(job, OPENING[index])) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "the job runs on the contexts that it was given; leave out --%s",
                              OPENING[index]);
        }
    }
    job->compiled_before_job = gfold_job_compile_seconds(job);
    return GFOLD_OK;
}

static gfold_status launch(gfold_job *job) {
    GFOLD_CHECK(job->arguments.command == &gfold_advise_command ? gfold_job_refuse_advice() : GFOLD_OK);
    GFOLD_CHECK(job->has_given_contexts ? check_given_contexts(job) : gfold_job_apply_environment(job));
    GFOLD_CHECK(gfold_job_settle_inputs(job));
    job->events.quiet = job->arguments.common->quiet || !gfold_job_leads(job);
    job->started = job->phase_began = gfold_seconds();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const int error = pthread_create(&job->thread, &attributes, work, job);
    pthread_attr_destroy(&attributes);
    return error == 0 ? GFOLD_OK
                      : GFOLD_FAIL(GFOLD_ERROR_SYSTEM,
                                   "cannot start a thread: %s; raise the limits on processes and memory",
                                   strerror(error));
}

// A job that cannot start has finished, and its one event says why.
gfold_status gfold_job_start(gfold_job *job) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    const gfold_status status =
        job->status != GFOLD_OK ? GFOLD_FAIL(job->status, "%s", job->error) : launch(job);
    job->stage = status == GFOLD_OK ? JOB_RUNNING : JOB_FINISHED;
    if (status == GFOLD_OK) {
        return GFOLD_OK;
    }
    gfold_job_events_end(&job->events, status, gfold_last_error());
    return gfold_job_remember(job, status);
}

gfold_status gfold_job_finish(gfold_job *job, gfold_results **results) {
    if (results != NULL) {
        *results = NULL;
    }
    if (job == NULL || job->stage == JOB_SETTING_UP) {
        GFOLD_CHECK(gfold_job_check_setting_up(job));
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this job has not been started; call gfold_job_start first");
    }
    if (job->stage == JOB_RUNNING) {
        pthread_join(job->thread, NULL);
        job->stage = JOB_FINISHED;
    }
    if (job->status != GFOLD_OK) {
        return gfold_job_respell_error(job, GFOLD_FAIL(job->status, "%s", job->error));
    }
    return results != NULL ? gfold_results_create(job, results) : GFOLD_OK;
}

static void relay(gfold_job *job, const gfold_event *event, const gfold_observer *observer) {
    if (event->kind == GFOLD_EVENT_NOTE) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s", event->message);
    } else if (event->kind == GFOLD_EVENT_WARNING) {
        gfold_warn(observer, event->code, "%s", event->message);
    } else if (event->kind == GFOLD_EVENT_PROGRESS && gfold_report(observer, *event->progress) != GFOLD_OK) {
        gfold_job_cancel(job);
    }
}

gfold_status gfold_job_run(gfold_job *job, const gfold_observer *observer, gfold_results **results) {
    if (results != NULL) {
        *results = NULL;
    }
    GFOLD_CHECK(gfold_job_start(job));
    for (const gfold_event *event = NULL; gfold_job_next(job, 1, &event);) {
        relay(job, event, observer);
    }
    return gfold_job_finish(job, results);
}
