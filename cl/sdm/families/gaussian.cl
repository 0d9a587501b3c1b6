// Any real response, normal about eta. The dispersion is the standard deviation.
#ifndef SDM_FAMILIES_GAUSSIAN_CL
#define SDM_FAMILIES_GAUSSIAN_CL

static inline void gaussian_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
}

static inline floatv gaussian_constant(const sdm_cell *cell) {
    return -cell->seen * (log_v(cell->dispersion) + HALF_LOG_TWO_PI);
}

static inline floatv gaussian_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const floatv residual = (cell->y - eta) / cell->dispersion;
    return -0.5f * cell->seen * residual * residual;
}

static inline floatv gaussian_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                    floatv *curvature) {
    *curvature = cell->seen / (cell->dispersion * cell->dispersion);
    return *curvature * (cell->y - eta);
}

static inline floatv gaussian_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return eta;
}

static inline floatv gaussian_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                            floatv variance) {
    return mu;
}

static inline void gaussian_add_variance(sdm_cell *cell, floatv variance) {
    cell->dispersion = sqrt(cell->dispersion * cell->dispersion + variance);
}

// ---- The deviation

static inline floatv gaussian_dispersion_slope_constant(const sdm_cell *cell) {
    return -cell->seen;
}

static inline floatv gaussian_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                               floatv slope) {
    return slope * (cell->y - eta);
}

static inline floatv gaussian_dispersion_curvature(float sites, floatv slopes, floatv squares) {
    return 2.0f * sites + at_least(2.0f * slopes, -sites);
}

#endif
