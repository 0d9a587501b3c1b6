#include "sdm/groups/effects.h"
#include "core/memory.h"
#include "sdm/terms/terms.h"

size_t gfold_sdm_effect_bytes(const gfold_sdm_layout *layout) {
    return layout->groups.groupings > 0
               ? GFOLD_SDM_GROUP_ROWS(layout->groups) * layout->stride * sizeof(float)
               : 0;
}

gfold_status gfold_sdm_check_groups(const gfold_sdm_model *model, const gfold_sdm_survey *survey) {
    const gfold_sdm_group_sizes sizes = model->layout.groups;
    bool same = survey->groupings == 0 || sizes.groupings == 0 || survey->groupings == sizes.groupings;
    for (size_t grouping = 0; same && grouping < GFOLD_MIN(survey->groupings, sizes.groupings); grouping++) {
        same = survey->group_counts[grouping] == model->index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping];
    }
    return same ? GFOLD_OK
                : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the data's groupings or their counts differ from the "
                                                   "model's; give the counts that it was fitted "
                                                   "with, and number new groups after those");
}

bool gfold_sdm_knows_group(const gfold_sdm_model *model, size_t grouping, uint32_t group) {
    const gfold_sdm_group_sizes sizes = model->layout.groups;
    return group < model->index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping] &&
           model->index[GFOLD_SDM_INDEX_SITES(sizes) + model->index[grouping] + group] > 0;
}

gfold_status gfold_sdm_total_group_cost(gfold_sdm_model *model) {
    if (model->layout.groups.groupings == 0) {
        return GFOLD_OK;
    }
    double *costs = NULL;
    GFOLD_CHECK(GFOLD_NEW(costs, model->layout.species));
    const gfold_status status = gfold_sdm_model_read(model, "group_costs", costs);
    model->group_cost = 0;
    for (size_t j = 0; j < model->layout.species; j++) {
        model->group_cost += costs[j];
    }
    free(costs);
    return status;
}

gfold_status gfold_sdm_add_effect_variance(gfold_sdm_workspace *work, bool only_new) {
    if (!gfold_sdm_has_effects(work)) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_GROUP_LAUNCH(
        work, "sdm_effects_variance", VECTORS, (size_t)work->chunk.sites * work->chunk.stride,
        GFOLD_SDM_GROUPS(work), GFOLD_SDM_SITE_GROUPS(work), GFOLD_BUFFER(work->model->parameters),
        GFOLD_BUFFER(work->model->effects), GFOLD_SDM_BUFFER(work, ACTIVATIONS),
        GFOLD_UINT(work->plan.site_stride), GFOLD_INT(only_new), GFOLD_SDM_BUFFER(work, UNKNOWN));
}

gfold_status gfold_sdm_scale_effects(gfold_sdm_workspace *work) {
    const gfold_sdm_model *model = work->model;
    if (model->layout.groups.groupings == 0) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_GROUP_LAUNCH(work, "sdm_scale_effects", VECTORS, model->effects.bytes / sizeof(float),
                                  GFOLD_STRUCT(work->chunk), GFOLD_STRUCT(model->layout.groups),
                                  GFOLD_BUFFER(model->tie), GFOLD_BUFFER(model->effects));
}

static gfold_status forward(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work) {
    (void)term;
    if (!gfold_sdm_has_effects(work)) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_GROUP_LAUNCH(work, "sdm_add_effects", VECTORS,
                                  (size_t)work->chunk.sites * work->chunk.stride, GFOLD_SDM_GROUPS(work),
                                  GFOLD_SDM_SITE_GROUPS(work), GFOLD_BUFFER(work->model->effects),
                                  GFOLD_BUFFER(work->model->tie), GFOLD_SDM_BUFFER(work, MEANS));
}

// Steps do not train the effects, but the tie scales them with the loadings.
static gfold_status backward(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work) {
    (void)term;
    if (!gfold_sdm_has_effects(work) || work->chunk.inverse_link != GFOLD_SDM_LOGISTIC) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_GROUP_LAUNCH(work, "sdm_effects_gradient", VECTORS, work->chunk.stride,
                                  GFOLD_SDM_GROUPS(work), GFOLD_SDM_SITE_GROUPS(work),
                                  GFOLD_BUFFER(work->model->effects), GFOLD_SDM_BUFFER(work, MEANS),
                                  GFOLD_BUFFER(work->model->tie));
}

static char *add_rows(gfold_sdm_model *model, gfold_sdm_array_list *list, size_t first, size_t rows) {
    return gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_EFFECTS, model->layout.species, rows,
                               first * model->layout.stride, model->layout.stride);
}

static void list_arrays(const gfold_sdm_term_descriptor *term, gfold_sdm_model *model,
                        gfold_sdm_array_list *list) {
    (void)term;
    const gfold_sdm_group_sizes sizes = model->layout.groups;
    if (sizes.groupings == 0) {
        return;
    }
    GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PATTERN, sizes.groupings, 1,
                                             GFOLD_SDM_INDEX_COUNTS(sizes), 0),
                         "group_counts");
    GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PAIRS, sizes.pairs, 2, 0, 0),
                         "group_pairs");
    GFOLD_SDM_NAME_ARRAY(add_rows(model, list, 0, sizes.groupings), "group_deviations");
    GFOLD_SDM_NAME_ARRAY(add_rows(model, list, GFOLD_SDM_GROUP_COST(sizes), 1), "group_costs");
    GFOLD_SDM_NAME_ARRAY(
        add_rows(model, list, GFOLD_SDM_GROUP_COVARIANCES(sizes), GFOLD_SDM_GROUP_ENTRIES(sizes)),
        "group_covariances");
    for (size_t grouping = 0; grouping < sizes.groupings; grouping++) {
        const size_t first = model->index[grouping],
                     count = model->index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping];
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_GROUP_SITES, count, 1,
                                                 GFOLD_SDM_INDEX_SITES(sizes) + first, 0),
                             "group_sites_%zu", grouping + 1);
        GFOLD_SDM_NAME_ARRAY(add_rows(model, list, GFOLD_SDM_GROUP_EFFECTS(sizes) + first, count),
                             "group_effects_%zu", grouping + 1);
    }
}

const gfold_sdm_term_descriptor gfold_sdm_group_term = {
    .forward = forward, .backward = backward, .list_arrays = list_arrays};
