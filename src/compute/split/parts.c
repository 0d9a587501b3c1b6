#include "compute/split/parts.h"

#include "core/memory.h"
#include "core/progress.h"
#include "device/threads.h"
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

// A thread stays awake so long before it sleeps, since the parts meet several times in every step.
static const double SPIN_SECONDS = 0.01;

typedef struct helper {
    gfold_part part;
    pthread_t thread;
} helper;

struct gfold_parts {
    size_t count, started;
    helper helpers[GFOLD_MAX_SPLIT];  // the first is unused
    double *offered[GFOLD_MAX_SPLIT]; // to gfold_part_sum

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    atomic_uint changes;   // may be read without it
    gfold_part_work *work; // NULL tells the helpers to leave
    void *arguments;
    uint64_t runs, meetings;
    size_t working, met;
    gfold_status status;
    char message[4096];
};

// These two are called with the lock.
static void tell_change(gfold_parts *parts) {
    parts->changes++;
    pthread_cond_broadcast(&parts->changed);
}

static void await_change(gfold_parts *parts) {
    const unsigned seen = parts->changes;
    const double until = gfold_seconds() + SPIN_SECONDS;
    pthread_mutex_unlock(&parts->lock);
    while (parts->changes == seen && gfold_seconds() < until) {
        sched_yield();
    }
    pthread_mutex_lock(&parts->lock);
    if (parts->changes == seen) {
        pthread_cond_wait(&parts->changed, &parts->lock);
    }
}

// Returns with the lock.
static void take_turn(gfold_parts *parts, size_t index) {
    const gfold_status status = parts->work(parts->arguments, index);
    pthread_mutex_lock(&parts->lock);
    if (status != GFOLD_OK && parts->status == GFOLD_OK) {
        parts->status = status;
        snprintf(parts->message, sizeof parts->message, "%s", gfold_last_error());
    }
    parts->working--;
    tell_change(parts);
}

static void *help(void *argument) {
    const gfold_part part = ((const helper *)argument)->part;
    gfold_parts *parts = part.parts;
    pthread_mutex_lock(&parts->lock);
    for (uint64_t seen = 0;; seen++) {
        while (parts->runs == seen) {
            await_change(parts);
        }
        const bool leaving = parts->work == NULL;
        pthread_mutex_unlock(&parts->lock);
        if (leaving) {
            return NULL;
        }
        take_turn(parts, part.index);
    }
}

static void announce(gfold_parts *parts, gfold_part_work *work, void *arguments) {
    pthread_mutex_lock(&parts->lock);
    parts->work = work;
    parts->arguments = arguments;
    parts->working = parts->count;
    parts->met = 0;
    parts->status = GFOLD_OK;
    parts->runs++;
    tell_change(parts);
    pthread_mutex_unlock(&parts->lock);
}

gfold_status gfold_parts_create(size_t count, gfold_parts **parts) {
    gfold_status status = GFOLD_OK;
    gfold_parts *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->changed, NULL);
    made->count = count;
    for (made->started = 1; made->started < count; made->started++) {
        helper *next = &made->helpers[made->started];
        next->part = (gfold_part){made, made->started};
        GFOLD_TRY(gfold_thread_start(&next->thread, help, next, "select fewer devices"));
    }
    *parts = made;
    made = NULL;
done:
    gfold_parts_destroy(made);
    return status;
}

void gfold_parts_destroy(gfold_parts *parts) {
    if (parts == NULL) {
        return;
    }
    announce(parts, NULL, NULL);
    for (size_t index = 1; index < parts->started; index++) {
        pthread_join(parts->helpers[index].thread, NULL);
    }
    pthread_mutex_destroy(&parts->lock);
    pthread_cond_destroy(&parts->changed);
    free(parts);
}

// Called with the lock, which it lets go of.
static gfold_status outcome(gfold_parts *parts) {
    const gfold_status status =
        parts->status == GFOLD_OK ? GFOLD_OK : GFOLD_FAIL(parts->status, "%s", parts->message);
    pthread_mutex_unlock(&parts->lock);
    return status;
}

gfold_status gfold_parts_run(gfold_parts *parts, gfold_part_work *work, void *arguments) {
    announce(parts, work, arguments);
    take_turn(parts, 0);
    while (parts->working > 0) {
        await_change(parts);
    }
    return outcome(parts);
}

gfold_status gfold_parts_check(gfold_parts *parts) {
    pthread_mutex_lock(&parts->lock);
    return outcome(parts);
}

gfold_status gfold_part_meet(gfold_part part) {
    gfold_parts *parts = part.parts;
    if (parts == NULL) {
        return GFOLD_OK;
    }
    pthread_mutex_lock(&parts->lock);
    const uint64_t meeting = parts->meetings;
    if (parts->status == GFOLD_OK && ++parts->met == parts->count) {
        parts->met = 0;
        parts->meetings++;
        tell_change(parts);
    }
    while (parts->meetings == meeting && parts->status == GFOLD_OK) {
        await_change(parts);
    }
    // A meeting that took place is a success for all, whatever has failed since.
    if (parts->meetings != meeting) {
        pthread_mutex_unlock(&parts->lock);
        return GFOLD_OK;
    }
    return outcome(parts);
}

gfold_status gfold_part_sum(gfold_part part, double *values, size_t count) {
    gfold_parts *parts = part.parts;
    if (parts == NULL) {
        return GFOLD_OK;
    }
    parts->offered[part.index] = values;
    GFOLD_CHECK(gfold_part_meet(part));
    for (size_t at = 0; part.index == 0 && at < count; at++) {
        for (size_t other = 1; other < parts->count; other++) {
            values[at] += parts->offered[other][at];
        }
        for (size_t other = 1; other < parts->count; other++) {
            parts->offered[other][at] = values[at];
        }
    }
    return gfold_part_meet(part);
}
