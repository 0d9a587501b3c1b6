// The learned prior when traits or a tree relate the species: b_j = t_j G + d_j, where t_j is 1 and then the
// standardised traits (docs/explanation/hierarchies.md).
#ifndef GFOLD_SDM_TRAITS_TRAIT_PRIOR_H
#define GFOLD_SDM_TRAITS_TRAIT_PRIOR_H

#include "sdm/model/workspace.h"
#include "sdm/priors/shared_prior.h"
#include "sdm/traits/tree.h"

// The parts of G that each have a learned variance about 0.
enum {
    GFOLD_SDM_MEAN_SLOPES,
    GFOLD_SDM_TRAIT_SLOPES,
    GFOLD_SDM_TRAIT_INTERCEPTS,
    GFOLD_SDM_EFFECT_CLASSES
};

// A zeroed one may be released.
typedef struct gfold_sdm_trait_prior {
    gfold_sdm_shared_prior *shared; // has V, and gets G's first row
    gfold_sdm_tree tree;
    size_t rows, width;       // of G, and its entries
    double *centres, *scales; // of the traits
    double *traits;           // species x rows
    double *effects, *effect_covariance;
    double *effect_root; // of that covariance
    double *widenings;   // what it adds to each species' own
    double class_variances[GFOLD_SDM_EFFECT_CLASSES];
    double signal_step,
        signal_reach;             // on the logit scale: the last step, and the multiple that the next takes
    double *hessians, *gradients; // each species' likelihood, as a normal one about a coefficient of 0
    double *scratch;
    float *triangles, *steps, *parameters; // copies of the device's
} gfold_sdm_trait_prior;

gfold_status gfold_sdm_trait_prior_create(gfold_sdm_trait_prior *prior, gfold_sdm_shared_prior *shared,
                                          const gfold_sdm_workspace *work);
void gfold_sdm_trait_prior_release(gfold_sdm_trait_prior *prior);

// Takes the species' Hessians from a buffer, and their gradients from GFOLD_SDM_STEPS. It adds to each
// species the prior that all the others leave it, in GFOLD_SDM_REDUCED and in those gradients, so that its
// own Newton step is its part of the joint one. Then it updates V and the signal, and adds what that gains to
// `gain`. `cost` is what the prior adds to the loss.
gfold_status gfold_sdm_trait_prior_apply(gfold_sdm_trait_prior *prior, gfold_sdm_workspace *work,
                                         gfold_sdm_buffer hessians, double *cost, double *gain);

// t_j G.
void gfold_sdm_trait_prior_mean(const gfold_sdm_trait_prior *prior, size_t species, double *mean);

// ---- trait_effects.c

// Once the marginal fit has ended: sets the model's effects, share and signal. `variances` are those of the
// whitened columns.
gfold_status gfold_sdm_export_traits(const gfold_sdm_trait_prior *prior, const double *variances,
                                     gfold_sdm_model *model);

// Once all training has: moves the effects as the tie has moved the coefficients, and widens their errors by
// those that the species share. It does nothing for a model without traits or a tree.
gfold_status gfold_sdm_conclude_traits(gfold_sdm_model *model, const gfold_sdm_data *data,
                                       const uint32_t *sites);

// Fills `traits`, species x (1 + trait columns), with t_j.
void gfold_sdm_standardise_traits(const gfold_sdm_survey *survey, double *centres, double *scales,
                                  double *traits);

#endif
