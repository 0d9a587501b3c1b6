// The gradient of the loss in sdm/prior.cl. With weights w, a site's log-likelihood has in u_jm the slope
//
//     w_m (y - n a b / t)        t = 1 - a + a b, or 1 where g is linear
//
// Its sum over samples gives the gradient in mu, which replaces mu in `means`. Its sum over sites goes to
// `latent_slopes`, samples x species. `dispersion_slopes`, sites x species, gets the gradient in any log
// dispersion.
#ifndef SDM_PRIOR_GRADIENT_CL
#define SDM_PRIOR_GRADIENT_CL

#include "compute/inline.cl"
#include "sdm/family.cl"

static inline bool prior_is_linear(int family) {
    FAMILY_RETURN(PRIOR_SAMPLED, family, prior_is_linear());
}

static inline floatv prior_trials(gfold_sdm_chunk chunk, floatv y, const __global float *log_dispersions) {
    FAMILY_RETURN(PRIOR_SAMPLED, FAMILY_OF(chunk), prior_trials(y, log_dispersions));
}

static inline floatv prior_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                            floatv slope, floatv log_term) {
    FAMILY_RETURN(PRIOR_SAMPLED, FAMILY_OF(chunk), prior_dispersion_slope(chunk, cell, mu, slope, log_term));
}

static inline prior_cell load_prior_cell(gfold_sdm_chunk chunk, const __global float *parameters,
                                         const __global float *odds, const __global float *counts, uint site,
                                         uint species) {
    const size_t at = (size_t)site * chunk.stride + species;
    const floatv y = load_row(counts + at), a = load_row(odds + at);
    const prior_cell cell = {y, a, 1.0f - a,
                             a * prior_trials(chunk, y, parameters + chunk.dispersions_at + species)};
    return cell;
}

static inline floatv prior_term(const prior_cell *cell, floatv b) {
    return cell->a * b + cell->rest;
}

static inline floatv prior_slope(bool linear, const prior_cell *cell, floatv b) {
    return cell->y - cell->scale * (linear ? b : b / prior_term(cell, b));
}

// Stores a cell's gradients, from the weighted means of the slope and of log t.
static inline void store_prior_cell(SURVEY_ARGUMENTS, uint site, uint species, floatv slope, floatv log_term,
                                    __global float *means, __global float *dispersion_slopes) {
    const size_t at = (size_t)site * chunk.stride + species;
    if (has_dispersion(FAMILY_OF(chunk))) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], species);
        store_row(-chunk.site_weight *
                      prior_dispersion_slope(chunk, &cell, load_row(means + at), slope, log_term),
                  dispersion_slopes + at);
    }
    store_row(-chunk.site_weight * chunk.link_scale * slope, means + at);
}

#if CPU_FORM

// One site's pass over its kept samples. `family` is a constant at each call, so each gets its own loop.
INLINE void sweep_samples(int family, const prior_cell *cells, const __global float *tile,
                          const __global float *weights, const __global ushort *kept, uint kept_count,
                          __global float *latent_slopes, size_t stride, floatv *slopes, floatv *log_terms) {
    for (uint index = 0; index < kept_count; index++) {
        const size_t m = kept[index];
        const float weight = weights[m];
#pragma unroll
        for (uint v = 0; v < RUN_VECTORS; v++) {
            const floatv b = load_row(tile + m * RUN + v * VECTOR_WIDTH);
            const floatv slope = prior_slope(prior_is_linear(family), &cells[v], b);
            __global float *sum = latent_slopes + m * stride + v * VECTOR_WIDTH;
            store_row(weight * slope + load_row(sum), sum);
            slopes[v] += weight * slope;
            if (has_dispersion(family)) {
                log_terms[v] += weight * log_v(prior_term(&cells[v], b));
            }
        }
    }
}

// A work-item owns 16 species, one to a lane, at every site, and visits only samples that carry weight. It
// first turns its rows of `growth` into a samples x 16 tile, in the rows of `latent`, which are no longer
// needed.
__kernel void sdm_prior_gradient(SURVEY_ARGUMENTS, __global float *means, __global float *latent,
                                 const __global float *growth, const __global float *odds,
                                 const __global float *counts, const __global float *weights,
                                 const __global ushort *kept, __global float *latent_slopes,
                                 __global float *dispersion_slopes) {
    const uint first = get_global_id(0) * RUN;
    const size_t samples = chunk.sample_stride, stride = (size_t)GFOLD_SDM_SLOPE_STRIDE(chunk.stride);
    __global float *tile = latent + first * samples;
    latent_slopes += first;
    if (TEAM_IS_BEYOND(chunk.stride / RUN)) {
        return;
    }
    for (size_t m = 0; m < chunk.samples; m++) {
#pragma unroll
        for (size_t j = 0; j < RUN; j++) {
            tile[m * RUN + j] = growth[(first + j) * samples + m] + 1.0f;
        }
        *(__global float16 *)(latent_slopes + m * stride) = 0.0f;
    }

    for (uint site = 0; site < chunk.sites; site++) {
        prior_cell cells[RUN_VECTORS];
        floatv slopes[RUN_VECTORS], log_terms[RUN_VECTORS];
#pragma unroll
        for (uint v = 0; v < RUN_VECTORS; v++) {
            cells[v] = load_prior_cell(chunk, parameters, odds, counts, site, first + v * VECTOR_WIDTH);
            slopes[v] = log_terms[v] = 0.0f;
        }
        const __global float *weight = weights + site * samples;
        const __global ushort *list = kept + site * (samples + 1);
        const uint count = list[samples];
        WITH_CONSTANT_FAMILY(PRIOR_SAMPLED, FAMILY_OF(chunk),
                             sweep_samples(constant_family, cells, tile, weight, list, count, latent_slopes,
                                           stride, slopes, log_terms));
#pragma unroll
        for (uint v = 0; v < RUN_VECTORS; v++) {
            store_prior_cell(chunk, order, responses, parameters, site, first + v * VECTOR_WIDTH, slopes[v],
                             log_terms[v], means, dispersion_slopes);
        }
    }
}

#else

// The two sums are taken apart, so that neither needs a reduction. A work-item owns one species, which runs
// fastest, and either one site (the first chunk.sites rows of the launch) or one sample (the rest).
__kernel void sdm_prior_gradient(SURVEY_ARGUMENTS, __global float *means, __global float *latent,
                                 const __global float *growth, const __global float *odds,
                                 const __global float *counts, const __global float *weights,
                                 const __global ushort *kept, __global float *latent_slopes,
                                 __global float *dispersion_slopes) {
    const uint species = get_global_id(0) % chunk.stride, row = get_global_id(0) / chunk.stride;
    const size_t samples = chunk.sample_stride;
    const bool linear = prior_is_linear(FAMILY_OF(chunk));
    const __global float *own_growth = growth + samples * chunk.stride + species;
    float slope = 0.0f, log_term = 0.0f;
    if (row < chunk.sites) {
        const prior_cell cell = load_prior_cell(chunk, parameters, odds, counts, row, species);
        for (uint m = 0; m < chunk.samples; m++) {
            const float weight = weights[row * samples + m];
            if (weight != 0.0f) {
                const float b = own_growth[(size_t)m * chunk.stride] + 1.0f;
                slope += weight * prior_slope(linear, &cell, b);
                log_term += has_dispersion(FAMILY_OF(chunk)) ? weight * log_v(prior_term(&cell, b)) : 0.0f;
            }
        }
        store_prior_cell(chunk, order, responses, parameters, row, species, slope, log_term, means,
                         dispersion_slopes);
    } else if (row - chunk.sites < chunk.samples) {
        const uint m = row - chunk.sites;
        const float b = own_growth[(size_t)m * chunk.stride] + 1.0f;
        for (uint site = 0; site < chunk.sites; site++) {
            const float weight = weights[site * samples + m];
            if (weight != 0.0f) {
                const prior_cell cell = load_prior_cell(chunk, parameters, odds, counts, site, species);
                slope += weight * prior_slope(linear, &cell, b);
            }
        }
        latent_slopes[m * (size_t)GFOLD_SDM_SLOPE_STRIDE(chunk.stride) + species] = slope;
    }
}

#endif

#endif
