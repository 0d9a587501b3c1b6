// The penalties, and the step that applies the gradient.
#ifndef SDM_PENALTY_CL
#define SDM_PENALTY_CL

#include "compute/optimizer.cl"
#include "sdm/family.cl"

// Adds the derivative of l1 |w| + l2 w^2 + precision (w / unit)^2 / 2 to the gradient, takes one step in w /
// unit, holds w within its bound, and clears the gradient for the next step. The unit is 1, but in the rows
// of loadings and weights it is the species' own. A work-item owns one vector of parameters.
__kernel void sdm_update(gfold_sdm_chunk chunk, gfold_optimizer_rule rule, uint count,
                         const __global gfold_sdm_strength *strengths, __global float *gradient,
                         __global float *moments, __global float *parameters) {
    const uint at = get_global_id(0) * VECTOR_WIDTH;
    if (at >= count) {
        return;
    }
    const gfold_sdm_strength strength = strengths[at / GFOLD_SDM_PADDING];
    const floatv unit = chunk.inverse_link == GFOLD_SDM_IDENTITY && at >= chunk.loadings_at
                            ? load_row(parameters + chunk.units_at + (at - chunk.loadings_at) % chunk.stride)
                            : (floatv)(1.0f);
    const floatv w = load_row(parameters + at);
    const floatv slope = load_row(gradient + at) + strength.l1 * sign_of(w) + 2.0f * strength.l2 * w;
    floatv first = load_row(moments + at), second = load_row(moments + count + at);
    const floatv change =
        unit * optimizer_update(rule, unit * slope + strength.precision * w / unit, &first, &second);
    store_row(at_most(at_least(w - change, -strength.bound), strength.bound), parameters + at);
    store_row(first, moments + at);
    store_row(second, moments + count + at);
    store_row((floatv)(0.0f), gradient + at);
}

// Holds a count species' marginal mean m = exp(mu + |L_j|^2 / 2) near its responses, by the Poisson deviance
// strength (m - y - y log(m / y)) / (1 + the species' mean), whose gradient is 0 on average where the model
// is true. Writes the gradient in mu to `mu_slopes`, sites x species; adds that in L to `gradient`, and the
// sum over sites to the second row of `values`. A work-item owns one vector of species.
__kernel void sdm_penalise_means(SURVEY_ARGUMENTS, const __global float *means,
                                 const __global float *summaries, float strength, __global float *mu_slopes,
                                 __global float *gradient, __global float *values) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    const floatv shift = 0.5f * latent_variance(chunk, parameters, species);
    const floatv weight =
        strength / (1.0f + load_row(summaries + GFOLD_SDM_SUMMARY_MEAN * chunk.stride + species));
    floatv value = 0.0f, total = 0.0f, curvature;
    for (size_t site = 0; site < chunk.sites; site++) {
        sdm_cell cell = load_plain_cell(chunk, responses, order[chunk.first + site], species);
        poisson_prepare(chunk, &cell);
        const floatv log_mean = load_row(means + site * chunk.stride + species) + shift;
        const floatv slope = -chunk.site_weight * weight * poisson_slope(chunk, &cell, log_mean, &curvature);
        store_row(slope, mu_slopes + site * chunk.stride + species);
        value -= weight * poisson_fit(chunk, &cell, log_mean);
        total += slope;
    }
    for (size_t d = 0; d < chunk.factors; d++) {
        const size_t at = chunk.loadings_at + d * chunk.stride + species;
        add_v(total * load_row(parameters + at), gradient + at);
    }
    add_v(value, values + GFOLD_SDM_PENALTY_OVER_SITES * chunk.stride + species);
}

// The L2 penalty on L L' without that matrix: l2 (|L'L|^2 - sum_j |L_j|^4), the last sum only if the diagonal
// is left out. `product` is (L'L) L', factors x species. Adds to the gradient, and writes each species' part
// of the penalty to `values`. A work-item owns one vector of species.
__kernel void sdm_penalise_gram(gfold_sdm_chunk chunk, const __global float *parameters,
                                const __global float *product, float l2, int with_diagonal,
                                __global float *gradient, __global float *values) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    const floatv own = with_diagonal ? (floatv)(0.0f) : latent_variance(chunk, parameters, species);
    floatv value = 0.0f;
    for (uint d = 0; d < chunk.factors; d++) {
        const size_t at = (size_t)d * chunk.stride + species;
        const floatv loading = load_row(parameters + chunk.loadings_at + at);
        const floatv slope = l2 * (load_row(product + at) - own * loading);
        value += slope * loading;
        add_v(4.0f * slope, gradient + chunk.loadings_at + at);
    }
    store_row(value, values + GFOLD_SDM_PENALTY_OF_PARAMETERS * chunk.stride + species);
}

// Replaces each entry c of `pairs` + `diagonal` I, species x species, by the derivative of l1 |c| + l2 c^2,
// and writes the sum of each column's penalties to `values`. A work-item owns one vector of columns.
__kernel void sdm_penalise_pairs(gfold_sdm_chunk chunk, float diagonal, float l1, float l2, int with_diagonal,
                                 __global float *pairs, __global float *values) {
    const uint first = get_global_id(0) * VECTOR_WIDTH;
    if (first >= chunk.stride) {
        return;
    }
    const intv column = lane_numbers() + (int)first;
    floatv value = 0.0f;
    for (int row = 0; row < (int)chunk.species; row++) {
        __global float *address = pairs + (size_t)row * chunk.stride + first;
        const floatv entry = load_row(address);
        const floatv c = column != row ? entry : with_diagonal ? entry + diagonal : (floatv)(0.0f);
        value += l1 * magnitude(c) + l2 * c * c;
        store_row(l1 * sign_of(c) + 2.0f * l2 * c, address);
    }
    store_row(value, values + GFOLD_SDM_PENALTY_OF_PARAMETERS * chunk.stride + first);
}

// Replaces a positive semi-definite matrix G, `size` square in padded rows, by (I + G)^-1: Gauss-Jordan
// elimination, which needs no pivoting here. One team does it, and a member owns vectors of columns.
__kernel void sdm_invert_gram(uint size, uint stride, __global float *matrix) {
    if (TEAM_IS_BEYOND(1)) {
        return;
    }
    TEAM_FOR(k, size) {
        matrix[k * stride + k] += 1.0f;
    }
    team_sync();
    for (uint k = 0; k < size; k++) {
        const float inverse = 1.0f / matrix[k * stride + k];
        TEAM_FOR_VECTORS(column, size) {
            // Column k stays as it is until every member has read it.
            const floatv scaled = lane_numbers() == (int)(k - column)
                                      ? (floatv)(0.0f)
                                      : inverse * load_row(matrix + k * stride + column);
            const uint rows = VECTOR_WIDTH == 1 && column == k ? 0 : size;
            for (uint row = 0; row < rows; row++) {
                __global float *address = matrix + row * stride + column;
                store_row(row == k ? scaled : load_row(address) - matrix[row * stride + k] * scaled, address);
            }
        }
        team_sync();
        TEAM_FOR(row, size) {
            matrix[row * stride + k] = row == k ? inverse : -matrix[row * stride + k] * inverse;
        }
        team_sync();
    }
}

#endif
