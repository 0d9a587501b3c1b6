#include "sdm/training/penalty.h"

#include "core/memory.h"
#include "sdm/model/options.h"
#include <math.h>

// The weak priors' variances. Those of the output layer and of L are on the scale of c eta, and for the
// Gaussian in units of the species' own variance.
#define SLOPE_VARIANCE 9.0
#define FEATURE_VARIANCE 0.5 // of the weights that follow a network
#define LAYER_VARIANCE 2.0   // of a hidden unit's weights together
#define LOADING_VARIANCE 6.0
#define LOG_MEAN_VARIANCE 0.03 // of a count's marginal mean about the observed one

// p (1 - p) for a usual species at a usual site.
#define TYPICAL_CURVATURE 0.15
// Every factor starts small, so they get this long to grow.
#define STEPS_BEFORE_PRUNING 50

gfold_sdm_penalty_route gfold_sdm_penalty_route_of(const gfold_sdm_options *options) {
    if (options->factors == 0 || options->assoc_target == GFOLD_SDM_LOADINGS ||
        (options->assoc_l1 == 0 && options->assoc_l2 == 0)) {
        return GFOLD_SDM_NO_ROUTE;
    }
    if (options->assoc_target >= GFOLD_SDM_INVERSE_OFF_DIAGONAL) {
        return GFOLD_SDM_BY_INVERSE;
    }
    return options->assoc_l1 > 0 ? GFOLD_SDM_BY_PAIRS : GFOLD_SDM_BY_GRAM;
}

gfold_status gfold_sdm_penalty_check(const gfold_sdm_options *options, size_t species) {
    if (gfold_sdm_penalty_route_of(options) >= GFOLD_SDM_BY_PAIRS &&
        species > GFOLD_SDM_MAX_PAIRWISE_SPECIES) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "assoc-l1 on the covariance, and either penalty on its inverse, work on every pair of "
            "species and take at most %d, not %zu; use assoc-l2, or assoc-target loadings",
            GFOLD_SDM_MAX_PAIRWISE_SPECIES, species);
    }
    return GFOLD_OK;
}

// The loss is a mean over sites, so a prior counts for less the more there are.
static gfold_sdm_strength strength_of(const gfold_sdm_model *model, double l1, double l2, double multiple,
                                      double variance) {
    return (gfold_sdm_strength){(cl_float)l1, (cl_float)(l2 + model->options.weight_decay / 2),
                                (cl_float)(multiple / (variance * (double)model->sites)), INFINITY};
}

// Of the priors other than the weights', which stay as guards when the others are learned.
static double fixed_multiple(const gfold_sdm_options *options) {
    return gfold_sdm_learns_priors(options) ? 1 : options->shrinkage;
}

gfold_sdm_strength gfold_sdm_dispersion_strength(const gfold_sdm_model *model,
                                                 const gfold_sdm_family_descriptor *family) {
    gfold_sdm_strength strength =
        strength_of(model, 0, 0, fixed_multiple(&model->options), GFOLD_SDM_LOG_DISPERSION_VARIANCE);
    strength.l2 = 0;
    strength.bound = family->log_dispersion_bound;
    return strength;
}

static void fill(gfold_sdm_strength *strengths, size_t first, size_t count, gfold_sdm_strength strength) {
    for (size_t at = first; at < first + count; at += GFOLD_SDM_PADDING) {
        strengths[at / GFOLD_SDM_PADDING] = strength;
    }
}

void gfold_sdm_set_strengths(const gfold_sdm_model *model, gfold_sdm_strength *strengths) {
    const gfold_sdm_options *options = &model->options;
    const gfold_sdm_layout *layout = &model->layout;
    const double link_variance = pow(gfold_sdm_link_scale(options), 2);
    fill(strengths, 0, layout->trained, (gfold_sdm_strength){.bound = INFINITY});

    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        const gfold_sdm_network *network = &layout->networks[term];
        const double l1 = gfold_sdm_term_of(options, term)->l1, l2 = gfold_sdm_term_of(options, term)->l2;
        for (size_t level = 0; level < network->depth; level++) {
            const size_t stride = gfold_sdm_layer_stride(network, level), inputs = network->widths[level];
            fill(strengths, network->layers_at[level] + stride, inputs * stride,
                 strength_of(model, l1, l2, model->strength, LAYER_VARIANCE / (double)inputs));
        }
        const double variance = network->depth > 0 ? FEATURE_VARIANCE : SLOPE_VARIANCE;
        fill(strengths, gfold_sdm_output_of(layout, term), network->widths[network->depth] * layout->stride,
             strength_of(model, l1, l2, model->strength, variance / link_variance));
    }

    const bool direct = options->assoc_target == GFOLD_SDM_LOADINGS;
    fill(strengths, layout->loadings_at, layout->factors * layout->stride,
         strength_of(model, direct ? options->assoc_l1 : 0, direct ? options->assoc_l2 : 0,
                     fixed_multiple(options), LOADING_VARIANCE / link_variance));
    fill(strengths, layout->dispersions_at, layout->stride,
         gfold_sdm_dispersion_strength(model, gfold_sdm_family_of(options)));
}

double gfold_sdm_weight_penalty(const gfold_sdm_model *model, const gfold_sdm_strength *strengths,
                                const float *parameters) {
    const gfold_sdm_layout *layout = &model->layout;
    double total = 0;
    for (size_t at = 0; at < layout->trained; at += GFOLD_SDM_PADDING) {
        const gfold_sdm_strength strength = strengths[at / GFOLD_SDM_PADDING];
        // Hidden layers and log dispersions have no units, which the row of ones stands for.
        const float *units = at < layout->loadings_at ? parameters + layout->trained
                                                      : parameters + layout->units_at +
                                                            (at - layout->loadings_at) % layout->stride;
        float terms[GFOLD_SDM_PADDING];
        for (size_t lane = 0; lane < GFOLD_SDM_PADDING; lane++) {
            const float weight = parameters[at + lane], scaled = weight / units[lane];
            terms[lane] = strength.l1 * fabsf(weight) + strength.l2 * weight * weight +
                          strength.precision / 2 * scaled * scaled;
        }
        double block = 0;
        for (size_t lane = 0; lane < GFOLD_SDM_PADDING; lane++) {
            block += terms[lane];
        }
        total += block;
    }
    return total;
}

bool gfold_sdm_anchors_means(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(options);
    const bool counts = family->info.discrete && family->inverse_link == GFOLD_SDM_EXPONENTIAL;
    return counts && options->factors > 0 && fixed_multiple(options) > 0 &&
           !gfold_sdm_is_tied(options, layout);
}

gfold_status gfold_sdm_anchor_means(gfold_sdm_workspace *work) {
    const double strength =
        strength_of(work->model, 0, 0, fixed_multiple(&work->model->options), LOG_MEAN_VARIANCE).precision;
    return GFOLD_SDM_LAUNCH(work, "sdm_anchor_means", VECTORS, work->chunk.stride, GFOLD_SDM_SURVEY(work),
                            GFOLD_SDM_BUFFER(work, MEANS), GFOLD_SDM_BUFFER(work, SPECIES_SUMS),
                            GFOLD_FLOAT(strength), GFOLD_SDM_BUFFER(work, ANCHOR_SLOPES),
                            GFOLD_SDM_BUFFER(work, GRADIENT), GFOLD_SDM_BUFFER(work, PENALTIES));
}

// The matrices that the routes share. L is stored transposed, as are the two `sides`, which have its shape.
typedef struct association {
    gfold_sdm_workspace *work;
    gfold_queue *queue;
    gfold_matrix loadings, gradient, gram, precision, sides[2], pairs;
    bool with_diagonal;
} association;

static gfold_status form_gram(const association *on, double scale) {
    return gfold_gemm(on->queue, (float)scale, on->loadings, gfold_transposed(on->loadings), 0, on->gram);
}

// Leaves (I + scale L'L)^-1 in `gram`.
static gfold_status invert_gram(const association *on, double scale) {
    GFOLD_CHECK(form_gram(on, scale));
    return GFOLD_SDM_LAUNCH(on->work, "sdm_invert_gram", TEAMS, 1, GFOLD_UINT(on->gram.rows),
                            GFOLD_UINT(on->gram.stride), GFOLD_SDM_BUFFER(on->work, GRAM));
}

static gfold_status penalise_by_gram(const association *on) {
    gfold_sdm_workspace *work = on->work;
    GFOLD_CHECK(form_gram(on, 1));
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
    GFOLD_CHECK(invert_gram(on, 1));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, on->gram, on->loadings, 0, v));
    GFOLD_CHECK(gfold_gemm(on->queue, -1, gfold_transposed(on->loadings), v, 0, on->pairs));
    GFOLD_CHECK(differentiate_pairs(on, 1));
    GFOLD_CHECK(gfold_gemm(on->queue, -2, v, on->pairs, 1, on->gradient));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, v, on->pairs, 0, v_times_s));
    GFOLD_CHECK(gfold_gemm(on->queue, 1, v_times_s, gfold_transposed(on->loadings), 0, on->gram));
    return gfold_gemm(on->queue, 2, on->gram, v, 1, on->gradient);
}

static association association_of(gfold_sdm_workspace *work) {
    const gfold_sdm_options *options = &work->model->options;
    const gfold_sdm_layout *layout = &work->model->layout;
    const size_t factors = layout->factors, padded = gfold_round_up(factors, GFOLD_SDM_PADDING);
    const gfold_buffer *buffers = work->buffers;
    return (association){
        .work = work,
        .queue = work->model->queue,
        .loadings = gfold_sdm_rows(work, &work->model->parameters, layout->loadings_at, factors),
        .gradient = gfold_sdm_rows(work, &buffers[GFOLD_SDM_GRADIENT], layout->loadings_at, factors),
        .gram = {&buffers[GFOLD_SDM_GRAM], 0, factors, factors, padded, false},
        .precision = {&buffers[GFOLD_SDM_FACTOR_PRECISION], 0, factors, factors, padded, false},
        .sides = {gfold_sdm_rows(work, &buffers[GFOLD_SDM_SIDES], 0, factors),
                  gfold_sdm_rows(work, &buffers[GFOLD_SDM_SIDES], factors * layout->stride, factors)},
        .pairs = gfold_sdm_rows(work, &buffers[GFOLD_SDM_PAIRS], 0, layout->stride),
        .with_diagonal =
            options->assoc_target == GFOLD_SDM_COVARIANCE || options->assoc_target == GFOLD_SDM_INVERSE};
}

bool gfold_sdm_prunes_factors(const gfold_sdm_options *options) {
    return gfold_sdm_family_of(options)->info.presences && options->factors > 0 && options->shrinkage > 0;
}

double gfold_sdm_noise_level(const gfold_sdm_model *model) {
    // The largest eigenvalue that noise gives is 2 sqrt(r) + r.
    const double ratio = (double)model->layout.species / (double)model->sites;
    return 2 * ratio / (2 * sqrt(ratio) + ratio);
}

bool gfold_sdm_factors_have_grown(const gfold_sdm_model *model) {
    return model->epochs * gfold_divide_up(model->sites, (size_t)model->options.batch) >=
           STEPS_BEFORE_PRUNING;
}

gfold_status gfold_sdm_weigh_factors(gfold_sdm_workspace *work, double *value) {
    const gfold_sdm_model *model = work->model;
    const association on = association_of(work);
    const double information = TYPICAL_CURVATURE * pow(gfold_sdm_link_scale(&model->options), 2);
    const double level = gfold_sdm_noise_level(model) / information;
    const double cost = model->options.shrinkage * ((double)model->layout.species / (double)model->sites);
    const double slope = gfold_sdm_factors_have_grown(model) ? 2 * cost / level : 0;
    GFOLD_CHECK(invert_gram(&on, 1 / level));
    GFOLD_CHECK(gfold_gemm(on.queue, (float)slope, on.gram, on.gram, 0, on.precision));

    float *inverse = NULL;
    GFOLD_CHECK(GFOLD_NEW(inverse, on.gram.rows * on.gram.stride));
    const gfold_status status =
        gfold_buffer_read(on.queue, on.gram.buffer, 0, on.gram.buffer->bytes, inverse);
    *value = 0;
    for (size_t d = 0; d < on.gram.rows; d++) {
        *value += cost * (1 - inverse[d * on.gram.stride + d]);
    }
    free(inverse);
    return status;
}

gfold_status gfold_sdm_penalise_associations(gfold_sdm_workspace *work) {
    const gfold_sdm_options *options = &work->model->options;
    const association on = association_of(work);
    if (gfold_sdm_prunes_factors(options)) {
        GFOLD_CHECK(gfold_gemm(on.queue, 1, on.precision, on.loadings, 1, on.gradient));
    }
    switch (gfold_sdm_penalty_route_of(options)) {
    case GFOLD_SDM_BY_GRAM:
        return penalise_by_gram(&on);
    case GFOLD_SDM_BY_PAIRS:
        return penalise_by_pairs(&on);
    case GFOLD_SDM_BY_INVERSE:
        return penalise_by_inverse(&on);
    default:
        return GFOLD_OK;
    }
}
