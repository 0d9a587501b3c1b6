#include "sdm/model/helpers.h"

#include "core/memory.h"

enum {
    MOST_SPANS = 5
};

typedef struct span {
    const gfold_buffer *buffer;
    size_t offset, bytes;
} span;

// The lists of two twins match, span for span.
typedef struct spans {
    size_t count, bytes;
    span at[MOST_SPANS];
} spans;

static void add_part_of(spans *list, const gfold_buffer *buffer, size_t offset, size_t bytes) {
    if (bytes > 0) {
        list->at[list->count++] = (span){buffer, offset, bytes};
        list->bytes += bytes;
    }
}

static void add_whole(spans *list, const gfold_buffer *buffer) {
    add_part_of(list, buffer, 0, buffer->bytes);
}

static bool has_tied_effects(const gfold_sdm_model *model) {
    return model->effects.bytes > 0 && model->tie.bytes > 0;
}

static bool has_mean_prior(const gfold_sdm_workspace *work) {
    return work->plan.bytes[GFOLD_SDM_MEAN_PRIOR_SLOPES] > 0;
}

// Only training has several passes in a sweep and changes the model between them.
static spans inputs_of_pass(const gfold_sdm_workspace *work) {
    spans list = {0};
    if (work->purpose == GFOLD_SDM_TO_TRAIN) {
        add_whole(&list, &work->model->parameters);
        add_part_of(&list, &work->model->tie, 0, has_tied_effects(work->model) ? work->model->tie.bytes : 0);
    }
    return list;
}

static spans sums_of(const gfold_sdm_workspace *work) {
    const gfold_buffer *buffers = work->buffers;
    const size_t row = work->model->layout.stride * sizeof(float);
    spans list = {0};
    add_whole(&list, &buffers[GFOLD_SDM_HESSIANS]);
    if (work->purpose == GFOLD_SDM_TO_FIT_MARGINALS) {
        add_whole(&list, &buffers[GFOLD_SDM_STEPS]);
        add_whole(&list, &buffers[GFOLD_SDM_SPECIES_SUMS]);
        add_whole(&list, &buffers[GFOLD_SDM_GROUP_SUMS]);
        add_whole(&list, &buffers[GFOLD_SDM_SHAPE_SUMS]);
    } else if (work->purpose >= GFOLD_SDM_TO_TRAIN) {
        add_whole(&list, &buffers[GFOLD_SDM_GRADIENT]);
        add_whole(&list, &buffers[GFOLD_SDM_TOTALS]);
        add_part_of(&list, &buffers[GFOLD_SDM_PENALTIES], GFOLD_SDM_PENALTY_OVER_SITES * row,
                    has_mean_prior(work) ? row : 0);
        add_part_of(&list, &work->model->tie, GFOLD_SDM_TIE_GROUP_SLOPE * row,
                    has_tied_effects(work->model) ? row : 0);
    }
    return list;
}

// These two wait for the queue.
static gfold_status read_spans(gfold_queue *queue, spans list, void *host) {
    char *next = host;
    for (const span *part = list.at; part < list.at + list.count; next += part++->bytes) {
        GFOLD_CHECK(gfold_buffer_read(queue, part->buffer, part->offset, part->bytes, next));
    }
    return gfold_queue_finish(queue);
}

static gfold_status write_spans(gfold_queue *queue, spans list, const void *host) {
    const char *next = host;
    for (const span *part = list.at; part < list.at + list.count; next += part++->bytes) {
        GFOLD_CHECK(gfold_buffer_write(queue, part->buffer, part->offset, part->bytes, next));
    }
    return GFOLD_OK;
}

static gfold_status create_helper(const gfold_sdm_workspace *lead, size_t part, gfold_sdm_helper *helper) {
    const gfold_sdm_data *data = lead->data->copies[part];
    gfold_sdm_model *model = &helper->model;
    gfold_queue *queue = NULL;
    GFOLD_CHECK(gfold_queue_create(data->context, &queue));
    gfold_buffer *held[GFOLD_SDM_MODEL_BUFFERS];
    size_t bytes[GFOLD_SDM_MODEL_BUFFERS];
    *model = *lead->model;
    model->queue = queue;
    model->optimizer.moments.bytes = 0;
    gfold_sdm_list_buffers(model, held);
    for (size_t index = 0; index < GFOLD_SDM_MODEL_BUFFERS; index++) {
        bytes[index] = held[index]->bytes;
        *held[index] = (gfold_buffer){0};
    }
    for (size_t index = 0; index < GFOLD_SDM_MODEL_BUFFERS; index++) {
        GFOLD_CHECK(gfold_buffer_create(queue, bytes[index], "the model", held[index]));
    }
    GFOLD_CHECK(gfold_sdm_workspace_create(&helper->work, model, data, lead->purpose, NULL, lead->listed));
    helper->work.part = part;
    return GFOLD_OK;
}

gfold_status gfold_sdm_helpers_create(gfold_sdm_workspace *lead) {
    const size_t count = lead->data->split->count;
    GFOLD_CHECK(GFOLD_NEW(lead->helpers, 1));
    gfold_sdm_helpers *helpers = lead->helpers;
    GFOLD_CHECK(GFOLD_NEW(helpers->of_part, count));
    helpers->count = count;
    GFOLD_CHECK(GFOLD_NEW(helpers->inputs, inputs_of_pass(lead).bytes));
    GFOLD_CHECK(GFOLD_NEW(helpers->owners, lead->listed));
    for (size_t part = 0; part < count; part++) {
        GFOLD_CHECK(GFOLD_NEW(helpers->of_part[part].sums, sums_of(lead).bytes / sizeof(float)));
        GFOLD_CHECK(part > 0 ? create_helper(lead, part, &helpers->of_part[part]) : GFOLD_OK);
    }
    return gfold_parts_create(count, &helpers->parts);
}

void gfold_sdm_helpers_destroy(gfold_sdm_helpers *helpers) {
    if (helpers == NULL) {
        return;
    }
    gfold_parts_destroy(helpers->parts);
    for (gfold_sdm_helper *helper = helpers->of_part; helper < helpers->of_part + helpers->count; helper++) {
        gfold_sdm_workspace_release_own(&helper->work);
        gfold_sdm_model_release_device(&helper->model);
        free(helper->sums);
    }
    free(helpers->of_part);
    free(helpers->inputs);
    free(helpers->owners);
    free(helpers);
}

gfold_status gfold_sdm_helpers_begin_sweep(gfold_sdm_workspace *lead) {
    const gfold_sdm_helpers *helpers = lead->helpers;
    gfold_queue *queue = lead->model->queue;
    gfold_buffer *from[GFOLD_SDM_MODEL_BUFFERS], *to[GFOLD_SDM_MODEL_BUFFERS];
    gfold_sdm_list_buffers(lead->model, from);
    for (gfold_sdm_helper *helper = helpers->of_part + 1; helper < helpers->of_part + helpers->count;
         helper++) {
        gfold_sdm_list_buffers(&helper->model, to);
        for (size_t index = 0; index < GFOLD_SDM_MODEL_BUFFERS; index++) {
            GFOLD_CHECK(to[index]->bytes > 0
                            ? gfold_buffer_transfer(queue, from[index], helper->model.queue, to[index])
                            : GFOLD_OK);
        }
        static const gfold_sdm_buffer KEPT[] = {GFOLD_SDM_ORDER, GFOLD_SDM_SPECIES_SUMS};
        for (size_t index = 0; index < GFOLD_COUNT_OF(KEPT); index++) {
            GFOLD_CHECK(gfold_buffer_transfer(queue, &lead->buffers[KEPT[index]], helper->model.queue,
                                              &helper->work.buffers[KEPT[index]]));
        }
    }
    return GFOLD_OK;
}

// Brings the rows of a buffer from the parts that wrote them. With `order` they are the dataset's sites, and
// else the listed ones.
static gfold_status gather(gfold_sdm_workspace *lead, const uint32_t *order) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_helpers *helpers = lead->helpers;
    const gfold_buffer *own = order != NULL ? &lead->model->modes : &lead->buffers[GFOLD_SDM_SUMMARIES];
    const size_t width = order != NULL ? lead->chunk.factors * sizeof(float) : sizeof(cl_float2);
    char *ours = NULL, *theirs = NULL;
    GFOLD_TRY(GFOLD_NEW(ours, own->bytes));
    GFOLD_TRY(GFOLD_NEW(theirs, own->bytes));
    GFOLD_TRY(gfold_buffer_read(lead->model->queue, own, 0, own->bytes, ours));
    for (size_t part = 1; part < helpers->count; part++) {
        const gfold_sdm_helper *helper = &helpers->of_part[part];
        GFOLD_TRY(gfold_buffer_read(helper->model.queue,
                                    order != NULL ? &helper->model.modes
                                                  : &helper->work.buffers[GFOLD_SDM_SUMMARIES],
                                    0, own->bytes, theirs));
        for (size_t index = 0; index < lead->listed; index++) {
            const size_t at = (order != NULL ? order[index] : index) * width;
            memcpy(ours + at, theirs + at, helpers->owners[index] == part ? width : 0);
        }
    }
    status = gfold_buffer_write(lead->model->queue, own, 0, own->bytes, ours);
done:
    free(ours);
    free(theirs);
    return status;
}

gfold_status gfold_sdm_helpers_end_sweep(gfold_sdm_workspace *lead) {
    if (lead->purpose != GFOLD_SDM_TO_TRAIN && lead->purpose != GFOLD_SDM_TO_REFINE) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gather(lead, NULL));
    if (lead->purpose != GFOLD_SDM_TO_TRAIN || lead->model->modes.bytes == 0) {
        return GFOLD_OK;
    }
    uint32_t *order = NULL;
    GFOLD_CHECK(GFOLD_NEW(order, lead->listed));
    gfold_status status = gfold_buffer_read(lead->model->queue, &lead->buffers[GFOLD_SDM_ORDER], 0,
                                            lead->listed * sizeof *order, order);
    status = status == GFOLD_OK ? gather(lead, order) : status;
    free(order);
    return status;
}

gfold_status gfold_sdm_helpers_begin_pass(gfold_sdm_workspace *lead) {
    const gfold_sdm_helpers *helpers = lead->helpers;
    for (gfold_sdm_helper *helper = helpers->of_part + 1; helper < helpers->of_part + helpers->count;
         helper++) {
        helper->work.chunk = lead->chunk;
        helper->model.posterior = lead->model->posterior;
    }
    return read_spans(lead->model->queue, inputs_of_pass(lead), helpers->inputs);
}

gfold_status gfold_sdm_helpers_begin_part(const gfold_sdm_workspace *lead, size_t part) {
    if (part == 0) {
        return GFOLD_OK;
    }
    const gfold_sdm_helper *helper = &lead->helpers->of_part[part];
    const spans sums = sums_of(&helper->work);
    GFOLD_CHECK(write_spans(helper->model.queue, inputs_of_pass(&helper->work), lead->helpers->inputs));
    return write_spans(helper->model.queue, sums, memset(helper->sums, 0, sums.bytes));
}

gfold_status gfold_sdm_helpers_end_part(gfold_sdm_workspace *lead, size_t part) {
    gfold_sdm_helper *helper = &lead->helpers->of_part[part];
    const gfold_sdm_workspace *work = part > 0 ? &helper->work : lead;
    return read_spans(work->model->queue, sums_of(work), helper->sums);
}

gfold_status gfold_sdm_helpers_end_pass(gfold_sdm_workspace *lead, const gfold_cut *cut) {
    const gfold_sdm_helper *of_part = lead->helpers->of_part;
    const spans sums = sums_of(lead);
    for (size_t part = 1; part < cut->count; part++) {
        for (size_t at = 0; gfold_cut_size(cut, part) > 0 && at < sums.bytes / sizeof(float); at++) {
            of_part->sums[at] += of_part[part].sums[at];
        }
    }
    return write_spans(lead->model->queue, sums, of_part->sums);
}
