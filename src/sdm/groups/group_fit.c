#include "sdm/groups/group_fit.h"
#include "core/memory.h"
#include "sdm/groups/effects.h"
#include "sdm/groups/pattern.h"

void gfold_sdm_plan_groups(const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    const gfold_sdm_group_sizes sizes = layout->groups;
    const size_t row = sizes.groupings > 0 ? layout->stride * sizeof(float) : 0, groups = sizes.groups;
    plan->bytes[GFOLD_SDM_GROUP_SUMS] = (GFOLD_SDM_GROUP_ENTRIES(sizes) + groups) * row;
    plan->bytes[GFOLD_SDM_GROUP_ROOTS] = GFOLD_SDM_GROUP_ENTRIES(sizes) * row;
    plan->bytes[GFOLD_SDM_GROUP_STEPS] = (groups + sizes.features) * row;
    plan->bytes[GFOLD_SDM_GROUP_LAST_STEPS] = (groups + 1 + 2 * (size_t)sizes.groupings) * row;
}

// A model that trains on may be given other sites than its pattern came from.
static gfold_status take_pattern(gfold_sdm_model *model, const gfold_sdm_survey *survey) {
    gfold_sdm_pattern pattern = {0};
    gfold_status status = gfold_sdm_pattern_find(survey, &pattern);
    if (status == GFOLD_OK && (pattern.sizes.groupings != model->layout.groups.groupings ||
                               pattern.sizes.pairs != model->layout.groups.pairs)) {
        status = GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                            "these sites are not grouped as the model's were; fit a new model to them");
    } else if (status == GFOLD_OK) {
        memcpy(model->index, pattern.index, model->group_index.bytes);
    }
    free(pattern.index);
    return status;
}

gfold_status gfold_sdm_start_groups(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                    double deviation) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_layout *layout = &model->layout;
    const size_t groupings = layout->groups.groupings, row = layout->stride * sizeof(float);
    float *deviations = NULL;
    if (groupings == 0) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(take_pattern(model, &data->survey));
    for (size_t cell = 0; cell < model->sites * groupings; cell++) {
        const size_t grouping = cell % groupings;
        model->index[GFOLD_SDM_INDEX_SITES(layout->groups) + model->index[grouping] +
                     data->groups[sites[cell / groupings] * groupings + grouping]]++;
    }
    GFOLD_TRY(
        gfold_buffer_write(model->queue, &model->group_index, 0, model->group_index.bytes, model->index));
    GFOLD_TRY(gfold_buffer_zero(model->queue, &model->effects));
    GFOLD_TRY(GFOLD_NEW(deviations, layout->stride));
    GFOLD_TRY(gfold_buffer_read(model->queue, &model->parameters, layout->units_at * sizeof(float), row,
                                deviations));
    for (size_t j = 0; j < layout->stride; j++) {
        deviations[j] *= (float)deviation;
    }
    for (size_t grouping = 0; grouping < groupings; grouping++) {
        GFOLD_TRY(gfold_buffer_write(model->queue, &model->effects, grouping * row, row, deviations));
    }
done:
    free(deviations);
    return status;
}

gfold_status gfold_sdm_sum_groups(gfold_sdm_workspace *work, float share) {
    const gfold_sdm_group_sizes sizes = work->model->layout.groups;
    if (sizes.groupings == 0) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_GROUP_LAUNCH(work, "sdm_sum_groups", VECTOR_TASKS,
                                  (size_t)sizes.groupings * (sizes.features + 2) * work->chunk.stride,
                                  GFOLD_SDM_GROUPS(work), GFOLD_SDM_SITE_GROUPS(work),
                                  GFOLD_SDM_BUFFER(work, ACTIVATIONS), GFOLD_UINT(work->plan.site_stride),
                                  GFOLD_SDM_BUFFER(work, MEANS), GFOLD_SDM_BUFFER(work, UNKNOWN),
                                  GFOLD_FLOAT(share), GFOLD_SDM_BUFFER(work, GROUP_SUMS));
}

gfold_status gfold_sdm_eliminate_groups(gfold_sdm_workspace *work, float kept) {
    const gfold_sdm_model *model = work->model;
    if (model->layout.groups.groupings == 0) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_GROUP_LAUNCH(
        work, "sdm_eliminate_groups", VECTOR_TASKS, work->chunk.stride, GFOLD_SDM_GROUPS(work),
        GFOLD_UINT(model->layout.output_at), GFOLD_FLOAT(kept), GFOLD_BUFFER(model->parameters),
        GFOLD_BUFFER(model->effects), GFOLD_SDM_BUFFER(work, GROUP_SUMS), GFOLD_SDM_BUFFER(work, GROUP_ROOTS),
        GFOLD_SDM_BUFFER(work, GROUP_STEPS), GFOLD_SDM_BUFFER(work, HESSIANS),
        GFOLD_SDM_BUFFER(work, REDUCED), GFOLD_SDM_BUFFER(work, STEPS));
}

gfold_status gfold_sdm_solve_groups(gfold_sdm_workspace *work) {
    const gfold_sdm_model *model = work->model;
    const size_t groupings = model->layout.groups.groupings;
    if (groupings == 0) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(GFOLD_SDM_GROUP_LAUNCH(
        work, "sdm_solve_groups", VECTOR_TASKS, work->chunk.stride, GFOLD_SDM_GROUPS(work),
        GFOLD_UINT(model->layout.output_at), GFOLD_BUFFER(model->parameters),
        GFOLD_BUFFER(model->covariances), GFOLD_SDM_BUFFER(work, GROUP_ROOTS),
        GFOLD_SDM_BUFFER(work, GROUP_STEPS), GFOLD_SDM_BUFFER(work, GROUP_LAST_STEPS),
        GFOLD_BUFFER(model->effects), GFOLD_SDM_BUFFER(work, STEPS)));
    return GFOLD_SDM_GROUP_LAUNCH(work, "sdm_step_deviations", VECTORS, groupings * work->chunk.stride,
                                  GFOLD_SDM_GROUPS(work), GFOLD_BUFFER(model->parameters),
                                  GFOLD_SDM_BUFFER(work, POOL_PRIORS),
                                  GFOLD_SDM_BUFFER(work, GROUP_LAST_STEPS), GFOLD_BUFFER(model->effects),
                                  GFOLD_SDM_BUFFER(work, POOL_TERMS));
}
