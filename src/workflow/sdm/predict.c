#include "workflow/job/commands.h"
#include "workflow/sdm/sdm.h"

typedef enum scale {
    SCALE_RESPONSE,
    SCALE_LINK
} scale;

typedef struct predict_options {
    size_t size;
    scale scale;
    double interval;
    char given[JOB_PATH], observed[JOB_PATH];
} predict_options;

static const gfold_option_table *predict_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(CHOICE, "scale", predict_options, scale), .initial = "response",
         .choices = "response|link",
         .help = "the mean response with the latent factors integrated out, or mu"},
        {GFOLD_OPTION(REAL, "interval", predict_options, interval), .initial = "0", .maximum = 0.9999,
         .help = "also write low.csv and high.csv, the ends of an interval of this level for each "
                 "prediction; try 0.9"},
        {GFOLD_OPTION(TEXT, "given", predict_options, given), .choices = "CSV",
         .help = "species observed at these sites, on which the others are conditioned"},
        {GFOLD_OPTION(TEXT, "observed", predict_options, observed), .choices = "CSV",
         .help = "species observed at these sites, for residuals.csv and their log-likelihood"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(predict_options, rows);
    return &table;
}

static gfold_status predict(gfold_job *job) {
    const predict_options *options = gfold_job_values(job, predict_table());
    const gfold_job_sdm_paths *paths = gfold_job_values(job, gfold_job_sdm_site_table());
    const bool conditional = options->given[0] != '\0';
    if (conditional &&
        (options->scale == SCALE_LINK || options->observed[0] != '\0' || options->interval > 0)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--given predicts responses from other species; it goes with "
                                                "neither --scale link nor --observed nor --interval");
    }
    const gfold_sdm_output unconditional = options->scale == SCALE_LINK ? GFOLD_SDM_LINK : GFOLD_SDM_MARGINAL;
    const gfold_job_sdm_stream stream = {
        .model_path = gfold_job_operand(job, 0),
        .files = {.size = sizeof stream.files,
                  conditional ? options->given : options->observed,
                  paths->env,
                  paths->coords},
        .result = "predictions.csv",
        .output = conditional ? GFOLD_SDM_CONDITIONAL : unconditional,
        .scores = options->observed[0] != '\0',
        .interval = options->interval,
    };
    return gfold_job_sdm_run_stream(job, &stream);
}

const gfold_command gfold_sdm_predict_command = {
    .name = "sdm predict",
    .summary = "predict species at new sites from a saved model",
    .description =
        "Writes predictions.csv: a site column, then one for each species, with rows in the input's order. "
        "Sites are streamed, so there may be millions.",
    .operands = "MODEL",
    .example = "sdm predict fit/model.npz --env new.csv --out predicted",
    .results = "predictions.csv low.csv high.csv residuals.csv",
    .traits = JOB_USES_DEVICE | JOB_WRITES,
    .groups = {{"Tables", gfold_job_sdm_site_table, NULL},
               {"Prediction", predict_table, NULL},
               {"Reading tables", gfold_table_option_table, NULL}},
    .run = predict,
};
