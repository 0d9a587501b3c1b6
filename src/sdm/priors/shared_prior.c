// With P = V^-1 and C_j the posterior covariance of b_j, the species' information about G is
//
//     A = sum_j (P - P C_j P)
//
// G takes a Newton step with it. V solves V A V = sum_j d_j d_j', which has the fixed point of EM's update
// but does not crawl when each species says little. Imagined species join both sides, to keep V proper.
#include "sdm/priors/shared_prior.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/options.h"
#include <math.h>

// For each slope, so many imagined species have the usual variance in every direction.
#define USUAL_SPECIES_PER_SLOPE 0.6
// One more, or one in a thousand, has this variance, so that none falls to 0.
#define LEAST_VARIANCE 0.2
#define LEAST_SHARE 1e-3
// A number for the shrinkage divides this variance of a fixed prior, up to a point.
#define FIXED_SLOPE_VARIANCE 9.0
#define LEAST_SHRINKAGE 0.05
// A bound on the chance that a survey which follows its prior seems to have a species that does not.
#define FALSE_ALARMS 0.5

enum {
    SCRATCH_MATRICES = 4
};

static bool is_slope(const gfold_sdm_shared_prior *prior, size_t index) {
    return prior->first + index > 0;
}

static size_t slope_count(const gfold_sdm_shared_prior *prior) {
    return prior->first + prior->order - 1;
}

static gfold_status invert_covariance(gfold_sdm_shared_prior *prior) {
    memcpy(prior->precision, prior->covariance, prior->order * prior->order * sizeof(double));
    return gfold_symmetric_invert(prior->order, prior->precision, &prior->log_determinant);
}

gfold_status gfold_sdm_shared_prior_create(gfold_sdm_shared_prior *prior, const gfold_sdm_options *options,
                                           const gfold_sdm_layout *layout, size_t varying,
                                           double intercept_mean, double intercept_variance) {
    const size_t first = gfold_sdm_family_of(options)->inverse_link == GFOLD_SDM_IDENTITY;
    const size_t order = 1 + varying - first;
    const double unit = pow(gfold_sdm_link_scale(options), -2), usual = unit / fmax((double)varying, 1);
    const bool learns = gfold_sdm_learns_priors(options);
    *prior = (gfold_sdm_shared_prior){.coefficients = layout->features,
                                      .first = first,
                                      .order = order,
                                      .species = (double)layout->species,
                                      .learns = learns,
                                      .unit_variance = unit,
                                      .usual_variance = usual,
                                      .mean_variance = usual,
                                      .usual_intercept = intercept_mean};
    GFOLD_CHECK(GFOLD_NEW(prior->mean, order + (3 + SCRATCH_MATRICES) * order * order));
    prior->covariance = prior->mean + order;
    prior->precision = prior->covariance + order * order;
    prior->mean_covariance = prior->precision + order * order;
    prior->scratch = prior->mean_covariance + order * order;
    gfold_symmetric_add_identity(
        order, learns ? usual : FIXED_SLOPE_VARIANCE * unit / fmax(options->shrinkage, LEAST_SHRINKAGE),
        prior->covariance);
    if (first == 0) {
        prior->mean[0] = intercept_mean;
        prior->covariance[0] = learns ? unit + intercept_variance : GFOLD_SDM_INTERCEPT_VARIANCE * unit;
    }
    return invert_covariance(prior);
}

void gfold_sdm_shared_prior_release(gfold_sdm_shared_prior *prior) {
    free(prior->mean);
    prior->mean = NULL;
}

static double summed_covariance(const gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums,
                                size_t entry) {
    const size_t row = prior->first + entry / prior->order, column = prior->first + entry % prior->order;
    return sums->covariances[gfold_triangle(GFOLD_MAX(row, column)) + GFOLD_MIN(row, column)];
}

static double summed_square(const gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums,
                            size_t entry) {
    return sums
        ->squares[(prior->first + entry / prior->order) * sums->stride + prior->first + entry % prior->order];
}

double gfold_sdm_shared_prior_cost(const gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums) {
    double cost = prior->species * (prior->log_determinant - (double)prior->order);
    for (size_t entry = 0; entry < prior->order * prior->order; entry++) {
        cost += prior->precision[entry] *
                (summed_square(prior, sums, entry) + summed_covariance(prior, sums, entry));
    }
    return cost / 2;
}

// matrix = P matrix P, by way of `spare`.
static void sandwich(const gfold_sdm_shared_prior *prior, double *matrix, double *spare) {
    gfold_square_multiply(prior->order, prior->precision, matrix, spare);
    gfold_square_multiply(prior->order, spare, prior->precision, matrix);
}

static double least_species(const gfold_sdm_shared_prior *prior) {
    return fmax(1, LEAST_SHARE * prior->species);
}

static gfold_status update_mean(gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums,
                                const double *information, double *gain) {
    const size_t order = prior->order;
    double gradient[GFOLD_SDM_MOST_SHARED], *unknown = prior->mean_covariance;
    for (size_t row = 0; row < order; row++) {
        const double variance = is_slope(prior, row) ? prior->mean_variance : GFOLD_SDM_INTERCEPT_VARIANCE;
        gradient[row] = ((is_slope(prior, row) ? 0 : prior->usual_intercept) - prior->mean[row]) / variance;
        for (size_t at = row * order, column = 0; column < order; column++, at++) {
            gradient[row] += prior->precision[at] * sums->deviations[prior->first + column];
            // The small term outweighs the rounding of A, which is a difference between sums of floats.
            unknown[at] = information[at] + 1e-5 * prior->species * prior->precision[at];
        }
        unknown[row * order + row] += 1 / variance;
    }
    GFOLD_CHECK(gfold_symmetric_invert(order, unknown, NULL));
    double steps[GFOLD_SDM_MOST_SHARED] = {0}, length = 0, squares = 0, settled = 0;
    for (size_t row = 0; row < order; row++) {
        for (size_t column = 0; column < order; column++) {
            steps[row] += unknown[row * order + column] * gradient[column];
        }
        *gain += steps[row] * gradient[row] / 2;
        length += steps[row] * steps[row] / prior->unit_variance;
    }
    for (size_t row = 0; row < order; row++) {
        prior->mean[row] +=
            steps[row] * GFOLD_SDM_LONGEST_MEAN_STEP / fmax(sqrt(length), GFOLD_SDM_LONGEST_MEAN_STEP);
        squares += is_slope(prior, row) ? prior->mean[row] * prior->mean[row] : 0;
        settled += is_slope(prior, row) ? 1 - unknown[row * order + row] / prior->mean_variance : 0;
    }
    // MacKay's update: the squares of G's slopes, over the number of them that the data settles.
    prior->mean_variance = fmax(prior->usual_variance, squares / fmax(settled, 1e-3));
    return GFOLD_OK;
}

gfold_status gfold_sdm_shared_prior_step_covariance(gfold_sdm_shared_prior *prior, double *gain) {
    const size_t order = prior->order, entries = order * order;
    const double usual = USUAL_SPECIES_PER_SLOPE * (double)slope_count(prior), least = least_species(prior);
    double *information = prior->scratch, *squares = information + entries, *gradient = squares + entries,
           *next = gradient + entries;
    for (size_t entry = 0; entry < entries; entry++) {

        information[entry] += (usual + least) * prior->precision[entry];
    }
    for (size_t row = 0; row < order; row++) {
        squares[row * order + row] +=
            usual * (is_slope(prior, row) ? prior->usual_variance : prior->covariance[0]) +
            least * LEAST_VARIANCE * prior->unit_variance;
    }
    memcpy(gradient, squares, entries * sizeof *gradient);
    sandwich(prior, gradient, next);
    for (size_t entry = 0; entry < entries; entry++) {
        gradient[entry] -= information[entry];
    }
    GFOLD_CHECK(gfold_symmetric_root(order, squares, information, next));
    double rise = 0, precision = 0;
    for (size_t entry = 0; entry < entries; entry++) {
        rise += gradient[entry] * (next[entry] - prior->covariance[entry]) / 2;
        prior->covariance[entry] = next[entry];
    }
    *gain += fabs(rise);
    GFOLD_CHECK(invert_covariance(prior));
    for (size_t row = 0; row < order; row++) {
        precision += is_slope(prior, row) ? prior->precision[row * order + row] : 0;
    }
    prior->usual_variance = precision > 0 ? (double)slope_count(prior) / precision : prior->usual_variance;
    return GFOLD_OK;
}

gfold_status gfold_sdm_shared_prior_update(gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums,
                                           double *gain) {
    if (!prior->learns) {
        return GFOLD_OK;
    }
    const size_t entries = prior->order * prior->order;
    double *information = prior->scratch;
    for (size_t entry = 0; entry < entries; entry++) {
        information[entry] = summed_covariance(prior, sums, entry);
    }
    sandwich(prior, information, information + entries);
    for (size_t entry = 0; entry < entries; entry++) {
        information[entry] = prior->species * prior->precision[entry] - information[entry];
    }
    GFOLD_CHECK(update_mean(prior, sums, information, gain));
    for (size_t entry = 0; entry < entries; entry++) {
        information[entries + entry] = summed_square(prior, sums, entry);
    }
    return gfold_sdm_shared_prior_step_covariance(prior, gain);
}

// Wilson and Hilferty's quantile of chi-squared, at a normal quantile that bounds the chance of any false
// alarm.
static double unlikely_distance(const gfold_sdm_shared_prior *prior) {
    const double order = (double)prior->order, variance = 2 / (9 * order);
    return order * pow(1 - variance + sqrt(2 * log(prior->species / FALSE_ALARMS) * variance), 3);
}

// Under the prior, d'(V - C)^-1 d is a chi-squared. Of that, d'P d is left as a difference from G, and the
// rest is the square of how far the prior has moved the species, in its own standard errors. One that is
// unusual but well settled has hardly moved, and does not count.
gfold_status gfold_sdm_shared_prior_conflict(gfold_sdm_shared_prior *prior, const float *deviations,
                                             const float *covariance, size_t stride, double *conflict) {
    const size_t order = prior->order, first = prior->first;
    double *matrix = prior->scratch, distance = 0, left = 0;
    for (size_t entry = 0; entry < order * order; entry++) {
        const size_t row = first + entry / order, column = first + entry % order;
        // The margin keeps it positive where the species has no information.
        matrix[entry] =
            1.02 * prior->covariance[entry] -
            covariance[(gfold_triangle(GFOLD_MAX(row, column)) + GFOLD_MIN(row, column)) * stride];
    }
    GFOLD_CHECK(gfold_symmetric_invert(order, matrix, NULL));
    for (size_t entry = 0; entry < order * order; entry++) {
        const double product =
            deviations[(first + entry / order) * stride] * deviations[(first + entry % order) * stride];
        distance += product * matrix[entry];
        left += product * prior->precision[entry];
    }
    *conflict = order > 0 ? fmin(distance, 3 * (distance - left)) / unlikely_distance(prior) : 0;
    return GFOLD_OK;
}

void gfold_sdm_shared_prior_pack(const gfold_sdm_shared_prior *prior, bool covers, float *packed) {
    const size_t all = prior->coefficients, first = prior->first;
    memset(packed, 0, (all + 1) * all * sizeof *packed);
    for (size_t row = 0; covers && row < prior->order; row++) {
        packed[all * all + first + row] = (float)prior->mean[row];
        for (size_t column = 0; column < prior->order; column++) {
            packed[(first + row) * all + first + column] =
                (float)prior->precision[row * prior->order + column];
        }
    }
    // This holds the slopes of constant columns at 0.
    for (size_t row = first + prior->order; row < all; row++) {
        packed[row * all + row] = 1;
    }
}

void gfold_sdm_shared_prior_export(const gfold_sdm_shared_prior *prior, double *mean, double *covariance) {
    const size_t all = prior->coefficients, first = prior->first;
    memset(mean, 0, all * sizeof *mean);
    memset(covariance, 0, all * all * sizeof *covariance);
    for (size_t row = 0; row < prior->order; row++) {
        mean[first + row] = prior->mean[row];
        for (size_t at = row * prior->order, column = 0; column < prior->order; column++, at++) {
            covariance[(first + row) * all + first + column] =
                prior->covariance[at] + prior->mean_covariance[at];
        }
    }
}
