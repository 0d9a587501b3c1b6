// The constants and layouts that the species kernels and the host share.
#ifndef GFOLD_CL_SDM_SHARED_H
#define GFOLD_CL_SDM_SHARED_H

#include "cl/compute/shared.h"

// Rows of species, samples and sites are padded to a multiple of this: a cache line, and the widest vector.
#define GFOLD_SDM_PADDING 16
// Sites that share each load of the prior sampler's tables, in the CPU form.
#define GFOLD_SDM_CPU_SITE_TILE 4U
// Samples that share each load of L in the posterior sampler. Their number is a multiple of this, or 1
// without factors.
#define GFOLD_SDM_SAMPLE_TILE 8U
// The vectors that come before a site's matrix in the posterior sampler's algebra.
#define GFOLD_SDM_ALGEBRA_VECTORS 4
// The inputs of the intercept and the offset, which those of the covariates follow.
#define GFOLD_SDM_LEADING_INPUTS 2
// Of the prior sampler's slopes: an odd number of cache lines, so that the rows do not compete for one set.
#define GFOLD_SDM_SLOPE_STRIDE(stride) ((stride) | GFOLD_SDM_PADDING)

// A cover of exactly 1 is taken to be any above this.
#define GFOLD_SDM_FULL_COVER 0.995f

// Kernels cannot read the public headers. src/sdm/model/workspace.c asserts that these agree with them.
enum {
    GFOLD_SDM_CL_SELU,
    GFOLD_SDM_CL_RELU,
    GFOLD_SDM_CL_LEAKY_RELU,
    GFOLD_SDM_CL_TANH,
    GFOLD_SDM_CL_SIGMOID
};
#define GFOLD_SDM_CL_MISSING_BYTE 255

// How a family's mean follows from eta. That settles what an offset does to a response, and what the latent
// term does to the marginal coefficients.
typedef enum gfold_sdm_inverse_link {
    GFOLD_SDM_LOGISTIC, // of the link's scale times eta
    GFOLD_SDM_EXPONENTIAL,
    GFOLD_SDM_IDENTITY // each species then has its own unit, and its intercept has no prior
} gfold_sdm_inverse_link;

// A run of sites, with the shape of the model.
typedef struct gfold_sdm_chunk {
    gfold_u64 key;
    gfold_u64 trials_at; // in bytes, after the responses
    int family, byte_responses;
    float link_scale;
    float site_weight; // of a site in the step's loss
    gfold_u32 species, stride, factors, samples, sample_stride;
    gfold_u32 first, sites; // the run of the listed sites
    gfold_u32 serial;       // tells its random numbers from those of other chunks
    gfold_u32 dispersions_at, loadings_at, units_at;
    int inverse_link, has_trials;
    gfold_u32 shapes_at, shape_rows;
    float lowest_class;
} gfold_sdm_chunk;

// A row of the activations that comes from a column of the data: (x - centre) scale + shift.
typedef struct gfold_sdm_input {
    float centre_high, centre_low, scale, shift;
    gfold_u32 column, row;
} gfold_sdm_input;

// What acts on each w in a block of GFOLD_SDM_PADDING parameters: l1 |w| + l2 w^2 + precision (w / unit)^2 /
// 2, with |w| held within the bound.
typedef struct gfold_sdm_strength {
    float l1, l2, precision, bound;
} gfold_sdm_strength;

// The planes that sdm_posterior_moments writes.
enum {
    GFOLD_SDM_MEAN_FIT,
    GFOLD_SDM_MEAN_SLOPE,
    GFOLD_SDM_MEAN_CURVATURE,
    GFOLD_SDM_MEAN_RESPONSE,
    GFOLD_SDM_MOMENT_PLANES
};

// The rows that sdm_summarise writes.
enum {
    GFOLD_SDM_SUMMARY_COUNT,
    GFOLD_SDM_SUMMARY_MEAN,
    GFOLD_SDM_SUMMARY_SQUARES,
    GFOLD_SDM_SUMMARY_ROWS
};

// The rows that sdm_expect_cells writes for each site.
enum {
    GFOLD_SDM_EXPECTED_FIT,
    GFOLD_SDM_EXPECTED_DISPERSION_SLOPE,
    GFOLD_SDM_EXPECTED_SQUARED_SLOPE, // or a shape's slope, in a SHAPED family

    GFOLD_SDM_EXPECTED_ROWS
};

// The rows that a kernel writes for a number that the species pool (src/sdm/priors/pool.h).
enum {
    GFOLD_SDM_POOL_DEVIATION, // from the community's mean, after a whole step
    GFOLD_SDM_POOL_SQUARE,
    GFOLD_SDM_POOL_RELIABILITY, // the share of the prior's variance that the species' data removes
    GFOLD_SDM_POOL_GAIN,
    GFOLD_SDM_POOL_ROWS
};

// The size of a model's random effects (cl/sdm/groups.cl).
typedef struct gfold_sdm_group_sizes {
    gfold_u32 groupings, groups, pairs, features;
} gfold_sdm_group_sizes;

// Where the parts of the groups' index start, and its length. The first part has each grouping's first group.
#define GFOLD_SDM_INDEX_COUNTS(sizes) ((size_t)(sizes).groupings)
#define GFOLD_SDM_INDEX_GROUPINGS(sizes) (GFOLD_SDM_INDEX_COUNTS(sizes) + (sizes).groupings)
#define GFOLD_SDM_INDEX_SITES(sizes) (GFOLD_SDM_INDEX_GROUPINGS(sizes) + (sizes).groups)
#define GFOLD_SDM_INDEX_STARTS(sizes) (GFOLD_SDM_INDEX_SITES(sizes) + (sizes).groups)
#define GFOLD_SDM_INDEX_OTHERS(sizes) (GFOLD_SDM_INDEX_STARTS(sizes) + (sizes).groups + 1)
#define GFOLD_SDM_INDEX_LENGTH(sizes) (GFOLD_SDM_INDEX_OTHERS(sizes) + (sizes).pairs)

// The entries of a species' sparse matrix.
#define GFOLD_SDM_GROUP_ENTRIES(sizes) ((sizes).pairs + (size_t)(sizes).groups * (1 + (sizes).features))

// The rows of a model's random effects. The first are the groupings' standard deviations.
#define GFOLD_SDM_GROUP_COST(sizes) ((size_t)(sizes).groupings)
#define GFOLD_SDM_GROUP_EFFECTS(sizes) (GFOLD_SDM_GROUP_COST(sizes) + 1)
#define GFOLD_SDM_GROUP_COVARIANCES(sizes) (GFOLD_SDM_GROUP_EFFECTS(sizes) + (sizes).groups)
#define GFOLD_SDM_GROUP_ROWS(sizes) (GFOLD_SDM_GROUP_COVARIANCES(sizes) + GFOLD_SDM_GROUP_ENTRIES(sizes))

// The rows in which kernels leave each species' part of the penalties.
enum {
    GFOLD_SDM_PENALTY_OF_PARAMETERS,
    GFOLD_SDM_PENALTY_OVER_SITES, // a sum, of which the loss takes the mean
    GFOLD_SDM_PENALTY_ROWS
};

// The rows of a tie (cl/sdm/tie.cl). The marginal coefficients follow, then their departures, and then
// any marginal gaps between thresholds.
enum {
    GFOLD_SDM_TIE_VARIANCE, // of the marginal linear predictor
    GFOLD_SDM_TIE_PREVALENCE,
    GFOLD_SDM_TIE_SENSITIVITY,
    GFOLD_SDM_TIE_SCALE,
    GFOLD_SDM_TIE_INTERCEPT,
    GFOLD_SDM_TIE_COVARIANCES_SCALE, // the s that the covariances have been brought to
    GFOLD_SDM_TIE_INTERCEPT_SLOPE,   // the derivatives in u
    GFOLD_SDM_TIE_SCALE_SLOPE,
    GFOLD_SDM_TIE_GROUP_SLOPE, // the loss's derivative in the scale, through the groups' effects
    GFOLD_SDM_TIE_ROWS
};

#endif
