// The marginal fit: a Gaussian posterior for each species' coefficients, under the prior that they share.
#ifndef SDM_MARGINAL_FIT_CL
#define SDM_MARGINAL_FIT_CL

#include "sdm/newton.cl"

// Gauss and Hermite's rule for a standard normal.
#define HERMITE_NODES 7
__constant float HERMITE_PLACES[HERMITE_NODES] = {-3.75043972f, -2.36675941f, -1.15440539f, 0.0f,
                                                  1.15440539f,  2.36675941f,  3.75043972f};
__constant float HERMITE_WEIGHTS[HERMITE_NODES] = {
    5.48268856e-4f, 3.07571240e-2f, 0.240123179f, 0.457142857f, 0.240123179f, 3.07571240e-2f, 5.48268856e-4f};

#ifdef FURTHER_FAMILIES
static inline floatv shape_slope(gfold_sdm_chunk chunk, const sdm_cell *cell, floatv eta) {
    FAMILY_RETURN(SHAPED, FAMILY_OF(chunk), shape_slope(chunk, cell, eta));
}
#endif

OUTLINED void expect_cell(size_t item, SURVEY_ARGUMENTS, __global float *means, __global float *variances,
                          __global float *terms) {
    const size_t at = item * VECTOR_WIDTH, site = at / chunk.stride, species = at % chunk.stride;
    if (site >= chunk.sites) {
        return;
    }
    const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], species);
    const floatv unit = load_row(parameters + chunk.units_at + species), mu = load_row(means + at);
    const floatv spread = unit * sqrt(at_least(load_row(variances + at), 0.0f));
    const bool dispersed = has_dispersion(FAMILY_OF(chunk));
    floatv fit = cell_constant(chunk, &cell), slope = 0.0f, curvature = 0.0f, shape = 0.0f;
    floatv dispersion = dispersed ? dispersion_slope_constant(chunk, &cell) : (floatv)(0.0f);
    for (int node = 0; node < HERMITE_NODES; node++) {
        const float weight = HERMITE_WEIGHTS[node];
        const floatv eta = mu + HERMITE_PLACES[node] * spread;
        floatv one_curvature;
        const floatv one_slope = cell_slope(chunk, &cell, eta, &one_curvature);
        fit += weight * cell_fit(chunk, &cell, eta);
        slope += weight * one_slope;
        curvature += weight * one_curvature;
        if (dispersed) {
            dispersion += weight * dispersion_slope(chunk, &cell, eta, one_slope);
        }
#ifdef FURTHER_FAMILIES
        if (chunk.shape_rows > 0) {
            shape += weight * shape_slope(chunk, &cell, eta);
        }
#endif
    }
    store_row(slope * unit, means + at);
    store_row(curvature * unit * unit, variances + at);
    terms += GFOLD_SDM_EXPECTED_ROWS * site * chunk.stride + species;
    ROW(terms, GFOLD_SDM_EXPECTED_FIT) = fit;
    ROW(terms, GFOLD_SDM_EXPECTED_DISPERSION_SLOPE) = dispersion;
    ROW(terms, GFOLD_SDM_EXPECTED_SQUARED_SLOPE) = chunk.shape_rows > 0 ? shape : dispersion * dispersion;
}

// Means over eta ~ N(mu, variance), in the species' units. The slope of log p replaces mu in `means`, and its
// curvature the variance in `variances`. `terms`, sites x 3 x species, gets log p, its slope in the log
// dispersion, and the square of that. A work-item owns one vector of species at one site.
__kernel void sdm_expect_cells(SURVEY_ARGUMENTS, __global float *means, __global float *variances,
                               __global float *terms) {
    expect_cell(get_global_id(0), chunk, order, responses, parameters, means, variances, terms);
}

static inline floatv dispersion_curvature(gfold_sdm_chunk chunk, float sites, floatv slopes, floatv squares) {
    FAMILY_RETURN(UNPOOLED, FAMILY_OF(chunk), dispersion_curvature(sites, slopes, squares));
}

// Moves the log dispersion, and gives the gain. `sums` has the rows of sdm_expect_cells, over `sites`.
static inline floatv step_dispersion(gfold_sdm_chunk chunk, float sites, gfold_sdm_strength strength,
                                     __global float *sums, __global float *step, __global float *last,
                                     __global float *dispersion) {
    const floatv old = ROW(dispersion, 0),
                 slope = ROW(sums, GFOLD_SDM_EXPECTED_DISPERSION_SLOPE) - strength.precision * old;
    const floatv curvature =
        strength.precision + dispersion_curvature(chunk, sites,
                                                  ROW(sums, GFOLD_SDM_EXPECTED_DISPERSION_SLOPE),
                                                  ROW(sums, GFOLD_SDM_EXPECTED_SQUARED_SLOPE));
    ROW(step, 0) = at_most(at_least(old + at_most(at_least(slope / curvature, -1.0f), 1.0f), -strength.bound),
                           strength.bound) -
                   old;
    ROW(dispersion, 0) = old + damp_step(chunk, 1, step, last) * ROW(step, 0);
    return 0.5f * slope * ROW(step, 0);
}

OUTLINED void step_species(size_t item, gfold_sdm_chunk chunk, uint order, uint output_at, float sites,
                           gfold_sdm_strength dispersion_strength, __global float *sums,
                           __global float *hessians, const __global float *prior, __global float *covariances,
                           __global float *steps, __global float *last_steps, __global float *parameters) {
    const uint species = item * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    sums += species, hessians += species, covariances += species, steps += species, last_steps += species,
        parameters += species;
    const __global float *mean = prior + order * order;
    __global float *coefficients = parameters + output_at;
    const floatv unit = load_row(parameters + chunk.units_at);
    for (uint column = 0; column < order; column++) {
        const floatv deviation = ROW(coefficients, column) / unit - mean[column];
        for (uint row = 0; row < order; row++) {
            ROW(steps, row) -= prior[column * order + row] * deviation;
        }
    }
    const floatv log_root = factorise_species(chunk, order, hessians, prior, covariances);
    floatv gain = solve_species(chunk, order, covariances, steps);
    invert_species(chunk, order, covariances);
    const floatv share = damp_step(chunk, order, steps, last_steps);
    const intv exists = lane_numbers() + (int)species;
    for (uint row = 0; row < order; row++) {
        const floatv old = ROW(coefficients, row), moved = old + share * unit * ROW(steps, row);
        ROW(coefficients, row) = exists < (int)chunk.species ? moved : (floatv)(0.0f);
        // The whole step, since the prior's update takes each species to be at its best.
        ROW(steps, row) += old / unit - mean[row];
    }
    if (GFOLD_SDM_FAMILY_IS(UNPOOLED, FAMILY_OF(chunk))) {
        gain += step_dispersion(chunk, sites, dispersion_strength, sums, steps + (size_t)order * chunk.stride,
                                last_steps + (size_t)(order + 1) * chunk.stride,
                                parameters + chunk.dispersions_at);
    }
    ROW(steps, order) = gain;
    ROW(steps, order + 1) = ROW(sums, GFOLD_SDM_EXPECTED_FIT) - log_root;
}

// One Newton step for the `order` coefficients from `output_at`, and their covariance. `prior` is V^-1 and
// then G. `steps` comes with the gradient of the log-likelihood, and leaves with the new b - G and two more
// rows: the gain, and the expected log-likelihood plus the entropy. A work-item owns one vector of species.
__kernel void sdm_marginal_step(gfold_sdm_chunk chunk, uint order, uint output_at, float sites,
                                gfold_sdm_strength dispersion_strength, __global float *sums,
                                __global float *hessians, const __global float *prior,
                                __global float *covariances, __global float *steps,
                                __global float *last_steps, __global float *parameters) {
    step_species(get_global_id(0), chunk, order, output_at, sites, dispersion_strength, sums, hessians, prior,
                 covariances, steps, last_steps, parameters);
}

#endif
