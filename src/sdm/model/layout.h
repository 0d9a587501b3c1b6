// Where a model's parameters and activations lie.
//
// The parameters are one array: the hidden layers, then rows of `stride` species.
//
//     each hidden layer   (1 + inputs) x padded width: the biases, then the weights
//     shapes              `shape_rows` rows, in a family that has them
//     log dispersions     1 row
//     L transposed        `factors` rows
//     the output layer    `features` rows: intercepts, then weights of the environment and of space
//     ones                1 row, the offset's weights; from here on nothing is trained
//     units               1 row: the scale of a Gaussian species' responses, else 1
//
// The activations have a column for each site. Their first rows are the features and the offset, so that one
// product gives mu; then come the inputs of each hidden layer, each after a row of ones.
#ifndef GFOLD_SDM_MODEL_LAYOUT_H
#define GFOLD_SDM_MODEL_LAYOUT_H

#include "sdm/families/family.h"
#include <gridfold/sdm_data.h>

enum {
    GFOLD_SDM_ENV_NETWORK = 0,
    GFOLD_SDM_SPACE_NETWORK = 1,
    GFOLD_SDM_NETWORKS = 2,
    GFOLD_SDM_MOST_SHARED = 128, // coefficients of a species, for a shared prior
    GFOLD_SDM_MOST_TRAIT_EFFECTS = 1024,
    GFOLD_SDM_MOST_POOLS = GFOLD_SDM_MAX_GROUPINGS + GFOLD_SDM_MOST_SHAPE_ROWS + 1
};

// Level 0 is the covariates and level `depth` the term's features; a linear term has depth 0.
typedef struct gfold_sdm_network {
    size_t depth;
    size_t first_column; // among the covariates
    size_t first_input;
    size_t widths[GFOLD_SDM_MAX_HIDDEN_LAYERS + 1]; // of each level
    size_t rows[GFOLD_SDM_MAX_HIDDEN_LAYERS + 1];   // where each level starts in the activations
    size_t
        layers_at[GFOLD_SDM_MAX_HIDDEN_LAYERS]; // where the layer after each level starts in the parameters
} gfold_sdm_network;

typedef struct gfold_sdm_layout {
    size_t species, stride, factors, features;
    size_t columns; // of the environment and of space
    gfold_sdm_network networks[GFOLD_SDM_NETWORKS];
    size_t activation_rows;
    size_t inputs;                  // rows of the activations that come straight from the data
    size_t shape_rows, shape_pools; // the second are those and any dispersion, if the marginal fit pools them
    int lowest_class;
    size_t shapes_at, dispersions_at, loadings_at, output_at, trained, units_at, total;
    // The species' coefficients have one learned prior, and the output layer acts on whitened covariates.
    // Saved models depend on when this holds, so the rule can change only with their format.
    bool shares_prior;
    gfold_sdm_group_sizes groups;
    size_t trait_columns;
    bool has_tree;
    // The marginal fit learns more than coefficients and one prior, and the joint model can only follow it.
    bool hierarchical;
} gfold_sdm_layout;

// What a layout takes from a survey, or from a saved model's arrays.
typedef struct gfold_sdm_dimensions {
    size_t species, env_columns, space_columns, trait_columns, shape_rows;
    int lowest_class;
    gfold_sdm_group_sizes groups; // without the features
    bool has_tree;
} gfold_sdm_dimensions;

// `options` has no automatic factors. Refuses hidden layers that cannot be read, and a model that is too
// large.
gfold_status gfold_sdm_layout_init(gfold_sdm_layout *layout, const gfold_sdm_options *options,
                                   const gfold_sdm_dimensions *dimensions);

// The numbers that the species pool (src/sdm/priors/pool.h).
static inline size_t gfold_sdm_pool_count(const gfold_sdm_layout *layout) {
    return layout->groups.groupings + layout->shape_pools;
}

// Whether the prior on the coefficients differs from species to species.
static inline bool gfold_sdm_relates_species(const gfold_sdm_layout *layout) {
    return layout->trait_columns > 0 || layout->has_tree;
}

static inline const gfold_sdm_term *gfold_sdm_term_of(const gfold_sdm_options *options, int network) {
    return network == GFOLD_SDM_ENV_NETWORK ? &options->env : &options->space;
}

// The padded width of the layer after a level.
size_t gfold_sdm_layer_stride(const gfold_sdm_network *network, size_t level);

// Where a network's rows of the output layer start in the parameters.
static inline size_t gfold_sdm_output_of(const gfold_sdm_layout *layout, int index) {
    const gfold_sdm_network *network = &layout->networks[index];
    return layout->output_at + network->rows[network->depth] * layout->stride;
}

// The coefficients follow from the marginal fit and the loadings (src/sdm/priors/tie.h), and are not trained.
// Where only the factors give overdispersion they are trained: large counts settle them far more closely than
// any marginal fit can.
static inline bool gfold_sdm_is_tied(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    return layout->shares_prior && layout->factors > 0 &&
           (layout->hierarchical || gfold_sdm_family_of(options)->overdispersed == NULL);
}

static inline bool gfold_sdm_has_layers(const gfold_sdm_layout *layout) {
    size_t depth = 0;
    for (int network = 0; network < GFOLD_SDM_NETWORKS; network++) {
        depth += layout->networks[network].depth;
    }
    return depth > 0;
}

#endif
