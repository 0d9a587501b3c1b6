#include "workflow/job/commands.h"
#include "workflow/sdm/sdm.h"

static gfold_status load(gfold_job *job, void **state) {
    return gfold_job_sdm_load(job, NULL, state);
}

static gfold_status fit(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    gfold_split *split = NULL;
    gfold_sdm_data *data = NULL;
    void *state = NULL;
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_TRY(load(job, &state));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_TRY(gfold_job_sdm_claim_fit(job, state));
    GFOLD_TRY(gfold_job_split(job, &split));
    GFOLD_TRY(gfold_job_sdm_data(state, gfold_split_lead(split), &data));
    GFOLD_TRY(gfold_sdm_data_split(data, split));
    GFOLD_TRY(gfold_job_sdm_fit_all(job, state, gfold_split_lead(split)));
    status = gfold_job_report_split(job, split, NULL);
done:
    gfold_split_destroy(split);
    gfold_job_sdm_destroy(state);
    return status;
}

static const gfold_workload workload = {
    .model_table = gfold_sdm_option_table,
    .load = load,
    .problem = gfold_job_sdm_problem,
    .batch = gfold_job_sdm_batch,
    .destroy = gfold_job_sdm_destroy,
};

const gfold_command gfold_sdm_fit_command = {
    .name = "sdm fit",
    .summary = "fit a joint species distribution model",
    .description =
        "Fits the species' responses to the environment, to space and to each other. Writes model.npz, "
        "coefficients.csv, loadings.csv, correlations.csv (up to 2000 species), history.csv and pictures.",
    .example = "sdm fit --species species.csv --env env.csv --out fit",
    .results = JOB_SDM_FIT_RESULTS,
    .traits = JOB_USES_DEVICE | JOB_WRITES,
    .groups = {JOB_SDM_MODEL_GROUPS, JOB_SPLIT_GROUP},
    .defaults = gfold_job_sdm_defaults,
    .workload = &workload,
    .run = fit,
};
