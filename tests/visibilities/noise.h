// Random visibilities for the tests.
#ifndef GFOLD_TESTS_VISIBILITIES_NOISE_H
#define GFOLD_TESTS_VISIBILITIES_NOISE_H

#include "core/random.h"
#include "support/support.h"

typedef struct test_samples {
    gfold_visibilities block;
    double *u, *v, *re, *im, *weight;
} test_samples;

// A point source of 1 Jy on baselines within ±`reach`, with uneven weights and `excess` times their noise.
static inline test_samples test_noisy_point(size_t count, double reach, double excess) {
    double *values = test_array(5 * count, sizeof(double));
    test_samples made = {.u = values,
                         .v = values + count,
                         .re = values + 2 * count,
                         .im = values + 3 * count,
                         .weight = values + 4 * count};
    gfold_random random = {.key = count};
    for (size_t i = 0; i < count; i++) {
        made.u[i] = reach * (2 * gfold_random_uniform(&random) - 1);
        made.v[i] = reach * (2 * gfold_random_uniform(&random) - 1);
        made.weight[i] = 1 + 9 * gfold_random_uniform(&random);
        made.re[i] = 1 + excess * gfold_random_normal(&random) / sqrt(made.weight[i]);
        made.im[i] = excess * gfold_random_normal(&random) / sqrt(made.weight[i]);
    }
    made.block = (gfold_visibilities){
        .size = sizeof made.block, count, made.u, made.v, made.re, made.im, made.weight, NULL};
    return made;
}

#endif
