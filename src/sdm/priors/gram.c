#include "sdm/priors/gram.h"

#include "core/memory.h"

size_t gfold_sdm_plan_gram(const gfold_context *context, const gfold_sdm_layout *layout,
                           gfold_sdm_plan *plan) {
    const size_t factors = layout->factors;
    plan->bytes[GFOLD_SDM_GRAM] = factors * gfold_round_up(factors, GFOLD_SDM_PADDING) * sizeof(float);
    return gfold_gemm_scratch_bytes(context, GFOLD_MAX(layout->stride, factors), factors, factors);
}

gfold_matrix gfold_sdm_loadings(const gfold_sdm_workspace *work, const gfold_buffer *buffer) {
    return gfold_sdm_rows(work, buffer, work->chunk.loadings_at, work->chunk.factors);
}

gfold_matrix gfold_sdm_factor_matrix(const gfold_sdm_workspace *work, gfold_sdm_buffer buffer) {
    const size_t factors = work->chunk.factors;
    return (gfold_matrix){
        &work->buffers[buffer], 0, factors, factors, gfold_round_up(factors, GFOLD_SDM_PADDING), false};
}

gfold_status gfold_sdm_form_gram(gfold_sdm_workspace *work, double scale) {
    const gfold_matrix loadings = gfold_sdm_loadings(work, &work->model->parameters);
    return gfold_gemm(work->model->queue, (float)scale, loadings, gfold_transposed(loadings), 0,
                      gfold_sdm_factor_matrix(work, GFOLD_SDM_GRAM));
}

gfold_status gfold_sdm_invert_gram(gfold_sdm_workspace *work, double scale) {
    const gfold_matrix gram = gfold_sdm_factor_matrix(work, GFOLD_SDM_GRAM);
    GFOLD_CHECK(gfold_sdm_form_gram(work, scale));
    return GFOLD_SDM_LAUNCH(work, "sdm_invert_gram", TEAMS, 1, GFOLD_UINT(gram.rows), GFOLD_UINT(gram.stride),
                            GFOLD_SDM_BUFFER(work, GRAM));
}
