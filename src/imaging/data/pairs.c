#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/samples.h"

#include <gridfold/checks.h>

// The keys of the samples kept so far, in an open-addressed table that is at most three quarters full.
struct gfold_pair_filter {
    uint64_t *keys;
    size_t count, capacity;
};

gfold_status gfold_pair_filter_create(gfold_pair_filter **filter) {
    GFOLD_REQUIRE(filter != NULL);
    return GFOLD_NEW(*filter, 1);
}

void gfold_pair_filter_destroy(gfold_pair_filter *filter) {
    if (filter != NULL) {
        free(filter->keys);
        free(filter);
    }
}

// The slot that holds the key or its mirror's, or else the empty one where it belongs.
static uint64_t *find_slot(const gfold_pair_filter *filter, uint64_t key) {
    size_t slot = (size_t)(key >> 2U) & (filter->capacity - 1);
    while (filter->keys[slot] != 0 && (filter->keys[slot] ^ key) > 1) {
        slot = (slot + 1) & (filter->capacity - 1);
    }
    return &filter->keys[slot];
}

static gfold_status grow(gfold_pair_filter *filter) {
    gfold_pair_filter larger = {.count = filter->count, .capacity = GFOLD_MAX(2 * filter->capacity, 1024)};
    GFOLD_CHECK(GFOLD_NEW(larger.keys, larger.capacity));
    for (size_t slot = 0; slot < filter->capacity; slot++) {
        if (filter->keys[slot] != 0) {
            *find_slot(&larger, filter->keys[slot]) = filter->keys[slot];
        }
    }
    free(filter->keys);
    *filter = larger;
    return GFOLD_OK;
}

gfold_status gfold_pair_filter_apply(gfold_pair_filter *filter, const gfold_visibilities *block,
                                     double *weight) {
    GFOLD_ADOPT(gfold_visibilities, block);
    GFOLD_REQUIRE(filter != NULL && gfold_block_is_complete(block) && weight != NULL);
    for (size_t i = 0; i < block->count; i++) {
        weight[i] = block->weight[i];
        if (!gfold_sample_is_usable(block, i)) {
            continue;
        }
        if (filter->count >= filter->capacity / 4 * 3) {
            GFOLD_CHECK(grow(filter));
        }
        const uint64_t key = gfold_sample_key(block, i);
        uint64_t *slot = find_slot(filter, key);
        if (*slot == 0) {
            *slot = key;
            filter->count++;
        } else if (*slot != key) {
            weight[i] = 0;
        }
    }
    return GFOLD_OK;
}
