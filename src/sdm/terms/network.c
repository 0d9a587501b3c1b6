// The responses to the environment and to space. Each is a network from some of the covariates to features of
// the output layer; without hidden layers, its features are the covariates.
#include "core/memory.h"
#include "sdm/model/predictor.h"
#include "sdm/priors/weights.h"
#include "sdm/terms/terms.h"
#include <math.h>

// The weak priors' variances. Those of the output layer are on the scale of c eta, and in the species' units.
#define SLOPE_VARIANCE 9.0
#define FEATURE_VARIANCE 0.5 // of the weights that follow a network
#define LAYER_VARIANCE 2.0   // of a hidden unit's weights together

static gfold_status parse_widths(const char *text, gfold_sdm_network *network) {
    if (strcmp(text, "none") == 0 || strcmp(text, "0") == 0 || text[0] == '\0') {
        return GFOLD_OK;
    }
    for (const char *next = text; network->depth < GFOLD_SDM_MAX_HIDDEN_LAYERS; next++) {
        size_t width = 0;
        for (; *next >= '0' && *next <= '9' && width <= GFOLD_SDM_MAX_LAYER_WIDTH; next++) {
            width = 10 * width + (size_t)(*next - '0');
        }
        if (width == 0 || width > GFOLD_SDM_MAX_LAYER_WIDTH || (*next != '-' && *next != '\0')) {
            break;
        }
        network->widths[++network->depth] = width;
        if (*next == '\0') {
            return GFOLD_OK;
        }
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "'%s' does not describe hidden layers; give none, or at most %d widths from 1 to %d "
                      "joined by dashes, such as 10-10-10",
                      text, GFOLD_SDM_MAX_HIDDEN_LAYERS, GFOLD_SDM_MAX_LAYER_WIDTH);
}

static gfold_status add_features(const gfold_sdm_term_descriptor *term, const gfold_sdm_options *options,
                                 gfold_sdm_layout *layout) {
    gfold_sdm_network *network = &layout->networks[term->network];
    GFOLD_CHECK(parse_widths(gfold_sdm_term_of(options, term->network)->hidden, network));
    if (network->widths[0] == 0) {
        network->depth = 0;
    }
    network->rows[network->depth] = layout->features;
    layout->features += network->widths[network->depth];
    return GFOLD_OK;
}

// Its inputs are its covariates, and then a row of ones for each hidden layer.
static void lay_out(const gfold_sdm_term_descriptor *term, gfold_sdm_layout *layout) {
    gfold_sdm_network *network = &layout->networks[term->network];
    network->first_input = layout->inputs;
    layout->inputs += network->widths[0] + network->depth;
    for (size_t level = 0; level < network->depth; level++) {
        network->rows[level] = layout->activation_rows + 1;
        layout->activation_rows += 1 + network->widths[level];
        network->layers_at[level] = layout->dispersions_at;
        layout->dispersions_at += (1 + network->widths[level]) * gfold_sdm_layer_stride(network, level);
    }
}

static size_t scratch_bytes(const gfold_sdm_term_descriptor *term, const gfold_context *context,
                            const gfold_sdm_layout *layout, size_t sites) {
    const gfold_sdm_network *network = &layout->networks[term->network];
    size_t most = 0;
    for (size_t level = 0; level < network->depth; level++) {
        const size_t bytes =
            gfold_gemm_scratch_bytes(context, sites, network->widths[level] + 1, network->widths[level + 1]);
        most = GFOLD_MAX(most, bytes);
    }
    return most;
}

static void fill_inputs(const gfold_sdm_term_descriptor *term, const gfold_sdm_model *model,
                        gfold_sdm_input *inputs) {
    const gfold_sdm_network *network = &model->layout.networks[term->network];
    gfold_sdm_input *next = inputs + network->first_input;
    for (size_t index = 0; index < network->widths[0]; index++) {
        const size_t column = network->first_column + index;
        const float high = (float)model->centres[column];
        *next++ = (gfold_sdm_input){.centre_high = high,
                                    .centre_low = (float)(model->centres[column] - high),
                                    .scale = (float)model->scales[column],
                                    .column = (cl_uint)column,
                                    .row = (cl_uint)(network->rows[0] + index)};
    }
    for (size_t level = 0; level < network->depth; level++) {
        *next++ = (gfold_sdm_input){.shift = 1, .row = (cl_uint)network->rows[level] - 1};
    }
}

// Hidden layers keep the variance of their inputs.
static void start(const gfold_sdm_term_descriptor *term, const gfold_sdm_layout *layout, gfold_random *random,
                  float *parameters) {
    const gfold_sdm_network *network = &layout->networks[term->network];
    for (size_t level = 0; level < network->depth; level++) {
        const size_t stride = gfold_sdm_layer_stride(network, level), inputs = network->widths[level];
        gfold_sdm_randomise(random, parameters + network->layers_at[level] + stride, inputs,
                            network->widths[level + 1], stride, sqrt(3 / (double)inputs), NULL);
    }
}

static void set_strengths(const gfold_sdm_term_descriptor *term, const gfold_sdm_model *model,
                          gfold_sdm_strength *strengths) {
    const gfold_sdm_layout *layout = &model->layout;
    const gfold_sdm_network *network = &layout->networks[term->network];
    const gfold_sdm_term *options = gfold_sdm_term_of(&model->options, term->network);
    for (size_t level = 0; level < network->depth; level++) {
        const size_t stride = gfold_sdm_layer_stride(network, level), inputs = network->widths[level];
        gfold_sdm_fill_strengths(strengths, network->layers_at[level] + stride, inputs * stride,
                                 gfold_sdm_strength_of(model, options->l1, options->l2, model->strength,
                                                       LAYER_VARIANCE / (double)inputs));
    }
    const double variance = (network->depth > 0 ? FEATURE_VARIANCE : SLOPE_VARIANCE) /
                            pow(gfold_sdm_link_scale(&model->options), 2);
    gfold_sdm_fill_strengths(
        strengths, gfold_sdm_output_of(layout, term->network),
        network->widths[network->depth] * layout->stride,
        gfold_sdm_strength_of(model, options->l1, options->l2, model->strength, variance));
}

// A level's activations, after their row of ones.
static gfold_matrix layer_inputs(const gfold_sdm_workspace *work, const gfold_sdm_network *network,
                                 size_t level) {
    return gfold_sdm_units(work, GFOLD_SDM_ACTIVATIONS, network->rows[level] - 1, 1 + network->widths[level]);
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

static gfold_status forward(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    const gfold_sdm_network *network = &model->layout.networks[term->network];
    const gfold_sdm_term *options = gfold_sdm_term_of(&model->options, term->network);
    for (size_t level = 0; level < network->depth; level++) {
        const gfold_matrix outputs = gfold_sdm_units(work, GFOLD_SDM_ACTIVATIONS, network->rows[level + 1],
                                                     network->widths[level + 1]);
        const size_t count = outputs.rows * outputs.stride;
        GFOLD_CHECK(gfold_gemm(model->queue, 1, gfold_transposed(layer(&model->parameters, network, level)),
                               layer_inputs(work, network, level), 0, outputs));
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(
            work, "sdm_activate", VECTORS, count, GFOLD_STRUCT(work->chunk), GFOLD_INT(options->activation),
            GFOLD_FLOAT(work->purpose == GFOLD_SDM_TO_TRAIN ? options->dropout : 0),
            GFOLD_UINT(work->skipped_sites), GFOLD_ULONG(outputs.offset), GFOLD_ULONG(count),
            GFOLD_UINT(outputs.stride), GFOLD_SDM_BUFFER(work, ACTIVATIONS),
            GFOLD_SDM_BUFFER(work, ACTIVATION_SLOPES)));
    }
    return GFOLD_OK;
}

static gfold_status backward(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    const gfold_sdm_network *network = &model->layout.networks[term->network];
    // The gradient in a level is the weights that follow it times the gradient that follows them.
    gfold_matrix weights =
        gfold_sdm_rows(work, &model->parameters, gfold_sdm_output_of(&model->layout, term->network),
                       network->widths[network->depth]);
    gfold_matrix following = gfold_transposed(gfold_sdm_means(work));
    for (size_t level = network->depth; level > 0; level--) {
        const gfold_matrix gradient = gfold_sdm_units(work, GFOLD_SDM_ACTIVATION_GRADIENTS,
                                                      network->rows[level], network->widths[level]);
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

static void list_arrays(const gfold_sdm_term_descriptor *term, gfold_sdm_model *model,
                        gfold_sdm_array_list *list) {
    const gfold_sdm_layout *layout = &model->layout;
    const size_t species = layout->species, stride = layout->stride;
    const gfold_sdm_network *network = &layout->networks[term->network];
    const size_t *widths = network->widths;
    const char *prefix = term->name;
    GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, model->centres + network->first_column, widths[0], 1),
                         "%s_centres", prefix);
    GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_host_array(list, model->scales + network->first_column, widths[0], 1),
                         "%s_scales", prefix);
    for (size_t level = 0; level < network->depth; level++) {
        const size_t at = network->layers_at[level], step = gfold_sdm_layer_stride(network, level);
        GFOLD_SDM_NAME_ARRAY(
            gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PARAMETERS, widths[level + 1], 1, at, step),
            "%s_biases_%zu", prefix, level + 1);
        GFOLD_SDM_NAME_ARRAY(gfold_sdm_add_array(list, GFOLD_SDM_ARRAY_PARAMETERS, widths[level + 1],
                                                 widths[level], at + step, step),
                             "%s_weights_%zu", prefix, level + 1);
    }
    GFOLD_SDM_NAME_ARRAY(
        gfold_sdm_add_array(
            list, layout->shares_prior ? GFOLD_SDM_ARRAY_WHITENED : GFOLD_SDM_ARRAY_PARAMETERS, species,
            widths[network->depth],
            layout->shares_prior ? network->first_column : gfold_sdm_output_of(layout, term->network),
            stride),
        "%s_weights", prefix);
}

#define NETWORK_TERM(term_name, index)                                                                       \
    {                                                                                                        \
        .name = (term_name), .network = (index), .add_features = add_features, .lay_out = lay_out,           \
        .scratch_bytes = scratch_bytes, .fill_inputs = fill_inputs, .start = start,                          \
        .set_strengths = set_strengths, .forward = forward, .backward = backward, .list_arrays = list_arrays \
    }

const gfold_sdm_term_descriptor gfold_sdm_env_term = NETWORK_TERM("env", GFOLD_SDM_ENV_NETWORK);
const gfold_sdm_term_descriptor gfold_sdm_space_term = NETWORK_TERM("space", GFOLD_SDM_SPACE_NETWORK);
