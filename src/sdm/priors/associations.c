// The L1 and L2 penalties on the associations: on L L', or on the inverse of L L' + I.
#include "core/memory.h"
#include "sdm/priors/gram.h"
#include "sdm/priors/priors.h"

// How the penalties on L L' are computed. Those on L itself need no route: they are like any weight's.
typedef enum route {
    NO_ROUTE = 0,
    BY_GRAM = 1,   // from L'L
    BY_PAIRS = 2,  // from L L'
    BY_INVERSE = 3 // from (L L' + I)^-1
} route;

// The matrices that the routes share. L is stored transposed, as are the two `sides`, which have its shape.
typedef struct association {
    gfold_sdm_workspace *work;
    gfold_queue *queue;
    gfold_matrix loadings, gradient, gram, sides[2], pairs;
    bool with_diagonal;
} association;

static route route_of(const gfold_sdm_options *options) {
    if (options->factors == 0 || options->assoc_target == GFOLD_SDM_LOADINGS ||
        (options->assoc_l1 == 0 && options->assoc_l2 == 0)) {
        return NO_ROUTE;
    }
    if (options->assoc_target >= GFOLD_SDM_INVERSE_OFF_DIAGONAL) {
        return BY_INVERSE;
    }
    return options->assoc_l1 > 0 ? BY_PAIRS : BY_GRAM;
}

static bool applies(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    (void)layout;
    return route_of(options) != NO_ROUTE;
}

static gfold_status check(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    if (route_of(options) >= BY_PAIRS && layout->species > GFOLD_SDM_MAX_PAIRWISE_SPECIES) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "assoc-l1 on the covariance, and either penalty on its inverse, work on every pair of "
            "species and take at most %d, not %zu; use assoc-l2, or assoc-target loadings",
            GFOLD_SDM_MAX_PAIRWISE_SPECIES, layout->species);
    }
    return GFOLD_OK;
}

static size_t plan_buffers(const gfold_context *context, const gfold_sdm_options *options,
                           const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    const size_t row = layout->stride * sizeof(float);
    const bool pairwise = route_of(options) != BY_GRAM;
    plan->bytes[GFOLD_SDM_PENALTIES] = GFOLD_SDM_PENALTY_ROWS * row;
    plan->bytes[GFOLD_SDM_SIDES] = (route_of(options) == BY_INVERSE ? 2 : 1) * layout->factors * row;
    plan->bytes[GFOLD_SDM_PAIRS] = pairwise ? layout->stride * row : 0;
    const size_t for_gram = gfold_sdm_plan_gram(context, layout, plan);
    const size_t for_sides = gfold_gemm_scratch_bytes(
        context, layout->stride, pairwise ? layout->stride : layout->factors, layout->factors);
    return GFOLD_MAX(for_gram, for_sides);
}

static gfold_status penalise_by_gram(const association *on) {
    gfold_sdm_workspace *work = on->work;
    GFOLD_CHECK(gfold_sdm_form_gram(work, 1));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, on->gram, on->loadings, 0, on->sides[0]));
    return GFOLD_SDM_LAUNCH(work, "sdm_penalise_gram", VECTORS, work->chunk.stride, GFOLD_STRUCT(work->chunk),
                            GFOLD_BUFFER(work->model->parameters), GFOLD_SDM_BUFFER(work, SIDES),
                            GFOLD_FLOAT(work->model->options.assoc_l2), GFOLD_INT(on->with_diagonal),
                            GFOLD_SDM_BUFFER(work, GRADIENT), GFOLD_SDM_BUFFER(work, PENALTIES));
}

// Replaces `pairs` + `diagonal` I by S, the penalty's derivative in it.
static gfold_status differentiate_pairs(const association *on, double diagonal) {
    gfold_sdm_workspace *work = on->work;
    return GFOLD_SDM_LAUNCH(work, "sdm_penalise_pairs", VECTORS, work->chunk.stride,
                            GFOLD_STRUCT(work->chunk), GFOLD_FLOAT(diagonal),
                            GFOLD_FLOAT(work->model->options.assoc_l1),
                            GFOLD_FLOAT(work->model->options.assoc_l2), GFOLD_INT(on->with_diagonal),
                            GFOLD_SDM_BUFFER(work, PAIRS), GFOLD_SDM_BUFFER(work, PENALTIES));
}

// The gradient in L' is 2 L' S.
static gfold_status penalise_by_pairs(const association *on) {
    GFOLD_CHECK(gfold_gemm(on->queue, 1, gfold_transposed(on->loadings), on->loadings, 0, on->pairs));
    GFOLD_CHECK(differentiate_pairs(on, 0));
    return gfold_gemm(on->queue, 2, on->loadings, on->pairs, 1, on->gradient);
}

// With V = (I + L'L)^-1 L', the inverse is I - L V, and the gradient in L' is -2 V S (I - L V).
static gfold_status penalise_by_inverse(const association *on) {
    const gfold_matrix v = on->sides[0], v_times_s = on->sides[1];
    GFOLD_CHECK(gfold_sdm_invert_gram(on->work, 1));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, on->gram, on->loadings, 0, v));
    GFOLD_CHECK(gfold_gemm(on->queue, -1, gfold_transposed(on->loadings), v, 0, on->pairs));
    GFOLD_CHECK(differentiate_pairs(on, 1));
    GFOLD_CHECK(gfold_gemm(on->queue, -2, v, on->pairs, 1, on->gradient));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, v, on->pairs, 0, v_times_s));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, v_times_s, gfold_transposed(on->loadings), 0, on->gram));
    return gfold_gemm(on->queue, 2, on->gram, v, 1, on->gradient);
}

static gfold_status add_gradient(const void *state, gfold_sdm_workspace *work) {
    (void)state;
    const gfold_sdm_options *options = &work->model->options;
    const size_t factors = work->chunk.factors, stride = work->chunk.stride;
    const gfold_buffer *buffers = work->buffers;
    const association on = {
        .work = work,
        .queue = work->model->queue,
        .loadings = gfold_sdm_loadings(work, &work->model->parameters),
        .gradient = gfold_sdm_loadings(work, &buffers[GFOLD_SDM_GRADIENT]),
        .gram = gfold_sdm_factor_matrix(work, GFOLD_SDM_GRAM),
        .sides = {gfold_sdm_rows(work, &buffers[GFOLD_SDM_SIDES], 0, factors),
                  gfold_sdm_rows(work, &buffers[GFOLD_SDM_SIDES], factors * stride, factors)},
        .pairs = gfold_sdm_rows(work, &buffers[GFOLD_SDM_PAIRS], 0, stride),
        .with_diagonal =
            options->assoc_target == GFOLD_SDM_COVARIANCE || options->assoc_target == GFOLD_SDM_INVERSE};
    switch (route_of(options)) {
    case BY_GRAM:
        return penalise_by_gram(&on);
    case BY_PAIRS:
        return penalise_by_pairs(&on);
    default:
        return penalise_by_inverse(&on);
    }
}

const gfold_sdm_prior_descriptor gfold_sdm_association_prior = {
    .applies = applies, .check = check, .plan = plan_buffers, .add_gradient = add_gradient};
