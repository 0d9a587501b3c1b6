// The probability of each response by itself, with its species' latent term integrated out.
#ifndef SDM_LOG_LOSS_CL
#define SDM_LOG_LOSS_CL

#include "sdm/family.cl"

#define MOST_BISECTIONS 64
#define MOST_NODES 1000
// The rule goes on from the mode until the log of the integrand has fallen by this.
#define NEGLIGIBLE_FALL 16.0f

// p(y | mu + spread x) N(x; 0, 1), which is log-concave in x.
typedef struct {
    sdm_cell cell;
    floatv mu, spread;
} sdm_integrand;

static inline floatv log_integrand(gfold_sdm_chunk chunk, const sdm_integrand *f, floatv x) {
    return cell_fit(chunk, &f->cell, f->mu + f->spread * x) - 0.5f * x * x;
}

// Gives the mode, and in `sharpness` the inverse of the width of the integrand's finest feature: its peak,
// or the bend of the link. Newton's method would creep down the exponential side of a count.
static inline floatv bisect_for_mode(gfold_sdm_chunk chunk, const sdm_integrand *f, floatv *sharpness) {
    floatv curvature;
    // The mode lies between 0 and the gradient there, and the prior cannot cost more than the fit gains.
    const floatv gradient = f->spread * cell_slope(chunk, &f->cell, f->mu, &curvature);
    const floatv limit = sqrt(at_least(-2.0f * cell_fit(chunk, &f->cell, f->mu), 0.0f));
    floatv reach = 0.5f * (magnitude(gradient) < limit ? magnitude(gradient) : limit);
    floatv x = sign_of(gradient) * reach;
    const floatv bend = at_most(chunk.link_scale * f->spread, 70.0f);
    for (int count = 0; count < MOST_BISECTIONS; count++) {
        const floatv slope = f->spread * cell_slope(chunk, &f->cell, f->mu + f->spread * x, &curvature) - x;
        const floatv peak = sqrt(1.0f + f->spread * f->spread * curvature);
        *sharpness = peak > bend ? peak : bend;
        reach = reach * *sharpness > 0.25f ? 0.5f * reach : (floatv)(0.0f);
        if (!(largest_lane(reach) > 0.0f)) {
            break;
        }
        x += sign_of(slope) * reach;
    }
    return x;
}

// The log of its integral, less cell_constant, by the trapezoid rule. A rule that is not centred on the mode
// would miss the narrow peak of a large count.
static inline floatv log_integral(gfold_sdm_chunk chunk, const sdm_integrand *f) {
    floatv sharpness;
    const floatv mode = bisect_for_mode(chunk, f, &sharpness);
    const floatv step = 0.7f / sharpness, peak = log_integrand(chunk, f, mode);
    floatv sum = 1.0f;
    for (float side = -1.0f; side <= 1.0f; side += 2.0f) {
        for (float node = 1.0f; node <= MOST_NODES; node++) {
            const floatv rise = at_most(log_integrand(chunk, f, mode + side * node * step) - peak, 1.0f);
            const floatv weight = rise > -NEGLIGIBLE_FALL ? exp_v(rise) : (floatv)(0.0f);
            sum += weight;
            if (largest_lane(weight) == 0.0f) {
                break;
            }
        }
    }
    return peak + log_v(sum * step) - HALF_LOG_TWO_PI;
}

// Replaces mu in `means`, sites x species, by -log of the mean of p(y | eta) over eta ~ N(mu, variance); NaN
// where y is missing. A work-item owns one vector of species at one site.
__kernel void sdm_log_loss(SURVEY_ARGUMENTS, const __global float *unknown, __global float *means) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH;
    if (at >= (size_t)chunk.sites * chunk.stride) {
        return;
    }
    const uint site = order[chunk.first + at / chunk.stride], species = at % chunk.stride;
    const floatv variance = predictive_variance(chunk, parameters, unknown, at);
    sdm_integrand f = {load_cell(chunk, responses, parameters, site, species), load_row(means + at),
                       sqrt(variance)};
    const bool conjugate = GFOLD_SDM_FAMILY_IS(CONJUGATE, FAMILY_OF(chunk));
    if (conjugate) {
        FAMILY_CALL(CONJUGATE, FAMILY_OF(chunk), add_variance(&f.cell, variance));
    }
    const bool closed = conjugate || largest_lane(variance) == 0.0f;
    const floatv fit = closed ? cell_fit(chunk, &f.cell, f.mu) : log_integral(chunk, &f);
    store_row(f.cell.seen > 0.0f ? -cell_constant(chunk, &f.cell) - fit : (floatv)(NAN), means + at);
}

#endif
