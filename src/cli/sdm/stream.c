// A saved model at new sites, a block at a time, so that memory does not grow with the table.
#include "cli/sdm/sdm.h"
#include <math.h>

#define MAX_BLOCK_SITES ((size_t)16384)

typedef struct pipeline {
    cli_run *run;
    const cli_sdm_stream *stream;
    gfold_context *context;
    gfold_sdm_model *model;
    gfold_survey *survey;
    gfold_csv *result, *residuals;
    float *values;
    double *site_scores;
    size_t done, incomplete;
    cli_sdm_far_sites far;
    double log_likelihood, variance;
} pipeline;

static gfold_status score_block(pipeline *p, const gfold_sdm_data *data) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(p->survey);
    gfold_sdm_score score;
    GFOLD_CHECK(
        gfold_sdm_predict(p->model, data, GFOLD_SDM_RESIDUAL, NULL, sites->numbers->sites, p->values));
    GFOLD_CHECK(cli_sdm_add_sites(p->residuals, p->survey, 0, sites->numbers->sites, p->values));
    GFOLD_CHECK(gfold_sdm_log_likelihood(p->model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN,
                                         cli_observer(p->run), &score, sizeof score, p->site_scores, NULL));
    for (size_t i = 0; i < sites->numbers->sites; i++) {
        p->log_likelihood += sites->incomplete[i] ? 0 : p->site_scores[i];
    }
    p->variance += score.error * score.error;
    return GFOLD_OK;
}

static gfold_status write_block(pipeline *p) {
    gfold_status status = GFOLD_OK;
    const gfold_survey_sites *sites = gfold_survey_get_sites(p->survey);
    const size_t count = sites->numbers->sites;
    gfold_sdm_data *data = NULL;
    GFOLD_TRY(gfold_survey_upload(p->survey, p->context, &data));
    // Each block numbers its sites from 0, so it needs a seed of its own.
    GFOLD_TRY(p->stream->draws
                  ? gfold_sdm_sample(p->model, data, cli_seed(p->run) + ((uint64_t)p->done << 32U), NULL,
                                     count, p->values)
                  : gfold_sdm_predict(p->model, data, p->stream->output, NULL, count, p->values));
    GFOLD_TRY(cli_sdm_add_sites(p->result, p->survey, 0, count, p->values));
    GFOLD_TRY(p->stream->scores ? score_block(p, data) : GFOLD_OK);
    GFOLD_TRY(cli_sdm_find_far_sites(p->model, p->survey, &p->far));
    for (size_t i = 0; i < count; i++) {
        p->incomplete += sites->incomplete[i];
    }
    p->done += count;
done:
    gfold_sdm_data_destroy(data);
    return status;
}

static gfold_status write_blocks(pipeline *p) {
    const gfold_observer *observer = cli_observer(p->run);
    const gfold_sdm_schema *schema = gfold_survey_get_schema(p->survey);
    const size_t total = gfold_survey_get_sites(p->survey)->rows;
    const size_t block = CLI_SDM_MIN(
        MAX_BLOCK_SITES, 1 + CLI_SDM_BLOCK_CELLS / (schema->species + cli_sdm_column_count(schema)));
    GFOLD_CHECK(CLI_NEW(p->values, block * schema->species));
    GFOLD_CHECK(CLI_NEW(p->site_scores, block));
    GFOLD_CHECK(cli_sdm_start_species_table(p->run, p->stream->result, "site", schema, &p->result));
    if (p->stream->scores) {
        GFOLD_CHECK(cli_sdm_start_species_table(p->run, "residuals.csv", "site", schema, &p->residuals));
    }
    while (p->done < total) {
        GFOLD_CHECK(gfold_survey_next(p->survey, block, observer));
        GFOLD_CHECK(write_block(p));
        GFOLD_CHECK(cli_sdm_report_sites(p->run, p->done, total));
    }
    return GFOLD_OK;
}

static gfold_status report(const pipeline *p) {
    const size_t species = gfold_survey_get_schema(p->survey)->species;
    if (p->incomplete > 0) {
        gfold_warn(cli_observer(p->run), "missing-covariates",
                   "%zu of %zu sites have missing covariates, and their rows are NA", p->incomplete, p->done);
    }
    if (p->far.count > 0) {
        gfold_warn(cli_observer(p->run), "far-from-training",
                   "%zu of %zu sites lie far outside the environment that the model was fitted to, so do not "
                   "trust their "
                   "rows; at site %s, \"%s\" is %.0f standard deviations from its mean. Check its units",
                   p->far.count, p->done, p->far.site,
                   gfold_design_column_name(gfold_survey_get_schema(p->survey)->env, p->far.column),
                   p->far.distance);
    }
    cli_result(p->run, "%s: %zu sites, %zu species", p->stream->result, p->done, species);
    if (p->stream->scores) {
        cli_result(p->run, "log-likelihood of the observations %.2f (Monte-Carlo error %.2f)",
                   p->log_likelihood, sqrt(p->variance));
        GFOLD_CHECK(cli_summarise(p->run, "{s:o, s:o}", "log_likelihood", cli_json_real(p->log_likelihood),
                                  "log_likelihood_error", cli_json_real(sqrt(p->variance))));
    }
    return cli_summarise(p->run, "{s:I, s:I}", "sites", (json_int_t)p->done, "species", (json_int_t)species);
}

gfold_status cli_sdm_run_stream(cli_run *run, const cli_sdm_stream *stream) {
    gfold_status status = GFOLD_OK;
    pipeline p = {.run = run, .stream = stream};
    gfold_sdm_file *file = NULL;
    cli_enter(run, CLI_PHASE_READ);
    GFOLD_TRY(cli_sdm_add_files(run, &stream->files));
    GFOLD_TRY(gfold_sdm_file_read(stream->model_path, &file));
    GFOLD_TRY(gfold_survey_open(&stream->files, cli_options(run, gfold_table_option_table()),
                                gfold_sdm_file_schema(file), cli_observer(run), &p.survey));
    cli_enter(run, CLI_PHASE_OTHER);
    GFOLD_TRY(cli_claim_output(run, stream->result));
    GFOLD_TRY(cli_claim_output(run, stream->scores ? "residuals.csv" : ""));
    GFOLD_TRY(cli_context(run, &p.context));
    GFOLD_TRY(gfold_sdm_file_model(file, p.context, &p.model));
    GFOLD_TRY(write_blocks(&p));
    status = report(&p);
done:
    status = cli_end_table(p.residuals, cli_end_table(p.result, status));
    free(p.site_scores);
    free(p.values);
    gfold_sdm_model_destroy(p.model);
    gfold_survey_destroy(p.survey);
    gfold_sdm_file_destroy(file);
    return status;
}
