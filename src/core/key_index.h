// Numbers keys in the order in which they are first met. Inline, since all the libraries use it.
#ifndef GFOLD_CORE_KEY_INDEX_H
#define GFOLD_CORE_KEY_INDEX_H

#include "core/hash.h"
#include "core/memory.h"

typedef struct gfold_key {
    uint64_t first, second;
} gfold_key;

// Start one zeroed.
typedef struct gfold_key_index {
    gfold_key *keys; // by their numbers
    size_t count, capacity;
    size_t *slots; // open addressing, at most half full: a key's number plus 1, or 0
    size_t slot_count;
} gfold_key_index;

static inline size_t *gfold_key_slot(const gfold_key_index *index, gfold_key key) {
    size_t slot = (size_t)gfold_hash_word(gfold_hash_word(0, key.first), key.second);
    for (;; slot++) {
        size_t *held = &index->slots[slot & (index->slot_count - 1)];
        if (*held == 0 || memcmp(&index->keys[*held - 1], &key, sizeof key) == 0) {
            return held;
        }
    }
}

// SIZE_MAX for a key that has not been met.
static inline size_t gfold_key_find(const gfold_key_index *index, gfold_key key) {
    return index->slot_count > 0 ? *gfold_key_slot(index, key) - 1 : SIZE_MAX;
}

// Gives the key's number, which for a new one is the `count` before the call.
static inline gfold_status gfold_key_include(gfold_key_index *index, gfold_key key, size_t *number) {
    *number = gfold_key_find(index, key);
    if (*number != SIZE_MAX) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(GFOLD_RESERVE(index->keys, index->capacity, index->count + 1));
    if (2 * (index->count + 1) > index->slot_count) {
        const size_t slot_count = GFOLD_MAX(2 * index->slot_count, 64);
        size_t *slots = NULL;
        GFOLD_CHECK(GFOLD_NEW(slots, slot_count));
        free(index->slots);
        index->slots = slots;
        index->slot_count = slot_count;
        for (size_t i = 0; i < index->count; i++) {
            *gfold_key_slot(index, index->keys[i]) = i + 1;
        }
    }
    *number = index->count++;
    index->keys[*number] = key;
    *gfold_key_slot(index, key) = index->count;
    return GFOLD_OK;
}

static inline void gfold_key_index_clear(gfold_key_index *index) {
    free(index->keys);
    free(index->slots);
    *index = (gfold_key_index){0};
}

// A real number as half of a key.
static inline uint64_t gfold_key_of_real(double value) {
    uint64_t word = 0;
    memcpy(&word, &value, sizeof word);
    return word;
}

#endif
