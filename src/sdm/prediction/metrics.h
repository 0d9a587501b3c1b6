#ifndef GFOLD_SDM_PREDICTION_METRICS_H
#define GFOLD_SDM_PREDICTION_METRICS_H

#include <gridfold/sdm.h>

// gfold_sdm_evaluate, holding the outcomes of about `cells` sites x species at once; at least 8.
gfold_status gfold_sdm_evaluate_within(size_t cells, gfold_sdm_model *model, const gfold_sdm_data *data,
                                       int fold, gfold_role role, const gfold_observer *observer,
                                       gfold_sdm_metrics *mean, size_t size, gfold_sdm_metrics *per_species);

#endif
