// How much device memory a workspace takes, and for what.
#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/groups/group_fit.h"
#include "sdm/model/options.h"
#include "sdm/model/workspace.h"
#include "sdm/priors/priors.h"
#include "sdm/terms/terms.h"

// Past these, the Newton steps of the joint model would take more time or memory than the fit that they
// check.
#define LARGEST_ORDER 256
#define MOST_HESSIAN_ENTRIES ((size_t)1 << 26U)

// A chunk aims at a size, between two numbers of sites. A CPU wants it in its cache; a GPU wants a team for
// every compute unit and tens of thousands of work-items.
typedef struct form_limits {
    size_t chunk_bytes, fewest_sites, most_sites;
    size_t gradient_items, species_run; // of sdm_posterior_gradient
    size_t growth_tables;               // that sdm_prior_tables writes
} form_limits;

static const form_limits CPU_LIMITS = {(size_t)8 << 20U, 32, 512, 16, GFOLD_SDM_PADDING, 1};
static const form_limits GPU_LIMITS = {(size_t)64 << 20U, 128, 4096, 32768, 1, 2};

static size_t order_for(const gfold_sdm_options *options, const gfold_sdm_layout *layout,
                        gfold_sdm_purpose purpose) {
    if (purpose == GFOLD_SDM_TO_REFINE) {
        return layout->factors + (gfold_sdm_is_tied(options, layout) ? 0 : layout->features);
    }
    return layout->shares_prior && purpose != GFOLD_SDM_TO_TRAIN ? layout->features : 0;
}

bool gfold_sdm_has_purpose(const gfold_sdm_options *options, const gfold_sdm_layout *layout,
                           gfold_sdm_purpose purpose) {
    if (purpose == GFOLD_SDM_TO_FIT_MARGINALS) {
        return layout->shares_prior;
    }
    if (purpose >= GFOLD_SDM_TO_TRAIN && layout->shares_prior && layout->factors == 0) {
        return false;
    }
    // The prior sampler and dropout each have a loss of their own, which the Newton steps do not follow.
    const size_t order = order_for(options, layout, purpose);
    return purpose != GFOLD_SDM_TO_REFINE ||
           (gfold_sdm_uses_posterior(options) && options->env.dropout + options->space.dropout == 0 &&
            order <= LARGEST_ORDER && gfold_triangle(order) * layout->stride <= MOST_HESSIAN_ENTRIES);
}

static bool takes_gradients(gfold_sdm_purpose purpose) {
    return purpose == GFOLD_SDM_TO_TRAIN || purpose == GFOLD_SDM_TO_REFINE;
}

// The bytes that each site of a chunk adds to each buffer.
static void plan_site(const gfold_sdm_options *options, const gfold_sdm_layout *layout,
                      gfold_sdm_purpose purpose, gfold_sdm_plan *plan) {
    const bool training = takes_gradients(purpose);
    const size_t row = layout->stride * sizeof(float);
    size_t *bytes = plan->bytes;
    bytes[GFOLD_SDM_MEANS] = row;
    bytes[GFOLD_SDM_ACTIVATIONS] = layout->activation_rows * sizeof(float);
    bytes[GFOLD_SDM_PRODUCTS] = gfold_triangle(plan->order) * sizeof(float);
    bytes[GFOLD_SDM_UNKNOWN] = layout->shares_prior && !training ? row : 0;
    if (purpose == GFOLD_SDM_TO_PREDICT || purpose == GFOLD_SDM_TO_FIT_MARGINALS) {
        bytes[GFOLD_SDM_MOMENTS] = purpose == GFOLD_SDM_TO_FIT_MARGINALS ? GFOLD_SDM_EXPECTED_ROWS * row : 0;
        return;
    }
    bytes[GFOLD_SDM_CELLS] = bytes[GFOLD_SDM_OTHER_CELLS] = row;
    bytes[GFOLD_SDM_MOMENTS] =
        purpose == GFOLD_SDM_TO_INFER || purpose == GFOLD_SDM_TO_REFINE ? GFOLD_SDM_MOMENT_PLANES * row : 0;
    const gfold_sdm_priors priors = training ? gfold_sdm_priors_of(options, layout) : (gfold_sdm_priors){0};
    GFOLD_SDM_FOR_PRIORS(index, priors, plan_site) {
        priors.descriptors[index]->plan_site(layout, plan);
    }
    if (training && gfold_sdm_has_layers(layout)) {
        bytes[GFOLD_SDM_ACTIVATION_SLOPES] = bytes[GFOLD_SDM_ACTIVATION_GRADIENTS] =
            bytes[GFOLD_SDM_ACTIVATIONS];
    }
    if (!training || gfold_sdm_uses_posterior(options)) {
        plan->posterior_samples = training ? gfold_sdm_posterior_samples(options, layout->species)
                                           : gfold_sdm_score_samples(options, layout->species);
        plan->factor_stride = gfold_round_up(layout->factors, 4);
        bytes[GFOLD_SDM_WEIGHTS] = gfold_round_up(plan->posterior_samples, GFOLD_SDM_PADDING) * sizeof(float);
        bytes[GFOLD_SDM_DRAWS] = layout->factors * bytes[GFOLD_SDM_WEIGHTS];
        bytes[GFOLD_SDM_ALGEBRA] =
            (plan->factor_stride + GFOLD_SDM_ALGEBRA_VECTORS) * plan->factor_stride * sizeof(float);
    }
    if (training && gfold_sdm_uses_prior(options)) {
        const size_t samples = gfold_round_up(gfold_sdm_prior_samples(options), GFOLD_SDM_PADDING);
        bytes[GFOLD_SDM_WEIGHTS] = GFOLD_MAX(bytes[GFOLD_SDM_WEIGHTS], samples * sizeof(float));
        bytes[GFOLD_SDM_KEPT] = (samples + 1) * sizeof(cl_ushort);
        bytes[GFOLD_SDM_DISPERSION_SLOPES] = GFOLD_SDM_FAMILY_IS(DISPERSED, options->family) ? row : 0;
    }
}

// The buffers of training that do not grow with the chunk. Gives the most that a matrix product borrows.
static size_t plan_training(const gfold_context *context, const form_limits *limits,
                            const gfold_sdm_options *options, const gfold_sdm_layout *layout,
                            gfold_sdm_plan *plan) {
    const size_t row = layout->stride * sizeof(float);
    size_t *bytes = plan->bytes;
    size_t borrowed = 0;
    bytes[GFOLD_SDM_GRADIENT] = layout->trained * sizeof(float);
    if (gfold_sdm_uses_posterior(options)) {
        const size_t runs = layout->stride / limits->species_run;
        plan->slices = GFOLD_MIN(gfold_divide_up(limits->gradient_items, runs), plan->chunk_sites);
        bytes[GFOLD_SDM_PARTIAL] = plan->slices * (1 + layout->factors) * row;
    }
    if (gfold_sdm_uses_prior(options)) {
        const size_t samples = gfold_round_up(gfold_sdm_prior_samples(options), GFOLD_SDM_PADDING);
        bytes[GFOLD_SDM_NOISE] = layout->factors * samples * sizeof(float);
        bytes[GFOLD_SDM_LATENT] = samples * row;
        bytes[GFOLD_SDM_GROWTH] = limits->growth_tables * samples * row;
        bytes[GFOLD_SDM_LATENT_SLOPES] = samples * GFOLD_SDM_SLOPE_STRIDE(layout->stride) * sizeof(float);
        borrowed = gfold_gemm_scratch_bytes(context, layout->stride, samples, layout->factors);
    }
    const gfold_sdm_priors priors = gfold_sdm_priors_of(options, layout);
    GFOLD_SDM_FOR_PRIORS(index, priors, plan) {
        const size_t by_prior = priors.descriptors[index]->plan(context, options, layout, plan);
        borrowed = GFOLD_MAX(borrowed, by_prior);
    }
    return borrowed;
}

// The buffers of either kind of Newton step. Gives the most that a matrix product borrows.
static size_t plan_newton(const gfold_context *context, const gfold_sdm_layout *layout,
                          gfold_sdm_purpose purpose, gfold_sdm_plan *plan) {
    const size_t row = layout->stride * sizeof(float), order = plan->order, triangle = gfold_triangle(order);
    size_t *bytes = plan->bytes;
    bytes[GFOLD_SDM_HESSIANS] = triangle * row;
    bytes[GFOLD_SDM_SAVED] = (order + (purpose == GFOLD_SDM_TO_REFINE ? 1 : 3)) * row;
    bytes[GFOLD_SDM_STEPS] = (order + 2) * row;
    bytes[GFOLD_SDM_STEP_MATRIX] = (order + 1) * order * sizeof(float);
    bytes[GFOLD_SDM_TOTALS] = (triangle + order + 2) * sizeof(float);
    if (purpose == GFOLD_SDM_TO_REFINE) {
        bytes[GFOLD_SDM_ROOTS] = triangle * row;
        return 0;
    }
    const size_t pools = gfold_sdm_pool_count(layout);
    bytes[GFOLD_SDM_TOTALS] += pools * GFOLD_SDM_POOL_ROWS * sizeof(float);
    bytes[GFOLD_SDM_POOL_PRIORS] = pools * sizeof(cl_float2);
    bytes[GFOLD_SDM_POOL_TERMS] = pools * GFOLD_SDM_POOL_ROWS * row;
    bytes[GFOLD_SDM_REDUCED] =
        layout->groups.groupings > 0 || gfold_sdm_relates_species(layout) ? triangle * row : 0;
    gfold_sdm_plan_groups(layout, plan);
    const size_t unknowns = layout->shape_pools > 0 ? layout->shape_pools + 1 : 0;
    bytes[GFOLD_SDM_SHAPE_SUMS] = (gfold_triangle(unknowns) + unknowns) * row;
    bytes[GFOLD_SDM_SHAPE_STEPS] = (gfold_triangle(unknowns) + 2 * unknowns) * row;
    bytes[GFOLD_SDM_GRAM] = order * gfold_round_up(order, GFOLD_SDM_PADDING) * sizeof(float);
    return gfold_gemm_scratch_bytes(context, order, order, layout->species);
}

// The most that a product of any term borrows.
static size_t borrowed_by_terms(const gfold_context *context, const gfold_sdm_layout *layout, size_t sites) {
    size_t borrowed = 0;
    GFOLD_SDM_FOR_TERMS(term, scratch_bytes) {
        const size_t bytes = term->scratch_bytes(term, context, layout, sites);
        borrowed = GFOLD_MAX(borrowed, bytes);
    }
    return borrowed;
}

static size_t sum_of(const size_t bytes[GFOLD_SDM_BUFFERS]) {
    size_t sum = 0;
    for (int buffer = 0; buffer < GFOLD_SDM_BUFFERS; buffer++) {
        sum += bytes[buffer];
    }
    return sum;
}

gfold_sdm_plan gfold_sdm_plan_for(const gfold_context *context, const gfold_sdm_options *options,
                                  const gfold_sdm_layout *layout, gfold_sdm_purpose purpose, size_t listed) {
    const form_limits *limits =
        gfold_context_kernels(context) == GFOLD_KERNELS_CPU ? &CPU_LIMITS : &GPU_LIMITS;
    gfold_sdm_plan plan = {.order = order_for(options, layout, purpose)};
    plan_site(options, layout, purpose, &plan);
    const size_t fitting = GFOLD_MAX(limits->chunk_bytes / sum_of(plan.bytes), limits->fewest_sites);
    const size_t wanted = purpose == GFOLD_SDM_TO_TRAIN ? GFOLD_MIN(listed, (size_t)options->batch) : listed;
    plan.chunk_sites = GFOLD_MIN(GFOLD_MIN(fitting, limits->most_sites), wanted);
    plan.site_stride = gfold_round_up(plan.chunk_sites, GFOLD_SDM_PADDING);
    for (int buffer = 0; buffer < GFOLD_SDM_BUFFERS; buffer++) {
        const bool in_columns = buffer >= GFOLD_SDM_ACTIVATIONS && buffer <= GFOLD_SDM_ACTIVATION_GRADIENTS;
        plan.bytes[buffer] *= in_columns ? plan.site_stride : plan.chunk_sites;
    }

    plan.bytes[GFOLD_SDM_ORDER] = listed * sizeof(cl_uint);
    plan.bytes[GFOLD_SDM_SUMMARIES] = purpose == GFOLD_SDM_TO_PREDICT ? 0 : listed * sizeof(cl_float2);
    _Static_assert((int)GFOLD_SDM_EXPECTED_ROWS <= (int)GFOLD_SDM_SUMMARY_ROWS,
                   "the marginal fit keeps its sums here too");
    plan.bytes[GFOLD_SDM_SPECIES_SUMS] = GFOLD_SDM_SUMMARY_ROWS * layout->stride * sizeof(float);
    plan.bytes[GFOLD_SDM_INPUTS] = layout->inputs * sizeof(gfold_sdm_input);
    if (layout->shares_prior) {
        plan.bytes[GFOLD_SDM_WHITENING] =
            2 * layout->columns * gfold_round_up(layout->columns, GFOLD_SDM_PADDING) * sizeof(float);
    }
    const size_t borrowed[] = {
        takes_gradients(purpose) ? plan_training(context, limits, options, layout, &plan) : 0,
        purpose >= GFOLD_SDM_TO_REFINE ? plan_newton(context, layout, purpose, &plan) : 0,
        gfold_gemm_scratch_bytes(context, plan.chunk_sites, layout->stride, gfold_triangle(plan.order)),
        borrowed_by_terms(context, layout, plan.chunk_sites)};
    plan.total_bytes = sum_of(plan.bytes) +
                       GFOLD_MAX(GFOLD_MAX(borrowed[0], borrowed[1]), GFOLD_MAX(borrowed[2], borrowed[3]));
    return plan;
}
