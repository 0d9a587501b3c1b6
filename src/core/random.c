#include "core/random.h"
#include "core/hash.h"
#include <Random123/philox.h>
#include <math.h>

static uint64_t philox(uint64_t key, uint64_t low, uint64_t high) {
    const philox4x32_key_t philox_key = {{(uint32_t)key, (uint32_t)(key >> 32U)}};
    const philox4x32_ctr_t counter = {
        {(uint32_t)low, (uint32_t)(low >> 32U), (uint32_t)high, (uint32_t)(high >> 32U)}};
    const philox4x32_ctr_t bits = philox4x32(counter, philox_key);
    return (uint64_t)bits.v[1] << 32U | bits.v[0];
}

uint64_t gfold_random_key(uint64_t seed, const char *purpose, int setting, int fold) {
    return philox(seed, gfold_hash_text(0, purpose), (uint64_t)(uint32_t)setting << 32U | (uint32_t)fold);
}

uint64_t gfold_random_bits(gfold_random *random) {
    return philox(random->key, random->counter++, 0);
}

double gfold_random_uniform(gfold_random *random) {
    return ((double)(gfold_random_bits(random) >> 12U) + 0.5) * 0x1p-52;
}

double gfold_random_normal(gfold_random *random) {
    const double radius = sqrt(-2 * log(gfold_random_uniform(random)));
    return radius * cos(2 * GFOLD_PI * gfold_random_uniform(random));
}

// The remainder's bias is below bound / 2^64.
size_t gfold_random_below(gfold_random *random, size_t bound) {
    return (size_t)(gfold_random_bits(random) % bound);
}

void gfold_random_shuffle(gfold_random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        const size_t chosen = gfold_random_below(random, left);
        const uint32_t item = items[chosen];
        items[chosen] = items[left - 1];
        items[left - 1] = item;
    }
}
