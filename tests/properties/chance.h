// Random cases for property tests. GRIDFOLD_TEST_SEED, by default 1, gives another set of them.
#ifndef GFOLD_TESTS_CHANCE_H
#define GFOLD_TESTS_CHANCE_H

#include "support/support.h"

uint64_t chance_bits(void);
// From `low` up to `high`.
double chance_real(double low, double high);
// From `low` to `high`, both included.
int chance_int(int low, int high);

// Baselines within `reach` wavelengths along each axis, with weights over six decades. Lasts as test_array's
// do.
gfold_visibilities chance_visibilities(size_t count, double reach, int channels);

#endif
