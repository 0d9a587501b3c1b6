// The responses that predictions are compared with.
#ifndef GFOLD_SDM_PREDICTION_PREDICT_H
#define GFOLD_SDM_PREDICTION_PREDICT_H

#include <gridfold/sdm.h>

// As gfold_sdm_predict, but gives the sites' own responses, with NaN for missing.
gfold_status gfold_sdm_observe(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                               size_t count, float *responses);

#endif
