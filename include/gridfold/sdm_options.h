// What a joint species distribution model is and how it is trained (docs/explanation/sdm-model.md).
#ifndef GRIDFOLD_SDM_OPTIONS_H
#define GRIDFOLD_SDM_OPTIONS_H

#include <gridfold/options.h>

GFOLD_BEGIN_DECLS

// The probit link is the logistic function of this multiple of eta.
#define GFOLD_SDM_PROBIT_SCALE 1.70169

#define GFOLD_SDM_MAX_FACTORS 512
#define GFOLD_SDM_MAX_CLASS 20
#define GFOLD_SDM_MAX_HIDDEN_LAYERS 32
#define GFOLD_SDM_MAX_LAYER_WIDTH 4096
// For the penalties that need a species by species matrix: L1 on the covariance, and either on its inverse.
#define GFOLD_SDM_MAX_PAIRWISE_SPECIES 5000

typedef enum gfold_sdm_family {
    GFOLD_SDM_BINOMIAL = 0,
    GFOLD_SDM_POISSON = 1,
    GFOLD_SDM_NBINOM = 2,
    GFOLD_SDM_GAUSSIAN = 3,
    // A hurdle has a binomial model of where a species is, and another of its amounts there.
    GFOLD_SDM_HURDLE_BETA = 4,
    GFOLD_SDM_HURDLE_GAMMA = 5,
    GFOLD_SDM_ORDINAL = 6,
    GFOLD_SDM_ZINB = 7,
    GFOLD_SDM_BINOMIAL_TRIALS = 8, // these two need the survey's trials
    GFOLD_SDM_BETA_BINOMIAL = 9,
    GFOLD_SDM_BETA = 10,
    GFOLD_SDM_GAMMA = 11
} gfold_sdm_family;

// Of presences, successes and classes; the other families ignore it.
typedef enum gfold_sdm_link {
    GFOLD_SDM_PROBIT = 0,
    GFOLD_SDM_LOGIT = 1
} gfold_sdm_link;

typedef enum gfold_sdm_activation {
    GFOLD_SDM_SELU = 0,
    GFOLD_SDM_RELU = 1,
    GFOLD_SDM_LEAKY_RELU = 2,
    GFOLD_SDM_TANH = 3,
    GFOLD_SDM_SIGMOID = 4
} gfold_sdm_activation;

// Where training draws the latent factors.
typedef enum gfold_sdm_sampler {
    GFOLD_SDM_SAMPLER_AUTO = 0, // the prior first, then the posterior if few prior samples carry weight
    GFOLD_SDM_SAMPLER_PRIOR = 1,
    GFOLD_SDM_SAMPLER_POSTERIOR = 2
} gfold_sdm_sampler;

typedef enum gfold_sdm_optimizer {
    GFOLD_SDM_SGD = 0,
    GFOLD_SDM_RMSPROP = 1,
    GFOLD_SDM_ADAM = 2,
    GFOLD_SDM_ADAMAX = 3
} gfold_sdm_optimizer;

typedef enum gfold_sdm_schedule {
    GFOLD_SDM_PLATEAU = 0, // halve the learning rate when the loss stops falling
    GFOLD_SDM_CONSTANT = 1
} gfold_sdm_schedule;

// What the association penalties act on.
typedef enum gfold_sdm_assoc_target {
    GFOLD_SDM_OFF_DIAGONAL = 0,         // of L L'
    GFOLD_SDM_COVARIANCE = 1,           // all of L L'
    GFOLD_SDM_INVERSE_OFF_DIAGONAL = 2, // of (L L' + I)^-1
    GFOLD_SDM_INVERSE = 3,              // all of it
    GFOLD_SDM_LOADINGS = 4              // L itself
} gfold_sdm_assoc_target;

// The response to the environment, or to space. It never grows: later options go at the end of those below.
typedef struct gfold_sdm_term {
    char hidden[168]; // layer widths, "10-10-10"; "none" is linear
    gfold_sdm_activation activation;
    double dropout;
    double l1, l2; // on the weights of the standardised covariates
} gfold_sdm_term;

typedef struct gfold_sdm_options {
    size_t size;
    gfold_sdm_family family;
    gfold_sdm_link link;
    bool intercept; // without one, covariates are scaled but not centred
    int factors;    // or GFOLD_AUTO; 0 makes the species independent
    gfold_sdm_term env, space;
    double assoc_l1, assoc_l2;
    gfold_sdm_assoc_target assoc_target;
    // GFOLD_AUTO learns the priors from the community. A number scales fixed, weak ones, and 0 removes them.
    double shrinkage;

    gfold_sdm_sampler sampler;
    int samples; // for each site in a training step, or GFOLD_AUTO
    int epochs;  // exactly this many; GFOLD_AUTO stops at convergence or at max_epochs
    int max_epochs;
    int batch; // sites in a step, or GFOLD_AUTO
    gfold_sdm_optimizer optimizer;
    double learning_rate; // or GFOLD_AUTO
    double weight_decay;
    gfold_sdm_schedule schedule;
    int patience;     // epochs over which progress is judged, or GFOLD_AUTO
    double tolerance; // the relative fall in the loss that counts as progress

    int score_samples; // for each site in a reported likelihood or a conditional prediction
    uint64_t seed;
} gfold_sdm_options;

GFOLD_API const gfold_option_table *gfold_sdm_option_table(void);
GFOLD_API void gfold_sdm_options_init(gfold_sdm_options *options, size_t size);

// Replaces GFOLD_AUTO in factors, batch, learning rate and patience. The choices follow the whole survey, not
// a fold of it, so every fold and the final fit train the same model in the same memory.
GFOLD_API void gfold_sdm_options_choose(gfold_sdm_options *options, size_t sites, size_t species);

GFOLD_END_DECLS
#endif
