// Random effects: what they add to mu and to its variance. A program of its own, which other models never
// build.
//
// A species' effects and coefficients have one normal posterior. Its covariance is kept only for each group
// with itself, with the later groups that it pairs with (src/sdm/groups/pattern.h), and with the
// coefficients. Those entries, in that order, are the group's column. Effects and deviations are in the
// responses' units, and covariances in the species' own.
#ifndef SDM_GROUPS_CL
#define SDM_GROUPS_CL

#include "sdm/newton.cl"

#define NONE UINT_MAX

// `site_groups` is the dataset's sites x groupings.
#define GROUP_ARGUMENTS gfold_sdm_chunk chunk, gfold_sdm_group_sizes sizes, const __global uint *index
#define SITE_ARGUMENTS const __global uint *order, const __global uint *site_groups

// NONE for a group that is new, or that had no training site.
static inline uint group_of(GROUP_ARGUMENTS, SITE_ARGUMENTS, size_t site, uint grouping) {
    const uint own = site_groups[(size_t)order[chunk.first + site] * sizes.groupings + grouping];
    if (own >= index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping]) {
        return NONE;
    }
    const uint group = index[grouping] + own;
    return index[GFOLD_SDM_INDEX_SITES(sizes) + group] > 0 ? group : NONE;
}

typedef struct {
    size_t own, pairs, features; // where those entries start
    uint count;                  // of its pairs
    const __global uint *others;
} group_column;

static inline group_column column_of(gfold_sdm_group_sizes sizes, const __global uint *index, uint group) {
    const uint start = index[GFOLD_SDM_INDEX_STARTS(sizes) + group];
    const uint count = index[GFOLD_SDM_INDEX_STARTS(sizes) + group + 1] - start;
    const size_t own = start + (size_t)group * (1 + sizes.features);
    const group_column column = {own, own + 1, own + 1 + count, count,
                                 index + GFOLD_SDM_INDEX_OTHERS(sizes) + start};
    return column;
}

// Its place among the column's pairs, or NONE.
static inline uint find_pair(const group_column *column, uint other) {
    uint low = 0;
    for (uint high = column->count; low < high;) {
        const uint middle = (low + high) / 2;
        const bool before = column->others[middle] < other;
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low < column->count && column->others[low] == other ? low : NONE;
}

// `effects` points at the species.
static inline floatv sum_effects(GROUP_ARGUMENTS, SITE_ARGUMENTS, size_t site, __global float *effects) {
    floatv sum = 0.0f;
    for (uint grouping = 0; grouping < sizes.groupings; grouping++) {
        const uint group = group_of(chunk, sizes, index, order, site_groups, site, grouping);
        if (group != NONE) {
            sum += ROW(effects, GFOLD_SDM_GROUP_EFFECTS(sizes) + group);
        }
    }
    return sum;
}

// How far the tie has moved since the effects were last scaled with it.
static inline floatv pending_scale(gfold_sdm_chunk chunk, __global float *tie) {
    return ROW(tie, GFOLD_SDM_TIE_SCALE) / ROW(tie, GFOLD_SDM_TIE_COVARIANCES_SCALE);
}

// Adds the effects to mu. `tie` may be NULL. A work-item owns one vector of species at one site.
__kernel void sdm_add_effects(GROUP_ARGUMENTS, SITE_ARGUMENTS, __global float *effects, __global float *tie,
                              __global float *means) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, site = at / chunk.stride, species = at % chunk.stride;
    if (site >= chunk.sites) {
        return;
    }
    const floatv sum = sum_effects(chunk, sizes, index, order, site_groups, site, effects + species);
    add_v(tie ? pending_scale(chunk, tie + species) * sum : sum, means + at);
}

// Adds to the loss's derivative in the tie's scale, given that in mu. A work-item owns one vector of species.
__kernel void sdm_effects_gradient(GROUP_ARGUMENTS, SITE_ARGUMENTS, __global float *effects,
                                   const __global float *slopes, __global float *tie) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    floatv sum = 0.0f;
    for (size_t site = 0; site < chunk.sites; site++) {
        sum += load_row(slopes + site * chunk.stride + species) *
               sum_effects(chunk, sizes, index, order, site_groups, site, effects + species);
    }
    ROW(tie + species, GFOLD_SDM_TIE_GROUP_SLOPE) +=
        sum / ROW(tie + species, GFOLD_SDM_TIE_COVARIANCES_SCALE);
}

// Brings the effects, their deviations and their covariances to the tie's scale, before sdm_tie_scale records
// it. A work-item owns one vector of species in one row.
__kernel void sdm_scale_effects(gfold_sdm_chunk chunk, gfold_sdm_group_sizes sizes, __global float *tie,
                                __global float *effects) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, row = at / chunk.stride;
    if (row < GFOLD_SDM_GROUP_ROWS(sizes) && row != GFOLD_SDM_GROUP_COST(sizes)) {
        const floatv ratio = pending_scale(chunk, tie + at % chunk.stride);
        store_row(load_row(effects + at) * (row < GFOLD_SDM_GROUP_COVARIANCES(sizes) ? ratio : ratio * ratio),
                  effects + at);
    }
}

// What a known group adds to the variance of mu. Two groups that are not paired count as uncorrelated.
static inline floatv known_variance(GROUP_ARGUMENTS, SITE_ARGUMENTS, size_t site, uint group,
                                    const __global float *features, size_t site_stride,
                                    __global float *covariances) {
    const group_column column = column_of(sizes, index, group);
    floatv shared = 0.0f;
    for (uint feature = 0; feature < sizes.features; feature++) {
        shared += features[feature * site_stride + site] * ROW(covariances, column.features + feature);
    }
    for (uint grouping = 0; grouping < sizes.groupings; grouping++) {
        const uint other = group_of(chunk, sizes, index, order, site_groups, site, grouping);
        const uint pair = other != NONE && other > group ? find_pair(&column, other) : NONE;
        if (pair != NONE) {
            shared += ROW(covariances, column.pairs + pair);
        }
    }
    return ROW(covariances, column.own) + 2.0f * shared;
}

// Adds the effects' part to the variance of mu; or with `only_new`, writes that of new groups in its place. A
// work-item owns one vector of species at one site.
__kernel void sdm_effects_variance(GROUP_ARGUMENTS, SITE_ARGUMENTS, const __global float *parameters,
                                   __global float *effects, const __global float *features, uint site_stride,
                                   int only_new, __global float *unknown) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, site = at / chunk.stride, species = at % chunk.stride;
    if (site >= chunk.sites) {
        return;
    }
    effects += species;
    floatv sum = only_new ? (floatv)(0.0f) : load_row(unknown + at);
    for (uint grouping = 0; grouping < sizes.groupings; grouping++) {
        const uint group = group_of(chunk, sizes, index, order, site_groups, site, grouping);
        if (group == NONE) {
            const floatv deviation = ROW(effects, grouping) / load_row(parameters + chunk.units_at + species);
            sum += deviation * deviation;
        } else if (!only_new) {
            sum += known_variance(chunk, sizes, index, order, site_groups, site, group, features, site_stride,
                                  effects + GFOLD_SDM_GROUP_COVARIANCES(sizes) * chunk.stride);
        }
    }
    store_row(sum, unknown + at);
}

#include "sdm/groups_fit.cl"

#endif
