// What the families of counts share.
#ifndef GFOLD_SDM_FAMILIES_COUNTS_H
#define GFOLD_SDM_FAMILIES_COUNTS_H

#include "sdm/families/family.h"

#define GFOLD_SDM_COUNT_REFUSAL                                                                              \
    "is not a count; give whole counts (with --depth-offset in place of proportions), or use --family "      \
    "hurdle-beta for cover, hurdle-gamma for biomass or gaussian"
#define GFOLD_SDM_COUNT_ARRAY_REFUSAL                                                                        \
    "counts are whole and not negative; give raw counts, or choose the hurdle-beta, hurdle-gamma or "        \
    "gaussian family"

// These three are a descriptor's start_intercept, information and residual_variance.
double gfold_sdm_count_intercept(double count, double mean);
double gfold_sdm_count_information(double intercept, double link_scale);
double gfold_sdm_count_variance(gfold_sdm_link link, double dispersion);

// The Poisson's null model.
gfold_sdm_null_fit gfold_sdm_fit_counts(gfold_sdm_null_sample seen);

// log y! - y eta.
double gfold_sdm_count_loss(double y, double eta);

// exp(eta), but small enough that a count fits in a float.
double gfold_sdm_count_mean(double eta);

#endif
