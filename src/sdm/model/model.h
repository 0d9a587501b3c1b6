// A species model: its parameters on a device, and the state of its training.
#ifndef GFOLD_SDM_MODEL_MODEL_H
#define GFOLD_SDM_MODEL_MODEL_H

#include "compute/optimizer.h"
#include "compute/split/balance.h"
#include "sdm/model/data.h"
#include "sdm/model/layout.h"
#include "sdm/training/schedule.h"

// A row of the array "history".
typedef struct gfold_sdm_epoch {
    double seconds, loss, learning_rate, effective_samples, posterior;
} gfold_sdm_epoch;

struct gfold_sdm_model {
    gfold_queue *queue;
    gfold_sdm_options options;
    gfold_sdm_layout layout;
    double *centres, *scales; // a covariate enters as (x - centre) scale; the scale of an unused one is 0
    gfold_buffer parameters;
    double strength; // of the fixed priors on the weights: the option, or what was learned

    // With a shared prior. Its coordinates are the intercept and then whitening x the standardised columns.
    double *whitening;                      // columns x columns
    double *prior_mean, *prior_covariance;  // of the marginal coefficients, in the species' units
    gfold_buffer covariances;               // of each species' coefficients, in its units: a triangle of rows
    gfold_buffer tie;                       // empty until it trains
    bool finds_atypical;                    // as in gfold_sdm_refit
    size_t atypical_species, most_atypical; // as in gfold_sdm_info
    cl_float2 offsets;                      // their mean and variance at the training sites, for the tie

    gfold_sdm_model *amounts; // of a hurdle, on the same queue
    bool is_part;             // as in gfold_sdm_refit

    // With random effects (cl/sdm/groups.cl).
    uint32_t *index;
    gfold_buffer group_index, effects; // the first is a copy of `index`
    double group_cost;

    // With traits or a tree. The effects and then their errors are (1 + trait columns) x features.
    double *trait_effects, *marginal_trait_effects; // in one block
    double trait_share, phylogenetic_signal;

    int setting, fold;         // with the seed, the keys of its random streams
    uint32_t serial;           // chunks of sites drawn for so far
    gfold_optimizer optimizer; // empty until it trains
    gfold_buffer modes;        // the dataset's sites x factors, for the posterior sampler
    bool posterior;            // the sampler in use
    gfold_balance balance;     // of its latest passes over a split dataset
    gfold_sdm_progress progress;
    uint64_t training_hash; // of the data and the sites that `modes` and `progress` belong to
    size_t sites;
    gfold_sdm_epoch *history;
    size_t epochs, history_capacity;
    double clock; // when the last epoch ended, less the time spent compiling
    bool converged, marginals_converged;
    double gain; // in log-likelihood, that a Newton step was last found to bring; NaN if none was tried
};

// A model whose scaling and parameters are still to be set. `options` has its values chosen, and `index` is
// that of its groups, if it has any.
gfold_status gfold_sdm_model_create(gfold_queue *queue, const gfold_sdm_options *options,
                                    const gfold_sdm_layout *layout, const uint32_t *index,
                                    gfold_sdm_model **model);

// Refuses a dataset on another context or of another shape, and if asked one whose responses do not suit.
gfold_status gfold_sdm_model_check(const gfold_sdm_model *model, const gfold_sdm_data *data, bool responses);

// Starts the clock of the next epoch.
void gfold_sdm_model_start_clock(gfold_sdm_model *model);
// Adds an epoch to the history, with its time.
gfold_status gfold_sdm_model_add_epoch(gfold_sdm_model *model, gfold_sdm_epoch epoch);

#define GFOLD_SDM_MODEL_BUFFERS 7
// What it holds on its device, without a hurdle's amounts.
void gfold_sdm_list_buffers(gfold_sdm_model *model, gfold_buffer *held[GFOLD_SDM_MODEL_BUFFERS]);
// Releases those and its queue.
void gfold_sdm_model_release_device(gfold_sdm_model *model);

// The size of model->covariances.
size_t gfold_sdm_covariance_bytes(const gfold_sdm_layout *layout);

// Each species' dispersion and shapes, in a new array. Their trials are still to be set.
gfold_status gfold_sdm_read_shapes(gfold_sdm_model *model, gfold_sdm_shape **shapes);

// `parameters` has room for layout.total.
gfold_status gfold_sdm_model_download(gfold_sdm_model *model, float *parameters);

#endif
