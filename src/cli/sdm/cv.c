#include "cli/commands.h"
#include "cli/sdm/sdm.h"
#include <math.h>
#include <string.h>

#define FILE_PREFIX "file:"

typedef struct split_options {
    size_t size;
    char split[CLI_PATH];
} split_options;

static const gfold_option_table *split_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(TEXT, "split", split_options, split), .initial = "random",
         .choices = "random|blocks|file:PATH",
         .help = "sites at random, square blocks of --coords, or a table with a fold for each site"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(split_options, rows);
    return &table;
}

static gfold_status folds_from_file(cli_run *run, const char *path, cli_sdm_job *job) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(job->survey);
    const gfold_status status =
        gfold_folds_from_labels(sites->numbers->sites, sites->fold_labels, &job->folds);
    if (status != GFOLD_OK) {
        return GFOLD_FAIL(status, "%s: %s", path, gfold_last_error());
    }
    const int count = gfold_folds_count(job->folds);
    if (cli_given(run, "folds") && cli_fold_count(run) != count) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has %d folds, not %d; leave --folds out", path, count,
                          cli_fold_count(run));
    }
    return cli_record_option(run, "folds", json_integer(count));
}

static gfold_status load(cli_run *run, void **loaded) {
    const char *split = ((const split_options *)cli_options(run, split_table()))->split;
    const size_t prefix = strlen(FILE_PREFIX);
    const char *path =
        strncmp(split, FILE_PREFIX, prefix) == 0 && split[prefix] != '\0' ? split + prefix : NULL;
    const bool blocks = strcmp(split, "blocks") == 0;
    if (path == NULL && !blocks && strcmp(split, "random") != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--split is random, blocks or file:PATH, not \"%s\"", split);
    }
    if (!blocks && (cli_given(run, "buffer") || cli_given(run, "block-size"))) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--buffer and --block-size shape spatial blocks; add --split blocks");
    }
    GFOLD_CHECK(cli_sdm_load(run, path, loaded));
    cli_sdm_job *job = *loaded;
    const gfold_survey_sites *sites = gfold_survey_get_sites(job->survey);
    if (path != NULL) {
        return folds_from_file(run, path, job);
    }
    if (!blocks) {
        return gfold_folds_random(sites->numbers->sites, cli_fold_count(run), cli_seed(run), &job->folds);
    }
    if (sites->coordinates == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--split blocks needs two coordinates at every site; give them with --coords, "
                          "and add --space-basis none if the model is to have no spatial term");
    }
    return gfold_folds_blocks(sites->numbers->sites, sites->coordinates, cli_fold_count(run), cli_seed(run),
                              cli_options(run, gfold_block_option_table()), &job->folds);
}

static gfold_status claim(cli_run *run, const void *job) {
    GFOLD_CHECK(cli_claim_output(run, "out_of_fold.csv species_scores.csv"));
    return cli_sdm_claim_fit(run, job);
}

static gfold_status write_folds(cli_run *run, const cli_sdm_job *job) {
    gfold_csv *csv = NULL;
    gfold_status status = cli_start_table(run, "folds.csv", "site,fold", &csv);
    for (size_t site = 0; status == GFOLD_OK && site < gfold_folds_items(job->folds); site++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const float label = gfold_folds_labels(job->folds)[site];
        status = gfold_csv_end_row(csv);
        gfold_csv_text(csv, gfold_survey_site_name(job->survey, site, scratch));
        gfold_csv_floats(csv, &(float){label == GFOLD_ALWAYS_TRAIN ? NAN : label}, 1);
    }
    return cli_end_table(csv, status);
}

static gfold_status finish(cli_run *run, void *finished) {
    cli_sdm_job *job = finished;
    GFOLD_CHECK(write_folds(run, job));
    GFOLD_CHECK(cli_sdm_write_out_of_fold(run, job));
    gfold_context *context = NULL;
    GFOLD_CHECK(cli_context(run, &context));
    return cli_sdm_fit_all(run, job, context);
}

static const cli_workload workload = {
    .model_table = gfold_sdm_option_table,
    .score = "negative log-likelihood per site",
    .load = load,
    .claim = claim,
    .problem = cli_sdm_problem,
    .record_bytes = cli_sdm_record_bytes,
    .extract = cli_sdm_extract,
    .absorb = cli_sdm_absorb,
    .score_null = cli_sdm_score_null,
    .finish = finish,
    .batch = cli_sdm_batch,
    .destroy = cli_sdm_destroy,
};

const cli_command cli_sdm_cv_command = {
    .name = "sdm cv",
    .summary = "cross-validate and tune a species model",
    .description =
        "Scores each setting by its held-out likelihood and log-loss, beside intercepts alone. "
        "Writes scores.csv, folds.csv and cv.png; for the "
        "best setting, out_of_fold.csv and species_scores.csv; and what `sdm fit` writes, from its "
        "refit on all the sites.",
    .example = "sdm cv --species species.csv --env env.csv --factors 0,2,5 --env-l2 0,0.01 --out cv",
    .traits = CLI_USES_DEVICE | CLI_WRITES | CLI_SCHEDULES | CLI_TUNES | CLI_SELECTS,
    .groups = {CLI_SDM_MODEL_GROUPS,
               {"Folds", split_table, NULL},
               {"Spatial blocks", gfold_block_option_table, NULL}},
    .defaults = cli_sdm_defaults,
    .workload = &workload,
    .run = cli_cross_validate,
};
