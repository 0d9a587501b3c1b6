// Ties the joint model's coefficients to the marginal fit, so that the loadings change no species' own
// predictions. With u = |L_j|^2, a count's intercept falls by u / 2. A presence's slopes are multiplied by a
// scale s, and s and the intercept keep two moments as they were: the prevalence, and its covariance with the
// linear predictor, taken to be normal over the sites.
//
// Where the linear predictor is not quite right, the joint likelihood prefers other coefficients than the
// marginal one. So a presence's coefficients may also depart from the tie, under a normal prior whose
// covariance is a multiple of their posterior's.
#ifndef SDM_TIE_CL
#define SDM_TIE_CL

#include "sdm/newton.cl"

// The means of the sigmoid and of its first three derivatives over N(centre, variance), as in mean_sigmoid.
static inline void sigmoid_moments(floatv centre, floatv variance, floatv *moments) {
    const floatv spread = sqrt(variance),
                 step = at_least(at_most(0.9f / at_least(spread, 1e-3f), 0.75f), 0.01f);
    const float nodes = floor(largest_lane(6.0f / step));
    floatv total = 0.0f, value = 0.0f, first = 0.0f, second = 0.0f, third = 0.0f;
    for (float node = -nodes; node <= nodes; node++) {
        const floatv x = node * step, weight = magnitude(x) > 6.001f ? (floatv)(0.0f) : exp_v(-0.5f * x * x);
        const floatv p = sigmoid_v(at_least(centre + spread * x, -40.0f)), slope = p * (1.0f - p);
        total += weight;
        value += weight * p;
        first += weight * slope;
        second += weight * slope * (1.0f - 2.0f * p);
        third += weight * slope * (1.0f - 6.0f * slope);
    }
    moments[0] = value / total;
    moments[1] = at_least(first / total, 1e-18f);
    moments[2] = second / total;
    moments[3] = third / total;
}

// The link scale, with the sign that makes the outcome the rarer one, whose probability keeps its digits.
static inline floatv towards_rarer(gfold_sdm_chunk chunk, __global float *tie, float2 offset) {
    return ROW(tie, GFOLD_SDM_TIE_ROWS) + offset.x > 0.0f ? (floatv)(-chunk.link_scale)
                                                          : (floatv)(chunk.link_scale);
}

// The gaps between thresholds, which grow with the scale.
static inline uint tied_gaps(gfold_sdm_chunk chunk) {
    return GFOLD_SDM_FAMILY_IS(CLASSED, FAMILY_OF(chunk)) ? chunk.shape_rows : 0;
}

OUTLINED void start_tie(size_t item, gfold_sdm_chunk chunk, uint order, uint output_at,
                        __global float *parameters, __global float *covariances,
                        const __global float *variances, float2 offset, uint groupings,
                        __global float *deviations, __global float *tie) {
    const uint species = item * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    for (uint row = 0; row < tied_gaps(chunk); row++) {
        ROW(tie + species, GFOLD_SDM_TIE_ROWS + 2 * order + row) =
            ROW(parameters + chunk.shapes_at + species, row);
    }
    parameters += output_at + species, covariances += species, tie += species;
    floatv variance = ENTRY(covariances, 0, 0), moments[4];
    for (uint row = 0; row < order; row++) {
        const floatv b = ROW(parameters, row);
        ROW(tie, GFOLD_SDM_TIE_ROWS + row) = b;
        variance += row > 0 ? variances[row - 1] * (b * b + ENTRY(covariances, row, row)) : (floatv)(0.0f);
    }
    for (uint grouping = 0; grouping < groupings; grouping++) {
        variance += ROW(deviations + species, grouping) * ROW(deviations + species, grouping);
    }
    ROW(tie, GFOLD_SDM_TIE_SCALE) = ROW(tie, GFOLD_SDM_TIE_COVARIANCES_SCALE) = 1.0f;
    ROW(tie, GFOLD_SDM_TIE_INTERCEPT_SLOPE) = chunk.inverse_link == GFOLD_SDM_EXPONENTIAL ? -0.5f : 0.0f;
    if (chunk.inverse_link == GFOLD_SDM_LOGISTIC) {
        const floatv link = towards_rarer(chunk, tie, offset);
        sigmoid_moments(link * (ROW(parameters, 0) + offset.x), link * link * (variance + offset.y), moments);
        ROW(tie, GFOLD_SDM_TIE_INTERCEPT) = ROW(parameters, 0);
        ROW(tie, GFOLD_SDM_TIE_VARIANCE) = variance;
        ROW(tie, GFOLD_SDM_TIE_PREVALENCE) = moments[0];
        ROW(tie, GFOLD_SDM_TIE_SENSITIVITY) = moments[1];
    }
}

// Starts a tie from the marginal fit. `variances` has those of the columns, and `offset` is the offsets' mean
// and variance. `deviations` are the groupings'. A work-item owns one vector of species.
__kernel void sdm_tie_start(gfold_sdm_chunk chunk, uint order, uint output_at, __global float *parameters,
                            __global float *covariances, const __global float *variances, float2 offset,
                            uint groupings, __global float *deviations, __global float *tie) {
    start_tie(get_global_id(0), chunk, order, output_at, parameters, covariances, variances, offset,
              groupings, deviations, tie);
}

// One Newton step on the logs of the two moments. A moment's derivative in the variance is half its second in
// the centre.
static inline floatv match_moments(gfold_sdm_chunk chunk, __global float *tie, float2 offset, floatv u,
                                   floatv intercept) {
    const floatv link = towards_rarer(chunk, tie, offset), scale = ROW(tie, GFOLD_SDM_TIE_SCALE);
    const floatv own = link * link * scale * scale * ROW(tie, GFOLD_SDM_TIE_VARIANCE);
    const floatv variance = own + link * link * (offset.y + u);
    floatv moments[4];
    sigmoid_moments(link * (intercept + offset.x), variance, moments);
    const floatv bend = moments[2] / moments[1], flattening = 0.5f * (bend * bend - moments[3] / moments[1]);
    const floatv feedback = 1.0f / at_least(1.0f - 2.0f * own * flattening, 0.05f);
    const floatv shift = log_v(ROW(tie, GFOLD_SDM_TIE_PREVALENCE) / moments[0]) * moments[0] / moments[1];
    const floatv wanted =
        feedback * (log_v(ROW(tie, GFOLD_SDM_TIE_SENSITIVITY) / (scale * moments[1])) - bend * shift);
    const floatv next = at_least(scale * exp_v(at_most(at_least(wanted, -0.3f), 0.3f)), 1.0f);
    const floatv change = shift - bend * own * (next / scale - 1.0f), reach = 2.0f * sqrt(1.0f + variance);
    ROW(tie, GFOLD_SDM_TIE_SCALE) = next;
    ROW(tie, GFOLD_SDM_TIE_INTERCEPT_SLOPE) = -0.5f * link * bend * feedback;
    ROW(tie, GFOLD_SDM_TIE_SCALE_SLOPE) = link * link * next * flattening * feedback;
    return intercept + (magnitude(change) > reach ? sign_of(change) * reach : change) / link;
}

OUTLINED void follow_loadings(size_t item, gfold_sdm_chunk chunk, uint order, uint output_at, uint steps,
                              float2 offset, __global float *tie, __global float *parameters) {
    const uint species = item * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    const floatv u = latent_variance(chunk, parameters, species);
    __global float *gaps = parameters + chunk.shapes_at + species;
    parameters += output_at + species, tie += species;
    if (chunk.inverse_link != GFOLD_SDM_LOGISTIC) {
        ROW(parameters, 0) = ROW(tie, GFOLD_SDM_TIE_ROWS) +
                             (chunk.inverse_link == GFOLD_SDM_EXPONENTIAL ? -0.5f * u : (floatv)(0.0f));
        return;
    }
    for (uint step = 0; step < steps; step++) {
        ROW(tie, GFOLD_SDM_TIE_INTERCEPT) =
            match_moments(chunk, tie, offset, u, ROW(tie, GFOLD_SDM_TIE_INTERCEPT));
    }
    for (uint row = 0; row < tied_gaps(chunk); row++) {
        ROW(gaps, row) =
            ROW(tie, GFOLD_SDM_TIE_ROWS + 2 * order + row) + log_v(ROW(tie, GFOLD_SDM_TIE_SCALE));
    }
    ROW(parameters, 0) = ROW(tie, GFOLD_SDM_TIE_INTERCEPT) + ROW(tie, GFOLD_SDM_TIE_ROWS + order);
    for (uint row = 1; row < order; row++) {
        ROW(parameters, row) = ROW(tie, GFOLD_SDM_TIE_SCALE) * ROW(tie, GFOLD_SDM_TIE_ROWS + row) +
                               ROW(tie, GFOLD_SDM_TIE_ROWS + order + row);
    }
}

// Sets the coefficients for the present loadings, by so many steps from where they are. A work-item owns one
// vector of species.
__kernel void sdm_tie_follow(gfold_sdm_chunk chunk, uint order, uint output_at, uint steps, float2 offset,
                             __global float *tie, __global float *parameters) {
    follow_loadings(get_global_id(0), chunk, order, output_at, steps, offset, tie, parameters);
}

// Brings the covariances to the present scale. A work-item owns one vector of species.
__kernel void sdm_tie_scale(gfold_sdm_chunk chunk, uint order, __global float *tie,
                            __global float *covariances) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    tie += species;
    const floatv ratio = ROW(tie, GFOLD_SDM_TIE_SCALE) / ROW(tie, GFOLD_SDM_TIE_COVARIANCES_SCALE);
    for (size_t entry = 0; entry < TRIANGLE(order); entry++) {
        ROW(covariances + species, entry) *= ratio * ratio;
    }
    ROW(tie, GFOLD_SDM_TIE_COVARIANCES_SCALE) = ROW(tie, GFOLD_SDM_TIE_SCALE);
}

// Carries the gradient in the coefficients over to the loadings, and clears it. The departures move a share
// `rate` of the way to where their prior would balance it: -reach x covariance x gradient. A work-item owns
// one vector of species.
__kernel void sdm_tie_gradient(gfold_sdm_chunk chunk, uint order, uint output_at, float rate, float reach,
                               __global float *covariances, __global float *tie, __global float *parameters,
                               __global float *gradient) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    covariances += species, tie += species, parameters += species, gradient += species;
    for (uint row = 0; rate > 0.0f && row < order; row++) {
        floatv balance = 0.0f;
        for (uint column = 0; column < order; column++) {
            balance -=
                ENTRY(covariances, max(row, column), min(row, column)) * ROW(gradient + output_at, column);
        }
        ROW(tie, GFOLD_SDM_TIE_ROWS + order + row) +=
            rate * (reach * balance - ROW(tie, GFOLD_SDM_TIE_ROWS + order + row));
    }
    floatv slope = ROW(tie, GFOLD_SDM_TIE_SCALE_SLOPE) * ROW(tie, GFOLD_SDM_TIE_GROUP_SLOPE);
    ROW(tie, GFOLD_SDM_TIE_GROUP_SLOPE) = 0.0f;
    if (GFOLD_SDM_FAMILY_IS(CLASSED, FAMILY_OF(chunk))) {
        slope += ROW(tie, GFOLD_SDM_TIE_SCALE_SLOPE) * ROW(gradient + chunk.dispersions_at, 0) /
                 ROW(tie, GFOLD_SDM_TIE_SCALE);
        ROW(gradient + chunk.dispersions_at, 0) = 0.0f;
    }
    for (uint row = 0; row < order; row++) {
        slope += ROW(gradient + output_at, row) *
                 (row > 0 ? ROW(tie, GFOLD_SDM_TIE_SCALE_SLOPE) * ROW(tie, GFOLD_SDM_TIE_ROWS + row)
                          : ROW(tie, GFOLD_SDM_TIE_INTERCEPT_SLOPE));
        ROW(gradient + output_at, row) = 0.0f;
    }
    for (uint d = 0; d < chunk.factors; d++) {
        ROW(gradient + chunk.loadings_at, d) += 2.0f * slope * ROW(parameters + chunk.loadings_at, d);
    }
}

#endif
