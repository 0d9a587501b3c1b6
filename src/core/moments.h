// Welford's running mean and sum of squared deviations. Inline, since every library uses it.
#ifndef GFOLD_CORE_MOMENTS_H
#define GFOLD_CORE_MOMENTS_H

// It starts as zeros.
typedef struct gfold_moments {
    double count, mean, squares;
} gfold_moments;

static inline void gfold_moments_add(gfold_moments *moments, double value) {
    const double deviation = value - moments->mean;
    moments->mean += deviation / ++moments->count;
    moments->squares += deviation * (value - moments->mean);
}

#endif
