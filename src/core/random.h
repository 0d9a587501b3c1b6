// Counter-based random numbers (Philox 4x32-10). cl/compute/random.cl draws from the same keys on a device.
#ifndef GFOLD_CORE_RANDOM_H
#define GFOLD_CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

#define GFOLD_PI 3.14159265358979323846

// The key of an independent stream. `purpose` names its use, such as "initial loadings"; a fit outside a
// search has setting 0, and one on all the data has fold GFOLD_NO_FOLD.
uint64_t gfold_random_key(uint64_t seed, const char *purpose, int setting, int fold);

// Start one as {.key = ...}.
typedef struct gfold_random {
    uint64_t key, counter;
} gfold_random;

uint64_t gfold_random_bits(gfold_random *random);
// In (0, 1), both ends excluded.
double gfold_random_uniform(gfold_random *random);
double gfold_random_normal(gfold_random *random);
// In [0, bound).
size_t gfold_random_below(gfold_random *random, size_t bound);
void gfold_random_shuffle(gfold_random *random, uint32_t *items, size_t count);

#endif
