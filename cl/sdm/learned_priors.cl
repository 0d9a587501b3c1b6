// The gradients of the learned priors, for the steps of the joint model. loading_prior.c and
// coefficient_prior.c in src/sdm/priors define them.
#ifndef SDM_LEARNED_PRIORS_CL
#define SDM_LEARNED_PRIORS_CL

#include "sdm/newton.cl"

// Adds (A + information B) L to the gradient in each species' loadings, in its own units. `matrices` has A
// and then B. A work-item owns one vector of species.
__kernel void sdm_shrink_loadings(gfold_sdm_chunk chunk, __global float *parameters,
                                  const __global float *matrices, const __global float *information,
                                  __global float *gradient) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    const floatv unit = load_row(parameters + chunk.units_at + species),
                 weight = load_row(information + species);
    parameters += chunk.loadings_at + species, gradient += chunk.loadings_at + species;
    const __global float *weighted = matrices + chunk.factors * chunk.factors;
    for (uint row = 0; row < chunk.factors; row++) {
        floatv plain_sum = 0.0f, weighted_sum = 0.0f;
        for (uint d = 0; d < chunk.factors; d++) {
            plain_sum += matrices[row * chunk.factors + d] * ROW(parameters, d);
            weighted_sum += weighted[row * chunk.factors + d] * ROW(parameters, d);
        }
        ROW(gradient, row) += (plain_sum + weight * weighted_sum) / unit / unit;
    }
}

// Adds the gradient of a normal prior on the first `order` coefficients; `prior` is its precision and then
// its mean. The prior on a count's intercept is that on its marginal one. A work-item owns one vector of
// species.
__kernel void sdm_shrink_coefficients(gfold_sdm_chunk chunk, uint order, uint output_at,
                                      __global float *parameters, const __global float *prior,
                                      __global float *gradient) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    const bool shifted = chunk.inverse_link == GFOLD_SDM_EXPONENTIAL;
    const floatv shift = shifted ? 0.5f * latent_variance(chunk, parameters, species) : (floatv)(0.0f);
    const intv exists = lane_numbers() + (int)species;
    parameters += species, gradient += species;
    for (uint row = 0; row < order; row++) {
        floatv slope = prior[row * order] * shift;
        for (uint column = 0; column < order; column++) {
            slope += prior[row * order + column] *
                     (ROW(parameters + output_at, column) - prior[order * order + column]);
        }
        slope = exists < (int)chunk.species ? slope : (floatv)(0.0f);
        ROW(gradient + output_at, row) += slope;
        for (uint d = 0; shifted && row == 0 && d < chunk.factors; d++) {
            ROW(gradient + chunk.loadings_at, d) += slope * ROW(parameters + chunk.loadings_at, d);
        }
    }
}

#endif
