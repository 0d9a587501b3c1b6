// Joint species distribution models: fitting, reading, scoring and predicting
// (docs/explanation/sdm-model.md).
//
//     eta_ij = mu_ij + (L z_i)_j      z_i ~ N(0, I)
//     mu_i = intercepts + f_env(x_i) + f_space(s_i) + offset_i
//
// Matrices are row-major. A model and a dataset in one call must be on one context.
#ifndef GRIDFOLD_SDM_H
#define GRIDFOLD_SDM_H

#include <gridfold/problem.h>
#include <gridfold/sdm_data.h>
#include <gridfold/sdm_family.h>
#include <gridfold/sdm_options.h>

GFOLD_BEGIN_DECLS

typedef struct gfold_sdm_model gfold_sdm_model;

// Fits a new model to the training sites of one of the dataset's folds, or to all sites with GFOLD_NO_FOLD.
GFOLD_API gfold_status gfold_sdm_fit(gfold_sdm_data *data, int fold, const gfold_sdm_options *options,
                                     const gfold_observer *observer, gfold_sdm_model **model);

// Trains on from where the model is, for exactly `epochs` more, or with GFOLD_AUTO until it converges.
// A call that is cancelled within an epoch keeps the steps taken, and the next one starts that epoch again.
GFOLD_API gfold_status gfold_sdm_train(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                       int epochs, const gfold_observer *observer);

// Moves the model, with its optimizer's state, to another context. On failure it stays where it was.
GFOLD_API gfold_status gfold_sdm_model_move(gfold_sdm_model *model, gfold_context *context);

// The context that it is on; borrowed.
GFOLD_API gfold_context *gfold_sdm_model_context(const gfold_sdm_model *model);

GFOLD_API void gfold_sdm_model_destroy(gfold_sdm_model *model);

// The dataset and options as a problem for a search, with the metrics of gfold_sdm_metrics that fit the
// family ("auc", "tjur_r2", "tss", "rmse"); "test_error", the Monte-Carlo error of the test score; and
// "log_loss", the mean of gfold_sdm_log_loss over the held-out responses.
GFOLD_API gfold_status gfold_sdm_problem_create(gfold_sdm_data *data, const gfold_sdm_options *options,
                                                gfold_problem **problem);

// ---- Reading a model

typedef struct gfold_sdm_info {
    size_t size;
    size_t species, env_columns, space_columns, factors;
    size_t sites; // that it was last trained on
    bool env_linear, space_linear;
    int epochs;           // run so far
    int posterior_epochs; // the last of them, which drew from the posterior
    bool converged;
    double seconds; // spent in training
    // What a Newton step from the end of training would still add to the penalised log-likelihood. NaN if
    // that was not measured, as in a restored model.
    double gain;
    double strength;   // of the fixed priors on the weights, given or learned; NaN with a shared prior
    bool shares_prior; // the species' coefficients have one learned prior
    // How many species it has pulled further from their own estimates than chance explains, and the index of
    // the furthest. Both are 0 in a restored model, and in one that a search fitted to a fold.
    size_t atypical_species, most_atypical;
    size_t groupings, trait_columns;
    // Likelihoods take the groups' effects at their estimates. At the training sites, one that integrates
    // them out is lower by this.
    double group_cost;
    double trait_share;         // of the variance between the species' responses; NaN without traits
    double phylogenetic_signal; // NaN without a tree
    size_t shapes;              // of each species, for gfold_sdm_model_shapes
    int lowest_class;           // of an ordinal model
} gfold_sdm_info;

GFOLD_API void gfold_sdm_model_get_info(const gfold_sdm_model *model, gfold_sdm_info *info, size_t size);

// The options in use, with the values chosen for factors, batch, learning rate and patience.
GFOLD_API const gfold_sdm_options *gfold_sdm_model_options(const gfold_sdm_model *model);

// The arrays below make up a model, and can be read by name:
// - "history", epochs x 5: seconds, loss (with penalties), learning rate, effective samples, posterior (0, 1)
// - "loadings", species x factors: L
// - "dispersions", species x 1: nbinom's size (variance = mean + mean^2 / size), or the Gaussian's deviation
// - "group_deviations", species x groupings, and "group_effects_1" and so on, species x groups
// - "trait_effects" and "trait_errors", (1 + trait columns) x (1 + columns), in the user's units
// and others that hold the scaling and the layers. An array may have no rows or no columns.
typedef struct gfold_sdm_array {
    char name[32];
    size_t rows, columns;
    const double *values; // only for gfold_sdm_model_restore
} gfold_sdm_array;

// The name and shape of the index-th array; false past the last.
GFOLD_API bool gfold_sdm_model_array(const gfold_sdm_model *model, size_t index, gfold_sdm_array *array);
GFOLD_API gfold_status gfold_sdm_model_read(gfold_sdm_model *model, const char *name, double *values);

// A model from another's options and all its arrays, in any order; unknown names are ignored. Shapes and
// values are checked (GFOLD_ERROR_INPUT). It predicts and scores as the original did; its optimizer starts
// afresh.
GFOLD_API gfold_status gfold_sdm_model_restore(gfold_context *context, const gfold_sdm_options *options,
                                               const gfold_sdm_array *arrays, size_t count,
                                               gfold_sdm_model **model);

// Writes species x (1 + env_columns + space_columns) in the user's units: the intercept, then each column's
// slope. With an intercept a constant column has slope 0, and the columns of a network have NaN.
GFOLD_API gfold_status gfold_sdm_model_coefficients(gfold_sdm_model *model, double *coefficients);

// Writes species x shapes. For classes, they are the thresholds on the scale of eta between each class and
// the next, of which the first is 0. For zinb, there is the probability of an extra 0.
GFOLD_API gfold_status gfold_sdm_model_shapes(gfold_sdm_model *model, double *shapes);

// A hurdle's model of the amounts where a species is present, or else NULL; borrowed. It has no factors. The
// hurdle's own coefficients, loadings and link are those of presence. Its scores, mean responses and draws
// are of both parts, and it has the other's arrays too, with "amount_" before their names.
GFOLD_API gfold_sdm_model *gfold_sdm_model_amounts(const gfold_sdm_model *model);

// ---- Scoring. These take the sites that have `role` in `fold`; in GFOLD_NO_FOLD all sites train.

// Means are over the species for which a metric is defined; NaN if there is none or it does not fit the
// family.
typedef struct gfold_sdm_metrics {
    size_t size;
    double auc, tjur_r2, tss, log_loss; // binomial; TSS is at its best threshold
    double rmse;
} gfold_sdm_metrics;

typedef struct gfold_sdm_score {
    size_t size;
    size_t sites;
    double log_likelihood; // the total, without penalties
    double error;          // its Monte-Carlo standard error
} gfold_sdm_score;

// The joint likelihood, by sampling around each site's posterior mode. At test sites, presences with a shared
// prior allow for what is not known of the coefficients. `per_site` has room for every site of the dataset
// and gets NaN at those left out; `per_species` gets shares that add up to the total. Either may be NULL.
GFOLD_API gfold_status gfold_sdm_log_likelihood(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                                gfold_role role, const gfold_observer *observer,
                                                gfold_sdm_score *score, size_t size, double *per_site,
                                                double *per_species);

// How well the marginal predictions match the responses. `size` is that of one gfold_sdm_metrics, and
// `per_species` may be NULL.
GFOLD_API gfold_status gfold_sdm_evaluate(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                          gfold_role role, const gfold_observer *observer,
                                          gfold_sdm_metrics *mean, size_t size,
                                          gfold_sdm_metrics *per_species);

// The same from any predictions, such as those gathered out of fold. Both matrices are sites x species, and a
// NaN in either leaves that cell out.
GFOLD_API gfold_status gfold_sdm_compare(gfold_sdm_family family, size_t sites, size_t species,
                                         const float *responses, const float *predictions,
                                         gfold_sdm_metrics *mean, size_t size,
                                         gfold_sdm_metrics *per_species);

// Negative log-probabilities, summed over the responses that are not missing.
typedef struct gfold_sdm_loss {
    double total;
    size_t responses;
} gfold_sdm_loss;

// Of each response by itself, in any family: the latent term is integrated out, and the other species at the
// site are not looked at. Writes a loss for each species.
GFOLD_API gfold_status gfold_sdm_log_loss(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                          gfold_role role, const gfold_observer *observer,
                                          gfold_sdm_loss *per_species);

// The same at a fold's test sites for intercepts alone, with any offsets and dispersions, fitted to its
// training sites. Only the family and the link are taken from the options. It needs no device: `responses`
// is sites x species, of the survey's type, and must suit the family.
GFOLD_API gfold_status gfold_sdm_null_log_loss(const gfold_sdm_options *options,
                                               const gfold_sdm_survey *survey, const void *responses,
                                               const gfold_folds *folds, int fold,
                                               const gfold_observer *observer, gfold_sdm_loss *per_species);

// The mean over all the responses of `count` losses; NaN if there are none.
GFOLD_API double gfold_sdm_mean_loss(const gfold_sdm_loss *losses, size_t count);

// ---- Predicting

typedef enum gfold_sdm_output {
    GFOLD_SDM_LINK = 0,        // mu, with the offset
    GFOLD_SDM_MARGINAL = 1,    // the mean response, with the latent factors integrated out
    GFOLD_SDM_CONDITIONAL = 2, // the mean given the site's responses; those that are not missing are repeated
    GFOLD_SDM_RESIDUAL = 3     // the response less the marginal mean; NaN where it is missing
} gfold_sdm_output;

// Writes count x species values for the listed sites of the dataset; NULL lists 0, 1, ... count - 1. To
// stream new sites, make a dataset of each chunk: link and marginal values do not depend on how sites are
// grouped.
GFOLD_API gfold_status gfold_sdm_predict(gfold_sdm_model *model, const gfold_sdm_data *data,
                                         gfold_sdm_output output, const uint32_t *sites, size_t count,
                                         float *values);

// The same for a quantile, such as 0.05, of the posterior of the link or the marginal mean. It needs a model
// whose species share a prior.
GFOLD_API gfold_status gfold_sdm_predict_quantile(gfold_sdm_model *model, const gfold_sdm_data *data,
                                                  gfold_sdm_output output, double probability,
                                                  const uint32_t *sites, size_t count, float *values);

// Draws one community, associations included, at the same kind of list. A site's draw depends only on the
// seed and on its place in the dataset. A known group has its estimated effect, and a new one draws its own.
GFOLD_API gfold_status gfold_sdm_sample(gfold_sdm_model *model, const gfold_sdm_data *data, uint64_t seed,
                                        const uint32_t *sites, size_t count, float *responses);

GFOLD_END_DECLS
#endif
