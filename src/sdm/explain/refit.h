// Fitting and scoring on any list of sites, for the analyses that refit a model: anova and the bootstrap.
#ifndef GFOLD_SDM_EXPLAIN_REFIT_H
#define GFOLD_SDM_EXPLAIN_REFIT_H

#include "folds/problem.h"
#include <gridfold/sdm.h>

// Returns `data`; gfold_sdm_data_destroy lets go of it.
gfold_sdm_data *gfold_sdm_data_retain(gfold_sdm_data *data);
gfold_context *gfold_sdm_data_context(const gfold_sdm_data *data);
// Of the covariates, responses and folds; the same on every device.
uint64_t gfold_sdm_data_hash(const gfold_sdm_data *data);
// The survey as it was given, with the dataset's own copies of the covariates and offsets.
const gfold_sdm_survey *gfold_sdm_data_survey(const gfold_sdm_data *data);

// Which sites train and which terms the model has. To leave out the associations, set the options' factors to
// 0.
typedef struct gfold_sdm_refit {
    const uint32_t *sites; // a site listed twice counts twice; NULL is every site
    size_t count;
    bool without_env, without_space;
    double strength;     // to use where one would be learned; 0 learns it
    bool finds_atypical; // species, for gfold_sdm_info; it costs a matrix inverse for each
    bool is_part;        // of a fit that has checked the responses, of which this family may take only some
} gfold_sdm_refit;

// The `plan` and `run` of a problem, less the scoring. `*model` is replaced, and NULL after a failure.
gfold_status gfold_sdm_plan_task(const gfold_sdm_data *data, const gfold_sdm_options *options,
                                 gfold_task_memory *memory);
gfold_status gfold_sdm_fit_task(const gfold_sdm_data *data, const gfold_task *task,
                                const gfold_sdm_refit *refit, gfold_sdm_model **model);

// gfold_sdm_log_loss at the listed sites, added to what is there.
gfold_status gfold_sdm_add_log_loss(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                    size_t count, const gfold_observer *observer,
                                    gfold_sdm_loss *per_species);

// Means over each site's posterior of z, with l_ij = log p(y_ij | eta_ij) and derivatives taken in mu_ij. Any
// array may be NULL. Missing responses give 0 in the species' arrays.
typedef struct gfold_sdm_posterior {
    double *log_likelihood; // count; this and the next are added to
    double *variance;       // count: the Monte-Carlo variance of log_likelihood
    float *score;           // count x species: E[l'], the derivative of log_likelihood
    float *curvature;       // count x species: E[-l'']
    float *factors;         // count x factors: E[z]
    const float *uniforms;  // count: with these, `factors` gets a draw of z in place of its mean
} gfold_sdm_posterior;

// `sites` is as in gfold_sdm_predict. Works in chunks, so any count will do.
gfold_status gfold_sdm_infer(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                             size_t count, const gfold_observer *observer,
                             const gfold_sdm_posterior *posterior);

#endif
