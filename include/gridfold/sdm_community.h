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
    double dispersion;                       // of a family that has one
    uint64_t seed;
    int trials;                 // at each site, for a family that has them
    int groups;                 // of one random effect, which the sites join in turn; 0 for none
    double group_variance;      // of its effects
    int traits;                 // standard normal
    double trait_variance;      // of each trait's effects on the intercept and the slopes
    bool phylogeny;             // a tree of pure births relates the species
    double phylogenetic_signal; // of what the traits leave of those coefficients
} gfold_community_options;

GFOLD_API const gfold_option_table *gfold_community_option_table(void);
GFOLD_API void gfold_community_options_init(gfold_community_options *options, size_t size);

// Made by the library, which may add fields at the end. Matrices are row-major.
typedef struct gfold_community {
    const gfold_community_options *options;
    double *env;           // sites x covariates, standard normal
    double *coordinates;   // sites x 2, uniform between -1 and 1
    double *coefficients;  // species x (1 + covariates + 2): the intercept, the slopes, the trends in x and y
    double *loadings;      // species x factors
    double *group_effects; // groups x species
    double *traits;        // species x traits
    double *trait_effects; // traits x (1 + covariates)
    // As in gfold_sdm_survey; a tree has 2 x species - 1 nodes.
    uint32_t *tree_parents;
    double *tree_lengths;
} gfold_community;

GFOLD_API gfold_status gfold_community_create(const gfold_community_options *options,
                                              gfold_community **community);
GFOLD_API void gfold_community_destroy(gfold_community *community);

// Writes count x species responses, from site `first` on. A site's are the same however they are asked for.
// There are five classes, whose thresholds are 1 apart on the logit scale, and zinb has a fifth of extra
// zeros. A hurdle's amounts follow the same mu as its presences.
GFOLD_API gfold_status gfold_community_responses(const gfold_community *community, size_t first, size_t count,
                                                 float *responses);

GFOLD_END_DECLS
#endif
