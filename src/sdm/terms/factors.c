// The latent term L z. The samplers of sdm/model/likelihood.h integrate it out and give its gradient, so it
// has no part in mu.
#include "sdm/priors/weights.h"
#include "sdm/terms/terms.h"
#include <math.h>

// Of the weak prior: on the scale of c eta, and in the species' units.
#define LOADING_VARIANCE 6.0

static void start(const gfold_sdm_term_descriptor *term, const gfold_sdm_layout *layout, gfold_random *random,
                  float *parameters) {
    (void)term;
    gfold_sdm_randomise(random, parameters + layout->loadings_at, layout->factors, layout->species,
                        layout->stride, sqrt(1.5 / (double)(layout->species + layout->factors)),
                        parameters + layout->units_at);
}

static void set_strengths(const gfold_sdm_term_descriptor *term, const gfold_sdm_model *model,
                          gfold_sdm_strength *strengths) {
    (void)term;
    const gfold_sdm_options *options = &model->options;
    const gfold_sdm_layout *layout = &model->layout;
    const bool direct = options->assoc_target == GFOLD_SDM_LOADINGS;
    const double variance = LOADING_VARIANCE / pow(gfold_sdm_link_scale(options), 2);
    gfold_sdm_fill_strengths(strengths, layout->loadings_at, layout->factors * layout->stride,
                             gfold_sdm_strength_of(model, direct ? options->assoc_l1 : 0,
                                                   direct ? options->assoc_l2 : 0,
                                                   gfold_sdm_fixed_multiple(options), variance));
}

const gfold_sdm_term_descriptor gfold_sdm_factor_term = {.start = start, .set_strengths = set_strengths};
