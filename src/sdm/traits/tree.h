// The posterior of the species' deviations d_j = b_j - t_j G, when their prior covariance is
// V x (signal C + (1 - signal) I) and each species' likelihood is normal.
//
// A deviation is a sum of independent steps, one along each branch from the root and one of the species' own.
// So what the species say can be passed up the tree, and their posteriors down it, as in Kalman's smoother,
// at a cost linear in their number. Without a tree every species takes only its own step.
#ifndef GFOLD_SDM_TRAITS_TREE_H
#define GFOLD_SDM_TRAITS_TREE_H

#include <gridfold/sdm_data.h>

// The two kinds of step.
enum {
    GFOLD_SDM_INHERITED,
    GFOLD_SDM_OWN,
    GFOLD_SDM_STEP_KINDS
};

// Vectors have `order` entries and matrices are that square. The species are the first nodes.
typedef struct gfold_sdm_tree {
    size_t species, nodes, order; // the nodes are without the root
    const uint32_t *parents;      // NULL without a tree
    const double *lengths;
    double *scales; // of each node's inheritance, so that a species' has a variance of 1
    uint32_t *last_child, *earlier_child; // plus 1
    double signal;
    const double *covariance, *precision; // V and its inverse

    // For each node: what the species beneath say of the value that it inherits, and at last its posterior
    // covariance.
    double *matrices;
    double *slopes, *scores, *means;
    double log_determinant; // of I + the prior's covariance times the information
    // Over the steps of each kind, by their lengths: the scores' squares, and their information.
    double *squares, *information;
    double *scratch;
} gfold_sdm_tree;

// Release it even after a failure. Set the signal and V before each pass.
gfold_status gfold_sdm_tree_create(gfold_sdm_tree *tree, const gfold_sdm_survey *survey, size_t order);
void gfold_sdm_tree_release(gfold_sdm_tree *tree);

// First: passes up each species' Hessian.
gfold_status gfold_sdm_tree_gather(gfold_sdm_tree *tree, const double *hessians);

// Then, at will: adds the information about G, whose rows lie end to end. `traits` is species x rows.
gfold_status gfold_sdm_tree_inform_effects(gfold_sdm_tree *tree, const double *traits, size_t rows,
                                           double *information);

// And: gives every node's posterior mean and score, from each species' gradient at a deviation of 0 in
// `slopes`.
void gfold_sdm_tree_solve(gfold_sdm_tree *tree);

// Adds a multiple of those scores' squares to a sum for each kind of step.
void gfold_sdm_tree_add_squares(const gfold_sdm_tree *tree, double multiple, double *sums);

// Last: gives the posterior covariances, and adds to tree->information.
void gfold_sdm_tree_spread(gfold_sdm_tree *tree);

#endif
