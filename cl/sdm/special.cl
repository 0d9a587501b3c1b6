// Special functions, for a vector of species.
#ifndef SDM_SPECIAL_CL
#define SDM_SPECIAL_CL

#include "sdm/team.cl"

#define HALF_LOG_TWO_PI 0.918938533f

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

static inline floatv log_sigmoid_v(floatv x) {
    return at_most(x, 0.0f) - log1p_v(exp_v(-magnitude(x)));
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

// x^2 trigamma(x), to four digits, which is enough for a curvature.
static inline floatv scaled_trigamma(floatv x) {
    const floatv next = x / (x + 1.0f), inverse = 1.0f / (x + 2.0f), share = x * inverse;
    return 1.0f + next * next +
           share * (x + share * (0.5f + inverse * (1.0f / 6 - inverse * inverse * (1.0f / 36))));
}

// E sigmoid(centre + spread x) for a standard normal x, by the trapezoid rule over |x| <= 6. Its error falls
// as exp(-2 pi^2 / (step spread)), so unlike a Gauss-Hermite rule it can follow a steep link.
static inline floatv mean_sigmoid(floatv centre, floatv spread) {
    const floatv step = at_least(at_most(1.25f / at_least(spread, 1e-3f), 0.75f), 0.01f);
    const float nodes = largest_lane(6.0f / step);
    floatv sum = sigmoid_v(centre), total = 1.0f;
    for (float node = 1.0f; node <= nodes; node++) {
        const floatv x = node * step, weight = x > 6.001f ? (floatv)(0.0f) : exp_v(-0.5f * x * x);
        sum += weight * (sigmoid_v(centre + spread * x) + sigmoid_v(centre - spread * x));
        total += 2.0f * weight;
    }
    return sum / total;
}

#endif
