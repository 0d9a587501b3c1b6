// The coordinates in which species share a prior: uncorrelated combinations of the standardised covariates.
#ifndef GFOLD_SDM_PRIORS_WHITENING_H
#define GFOLD_SDM_PRIORS_WHITENING_H

#include "sdm/model/model.h"

// Sets model->whitening from the listed sites, and gives each new column's variance there. `varying` is how
// many of them, from the first, are made of covariates that vary.
gfold_status gfold_sdm_whiten(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                              size_t count, double *variances, size_t *varying);

// Warns of nearly collinear columns, unless the model whitens them.
gfold_status gfold_sdm_warn_of_collinearity(const gfold_sdm_model *model, const gfold_sdm_data *data,
                                            const uint32_t *sites, size_t count,
                                            const gfold_observer *observer);

// The features of a site: 1, and its whitened columns.
void gfold_sdm_whitened_row(const gfold_sdm_model *model, const gfold_sdm_data *data, size_t site,
                            double *row);

// Fills a square whose rows give the user's coefficients from those of the features.
void gfold_sdm_unwhitening(const gfold_sdm_model *model, double *map);

// The weight of a standardised column for one species, whose weights in `parameters` may be whitened ones.
double gfold_sdm_standard_weight(const gfold_sdm_model *model, const float *parameters, size_t column,
                                 size_t species);

// The reverse, for all species. Each term's weights are species x its columns.
gfold_status gfold_sdm_whiten_weights(const gfold_sdm_model *model,
                                      const double *const weights[GFOLD_SDM_NETWORKS], float *parameters);

#endif
