// What the families with a logistic link share.
#ifndef GFOLD_SDM_FAMILIES_LOGISTIC_H
#define GFOLD_SDM_FAMILIES_LOGISTIC_H

#include "sdm/families/family.h"

// A descriptor's start_intercept, information and residual_variance.
double gfold_sdm_logistic_intercept(double count, double mean);
double gfold_sdm_logistic_information(double intercept, double link_scale);
double gfold_sdm_logistic_variance(gfold_sdm_link link, double dispersion);

// The first parameter of a beta with mean sigmoid(eta). The second is that at -eta.
double gfold_sdm_beta_parameter(double eta, const gfold_sdm_shape *shape);

#endif
