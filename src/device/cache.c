// What is worked out once for a context and shared by its queues: FFT plans, and what a library gets right.
#include "core/memory.h"
#include "device/state.h"

struct gfold_cache_entry {
    gfold_cache_entry *next;
    uint64_t key;
    void *thing;
    void (*destroy)(void *);
};

static gfold_status add_entry(gfold_context *context, gfold_cache_entry wanted, gfold_cache_maker *make,
                              void *arguments) {
    gfold_cache_entry *entry = NULL;
    GFOLD_CHECK(GFOLD_NEW(entry, 1));
    *entry = wanted;
    const gfold_status status = make(arguments, &entry->thing);
    if (status != GFOLD_OK) {
        free(entry);
        return status;
    }
    entry->next = context->cache;
    context->cache = entry;
    return GFOLD_OK;
}

gfold_status gfold_context_cached(gfold_context *context, uint64_t key, gfold_cache_maker *make,
                                  void *arguments, void (*destroy)(void *), void **thing) {
    GFOLD_CHECK(gfold_device_check_process());
    gfold_status status = GFOLD_OK;
    pthread_mutex_lock(&context->caching);
    const gfold_cache_entry *found = context->cache;
    while (found != NULL && found->key != key) {
        found = found->next;
    }
    if (found == NULL) {
        GFOLD_TRY(add_entry(context, (gfold_cache_entry){.key = key, .destroy = destroy}, make, arguments));
        found = context->cache;
    }
    *thing = found->thing;
done:
    pthread_mutex_unlock(&context->caching);
    return status;
}

void gfold_cache_destroy(gfold_cache_entry *entries) {
    while (entries != NULL) {
        gfold_cache_entry *next = entries->next;
        if (entries->destroy != NULL) {
            entries->destroy(entries->thing);
        }
        free(entries);
        entries = next;
    }
}
