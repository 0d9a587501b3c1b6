// A response family on the host. Each has one descriptor in this folder, its kernel code in cl/sdm/families/,
// and its place in cl/sdm/families/list.h. Nothing else may ask which family it has, only what it is like.
#ifndef GFOLD_SDM_FAMILIES_FAMILY_H
#define GFOLD_SDM_FAMILIES_FAMILY_H

#include "cl/sdm/families/list.h"
#include "cl/sdm/shared.h"
#include "core/random.h"
#include "sdm/families/null_fit.h"
#include <gridfold/sdm_family.h>

// Here eta, intercepts and offsets are on the scale of the inverse link's argument: the model's own, times
// gfold_sdm_link_scale.
typedef struct gfold_sdm_family_descriptor {
    gfold_sdm_family_info info;
    const char *array_refusal; // info.refusal for a caller's own array, to follow "..., but"
    gfold_sdm_inverse_link inverse_link;
    float log_dispersion_bound; // for a species that shows no variation beyond its mean's
    double sgd_learning_rate;   // SGD alone feels the curvature, which for counts is as large as their means
    // Where only the factors give overdispersion: the family whose dispersion stands for them in a fit that
    // has none. Otherwise NULL.
    const struct gfold_sdm_family_descriptor *overdispersed;

    // The intercept that gives a species' mean over so many responses. It must be finite.
    double (*start_intercept)(double count, double mean);
    // What one response says about the model's eta at that intercept, in the species' units.
    double (*information)(double intercept, double link_scale);
    // What the family adds to a species' variance in the model's eta, when associations become correlations.
    double (*residual_variance)(gfold_sdm_link link, double dispersion);
    // The null model: an intercept and any dispersion, by themselves.
    gfold_sdm_null_fit (*fit_null)(gfold_sdm_null_sample seen);
    // -log p(y | eta).
    double (*loss)(double y, double eta, double dispersion);
    double (*draw)(gfold_random *random, double eta, double dispersion);
} gfold_sdm_family_descriptor;

#define GFOLD_SDM_DECLARE_FAMILY(name, unused)                                                               \
    extern const gfold_sdm_family_descriptor gfold_sdm_family_##name;
GFOLD_SDM_FAMILIES(GFOLD_SDM_DECLARE_FAMILY, )

// The choices of an option: the names, with bars between them.
#define GFOLD_SDM_FAMILY_CHOICE(name, unused) "|" #name
#define GFOLD_SDM_FAMILY_CHOICES (&(GFOLD_SDM_FAMILIES(GFOLD_SDM_FAMILY_CHOICE, ))[1])

// The family must exist, as it does in options that have been adopted.
const gfold_sdm_family_descriptor *gfold_sdm_family_get(gfold_sdm_family family);

static inline const gfold_sdm_family_descriptor *gfold_sdm_family_of(const gfold_sdm_options *options) {
    return gfold_sdm_family_get(options->family);
}

static inline bool gfold_sdm_family_accepts(const gfold_sdm_family_info *family, double response) {
    return response >= family->least && response <= family->most &&
           (!family->discrete || response == floor(response));
}

// The family in which a model's species are fitted one by one, with its factors left out.
const gfold_sdm_family_descriptor *gfold_sdm_marginal_family(const gfold_sdm_options *options);

// The factor between the model's eta and the argument of the family's inverse link.
double gfold_sdm_link_scale(const gfold_sdm_options *options);

// The model's intercept that gives a species' mean response over so many sites, at the usual offset.
double gfold_sdm_null_intercept(const gfold_sdm_options *options, double count, double mean);

// One response, given the model's eta.
double gfold_sdm_draw(gfold_random *random, gfold_sdm_family family, gfold_sdm_link link, double eta,
                      double dispersion);

#endif
