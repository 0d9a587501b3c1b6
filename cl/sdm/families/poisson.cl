// Counts, with mean and variance exp(eta).
#ifndef SDM_FAMILIES_POISSON_CL
#define SDM_FAMILIES_POISSON_CL

#include "sdm/families/counts.cl"

static inline void poisson_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    count_prepare(cell);
}

static inline floatv poisson_constant(const sdm_cell *cell) {
    return cell->y > 0.0f ? count_constant(cell) : (floatv)(0.0f);
}

static inline floatv poisson_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return cell->seen * (cell->y * log_excess(cell, eta) - count_excess(cell, eta));
}

static inline floatv poisson_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                   floatv *curvature) {
    const floatv excess = count_excess(cell, eta), mean = at_least(cell->y + excess, 0.0f);
    *curvature = cell->seen * mean;
    return -cell->seen * excess;
}

static inline floatv poisson_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return exp_v(eta);
}

static inline floatv poisson_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                           floatv variance) {
    return exp_v(mu + 0.5f * variance);
}

// ---- The prior sampler: a = mean, n = 1 and g(t) = t - 1

static inline floatv poisson_prior_odds(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                        prior_sum *sum) {
    sum->total += poisson_constant(cell) + poisson_fit(chunk, cell, mu);
    return cell->seen * exp_v(at_most(mu, LOG_MEAN_LIMIT));
}

static inline void poisson_prior_subtract(gfold_sdm_chunk chunk, const prior_block *block,
                                          const __global float *growth, const __global float *log_dispersions,
                                          uint run) {
    add_products(block, block->odds, growth, -1.0f, run);
}

static inline bool poisson_prior_is_linear(void) {
    return true;
}

static inline floatv poisson_prior_trials(floatv y, const __global float *log_dispersions) {
    return 1.0f;
}

static inline floatv poisson_prior_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                                    floatv slope, floatv log_term) {
    return 0.0f;
}

#endif
