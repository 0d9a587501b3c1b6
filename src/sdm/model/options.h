// The values that the library chooses for a species model's options.
#ifndef GFOLD_SDM_MODEL_OPTIONS_H
#define GFOLD_SDM_MODEL_OPTIONS_H

#include "sdm/families/family.h"

// Samples for each site in a step of either sampler, and in a score.
size_t gfold_sdm_prior_samples(const gfold_sdm_options *options);
size_t gfold_sdm_posterior_samples(const gfold_sdm_options *options, size_t species);
size_t gfold_sdm_score_samples(const gfold_sdm_options *options, size_t species);

// Whether training starts with the prior sampler, and whether it may use the other.
bool gfold_sdm_uses_prior(const gfold_sdm_options *options);
bool gfold_sdm_uses_posterior(const gfold_sdm_options *options);

double gfold_sdm_usual_learning_rate(const gfold_sdm_options *options);

static inline bool gfold_sdm_learns_priors(const gfold_sdm_options *options) {
    return options->shrinkage == GFOLD_AUTO;
}

static inline bool gfold_sdm_penalises_weights(const gfold_sdm_options *options) {
    return options->env.l1 + options->env.l2 + options->space.l1 + options->space.l2 + options->weight_decay >
           0;
}

#endif
