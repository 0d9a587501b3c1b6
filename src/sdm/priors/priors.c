#include "sdm/priors/priors.h"

#include "core/memory.h"
#include "sdm/training/start.h"

// The tie goes last, since it carries the others' gradients over to the loadings.
static const gfold_sdm_prior_descriptor *const PRIORS[] = {
    &gfold_sdm_pruning_prior, &gfold_sdm_weight_prior,      &gfold_sdm_association_prior,
    &gfold_sdm_mean_prior,    &gfold_sdm_coefficient_prior, &gfold_sdm_loading_prior,
    &gfold_sdm_tie_prior};
_Static_assert(GFOLD_COUNT_OF(PRIORS) <= GFOLD_SDM_MOST_PRIORS, "raise GFOLD_SDM_MOST_PRIORS");

gfold_sdm_priors gfold_sdm_priors_of(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    gfold_sdm_priors priors = {0};
    for (size_t index = 0; index < GFOLD_COUNT_OF(PRIORS); index++) {
        if (PRIORS[index]->applies(options, layout)) {
            priors.descriptors[priors.count++] = PRIORS[index];
        }
    }
    return priors;
}

gfold_status gfold_sdm_priors_check(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    const gfold_sdm_priors priors = gfold_sdm_priors_of(options, layout);
    GFOLD_SDM_FOR_PRIORS(index, priors, check) {
        GFOLD_CHECK(priors.descriptors[index]->check(options, layout));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_priors_create(gfold_sdm_priors *priors, gfold_sdm_workspace *work,
                                     const uint32_t *sites) {
    *priors = gfold_sdm_priors_of(&work->model->options, &work->model->layout);
    bool summarised = false;
    for (size_t index = 0; index < priors->count; index++) {
        const gfold_sdm_prior_descriptor *prior = priors->descriptors[index];
        if (prior->needs_summaries && !summarised) {
            GFOLD_CHECK(gfold_sdm_summarise(work, sites, work->model->sites));
            summarised = true;
        }
        if (prior->create != NULL) {
            unsigned char *state = NULL;
            GFOLD_CHECK(GFOLD_NEW(state, prior->state_size));
            priors->states[index] = state;
            GFOLD_CHECK(prior->create(state, work, sites));
        }
    }
    return GFOLD_OK;
}

void gfold_sdm_priors_release(gfold_sdm_priors *priors) {
    for (size_t index = 0; index < priors->count; index++) {
        if (priors->states[index] != NULL && priors->descriptors[index]->release != NULL) {
            priors->descriptors[index]->release(priors->states[index]);
        }
        free(priors->states[index]);
    }
    *priors = (gfold_sdm_priors){0};
}
