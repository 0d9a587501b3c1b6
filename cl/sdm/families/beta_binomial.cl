// Successes out of a site's trials, whose probability has a beta distribution with mean sigmoid(c eta). The
// dispersion is its precision.
#ifndef SDM_FAMILIES_BETA_BINOMIAL_CL
#define SDM_FAMILIES_BETA_BINOMIAL_CL

#include "sdm/families/binomial_trials.cl"

static inline void beta_binomial_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    binomial_trials_prepare(chunk, cell);
}

static inline floatv beta_binomial_constant(const sdm_cell *cell) {
    return binomial_trials_constant(cell);
}

// log Gamma(x + count) - log Gamma(x) + count, less count log(x + count), whose sum over the three would
// cancel.
static inline floatv log_rise(floatv x, floatv count) {
    return (x - 0.5f) * log1p_v(count / x) + stirling_rest(x + count) - stirling_rest(x);
}

// x (digamma(x + count) - digamma(x)).
static inline floatv rise_slope(floatv x, floatv count) {
    return x * (log1p_v(count / x) + (digamma_rest(x + count) - digamma_rest(x)));
}

// x^2 (trigamma(x) - trigamma(x + count)).
static inline floatv rise_curvature(floatv x, floatv count) {
    const floatv share = x / (x + count);
    return at_least(scaled_trigamma(x) - share * share * scaled_trigamma(x + count), 0.0f);
}

static inline floatv beta_binomial_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const proportion at = proportion_at(chunk, cell, eta);
    const floatv failures = cell->trials - cell->y, total = cell->dispersion + cell->trials;
    const floatv shares = cell->y * (log_v((at.a + cell->y) / total) - cell->log_y) +
                          failures * (log_v((at.b + failures) / total) - cell->upper);
    return cell->seen * (shares + log_rise(at.a, cell->y) + log_rise(at.b, failures) -
                         log_rise(cell->dispersion, cell->trials));
}

// The curvature leaves out a part whose mean is 0.
static inline floatv beta_binomial_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                         floatv *curvature) {
    const proportion at = proportion_at(chunk, cell, eta);
    const floatv failures = cell->trials - cell->y;
    *curvature = cell->seen * (chunk.link_scale * chunk.link_scale) *
                 (at.rest * at.rest * rise_curvature(at.a, cell->y) +
                  at.mean * at.mean * rise_curvature(at.b, failures));
    return cell->seen * chunk.link_scale *
           (at.rest * rise_slope(at.a, cell->y) - at.mean * rise_slope(at.b, failures));
}

static inline floatv beta_binomial_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return binomial_trials_mean(chunk, cell, eta);
}

static inline floatv beta_binomial_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                                 floatv variance) {
    return binomial_trials_marginal_mean(chunk, cell, mu, variance);
}

// ---- The precision

static inline floatv beta_binomial_dispersion_slope_constant(const sdm_cell *cell) {
    return -cell->seen * rise_slope(cell->dispersion, cell->trials);
}

static inline floatv beta_binomial_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                                    floatv slope) {
    const proportion at = proportion_at(chunk, cell, eta);
    return cell->seen * (rise_slope(at.a, cell->y) + rise_slope(at.b, cell->trials - cell->y));
}

#endif
