#include "workflow/job/commands.h"
#include "workflow/sdm/sdm.h"

static gfold_status record_options(gfold_job *job, const gfold_sdm_options *options) {
    const gfold_option_table *table = gfold_sdm_option_table();
    for (const gfold_option *option = table->options; option < table->options + table->count; option++) {
        char scratch[GFOLD_NUMBER_TEXT];
        GFOLD_CHECK(gfold_job_record_option(
            job, option->name, gfold_json_option(option, gfold_option_text(option, options, scratch))));
    }
    return GFOLD_OK;
}

static gfold_status export_model(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_file *file = NULL;
    gfold_context *context = NULL;
    gfold_sdm_model *model = NULL;
    gfold_sdm_info info;
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_TRY(gfold_sdm_file_read(gfold_job_operand(job, 0), &file));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_TRY(gfold_job_sdm_claim_tables(job, gfold_sdm_file_schema(file)));
    GFOLD_TRY(gfold_job_context(job, &context));
    GFOLD_TRY(gfold_sdm_file_model(file, context, &model));
    gfold_sdm_model_get_info(model, &info, sizeof info);
    gfold_job_sdm_report_model(job, &info);
    if (!info.converged && gfold_sdm_model_options(model)->epochs == GFOLD_AUTO) {
        gfold_warn(gfold_job_observer(job), "not-converged",
                   "this model's fit did not converge; fit it again with a larger --max-epochs");
    }
    GFOLD_TRY(record_options(job, gfold_sdm_model_options(model)));
    status = gfold_job_sdm_write_tables(job, model, gfold_sdm_file_schema(file));
done:
    gfold_sdm_model_destroy(model);
    gfold_sdm_file_destroy(file);
    return status;
}

const gfold_command gfold_sdm_export_command = {
    .name = "sdm export",
    .summary = "write the tables and pictures of a saved model",
    .description = "Writes what the fit wrote beside the model: coefficients.csv, loadings.csv, "
                   "correlations.csv, history.csv and pictures. The summary has the options of the fit.",
    .operands = "MODEL",
    .example = "sdm export model.npz --out tables",
    .results = JOB_SDM_TABLES,
    .traits = JOB_USES_DEVICE | JOB_WRITES,
    .run = export_model,
};
