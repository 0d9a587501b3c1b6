#include "sdm/workspace.h"

#include "core/memory.h"
#include "core/random.h"
#include "sdm/options.h"
#include "sdm/penalty.h"

// A chunk aims at a size, between two numbers of sites. A CPU wants it in its cache; a GPU wants a team for
// every compute unit and tens of thousands of work-items.
typedef struct form_limits {
    size_t chunk_bytes, fewest_sites, most_sites;
    size_t gradient_items, species_run; // of sdm_posterior_gradient
    size_t growth_tables;               // that sdm_prior_tables writes
} form_limits;

static const form_limits CPU_LIMITS = {(size_t)8 << 20U, 32, 512, 16, GFOLD_SDM_PADDING, 1};
static const form_limits GPU_LIMITS = {(size_t)64 << 20U, 128, 4096, 32768, 1, 2};

#define VAST_DATASET 1000000
#define SMALL_TEAM 64
// A member repays its part in the team's sums from this many species on.
#define SPECIES_PER_MEMBER 4

// The bytes that each site of a chunk adds to each buffer.
static void plan_site(const gfold_sdm_options *options, const gfold_sdm_layout *layout,
                      gfold_sdm_purpose purpose, gfold_sdm_plan *plan) {
    const bool training = purpose == GFOLD_SDM_TO_TRAIN;
    const size_t row = layout->stride * sizeof(float);
    size_t *bytes = plan->bytes;
    bytes[GFOLD_SDM_MEANS] = row;
    bytes[GFOLD_SDM_ACTIVATIONS] = layout->activation_rows * sizeof(float);
    if (purpose == GFOLD_SDM_TO_PREDICT) {
        return;
    }
    bytes[GFOLD_SDM_CELLS] = bytes[GFOLD_SDM_OTHER_CELLS] = row;
    bytes[GFOLD_SDM_MOMENTS] = purpose == GFOLD_SDM_TO_INFER ? GFOLD_SDM_MOMENT_PLANES * row : 0;
    bytes[GFOLD_SDM_ANCHOR_SLOPES] = training && gfold_sdm_anchors_means(options) ? row : 0;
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
        bytes[GFOLD_SDM_ALGEBRA] = (plan->factor_stride + 4) * plan->factor_stride * sizeof(float);
    }
    if (training && gfold_sdm_uses_prior(options)) {
        const size_t samples = gfold_round_up(gfold_sdm_prior_samples(options), GFOLD_SDM_PADDING);
        bytes[GFOLD_SDM_WEIGHTS] = GFOLD_MAX(bytes[GFOLD_SDM_WEIGHTS], samples * sizeof(float));
        bytes[GFOLD_SDM_KEPT] = (samples + 1) * sizeof(cl_ushort);
        bytes[GFOLD_SDM_SIZE_SLOPES] = options->family == GFOLD_SDM_NBINOM ? row : 0;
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
    bytes[GFOLD_SDM_STRENGTHS] = layout->trained / GFOLD_SDM_PADDING * sizeof(cl_float4);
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
        bytes[GFOLD_SDM_LATENT_SLOPES] = samples * (layout->stride | GFOLD_SDM_PADDING) * sizeof(float);
        borrowed = gfold_gemm_scratch_bytes(context, layout->stride, samples, layout->factors);
    }
    const gfold_sdm_penalty_route route = gfold_sdm_penalty_route_of(options);
    bytes[GFOLD_SDM_PENALTIES] =
        route != GFOLD_SDM_NO_ROUTE || gfold_sdm_anchors_means(options) ? 2 * row : 0;
    if (route != GFOLD_SDM_NO_ROUTE || gfold_sdm_prunes_factors(options)) {
        bytes[GFOLD_SDM_GRAM] =
            layout->factors * gfold_round_up(layout->factors, GFOLD_SDM_PADDING) * sizeof(float);
        bytes[GFOLD_SDM_FACTOR_PRECISION] = bytes[GFOLD_SDM_GRAM];
        borrowed =
            GFOLD_MAX(borrowed, gfold_gemm_scratch_bytes(context, GFOLD_MAX(layout->stride, layout->factors),
                                                         layout->factors, layout->factors));
    }
    if (route != GFOLD_SDM_NO_ROUTE) {
        const bool pairwise = route != GFOLD_SDM_BY_GRAM;
        bytes[GFOLD_SDM_SIDES] = (route == GFOLD_SDM_BY_INVERSE ? 2 : 1) * layout->factors * row;
        bytes[GFOLD_SDM_PAIRS] = pairwise ? layout->stride * row : 0;
        const size_t side = pairwise ? layout->stride : layout->factors;
        borrowed =
            GFOLD_MAX(borrowed, gfold_gemm_scratch_bytes(context, layout->stride, side, layout->factors));
    }
    return borrowed;
}

// The most that a product of the layers borrows.
static size_t borrowed_by_layers(const gfold_context *context, const gfold_sdm_layout *layout, size_t sites) {
    size_t borrowed = gfold_gemm_scratch_bytes(context, sites, layout->stride, layout->features + 1);
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        const size_t *widths = layout->networks[term].widths;
        for (size_t level = 0; level < layout->networks[term].depth; level++) {
            const size_t bytes =
                gfold_gemm_scratch_bytes(context, sites, widths[level] + 1, widths[level + 1]);
            borrowed = GFOLD_MAX(borrowed, bytes);
        }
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

// The covariates, the intercept, the offset and a row of ones for each hidden layer.
static size_t input_count(const gfold_sdm_layout *layout) {
    return layout->columns + 2 + layout->networks[GFOLD_SDM_ENV_TERM].depth +
           layout->networks[GFOLD_SDM_SPACE_TERM].depth;
}

gfold_sdm_plan gfold_sdm_plan_for(const gfold_context *context, const gfold_sdm_options *options,
                                  const gfold_sdm_layout *layout, gfold_sdm_purpose purpose, size_t listed) {
    const form_limits *limits =
        gfold_context_kernels(context) == GFOLD_KERNELS_CPU ? &CPU_LIMITS : &GPU_LIMITS;
    const bool training = purpose == GFOLD_SDM_TO_TRAIN;
    gfold_sdm_plan plan = {0};
    plan_site(options, layout, purpose, &plan);
    const size_t fitting = GFOLD_MAX(limits->chunk_bytes / sum_of(plan.bytes), limits->fewest_sites);
    const size_t wanted = training ? GFOLD_MIN(listed, (size_t)options->batch) : listed;
    plan.chunk_sites = GFOLD_MIN(GFOLD_MIN(fitting, limits->most_sites), wanted);
    plan.site_stride = gfold_round_up(plan.chunk_sites, GFOLD_SDM_PADDING);
    for (int buffer = 0; buffer < GFOLD_SDM_BUFFERS; buffer++) {
        const bool in_columns = buffer >= GFOLD_SDM_ACTIVATIONS && buffer <= GFOLD_SDM_ACTIVATION_GRADIENTS;
        plan.bytes[buffer] *= in_columns ? plan.site_stride : plan.chunk_sites;
    }

    plan.bytes[GFOLD_SDM_ORDER] = listed * sizeof(cl_uint);
    plan.bytes[GFOLD_SDM_SUMMARIES] = purpose == GFOLD_SDM_TO_PREDICT ? 0 : listed * sizeof(cl_float2);
    plan.bytes[GFOLD_SDM_SPECIES_SUMS] = 3 * layout->stride * sizeof(float);
    plan.bytes[GFOLD_SDM_INPUTS] = input_count(layout) * sizeof(gfold_sdm_input);
    const size_t by_training = training ? plan_training(context, limits, options, layout, &plan) : 0;
    const size_t by_layers = borrowed_by_layers(context, layout, plan.chunk_sites);
    plan.total_bytes = sum_of(plan.bytes) + GFOLD_MAX(by_training, by_layers);
    return plan;
}

static gfold_status upload_inputs(gfold_sdm_workspace *work) {
    const gfold_sdm_model *model = work->model;
    const gfold_sdm_layout *layout = &model->layout;
    gfold_sdm_input *inputs = NULL;
    GFOLD_CHECK(GFOLD_NEW(inputs, input_count(layout)));
    gfold_sdm_input *next = inputs;
    *next++ = (gfold_sdm_input){.shift = model->options.intercept ? 1 : 0};
    *next++ =
        (gfold_sdm_input){.scale = 1, .column = (cl_uint)layout->columns, .row = (cl_uint)layout->features};
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        const gfold_sdm_network *network = &layout->networks[term];
        for (size_t index = 0; index < network->widths[0]; index++) {
            const size_t column = network->first_column + index;
            const float high = (float)model->centres[column];
            *next++ = (gfold_sdm_input){.centre_high = high,
                                        .centre_low = (float)(model->centres[column] - high),
                                        .scale = (float)model->scales[column],
                                        .column = (cl_uint)column,
                                        .row = (cl_uint)(network->rows[0] + index)};
        }
        for (size_t level = 0; level < network->depth; level++) {
            *next++ = (gfold_sdm_input){.shift = 1, .row = (cl_uint)network->rows[level] - 1};
        }
    }
    const gfold_buffer *buffer = &work->buffers[GFOLD_SDM_INPUTS];
    const gfold_status status = gfold_buffer_write(model->queue, buffer, 0, buffer->bytes, inputs);
    free(inputs);
    return status;
}

static gfold_status upload_order(gfold_sdm_workspace *work, const uint32_t *sites, size_t count) {
    gfold_status status = GFOLD_OK;
    uint32_t *order = NULL;
    GFOLD_TRY(GFOLD_NEW(order, count));
    for (size_t index = 0; index < count; index++) {
        order[index] = sites != NULL ? sites[index] : (uint32_t)index;
        if (order[index] >= work->data->survey.sites) {
            GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                 "there is no site %lu: the dataset has %zu, counted from 0",
                                 (unsigned long)order[index], work->data->survey.sites));
        }
    }
    status = gfold_buffer_write(work->model->queue, &work->buffers[GFOLD_SDM_ORDER], 0, count * sizeof *order,
                                order);
done:
    free(order);
    return status;
}

gfold_status gfold_sdm_workspace_create(gfold_sdm_workspace *work, gfold_sdm_model *model,
                                        const gfold_sdm_data *data, gfold_sdm_purpose purpose,
                                        const uint32_t *sites, size_t count) {
    GFOLD_REQUIRE(count > 0 && count <= UINT32_MAX);
    const gfold_sdm_layout *layout = &model->layout;
    const bool training = purpose == GFOLD_SDM_TO_TRAIN;
    // Sized for the whole dataset, so that memory does not depend on the fold; but a few sites of a vast one
    // are predicted cheaply.
    const size_t listed = GFOLD_MAX(count, GFOLD_MIN(data->survey.sites, training ? SIZE_MAX : VAST_DATASET));
    // A score has one stream, so that a restored model repeats it and settings are compared on the same
    // draws.
    const uint64_t key = training
                             ? gfold_random_key(model->options.seed, "sdm steps", model->setting, model->fold)
                             : gfold_random_key(model->options.seed, "sdm scores", 0, GFOLD_NO_FOLD);
    *work = (gfold_sdm_workspace){
        .model = model,
        .data = data,
        .training = training,
        .plan = gfold_sdm_plan_for(data->context, &model->options, layout, purpose, listed),
        .chunk = {.key = key,
                  .family = (cl_int)model->options.family,
                  .byte_responses = data->survey.response_type == GFOLD_SDM_BYTES,
                  .link_scale = (cl_float)gfold_sdm_link_scale(&model->options),
                  .species = (cl_uint)layout->species,
                  .stride = (cl_uint)layout->stride,
                  .factors = (cl_uint)layout->factors,
                  .dispersions_at = (cl_uint)layout->dispersions_at,
                  .loadings_at = (cl_uint)layout->loadings_at,
                  .units_at = (cl_uint)layout->units_at}};
    GFOLD_CHECK(gfold_context_afford(data->context, work->plan.total_bytes,
                                     training ? "training this model" : "applying this model"));
    for (int index = 0; index < GFOLD_SDM_BUFFERS; index++) {
        gfold_buffer *buffer = &work->buffers[index];
        GFOLD_CHECK(gfold_buffer_create(data->context, work->plan.bytes[index], "a chunk of sites", buffer));
        GFOLD_CHECK(gfold_buffer_zero(model->queue, buffer));
    }
    GFOLD_CHECK(upload_inputs(work));
    return upload_order(work, sites, count);
}

void gfold_sdm_workspace_release(gfold_sdm_workspace *work) {
    for (int index = 0; index < GFOLD_SDM_BUFFERS; index++) {
        gfold_buffer_release(&work->buffers[index]);
    }
    if (work->model != NULL) {
        gfold_queue_release_scratch(work->model->queue);
    }
}

size_t gfold_sdm_select(gfold_sdm_workspace *work, size_t first, size_t end) {
    work->chunk.first = (cl_uint)first;
    work->chunk.sites = (cl_uint)GFOLD_MIN(work->plan.chunk_sites, end - first);
    return work->chunk.sites;
}

gfold_status gfold_sdm_read_cells(gfold_sdm_workspace *work, gfold_sdm_buffer buffer, size_t plane,
                                  float *values) {
    const size_t species = work->chunk.species, stride = work->chunk.stride;
    const size_t bytes = work->chunk.sites * stride * sizeof(float);
    float *padded = NULL;
    GFOLD_CHECK(GFOLD_NEW(padded, work->chunk.sites * stride));
    const gfold_status status =
        gfold_buffer_read(work->model->queue, &work->buffers[buffer], plane * bytes, bytes, padded);
    for (size_t site = 0; site < work->chunk.sites; site++) {
        memcpy(values + site * species, padded + site * stride, species * sizeof(float));
    }
    free(padded);
    return status;
}

gfold_status gfold_sdm_add_slices(gfold_sdm_workspace *work, gfold_sdm_buffer rows, size_t slices,
                                  size_t count, gfold_sdm_buffer sums, size_t first) {
    return GFOLD_SDM_LAUNCH(work, "sdm_add_slices", VECTORS, count, GFOLD_UINT(slices), GFOLD_UINT(count),
                            GFOLD_BUFFER(work->buffers[rows]), GFOLD_UINT(first),
                            GFOLD_BUFFER(work->buffers[sums]));
}

// Up to a member for each sample, or for each few species.
static size_t team_size(const gfold_sdm_chunk *chunk, gfold_sdm_items items, size_t limit) {
    const size_t wanted =
        items == GFOLD_SDM_SAMPLE_TEAMS ? chunk->samples : chunk->species / SPECIES_PER_MEMBER;
    size_t size = SMALL_TEAM;
    while (size < wanted) {
        size *= 2;
    }
    return GFOLD_MIN(size, limit);
}

gfold_status gfold_sdm_launch(gfold_sdm_workspace *work, const char *name, gfold_sdm_items items,
                              size_t count, const gfold_argument *arguments) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(work->model->queue, "sdm/kernels.cl", "", name, &kernel));
    const size_t width =
        items == GFOLD_SDM_VECTORS ? (size_t)gfold_context_vector_width(work->data->context) : 1;
    gfold_range range = gfold_range_of(kernel, gfold_divide_up(count, width));
    if (items >= GFOLD_SDM_TASKS && gfold_sdm_cpu_form(work)) {
        range.group[0] = 1;
    } else if (items >= GFOLD_SDM_TEAMS) {
        range.group[0] = team_size(&work->chunk, items, gfold_kernel_group_limit(kernel));
        range.items[0] = count * range.group[0];
    }
    return gfold_kernel_launch(kernel, range, arguments);
}
