// Counts that are 0 with some probability, and otherwise negative binomial with mean exp(eta). The dispersion
// is the size, and the one shape is the logit of that probability. A cell holds it in `lower`, and its
// complement in `upper`.
#ifndef SDM_FAMILIES_ZINB_CL
#define SDM_FAMILIES_ZINB_CL

static inline void zinb_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    nbinom_prepare(chunk, cell);
    cell->lower = sigmoid_v(load_row(cell->shapes));
    cell->upper = sigmoid_v(-load_row(cell->shapes));
}

static inline floatv zinb_constant(const sdm_cell *cell) {
    return cell->y > 0.0f ? nbinom_constant(cell) + log_v(cell->upper) : (floatv)(0.0f);
}

// The probability of a 0 from the negative binomial part.
static inline floatv zinb_counted_zero(const sdm_cell *cell, floatv eta) {
    return cell->upper *
           exp_v(-cell->dispersion * log1p_v(exp_v(at_most(eta, LOG_MEAN_LIMIT)) / cell->dispersion));
}

// The probability that this response came from that part.
static inline floatv zinb_counted(const sdm_cell *cell, floatv counted_zero) {
    return cell->y > 0.0f ? (floatv)(1.0f) : counted_zero / (cell->lower + counted_zero);
}

static inline floatv zinb_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return cell->y > 0.0f ? nbinom_fit(chunk, cell, eta)
                          : cell->seen * log_v(cell->lower + zinb_counted_zero(cell, eta));
}

// The curvature is Fisher's, since that of a 0 can be negative.
static inline floatv zinb_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv *curvature) {
    const floatv slope = nbinom_slope(chunk, cell, eta, curvature), zero = zinb_counted_zero(cell, eta);
    const floatv information =
        cell->dispersion / (1.0f + cell->dispersion * exp_v(at_most(-eta, LOG_MEAN_LIMIT)));
    *curvature =
        cell->seen * information * (cell->upper - information * zero * cell->lower / (cell->lower + zero));
    return zinb_counted(cell, zero) * slope;
}

static inline floatv zinb_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return cell->upper * nbinom_mean(chunk, cell, eta);
}

static inline floatv zinb_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                        floatv variance) {
    return cell->upper * nbinom_marginal_mean(chunk, cell, mu, variance);
}

// ---- The size and the inflation

static inline floatv zinb_dispersion_slope_constant(const sdm_cell *cell) {
    return nbinom_dispersion_slope_constant(cell);
}

static inline floatv zinb_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                           floatv slope) {
    floatv curvature;
    return zinb_counted(cell, zinb_counted_zero(cell, eta)) *
           nbinom_dispersion_slope(chunk, cell, eta, nbinom_slope(chunk, cell, eta, &curvature));
}

static inline floatv zinb_shape_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return cell->seen * (cell->upper - zinb_counted(cell, zinb_counted_zero(cell, eta)));
}

static inline floatv zinb_shape_score(gfold_sdm_chunk chunk, const sdm_cell *cell, uint row, floatv slope,
                                      floatv shape_slope) {
    return shape_slope;
}

#endif
