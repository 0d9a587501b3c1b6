// The species model by its definition, in double precision.
#ifndef GFOLD_TESTS_SDM_ORACLE_H
#define GFOLD_TESTS_SDM_ORACLE_H

#include "sdm/fixture.h"

#define ORACLE_MOST_SPECIES 320

// mu for each species at one site.
void oracle_means(const sdm_snapshot *model, const sdm_survey *survey, size_t site, double *mu);

// log p(y | eta); 0 if y is missing.
double oracle_log_density(const gfold_sdm_options *options, double y, double eta,
                          const gfold_sdm_shape *shape);

// The mean response at eta.
double oracle_mean(const gfold_sdm_options *options, double eta, const gfold_sdm_shape *shape);
// The curvature of log p(y | eta) at its peak, where that can be large enough to need a finer rule; otherwise
// 0.
double oracle_precision(const gfold_sdm_options *options, double y, const gfold_sdm_shape *shape);

// By the trapezoid rule, for at most two factors.
double oracle_site_log_likelihood(const sdm_snapshot *model, const sdm_survey *survey, size_t site);

// -log p(y) of one response, by a dense trapezoid rule over its latent term; 0 if y is missing.
double oracle_log_loss(const sdm_snapshot *model, const sdm_survey *survey, size_t site, size_t species);

// The L1 and L2 penalties and the weight decay, for at most 20 species.
double oracle_penalty(const sdm_snapshot *model);

#endif
