// What passes from a job's threads to its caller's.
#ifndef GFOLD_WORKFLOW_JOB_EVENTS_H
#define GFOLD_WORKFLOW_JOB_EVENTS_H

#include "workflow/job/command.h"
#include "workflow/job/progress_bar.h"
#include <pthread.h>
#include <stdatomic.h>

#define JOB_MESSAGE_BYTES 8192

typedef struct gfold_queued_event gfold_queued_event;

typedef struct gfold_job_events {
    gfold_observer observer;
    atomic_bool cancelled;
    bool quiet; // no notes and no progress
    bool mute;  // no warnings either, while another rank gives the same
    json_t *warnings, *warning_codes;
    char *report; // every line so far
    size_t report_length, report_capacity;

    pthread_mutex_t lock; // guards the fields down to the gap
    pthread_cond_t arrived;
    gfold_queued_event *first, *last;
    gfold_progress progress;
    double progress_offered_at;
    bool progress_waits, ended;
    gfold_context *watched; // borrowed, until its compiling has been noted
    double compiled_before;

    // What the caller was given last.
    gfold_event shown;
    gfold_progress shown_progress;
    gfold_progress_bar bar;
    gfold_queued_event *shown_source;
    char *shown_message;
} gfold_job_events;

// A note will say if this context's driver spends long on compiling. NULL ends that, before the context does.
void gfold_job_events_watch(gfold_job_events *events, gfold_context *context);

// Release them even after a failure.
gfold_status gfold_job_events_init(gfold_job_events *events);
void gfold_job_events_release(gfold_job_events *events);

// The last that a job's thread does. A failure becomes an event.
void gfold_job_events_end(gfold_job_events *events, gfold_status status, const char *message);

#endif
