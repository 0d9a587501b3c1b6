// Station gains that suit an image's visibilities: see src/imaging/likelihood/term_selfcal.c.
//
// Three lists each have their members from starts[i] up to starts[i + 1]: an interval's gains, a gain's ends
// (twice a link's number, plus 1 if the gain is its second), and a link's visibilities.
#include "compute/sums.cl"
#include "imaging/shared.h"

// The descent ends when no gain moves by more than this.
#define SETTLED 1e-5f
#define MOST_SWEEPS 100

static inline float2 times(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static inline float2 conjugate(float2 a) {
    return (float2)(a.x, -a.y);
}

static inline float squared(float2 a) {
    return a.x * a.x + a.y * a.y;
}

// With `floor` times the amplitude added to σ in quadrature.
static inline float floored_weight(gfold_measurement data, float floor) {
    return data.weight / (1.0f + data.weight * squared(floor * (float2)(data.re, data.im)));
}

static inline uint other_gain(gfold_link link, uint end) {
    return end % 2 ? link.first : link.second;
}

// A work-item owns whole links.
__kernel void gains_gather(__global const float2 *values, __global const gfold_measurement *measurements,
                           __global const uint *link_starts, __global const uint *members, uint links,
                           int fold, float floor, __global gfold_link_sums *link_sums) {
    FOR_OWN(link, links) {
        float2 product = 0.0f;
        float power = 0.0f, total = 0.0f;
        for (uint member = link_starts[link]; member < link_starts[link + 1]; member++) {
            const gfold_measurement data = measurements[members[member]];
            const float2 value = values[members[member]];
            const float weight = data.label != fold ? floored_weight(data, floor) : 0.0f;
            product += weight * times(conjugate(value), (float2)(data.re, data.im));
            power += weight * squared(value);
            total += weight;
        }
        link_sums[link] = (gfold_link_sums){product.x, product.y, power, total};
    }
}

// Sets each gain to 1, and its group to the lowest gain that training visibilities connect it with. Only
// within a group is the difference of two phases known. A work-item owns whole intervals.
__kernel void gains_start(__global const uint *interval_starts, __global const uint *gain_starts,
                          __global const uint *ends, __global const gfold_link *links,
                          __global const gfold_link_sums *link_sums, uint intervals, __global float2 *gains,
                          __global uint *groups) {
    FOR_OWN(interval, intervals) {
        const uint first = interval_starts[interval], last = interval_starts[interval + 1];
        for (uint gain = first; gain < last; gain++) {
            gains[gain] = (float2)(1.0f, 0.0f);
            groups[gain] = gain;
        }
        for (bool joined = true; joined;) {
            joined = false;
            for (uint gain = first; gain < last; gain++) {
                for (uint i = gain_starts[gain]; i < gain_starts[gain + 1]; i++) {
                    const uint group = groups[other_gain(links[ends[i] / 2], ends[i])];
                    if (link_sums[ends[i] / 2].weight > 0.0f && group < groups[gain]) {
                        groups[gain] = group;
                        joined = true;
                    }
                }
            }
        }
    }
}

// Lowers Σ w |g_a conj(g_b) V - d|² + Σ stiffness (|g| - 1)² one gain at a time, each step being exact, and
// sums the second term. A stiffness of 0 holds the amplitude at 1. A work-item owns whole intervals.
__kernel void gains_solve(__global const uint *interval_starts, __global const uint *gain_starts,
                          __global const uint *ends, __global const gfold_link *links,
                          __global const gfold_link_sums *link_sums, uint intervals, __global float2 *gains,
                          __global const float *stiffnesses, __global float *sums, int slot) {
    __local float scratch[GROUP_LIMIT];
    float prior = 0.0f;
    FOR_OWN(interval, intervals) {
        float moved = 1.0f, cost = 0.0f;
        for (int sweep = 0; sweep < MOST_SWEEPS && moved > SETTLED * SETTLED; sweep++) {
            moved = cost = 0.0f;
            for (uint gain = interval_starts[interval]; gain < interval_starts[interval + 1]; gain++) {
                float2 pull = 0.0f;
                float curvature = 0.0f;
                for (uint i = gain_starts[gain]; i < gain_starts[gain + 1]; i++) {
                    const gfold_link_sums link = link_sums[ends[i] / 2];
                    const float2 other = gains[other_gain(links[ends[i] / 2], ends[i])];
                    pull += times(other, (float2)(link.re, ends[i] % 2 ? -link.im : link.im));
                    curvature += squared(other) * link.power;
                }
                const float size = sqrt(squared(pull)), stiffness = stiffnesses ? stiffnesses[gain] : 0.0f;
                const float amplitude =
                    stiffness > 0.0f ? (size + stiffness) / (curvature + stiffness) : 1.0f;
                // A trial image that is empty or not finite must leave nothing behind.
                const bool usable = size > 0.0f && isfinite(size) && amplitude > 0.0f && isfinite(amplitude);
                const float2 solved = usable ? amplitude / size * pull : (float2)(1.0f, 0.0f);
                moved = fmax(moved, squared(solved - gains[gain]));
                cost += usable ? stiffness * (amplitude - 1.0f) * (amplitude - 1.0f) : 0.0f;
                gains[gain] = solved;
            }
        }
        prior += cost;
    }
    store_sums(&prior, 1, scratch, sums, slot);
}

// nufft_residual for r = g value - data, where g is the link's product of gains: value becomes
// scale weight conj(g) r. Across two groups only the amplitudes are compared.
__kernel void gains_residual(__global float2 *values, __global const gfold_measurement *measurements,
                             __global const uint *link_of, __global const gfold_link *links,
                             __global const float2 *gains, __global const uint *groups, uint count, int fold,
                             float floor, float scale, __global float *sums, int slot) {
    __local float scratch[3 * GROUP_LIMIT];
    float train = 0.0f, test = 0.0f, always = 0.0f;
    FOR_OWN(i, count) {
        const gfold_measurement data = measurements[i];
        const gfold_link link = links[link_of[i]];
        const float2 gain = times(gains[link.first], conjugate(gains[link.second]));
        const float2 model = times(gain, values[i]), measured = (float2)(data.re, data.im);
        const float2 residual = groups[link.first] == groups[link.second]
                                    ? model - measured
                                    : (float2)(sqrt(squared(model)) - sqrt(squared(measured)), 0.0f);
        const float weight = floored_weight(data, floor), square = weight * squared(residual);
        const float trains = data.label != fold;
        train += trains * square;
        test += (1.0f - trains) * square;
        always += data.label == GFOLD_LABEL_ALWAYS_TRAIN ? square : 0.0f;
        values[i] = trains * scale * weight * times(conjugate(gain), residual);
    }
    const float totals[3] = {train, test, always};
    store_sums(totals, 3, scratch, sums, slot);
}
