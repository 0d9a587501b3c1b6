// Simulated communities, whose true coefficients and associations are known. No device is needed.
#ifndef GRIDFOLD_SDM_COMMUNITY_H
#define GRIDFOLD_SDM_COMMUNITY_H

#include <gridfold/sdm_options.h>

GFOLD_BEGIN_DECLS

typedef struct gfold_community_options {
    size_t size;
    int sites, species, covariates, factors;
    gfold_sdm_family family;
    gfold_sdm_link link;
    double slope_variance, loading_variance; // of the normal distributions that they are drawn from
    double space_variance;                   // of each species' linear trend across the map
    double dispersion;                       // nbinom's size, or the Gaussian's deviation
    uint64_t seed;
} gfold_community_options;

GFOLD_API const gfold_option_table *gfold_community_option_table(void);
GFOLD_API void gfold_community_options_init(gfold_community_options *options, size_t size);

// Made by the library, which may add fields at the end. Matrices are row-major.
typedef struct gfold_community {
    const gfold_community_options *options;
    double *env;          // sites x covariates, standard normal
    double *coordinates;  // sites x 2, uniform between -1 and 1
    double *coefficients; // species x (1 + covariates + 2): the intercept, the slopes, the trends in x and y
    double *loadings;     // species x factors
} gfold_community;

GFOLD_API gfold_status gfold_community_create(const gfold_community_options *options,
                                              gfold_community **community);
GFOLD_API void gfold_community_destroy(gfold_community *community);

// Writes count x species responses, from site `first` on. A site's are the same however they are asked for.
GFOLD_API gfold_status gfold_community_responses(const gfold_community *community, size_t first, size_t count,
                                                 float *responses);

GFOLD_END_DECLS
#endif
