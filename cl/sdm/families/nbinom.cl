// Counts, with mean exp(eta) and variance mean + mean^2 / size. The dispersion is the size.
#ifndef SDM_FAMILIES_NBINOM_CL
#define SDM_FAMILIES_NBINOM_CL

#include "sdm/families/counts.cl"

static inline void nbinom_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    count_prepare(cell);
}

static inline floatv nbinom_constant(const sdm_cell *cell) {
    const floatv trials = cell->y + cell->dispersion;
    floatv constant_part = count_constant(cell);
    constant_part +=
        0.5f * log_v(cell->dispersion / trials) + stirling_rest(trials) - stirling_rest(cell->dispersion);
    return cell->y > 0.0f ? constant_part : (floatv)(0.0f);
}

static inline floatv nbinom_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    // k d - n log(1 + (k / n)(exp(d) - 1)), with n = y + size, holds for k = y and d = log(mean / y), and
    // also for k = size and the opposite d. The smaller k cancels less.
    const floatv trials = cell->y + cell->dispersion;
    const floatv excess = at_least(log_excess(cell, eta), -LOG_MEAN_LIMIT);
    const floatv k = cell->y > cell->dispersion ? cell->dispersion : cell->y;
    const floatv d = cell->y > cell->dispersion ? -excess : excess;
    const floatv grown = expm1_v(d);
    return cell->seen * (k * d - trials * log1p_v((cell->y > 0.0f ? k * grown : grown + 1.0f) / trials));
}

static inline floatv nbinom_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                  floatv *curvature) {
    const floatv excess = count_excess(cell, eta), mean = at_least(cell->y + excess, 0.0f);
    const floatv damping = cell->seen * cell->dispersion / (cell->dispersion + mean);
    *curvature = damping * (cell->y + cell->dispersion) * (mean / (cell->dispersion + mean));
    return -damping * excess;
}

static inline floatv nbinom_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return exp_v(eta);
}

static inline floatv nbinom_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                          floatv variance) {
    return exp_v(mu + 0.5f * variance);
}

// ---- The size

static inline floatv nbinom_dispersion_slope_constant(const sdm_cell *cell) {
    return cell->seen * cell->dispersion *
           (digamma_rest(cell->y + cell->dispersion) - digamma_rest(cell->dispersion));
}

static inline floatv nbinom_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                             floatv slope) {
    // size log((y + size) / (mean + size)) - slope; the ratio is 1 + slope / size, which may round to 0.
    const floatv mean = at_least(cell->y + count_excess(cell, eta), 0.0f);
    const floatv relative = slope / cell->dispersion;
    const floatv logarithm = relative > -0.5f
                                 ? log1p_v(at_least(relative, -0.5f))
                                 : log_v((cell->y + cell->dispersion) / (mean + cell->dispersion));
    return cell->seen * (cell->dispersion * logarithm - slope);
}

// The squared slopes stand for the curvature, but not where all are alike, as without overdispersion.
static inline floatv nbinom_dispersion_curvature(float sites, floatv slopes, floatv squares) {
    return squares + magnitude(slopes);
}

// ---- The prior sampler: a = mean / (mean + size), n = y + size and g = log

static inline floatv nbinom_prior_odds(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                       prior_sum *sum) {
    const floatv mean = exp_v(at_most(mu, LOG_MEAN_LIMIT));
    sum->total += nbinom_constant(cell) + nbinom_fit(chunk, cell, mu);
    return cell->seen * (mean / (mean + cell->dispersion));
}

static inline void subtract_nbinom_terms(const prior_block *block, const __global float *growth,
                                         const __global float *log_sizes, uint m) {
    floatv sums[SITE_TILE];
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        sums[i] = 0.0f;
    }
    for (size_t j = 0; j < block->species; j++) {
        const floatv change = load_row(growth + j * block->stride + m), size = exp_v((floatv)(log_sizes[j]));
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            sums[i] -= (block->counts[i][j] + size) * log_v(block->odds[i][j] * change + 1.0f);
        }
    }
    for (uint i = 0; i < block->sites; i++) {
        add_v(sums[i], block->weights + i * block->stride + m);
    }
}

static inline void nbinom_prior_subtract(gfold_sdm_chunk chunk, const prior_block *block,
                                         const __global float *growth, const __global float *log_dispersions,
                                         uint run) {
    for (uint m = run; m < min(run + RUN, chunk.samples); m += VECTOR_WIDTH) {
        subtract_nbinom_terms(block, growth, log_dispersions, m);
    }
}

static inline bool nbinom_prior_is_linear(void) {
    return false;
}

static inline floatv nbinom_prior_trials(floatv y, const __global float *log_dispersions) {
    return y + exp_v(load_row(log_dispersions));
}

// The mean at a sample, plus the size, is t times that at mu.
static inline floatv nbinom_prior_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                                   floatv slope, floatv log_term) {
    floatv curvature;
    const floatv slope_at_mu = nbinom_slope(chunk, cell, mu, &curvature);
    const floatv at_mu =
        nbinom_dispersion_slope_constant(cell) + nbinom_dispersion_slope(chunk, cell, mu, slope_at_mu);
    return at_mu + slope_at_mu - slope - cell->dispersion * log_term;
}

#endif
