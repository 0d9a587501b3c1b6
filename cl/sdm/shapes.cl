// The marginal fit's step for a POOLED family's shapes and dispersion: `count` rows of the parameters from
// chunk.shapes_at, of which the dispersion is the last. They can trade off closely with the intercept, so it
// joins them as one more unknown. The sums of the products of their scores stand for the Hessian.
#ifndef SDM_SHAPES_CL
#define SDM_SHAPES_CL

#include "sdm/newton.cl"

#define SHAPE_BOUND 9.0f

static inline floatv shape_score(gfold_sdm_chunk chunk, const sdm_cell *cell, uint row, floatv slope,
                                 floatv second) {
    FAMILY_RETURN(SHAPED, FAMILY_OF(chunk), shape_score(chunk, cell, row, slope, second));
}

// `terms` has the rows of sdm_expect_cells.
static inline floatv score_of(gfold_sdm_chunk chunk, const sdm_cell *cell, uint count, uint row, floatv slope,
                              __global float *terms) {
    if (row < chunk.shape_rows) {
        return shape_score(chunk, cell, row, slope, ROW(terms, GFOLD_SDM_EXPECTED_SQUARED_SLOPE));
    }
    return row < count ? ROW(terms, GFOLD_SDM_EXPECTED_DISPERSION_SLOPE) : slope;
}

// Adds a chunk to `sums`: a triangle of order count + 1, doubled as in sdm_products, and then the scores. A
// work-item owns one vector of species, and one row of that triangle.
__kernel void sdm_sum_shapes(SURVEY_ARGUMENTS, uint count, const __global float *slopes,
                             __global float *terms, __global float *sums) {
    const size_t at = get_global_id(0) * VECTOR_WIDTH, species = at % chunk.stride;
    const uint row = at / chunk.stride;
    if (row > count) {
        return;
    }
    sums += species, terms += species;
    for (size_t site = 0; site < chunk.sites;
         site++, terms += GFOLD_SDM_EXPECTED_ROWS * (size_t)chunk.stride) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, order[chunk.first + site], species);
        const floatv slope = load_row(slopes + site * chunk.stride + species),
                     own = score_of(chunk, &cell, count, row, slope, terms);
        for (uint column = 0; column < row; column++) {
            ENTRY(sums, row, column) += 2.0f * own * score_of(chunk, &cell, count, column, slope, terms);
        }
        ENTRY(sums, row, row) += own * own;
        ROW(sums, TRIANGLE(count + 1) + row) += own;
    }
}

// One step under the pooled `priors`, which the intercept follows. The coefficients have just taken their
// own, so the intercept's gradient counts as 0. It clears `sums`. `scratch` has room for a triangle and a
// step, and then keeps the last step. A work-item owns one vector of species.
__kernel void sdm_step_shapes(gfold_sdm_chunk chunk, uint count, uint output_at, uint first_pool,
                              const __global float2 *priors, __global float *sums, __global float *scratch,
                              __global float *parameters, __global float *pooled) {
    const uint species = get_global_id(0) * VECTOR_WIDTH;
    if (species >= chunk.stride) {
        return;
    }
    sums += species, scratch += species, parameters += species, priors += first_pool;
    pooled += (size_t)first_pool * GFOLD_SDM_POOL_ROWS * chunk.stride + species;
    const size_t triangle = TRIANGLE(count + 1);
    __global float *shapes = parameters + chunk.shapes_at, *steps = scratch + triangle * chunk.stride;
    for (uint row = 0; row < count; row++) {
        const floatv slope = ROW(sums, triangle + row);
        ROW(steps, row) = ROW(sums, triangle + row) =
            slope - priors[row].y * (ROW(shapes, row) - priors[row].x);
        // Where all the scores are alike, their squares say too little of the curvature.
        ENTRY(sums, row, row) += priors[row].y + magnitude(slope);
    }
    ROW(steps, count) = 0.0f;
    ENTRY(sums, count, count) += 0.1f;
    factorise_species(chunk, count + 1, sums, 0, scratch);
    solve_species(chunk, count + 1, scratch, steps);
    invert_species(chunk, count + 1, scratch);
    const floatv share = damp_step(chunk, count, steps, steps + (size_t)(count + 1) * chunk.stride);
    const intv exists = lane_numbers() + (int)species;
    for (uint row = 0; row < count; row++) {
        const floatv old = ROW(shapes, row),
                     step = at_most(at_least(old + ROW(steps, row), -SHAPE_BOUND), SHAPE_BOUND) - old;
        ROW(shapes, row) = exists < (int)chunk.species ? old + share * step : (floatv)(0.0f);
        store_pooled(chunk, priors[row], old + step, ENTRY(scratch, row, row),
                     0.5f * magnitude(ROW(sums, triangle + row) * step),
                     pooled + (size_t)row * GFOLD_SDM_POOL_ROWS * chunk.stride);
    }
    ROW(parameters + output_at, 0) += share * ROW(steps, count);
    for (size_t entry = 0; entry <= triangle + count; entry++) {
        ROW(sums, entry) = 0.0f;
    }
}

#endif
