// Where training starts.
#ifndef GFOLD_SDM_TRAINING_START_H
#define GFOLD_SDM_TRAINING_START_H

#include "sdm/model/workspace.h"

// Sets the covariates' scaling from the listed sites, and the first parameters. A linear model that has
// trained before keeps its loadings.
gfold_status gfold_sdm_model_start(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                   size_t count, const bool without[GFOLD_SDM_NETWORKS]);

// Fills GFOLD_SDM_SPECIES_SUMS in a new workspace that lists these sites.
gfold_status gfold_sdm_summarise(gfold_sdm_workspace *work, const uint32_t *sites, size_t count);

// From that buffer, a new array of the intercept that each species would have by itself, at the usual offset.
// Free it even after a failure.
gfold_status gfold_sdm_null_intercepts(gfold_sdm_workspace *work, double **intercepts);

void gfold_sdm_measure_offsets(const gfold_sdm_model *model, const gfold_sdm_data *data,
                               const uint32_t *sites, size_t count, double *mean, double *variance);

#endif
