#include "cli/commands.h"
#include "cli/sdm/sdm.h"

static gfold_status load(cli_run *run, void **job) {
    return cli_sdm_load(run, NULL, job);
}

static gfold_status fit(cli_run *run) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    void *job = NULL;
    cli_enter(run, CLI_PHASE_READ);
    GFOLD_TRY(load(run, &job));
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_TRY(cli_sdm_claim_fit(run, job));
    GFOLD_TRY(cli_context(run, &context));
    status = cli_sdm_fit_all(run, job, context);
done:
    cli_sdm_destroy(job);
    return status;
}

static const cli_workload workload = {
    .model_table = gfold_sdm_option_table,
    .load = load,
    .problem = cli_sdm_problem,
    .batch = cli_sdm_batch,
    .destroy = cli_sdm_destroy,
};

const cli_command cli_sdm_fit_command = {
    .name = "sdm fit",
    .summary = "fit a joint species distribution model",
    .description =
        "Fits the species' responses to the environment, to space and to each other. Writes model.npz, "
        "coefficients.csv, loadings.csv, correlations.csv (up to 2000 species), history.csv and pictures.",
    .example = "sdm fit --species species.csv --env env.csv --out fit",
    .traits = CLI_USES_DEVICE | CLI_WRITES,
    .groups = {CLI_SDM_MODEL_GROUPS},
    .defaults = cli_sdm_defaults,
    .workload = &workload,
    .run = fit,
};
