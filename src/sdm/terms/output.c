// The output layer: one product gives mu from the intercept, the other terms' features and the offset. Its
// slopes start at 0, so that a fit starts as the null model.
#include "sdm/model/predictor.h"
#include "sdm/terms/terms.h"

static size_t scratch_bytes(const gfold_sdm_term_descriptor *term, const gfold_context *context,
                            const gfold_sdm_layout *layout, size_t sites) {
    (void)term;
    return gfold_gemm_scratch_bytes(context, sites, layout->stride, layout->features + 1);
}

// The leading inputs: the intercept, and the offset, whose weights are the row of ones.
static void fill_inputs(const gfold_sdm_term_descriptor *term, const gfold_sdm_model *model,
                        gfold_sdm_input *inputs) {
    (void)term;
    inputs[0] = (gfold_sdm_input){.shift = model->options.intercept ? 1 : 0};
    inputs[1] = (gfold_sdm_input){.scale = (float)gfold_sdm_offset_weight(&model->options),
                                  .column = (cl_uint)model->layout.columns,
                                  .row = (cl_uint)model->layout.features};
}

static gfold_status forward(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work) {
    (void)term;
    gfold_sdm_model *model = work->model;
    const size_t rows = model->layout.features + 1;
    return gfold_gemm(
        model->queue, 1, gfold_transposed(gfold_sdm_units(work, GFOLD_SDM_ACTIVATIONS, 0, rows)),
        gfold_sdm_rows(work, &model->parameters, model->layout.output_at, rows), 0, gfold_sdm_means(work));
}

static gfold_status backward(const gfold_sdm_term_descriptor *term, gfold_sdm_workspace *work) {
    (void)term;
    const gfold_sdm_layout *layout = &work->model->layout;
    return gfold_gemm(
        work->model->queue, 1, gfold_sdm_features(work), gfold_sdm_means(work), 1,
        gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_GRADIENT], layout->output_at, layout->features));
}

const gfold_sdm_term_descriptor gfold_sdm_output_term = {
    .scratch_bytes = scratch_bytes, .fill_inputs = fill_inputs, .forward = forward, .backward = backward};
