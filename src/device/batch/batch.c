#include "device/batch/batch.h"

#include "core/memory.h"
#include "device/batch/arena.h"
#include "device/batch/round.h"
#include "device/state.h"
#include <stdio.h>
#include <time.h>

enum {
    // When no member has arrived for so long, a round starts without the rest: they may be compiling, or
    // waiting for a lock.
    PATIENCE_NANOSECONDS = 50000000,
    SECOND_NANOSECONDS = 1000000000,
    // Of the table, for each member. The most holds several epochs of a species model.
    LEAST_RECORDING_BYTES = 16 << 10,
    MOST_RECORDING_BYTES = 256 << 10,
    TRANSFER_ITEM_BYTES = 4 // as in cl/device/transfers.cl
};

struct gfold_batch_member {
    gfold_batch *batch;
    gfold_queue *queue; // NULL while the place is free
    gfold_recording recording;
    bool absent, waiting;
    gfold_status status; // of its last round
    char message[1024];
};

struct gfold_batch {
    size_t member_count, region_bytes, recording_bytes;
    gfold_batch_runner runner; // belongs to the thread that is running a round

    pthread_mutex_t lock; // guards the rest, but for the members' recordings
    pthread_cond_t changed;
    gfold_arena *arena;
    bool running;
    size_t expected;   // members that are neither absent nor waiting
    uint64_t arrivals; // counts rounds too
    gfold_batch_member *members;
};

// A fit may be alone for want of memory, so it gets little more than its own, and no arena.
static size_t recording_bytes(size_t members, size_t fit_bytes) {
    const size_t wanted = members > 1 ? gfold_round_up(fit_bytes / 2, LEAST_RECORDING_BYTES) : 0;
    return GFOLD_MIN(GFOLD_MAX(wanted, LEAST_RECORDING_BYTES), MOST_RECORDING_BYTES);
}

size_t gfold_batch_bytes(size_t members, size_t fit_bytes) {
    return members * (recording_bytes(members, fit_bytes) +
                      (members > 1 ? gfold_arena_region_bytes(fit_bytes) : fit_bytes));
}

size_t gfold_batch_affordable(gfold_context *context, size_t fit_bytes) {
    const size_t available = gfold_context_available(context);
    const size_t room = (size_t)GFOLD_MIN(available - available / 4, context->device.info.max_buffer_bytes);
    return GFOLD_MAX(GFOLD_MIN(room / (gfold_batch_bytes(2, fit_bytes) / 2), GFOLD_BATCH_MOST_MEMBERS), 1);
}

gfold_status gfold_batch_create(gfold_context *context, size_t members, size_t fit_bytes,
                                gfold_batch **batch) {
    GFOLD_REQUIRE(members >= 1 && members <= GFOLD_BATCH_MOST_MEMBERS && context->form == GFOLD_KERNELS_GPU);
    gfold_status status = GFOLD_OK;
    gfold_batch *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->changed, NULL);
    made->member_count = members;
    made->region_bytes = gfold_arena_region_bytes(fit_bytes);
    made->recording_bytes = recording_bytes(members, fit_bytes);
    GFOLD_TRY(GFOLD_NEW(made->members, members));
    GFOLD_TRY(gfold_batch_runner_create(context, members * made->recording_bytes, &made->runner));
    GFOLD_TRY(members > 1 ? gfold_arena_create(made->runner.queue, members, made->region_bytes, &made->arena)
                          : GFOLD_OK);
    *batch = made;
    made = NULL;
done:
    gfold_batch_destroy(made);
    return status;
}

void gfold_batch_destroy(gfold_batch *batch) {
    if (batch == NULL) {
        return;
    }
    gfold_arena_destroy(batch->arena);
    gfold_batch_runner_release(&batch->runner);
    pthread_mutex_destroy(&batch->lock);
    pthread_cond_destroy(&batch->changed);
    free(batch->members);
    free(batch);
}

void gfold_batch_free_memory(gfold_batch *batch) {
    pthread_mutex_lock(&batch->lock);
    gfold_arena_destroy(batch->arena);
    batch->arena = NULL;
    pthread_mutex_unlock(&batch->lock);
}

gfold_status gfold_batch_queue_create(gfold_batch *batch, size_t member, gfold_queue **queue) {
    GFOLD_REQUIRE(member < batch->member_count && batch->members[member].queue == NULL);
    GFOLD_CHECK(GFOLD_NEW(*queue, 1));
    (*queue)->context = gfold_context_retain(batch->runner.context);
    (*queue)->member = &batch->members[member];
    pthread_mutex_lock(&batch->lock);
    batch->members[member] =
        (gfold_batch_member){.batch = batch, .queue = *queue, .recording.limit = batch->recording_bytes};
    batch->expected++;
    pthread_mutex_unlock(&batch->lock);
    return GFOLD_OK;
}

void gfold_batch_set_absent(gfold_queue *queue, bool absent) {
    gfold_batch_member *member = queue != NULL ? queue->member : NULL;
    if (member == NULL || member->absent == absent) {
        return;
    }
    gfold_batch *batch = member->batch;
    pthread_mutex_lock(&batch->lock);
    member->absent = absent;
    batch->expected = absent ? batch->expected - 1 : batch->expected + 1;
    if (batch->expected == 0) {
        pthread_cond_broadcast(&batch->changed);
    }
    pthread_mutex_unlock(&batch->lock);
}

void gfold_member_leave(gfold_batch_member *member) {
    gfold_batch_set_absent(member->queue, true);
    gfold_recording_release(&member->recording);
    member->queue = NULL;
}

bool gfold_member_take_buffer(gfold_batch_member *member, size_t bytes, gfold_buffer *buffer) {
    gfold_batch *batch = member->batch;
    pthread_mutex_lock(&batch->lock);
    const bool taken = batch->arena != NULL &&
                       gfold_arena_take(batch->arena, (size_t)(member - batch->members), bytes, buffer);
    pthread_mutex_unlock(&batch->lock);
    return taken;
}

size_t gfold_member_reserved_bytes(gfold_batch_member *member) {
    gfold_batch *batch = member->batch;
    pthread_mutex_lock(&batch->lock);
    const size_t bytes = batch->arena != NULL ? batch->region_bytes : 0;
    pthread_mutex_unlock(&batch->lock);
    return bytes;
}

// Called with the lock, which it lets go of while the device works. A failure is that of all who took part.
static void run_round(gfold_batch *batch, bool reports) {
    gfold_batch_member *members[GFOLD_BATCH_MOST_MEMBERS];
    gfold_recording *recordings[GFOLD_BATCH_MOST_MEMBERS];
    size_t count = 0;
    for (gfold_batch_member *member = batch->members; member < batch->members + batch->member_count;
         member++) {
        if (member->waiting) {
            members[count] = member;
            recordings[count++] = &member->recording;
        }
    }
    char earlier[sizeof members[0]->message];
    snprintf(earlier, sizeof earlier, "%s", reports ? "" : gfold_last_error());
    batch->running = true;
    pthread_mutex_unlock(&batch->lock);
    const gfold_status status = gfold_batch_run_round(&batch->runner, recordings, count);
    pthread_mutex_lock(&batch->lock);
    for (size_t index = 0; index < count; index++) {
        gfold_batch_member *member = members[index];
        member->status = status;
        snprintf(member->message, sizeof member->message, "%s", status != GFOLD_OK ? gfold_last_error() : "");
        member->waiting = false;
        batch->expected += !member->absent;
    }
    if (status != GFOLD_OK && !reports) {
        gfold_set_error("%s", earlier);
    }
    batch->running = false;
    batch->arrivals++;
    pthread_cond_broadcast(&batch->changed);
}

// Called with the lock. True if nothing happened meanwhile.
static bool wait_in_vain(gfold_batch *batch) {
    const uint64_t arrivals = batch->arrivals;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + PATIENCE_NANOSECONDS) / SECOND_NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + PATIENCE_NANOSECONDS) % SECOND_NANOSECONDS;
    return pthread_cond_timedwait(&batch->changed, &batch->lock, &until) != 0 && batch->arrivals == arrivals;
}

gfold_status gfold_member_wait(gfold_batch_member *member, bool reports) {
    gfold_batch *batch = member->batch;
    if (member->recording.count == 0) {
        return GFOLD_OK;
    }
    pthread_mutex_lock(&batch->lock);
    member->waiting = true;
    batch->expected -= !member->absent;
    batch->arrivals++;
    for (bool overdue = false; member->waiting;) {
        if (!batch->running && (batch->expected == 0 || overdue)) {
            run_round(batch, reports);
        } else {
            overdue = wait_in_vain(batch);
        }
    }
    pthread_mutex_unlock(&batch->lock);
    gfold_recording_clear(&member->recording);
    return member->status == GFOLD_OK || !reports ? member->status
                                                  : GFOLD_FAIL(member->status, "%s", member->message);
}

static gfold_status record(gfold_batch_member *member, gfold_kernel *kernel, gfold_range range,
                           const gfold_argument *arguments, gfold_payload payload) {
    GFOLD_CHECK(gfold_recording_has_room(&member->recording, arguments, payload)
                    ? GFOLD_OK
                    : gfold_member_wait(member, true));
    return gfold_recording_add(&member->recording, kernel, range, arguments, payload);
}

gfold_status gfold_member_launch(gfold_batch_member *member, gfold_kernel *kernel, gfold_range range,
                                 const gfold_argument *arguments) {
    return record(member, kernel, range, arguments, (gfold_payload){0});
}

gfold_status gfold_member_transfer(gfold_batch_member *member, const gfold_buffer *buffer, size_t offset,
                                   gfold_payload payload) {
    const bool zeros = payload.from == NULL && payload.to == NULL;
    const char *name = zeros ? "batch_zero" : payload.from != NULL ? "batch_write" : "batch_read";
    const size_t most = zeros ? payload.bytes : member->recording.limit / 2;
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(member->queue, "device/transfers.cl", "", name, &kernel));
    for (size_t done = 0; done < payload.bytes; done += most) {
        const size_t bytes = GFOLD_MIN(payload.bytes - done, most);
        const gfold_buffer part = {.memory = buffer->memory, .offset = buffer->offset + offset + done};
        GFOLD_CHECK(record(
            member, kernel, gfold_range_of(kernel, gfold_divide_up(bytes, TRANSFER_ITEM_BYTES)),
            (const gfold_argument[]){GFOLD_BUFFER(part), GFOLD_ULONG(bytes), {0}},
            (gfold_payload){payload.from != NULL ? (const char *)payload.from + done : NULL,
                            payload.to != NULL ? (char *)payload.to + done : NULL, zeros ? 0 : bytes}));
    }
    return GFOLD_OK;
}
