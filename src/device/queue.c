#include "core/memory.h"
#include "core/progress.h"
#include "device/exclusive_launch.h"
#include "device/limits.h"
#include "device/state.h"

static gfold_status open_handle(gfold_queue *queue, cl_command_queue host_queue) {
    gfold_context *context = queue->context;
    cl_command_queue_properties properties = context->profiler != NULL ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_int code = CL_SUCCESS;
    if (host_queue == NULL) {
        queue->handle = clCreateCommandQueue(context->handle, context->device.handle, properties, &code);
    } else {
        code = clGetCommandQueueInfo(host_queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
        code = code == CL_SUCCESS ? clRetainCommandQueue(host_queue) : code;
        queue->handle = code == CL_SUCCESS ? host_queue : NULL;
    }
    queue->profiling = context->profiler != NULL && properties & CL_QUEUE_PROFILING_ENABLE;
    return gfold_context_check(context, code, "creating a queue");
}

static gfold_status create(gfold_context *context, cl_command_queue host_queue, gfold_queue **created) {
    gfold_queue *queue = NULL;
    GFOLD_CHECK(gfold_device_check_process());
    GFOLD_CHECK(GFOLD_NEW(queue, 1));
    queue->context = gfold_context_retain(context);
    const gfold_status status = open_handle(queue, host_queue);
    if (status != GFOLD_OK) {
        gfold_context_destroy(context);
        free(queue);
        return status;
    }
    if (context->needs_exclusive) {
        gfold_exclusive_join(queue);
    }
    *created = queue;
    return GFOLD_OK;
}

gfold_status gfold_queue_create(gfold_context *context, gfold_queue **queue) {
    return create(context, context->host_queue, queue);
}

gfold_status gfold_queue_create_private(gfold_context *context, gfold_queue **queue) {
    return create(context, NULL, queue);
}

gfold_queue *gfold_queue_retain(gfold_queue *queue) {
    gfold_references_add(&queue->references);
    return queue;
}

gfold_context *gfold_queue_context(const gfold_queue *queue) {
    return queue->context;
}

bool gfold_queue_is_batched(const gfold_queue *queue) {
    return queue->member != NULL;
}

gfold_status gfold_queue_afford(gfold_queue *queue, size_t bytes, const char *what) {
    const bool reserved = queue->member != NULL && bytes <= gfold_member_reserved_bytes(queue->member);
    return reserved ? GFOLD_OK : gfold_context_afford(queue->context, bytes, what);
}

static bool read_time(cl_event event, cl_profiling_info moment, cl_ulong *time) {
    return clGetEventProfilingInfo(event, moment, sizeof *time, time, NULL) == CL_SUCCESS;
}

// Hands the oldest `count` commands, which have finished, to the profiler.
static void collect(gfold_queue *queue, size_t count) {
    for (const gfold_timed_command *command = queue->timed; command < queue->timed + count; command++) {
        cl_ulong start = 0;
        cl_ulong end = 0;
        const bool started = command->before != NULL
                                 ? read_time(command->before, CL_PROFILING_COMMAND_END, &start)
                                 : read_time(command->event, CL_PROFILING_COMMAND_START, &start);
        if (started && read_time(command->event, CL_PROFILING_COMMAND_END, &end) && end >= start) {
            gfold_profiler_record(queue->context, command->name, command->transfer_bytes, start, end);
        }
        if (command->before != NULL) {
            clReleaseEvent(command->before);
        }
        clReleaseEvent(command->event);
    }
    queue->timed_count -= count;
    memmove(queue->timed, queue->timed + count, queue->timed_count * sizeof *queue->timed);
}

void gfold_queue_settle(gfold_queue *queue) {
    if (gfold_device_forked()) {
        return;
    }
    if (queue->member != NULL) {
        gfold_member_wait(queue->member, false);
    } else {
        clFinish(queue->handle);
        collect(queue, queue->timed_count);
    }
}

void gfold_queue_destroy(gfold_queue *queue) {
    if (queue == NULL || gfold_device_forked() || !gfold_references_drop(&queue->references)) {
        return;
    }
    gfold_queue_settle(queue);
    if (queue->member != NULL) {
        gfold_member_leave(queue->member);
    } else {
        if (queue->context->needs_exclusive) {
            gfold_exclusive_leave(queue);
        }
        clReleaseCommandQueue(queue->handle);
    }
    gfold_queue_release_scratch(queue);
    gfold_kernels_destroy(queue->kernels);
    gfold_context_destroy(queue->context);
    free(queue);
}

gfold_status gfold_queue_finish(gfold_queue *queue) {
    GFOLD_CHECK(gfold_device_check_process());
    if (queue->member != NULL) {
        return gfold_member_wait(queue->member, true);
    }
    GFOLD_CHECK(gfold_context_check(queue->context, clFinish(queue->handle), "waiting for the device"));
    collect(queue, queue->timed_count);
    return GFOLD_OK;
}

void gfold_queue_drained(gfold_queue *queue) {
    collect(queue, queue->timed_count);
}

cl_event *gfold_queue_next_event(gfold_queue *queue) {
    if (!queue->profiling) {
        return NULL;
    }
    if (queue->timed_count == GFOLD_TIMED_COMMANDS) {
        // Waiting for only the older half keeps the device fed.
        clWaitForEvents(1, &queue->timed[GFOLD_TIMED_COMMANDS / 2 - 1].event);
        collect(queue, GFOLD_TIMED_COMMANDS / 2);
    }
    queue->timed[queue->timed_count] = (gfold_timed_command){0};
    return &queue->timed[queue->timed_count].event;
}

gfold_status gfold_queue_enqueued(gfold_queue *queue, cl_int code, const char *name, size_t transfer_bytes) {
    if (code == CL_SUCCESS && queue->profiling) {
        queue->timed[queue->timed_count].name = name;
        queue->timed[queue->timed_count++].transfer_bytes = transfer_bytes;
    }
    return gfold_context_check(queue->context, code, name);
}

// Held by a library call that compiles, and by every one on a driver that needs exclusive launches
// (device/exclusive_launch.h), since the widths of a library's launches are not known.
static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

static gfold_status call_alone(gfold_queue *queue, gfold_library_call *call, void *arguments) {
    pthread_mutex_lock(&one_at_a_time);
    gfold_status status = call(queue->handle, arguments);
    status = status == GFOLD_OK ? gfold_queue_finish(queue) : status;
    pthread_mutex_unlock(&one_at_a_time);
    return status;
}

static gfold_status call_guarded(gfold_queue *queue, gfold_library_call *call, void *arguments) {
    return queue->context->needs_exclusive ? call_alone(queue, call, arguments)
                                           : call(queue->handle, arguments);
}

static gfold_status call_compiling(gfold_queue *queue, gfold_library_call *call, void *arguments) {
    GFOLD_CHECK(gfold_queue_finish(queue));
    GFOLD_CHECK(gfold_limits_allow_library(&queue->context->device.info));
    pthread_mutex_lock(&queue->context->compiling);
    const double start = gfold_seconds();
    const gfold_status status = call_alone(queue, call, arguments);
    gfold_context_add_compile_time(queue->context, gfold_seconds() - start);
    pthread_mutex_unlock(&queue->context->compiling);
    return status;
}

gfold_status gfold_queue_call(gfold_queue *queue, const char *name, bool compiles, gfold_library_call *call,
                              void *arguments) {
    GFOLD_CHECK(gfold_device_check_process());
    GFOLD_REQUIRE(queue->member == NULL);
    if (compiles) {
        return call_compiling(queue, call, arguments);
    }
    if (!queue->profiling) {
        return call_guarded(queue, call, arguments);
    }
    gfold_status status = GFOLD_OK;
    cl_event before = NULL;
    GFOLD_CHECK(gfold_context_check(queue->context,
                                    clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &before), name));
    GFOLD_TRY(call_guarded(queue, call, arguments));
    GFOLD_TRY(gfold_queue_enqueued(
        queue, clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, gfold_queue_next_event(queue)), name, 0));
    queue->timed[queue->timed_count - 1].before = before;
    before = NULL;
done:
    if (before != NULL) {
        clReleaseEvent(before);
    }
    return status;
}
