// Coherent averages in time, of each baseline and channel.
#ifndef GFOLD_IO_OBSERVATION_AVERAGE_H
#define GFOLD_IO_OBSERVATION_AVERAGE_H

#include "io/observation/scans.h"

// What averaging has cost, as sums over the samples.
typedef struct gfold_averaging_loss {
    double weight, spread;        // Σ w, and Σ w |baseline - its mean|²
    double power, averaged_power; // Σ (w |V|² - 2), before and after
    double samples;
} gfold_averaging_loss;

// Start one zeroed but for its first three fields, and release it even after a failure.
typedef struct gfold_averager {
    const char *path;
    const gfold_scans *scans;
    const gfold_time_bins *bins;
    gfold_key_index index;
    struct gfold_average *averages;
    size_t capacity, taken;
} gfold_averager;

// Leaves out flagged samples.
gfold_status gfold_averager_add(gfold_averager *averager, const gfold_visibility_batch *batch);
// Fills a batch and its origins with the next averages, which have the times of their bins, and adds to
// `loss`. `moments` receives the middle one of each bin. The batch is empty after the last.
void gfold_averager_take(gfold_averager *averager, gfold_visibility_batch *batch, uint32_t *moments,
                         gfold_averaging_loss *loss);
void gfold_averager_release(gfold_averager *averager);

#endif
