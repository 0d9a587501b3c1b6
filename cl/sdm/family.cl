// The response families: log p(y | eta) and its derivatives, for a vector of species at one site.
#ifndef SDM_FAMILY_CL
#define SDM_FAMILY_CL

#include "sdm/team.cl"

enum {
    BINOMIAL,
    POISSON,
    NBINOM,
    GAUSSIAN
};

#define HALF_LOG_TWO_PI 0.918938533f
// The log of a mean count is held within this of the log of the observed count, so that sums stay finite.
#define LOG_MEAN_LIMIT 40.0f

// What the kernels that read responses begin with. `order` lists the sites, and the chunk is a run of it.
#define SURVEY_ARGUMENTS                                                                                     \
    gfold_sdm_chunk chunk, const __global uint *order, const __global uchar *responses,                      \
        const __global float *parameters

// NaN where one is missing, and in the padding after the last species.
static inline floatv load_responses(gfold_sdm_chunk chunk, const __global uchar *responses, uint site,
                                    uint species) {
    const size_t at = (size_t)site * chunk.stride + species;
    if (!chunk.byte_responses) {
        return load_row((const __global float *)responses + at);
    }
    const floatv y = convert_floatv(convert_intv(load_v(responses + at)));
    return y == (float)GFOLD_SDM_CL_MISSING_BYTE ? (floatv)(NAN) : y;
}

// exp(x) - 1 and log(1 + x), accurate near 0.
static inline floatv expm1_v(floatv x) {
    const floatv tail = ((x * (1.0f / 720) + 1.0f / 120) * x + 1.0f / 24) * x + 1.0f / 6;
    return magnitude(x) < 0.25f ? (tail * x + 0.5f) * x * x + x : exp_v(x) - 1.0f;
}

static inline floatv log1p_v(floatv x) {
    const floatv rounded = 1.0f + x;
    return log_v(rounded) + (x - (rounded - 1.0f)) / rounded;
}

static inline floatv sigmoid_v(floatv x) {
    return 1.0f / (1.0f + exp_v(at_most(-x, 60.0f)));
}

// log Gamma(x) less Stirling's (x - 1/2) log x - x + log(2 pi) / 2. Small x are moved up by 4 first.
static inline floatv stirling_rest(floatv x) {
    const floatv moved = x < 4.0f ? x + 4.0f : x;
    const floatv inverse = 1.0f / moved, square = inverse * inverse;
    const floatv series = inverse * (1.0f / 12 - square * (1.0f / 360 - square * (1.0f / 1260)));
    const floatv small = at_most(x, 4.0f);
    const floatv change = (small + 3.5f) * log_v(small + 4.0f) - (small + 0.5f) * log_v(small) - 4.0f -
                          log_v((small + 1.0f) * (small + 2.0f) * (small + 3.0f));
    return x < 4.0f ? series + change : series;
}

// digamma(x) - log(x), in the same way.
static inline floatv digamma_rest(floatv x) {
    const floatv moved = x < 4.0f ? x + 4.0f : x;
    const floatv inverse = 1.0f / moved, square = inverse * inverse;
    const floatv series =
        -0.5f * inverse - square * (1.0f / 12 - square * (1.0f / 120 - square * (1.0f / 252)));
    const floatv change =
        log_v(moved / x) - 1.0f / x - 1.0f / (x + 1.0f) - 1.0f / (x + 2.0f) - 1.0f / (x + 3.0f);
    return x < 4.0f ? series + change : series;
}

// What does not depend on eta.
typedef struct {
    floatv seen;       // 1, or 0 for a missing response, which then counts for nothing
    floatv y;          // 0 if missing
    floatv log_y;      // of counts; 0 where y is 0
    floatv dispersion; // nbinom's size, or the Gaussian's standard deviation
} sdm_cell;

static inline sdm_cell load_cell(gfold_sdm_chunk chunk, const __global uchar *responses,
                                 const __global float *parameters, uint site, uint species) {
    const floatv y = load_responses(chunk, responses, site, species);
    sdm_cell cell = {y == y ? (floatv)(1.0f) : (floatv)(0.0f), y == y ? y : (floatv)(0.0f), (floatv)(0.0f),
                     (floatv)(1.0f)};
    if (chunk.family == POISSON || chunk.family == NBINOM) {
        cell.log_y = log_v(at_least(cell.y, 1.0f));
    }
    if (chunk.family >= NBINOM) {
        cell.dispersion = load_row(parameters + chunk.units_at + species) *
                          exp_v(load_row(parameters + chunk.dispersions_at + species));
    }
    return cell;
}

// log p(y | eta) is cell_constant + cell_fit. For counts the first is its value where the mean equals y, so
// that neither loses precision when y is in the millions.
static inline floatv cell_constant(gfold_sdm_chunk chunk, const sdm_cell *cell) {
    if (chunk.family == BINOMIAL) {
        return 0.0f;
    }
    if (chunk.family == GAUSSIAN) {
        return -cell->seen * (log_v(cell->dispersion) + HALF_LOG_TWO_PI);
    }
    floatv constant_part = -HALF_LOG_TWO_PI - 0.5f * cell->log_y - stirling_rest(at_least(cell->y, 1.0f));
    if (chunk.family == NBINOM) {
        const floatv trials = cell->y + cell->dispersion;
        constant_part +=
            0.5f * log_v(cell->dispersion / trials) + stirling_rest(trials) - stirling_rest(cell->dispersion);
    }
    return cell->y > 0.0f ? constant_part : (floatv)(0.0f);
}

// log(mean / y), or log(mean) where y is 0.
static inline floatv log_excess(const sdm_cell *cell, floatv eta) {
    return at_most(eta - cell->log_y, LOG_MEAN_LIMIT);
}

// The mean count less y.
static inline floatv count_excess(const sdm_cell *cell, floatv eta) {
    const floatv excess = expm1_v(log_excess(cell, eta));
    return cell->y > 0.0f ? cell->y * excess : excess + 1.0f;
}

static inline floatv cell_fit(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    if (chunk.family == BINOMIAL) {
        const floatv against = (1.0f - 2.0f * cell->y) * chunk.link_scale * eta;
        return -cell->seen * (at_least(against, 0.0f) + log_v(1.0f + exp_v(-magnitude(against))));
    }
    if (chunk.family == GAUSSIAN) {
        const floatv residual = (cell->y - eta) / cell->dispersion;
        return -0.5f * cell->seen * residual * residual;
    }
    if (chunk.family == POISSON) {
        return cell->seen * (cell->y * log_excess(cell, eta) - count_excess(cell, eta));
    }
    // k d - n log(1 + (k / n)(exp(d) - 1)), with n = y + size, holds for k = y and d = log(mean / y), and
    // also for k = size and the opposite d. The smaller k cancels less.
    const floatv trials = cell->y + cell->dispersion;
    const floatv excess = at_least(log_excess(cell, eta), -LOG_MEAN_LIMIT);
    const floatv k = cell->y > cell->dispersion ? cell->dispersion : cell->y;
    const floatv d = cell->y > cell->dispersion ? -excess : excess;
    const floatv grown = expm1_v(d);
    return cell->seen * (k * d - trials * log1p_v((cell->y > 0.0f ? k * grown : grown + 1.0f) / trials));
}

// The derivative of log p in eta, and minus the second derivative.
static inline floatv cell_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv *curvature) {
    if (chunk.family == BINOMIAL) {
        const floatv p = sigmoid_v(chunk.link_scale * eta);
        *curvature = cell->seen * (chunk.link_scale * chunk.link_scale) * p * (1.0f - p);
        return cell->seen * chunk.link_scale * (cell->y - p);
    }
    if (chunk.family == GAUSSIAN) {
        *curvature = cell->seen / (cell->dispersion * cell->dispersion);
        return *curvature * (cell->y - eta);
    }
    const floatv excess = count_excess(cell, eta), mean = at_least(cell->y + excess, 0.0f);
    if (chunk.family == POISSON) {
        *curvature = cell->seen * mean;
        return -cell->seen * excess;
    }
    const floatv damping = cell->seen * cell->dispersion / (cell->dispersion + mean);
    *curvature = damping * (cell->y + cell->dispersion) * (mean / (cell->dispersion + mean));
    return -damping * excess;
}

// The derivative of log p in the log of the dispersion is the sum of these two, for nbinom and the Gaussian.
static inline floatv dispersion_slope_constant(gfold_sdm_chunk chunk, const sdm_cell *cell) {
    if (chunk.family == GAUSSIAN) {
        return -cell->seen;
    }
    return cell->seen * cell->dispersion *
           (digamma_rest(cell->y + cell->dispersion) - digamma_rest(cell->dispersion));
}

static inline floatv dispersion_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta, floatv slope) {
    if (chunk.family == GAUSSIAN) {
        return slope * (cell->y - eta);
    }
    // size log((y + size) / (mean + size)) - slope; the ratio is 1 + slope / size, which may round to 0.
    const floatv mean = at_least(cell->y + count_excess(cell, eta), 0.0f);
    const floatv relative = slope / cell->dispersion;
    const floatv logarithm = relative > -0.5f
                                 ? log1p_v(at_least(relative, -0.5f))
                                 : log_v((cell->y + cell->dispersion) / (mean + cell->dispersion));
    return cell->seen * (cell->dispersion * logarithm - slope);
}

static inline floatv mean_response(gfold_sdm_chunk chunk, floatv eta) {
    if (chunk.family == BINOMIAL) {
        return sigmoid_v(chunk.link_scale * eta);
    }
    return chunk.family == GAUSSIAN ? eta : exp_v(eta);
}

// The squared length of the species' rows of L. `parameters` holds L transposed.
static inline floatv latent_variance(gfold_sdm_chunk chunk, const __global float *parameters, uint species) {
    floatv variance = 0.0f;
    for (uint d = 0; d < chunk.factors; d++) {
        const floatv loading = load_row(parameters + chunk.loadings_at + (size_t)d * chunk.stride + species);
        variance += loading * loading;
    }
    return variance;
}

// That, and what is not known of mu at one cell. `unknown`, sites x species and in the species' units, may be
// NULL.
static inline floatv predictive_variance(gfold_sdm_chunk chunk, const __global float *parameters,
                                         const __global float *unknown, size_t at) {
    const floatv latent = latent_variance(chunk, parameters, at % chunk.stride);
    if (!unknown) {
        return latent;
    }
    const floatv unit = load_row(parameters + chunk.units_at + at % chunk.stride);
    return latent + unit * unit * at_least(load_row(unknown + at), 0.0f);
}

#endif
