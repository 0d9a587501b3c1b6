// The likelihood by importance sampling around each site's posterior mode. Newton's method finds the mode of
//
//     f(z) = sum_j log p(y_j | mu_j + (L z)_j) - |z|^2 / 2        with -f'' = I + L' W L = R R'
//
// and the samples are mode +- widening R'^-1 e, in opposite pairs, with e standard normal.
#ifndef SDM_POSTERIOR_CL
#define SDM_POSTERIOR_CL

#include "compute/random.cl"
#include "sdm/family.cl"

#define MOST_NEWTON_STEPS 100
// In prior standard deviations.
#define LONGEST_STEP 4.0f
// Vectors whose terms are added up before they join the total, which keeps long sums accurate.
#define SUM_BLOCK 64u

// One site's part of the buffers.
typedef struct {
    uint site; // in the dataset
    const __global float *means, *loadings;
    __global float *slopes, *curvatures;                     // species
    __global float *mode, *step, *gradient, *inverse_pivots; // factors
    __global float *root;    // factors x factors: -f'', then R below the diagonal
    __global float *draws;   // factors x samples
    __global float *weights; // samples
} site_view;

// eta at GFOLD_SDM_SAMPLE_TILE samples, from `draws`, which points at the first of them.
static inline void tile_of_eta(gfold_sdm_chunk chunk, floatv mu, const __global float *loadings,
                               const __global float *draws, floatv *eta) {
    floatv sums[GFOLD_SDM_SAMPLE_TILE];
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        sums[s] = mu;
    }
    for (size_t d = 0; d < chunk.factors; d++) {
        const floatv loading = load_row(loadings + d * chunk.stride);
#pragma unroll
        for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
            sums[s] += draws[d * chunk.sample_stride + s] * loading;
        }
    }
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        eta[s] = sums[s];
    }
}

static inline float dot_rows(const __global float *first, const __global float *second, uint count) {
    float4 sums = 0.0f;
    uint index = 0;
    for (; index + 4 <= count; index += 4) {
        sums += vload4(0, first + index) * vload4(0, second + index);
    }
    float sum = (sums.x + sums.y) + (sums.z + sums.w);
    for (; index < count; index++) {
        sum += first[index] * second[index];
    }
    return sum;
}

// Stores each species' slope and curvature at the mode, and gives f there, less its constant.
TEAMWORK float expand_at_mode(SURVEY_ARGUMENTS, const site_view *view, __local float8 *shared) {
    floatv total = 0.0f;
    TEAM_FOR_VECTORS(j, chunk.species) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, view->site, j);
        floatv eta = load_row(view->means + j), curvature;
        for (size_t d = 0; d < chunk.factors; d++) {
            eta += view->mode[d] * load_row(view->loadings + d * chunk.stride + j);
        }
        total += cell_fit(chunk, &cell, eta);
        store_row(cell_slope(chunk, &cell, eta, &curvature), view->slopes + j);
        store_row(curvature, view->curvatures + j);
    }
    const float prior = -0.5f * dot_rows(view->mode, view->mode, chunk.factors);
    return team_sum((float8)(sum_lanes(total)), shared).s0 + prior;
}

// Row d of L transposed; past the last, the last again.
static inline const __global float *factor_row(gfold_sdm_chunk chunk, const site_view *view, uint d) {
    return view->loadings + (size_t)min(d, chunk.factors - 1) * chunk.stride;
}

// f', eight factors at a time.
TEAMWORK void form_gradient(gfold_sdm_chunk chunk, const site_view *view, __local float8 *shared) {
    for (uint first = 0; first < chunk.factors; first += 8) {
        floatv sums[8];
#pragma unroll
        for (uint k = 0; k < 8; k++) {
            sums[k] = 0.0f;
        }
        TEAM_FOR_VECTORS(j, chunk.species) {
#pragma unroll
            for (uint k = 0; k < 8; k++) {
                sums[k] += load_row(view->slopes + j) * load_row(factor_row(chunk, view, first + k) + j);
            }
        }
        float totals[8];
        vstore8(team_sum(sum_lanes_of_eight(sums), shared), 0, totals);
        TEAM_FOR(k, min(8u, chunk.factors - first)) {
            view->gradient[first + k] = PRIVATE_ELEMENT(totals, 8, k) - view->mode[first + k];
        }
    }
}

// The lower triangle of L' W L, in tiles of two rows by four columns. Rows are padded to whole tiles.
TEAMWORK void form_hessian(gfold_sdm_chunk chunk, const site_view *view, uint stride,
                           __local float8 *shared) {
    for (uint row = 0; row < chunk.factors; row += 2) {
        for (uint column = 0; column <= row; column += 4) {
            floatv sums[8];
#pragma unroll
            for (uint k = 0; k < 8; k++) {
                sums[k] = 0.0f;
            }
            TEAM_FOR_VECTORS(j, chunk.species) {
                const floatv curvature = load_row(view->curvatures + j);
                const floatv upper = curvature * load_row(factor_row(chunk, view, row) + j);
                const floatv lower = curvature * load_row(factor_row(chunk, view, row + 1) + j);
#pragma unroll
                for (uint k = 0; k < 4; k++) {
                    const floatv loading = load_row(factor_row(chunk, view, column + k) + j);
                    sums[k] += upper * loading;
                    sums[4 + k] += lower * loading;
                }
            }
            const float8 totals = team_sum(sum_lanes_of_eight(sums), shared);
            if (TEAM_RANK == 0) {
                vstore4(totals.lo, 0, view->root + row * stride + column);
                vstore4(totals.hi, 0, view->root + (row + 1) * stride + column);
            }
        }
    }
    team_sync();
}

// Cholesky's factor of I + root, in place but for its diagonal. Every true pivot is at least 1.
TEAMWORK void factorise(gfold_sdm_chunk chunk, const site_view *view, uint stride) {
    for (uint k = 0; k < chunk.factors; k++) {
        const __global float *pivot_row = view->root + k * stride;
        const float rest = pivot_row[k] - dot_rows(pivot_row, pivot_row, k);
        // The floor grows with the diagonal, which keeps R tame where rounding has eaten the pivot.
        const float floor = 1e-6f * pivot_row[k];
        const float inverse = 1.0f / sqrt(1.0f + (rest < floor ? floor : rest));
        TEAM_FOR(below, chunk.factors - k - 1) {
            __global float *row = view->root + (k + 1 + below) * stride;
            row[k] = (row[k] - dot_rows(row, pivot_row, k)) * inverse;
        }
        if (TEAM_RANK == 0) {
            view->inverse_pivots[k] = inverse;
        }
        team_sync();
    }
}

// Takes a Newton step, on one member, and gives its squared length in posterior standard deviations.
static inline float step_to_mode(gfold_sdm_chunk chunk, const site_view *view, uint stride) {
    __global float *step = view->step;
    for (uint k = 0; k < chunk.factors; k++) {
        step[k] = (view->gradient[k] - dot_rows(view->root + k * stride, step, k)) * view->inverse_pivots[k];
    }
    const float decrement = dot_rows(step, step, chunk.factors);
    for (uint k = chunk.factors; k-- > 0;) {
        const float solved = step[k] * view->inverse_pivots[k];
        step[k] = solved;
        for (uint earlier = 0; earlier < k; earlier++) {
            step[earlier] -= solved * view->root[k * stride + earlier];
        }
    }
    const float length = sqrt(dot_rows(step, step, chunk.factors));
    const float scale = length > LONGEST_STEP ? LONGEST_STEP / length : 1.0f;
    for (uint k = 0; k < chunk.factors; k++) {
        step[k] *= scale;
        view->mode[k] += step[k];
    }
    return decrement;
}

OUTLINED_TEAMWORK void find_mode(SURVEY_ARGUMENTS, const site_view *view, uint stride, float tolerance,
                                 __local float8 *shared) {
    float best = -INFINITY, decrement = INFINITY;
    for (int steps = 0; steps < MOST_NEWTON_STEPS && decrement > tolerance; steps++) {
        const float value = expand_at_mode(chunk, order, responses, parameters, view, shared);
        form_gradient(chunk, view, shared);
        form_hessian(chunk, view, stride, shared);
        factorise(chunk, view, stride);
        // The slack allows for rounding in the sum.
        const bool too_far = value < best + 1e-5f * best - 1e-2f;
        best = too_far ? best : value;
        // Takes back half of the last step, or else takes a new one. As an if and an else this crashes
        // PoCL 5.
        TEAM_FOR(k, too_far ? chunk.factors : 0) {
            view->step[k] *= 0.5f;
            view->mode[k] -= view->step[k];
        }
        const float progress = TEAM_RANK == 0 && !too_far ? step_to_mode(chunk, view, stride) : 0.0f;
        decrement = team_sum((float8)(progress), shared).s0 + (too_far ? INFINITY : 0.0f);
    }
}

// Writes the samples, and as their log weights the log of the prior's density over the proposal's, but for
// its constant. A member owns eight samples at a time: four and their opposites.
OUTLINED_TEAMWORK void draw_samples(gfold_sdm_chunk chunk, const site_view *view, uint stride,
                                    float widening) {
    TEAM_FOR(tile, (chunk.samples + GFOLD_SDM_SAMPLE_TILE - 1) / GFOLD_SDM_SAMPLE_TILE) {
        // Each factor's place holds its noise, then its offset from the mode, and at last its samples.
        __global float8 *draws = (__global float8 *)view->draws + tile;
        const uint step = chunk.sample_stride / GFOLD_SDM_SAMPLE_TILE;
        float4 noise_squares = 0.0f;
        for (uint first = 0; first < chunk.factors; first += VECTOR_WIDTH) {
            float4 noise[VECTOR_WIDTH];
            random_normals(chunk.key, (uint4)(tile, first, chunk.serial, 2 + view->site), (uint2)(0, 1),
                           noise);
            for (uint lane = 0; lane < VECTOR_WIDTH && first + lane < chunk.factors; lane++) {
                draws[(first + lane) * step] = noise[lane].s01230123;
                noise_squares += noise[lane] * noise[lane];
            }
        }
        for (uint k = chunk.factors; k-- > 0;) {
            const float8 offset = draws[k * step] * view->inverse_pivots[k];
            draws[k * step] = offset;
            for (uint earlier = 0; earlier < k; earlier++) {
                draws[earlier * step] -= view->root[k * stride + earlier] * offset;
            }
        }
        float8 squares = noise_squares.s01230123;
        for (uint k = 0; k < chunk.factors; k++) {
            const float8 z =
                view->mode[k] + widening * (float8)(1, 1, 1, 1, -1, -1, -1, -1) * draws[k * step];
            draws[k * step] = z;
            squares -= z * z;
        }
        ((__global float8 *)view->weights)[tile] = 0.5f * squares;
    }
    team_sync();
}

// This member's part of sum_j cell_fit at a tile of samples, over a block of species.
static inline float8 fit_block(SURVEY_ARGUMENTS, const site_view *view, uint first_sample, uint first,
                               uint count) {
    floatv sums[GFOLD_SDM_SAMPLE_TILE], eta[GFOLD_SDM_SAMPLE_TILE];
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        sums[s] = 0.0f;
    }
    TEAM_FOR_VECTORS(index, count) {
        const uint j = first + index;
        const sdm_cell cell = load_cell(chunk, responses, parameters, view->site, j);
        tile_of_eta(chunk, load_row(view->means + j), view->loadings + j, view->draws + first_sample, eta);
        for (uint s = 0; s < min(GFOLD_SDM_SAMPLE_TILE, chunk.samples); s++) {
            const floatv fit = cell_fit(chunk, &cell, PRIVATE_ELEMENT(eta, GFOLD_SDM_SAMPLE_TILE, s));
            SET_PRIVATE_ELEMENT(sums, GFOLD_SDM_SAMPLE_TILE, s,
                                PRIVATE_ELEMENT(sums, GFOLD_SDM_SAMPLE_TILE, s) + fit);
        }
    }
    return sum_lanes_of_eight(sums);
}

// The same for a TILED family, where SUM_BLOCK terms of at most 2 share one logarithm.
static inline float8 fit_tiled_block(SURVEY_ARGUMENTS, const site_view *view, uint first_sample, uint first,
                                     uint count) {
    floatv sums[GFOLD_SDM_SAMPLE_TILE], products[GFOLD_SDM_SAMPLE_TILE], eta[GFOLD_SDM_SAMPLE_TILE];
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        sums[s] = 0.0f;
        products[s] = 1.0f;
    }
    TEAM_FOR_VECTORS(index, count) {
        const uint j = first + index;
        const sdm_cell cell = load_cell(chunk, responses, parameters, view->site, j);
        tile_of_eta(chunk, load_row(view->means + j), view->loadings + j, view->draws + first_sample, eta);
        FAMILY_CALL(TILED, FAMILY_OF(chunk), fit_tile(chunk, &cell, eta, sums, products));
    }
#pragma unroll
    for (uint s = 0; s < GFOLD_SDM_SAMPLE_TILE; s++) {
        sums[s] = -M_LN2_F * sums[s] - log_v(products[s]);
    }
    return sum_lanes_of_eight(sums);
}

OUTLINED_TEAMWORK void weigh_samples(SURVEY_ARGUMENTS, const site_view *view, __local float8 *shared) {
    const uint block = SUM_BLOCK * VECTOR_WIDTH * TEAM_SIZE;
    for (uint sample = 0; sample < chunk.samples; sample += GFOLD_SDM_SAMPLE_TILE) {
        // Kahan's sum, since the weights are differences between totals over as many as a million species.
        float8 total = 0.0f, lost = 0.0f;
        for (uint first = 0; first < chunk.species; first += block) {
            const uint count = min(block, chunk.species - first);
            const float8 part =
                lost + (GFOLD_SDM_FAMILY_IS(TILED, FAMILY_OF(chunk)) && chunk.factors > 0
                            ? fit_tiled_block(chunk, order, responses, parameters, view, sample, first, count)
                            : fit_block(chunk, order, responses, parameters, view, sample, first, count));
            const float8 next = total + part;
            lost = part - (next - total);
            total = next;
        }
        total = team_sum(total, shared);
        if (TEAM_RANK == 0) {
            *(__global float8 *)(view->weights + sample) += total;
        }
    }
    team_sync();
}

// What the log weights left out: the proposal's log volume and the sum of cell_constant. Also the sum over
// pairs of opposite samples of their squared weight.
OUTLINED_TEAMWORK float2 finish_site(SURVEY_ARGUMENTS, const site_view *view, float widening,
                                     __local float8 *shared) {
    floatv constants = 0.0f;
    TEAM_FOR_VECTORS(j, GFOLD_SDM_FAMILY_IS(TILED, FAMILY_OF(chunk)) ? 0 : chunk.species) {
        const sdm_cell cell = load_cell(chunk, responses, parameters, view->site, j);
        constants += cell_constant(chunk, &cell);
    }
    TEAM_FOR_VECTORS(k, chunk.factors) {
        const floatv widths = widening * load_v(view->inverse_pivots + k);
        constants += log_v(lane_numbers() < (int)(chunk.factors - k) ? widths : (floatv)(1.0f));
    }
    float squares = 0.0f;
    TEAM_FOR(tile, chunk.samples / GFOLD_SDM_SAMPLE_TILE) {
        const float8 weights = vload8(tile, view->weights);
        const float4 pairs = (weights.lo + weights.hi) * (weights.lo + weights.hi);
        squares += (pairs.x + pairs.y) + (pairs.z + pairs.w);
    }
    return team_sum((float8)(sum_lanes(constants), squares, 0, 0, 0, 0, 0, 0), shared).s01;
}

// Each site's log-likelihood, samples and normalised weights. `means`, `slopes` and `curvatures` are sites x
// species, `draws` is sites x factors x samples and `weights` sites x samples. `algebra` has, for each site,
// factor_stride + 4 rows of factor_stride. Newton's method starts from `modes` (all the dataset's sites x
// factors), or from 0 if that is NULL. `summaries` gets, at the site's place in `order`, the log-likelihood
// and the sum of the pairs' squared weights. A team owns one site, and each lane one species.
__kernel void sdm_posterior_weights(SURVEY_ARGUMENTS, const __global float *means,
                                    const __global float *modes, float tolerance, float widening,
                                    uint factor_stride, __global float *slopes, __global float *curvatures,
                                    __global float *algebra, __global float *draws, __global float *weights,
                                    __global float2 *summaries) {
    __local float8 shared[TEAM_LIMIT];
    if (TEAM_IS_BEYOND(chunk.sites)) {
        return;
    }
    const size_t site = group_index(), row = site * chunk.stride;
    __global float *own = algebra + site * (factor_stride + GFOLD_SDM_ALGEBRA_VECTORS) * factor_stride;
    const site_view view = {order[chunk.first + site],
                            means + row,
                            parameters + chunk.loadings_at,
                            slopes + row,
                            curvatures + row,
                            own,
                            own + factor_stride,
                            own + 2 * factor_stride,
                            own + 3 * factor_stride,
                            own + GFOLD_SDM_ALGEBRA_VECTORS * factor_stride,
                            draws + site * chunk.factors * chunk.sample_stride,
                            weights + site * chunk.sample_stride};
    TEAM_FOR(d, chunk.factors) {
        view.mode[d] = modes ? modes[(size_t)view.site * chunk.factors + d] : 0.0f;
    }
    team_sync();
    find_mode(chunk, order, responses, parameters, &view, factor_stride, chunk.factors ? tolerance : INFINITY,
              shared);
    draw_samples(chunk, &view, factor_stride, widening);
    weigh_samples(chunk, order, responses, parameters, &view, shared);
    const float log_mean = normalise_weights(view.weights, chunk.samples, shared).x;
    const float2 sums = finish_site(chunk, order, responses, parameters, &view, widening, shared);
    if (TEAM_RANK == 0) {
        summaries[chunk.first + site] = (float2)(log_mean + sums.x, sums.y);
    }
}

#endif
