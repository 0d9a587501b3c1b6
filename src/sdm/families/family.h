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
    double first_shape;         // where a shape's row starts, and is weakly drawn
    float log_dispersion_bound; // for a species that shows no variation beyond its mean's
    double sgd_learning_rate;   // SGD alone feels the curvature, which for counts is as large as their means
    // Where only the factors give overdispersion: the family whose dispersion stands for them in a fit that
    // has none. Otherwise NULL.
    const struct gfold_sdm_family_descriptor *overdispersed;
    // Where the marginal fit cannot stand in well for strong factors: what that does to the intervals.
    const char *caveat_with_factors;
    // Of a hurdle: the family of its presences. It needs no more than this and its info.
    const struct gfold_sdm_family_descriptor *presences;

    // The intercept that gives a species' mean over so many responses. It must be finite.
    double (*start_intercept)(double count, double mean);
    // What one response says about the model's eta at that intercept, in the species' units.
    double (*information)(double intercept, double link_scale);
    // What the family adds to a species' variance in the model's eta, when associations become correlations.
    double (*residual_variance)(gfold_sdm_link link, double dispersion);
    // The null model: an intercept and any dispersion, by themselves. NULL leaves it to
    // gfold_sdm_search_null.
    gfold_sdm_null_fit (*fit_null)(gfold_sdm_null_sample seen);
    // -log p(y | eta), and the probability of y or less.
    double (*loss)(double y, double eta, const gfold_sdm_shape *shape);
    double (*cumulative)(double y, double eta, const gfold_sdm_shape *shape);
    double (*draw)(gfold_random *random, double eta, const gfold_sdm_shape *shape);
} gfold_sdm_family_descriptor;

#define GFOLD_SDM_DECLARE_FAMILY(name, unused)                                                               \
    extern const gfold_sdm_family_descriptor gfold_sdm_family_##name;
GFOLD_SDM_FAMILIES(GFOLD_SDM_DECLARE_FAMILY, )

// The family must exist, as it does in options that have been adopted.
const gfold_sdm_family_descriptor *gfold_sdm_family_get(gfold_sdm_family family);

// The family that the model's own parameters follow: for a hurdle, that of its presences.
const gfold_sdm_family_descriptor *gfold_sdm_family_of(const gfold_sdm_options *options);

// What the offset is multiplied by. A hurdle's acts on its amounts alone, so that the mean follows the
// effort.
static inline double gfold_sdm_offset_weight(const gfold_sdm_options *options) {
    return gfold_sdm_family_get(options->family)->presences == NULL;
}

// The options of a hurdle's second part. False for any other family.
bool gfold_sdm_amount_options(const gfold_sdm_options *options, gfold_sdm_options *of_amounts);

// The rows of shapes that a family has for responses in this range.
size_t gfold_sdm_shape_rows(const gfold_sdm_family_descriptor *family, double least, double most);

// Whether the family's dispersion is a parameter of each species.
static inline bool gfold_sdm_has_dispersions(const gfold_sdm_family_descriptor *family) {
    return family->info.dispersion != NULL;
}

// One of a family's parameters, as training holds it: a row of its shapes, or after those its log dispersion.
void gfold_sdm_shift_shape(gfold_sdm_shape *shape, size_t parameter, double change);

// The null model of any family, by Newton's method on finite differences. It reorders the responses, and
// starts from the shape that it is given.
gfold_sdm_null_fit gfold_sdm_search_null(const gfold_sdm_family_descriptor *family,
                                         gfold_sdm_null_sample seen, const gfold_sdm_shape *start);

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

// One response, given the model's eta. A hurdle's is its presence.
double gfold_sdm_draw(gfold_random *random, gfold_sdm_family family, gfold_sdm_link link, double eta,
                      const gfold_sdm_shape *shape);

#endif
