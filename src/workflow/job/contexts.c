// Opening the devices that a run selected, and telling their compilation from the time of its phases.
#include "core/memory.h"
#include "workflow/job/state.h"
#include <math.h>
#include <string.h>

gfold_status gfold_job_select_devices(gfold_job *job, const char *selector, const gfold_observer *observer,
                                      gfold_devices **devices) {
    GFOLD_CHECK(gfold_devices_select(selector, observer, devices));
    if (job->front_end.on_devices != NULL) {
        job->front_end.on_devices(job->front_end.user, *devices);
    }
    return GFOLD_OK;
}

static gfold_status select_devices(gfold_job *job, gfold_devices **devices) {
    char *selector = job->arguments.common->device;
    if (selector[0] == '\0') {
        snprintf(selector, sizeof job->arguments.common->device, "auto");
    }
    if (job->cluster == NULL || job->cluster->node_ranks == 1 || strcmp(selector, "auto") != 0) {
        return gfold_job_select_devices(job, selector, gfold_job_observer(job), devices);
    }
    // Ranks that share a node share out all its devices of the best kind.
    GFOLD_CHECK(gfold_job_select_devices(job, selector, NULL, devices));
    const bool gpu = gfold_devices_info(*devices, 0)->type == GFOLD_DEVICE_GPU;
    gfold_devices_destroy(*devices);
    gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE, "auto chose %s for a node's ranks to share",
              gpu ? "gpu:all" : "cpu:all, since no GPU was found,");
    return gfold_job_select_devices(job, gpu ? "gpu:all" : "cpu:all", NULL, devices);
}

// Devices are dealt to a node's ranks in turn or, if there are fewer of them, ranks to devices.
static bool belongs_to_rank(const gfold_cluster *cluster, size_t device, size_t device_count) {
    if (cluster == NULL) {
        return true;
    }
    const size_t rank = (size_t)cluster->node_rank;
    const size_t ranks = (size_t)cluster->node_ranks;
    return device_count >= ranks ? device % ranks == rank : rank % device_count == device;
}

gfold_status gfold_job_forgive_device(gfold_job *job, gfold_status status, bool others) {
    // Some drivers report a device's memory as the host's.
    const bool device_fault = status == GFOLD_ERROR_DEVICE || status == GFOLD_ERROR_DEVICE_MEMORY ||
                              status == GFOLD_ERROR_HOST_MEMORY;
    if (!device_fault || !others || !(job->arguments.traits & JOB_TUNES)) {
        return status;
    }
    job->events.mute = false; // no other rank knows
    gfold_warn(gfold_job_observer(job), "device-left-out", "a device is left out: %s", gfold_last_error());
    return GFOLD_OK;
}

void gfold_job_retire_context(gfold_job *job, size_t index) {
    gfold_context *retired = job->contexts[index];
    for (job->working_count--; index < job->working_count; index++) {
        job->contexts[index] = job->contexts[index + 1];
    }
    job->contexts[index] = retired;
}

static gfold_status open_contexts(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    gfold_devices *devices = NULL;
    size_t chosen[JOB_MAX_DEVICES];
    size_t count = 0;
    GFOLD_TRY(select_devices(job, &devices));
    for (size_t index = 0; index < gfold_devices_count(devices) && count < JOB_MAX_DEVICES; index++) {
        chosen[count] = index;
        count += belongs_to_rank(job->cluster, index, gfold_devices_count(devices));
    }
    for (size_t index = 0; index < count; index++) {
        const gfold_context_options *options = gfold_job_values(job, gfold_context_option_table());
        gfold_context **context = &job->contexts[job->context_count];
        *context = gfold_pool_lend(job->pool, gfold_devices_info(devices, chosen[index]), options);
        status = *context == NULL ? gfold_devices_open(devices, chosen[index], options, context) : GFOLD_OK;
        job->context_count += status == GFOLD_OK;
        GFOLD_TRY(gfold_job_forgive_device(job, status, job->context_count > 0 || index + 1 < count));
    }
    job->working_count = job->context_count;
    job->compiled_before_job = gfold_job_compile_seconds(job);
    gfold_job_events_watch(&job->events, job->contexts[0]);
done:
    gfold_devices_destroy(devices);
    return status;
}

gfold_status gfold_job_contexts(gfold_job *job, gfold_context *const **contexts, size_t *count) {
    GFOLD_CHECK(job->context_count == 0 ? open_contexts(job) : GFOLD_OK);
    *contexts = job->contexts;
    *count = job->working_count;
    return GFOLD_OK;
}

gfold_status gfold_job_context(gfold_job *job, gfold_context **context) {
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    GFOLD_CHECK(gfold_job_contexts(job, &contexts, &count));
    // A search has used them all, and finishes on the first that still works.
    if (count > 1 && !(job->arguments.traits & JOB_TUNES)) {
        if (job->has_given_contexts) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "the job has %zu contexts, but this is one task; add only one", count);
        }
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "'%s' selects %zu devices, but this is one task and runs on one; select one, such as "
            "--device %s",
            job->arguments.common->device, count, gfold_context_device(contexts[0])->id);
    }
    *context = contexts[0];
    return GFOLD_OK;
}

double gfold_compile_seconds(gfold_context *context) {
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    return usage.compile_seconds;
}

double gfold_job_compile_seconds(const gfold_job *job) {
    double longest = 0;
    for (size_t index = 0; index < job->context_count; index++) {
        longest = fmax(longest, gfold_compile_seconds(job->contexts[index]));
    }
    return longest - job->compiled_before_job;
}

void gfold_job_enter(gfold_job *job, gfold_job_phase phase) {
    const double now = gfold_seconds();
    const double compiled = gfold_job_compile_seconds(job);
    job->phase_seconds[job->phase] +=
        fmax(now - job->phase_began - (compiled - job->compiled_before_phase), 0);
    job->phase = phase;
    job->phase_began = now;
    job->compiled_before_phase = compiled;
}

void gfold_job_show_device_notes(gfold_job *job) {
    for (size_t index = 0; index < job->context_count; index++) {
        const char *note = NULL;
        for (size_t at = 0; (note = gfold_context_note(job->contexts[index], at)) != NULL; at++) {
            gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE, "%s", note);
        }
    }
}

static gfold_status add_context(gfold_job *job, gfold_context *context) {
    GFOLD_REQUIRE(context != NULL && job->context_count < JOB_MAX_DEVICES);
    if ((job->arguments.traits & (JOB_USES_DEVICE | JOB_ADVISED)) != JOB_USES_DEVICE) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this command takes no context; leave it out");
    }
    for (size_t index = 0; index < job->context_count; index++) {
        GFOLD_REQUIRE(job->contexts[index] != context);
    }
    job->contexts[job->context_count++] = gfold_context_retain(context);
    job->working_count = job->context_count;
    job->has_given_contexts = true;
    return GFOLD_OK;
}

gfold_status gfold_job_add_context(gfold_job *job, gfold_context *context) {
    GFOLD_CHECK(gfold_job_check_setting_up(job));
    return gfold_job_remember(job, add_context(job, context));
}

void gfold_job_close_contexts(gfold_job *job) {
    gfold_job_events_watch(&job->events, NULL);
    const bool reusable = !job->has_given_contexts && job->status != GFOLD_ERROR_DEVICE &&
                          job->status != GFOLD_ERROR_DEVICE_MEMORY;
    for (size_t index = 0; index < job->context_count; index++) {
        if (reusable && index < job->working_count) {
            gfold_pool_keep(job->pool, job->contexts[index],
                            gfold_job_values(job, gfold_context_option_table()));
        }
        gfold_context_destroy(job->contexts[index]);
    }
    gfold_pool_destroy(job->pool);
    job->pool = NULL;
    job->context_count = job->working_count = 0;
}
