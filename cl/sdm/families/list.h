// The response families. The host's table, the kernels' dispatch and the tests all follow from these lists.
// Each calls X(name, context) for its families.
#ifndef GFOLD_CL_SDM_FAMILIES_LIST_H
#define GFOLD_CL_SDM_FAMILIES_LIST_H

// In the order of gfold_sdm_family, whose values never change: a new one goes last.
#define GFOLD_SDM_FAMILIES(X, context)                                                                       \
    GFOLD_SDM_COMMON(X, context)                                                                             \
    X(hurdle_beta, context) X(hurdle_gamma, context) GFOLD_SDM_FURTHER(X, context)
// The same, as the option spells them.
#define GFOLD_SDM_FAMILY_CHOICES                                                                             \
    "binomial|poisson|nbinom|gaussian|hurdle-beta|hurdle-gamma|ordinal|zinb|binomial-trials|beta-binomial|"  \
    "beta|gamma"

// The kernels are built for one of these two lists, so that the common families do not wait for the others to
// compile. A hurdle is on neither, since each of its two parts is a model of another family.
#define GFOLD_SDM_COMMON(X, context)                                                                         \
    X(binomial, context) X(poisson, context) X(nbinom, context) X(gaussian, context)
#define GFOLD_SDM_FURTHER(X, context)                                                                        \
    X(ordinal, context)                                                                                      \
    X(zinb, context) X(binomial_trials, context) X(beta_binomial, context) X(beta, context) X(gamma, context)

// This one of the common families has a program to itself, sdm/presence_kernels.cl.
#define GFOLD_SDM_APART(X, context) X(binomial, context)

// A family on one of the lists below has more functions, which cl/sdm/family.cl describes.

// Each species has a dispersion, which is trained as its logarithm. The marginal fit learns a prior for those
// of the POOLED families, and for their shapes.
#define GFOLD_SDM_DISPERSED(X, context) GFOLD_SDM_UNPOOLED(X, context) GFOLD_SDM_POOLED(X, context)
#define GFOLD_SDM_UNPOOLED(X, context) X(nbinom, context) X(gaussian, context)
#define GFOLD_SDM_POOLED(X, context)                                                                         \
    GFOLD_SDM_SHAPED(X, context) X(beta_binomial, context) X(beta, context) X(gamma, context)
// Each species has further parameters, its shapes, which only the marginal fit learns.
#define GFOLD_SDM_SHAPED(X, context) X(ordinal, context) X(zinb, context)
// The shapes are the logs of the gaps between thresholds. The dispersion stays 1, and stands for their scale.
#define GFOLD_SDM_CLASSED(X, context) X(ordinal, context)
// The likelihood has the form that cl/sdm/prior.cl needs. The others train with the posterior sampler alone.
#define GFOLD_SDM_PRIOR_SAMPLED(X, context) X(binomial, context) X(poisson, context) X(nbinom, context)
// A site's posterior is normal, so its integrals are exact.
#define GFOLD_SDM_CONJUGATE(X, context) X(gaussian, context)
// The posterior sampler has a quicker way for a whole tile of samples.
#define GFOLD_SDM_TILED(X, context) X(binomial, context)

#define GFOLD_SDM_FAMILY_ENUMERATOR(name, unused) GFOLD_SDM_FAMILY_##name,
enum {
    GFOLD_SDM_FAMILIES(GFOLD_SDM_FAMILY_ENUMERATOR, ) GFOLD_SDM_FAMILY_COUNT
};

// Whether a family is on a list.
#define GFOLD_SDM_FAMILY_IS(list, family) (GFOLD_SDM_##list(GFOLD_SDM_FAMILY_MATCHES, family) false)
#define GFOLD_SDM_FAMILY_MATCHES(name, family) (int)(family) == GFOLD_SDM_FAMILY_##name ||

#ifdef __OPENCL_VERSION__
#include "sdm/families/binomial.cl"
#include "sdm/families/gaussian.cl"
#include "sdm/families/nbinom.cl"
#include "sdm/families/poisson.cl"

#ifdef FURTHER_FAMILIES
#define GFOLD_SDM_BUILT GFOLD_SDM_FURTHER
#define GFOLD_SDM_BUILT_DISPERSED GFOLD_SDM_POOLED
#include "sdm/families/beta.cl"
#include "sdm/families/beta_binomial.cl"
#include "sdm/families/gamma.cl"
#include "sdm/families/ordinal.cl"
#include "sdm/families/zinb.cl"
#else
#define GFOLD_SDM_BUILT GFOLD_SDM_COMMON
#define GFOLD_SDM_BUILT_DISPERSED GFOLD_SDM_UNPOOLED
#endif
#endif

#endif
