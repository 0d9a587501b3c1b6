// Random effects as a term of mu (cl/sdm/groups.cl). Each call does nothing for a model without them.
#ifndef GFOLD_SDM_GROUPS_EFFECTS_H
#define GFOLD_SDM_GROUPS_EFFECTS_H

#include "sdm/model/workspace.h"

#define GFOLD_SDM_GROUP_LAUNCH(work, name, items, count, ...)                                                \
    gfold_sdm_launch((work), "sdm/groups.cl", (name), GFOLD_SDM_##items, (count),                            \
                     (const gfold_argument[]){__VA_ARGS__, {0}})

// GROUP_ARGUMENTS and SITE_ARGUMENTS.
#define GFOLD_SDM_GROUPS(work)                                                                               \
    GFOLD_STRUCT((work)->chunk), GFOLD_STRUCT((work)->model->layout.groups),                                 \
        GFOLD_BUFFER((work)->model->group_index)
#define GFOLD_SDM_SITE_GROUPS(work) GFOLD_SDM_BUFFER(work, ORDER), GFOLD_BUFFER((work)->data->site_groups)

// Whether the workspace's sites have random effects.
static inline bool gfold_sdm_has_effects(const gfold_sdm_workspace *work) {
    return work->model->layout.groups.groupings > 0 && work->data->survey.groupings > 0;
}

// The size of model->effects.
size_t gfold_sdm_effect_bytes(const gfold_sdm_layout *layout);

// Refuses a dataset with other groupings than the model's. One that only is to be predicted may have none.
gfold_status gfold_sdm_check_groups(const gfold_sdm_model *model, const gfold_sdm_survey *survey);

// Adds the effects' part to GFOLD_SDM_UNKNOWN; or with `only_new`, writes that of new groups in its place.
gfold_status gfold_sdm_add_effect_variance(gfold_sdm_workspace *work, bool only_new);

// Brings them to the tie's present scale.
gfold_status gfold_sdm_scale_effects(gfold_sdm_workspace *work);

// Whether a group of a grouping, numbered as in a survey, had training sites.
bool gfold_sdm_knows_group(const gfold_sdm_model *model, size_t grouping, uint32_t group);

// Sets model->group_cost from the species' own.
gfold_status gfold_sdm_total_group_cost(gfold_sdm_model *model);

#endif
