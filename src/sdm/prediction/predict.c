#include "sdm/prediction/predict.h"

#include "core/memory.h"
#include "sdm/families/family.h"
#include "sdm/model/likelihood.h"
#include "sdm/model/predictor.h"

// An output beside those of gfold_sdm_output.
#define RESPONSES (-1)

// One of the two is set.
typedef struct destination {
    float *host;
    cl_mem device;
} destination;

// Leaves a conditional prediction in GFOLD_SDM_MOMENTS, and the other outputs in GFOLD_SDM_MEANS.
static gfold_status predict_chunk(gfold_sdm_workspace *work, int output) {
    const size_t cells = (size_t)work->chunk.sites * work->chunk.stride;
    if (output != RESPONSES) {
        GFOLD_CHECK(gfold_sdm_forward(work));
    }
    if (output == GFOLD_SDM_CONDITIONAL) {
        GFOLD_CHECK(gfold_sdm_absorb_unknown(work));
        GFOLD_CHECK(gfold_sdm_posterior_score(work));
    }
    if (output == GFOLD_SDM_MARGINAL || output == GFOLD_SDM_RESIDUAL) {
        GFOLD_CHECK(gfold_sdm_forward_averaged(work));
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_marginal", VECTORS, cells, GFOLD_STRUCT(work->chunk),
                                     GFOLD_BUFFER(work->model->parameters), GFOLD_SDM_BUFFER(work, UNKNOWN),
                                     GFOLD_SDM_BUFFER(work, MEANS)));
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

static gfold_status predict_sites(gfold_sdm_model *model, const gfold_sdm_data *data, int output,
                                  const uint32_t *sites, size_t count, destination to) {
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
        GFOLD_TRY(predict_chunk(&work, output));
        GFOLD_TRY(deliver_chunk(&work, output, to));
    }
    status = gfold_queue_finish(model->queue);
done:
    gfold_sdm_workspace_release(&work);
    return status;
}

gfold_status gfold_sdm_observe(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                               size_t count, float *responses) {
    return predict_sites(model, data, RESPONSES, sites, count, (destination){.host = responses});
}

gfold_status gfold_sdm_predict(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_output output,
                               const uint32_t *sites, size_t count, float *values) {
    GFOLD_REQUIRE(model != NULL && data != NULL && values != NULL);
    GFOLD_REQUIRE(output >= GFOLD_SDM_LINK && output <= GFOLD_SDM_RESIDUAL);
    return predict_sites(model, data, (int)output, sites, count, (destination){.host = values});
}

gfold_status gfold_sdm_predict_cl(gfold_sdm_model *model, const gfold_sdm_data *data, gfold_sdm_output output,
                                  const uint32_t *sites, size_t count, cl_mem values) {
    GFOLD_REQUIRE(model != NULL && data != NULL && values != NULL);
    GFOLD_REQUIRE(output >= GFOLD_SDM_LINK && output <= GFOLD_SDM_RESIDUAL);
    GFOLD_CHECK(gfold_buffer_check_foreign(gfold_sdm_model_context(model), values,
                                           gfold_product(count, model->layout.species * sizeof(float))));
    return predict_sites(model, data, (int)output, sites, count, (destination){.device = values});
}

// Replaces mu by one draw of a site's responses.
static void draw_site(const gfold_sdm_model *model, const double *loadings, const double *dispersions,
                      gfold_random random, float *values) {
    const size_t factors = model->layout.factors;
    double z[GFOLD_SDM_MAX_FACTORS];
    for (size_t d = 0; d < factors; d++) {
        z[d] = gfold_random_normal(&random);
    }
    for (size_t j = 0; j < model->layout.species; j++) {
        double eta = values[j];
        for (size_t d = 0; d < factors; d++) {
            eta += loadings[j * factors + d] * z[d];
        }
        values[j] =
            (float)gfold_sdm_draw(&random, model->options.family, model->options.link, eta, dispersions[j]);
    }
}

gfold_status gfold_sdm_sample(gfold_sdm_model *model, const gfold_sdm_data *data, uint64_t seed,
                              const uint32_t *sites, size_t count, float *responses) {
    GFOLD_CHECK(gfold_sdm_predict(model, data, GFOLD_SDM_LINK, sites, count, responses));
    gfold_status status = GFOLD_OK;
    const size_t species = model->layout.species;
    const uint64_t key = gfold_random_key(seed, "sdm sample", 0, GFOLD_NO_FOLD);
    double *loadings = NULL, *dispersions = NULL;
    GFOLD_TRY(GFOLD_NEW(loadings, species * model->layout.factors));
    GFOLD_TRY(GFOLD_NEW(dispersions, species));
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", loadings));
    GFOLD_TRY(gfold_sdm_model_read(model, "dispersions", dispersions));
    for (size_t index = 0; index < count; index++) {
        const uint64_t site = sites != NULL ? sites[index] : index;
        draw_site(model, loadings, dispersions, (gfold_random){key, site << 32U},
                  responses + index * species);
    }
done:
    free(loadings);
    free(dispersions);
    return status;
}
