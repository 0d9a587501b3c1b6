// Cover above 0, with mean sigmoid(eta) and variance mean (1 - mean) / (1 + precision). The dispersion is the
// precision. A cover of 1 has no density, and stands for any above GFOLD_SDM_FULL_COVER; `lower` marks it.
#ifndef SDM_FAMILIES_BETA_CL
#define SDM_FAMILIES_BETA_CL

#include "sdm/families/proportions.cl"

// As the second part of a hurdle, it is given absences too.
static inline void beta_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    const floatv y =
        cell->y > 0.0f && cell->y < 1.0f ? at_least(cell->y, FLT_MIN) : (floatv)(GFOLD_SDM_FULL_COVER);
    cell->seen = cell->y > 0.0f ? cell->seen : (floatv)(0.0f);
    cell->lower = cell->y < 1.0f ? (floatv)(0.0f) : (floatv)(1.0f);
    cell->log_y = log_v(y);
    cell->upper = log1p_v(-y);
}

// No mean gives a higher density.
static inline floatv beta_constant(const sdm_cell *cell) {
    return cell->seen * (1.0f - cell->lower) *
           (0.5f * log_v(cell->dispersion) - HALF_LOG_TWO_PI - cell->log_y - cell->upper);
}

static inline floatv beta_divergence(const sdm_cell *cell, const proportion *at) {
    return at->mean * (log_v(at->mean) - cell->log_y) + at->rest * (log_v(at->rest) - cell->upper);
}

// The chance of full cover is the first term of the incomplete beta function's series.
static inline floatv beta_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const proportion at = proportion_at(chunk, cell, eta);
    const floatv rests = stirling_rest(cell->dispersion) - stirling_rest(at.a) - stirling_rest(at.b);
    const floatv full = cell->lower * (HALF_LOG_TWO_PI + 0.5f * log_v(at.b * at.rest));
    return cell->seen *
           (0.5f * log_v(at.mean * at.rest) - cell->dispersion * beta_divergence(cell, &at) + rests - full);
}

static inline floatv beta_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv *curvature) {
    const proportion at = proportion_at(chunk, cell, eta);
    const floatv residual = cell->log_y - cell->upper - at.logit - digamma_rest(at.a) + digamma_rest(at.b);
    *curvature = cell->seen * (at.rest * at.rest * scaled_trigamma(at.a) +
                               at.mean * at.mean * (scaled_trigamma(at.b) - cell->lower));
    return cell->seen * (at.a * at.rest * residual + cell->lower * at.mean);
}

static inline floatv beta_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return sigmoid_v(eta);
}

static inline floatv beta_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                        floatv variance) {
    return mean_sigmoid(mu, sqrt(variance));
}

// ---- The precision

static inline floatv beta_dispersion_slope_constant(const sdm_cell *cell) {
    return cell->seen * (cell->dispersion * digamma_rest(cell->dispersion) - cell->lower);
}

static inline floatv beta_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                           floatv slope) {
    const proportion at = proportion_at(chunk, cell, eta);
    return -cell->seen * (cell->dispersion * beta_divergence(cell, &at) + at.a * digamma_rest(at.a) +
                          at.b * digamma_rest(at.b));
}

#endif
