// The two samplers. Each call enqueues work on the workspace's chunk, whose mu is in GFOLD_SDM_MEANS, and
// leaves each site's log-likelihood and the sum of its squared weights in GFOLD_SDM_SUMMARIES.
#ifndef GFOLD_SDM_MODEL_LIKELIHOOD_H
#define GFOLD_SDM_MODEL_LIKELIHOOD_H

#include "sdm/model/workspace.h"

// These two replace mu by the loss's gradient in it, and add that in L and the dispersions to
// GFOLD_SDM_GRADIENT.
gfold_status gfold_sdm_prior_gradient(gfold_sdm_workspace *work);
gfold_status gfold_sdm_posterior_gradient(gfold_sdm_workspace *work);

// These two start from no earlier mode. The second also fills GFOLD_SDM_MOMENTS, if the workspace has it.
gfold_status gfold_sdm_posterior_draw(gfold_sdm_workspace *work);
gfold_status gfold_sdm_posterior_score(gfold_sdm_workspace *work);
// After either, the gradient as above.
gfold_status gfold_sdm_posterior_slopes(gfold_sdm_workspace *work);

#endif
