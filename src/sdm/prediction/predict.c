#include "sdm/prediction/predict.h"
#include "core/normal.h"

#include "core/memory.h"
#include "sdm/families/family.h"
#include "sdm/model/likelihood.h"
#include "sdm/model/predictor.h"
#include <math.h>

// An output beside those of gfold_sdm_output.
#define RESPONSES (-1)

typedef struct request {
    int output;
    bool is_quantile;
    double deviations; // of the posterior of mu, for a quantile
} request;

// One of the two is set.
typedef struct destination {
    float *host;
    cl_mem device;
} destination;

// Leaves a conditional prediction in GFOLD_SDM_MOMENTS, and the other outputs in GFOLD_SDM_MEANS.
static gfold_status predict_chunk(gfold_sdm_workspace *work, request wanted) {
    const size_t cells = (size_t)work->chunk.sites * work->chunk.stride;
    const int output = wanted.output;
    if (output != RESPONSES) {
        GFOLD_CHECK(gfold_sdm_forward(work));
    }
    if (wanted.is_quantile) {
        GFOLD_CHECK(gfold_sdm_forward_unknown(work));
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_shift_means", VECTORS, cells, GFOLD_STRUCT(work->chunk),
                                     GFOLD_BUFFER(work->model->parameters), GFOLD_SDM_BUFFER(work, UNKNOWN),
                                     GFOLD_FLOAT(wanted.deviations), GFOLD_SDM_BUFFER(work, MEANS)));
    }
    if (output == GFOLD_SDM_CONDITIONAL) {
        GFOLD_CHECK(gfold_sdm_absorb_unknown(work));
        GFOLD_CHECK(gfold_sdm_posterior_score(work));
    }
    if (output == GFOLD_SDM_MARGINAL || output == GFOLD_SDM_RESIDUAL) {
        const gfold_buffer unknown =
            wanted.is_quantile ? (gfold_buffer){0} : work->buffers[GFOLD_SDM_UNKNOWN];
        GFOLD_CHECK(wanted.is_quantile ? GFOLD_OK : gfold_sdm_forward_averaged(work));
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_marginal", VECTORS, cells, GFOLD_SDM_SURVEY(work),
                                     GFOLD_BUFFER(unknown), GFOLD_SDM_BUFFER(work, MEANS)));
    }
    if (output == RESPONSES || output == GFOLD_SDM_RESIDUAL) {
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_responses", VECTORS, cells, GFOLD_SDM_SURVEY(work),
                                     GFOLD_INT(output == GFOLD_SDM_RESIDUAL), GFOLD_SDM_BUFFER(work, MEANS)));
    }
    return GFOLD_OK;
}

static gfold_status deliver_chunk(gfold_sdm_workspace *work, int output, destination to) {
    const gfold_sdm_buffer buffer = output == GFOLD_SDM_CONDITIONAL ? GFOLD_SDM_MOMENTS : GFOLD_SDM_MEANS;
    const size_t plane = output == GFOLD_SDM_CONDITIONAL ? GFOLD_SDM_MEAN_RESPONSE : 0;
    const size_t species = work->chunk.species;
    if (to.host != NULL) {
        return gfold_sdm_read_cells(work, buffer, plane, to.host + work->chunk.first * species);
    }
    const gfold_buffer values = {.memory = to.device};
    return GFOLD_SDM_LAUNCH(work, "sdm_unpad", SCALARS, work->chunk.sites * species,
                            GFOLD_STRUCT(work->chunk), GFOLD_BUFFER(work->buffers[buffer]), GFOLD_UINT(plane),
                            GFOLD_BUFFER(values));
}

static gfold_status predict_part(gfold_sdm_model *model, const gfold_sdm_data *data, request wanted,
                                 const uint32_t *sites, size_t count, destination to) {
    const int output = wanted.output;
    GFOLD_CHECK(gfold_sdm_model_check(model, data, output != GFOLD_SDM_LINK && output != GFOLD_SDM_MARGINAL));
    if (count == 0) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    gfold_sdm_workspace work = {0};
    const gfold_sdm_purpose purpose =
        output == GFOLD_SDM_CONDITIONAL ? GFOLD_SDM_TO_INFER : GFOLD_SDM_TO_PREDICT;
    GFOLD_TRY(gfold_sdm_workspace_create(&work, model, data, purpose, sites, count));
    for (size_t first = 0; first < count;) {
        first += gfold_sdm_select(&work, first, count);
        GFOLD_TRY(predict_chunk(&work, wanted));
        GFOLD_TRY(deliver_chunk(&work, output, to));
    }
    status = gfold_queue_finish(model->queue);
done:
    gfold_sdm_workspace_release(&work);
    return status;
}

// The mean of a hurdle is the product of its parts', which are independent. `values` has room for two copies.
static gfold_status multiply_parts(gfold_sdm_model *model, const gfold_sdm_data *data, int output,
                                   const uint32_t *sites, size_t count, float *values) {
    const size_t cells = count * model->layout.species;
    const request of_parts = {.output = output == GFOLD_SDM_RESIDUAL ? GFOLD_SDM_MARGINAL : output};
    float *other = values + cells;
    GFOLD_CHECK(predict_part(model, data, of_parts, sites, count, (destination){.host = values}));
    GFOLD_CHECK(predict_part(model->amounts, data, of_parts, sites, count, (destination){.host = other}));
    for (size_t cell = 0; cell < cells; cell++) {
        values[cell] *= other[cell];
    }
    GFOLD_CHECK(output == GFOLD_SDM_RESIDUAL ? gfold_sdm_observe(model, data, sites, count, other)
                                             : GFOLD_OK);
    for (size_t cell = 0; output == GFOLD_SDM_RESIDUAL && cell < cells; cell++) {
        values[cell] = other[cell] - values[cell];
    }
    return GFOLD_OK;
}

// On the log scale, the parts' distances from their medians add in quadrature. `values` has room for four
// copies.
static gfold_status combine_quantiles(gfold_sdm_model *model, const gfold_sdm_data *data, request wanted,
                                      const uint32_t *sites, size_t count, float *values) {
    const size_t cells = count * model->layout.species;
    for (size_t copy = 0; copy < 4; copy++) {
        const request one = {wanted.output, true, copy % 2 == 0 ? 0 : wanted.deviations};
        GFOLD_CHECK(predict_part(copy < 2 ? model : model->amounts, data, one, sites, count,
                                 (destination){.host = values + copy * cells}));
    }
    for (float *presence = values, *amount = values + 2 * cells; presence < values + cells;
         presence++, amount++) {
        const double distance =
            hypot(log((double)presence[cells] / presence[0]), log((double)amount[cells] / amount[0]));
        const double quantile = (double)presence[0] * amount[0] * exp(copysign(distance, wanted.deviations));
        // Neither part can take the product beyond where both would.
        const double bound = (double)presence[cells] * amount[cells];
        presence[0] = (float)(wanted.deviations > 0 ? fmin(quantile, bound) : fmax(quantile, bound));
    }
    return GFOLD_OK;
}

static gfold_status predict_sites(gfold_sdm_model *model, const gfold_sdm_data *data, request wanted,
                                  const uint32_t *sites, size_t count, destination to) {
    if (model->amounts == NULL || wanted.output == GFOLD_SDM_LINK) {
        return predict_part(model, data, wanted, sites, count, to);
    }
    gfold_status status = GFOLD_OK;
    const size_t cells = gfold_product(count, model->layout.species);
    float *values = NULL;
    GFOLD_CHECK(GFOLD_NEW(values, gfold_product(cells, wanted.is_quantile ? 4 : 2)));
    GFOLD_TRY(wanted.is_quantile ? combine_quantiles(model, data, wanted, sites, count, values)
                                 : multiply_parts(model, data, wanted.output, sites, count, values));
    if (to.host != NULL) {
        memcpy(to.host, values, cells * sizeof *values);
    } else {
        const gfold_buffer buffer = {.memory = to.device, .bytes = cells * sizeof *values};
        status = gfold_buffer_write(model->queue, &buffer, 0, buffer.bytes, values);
    }
done:
    free(values);
    return status;
}

gfold_status gfold_sdm_observe(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                               size_t count, float *responses) {
    return predict_part(model, data, (request){.output = RESPONSES}, sites, count,
                        (destination){.host = responses});
}

gfold_status gfold_sdm_predict(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_output output,
                               const uint32_t *sites, size_t count, float *values) {
    GFOLD_REQUIRE(model != NULL && data != NULL && values != NULL);
    GFOLD_REQUIRE(output >= GFOLD_SDM_LINK && output <= GFOLD_SDM_RESIDUAL);
    return predict_sites(model, data, (request){.output = (int)output}, sites, count,
                         (destination){.host = values});
}

gfold_status gfold_sdm_predict_quantile(gfold_sdm_model *model, const gfold_sdm_data *data,
                                        gfold_sdm_output output, double probability, const uint32_t *sites,
                                        size_t count, float *values) {
    GFOLD_REQUIRE(model != NULL && data != NULL && values != NULL);
    GFOLD_REQUIRE((output == GFOLD_SDM_LINK || output == GFOLD_SDM_MARGINAL) && probability > 0 &&
                  probability < 1);
    if (!model->layout.shares_prior) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "this model does not hold the uncertainty of its coefficients, so it has no "
                          "intervals; fit a linear one with an "
                          "intercept, no penalty on its weights and --shrinkage auto");
    }
    return predict_sites(model, data, (request){(int)output, true, gfold_normal_quantile(probability)}, sites,
                         count, (destination){.host = values});
}

gfold_status gfold_sdm_predict_cl(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_output output,
                                  const uint32_t *sites, size_t count, cl_mem values) {
    GFOLD_REQUIRE(model != NULL && data != NULL && values != NULL);
    GFOLD_REQUIRE(output >= GFOLD_SDM_LINK && output <= GFOLD_SDM_RESIDUAL);
    GFOLD_CHECK(gfold_buffer_check_foreign(gfold_sdm_model_context(model), values,
                                           gfold_product(count, model->layout.species * sizeof(float))));
    return predict_sites(model, data, (request){.output = (int)output}, sites, count,
                         (destination){.device = values});
}
