// The gradient of the loss in sdm/prior.cl. With weights w, a site's log-likelihood has in u_jm the slope
//
//     w_m (y - n a b / t)        t = 1 - a + a b, or 1 for Poisson
//
// Its sum over samples gives the gradient in mu, which replaces mu in `means`. Its sum over sites goes to
// `latent_slopes`, samples x species. For nbinom, `size_slopes` (sites x species) gets the gradient in log
// size.
#ifndef SDM_PRIOR_GRADIENT_CL
#define SDM_PRIOR_GRADIENT_CL

#include "compute/inline.cl"
#include "sdm/family.cl"

// What stays the same over a cell's samples.
typedef struct {
    floatv y, a, rest, scale; // rest = 1 - a and scale = n a
} prior_cell;

static inline prior_cell load_prior_cell(gfold_sdm_chunk chunk, const __global float *parameters,
                                         const __global float *odds, const __global float *counts, uint site,
                                         uint species) {
    const size_t at = (size_t)site * chunk.stride + species;
    const floatv y = load_row(counts + at), a = load_row(odds + at);
    prior_cell cell = {y, a, 1.0f - a, a};
    if (chunk.family == NBINOM) {
        cell.scale *= y + exp_v(load_row(parameters + chunk.dispersions_at + species));
    }
    return cell;
}

static inline floatv prior_term(const prior_cell *cell, floatv b) {
    return cell->a * b + cell->rest;
}

static inline floatv prior_slope(bool poisson, const prior_cell *cell, floatv b) {
    return cell->y - cell->scale * (poisson ? b : b / prior_term(cell, b));
}

// Stores a cell's gradients, from the weighted means of the slope and of log t.
static inline void store_prior_cell(SURVEY_ARGUMENTS, uint site, uint species, floatv slope, floatv log_term,
                                    __global float *means, __global float *size_slopes) {
    const size_t at = (size_t)site * chunk.stride + species;
    if (chunk.family == NBINOM) {
        // The mean at a sample, plus the size, is t times that at mu.
        const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], species);
        const floatv mu = load_row(means + at);
        floatv curvature;
        const floatv slope_at_mu = cell_slope(chunk, &cell, mu, &curvature);
        const floatv at_mu =
            dispersion_slope_constant(chunk, &cell) + dispersion_slope(chunk, &cell, mu, slope_at_mu);
        store_row(-chunk.site_weight * (at_mu + slope_at_mu - slope - cell.dispersion * log_term),
                  size_slopes + at);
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
            const floatv slope = prior_slope(family == POISSON, &cells[v], b);
            __global float *sum = latent_slopes + m * stride + v * VECTOR_WIDTH;
            store_row(weight * slope + load_row(sum), sum);
            slopes[v] += weight * slope;
            if (family == NBINOM) {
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
                                 __global float *size_slopes) {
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
        if (chunk.family == BINOMIAL) {
            sweep_samples(BINOMIAL, cells, tile, weight, list, count, latent_slopes, stride, slopes,
                          log_terms);
        } else if (chunk.family == POISSON) {
            sweep_samples(POISSON, cells, tile, weight, list, count, latent_slopes, stride, slopes,
                          log_terms);
        } else {
            sweep_samples(NBINOM, cells, tile, weight, list, count, latent_slopes, stride, slopes, log_terms);
        }
#pragma unroll
        for (uint v = 0; v < RUN_VECTORS; v++) {
            store_prior_cell(chunk, order, responses, parameters, site, first + v * VECTOR_WIDTH, slopes[v],
                             log_terms[v], means, size_slopes);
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
                                 __global float *size_slopes) {
    const uint species = get_global_id(0) % chunk.stride, row = get_global_id(0) / chunk.stride;
    const size_t samples = chunk.sample_stride;
    const bool poisson = chunk.family == POISSON;
    const __global float *own_growth = growth + samples * chunk.stride + species;
    float slope = 0.0f, log_term = 0.0f;
    if (row < chunk.sites) {
        const prior_cell cell = load_prior_cell(chunk, parameters, odds, counts, row, species);
        for (uint m = 0; m < chunk.samples; m++) {
            const float weight = weights[row * samples + m];
            if (weight != 0.0f) {
                const float b = own_growth[(size_t)m * chunk.stride] + 1.0f;
                slope += weight * prior_slope(poisson, &cell, b);
                log_term += chunk.family == NBINOM ? weight * log_v(prior_term(&cell, b)) : 0.0f;
            }
        }
        store_prior_cell(chunk, order, responses, parameters, row, species, slope, log_term, means,
                         size_slopes);
    } else if (row - chunk.sites < chunk.samples) {
        const uint m = row - chunk.sites;
        const float b = own_growth[(size_t)m * chunk.stride] + 1.0f;
        for (uint site = 0; site < chunk.sites; site++) {
            const float weight = weights[site * samples + m];
            if (weight != 0.0f) {
                const prior_cell cell = load_prior_cell(chunk, parameters, odds, counts, site, species);
                slope += weight * prior_slope(poisson, &cell, b);
            }
        }
        latent_slopes[m * (size_t)GFOLD_SDM_SLOPE_STRIDE(chunk.stride) + species] = slope;
    }
}

#endif

#endif
