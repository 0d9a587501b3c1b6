// Welford's running mean and sum of squared deviations, and a sum of products. Inline, since every library
// uses them.
#ifndef GFOLD_CORE_MOMENTS_H
#define GFOLD_CORE_MOMENTS_H

#include <stddef.h>

// It starts as zeros.
typedef struct gfold_moments {
    double count, mean, squares;
} gfold_moments;

static inline void gfold_moments_add(gfold_moments *moments, double value) {
    const double deviation = value - moments->mean;
    moments->mean += deviation / ++moments->count;
    moments->squares += deviation * (value - moments->mean);
}

static inline double gfold_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

#endif
