// The prior that species share, b_j ~ N(G, V), and its estimate by marginal likelihood
// (docs/explanation/sdm-model.md).
#ifndef GFOLD_SDM_PRIORS_SHARED_PRIOR_H
#define GFOLD_SDM_PRIORS_SHARED_PRIOR_H

#include "sdm/model/layout.h"

// Of G's intercept about the mean of the species' first ones. It matters only if nothing was ever seen.
#define GFOLD_SDM_INTERCEPT_VARIANCE 100.0
// Half of what a species may take, so that the species can keep up.
#define GFOLD_SDM_LONGEST_MEAN_STEP 1.0

// It covers the coefficients from `first` on: all that vary, but for a Gaussian's intercept, which has no
// prior. The matrices are `order` square.
typedef struct gfold_sdm_shared_prior {
    size_t coefficients, first, order;
    double species;
    bool learns;           // or else it stays as it starts
    double unit_variance;  // 1 on the logit or log scale
    double usual_variance; // of a slope among species: V is drawn towards this times I
    double mean_variance;  // of a slope of G about 0
    double usual_intercept, log_determinant;
    double *mean, *covariance, *precision;
    double *mean_covariance; // what is not known of G
    double *scratch;
} gfold_sdm_shared_prior;

// Over the species, with d_j = b_j - G, and for all the coefficients.
typedef struct gfold_sdm_species_sums {
    const float *deviations;  // d_j
    const float *squares;     // d_j d_j', in rows of `stride`
    const float *covariances; // of b_j's posterior, as a triangle
    size_t stride;
} gfold_sdm_species_sums;

// `varying` counts the slopes whose columns vary. The intercepts start with this mean and variance.
gfold_status gfold_sdm_shared_prior_create(gfold_sdm_shared_prior *prior, const gfold_sdm_options *options,
                                           const gfold_sdm_layout *layout, size_t varying,
                                           double intercept_mean, double intercept_variance);
// A zeroed one may be released.
void gfold_sdm_shared_prior_release(gfold_sdm_shared_prior *prior);

// The sum of E[-log N(b_j; G, V)] over the species, less its constant and less half for each coefficient.
double gfold_sdm_shared_prior_cost(const gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums);

// Steps towards the G and V that make the data most likely, and adds what the step gains to `gain`.
gfold_status gfold_sdm_shared_prior_update(gfold_sdm_shared_prior *prior, const gfold_sdm_species_sums *sums,
                                           double *gain);

// The step for V alone. The scratch starts with the species' information about their mean, and then the sum
// of their squared deviations from it.
gfold_status gfold_sdm_shared_prior_step_covariance(gfold_sdm_shared_prior *prior, double *gain);

// How far the prior has pulled one species from its own estimate: above 1 is further than chance explains.
// Its b_j - G and its posterior's triangle have their entries `stride` apart. Use it once the prior has
// converged.
gfold_status gfold_sdm_shared_prior_conflict(gfold_sdm_shared_prior *prior, const float *deviations,
                                             const float *covariance, size_t stride, double *conflict);

// For the device: V^-1 for all the coefficients, and then G as one more row. Without `covers`, 0 where this
// prior would act.
void gfold_sdm_shared_prior_pack(const gfold_sdm_shared_prior *prior, bool covers, float *packed);

// The mean and covariance of all the coefficients of a species not yet seen; 0 for those not covered.
void gfold_sdm_shared_prior_export(const gfold_sdm_shared_prior *prior, double *mean, double *covariance);

#endif
