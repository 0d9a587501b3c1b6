// The probability of each response by itself, whatever the other species at its site do.
#include "core/memory.h"
#include "core/progress.h"
#include "sdm/explain/refit.h"
#include "sdm/model/predictor.h"
#include <math.h>

static gfold_status add_chunk(gfold_sdm_workspace *work, float *cells, bool counts, gfold_sdm_loss *losses) {
    const gfold_sdm_chunk *chunk = &work->chunk;
    GFOLD_CHECK(gfold_sdm_forward(work));
    GFOLD_CHECK(gfold_sdm_forward_unknown(work));
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_log_loss", VECTORS, (size_t)chunk->sites * chunk->stride,
                                 GFOLD_SDM_SURVEY(work), GFOLD_SDM_BUFFER(work, UNKNOWN),
                                 GFOLD_SDM_BUFFER(work, MEANS)));
    GFOLD_CHECK(gfold_sdm_read_cells(work, GFOLD_SDM_MEANS, 0, cells));
    for (size_t site = 0; site < chunk->sites; site++, cells += chunk->species) {
        for (size_t j = 0; j < chunk->species; j++) {
            if (!isnan(cells[j])) {
                losses[j].total += cells[j];
                losses[j].responses += counts;
            }
        }
    }
    return GFOLD_OK;
}

static gfold_status add_part(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                             size_t count, bool counts, const gfold_observer *observer,
                             gfold_sdm_loss *per_species) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_workspace work = {0};
    float *cells = NULL;
    GFOLD_TRY(gfold_sdm_workspace_create(&work, model, data, GFOLD_SDM_TO_PREDICT, sites, count));
    GFOLD_TRY(GFOLD_NEW(cells, work.plan.chunk_sites * model->layout.species));
    for (size_t first = 0; first < count;) {
        first += gfold_sdm_select(&work, first, count);
        GFOLD_TRY(add_chunk(&work, cells, counts, per_species));
        GFOLD_TRY(gfold_report(
            observer,
            (gfold_progress){.unit = "site", .done = (int64_t)first, .total = (int64_t)count, .loss = NAN}));
    }
done:
    gfold_sdm_workspace_release(&work);
    free(cells);
    return status;
}

gfold_status gfold_sdm_add_log_loss(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                                    size_t count, const gfold_observer *observer,
                                    gfold_sdm_loss *per_species) {
    GFOLD_CHECK(add_part(model, data, sites, count, true, observer, per_species));
    return model->amounts != NULL ? add_part(model->amounts, data, sites, count, false, observer, per_species)
                                  : GFOLD_OK;
}

gfold_status gfold_sdm_log_loss(gfold_sdm_model *model, const gfold_sdm_data *data, int fold, gfold_role role,
                                const gfold_observer *observer, gfold_sdm_loss *per_species) {
    GFOLD_REQUIRE(model != NULL && data != NULL && per_species != NULL);
    GFOLD_CHECK(gfold_sdm_model_check(model, data, true));
    uint32_t *sites = NULL;
    size_t count = 0;
    memset(per_species, 0, model->layout.species * sizeof *per_species);
    GFOLD_CHECK(gfold_sdm_data_list(data, fold, role, &sites, &count));
    const gfold_status status = gfold_sdm_add_log_loss(model, data, sites, count, observer, per_species);
    free(sites);
    return status;
}

double gfold_sdm_mean_loss(const gfold_sdm_loss *losses, size_t count) {
    double total = 0, responses = 0;
    for (size_t index = 0; losses != NULL && index < count; index++) {
        total += losses[index].total;
        responses += (double)losses[index].responses;
    }
    return responses > 0 ? total / responses : NAN;
}
