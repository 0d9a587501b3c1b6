#include "core/memory.h"
#include "imaging/samples.h"

#include <gridfold/checks.h>

enum {
    PIXELS_PER_FRINGE = 5,
    FEWEST_SUGGESTED = 64, // pixels a side
    MOST_SUGGESTED = 1024,
    PAIR_SLOTS = 4096,
    LENGTH_SHIFT = 21, // leaves a float's exponent and two more bits: four bins to an octave
    LENGTH_BINS = 1024
};

struct gfold_tally {
    gfold_visibility_summary sums; // with weighted sums in place of the means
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
        tally->lengths[length_bin(length)]++;
        follow(tally, gfold_sample_key(block, i));
    }
    tally->sums = sums;
    return GFOLD_OK;
}

// Baselines too short for any suggested grid to tell from zero, such as those within one site of a global
// array, say nothing of the field and are left out.
static double short_baseline(const gfold_tally *tally) {
    uint32_t bin = length_bin(tally->sums.max_baseline * PIXELS_PER_FRINGE / (2 * MOST_SUGGESTED));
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

// Rounds down to two significant digits, so that the size is easy to type again.
static double tidy(double value) {
    const double scale = pow(10, 1 - floor(log10(value)));
    return floor(value * scale) / scale;
}

gfold_status gfold_suggest_grid(const gfold_visibility_summary *summary, gfold_image_grid *grid) {
    GFOLD_REQUIRE(summary != NULL && summary->size >= sizeof *summary && grid != NULL);
    if (grid->cell == 0) {
        grid->cell = tidy(1 / (PIXELS_PER_FRINGE * summary->max_baseline * GFOLD_ARCSEC));
        if (!(grid->cell > 0 && isfinite(grid->cell))) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "no pixel size suits a longest baseline of %g wavelengths; check u and v",
                              summary->max_baseline);
        }
    }
    if (grid->npix == 0) {
        const double field = 2 / (summary->short_baseline * GFOLD_ARCSEC);
        for (grid->npix = FEWEST_SUGGESTED; grid->npix < MOST_SUGGESTED && grid->npix * grid->cell < field;) {
            grid->npix *= 2;
        }
    }
    return gfold_image_grid_check(*grid);
}
