// Successes out of a site's trials, each with probability sigmoid(c eta), where c is the scale of the link.
#ifndef SDM_FAMILIES_BINOMIAL_TRIALS_CL
#define SDM_FAMILIES_BINOMIAL_TRIALS_CL

#include "sdm/families/proportions.cl"

static inline void binomial_trials_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    const float trials = fmax(cell->trials, 1.0f);
    cell->log_y = log_v(at_least(cell->y, 1.0f) / trials);
    cell->upper = log_v(at_least(cell->trials - cell->y, 1.0f) / trials);
}

// log p where the mean equals y.
static inline floatv binomial_trials_constant(const sdm_cell *cell) {
    const floatv failures = at_least(cell->trials - cell->y, 1.0f), successes = at_least(cell->y, 1.0f),
                 trials = successes + failures;
    const floatv rests = stirling_rest(trials) - stirling_rest(successes) - stirling_rest(failures);
    return cell->y > 0.0f && cell->y < cell->trials
               ? 0.5f * log_v(trials / (successes * failures)) - HALF_LOG_TWO_PI + rests
               : (floatv)(0.0f);
}

static inline floatv binomial_trials_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const floatv logit = chunk.link_scale * eta;
    return cell->seen * (cell->y * (log_sigmoid_v(logit) - cell->log_y) +
                         (cell->trials - cell->y) * (log_sigmoid_v(-logit) - cell->upper));
}

static inline floatv binomial_trials_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                           floatv *curvature) {
    const floatv p = sigmoid_v(chunk.link_scale * eta), rest = sigmoid_v(-chunk.link_scale * eta);
    *curvature = cell->seen * (chunk.link_scale * chunk.link_scale * cell->trials) * p * rest;
    return cell->seen * chunk.link_scale * (cell->y * rest - (cell->trials - cell->y) * p);
}

static inline floatv binomial_trials_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return cell->trials * binomial_mean(chunk, cell, eta);
}

static inline floatv binomial_trials_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                                   floatv variance) {
    return cell->trials * binomial_marginal_mean(chunk, cell, mu, variance);
}

#endif
