#include "core/memory.h"
#include "core/sized.h"
#include "device/state.h"
#include <stdio.h>

enum {
    MAX_ENTRIES = 256,
    MAX_SPANS = 32768
};

typedef struct span {
    uint64_t start, end;
} span;

// Queues report out of order and their commands overlap, so busy time is the length of a union of spans.
// Spans wait here until they are old enough that nothing earlier is likely to arrive.
struct gfold_profiler {
    size_t entry_count;
    gfold_profile_entry entries[MAX_ENTRIES];
    uint64_t busy, settled_until;
    size_t span_count;
    span spans[MAX_SPANS];
};

gfold_status gfold_profiler_create(gfold_profiler **profiler) {
    return GFOLD_NEW(*profiler, 1);
}

static int by_start(const void *left, const void *right) {
    const uint64_t first = ((const span *)left)->start;
    const uint64_t second = ((const span *)right)->start;
    return (first > second) - (first < second);
}

// The time that the earliest `count` spans add beyond `*until`, which moves to their end.
static uint64_t measure(gfold_profiler *profiler, size_t count, uint64_t *until) {
    qsort(profiler->spans, profiler->span_count, sizeof(span), by_start);
    uint64_t busy = 0;
    for (const span *next = profiler->spans; next < profiler->spans + count; next++) {
        if (next->end > *until) {
            busy += next->end - GFOLD_MAX(next->start, *until);
            *until = next->end;
        }
    }
    return busy;
}

void gfold_profiler_record(gfold_context *context, const char *name, size_t transfer_bytes, uint64_t start,
                           uint64_t end) {
    gfold_profiler *profiler = context->profiler;
    pthread_mutex_lock(&context->accounts);
    gfold_profile_entry *entry = profiler->entries;
    while (entry < profiler->entries + profiler->entry_count &&
           strncmp(entry->name, name, sizeof entry->name - 1) != 0) {
        entry++;
    }
    if (entry < profiler->entries + MAX_ENTRIES) {
        if (entry == profiler->entries + profiler->entry_count) {
            *entry = (gfold_profile_entry){.transfer = transfer_bytes > 0};
            snprintf(entry->name, sizeof entry->name, "%s", name);
            profiler->entry_count++;
        }
        entry->calls++;
        entry->bytes += transfer_bytes;
        entry->seconds += 1e-9 * (double)(end - start);
    }
    if (profiler->span_count == MAX_SPANS) {
        profiler->busy += measure(profiler, MAX_SPANS / 2, &profiler->settled_until);
        profiler->span_count = MAX_SPANS / 2;
        memcpy(profiler->spans, profiler->spans + MAX_SPANS / 2, sizeof profiler->spans / 2);
    }
    profiler->spans[profiler->span_count++] = (span){start, end};
    pthread_mutex_unlock(&context->accounts);
}

static int by_time(const void *left, const void *right) {
    const gfold_profile_entry *first = left;
    const gfold_profile_entry *second = right;
    const int order = (first->seconds < second->seconds) - (first->seconds > second->seconds);
    return order != 0 ? order : strcmp(first->name, second->name);
}

bool gfold_profile_get(gfold_context *context, size_t index, gfold_profile_entry *entry, size_t size) {
    if (context == NULL) {
        return false;
    }
    gfold_profiler *profiler = context->profiler;
    pthread_mutex_lock(&context->accounts);
    const bool exists = profiler != NULL && index < profiler->entry_count;
    if (exists) {
        qsort(profiler->entries, profiler->entry_count, sizeof *entry, by_time);
        gfold_export_struct(entry, size, &profiler->entries[index], sizeof *entry);
    }
    pthread_mutex_unlock(&context->accounts);
    return exists;
}

double gfold_profile_busy_seconds(gfold_context *context) {
    gfold_profiler *profiler = context != NULL ? context->profiler : NULL;
    if (profiler == NULL) {
        return 0;
    }
    pthread_mutex_lock(&context->accounts);
    uint64_t until = profiler->settled_until;
    const uint64_t busy = profiler->busy + measure(profiler, profiler->span_count, &until);
    pthread_mutex_unlock(&context->accounts);
    return 1e-9 * (double)busy;
}

void gfold_profile_reset(gfold_context *context) {
    if (context == NULL) {
        return;
    }
    pthread_mutex_lock(&context->accounts);
    if (context->profiler != NULL) {
        memset(context->profiler, 0, sizeof *context->profiler);
    }
    pthread_mutex_unlock(&context->accounts);
}
