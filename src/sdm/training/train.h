// The training loop.
#ifndef GFOLD_SDM_TRAINING_TRAIN_H
#define GFOLD_SDM_TRAINING_TRAIN_H

#include "sdm/model/model.h"

// Trains on the listed sites for exactly `epochs`, or with GFOLD_AUTO until convergence or max_epochs.
gfold_status gfold_sdm_train_sites(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                   size_t count, int epochs, const gfold_observer *observer);

// The device memory that a model holds once it has trained on a dataset of so many sites.
size_t gfold_sdm_model_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout, size_t sites);

#endif
