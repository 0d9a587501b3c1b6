// Weighted means over the samples of sdm_posterior_weights.
#ifndef SDM_POSTERIOR_MEANS_CL
#define SDM_POSTERIOR_MEANS_CL

#include "sdm/posterior.cl"

// Turns eta at a tile of samples into the weighted slopes of log p, and gives the weighted sum of
// dispersion_slope.
static inline floatv weigh_slopes(gfold_sdm_chunk chunk, const sdm_cell *cell, const __global float *weights,
                                  floatv *tile) {
    floatv dispersion = 0.0f, curvature;
    if (GFOLD_SDM_FAMILY_IS(TILED, FAMILY_OF(chunk)) && chunk.factors > 0) {
        FAMILY_CALL(TILED, FAMILY_OF(chunk), slope_tile(chunk, cell, weights, tile));
        return dispersion;
    }
    // A copy, since indexing the tile by a variable would keep it out of registers.
    floatv values[GFOLD_SDM_SAMPLE_TILE];
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        values[s] = s < chunk.samples ? tile[s] : (floatv)(0.0f);
    }
    for (uint s = 0; s < min(GFOLD_SDM_SAMPLE_TILE, chunk.samples); s++) {
        const floatv eta = PRIVATE_ELEMENT(values, GFOLD_SDM_SAMPLE_TILE, s),
                     slope = cell_slope(chunk, cell, eta, &curvature);
        if (has_dispersion(FAMILY_OF(chunk))) {
            dispersion += weights[s] * dispersion_slope(chunk, cell, eta, slope);
        }
        SET_PRIVATE_ELEMENT(values, GFOLD_SDM_SAMPLE_TILE, s, weights[s] * slope);
    }
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        tile[s] = values[s];
    }
    return dispersion;
}

// The gradient of the loss at one site and one vector of species. `sums` points at the species in the row of
// log dispersions, which the rows of L transposed follow.
static inline void add_site_gradient(SURVEY_ARGUMENTS, uint site, uint species, __global float *mu,
                                     const __global float *draws, const __global float *weights,
                                     __global float *sums) {
    const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], species);
    floatv mu_slope = 0.0f, dispersion = 0.0f, tile[GFOLD_SDM_SAMPLE_TILE];
    for (uint first = 0; first < chunk.samples; first += GFOLD_SDM_SAMPLE_TILE) {
        tile_of_eta(chunk, load_row(mu), parameters + chunk.loadings_at + species, draws + first, tile);
        dispersion += weigh_slopes(chunk, &cell, weights + first, tile);
        mu_slope += ((tile[0] + tile[1]) + (tile[2] + tile[3])) + ((tile[4] + tile[5]) + (tile[6] + tile[7]));
        for (size_t d = 0; d < chunk.factors; d++) {
            const __global float *z = draws + d * chunk.sample_stride + first;
            const floatv low = z[0] * tile[0] + z[1] * tile[1] + z[2] * tile[2] + z[3] * tile[3];
            const floatv high = z[4] * tile[4] + z[5] * tile[5] + z[6] * tile[6] + z[7] * tile[7];
            add_v(-chunk.site_weight * (low + high), sums + (1 + d) * chunk.stride);
        }
    }
    store_row(-chunk.site_weight * mu_slope, mu);
    if (has_dispersion(FAMILY_OF(chunk))) {
        add_v(-chunk.site_weight * (dispersion + dispersion_slope_constant(chunk, &cell)), sums);
    }
}

OUTLINED void add_gradients(size_t item, SURVEY_ARGUMENTS, __global float *means, const __global float *draws,
                            const __global float *weights, uint slices, __global float *partial) {
    const uint runs = chunk.stride / RUN, first = item % runs * RUN;
    const size_t slice = item / runs;
    if (slice >= slices) {
        return;
    }
    for (size_t site = slice; site < chunk.sites; site += slices) {
        for (uint j = first; j < first + RUN; j += VECTOR_WIDTH) {
            if (j >= chunk.species) {
                store_row((floatv)(0.0f), means + site * chunk.stride + j);
                continue;
            }
            add_site_gradient(chunk, order, responses, parameters, site, j, means + site * chunk.stride + j,
                              draws + site * chunk.factors * chunk.sample_stride,
                              weights + site * chunk.sample_stride,
                              partial + slice * (1 + chunk.factors) * chunk.stride + j);
        }
    }
}

// The gradient of a site's log-likelihood is the posterior mean of that of log p(y | eta). The loss's
// gradient in mu replaces mu in `means`; those in the log dispersions and in L are added to `partial`, slices
// x (1 + factors) x species. A work-item owns a run of species, which run fastest, at every `slices`-th
// site.
__kernel void sdm_posterior_gradient(SURVEY_ARGUMENTS, __global float *means, const __global float *draws,
                                     const __global float *weights, uint slices, __global float *partial) {
    add_gradients(get_global_id(0), chunk, order, responses, parameters, means, draws, weights, slices,
                  partial);
}

// Adds the `slices` rows of `partial` to `count` values of `sums`, and clears them. A work-item owns
// one vector of columns.
__kernel void sdm_add_slices(uint slices, uint count, __global float *partial, uint first,
                             __global float *sums) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at >= count) {
        return;
    }
    floatv sum = 0.0f;
    for (size_t slice = 0; slice < slices; slice++) {
        sum += load_row(partial + slice * count + at);
        store_row((floatv)(0.0f), partial + slice * count + at);
    }
    add_v(sum, sums + first + at);
}

// Keeps each site's mode as the start of its next search. A site that the chunk lists twice found the same
// mode twice, and only its first listing writes. A work-item owns one site.
__kernel void sdm_keep_modes(gfold_sdm_chunk chunk, const __global uint *order, uint factor_stride,
                             const __global float *algebra, __global float *modes) {
    const size_t site = get_global_id(0);
    if (site >= chunk.sites) {
        return;
    }
    order += chunk.first;
    uint repeats = 0;
    for (size_t earlier = 0; earlier < site; earlier++) {
        repeats += order[earlier] == order[site];
    }
    for (uint d = 0; repeats == 0 && d < chunk.factors; d++) {
        modes[(size_t)order[site] * chunk.factors + d] =
            algebra[site * (factor_stride + GFOLD_SDM_ALGEBRA_VECTORS) * factor_stride + d];
    }
}

OUTLINED void find_moments(size_t item, SURVEY_ARGUMENTS, const __global float *means,
                           const __global float *draws, const __global float *weights,
                           __global float *moments) {
    const size_t at = item * VECTOR_WIDTH, plane = (size_t)chunk.sites * chunk.stride;
    if (at >= plane) {
        return;
    }
    const size_t site = at / chunk.stride, species = at % chunk.stride;
    const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], species);
    floatv fit = 0.0f, slope = 0.0f, curvature = 0.0f, response = 0.0f, eta[GFOLD_SDM_SAMPLE_TILE];
    for (uint first = 0; first < chunk.samples; first += GFOLD_SDM_SAMPLE_TILE) {
        tile_of_eta(chunk, load_row(means + at), parameters + chunk.loadings_at + species,
                    draws + site * chunk.factors * chunk.sample_stride + first, eta);
        for (uint s = 0; s < min(GFOLD_SDM_SAMPLE_TILE, chunk.samples); s++) {
            const float weight = weights[site * chunk.sample_stride + first + s];
            const floatv one_eta = PRIVATE_ELEMENT(eta, GFOLD_SDM_SAMPLE_TILE, s);
            floatv one_curvature;
            const floatv one_slope = cell_slope(chunk, &cell, one_eta, &one_curvature);
            fit += weight * cell_fit(chunk, &cell, one_eta);
            slope += weight * one_slope;
            curvature += weight * one_curvature;
            response += weight * mean_response(chunk, &cell, one_eta);
        }
    }
    store_row(fit + cell_constant(chunk, &cell), moments + GFOLD_SDM_MEAN_FIT * plane + at);
    store_row(slope, moments + GFOLD_SDM_MEAN_SLOPE * plane + at);
    store_row(curvature, moments + GFOLD_SDM_MEAN_CURVATURE * plane + at);
    store_row(cell.seen > 0.0f ? cell.y : response, moments + GFOLD_SDM_MEAN_RESPONSE * plane + at);
}

// Posterior means for scoring and prediction: `moments` is 4 x sites x species and gets those of log p, of
// its slope, of its curvature, and the response if it is known or else its mean. A
// work-item owns one vector of species at one site.
__kernel void sdm_posterior_moments(SURVEY_ARGUMENTS, const __global float *means,
                                    const __global float *draws, const __global float *weights,
                                    __global float *moments) {
    find_moments(get_global_id(0), chunk, order, responses, parameters, means, draws, weights, moments);
}

#endif
