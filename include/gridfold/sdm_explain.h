// Explaining a fitted species model (docs/explanation/explaining-a-fit.md). `data` is always what it was
// fitted to.
#ifndef GRIDFOLD_SDM_EXPLAIN_H
#define GRIDFOLD_SDM_EXPLAIN_H

#include <gridfold/sdm.h>

GFOLD_BEGIN_DECLS

#define GFOLD_SDM_MAX_REPLICATES 10000

// Writes species x factors values: L, with each row divided by the species' deviation on the link scale. The
// correlation between two species is the dot product of their rows.
GFOLD_API gfold_status gfold_sdm_scaled_loadings(gfold_sdm_model *model, double *loadings);

typedef struct gfold_sdm_estimate {
    double value, error, z, p; // p is two-sided
} gfold_sdm_estimate;

// One for each of gfold_sdm_model_coefficients, with its standard error. That is NaN for a network's columns
// and for those that the data cannot tell apart.
GFOLD_API gfold_status gfold_sdm_estimates(gfold_sdm_model *model, const gfold_sdm_data *data,
                                           const gfold_observer *observer, gfold_sdm_estimate *estimates);
// The same, and their covariance: a square with a row for each estimate, which is NaN where its error is.
GFOLD_API gfold_status gfold_sdm_covariance(gfold_sdm_model *model, const gfold_sdm_data *data,
                                            const gfold_observer *observer, gfold_sdm_estimate *estimates,
                                            double *covariance);

// The variance of mu that each predictor accounts for: species x predictors values. `predictors` numbers the
// predictor of each environment column and then of each space column, rising from 0 by steps of 0 or 1; with
// NULL each column is one.
GFOLD_API gfold_status gfold_sdm_importance(gfold_sdm_model *model, const gfold_sdm_data *data,
                                            const size_t *predictors, const gfold_observer *observer,
                                            double *importance);

// Dunn and Smyth's, given one draw of each site's factors from their posterior: standard normal where the
// model is right, and NaN where a response is missing. The list and the values are as in gfold_sdm_predict.
GFOLD_API gfold_status gfold_sdm_quantile_residuals(gfold_sdm_model *model, const gfold_sdm_data *data,
                                                    uint64_t seed, const uint32_t *sites, size_t count,
                                                    float *residuals);

// The posterior means of the sites' factors, sites x factors, and the species' loadings, species x factors.
// Both are turned so that the first axis has the most of the latent term's variance, and so on; `shares` gets
// each axis's.
GFOLD_API gfold_status gfold_sdm_ordination(gfold_sdm_model *model, const gfold_sdm_data *data,
                                            const gfold_observer *observer, double *scores, double *loadings,
                                            double *shares);

// ---- Analyses that refit the model. Create one, make a problem of it on each device, run those with
// gfold_search_run, and read the result.

typedef struct gfold_sdm_refits gfold_sdm_refits;

// Scores the model itself at once; the refits leave out each subset of its parts.
GFOLD_API gfold_status gfold_sdm_anova_create(gfold_sdm_model *model, const gfold_sdm_data *data,
                                              const gfold_observer *observer, gfold_sdm_refits **refits);
// Each refit draws the sites with replacement.
GFOLD_API gfold_status gfold_sdm_bootstrap_create(gfold_sdm_model *model, const gfold_sdm_data *data,
                                                  int replicates, uint64_t seed, gfold_sdm_refits **refits);
// `data` is the same data on any context. The problem keeps it and `refits` alive.
GFOLD_API gfold_status gfold_sdm_refits_problem(gfold_sdm_refits *refits, gfold_sdm_data *data,
                                                gfold_problem **problem);
GFOLD_API void gfold_sdm_refits_destroy(gfold_sdm_refits *refits);

// The parts of a model. Their sums are sets, which index the arrays below.
enum {
    GFOLD_SDM_ENVIRONMENT = 1,
    GFOLD_SDM_ASSOCIATIONS = 2,
    GFOLD_SDM_SPACE = 4,
    GFOLD_SDM_PART_SETS = 8
};

typedef enum gfold_sdm_scope {
    GFOLD_SDM_IN_TOTAL = 0,
    GFOLD_SDM_PER_SPECIES = 1,
    GFOLD_SDM_PER_SITE = 2
} gfold_sdm_scope;

typedef struct gfold_sdm_anova {
    size_t size;
    double log_likelihood[GFOLD_SDM_PART_SETS]; // of the fit with just those parts; [0] is the null model
    double gain[GFOLD_SDM_PART_SETS]; // over the null, shared by just those parts; they add up to all of it
    double share[3]; // of environment, associations and space, with each shared gain split equally
    double mcfadden, nagelkerke;
    double error[GFOLD_SDM_PART_SETS]; // the Monte-Carlo error of each log-likelihood in total; else NaN
} gfold_sdm_anova;

// `index` is the species or the site.
GFOLD_API gfold_status gfold_sdm_anova_get(const gfold_sdm_refits *refits, gfold_sdm_scope scope,
                                           size_t index, gfold_sdm_anova *anova, size_t size);

// The percentile interval of two species' correlation, at a level such as 0.95.
GFOLD_API gfold_status gfold_sdm_bootstrap_interval(const gfold_sdm_refits *refits, size_t species,
                                                    size_t other, double level, double *low, double *high);

GFOLD_END_DECLS
#endif
