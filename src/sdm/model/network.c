#include "sdm/model/network.h"

#include "core/memory.h"
#include "sdm/algebra/symmetric.h"

// Units x the chunk's sites, in one of the buffers that are laid out like the activations.
static gfold_matrix units(const gfold_sdm_workspace *work, gfold_sdm_buffer buffer, size_t row, size_t rows) {
    const size_t stride = work->plan.site_stride;
    return (gfold_matrix){&work->buffers[buffer], row * stride, rows, work->chunk.sites, stride, false};
}

// A level's activations, after their row of ones.
static gfold_matrix layer_inputs(const gfold_sdm_workspace *work, const gfold_sdm_network *network,
                                 size_t level) {
    return units(work, GFOLD_SDM_ACTIVATIONS, network->rows[level] - 1, 1 + network->widths[level]);
}

// The biases and weights of the layer after a level, or their gradient.
static gfold_matrix layer(const gfold_buffer *buffer, const gfold_sdm_network *network, size_t level) {
    return (gfold_matrix){buffer,
                          network->layers_at[level],
                          1 + network->widths[level],
                          network->widths[level + 1],
                          gfold_sdm_layer_stride(network, level),
                          false};
}

static gfold_status forward_layers(gfold_sdm_workspace *work, int term) {
    gfold_sdm_model *model = work->model;
    const gfold_sdm_network *network = &model->layout.networks[term];
    const gfold_sdm_term *options = gfold_sdm_term_of(&model->options, term);
    for (size_t level = 0; level < network->depth; level++) {
        const gfold_matrix outputs =
            units(work, GFOLD_SDM_ACTIVATIONS, network->rows[level + 1], network->widths[level + 1]);
        const size_t count = outputs.rows * outputs.stride;
        GFOLD_CHECK(gfold_gemm(model->queue, 1, gfold_transposed(layer(&model->parameters, network, level)),
                               layer_inputs(work, network, level), 0, outputs));
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(
            work, "sdm_activate", VECTORS, count, GFOLD_STRUCT(work->chunk), GFOLD_INT(options->activation),
            GFOLD_FLOAT(work->purpose == GFOLD_SDM_TO_TRAIN ? options->dropout : 0),
            GFOLD_ULONG(outputs.offset), GFOLD_ULONG(count), GFOLD_UINT(outputs.stride),
            GFOLD_SDM_BUFFER(work, ACTIVATIONS), GFOLD_SDM_BUFFER(work, ACTIVATION_SLOPES)));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_forward(gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    const size_t inputs = work->plan.bytes[GFOLD_SDM_INPUTS] / sizeof(gfold_sdm_input);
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
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        GFOLD_CHECK(forward_layers(work, term));
    }
    const size_t rows = model->layout.features + 1;
    return gfold_gemm(model->queue, 1, gfold_transposed(units(work, GFOLD_SDM_ACTIVATIONS, 0, rows)),
                      gfold_sdm_rows(work, &model->parameters, model->layout.output_at, rows), 0,
                      gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_MEANS], 0, work->chunk.sites));
}

gfold_matrix gfold_sdm_features(const gfold_sdm_workspace *work) {
    return units(work, GFOLD_SDM_ACTIVATIONS, 0, work->model->layout.features);
}

gfold_matrix gfold_sdm_products(const gfold_sdm_workspace *work, size_t order) {
    return units(work, GFOLD_SDM_PRODUCTS, 0, gfold_triangle(order));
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
    return gfold_gemm(model->queue, 1, gfold_transposed(products),
                      gfold_sdm_rows(work, &model->covariances, 0, products.rows), 0,
                      gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_UNKNOWN], 0, work->chunk.sites));
}

gfold_status gfold_sdm_absorb_unknown(gfold_sdm_workspace *work) {
    if (!work->model->layout.shares_prior || !gfold_sdm_predicts_over_unknown(work)) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_sdm_forward_unknown(work));
    return GFOLD_SDM_LAUNCH(work, "sdm_absorb_unknown", VECTORS,
                            (size_t)work->chunk.sites * work->chunk.stride, GFOLD_STRUCT(work->chunk),
                            GFOLD_BUFFER(work->model->parameters), GFOLD_SDM_BUFFER(work, UNKNOWN),
                            GFOLD_SDM_BUFFER(work, MEANS));
}

static gfold_status backward_layers(gfold_sdm_workspace *work, int term, gfold_matrix mu_gradient) {
    gfold_sdm_model *model = work->model;
    const gfold_sdm_network *network = &model->layout.networks[term];
    // The gradient in a level is the weights that follow it times the gradient that follows them.
    gfold_matrix weights = gfold_sdm_rows(work, &model->parameters, gfold_sdm_output_of(&model->layout, term),
                                          network->widths[network->depth]);
    gfold_matrix following = gfold_transposed(mu_gradient);
    for (size_t level = network->depth; level > 0; level--) {
        const gfold_matrix gradient =
            units(work, GFOLD_SDM_ACTIVATION_GRADIENTS, network->rows[level], network->widths[level]);
        const size_t count = gradient.rows * gradient.stride;
        GFOLD_CHECK(gfold_gemm(model->queue, 1, weights, following, 0, gradient));
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_activate_back", VECTORS, count, GFOLD_ULONG(gradient.offset),
                                     GFOLD_ULONG(count), GFOLD_SDM_BUFFER(work, ACTIVATION_SLOPES),
                                     GFOLD_SDM_BUFFER(work, ACTIVATION_GRADIENTS)));
        GFOLD_CHECK(gfold_gemm(model->queue, 1, layer_inputs(work, network, level - 1),
                               gfold_transposed(gradient), 1,
                               layer(&work->buffers[GFOLD_SDM_GRADIENT], network, level - 1)));
        weights =
            gfold_matrix_rows(layer(&model->parameters, network, level - 1), 1, network->widths[level - 1]);
        following = gradient;
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_backward(gfold_sdm_workspace *work) {
    const gfold_sdm_layout *layout = &work->model->layout;
    const gfold_matrix mu_gradient =
        gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_MEANS], 0, work->chunk.sites);
    GFOLD_CHECK(gfold_gemm(
        work->model->queue, 1, gfold_sdm_features(work), mu_gradient, 1,
        gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_GRADIENT], layout->output_at, layout->features)));
    for (int term = 0; term < GFOLD_SDM_TERMS; term++) {
        GFOLD_CHECK(backward_layers(work, term, mu_gradient));
    }
    return GFOLD_OK;
}
