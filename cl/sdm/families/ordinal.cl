// Ordered classes. One above threshold t has probability sigmoid(c eta - t), where c is the scale of the
// link. The first threshold is 0, and the shapes are the logs of the gaps to the others. A cell holds the
// thresholds on either side of its class, and in `log_y` the gap between them.
#ifndef SDM_FAMILIES_ORDINAL_CL
#define SDM_FAMILIES_ORDINAL_CL

// In place of the thresholds that the lowest and the highest class lack.
#define FAR_THRESHOLD 1e4f

static inline floatv ordinal_gap(gfold_sdm_chunk chunk, const sdm_cell *cell, uint row) {
    return exp_v(load_row(cell->shapes + (size_t)row * chunk.stride));
}

static inline void ordinal_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    const floatv rank = cell->y - chunk.lowest_class;
    floatv lower = 0.0f, gap = FAR_THRESHOLD;
    for (uint row = 0; row < chunk.shape_rows; row++) {
        const floatv next = ordinal_gap(chunk, cell, row);
        lower += rank > row + 1.0f ? next : (floatv)(0.0f);
        gap = rank == row + 1.0f ? next : gap;
    }
    cell->lower = rank > 0.0f ? lower : (floatv)(-FAR_THRESHOLD);
    cell->upper = cell->lower + gap;
    cell->log_y = at_most(gap, 60.0f);
}

static inline floatv ordinal_constant(const sdm_cell *cell) {
    return cell->seen * log_v(-expm1_v(-cell->log_y));
}

static inline floatv ordinal_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const floatv x = chunk.link_scale * eta;
    return cell->seen * (log_sigmoid_v(x - cell->lower) + log_sigmoid_v(cell->upper - x));
}

static inline floatv ordinal_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                   floatv *curvature) {
    const floatv below = sigmoid_v(cell->lower - chunk.link_scale * eta),
                 above = sigmoid_v(chunk.link_scale * eta - cell->upper);
    *curvature = cell->seen * (chunk.link_scale * chunk.link_scale) *
                 (below * (1.0f - below) + above * (1.0f - above));
    return cell->seen * chunk.link_scale * (below - above);
}

static inline floatv ordinal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    floatv x = chunk.link_scale * eta, sum = sigmoid_v(x);
    for (uint row = 0; row < chunk.shape_rows; row++) {
        x -= ordinal_gap(chunk, cell, row);
        sum += sigmoid_v(x);
    }
    return chunk.lowest_class + sum;
}

static inline floatv ordinal_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                           floatv variance) {
    floatv x = chunk.link_scale * mu, sum = 0.0f;
    for (uint row = 0; row <= chunk.shape_rows; row++) {
        sum += mean_sigmoid(x, chunk.link_scale * sqrt(variance));
        x -= row < chunk.shape_rows ? ordinal_gap(chunk, cell, row) : (floatv)(0.0f);
    }
    return chunk.lowest_class + sum;
}

// ---- The thresholds

// In the upper one. That in the lower follows, since moving both is moving eta the other way.
static inline floatv ordinal_shape_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return cell->seen * (sigmoid_v(chunk.link_scale * eta - cell->upper) + 1.0f / expm1_v(cell->log_y));
}

static inline floatv ordinal_shape_score(gfold_sdm_chunk chunk, const sdm_cell *cell, uint row, floatv slope,
                                         floatv shape_slope) {
    const floatv rank = cell->y - chunk.lowest_class;
    return ordinal_gap(chunk, cell, row) * (rank > row + 1.0f    ? -slope / chunk.link_scale
                                            : rank == row + 1.0f ? shape_slope
                                                                 : (floatv)(0.0f));
}

static inline floatv ordinal_dispersion_slope_constant(const sdm_cell *cell) {
    return cell->seen * cell->log_y / expm1_v(cell->log_y);
}

static inline floatv ordinal_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                              floatv slope) {
    const floatv x = chunk.link_scale * eta;
    return cell->seen * (cell->upper * sigmoid_v(x - cell->upper) - cell->lower * sigmoid_v(cell->lower - x));
}

#endif
