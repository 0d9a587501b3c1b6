#include "device/batch/arena.h"

#include "core/memory.h"
#include "core/references.h"
#include <pthread.h>

enum {
    ALIGNMENT = 256,   // enough for any vector, and for a GPU's widest access
    MOST_BUFFERS = 128 // in a region
};

typedef struct extent {
    size_t start, end;
} extent;

typedef struct region {
    size_t count;
    extent taken[MOST_BUFFERS]; // in order
} region;

struct gfold_arena {
    gfold_references references;
    gfold_buffer whole;
    size_t region_bytes;
    pthread_mutex_t lock;
    region *regions;
};

size_t gfold_arena_region_bytes(size_t fit_bytes) {
    return gfold_round_up(fit_bytes + fit_bytes / 8, ALIGNMENT) + (size_t)MOST_BUFFERS * ALIGNMENT;
}

gfold_status gfold_arena_create(gfold_queue *queue, size_t regions, size_t region_bytes,
                                gfold_arena **arena) {
    gfold_status status = GFOLD_OK;
    gfold_arena *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    pthread_mutex_init(&made->lock, NULL);
    made->region_bytes = region_bytes;
    GFOLD_TRY(GFOLD_NEW(made->regions, regions));
    // Writing to it makes a driver allocate now, while there is still the choice of a smaller batch.
    GFOLD_TRY(gfold_buffer_upload(queue, NULL, gfold_product(regions, region_bytes), "a batch of fits",
                                  &made->whole));
    *arena = made;
    made = NULL;
done:
    gfold_arena_destroy(made);
    return status;
}

void gfold_arena_destroy(gfold_arena *arena) {
    if (arena == NULL || !gfold_references_drop(&arena->references)) {
        return;
    }
    gfold_buffer_release(&arena->whole);
    pthread_mutex_destroy(&arena->lock);
    free(arena->regions);
    free(arena);
}

bool gfold_arena_take(gfold_arena *arena, size_t index, size_t bytes, gfold_buffer *buffer) {
    region *own = &arena->regions[index];
    const size_t padded = gfold_round_up(bytes, ALIGNMENT);
    size_t start = index * arena->region_bytes, place = 0;
    const size_t end = start + arena->region_bytes;
    pthread_mutex_lock(&arena->lock);
    while (place < own->count && own->taken[place].start - start < padded) {
        start = own->taken[place++].end;
    }
    const bool fits = own->count < MOST_BUFFERS && padded <= end - start;
    if (fits) {
        memmove(own->taken + place + 1, own->taken + place, (own->count++ - place) * sizeof(extent));
        own->taken[place] = (extent){start, start + padded};
        gfold_references_add(&arena->references);
        *buffer = (gfold_buffer){arena->whole.memory, bytes, arena->whole.context, arena, start};
    }
    pthread_mutex_unlock(&arena->lock);
    return fits;
}

void gfold_arena_give_back(const gfold_buffer *buffer) {
    gfold_arena *arena = buffer->arena;
    region *own = &arena->regions[buffer->offset / arena->region_bytes];
    size_t place = 0;
    pthread_mutex_lock(&arena->lock);
    while (own->taken[place].start != buffer->offset) {
        place++;
    }
    memmove(own->taken + place, own->taken + place + 1, (--own->count - place) * sizeof(extent));
    pthread_mutex_unlock(&arena->lock);
    gfold_arena_destroy(arena);
}
