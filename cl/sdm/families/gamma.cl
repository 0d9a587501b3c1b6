// Positive amounts, with mean exp(eta) and variance mean^2 / shape. The dispersion is the shape.
#ifndef SDM_FAMILIES_GAMMA_CL
#define SDM_FAMILIES_GAMMA_CL

// As the second part of a hurdle, it is given absences too.
static inline void gamma_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    cell->seen = cell->y > 0.0f ? cell->seen : (floatv)(0.0f);
    cell->log_y = log_v(cell->y > 0.0f ? at_least(cell->y, FLT_MIN) : (floatv)(1.0f));
}

// log p where the mean equals y.
static inline floatv gamma_constant(const sdm_cell *cell) {
    const floatv shape = cell->dispersion;
    return cell->seen * (0.5f * log_v(shape) - HALF_LOG_TWO_PI - stirling_rest(shape) - cell->log_y);
}

// log(y / mean), held where its exponential is finite.
static inline floatv gamma_log_ratio(const sdm_cell *cell, floatv eta) {
    return at_most(cell->log_y - eta, 40.0f);
}

static inline floatv gamma_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const floatv d = gamma_log_ratio(cell, eta);
    return cell->seen * cell->dispersion * (d - expm1_v(d));
}

static inline floatv gamma_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv *curvature) {
    const floatv excess = expm1_v(gamma_log_ratio(cell, eta));
    *curvature = cell->seen * cell->dispersion * (excess + 1.0f);
    return cell->seen * cell->dispersion * excess;
}

static inline floatv gamma_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return exp_v(eta);
}

static inline floatv gamma_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                         floatv variance) {
    return exp_v(mu + 0.5f * variance);
}

// ---- The shape

static inline floatv gamma_dispersion_slope_constant(const sdm_cell *cell) {
    return -cell->seen * cell->dispersion * digamma_rest(cell->dispersion);
}

static inline floatv gamma_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                            floatv slope) {
    return cell->seen * cell->dispersion * gamma_log_ratio(cell, eta) - slope;
}

#endif
