// The random effects' part of the marginal fit (cl/sdm/groups_fit.cl). Each call does nothing for a model
// without them.
#ifndef GFOLD_SDM_GROUPS_GROUP_FIT_H
#define GFOLD_SDM_GROUPS_GROUP_FIT_H

#include "sdm/model/workspace.h"

void gfold_sdm_plan_groups(const gfold_sdm_layout *layout, gfold_sdm_plan *plan);

// Takes the pattern of this dataset, counts the training sites of each group, and starts every species with
// no effects and this deviation, in its units.
gfold_status gfold_sdm_start_groups(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                    double deviation);

// Adds the chunk's slopes, in GFOLD_SDM_MEANS, and a share of its curvatures, in GFOLD_SDM_UNKNOWN.
gfold_status gfold_sdm_sum_groups(gfold_sdm_workspace *work, float share);

// Before the coefficients' step: fills GFOLD_SDM_REDUCED, and changes their gradient to go with it. The next
// round keeps the share `kept` of these curvatures.
gfold_status gfold_sdm_eliminate_groups(gfold_sdm_workspace *work, float kept);

// After it: moves the effects and the deviations, whose priors and rows come first among the pooled numbers.
gfold_status gfold_sdm_solve_groups(gfold_sdm_workspace *work);

#endif
