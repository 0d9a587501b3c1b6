// A model's residuals at the sites of its survey, a block at a time.
#include "workflow/sdm/sdm.h"

gfold_status gfold_job_sdm_visit_residuals(gfold_job *job, gfold_sdm_model *model, const gfold_sdm_data *data,
                                           size_t species, bool as_quantiles,
                                           gfold_job_sdm_block_visitor visit, void *user) {
    gfold_status status = GFOLD_OK;
    const size_t sites = gfold_sdm_data_sites(data);
    const size_t block = JOB_SDM_MIN(sites, 1 + JOB_SDM_BLOCK_CELLS / species);
    uint32_t *listed = NULL;
    float *values = NULL;
    GFOLD_TRY(JOB_NEW(listed, block));
    GFOLD_TRY(JOB_NEW(values, block * species));
    for (size_t first = 0; first < sites; first += block) {
        const size_t count = JOB_SDM_MIN(block, sites - first);
        for (size_t i = 0; i < count; i++) {
            listed[i] = (uint32_t)(first + i);
        }
        GFOLD_TRY(as_quantiles
                      ? gfold_sdm_quantile_residuals(model, data, gfold_job_seed(job), listed, count, values)
                      : gfold_sdm_predict(model, data, GFOLD_SDM_RESIDUAL, listed, count, values));
        GFOLD_TRY(visit(user, (gfold_job_sdm_block){first, count, values}));
        GFOLD_TRY(gfold_job_sdm_report_sites(job, first + count, sites));
    }
done:
    free(values);
    free(listed);
    return status;
}
