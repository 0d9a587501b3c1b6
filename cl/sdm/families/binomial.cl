// Presences, with probability sigmoid(c eta), where c is the scale of the link.
#ifndef SDM_FAMILIES_BINOMIAL_CL
#define SDM_FAMILIES_BINOMIAL_CL

// As the first part of a hurdle, it is given amounts.
static inline void binomial_prepare(gfold_sdm_chunk chunk, sdm_cell *cell) {
    cell->y = cell->y > 0.0f ? (floatv)(1.0f) : (floatv)(0.0f);
}

static inline floatv binomial_constant(const sdm_cell *cell) {
    return 0.0f;
}

static inline floatv binomial_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    const floatv against = (1.0f - 2.0f * cell->y) * chunk.link_scale * eta;
    return -cell->seen * (at_least(against, 0.0f) + log_v(1.0f + exp_v(-magnitude(against))));
}

static inline floatv binomial_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta,
                                    floatv *curvature) {
    const floatv p = sigmoid_v(chunk.link_scale * eta);
    *curvature = cell->seen * (chunk.link_scale * chunk.link_scale) * p * (1.0f - p);
    return cell->seen * chunk.link_scale * (cell->y - p);
}

static inline floatv binomial_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    return sigmoid_v(chunk.link_scale * eta);
}

static inline floatv binomial_marginal_mean(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                            floatv variance) {
    return mean_sigmoid(chunk.link_scale * mu, chunk.link_scale * sqrt(variance));
}

// ---- Tiles of posterior samples

static inline void binomial_fit_tile(gfold_sdm_chunk chunk, const sdm_cell *cell, const floatv *eta,
                                     floatv *sums, floatv *products) {
    const floatv direction = cell->seen * (1.0f - 2.0f * cell->y) * (M_LOG2E_F * chunk.link_scale);
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        const floatv against = direction * eta[s];
        sums[s] += at_least(against, 0.0f);
        products[s] *= cell->seen * exp2_v(-magnitude(against)) + 1.0f;
    }
}

// y - p is +-1 / (1 + the odds of what was seen).
static inline void binomial_slope_tile(gfold_sdm_chunk chunk, const sdm_cell *cell,
                                       const __global float *weights, floatv *tile) {
    const floatv signed_scale = cell->seen * (2.0f * cell->y - 1.0f) * chunk.link_scale;
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        tile[s] =
            weights[s] * signed_scale / (1.0f + exp2_v(at_most(M_LOG2E_F * signed_scale * tile[s], 60.0f)));
    }
}

// ---- The prior sampler: a = sigmoid(c mu), n = 1 and g = log

// One exponential gives both, and the logarithm waits until the product is large.
static inline floatv binomial_prior_odds(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                         prior_sum *sum) {
    const floatv x = (M_LOG2E_F * chunk.link_scale) * mu, small = cell->seen * exp2_v(-magnitude(x));
    const floatv a = (x > 0.0f ? cell->seen : small) / (1.0f + small);
    sum->total += (M_LN2_F * cell->seen) * (cell->y * x - at_least(x, 0.0f));
    sum->product *= 1.0f + small;
    if (++sum->terms % 64 == 0) {
        sum->total -= log_v(sum->product);
        sum->product = 1.0f;
    }
    return a;
}

// Multiplies the terms up, and after every four moves the product's exponent into an integer.
static inline void subtract_binomial_terms(const prior_block *block, const __global float *growth, uint m) {
    floatv products[SITE_TILE];
    intv exponents[SITE_TILE];
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        products[i] = 1.0f;
        exponents[i] = -127 * (int)(block->species / 4);
    }
    growth += m;
    for (size_t j = 0; j < block->species; j += 4, growth += 4 * block->stride) {
        const floatv first = load_row(growth), second = load_row(growth + block->stride);
        const floatv third = load_row(growth + 2 * block->stride),
                     fourth = load_row(growth + 3 * block->stride);
#pragma unroll
        for (uint i = 0; i < SITE_TILE; i++) {
            const __global float *a = block->odds[i] + j;
            const floatv four = ((a[0] * first + 1.0f) * (a[1] * second + 1.0f)) *
                                ((a[2] * third + 1.0f) * (a[3] * fourth + 1.0f));
            const intv bits = as_intv(products[i] * four);
            exponents[i] += bits >> 23;
            products[i] = as_floatv((bits & 0x007fffff) | 0x3f800000);
        }
    }
#pragma unroll
    for (uint i = 0; i < SITE_TILE; i++) {
        if (i < block->sites) {
            add_v(-log_v(products[i]) - M_LN2_F * convert_floatv(exponents[i]),
                  block->weights + i * block->stride + m);
        }
    }
}

static inline void binomial_prior_subtract(gfold_sdm_chunk chunk, const prior_block *block,
                                           const __global float *growth,
                                           const __global float *log_dispersions, uint run) {
    for (uint m = run; m < min(run + RUN, chunk.samples); m += VECTOR_WIDTH) {
        subtract_binomial_terms(block, growth, m);
    }
}

static inline bool binomial_prior_is_linear(void) {
    return false;
}

static inline floatv binomial_prior_trials(floatv y, const __global float *log_dispersions) {
    return 1.0f;
}

static inline floatv binomial_prior_dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv mu,
                                                     floatv slope, floatv log_term) {
    return 0.0f;
}

#endif
