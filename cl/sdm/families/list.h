// The response families. The host's table, the choices of the option, the kernels' dispatch and the tests all
// follow from these lists. Each calls X(name, context) for its families.
#ifndef GFOLD_CL_SDM_FAMILIES_LIST_H
#define GFOLD_CL_SDM_FAMILIES_LIST_H

// In the order of gfold_sdm_family, whose values never change: a new one goes last.
#define GFOLD_SDM_FAMILIES(X, context)                                                                       \
    X(binomial, context) X(poisson, context) X(nbinom, context) X(gaussian, context)

// A family on one of the lists below has more functions, which cl/sdm/family.cl describes.

// Each species has a dispersion, which is trained as its logarithm.
#define GFOLD_SDM_DISPERSED(X, context) X(nbinom, context) X(gaussian, context)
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
#endif

#endif
