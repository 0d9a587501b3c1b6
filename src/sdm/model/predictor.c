#include "sdm/model/predictor.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/groups/effects.h"
#include "sdm/terms/terms.h"

gfold_matrix gfold_sdm_units(const gfold_sdm_workspace *work, gfold_sdm_buffer buffer, size_t row,
                             size_t rows) {
    const size_t stride = work->plan.site_stride;
    return (gfold_matrix){&work->buffers[buffer], row * stride, rows, work->chunk.sites, stride, false};
}

gfold_status gfold_sdm_forward(gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    const size_t inputs = model->layout.inputs;
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_gather", SCALARS, inputs * work->chunk.sites,
                                 GFOLD_STRUCT(work->chunk), GFOLD_SDM_BUFFER(work, ORDER),
                                 GFOLD_BUFFER(work->data->covariates), GFOLD_UINT(work->data->columns),
                                 GFOLD_SDM_BUFFER(work, INPUTS), GFOLD_UINT(inputs),
                                 GFOLD_SDM_BUFFER(work, ACTIVATIONS), GFOLD_UINT(work->plan.site_stride)));
    if (work->plan.bytes[GFOLD_SDM_WHITENING] > 0) {
        const size_t padded = gfold_round_up(model->layout.columns, GFOLD_SDM_PADDING);
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_whiten", VECTORS, padded * work->chunk.sites,
                                     GFOLD_STRUCT(work->chunk), GFOLD_SDM_BUFFER(work, ORDER),
                                     GFOLD_BUFFER(work->data->covariates), GFOLD_UINT(model->layout.columns),
                                     GFOLD_SDM_BUFFER(work, INPUTS), GFOLD_UINT(padded),
                                     GFOLD_SDM_BUFFER(work, WHITENING), GFOLD_SDM_BUFFER(work, ACTIVATIONS),
                                     GFOLD_UINT(work->plan.site_stride)));
    }
    GFOLD_SDM_FOR_TERMS(term, forward) {
        GFOLD_CHECK(term->forward(term, work));
    }
    return GFOLD_OK;
}

gfold_matrix gfold_sdm_means(const gfold_sdm_workspace *work) {
    return gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_MEANS], 0, work->chunk.sites);
}

gfold_matrix gfold_sdm_features(const gfold_sdm_workspace *work) {
    return gfold_sdm_units(work, GFOLD_SDM_ACTIVATIONS, 0, work->model->layout.features);
}

gfold_matrix gfold_sdm_products(const gfold_sdm_workspace *work, size_t order) {
    return gfold_sdm_units(work, GFOLD_SDM_PRODUCTS, 0, gfold_triangle(order));
}

gfold_status gfold_sdm_multiply_features(gfold_sdm_workspace *work, size_t factors) {
    const size_t features = work->model->layout.features;
    return GFOLD_SDM_LAUNCH(work, "sdm_products", VECTORS, features * work->plan.site_stride,
                            GFOLD_UINT(factors), GFOLD_UINT(features), GFOLD_UINT(work->plan.site_stride),
                            GFOLD_SDM_BUFFER(work, ACTIVATIONS), GFOLD_SDM_BUFFER(work, PRODUCTS));
}

gfold_status gfold_sdm_forward_unknown(gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    if (!model->layout.shares_prior) {
        return GFOLD_OK;
    }
    const gfold_matrix products = gfold_sdm_products(work, model->layout.features);
    GFOLD_CHECK(gfold_sdm_multiply_features(work, 0));
    GFOLD_CHECK(gfold_gemm(model->queue, 1, gfold_transposed(products),
                           gfold_sdm_rows(work, &model->covariances, 0, products.rows), 0,
                           gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_UNKNOWN], 0, work->chunk.sites)));
    return gfold_sdm_add_effect_variance(work, false);
}

gfold_status gfold_sdm_forward_averaged(gfold_sdm_workspace *work) {
    return gfold_sdm_predicts_over_unknown(work) ? gfold_sdm_forward_unknown(work)
                                                 : gfold_sdm_add_effect_variance(work, true);
}

gfold_status gfold_sdm_absorb_unknown(gfold_sdm_workspace *work) {
    const bool averages = gfold_sdm_predicts_over_unknown(work) ? work->model->layout.shares_prior
                                                                : gfold_sdm_has_effects(work);
    if (!averages || work->chunk.inverse_link == GFOLD_SDM_IDENTITY) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_sdm_forward_averaged(work));
    return GFOLD_SDM_LAUNCH(work, "sdm_absorb_unknown", VECTORS,
                            (size_t)work->chunk.sites * work->chunk.stride, GFOLD_SDM_SURVEY(work),
                            GFOLD_SDM_BUFFER(work, UNKNOWN), GFOLD_SDM_BUFFER(work, MEANS));
}

gfold_status gfold_sdm_backward(gfold_sdm_workspace *work) {
    GFOLD_SDM_FOR_TERMS(term, backward) {
        GFOLD_CHECK(term->backward(term, work));
    }
    return GFOLD_OK;
}
