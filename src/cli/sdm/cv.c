#include "cli/commands.h"
#include "cli/sdm/sdm.h"
#include <math.h>
#include <string.h>

// Out-of-fold predictions are gathered in memory, up to this many sites x species.
#define MAX_GATHERED_CELLS ((size_t)250000000)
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

static gfold_status make_room(cli_sdm_job *job, const gfold_sdm_survey *numbers) {
    GFOLD_CHECK(CLI_NEW(job->log_likelihood, (size_t)gfold_folds_count(job->folds) * numbers->species));
    GFOLD_CHECK(CLI_NEW(job->out_of_fold, numbers->sites * numbers->species));
    for (size_t i = 0; i < numbers->sites * numbers->species; i++) {
        job->out_of_fold[i] = NAN;
    }
    return GFOLD_OK;
}

// Counts a fold's test sites, and lists them unless `tested` is NULL.
static size_t list_tested(const cli_sdm_job *job, int fold, uint32_t *tested) {
    size_t count = 0;
    for (size_t site = 0; site < gfold_folds_items(job->folds); site++) {
        if (gfold_folds_labels(job->folds)[site] == fold) {
            if (tested != NULL) {
                tested[count] = (uint32_t)site;
            }
            count++;
        }
    }
    return count;
}

// A fold's record has a double for each species, its held-out log-likelihood, and then a row of floats for
// each test site, its predictions.
static size_t record_bytes(const void *loaded, int fold) {
    const cli_sdm_job *job = loaded;
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(job->survey)->numbers;
    if (numbers->sites > MAX_GATHERED_CELLS / numbers->species) {
        return 0;
    }
    return numbers->species * (sizeof(double) + list_tested(job, fold, NULL) * sizeof(float));
}

static gfold_status extract(void *loaded, int fold, void *model, void *record) {
    gfold_status status = GFOLD_OK;
    cli_sdm_job *job = loaded;
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(job->survey)->numbers;
    double *log_likelihood = record;
    float *predictions = (void *)(log_likelihood + numbers->species);
    gfold_sdm_data *data = NULL;
    gfold_sdm_score score;
    uint32_t *tested = NULL;
    GFOLD_TRY(CLI_NEW(tested, numbers->sites));
    GFOLD_TRY(cli_sdm_job_data(job, gfold_sdm_model_context(model), &data));
    GFOLD_TRY(gfold_sdm_predict(model, data, GFOLD_SDM_MARGINAL, tested, list_tested(job, fold, tested),
                                predictions));
    status = gfold_sdm_log_likelihood(model, data, fold, GFOLD_ROLE_TEST, NULL, &score, sizeof score, NULL,
                                      log_likelihood);
done:
    free(tested);
    return status;
}

static gfold_status absorb(void *loaded, int fold, const void *record) {
    cli_sdm_job *job = loaded;
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(job->survey)->numbers;
    const size_t species = numbers->species;
    const double *log_likelihood = record;
    const float *row = (const void *)(log_likelihood + species);
    GFOLD_CHECK(job->out_of_fold == NULL ? make_room(job, numbers) : GFOLD_OK);
    memcpy(&job->log_likelihood[(size_t)fold * species], log_likelihood, species * sizeof *log_likelihood);
    for (size_t site = 0; site < numbers->sites; site++) {
        if (gfold_folds_labels(job->folds)[site] == fold) {
            memcpy(&job->out_of_fold[site * species], row, species * sizeof *row);
            row += species;
        }
    }
    return GFOLD_OK;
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

static gfold_status compare(const cli_sdm_job *job, gfold_sdm_metrics *mean, gfold_sdm_metrics *per_species) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(job->survey);
    const size_t cells = sites->numbers->sites * sites->numbers->species;
    const uint8_t *bytes = sites->responses;
    float *widened = NULL;
    if (sites->numbers->response_type == GFOLD_SDM_BYTES) {
        GFOLD_CHECK(CLI_NEW(widened, cells));
        for (size_t i = 0; i < cells; i++) {
            widened[i] = bytes[i] == GFOLD_SDM_MISSING_BYTE ? NAN : (float)bytes[i];
        }
    }
    const gfold_status status = gfold_sdm_compare(
        gfold_survey_get_schema(job->survey)->family, sites->numbers->sites, sites->numbers->species,
        widened != NULL ? widened : sites->responses, job->out_of_fold, mean, sizeof *mean, per_species);
    free(widened);
    return status;
}

static gfold_status summarise(cli_run *run, bool binomial, double log_likelihood,
                              const gfold_sdm_metrics *mean) {
    if (binomial) {
        cli_result(run, "out of fold, mean over species: AUC %.4f, Tjur R2 %.4f, TSS %.4f, RMSE %.4g",
                   mean->auc, mean->tjur_r2, mean->tss, mean->rmse);
    } else {
        cli_result(run, "out of fold, mean over species: RMSE %.4g", mean->rmse);
    }
    return cli_summarise(run, "{s:{s:o, s:o, s:o, s:o, s:o, s:o}}", "out_of_fold", "log_likelihood",
                         cli_json_real(log_likelihood), "auc", cli_json_real(mean->auc), "tjur_r2",
                         cli_json_real(mean->tjur_r2), "tss", cli_json_real(mean->tss), "log_loss",
                         cli_json_real(mean->log_loss), "rmse", cli_json_real(mean->rmse));
}

static gfold_status write_species_scores(cli_run *run, const cli_sdm_job *job) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_schema *schema = gfold_survey_get_schema(job->survey);
    const bool binomial = schema->family == GFOLD_SDM_BINOMIAL;
    gfold_sdm_metrics mean;
    gfold_sdm_metrics *metrics = NULL;
    gfold_csv *csv = NULL;
    double total = 0;
    GFOLD_TRY(CLI_NEW(metrics, schema->species));
    GFOLD_TRY(compare(job, &mean, metrics));
    GFOLD_TRY(cli_start_table(run, "species_scores.csv",
                              binomial ? "species,log_likelihood,rmse,auc,tjur_r2,tss,log_loss"
                                       : "species,log_likelihood,rmse",
                              &csv));
    for (size_t j = 0; j < schema->species; j++) {
        double values[] = {
            0, metrics[j].rmse, metrics[j].auc, metrics[j].tjur_r2, metrics[j].tss, metrics[j].log_loss};
        for (size_t fold = 0; fold < (size_t)gfold_folds_count(job->folds); fold++) {
            values[0] += job->log_likelihood[fold * schema->species + j];
        }
        total += values[0];
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_csv_text(csv, schema->species_names[j]);
        for (size_t k = 0; k < (binomial ? sizeof values / sizeof *values : 2); k++) {
            gfold_csv_real(csv, values[k]);
        }
    }
    status = summarise(run, binomial, total, &mean);
done:
    free(metrics);
    return cli_end_table(csv, status);
}

static gfold_status write_out_of_fold(cli_run *run, const cli_sdm_job *job) {
    gfold_csv *csv = NULL;
    gfold_status status = cli_sdm_start_species_table(run, "out_of_fold.csv", "site",
                                                      gfold_survey_get_schema(job->survey), &csv);
    if (status == GFOLD_OK) {
        status = cli_sdm_add_sites(csv, job->survey, 0, gfold_folds_items(job->folds), job->out_of_fold);
    }
    return cli_end_table(csv, status);
}

static gfold_status finish(cli_run *run, void *finished) {
    cli_sdm_job *job = finished;
    GFOLD_CHECK(write_folds(run, job));
    if (job->out_of_fold != NULL) {
        GFOLD_CHECK(write_out_of_fold(run, job));
        GFOLD_CHECK(write_species_scores(run, job));
    } else {
        gfold_warn(cli_observer(run), "output-left-out",
                   "out_of_fold.csv and species_scores.csv are left out above %zu sites x species",
                   MAX_GATHERED_CELLS);
    }
    gfold_context *context = NULL;
    GFOLD_CHECK(cli_context(run, &context));
    return cli_sdm_fit_all(run, job, context);
}

static const cli_workload workload = {
    .model_table = gfold_sdm_option_table,
    .score = "negative log-likelihood per site",
    .load = load,
    .problem = cli_sdm_problem,
    .record_bytes = record_bytes,
    .extract = extract,
    .absorb = absorb,
    .finish = finish,
    .batch = cli_sdm_batch,
    .destroy = cli_sdm_destroy,
};

const cli_command cli_sdm_cv_command = {
    .name = "sdm cv",
    .summary = "cross-validate and tune a species model",
    .description =
        "Scores each setting by its held-out likelihood. Writes scores.csv, folds.csv and cv.png; for the "
        "best setting, out_of_fold.csv and species_scores.csv; and what `sdm fit` writes, from its "
        "refit on all the sites.",
    .example = "sdm cv --species species.csv --env env.csv --factors 0,2,5 --env-l2 0,0.01 --out cv",
    .traits = CLI_USES_DEVICE | CLI_WRITES | CLI_SCHEDULES | CLI_TUNES,
    .groups = {CLI_SDM_MODEL_GROUPS,
               {"Folds", split_table, NULL},
               {"Spatial blocks", gfold_block_option_table, NULL}},
    .workload = &workload,
    .run = cli_cross_validate,
};
