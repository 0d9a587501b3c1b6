#include "io/observation/average.h"

#include <math.h>

// Weighted sums. Those of the baseline are about the first sample's, so that its spread does not cancel.
typedef struct gfold_average {
    double first_u, first_v;
    double u, v, w, spread, re, im, power, weight;
    uint32_t samples, channel;
} average;

gfold_status gfold_averager_add(gfold_averager *averager, const gfold_visibility_batch *batch) {
    const gfold_origins *origins = batch->origins;
    for (size_t i = 0; i < batch->count; i++) {
        const double weight = batch->weight[i];
        if (!(weight > 0)) {
            continue;
        }
        const size_t known = averager->index.count;
        size_t moment = 0;
        size_t index = 0;
        GFOLD_CHECK(gfold_scans_find(averager->scans, origins->time[i], averager->path, &moment));
        const uint64_t field = origins->has_fields ? origins->field[i] : 0;
        const gfold_key key = {(uint64_t)averager->bins->bin_of[moment] << 32U | batch->file_channel[i],
                               field << 32U | origins->station[0][i] << 16U | origins->station[1][i]};
        GFOLD_CHECK(GFOLD_RESERVE(averager->averages, averager->capacity, known + 1));
        GFOLD_CHECK(gfold_key_include(&averager->index, key, &index));
        averager->averages[known] = (average){batch->u[i], batch->v[i], .channel = batch->channel[i]};
        average *sums = &averager->averages[index];
        const double u = batch->u[i] - sums->first_u;
        const double v = batch->v[i] - sums->first_v;
        sums->u += weight * u;
        sums->v += weight * v;
        sums->w += isfinite(batch->w[i]) ? weight * batch->w[i] : 0;
        sums->spread += weight * (u * u + v * v);
        sums->re += weight * batch->re[i];
        sums->im += weight * batch->im[i];
        sums->power += weight * (batch->re[i] * batch->re[i] + batch->im[i] * batch->im[i]);
        sums->weight += weight;
        sums->samples++;
    }
    return GFOLD_OK;
}

void gfold_averager_take(gfold_averager *averager, gfold_visibility_batch *batch, uint32_t *moments,
                         gfold_averaging_loss *loss) {
    gfold_origins *origins = batch->origins;
    batch->count = GFOLD_MIN(averager->index.count - averager->taken, GFOLD_BATCH_SAMPLES);
    for (size_t i = 0; i < batch->count; i++, averager->taken++) {
        const average *sums = &averager->averages[averager->taken];
        const gfold_key key = averager->index.keys[averager->taken];
        const gfold_time_bin *bin = &averager->bins->bins[key.first >> 32U];
        batch->u[i] = sums->first_u + sums->u / sums->weight;
        batch->v[i] = sums->first_v + sums->v / sums->weight;
        batch->w[i] = sums->w / sums->weight;
        batch->re[i] = sums->re / sums->weight;
        batch->im[i] = sums->im / sums->weight;
        batch->weight[i] = sums->weight;
        batch->channel[i] = sums->channel;
        origins->station[0][i] = (uint16_t)(key.second >> 16U);
        origins->station[1][i] = (uint16_t)key.second;
        origins->field[i] = (uint32_t)(key.second >> 32U);
        origins->time[i] = bin->time;
        moments[i] = bin->moment;
        loss->weight += sums->weight;
        loss->spread += fmax(sums->spread - (sums->u * sums->u + sums->v * sums->v) / sums->weight, 0);
        loss->power += sums->power - 2.0 * sums->samples;
        loss->averaged_power += (sums->re * sums->re + sums->im * sums->im) / sums->weight - 2;
        loss->samples += sums->samples;
    }
}

void gfold_averager_release(gfold_averager *averager) {
    gfold_key_index_clear(&averager->index);
    free(averager->averages);
    *averager = (gfold_averager){0};
}
