// The regularizers of docs/explanation/imaging-model.md: their sums, and their gradient added to the data
// term's.
#include "imaging/rows.cl"
#include "imaging/shared.h"

// What a pass includes. The planes may be NULL: 1 where sparsity counts, the logarithm of the prior, a
// constant slope for each channel, and the channels on either side, which another device holds.
typedef struct {
    int wanted, is_signed;
    __global const float *sparse, *log_prior, *pull, *before, *after;
} penalty_parts;

// sqrt(squares + knee²) - knee, without cancellation.
INLINE floatv above_knee(floatv squares, floatv root, float knee) {
    return squares / (root + knee);
}

// A pixel with m < n - 1 and l > 0 has the differences to its western and northern neighbours, so each pixel
// enters its own pair, its eastern neighbour's and its southern neighbour's.
INLINE floatv variation(__global const float *image, position at, floatv here,
                        gfold_penalty_settings settings, penalty_parts parts, floatv *sums) {
    const int n = at.n;
    const floatv east = pixels_near(image, at, 0, 1), south = pixels_near(image, at, -1, 0);
    const floatv across = within(pixels_near(image, at, 0, -1) - here, at, 0, n - 1, 1, n);
    const floatv up = within(pixels_near(image, at, 1, 0) - here, at, 0, n - 1, 1, n);
    const floatv east_across = within(here - east, at, 0, n - 1, 0, n - 1);
    const floatv south_up = within(here - south, at, 1, n, 1, n);
    const floatv squares = across * across + up * up;
    sums[GFOLD_PENALTY_TSV] += squares;
    floatv slope = 2.0f * settings.strength[GFOLD_PENALTY_TSV] * ((east_across + south_up) - (across + up));
    if (parts.wanted & 1 << GFOLD_PENALTY_TV) {
        const float knee = settings.rounding[GFOLD_PENALTY_TV] * settings.rounding[GFOLD_PENALTY_TV];
        const floatv east_up = pixels_near(image, at, 1, 1) - east;
        const floatv south_across = pixels_near(image, at, -1, -1) - south;
        const floatv root = sqrt(squares + knee);
        sums[GFOLD_PENALTY_TV] += above_knee(squares, root, settings.rounding[GFOLD_PENALTY_TV]);
        slope += settings.strength[GFOLD_PENALTY_TV] *
                 (east_across / sqrt(east_across * east_across + east_up * east_up + knee) +
                  south_up / sqrt(south_up * south_up + south_across * south_across + knee) -
                  (across + up) / root);
    }
    return slope;
}

INLINE floatv channel_variation(__global const float *image, position at, int planes, floatv here,
                                gfold_penalty_settings settings, penalty_parts parts, floatv *sums) {
    const float knee =
        settings.rounding[GFOLD_PENALTY_TV_CHANNEL] * settings.rounding[GFOLD_PENALTY_TV_CHANNEL];
    const bool ends = at.plane == planes - 1 && parts.after, starts = at.plane == 0 && parts.before;
    const floatv rise =
        pixels_at(ends ? parts.after : image, in_plane(at, ends ? 0 : min(at.plane + 1, planes - 1))) - here;
    const floatv risen = here - pixels_at(starts ? parts.before : image, in_plane(at, max(at.plane - 1, 0)));
    const floatv root = sqrt(rise * rise + knee);
    sums[GFOLD_PENALTY_TV_CHANNEL] +=
        above_knee(rise * rise, root, settings.rounding[GFOLD_PENALTY_TV_CHANNEL]);
    return settings.strength[GFOLD_PENALTY_TV_CHANNEL] * (risen / sqrt(risen * risen + knee) - rise / root);
}

INLINE floatv entropy(position at, floatv here, gfold_penalty_settings settings, penalty_parts parts,
                      floatv *sums) {
    const floatv softened = here + settings.rounding[GFOLD_PENALTY_ENTROPY];
    const floatv log_prior =
        parts.log_prior ? pixels_at(parts.log_prior, in_plane(at, min(at.plane, settings.prior_planes - 1)))
                        : (floatv)(settings.log_prior);
    const floatv logarithm = log_v(softened) - log_prior;
    sums[GFOLD_PENALTY_ENTROPY] += here * logarithm;
    return settings.strength[GFOLD_PENALTY_ENTROPY] * (logarithm + here / softened);
}

INLINE floatv sparsity(position at, floatv here, gfold_penalty_settings settings, penalty_parts parts,
                       floatv *sums) {
    const floatv counted = parts.sparse ? pixels_at(parts.sparse, in_plane(at, 0)) : (floatv)(1.0f);
    const float knee = settings.rounding[GFOLD_PENALTY_SPARSITY];
    floatv size = here, sign = 1.0f;
    if (parts.is_signed) {
        const floatv root = sqrt(here * here + knee * knee);
        size = above_knee(here * here, root, knee);
        sign = here / root;
    }
    sums[GFOLD_PENALTY_SPARSITY] += counted * size;
    return settings.strength[GFOLD_PENALTY_SPARSITY] * counted * sign;
}

INLINE void penalise(__global const float *image, __global float *gradient, position at, int planes,
                     gfold_penalty_settings settings, penalty_parts parts, floatv *sums) {
    const floatv here = pixels_at(image, at);
    sums[GFOLD_SLOT_FLUX] += here;
    floatv slope = pixels_at(gradient, at) + sparsity(at, here, settings, parts, sums);
    slope += variation(image, at, here, settings, parts, sums);
    if (parts.wanted & 1 << GFOLD_PENALTY_ENTROPY) {
        slope += entropy(at, here, settings, parts, sums);
    }
    if (parts.wanted & 1 << GFOLD_PENALTY_TV_CHANNEL) {
        slope += channel_variation(image, at, planes, here, settings, parts, sums);
    }
    store_pixels(parts.pull ? slope + parts.pull[at.plane] : slope, gradient, at);
}

// Every root is summed without its knee.
INLINE void penalise_rows(run rows, __global const float *image, __global float *gradient, int n, int planes,
                          gfold_penalty_settings settings, penalty_parts parts, float *totals) {
    floatv terms[GFOLD_BUILT_IN_SLOTS];
#pragma unroll
    for (int term = 0; term < GFOLD_BUILT_IN_SLOTS; term++) {
        terms[term] = 0.0f;
    }
    FOR_POSITIONS(rows, n, penalise(image, gradient, at, planes, settings, parts, terms));
#pragma unroll
    for (int term = 0; term < GFOLD_BUILT_IN_SLOTS; term++) {
        totals[term] = sum_lanes(terms[term]);
    }
}

// The usual fits get loops of their own, without branches.
OUTLINED void penalise_by_kind(run rows, __global const float *image, __global float *gradient, int n,
                               int planes, gfold_penalty_settings settings, penalty_parts parts,
                               float *totals) {
    if (CPU_FORM && !parts.sparse && !parts.log_prior && !parts.pull && !parts.is_signed &&
        (parts.wanted & ~(1 << GFOLD_PENALTY_ENTROPY)) == 0) {
        WITH_CONSTANT(entropic, parts.wanted != 0,
                      penalise_rows(rows, image, gradient, n, planes, settings,
                                    (penalty_parts){entropic << GFOLD_PENALTY_ENTROPY, 0, 0, 0, 0, 0, 0},
                                    totals));
    } else {
        penalise_rows(rows, image, gradient, n, planes, settings, parts, totals);
    }
}

__kernel void image_penalties(__global const float *image, __global float *gradient, int n, int planes,
                              gfold_penalty_settings settings, __global const float *sparse,
                              __global const float *log_prior, __global const float *pull,
                              __global const float *before, __global const float *after, __global float *sums,
                              int slot) {
    __local float scratch[GFOLD_BUILT_IN_SLOTS * GROUP_LIMIT];
    float totals[GFOLD_BUILT_IN_SLOTS];
    penalise_by_kind(
        own_run(n * planes), image, gradient, n, planes, settings,
        (penalty_parts){settings.wanted, settings.is_signed, sparse, log_prior, pull, before, after}, totals);
    store_sums(totals, GFOLD_BUILT_IN_SLOTS, scratch, sums, slot);
}
