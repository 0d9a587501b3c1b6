#include "sdm/model/workspace.h"

#include "core/memory.h"
#include "core/random.h"
#include "sdm/model/helpers.h"
#include "sdm/model/options.h"
#include "sdm/terms/terms.h"
#include <float.h>
#include <math.h>

#define VAST_DATASET 1000000
#define SMALL_TEAM 64
// A member repays its part in the team's sums from this many species on.
#define SPECIES_PER_MEMBER 4

#define AGREES(name) _Static_assert((int)GFOLD_SDM_CL_##name == (int)GFOLD_SDM_##name, "see cl/sdm/shared.h")
AGREES(SELU);
AGREES(RELU);
AGREES(LEAKY_RELU);
AGREES(TANH);
AGREES(SIGMOID);
AGREES(MISSING_BYTE);

static gfold_status upload_inputs(gfold_sdm_workspace *work) {
    const gfold_sdm_model *model = work->model;
    gfold_sdm_input *inputs = NULL;
    GFOLD_CHECK(GFOLD_NEW(inputs, model->layout.inputs));
    GFOLD_SDM_FOR_TERMS(term, fill_inputs) {
        term->fill_inputs(term, model, inputs);
    }
    const gfold_buffer *buffer = &work->buffers[GFOLD_SDM_INPUTS];
    const gfold_status status = gfold_buffer_write(model->queue, buffer, 0, buffer->bytes, inputs);
    free(inputs);
    return status;
}

// As sdm_whiten in cl/sdm/layers.cl reads it.
static gfold_status upload_whitening(gfold_sdm_workspace *work) {
    const gfold_sdm_model *model = work->model;
    const gfold_buffer *buffer = &work->buffers[GFOLD_SDM_WHITENING];
    const size_t columns = model->layout.columns, padded = gfold_round_up(columns, GFOLD_SDM_PADDING);
    if (buffer->bytes == 0) {
        return GFOLD_OK;
    }
    float *halves = NULL;
    GFOLD_CHECK(GFOLD_NEW(halves, 2 * columns * padded));
    for (size_t row = 0; row < columns; row++) {
        for (size_t column = 0; column < columns; column++) {
            int exponent = 0;
            const double weight = model->whitening[row * columns + column] * model->scales[column];
            const double digits = trunc(ldexp(frexp(weight, &exponent), FLT_MANT_DIG / 2));
            const double leading = ldexp(digits, exponent - FLT_MANT_DIG / 2);
            halves[column * padded + row] = (float)leading;
            halves[(columns + column) * padded + row] = (float)(weight - leading);
        }
    }
    const gfold_status status = gfold_buffer_write(model->queue, buffer, 0, buffer->bytes, halves);
    free(halves);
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
    const bool training = purpose >= GFOLD_SDM_TO_TRAIN;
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
        .purpose = purpose,
        .listed = count,
        .plan = gfold_sdm_plan_for(data->context, &model->options, layout, purpose, listed),
        .chunk = {.key = key,
                  .trials_at = gfold_sdm_response_bytes(data),
                  .has_trials = gfold_sdm_family_of(&model->options)->info.has_trials,
                  .shapes_at = (cl_uint)layout->shapes_at,
                  .shape_rows = (cl_uint)layout->shape_rows,
                  .lowest_class = (cl_float)layout->lowest_class,
                  .family = (cl_int)gfold_sdm_family_of(&model->options)->info.family,
                  .inverse_link = (cl_int)gfold_sdm_family_of(&model->options)->inverse_link,
                  .byte_responses = data->survey.response_type == GFOLD_SDM_BYTES,
                  .link_scale = (cl_float)gfold_sdm_link_scale(&model->options),
                  .species = (cl_uint)layout->species,
                  .stride = (cl_uint)layout->stride,
                  .factors = (cl_uint)layout->factors,
                  .dispersions_at = (cl_uint)layout->dispersions_at,
                  .loadings_at = (cl_uint)layout->loadings_at,
                  .units_at = (cl_uint)layout->units_at}};
    GFOLD_CHECK(gfold_queue_afford(model->queue, work->plan.total_bytes,
                                   training ? "training this model" : "applying this model"));
    for (int index = 0; index < GFOLD_SDM_BUFFERS; index++) {
        gfold_buffer *buffer = &work->buffers[index];
        GFOLD_CHECK(gfold_buffer_create(model->queue, work->plan.bytes[index], "a chunk of sites", buffer));
        GFOLD_CHECK(gfold_buffer_zero(model->queue, buffer));
    }
    GFOLD_CHECK(upload_inputs(work));
    GFOLD_CHECK(upload_whitening(work));
    return upload_order(work, sites, count);
}

void gfold_sdm_workspace_release_own(gfold_sdm_workspace *work) {
    for (int index = 0; index < GFOLD_SDM_BUFFERS; index++) {
        gfold_buffer_release(&work->buffers[index]);
    }
    if (work->model != NULL) {
        gfold_queue_release_scratch(work->model->queue);
    }
}

void gfold_sdm_workspace_release(gfold_sdm_workspace *work) {
    gfold_sdm_helpers_destroy(work->helpers);
    work->helpers = NULL;
    gfold_sdm_workspace_release_own(work);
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

gfold_status gfold_sdm_sum_rows(gfold_sdm_workspace *work, const gfold_buffer *values, size_t rows,
                                size_t count, size_t stride, size_t first) {
    return GFOLD_SDM_LAUNCH(work, "sdm_sum_rows", TEAMS, rows, GFOLD_UINT(rows), GFOLD_UINT(count),
                            GFOLD_UINT(stride), GFOLD_BUFFER(*values), GFOLD_UINT(first),
                            GFOLD_SDM_BUFFER(work, TOTALS));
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

gfold_status gfold_sdm_launch(gfold_sdm_workspace *work, const char *program, const char *name,
                              gfold_sdm_items items, size_t count, const gfold_argument *arguments) {
    gfold_kernel *kernel = NULL;
    GFOLD_CHECK(gfold_kernel_get(work->model->queue, program, "", name, &kernel));
    const size_t width = items == GFOLD_SDM_VECTORS || items == GFOLD_SDM_VECTOR_TASKS
                             ? (size_t)gfold_context_vector_width(work->data->context)
                             : 1;
    gfold_range range = gfold_range_of(kernel, gfold_divide_up(count, width));
    if (items >= GFOLD_SDM_TASKS && gfold_sdm_cpu_form(work)) {
        range.group[0] = 1;
    } else if (items >= GFOLD_SDM_TEAMS) {
        range.group[0] = team_size(&work->chunk, items, gfold_kernel_group_limit(kernel));
        range.items[0] = count * range.group[0];
    }
    // A worker's queue goes on from setting to setting, and from training to scoring with more samples.
    const double factors = work->chunk.factors;
    range.effort = (factors + 1) * (factors + work->chunk.samples + 1);
    return gfold_kernel_launch(kernel, range, arguments);
}
