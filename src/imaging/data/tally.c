#include "core/memory.h"
#include "core/sized.h"
#include "imaging/data/samples.h"
#include "imaging/products/beam.h"

#include <gridfold/checks.h>

enum {
    PAIR_SLOTS = 4096,
    LENGTH_SHIFT = 21, // leaves a float's exponent and two more bits: four bins to an octave
    LENGTH_BINS = 1024
};

// Baselines shorter than this share of the longest, such as those within one site of a global array, are too
// short for any suggested grid to tell from zero.
static const double SHORTEST_SHARE = 5.0 / 2048;

struct gfold_tally {
    gfold_visibility_summary sums; // with weighted sums in place of the means, and Σ w q² of the resolution
    uint64_t lengths[LENGTH_BINS];
    // Each slot follows the lowest key that falls in it: a fair sample that a mirror always joins.
    struct {
        uint64_t key;
        bool paired;
    } followed[PAIR_SLOTS];
};

gfold_status gfold_tally_create(gfold_tally **tally) {
    GFOLD_REQUIRE(tally != NULL);
    GFOLD_CHECK(GFOLD_NEW(*tally, 1));
    (*tally)->sums.min_baseline = INFINITY;
    return GFOLD_OK;
}

void gfold_tally_destroy(gfold_tally *tally) {
    free(tally);
}

static uint32_t length_bin(double length) {
    const float rounded = (float)length;
    uint32_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits >> LENGTH_SHIFT;
}

static void follow(gfold_tally *tally, uint64_t key) {
    const size_t slot = (key >> 2U) % PAIR_SLOTS;
    const uint64_t kept = tally->followed[slot].key;
    if (kept == (key ^ 1U)) {
        tally->followed[slot].paired = true;
    } else if (kept == 0 || key < kept) {
        tally->followed[slot].key = key;
        tally->followed[slot].paired = false;
    }
}

gfold_status gfold_tally_add(gfold_tally *tally, const gfold_visibilities *block) {
    GFOLD_ADOPT(gfold_visibilities, block);
    GFOLD_REQUIRE(tally != NULL && gfold_block_is_complete(block));
    gfold_visibility_summary sums = tally->sums;
    for (size_t i = 0; i < block->count; i++) {
        if (!gfold_sample_is_usable(block, i)) {
            sums.flagged++;
            continue;
        }
        const double length = sqrt(block->u[i] * block->u[i] + block->v[i] * block->v[i]);
        sums.visibilities++;
        sums.min_baseline = GFOLD_MIN(sums.min_baseline, length);
        sums.max_baseline = GFOLD_MAX(sums.max_baseline, length);
        sums.weight_sum += block->weight[i];
        sums.mean_re += block->weight[i] * block->re[i];
        sums.mean_im += block->weight[i] * block->im[i];
        const double q2 = length * length * GFOLD_ARCSEC * GFOLD_ARCSEC;
        const double power = block->weight[i] * (block->re[i] * block->re[i] + block->im[i] * block->im[i]);
        sums.resolution += block->weight[i] * q2;
        sums.fine_signal += (power - 2) * q2 * q2;
        tally->lengths[length_bin(length)]++;
        follow(tally, gfold_sample_key(block, i));
    }
    tally->sums = sums;
    return GFOLD_OK;
}

static double short_baseline(const gfold_tally *tally) {
    uint32_t bin = length_bin(tally->sums.max_baseline * SHORTEST_SHARE);
    uint64_t count = 0;
    for (uint32_t longer = bin; longer < LENGTH_BINS; longer++) {
        count += tally->lengths[longer];
    }
    for (uint64_t seen = tally->lengths[bin]; seen * 20 < count;) {
        seen += tally->lengths[++bin];
    }
    const uint32_t bits = bin << LENGTH_SHIFT;
    float length = 0;
    memcpy(&length, &bits, sizeof length);
    return fmax(length, tally->sums.min_baseline);
}

void gfold_tally_get_summary(const gfold_tally *tally, gfold_visibility_summary *summary, size_t size) {
    gfold_visibility_summary result = {.flagged = tally == NULL ? 0 : tally->sums.flagged};
    if (tally != NULL && tally->sums.visibilities > 0) {
        result = tally->sums;
        result.mean_re /= result.weight_sum;
        result.mean_im /= result.weight_sum;
        result.resolution =
            GFOLD_FWHM_PER_SIGMA / (GFOLD_PI * sqrt(2 * result.resolution / result.weight_sum));
        result.short_baseline = short_baseline(tally);
        double pairs = 0;
        double singles = 0;
        for (size_t slot = 0; slot < PAIR_SLOTS; slot++) {
            pairs += tally->followed[slot].paired;
            singles += tally->followed[slot].key != 0 && !tally->followed[slot].paired;
        }
        result.paired = 2 * pairs / (2 * pairs + singles);
    }
    gfold_export_struct(summary, size, &result, sizeof result);
}
