// Fits each species by itself, with a Gaussian posterior for its coefficients, and learns the prior that they
// share: variational EM with Newton steps.
#ifndef GFOLD_SDM_PRIORS_MARGINAL_FIT_H
#define GFOLD_SDM_PRIORS_MARGINAL_FIT_H

#include "sdm/model/model.h"

// Starts afresh but for the loadings, and says whether it converged.
//
// Without factors this is the whole fit. Each round is then an epoch that counts in `progress`, up to its
// total, and with `stops_early` it ends at convergence. With factors it runs to convergence, and reports
// `progress` unchanged so that the observer can cancel.
gfold_status gfold_sdm_fit_marginals(gfold_sdm_model *model, const gfold_sdm_data *data,
                                     const uint32_t *sites, size_t count, bool stops_early,
                                     const gfold_observer *observer, gfold_progress *progress,
                                     bool *converged);

#endif
