// Newton steps for each species by itself. Every number of a species is in a row of `stride`, so that the
// lanes of a vector solve as many systems at once. A symmetric matrix is its lower triangle, row by row.
#ifndef SDM_NEWTON_CL
#define SDM_NEWTON_CL

#include "sdm/penalty.cl"

// On the logit or log scale.
#define LONGEST_SPECIES_STEP 2.0f
// Added to the diagonal, for a species with no responses and no prior.
#define LEAST_PIVOT 1e-3f

#define TRIANGLE(order) ((size_t)(order) * ((order) + 1) / 2)
// Of the species that `values` points at.
#define ROW(values, row) (*(__global floatv *)((values) + (size_t)(row)*chunk.stride))
#define ENTRY(values, row, column) ROW(values, TRIANGLE(row) + (column))

// The products of pairs of a site's features, as rows of a triangle in which they follow `factors` others.
// Those of two different features are doubled, so that x'Cx is a plain sum over C's triangle. A work-item
// owns one feature at a vector of sites.
__kernel void sdm_products(uint factors, uint features, uint site_stride, const __global float *activations,
                           __global float *products) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, row = at / site_stride, site = at % site_stride;
    if (row >= features) {
        return;
    }
    const floatv own = load_row(activations + at);
    products += (TRIANGLE(factors + row) + factors) * site_stride + site;
    for (size_t column = 0; column <= row; column++) {
        const floatv other = load_row(activations + column * site_stride + site);
        store_row((column < row ? 2.0f : 1.0f) * own * other, products + column * site_stride);
    }
}

// The rest of that triangle: posterior means of a factor times another, or times a feature. A work-item owns
// one of its `order` rows at one site.
__kernel void sdm_factor_products(gfold_sdm_chunk chunk, uint order, uint site_stride,
                                  const __global float *activations, const __global float *draws,
                                  const __global float *weights, __global float *products) {
    const size_t row = get_global_id(0) / chunk.sites, site = get_global_id(0) % chunk.sites;
    if (row >= order) {
        return;
    }
    draws += site * chunk.factors * chunk.sample_stride;
    weights += site * chunk.sample_stride;
    const bool is_factor = row < chunk.factors;
    const float feature = is_factor ? 1.0f : activations[(row - chunk.factors) * site_stride + site];
    for (size_t column = 0; column <= row && column < chunk.factors; column++) {
        float sum = 0.0f;
        for (uint s = 0; s < chunk.samples; s++) {
            const float own = is_factor ? draws[row * chunk.sample_stride + s] : feature;
            sum += weights[s] * own * draws[column * chunk.sample_stride + s];
        }
        products[(TRIANGLE(row) + column) * site_stride + site] = column < row ? 2.0f * sum : sum;
    }
}

// Adds the sum of the first `count` values of each row to its place in `sums`, from `first` on. A team owns a
// row.
__kernel void sdm_sum_rows(uint rows, uint count, uint stride, const __global float *values, uint first,
                           __global float *sums) {
    __local float8 shared[TEAM_LIMIT];
    if (TEAM_IS_BEYOND(rows)) {
        return;
    }
    const size_t row = group_index();
    floatv sum = 0.0f, lost = 0.0f;
    TEAM_FOR_VECTORS(at, count) {
        const floatv value = load_row(values + row * stride + at);
        const floatv part = lost + (lane_numbers() < (int)(count - at) ? value : (floatv)(0.0f)),
                     next = sum + part;
        lost = part - (next - sum);
        sum = next;
    }
    const float total = team_sum((float8)(sum_lanes(sum)), shared).s0;
    if (TEAM_RANK == 0) {
        sums[first + row] += total;
    }
}

// Cholesky's factor of hessian + prior, with the inverses of its pivots on the diagonal. `hessian` has the
// doubling of sdm_products, and `prior` is NULL, or square and the same for every species. Gives half the log
// of the determinant.
static inline floatv factorise_species(gfold_sdm_chunk chunk, uint order, __global float *hessian,
                                       const __global float *prior, __global float *root) {
    floatv log_root = 0.0f;
    for (uint row = 0; row < order; row++) {
        for (uint column = 0; column <= row; column++) {
            const floatv whole = (column < row ? 0.5f : 1.0f) * ENTRY(hessian, row, column) +
                                 (prior ? prior[row * order + column] : 0.0f);
            floatv rest = whole;
            for (uint k = 0; k < column; k++) {
                rest -= ENTRY(root, row, k) * ENTRY(root, column, k);
            }
            if (column < row) {
                ENTRY(root, row, column) = rest * ENTRY(root, column, column);
            } else {
                // The floor keeps the factor tame where rounding has eaten the pivot.
                const floatv pivot = (rest < 1e-6f * whole ? 1e-6f * whole : rest) + LEAST_PIVOT;
                ENTRY(root, row, row) = 1.0f / sqrt(pivot);
                log_root += 0.5f * log_v(pivot);
            }
        }
    }
    return log_root;
}

// Replaces a gradient by the step, and gives what the whole step would gain if the loss were quadratic.
static inline floatv solve_species(gfold_sdm_chunk chunk, uint order, __global float *root,
                                   __global float *step) {
    floatv gain = 0.0f;
    for (uint row = 0; row < order; row++) {
        floatv rest = ROW(step, row);
        for (uint k = 0; k < row; k++) {
            rest -= ENTRY(root, row, k) * ROW(step, k);
        }
        rest *= ENTRY(root, row, row);
        ROW(step, row) = rest;
        gain += 0.5f * rest * rest;
    }
    floatv squares = 0.0f;
    for (uint row = order; row-- > 0;) {
        floatv rest = ROW(step, row);
        for (uint k = row + 1; k < order; k++) {
            rest -= ENTRY(root, k, row) * ROW(step, k);
        }
        rest *= ENTRY(root, row, row);
        ROW(step, row) = rest;
        squares += rest * rest;
    }
    const floatv share =
        LONGEST_SPECIES_STEP / at_least(chunk.link_scale * sqrt(squares), LONGEST_SPECIES_STEP);
    for (uint row = 0; row < order; row++) {
        ROW(step, row) *= share;
    }
    return gain;
}

// Replaces the factor by the inverse of the matrix.
static inline void invert_species(gfold_sdm_chunk chunk, uint order, __global float *root) {
    for (uint row = 0; row < order; row++) {
        for (uint column = 0; column < row; column++) {
            floatv sum = 0.0f;
            for (uint k = column; k < row; k++) {
                sum += ENTRY(root, row, k) * ENTRY(root, k, column);
            }
            ENTRY(root, row, column) = -sum * ENTRY(root, row, row);
        }
    }
    for (uint row = 0; row < order; row++) {
        for (uint column = 0; column <= row; column++) {
            floatv sum = 0.0f;
            for (uint k = row; k < order; k++) {
                sum += ENTRY(root, k, row) * ENTRY(root, k, column);
            }
            ENTRY(root, row, column) = sum;
        }
    }
}

// The share of its step that a species takes, which halves whenever the step turns back on the last one.
// `last` keeps that step, and then 1 less the share.
static inline floatv damp_step(gfold_sdm_chunk chunk, uint order, __global float *step,
                               __global float *last) {
    floatv turn = 0.0f;
    for (uint row = 0; row < order; row++) {
        turn += (ROW(step, row) + 0.3f * ROW(last, row)) * ROW(last, row);
        ROW(last, row) = ROW(step, row);
    }
    const floatv share = at_most(
        at_least((turn < 0.0f ? (floatv)(0.5f) : (floatv)(1.2f)) * (1.0f - ROW(last, order)), 0.05f), 1.0f);
    ROW(last, order) = 1.0f - share;
    return share;
}

// Fills the rows of a pooled number. `prior` is the community's mean and precision, and `variance` the
// species' posterior one.
static inline void store_pooled(gfold_sdm_chunk chunk, float2 prior, floatv value, floatv variance,
                                floatv gain, __global float *rows) {
    ROW(rows, GFOLD_SDM_POOL_DEVIATION) = value - prior.x;
    ROW(rows, GFOLD_SDM_POOL_SQUARE) = (value - prior.x) * (value - prior.x);
    ROW(rows, GFOLD_SDM_POOL_RELIABILITY) = at_least(1.0f - prior.y * variance, 0.0f);
    ROW(rows, GFOLD_SDM_POOL_GAIN) = gain;
}

// Puts the curvatures of a chunk, sites x species, in the species' own units. A work-item owns one vector.
__kernel void sdm_curvatures_in_units(gfold_sdm_chunk chunk, const __global float *parameters, ulong first,
                                      __global float *curvatures) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at < (size_t)chunk.sites * chunk.stride) {
        const floatv unit = load_row(parameters + chunk.units_at + at % chunk.stride);
        store_row(load_row(curvatures + first + at) * unit * unit, curvatures + first + at);
    }
}

// The step of the joint model for the log dispersion and the `order` rows that follow it, given the factors.
// `gradient` is that of the mean loss over `sites`, without what `strengths` adds (see sdm_update);
// `hessians` and `prior` belong to the total loss. `steps` gets a row of gains and then those 1 + order rows.
// A work-item owns one vector of species.
__kernel void sdm_joint_step(gfold_sdm_chunk chunk, uint order, float sites, const __global float *parameters,
                             const __global float *gradient, const __global gfold_sdm_strength *strengths,
                             __global float *hessians, const __global float *prior, __global float *roots,
                             __global float *steps) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    hessians += species, roots += species, steps += species;
    const floatv own_unit = load_row(parameters + chunk.units_at + species);
    floatv dispersion_gain = 0.0f;
    for (uint row = 0; row <= order; row++) {
        const size_t at = chunk.dispersions_at + (size_t)row * chunk.stride + species;
        const gfold_sdm_strength strength = strengths[at / GFOLD_SDM_PADDING];
        const floatv w = load_row(parameters + at), unit = row > 0 ? own_unit : (floatv)(1.0f);
        const floatv slope = load_row(gradient + at) + strength.l1 * sign_of(w) + 2.0f * strength.l2 * w;
        const floatv descent = -sites * (unit * slope + strength.precision * w / unit);
        if (row > 0) {
            ROW(steps, 1 + row) = descent;
            ENTRY(hessians, row - 1, row - 1) +=
                sites * (2.0f * strength.l2 * unit * unit + strength.precision);
        } else {
            // No response has more information about a log dispersion than the Gaussian's 2.
            const floatv step =
                at_most(at_least(descent / (sites * (2.0f + strength.precision)), -1.0f), 1.0f);
            ROW(steps, 1) = at_most(at_least(w + step, -strength.bound), strength.bound) - w;
            dispersion_gain = 0.5f * ROW(steps, 1) * descent;
        }
    }
    factorise_species(chunk, order, hessians, prior, roots);
    ROW(steps, 0) = dispersion_gain + solve_species(chunk, order, roots, steps + 2 * chunk.stride);
}

// Sets those rows to what they were in `saved`, plus a share of their steps, plus a share of `mixing`, order
// x factors, times the saved loadings. A work-item owns one vector of species.
__kernel void sdm_joint_move(gfold_sdm_chunk chunk, uint order, __global float *saved, float step_share,
                             __global float *steps, float mixing_share, const __global float *mixing,
                             __global float *parameters) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    const floatv unit = load_row(parameters + chunk.units_at + species);
    saved += species, steps += species, parameters += chunk.dispersions_at + species;
    ROW(parameters, 0) = ROW(saved, 0) + (step_share != 0.0f ? step_share * ROW(steps, 1) : (floatv)(0.0f));
    for (uint row = 0; row < order; row++) {
        floatv change = step_share != 0.0f ? step_share * unit * ROW(steps, 2 + row) : (floatv)(0.0f);
        for (uint d = 0; mixing_share != 0.0f && d < chunk.factors; d++) {
            change += mixing_share * mixing[row * chunk.factors + d] * ROW(saved, 1 + d);
        }
        ROW(parameters, 1 + row) = ROW(saved, 1 + row) + change;
    }
}

#endif
