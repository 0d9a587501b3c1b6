// Keeps each species' own predictions at those of the marginal fit while the loadings are trained. See
// cl/sdm/tie.cl.
#ifndef GFOLD_SDM_PRIORS_TIE_H
#define GFOLD_SDM_PRIORS_TIE_H

#include "sdm/model/workspace.h"

// The size of model->tie.
size_t gfold_sdm_tie_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout);

// Takes the model's coefficients as the marginal ones. `variances` are those of the whitened columns, and
// `work` is the marginal fit's.
gfold_status gfold_sdm_tie_start(gfold_sdm_workspace *work, const double *variances);

// The two calls below do nothing for a model that is not tied.

// Moves the coefficients after a small change of the loadings.
gfold_status gfold_sdm_tie_follow(gfold_sdm_workspace *work);
// The same after any change, with their covariances.
gfold_status gfold_sdm_tie_settle(gfold_sdm_workspace *work);

#endif
