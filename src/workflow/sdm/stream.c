// A saved model at new sites, a block at a time, so that memory does not grow with the table.
#include "workflow/sdm/sdm.h"
#include <math.h>

#define MAX_BLOCK_SITES ((size_t)16384)

static const char *const END_FILES[] = {"low.csv", "high.csv"};

typedef struct pipeline {
    gfold_job *job;
    const gfold_job_sdm_stream *stream;
    gfold_context *context;
    gfold_sdm_model *model;
    gfold_survey *survey;
    gfold_csv *result, *residuals, *ends[2];
    float *values;
    double *site_scores;
    size_t done, incomplete;
    bool has_new_groups;
    gfold_job_sdm_far_sites far;
    double log_likelihood, variance;
} pipeline;

static gfold_status score_block(pipeline *p, const gfold_sdm_data *data) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(p->survey);
    gfold_sdm_score score;
    GFOLD_CHECK(
        gfold_sdm_predict(p->model, data, GFOLD_SDM_RESIDUAL, NULL, sites->numbers->sites, p->values));
    GFOLD_CHECK(gfold_job_sdm_add_sites(p->residuals, p->survey, 0, sites->numbers->sites, p->values));
    GFOLD_CHECK(gfold_sdm_log_likelihood(p->model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN,
                                         gfold_job_observer(p->job), &score, sizeof score, p->site_scores,
                                         NULL));
    for (size_t i = 0; i < sites->numbers->sites; i++) {
        p->log_likelihood += sites->incomplete[i] ? 0 : p->site_scores[i];
    }
    for (size_t at = 0; at < sites->numbers->sites * sites->numbers->groupings; at++) {
        p->has_new_groups |=
            sites->numbers->groups[at] >= sites->numbers->group_counts[at % sites->numbers->groupings];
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

    GFOLD_TRY(p->stream->draws
                  ? gfold_sdm_sample(p->model, data, gfold_job_seed(p->job), NULL, count, p->values)
                  : gfold_sdm_predict(p->model, data, p->stream->output, NULL, count, p->values));
    GFOLD_TRY(gfold_job_sdm_add_sites(p->result, p->survey, 0, count, p->values));
    for (int end = 0; p->stream->interval > 0 && end < 2; end++) {
        GFOLD_TRY(gfold_sdm_predict_quantile(p->model, data, p->stream->output,
                                             0.5 + (end - 0.5) * p->stream->interval, NULL, count,
                                             p->values));
        GFOLD_TRY(gfold_job_sdm_add_sites(p->ends[end], p->survey, 0, count, p->values));
    }
    GFOLD_TRY(p->stream->scores ? score_block(p, data) : GFOLD_OK);
    GFOLD_TRY(gfold_job_sdm_find_far_sites(p->model, p->survey, &p->far));
    for (size_t i = 0; i < count; i++) {
        p->incomplete += sites->incomplete[i];
    }
    p->done += count;
done:
    gfold_sdm_data_destroy(data);
    return status;
}

static gfold_status write_blocks(pipeline *p) {
    const gfold_observer *observer = gfold_job_observer(p->job);
    const gfold_sdm_schema *schema = gfold_survey_get_schema(p->survey);
    const size_t total = gfold_survey_get_sites(p->survey)->rows;
    const size_t block = JOB_SDM_MIN(
        MAX_BLOCK_SITES, 1 + JOB_SDM_BLOCK_CELLS / (schema->species + gfold_job_sdm_column_count(schema)));
    GFOLD_CHECK(JOB_NEW(p->values, block * schema->species));
    GFOLD_CHECK(JOB_NEW(p->site_scores, block));
    GFOLD_CHECK(gfold_job_sdm_start_species_table(p->job, p->stream->result, "site", schema, &p->result));
    if (p->stream->scores) {
        GFOLD_CHECK(
            gfold_job_sdm_start_species_table(p->job, "residuals.csv", "site", schema, &p->residuals));
    }
    for (int end = 0; p->stream->interval > 0 && end < 2; end++) {
        GFOLD_CHECK(gfold_job_sdm_start_species_table(p->job, END_FILES[end], "site", schema, &p->ends[end]));
    }
    while (p->done < total) {
        GFOLD_CHECK(gfold_survey_next(p->survey, block, observer));
        GFOLD_CHECK(write_block(p));
        GFOLD_CHECK(gfold_job_sdm_report_sites(p->job, p->done, total));
    }
    return GFOLD_OK;
}

static gfold_status report(const pipeline *p) {
    const size_t species = gfold_survey_get_schema(p->survey)->species;
    if (p->incomplete > 0) {
        gfold_warn(gfold_job_observer(p->job), "missing-covariates",
                   "%zu of %zu sites have missing covariates, and their rows are NA", p->incomplete, p->done);
    }
    if (p->has_new_groups) {
        gfold_warn(gfold_job_observer(p->job), "new-groups",
                   "the log-likelihood takes the effects of new groups to be 0, so it can be far too low; to "
                   "score a model on new groups, use the log_loss of `sdm cv` with --split groups:COLUMN");
    }
    if (p->far.count > 0) {
        gfold_warn(gfold_job_observer(p->job), "far-from-training",
                   "%zu of %zu sites lie far outside the environment that the model was fitted to, so do not "
                   "trust their "
                   "rows; at site %s, \"%s\" is %.0f standard deviations from its mean. Check its units",
                   p->far.count, p->done, p->far.site,
                   gfold_design_column_name(gfold_survey_get_schema(p->survey)->env, p->far.column),
                   p->far.distance);
    }
    gfold_job_report(p->job, "%s: %zu sites, %zu species", p->stream->result, p->done, species);
    if (p->stream->scores) {
        gfold_job_report(p->job, "log-likelihood of the observations %.2f (Monte-Carlo error %.2f)",
                         p->log_likelihood, sqrt(p->variance));
        GFOLD_CHECK(gfold_job_summarise(p->job, "{s:o, s:o}", "log_likelihood",
                                        gfold_json_real(p->log_likelihood), "log_likelihood_error",
                                        gfold_json_real(sqrt(p->variance))));
    }
    return gfold_job_summarise(p->job, "{s:I, s:I}", "sites", (json_int_t)p->done, "species",
                               (json_int_t)species);
}

gfold_status gfold_job_sdm_run_stream(gfold_job *job, const gfold_job_sdm_stream *stream) {
    gfold_status status = GFOLD_OK;
    pipeline p = {.job = job, .stream = stream};
    gfold_sdm_file *file = NULL;
    gfold_job_enter(job, JOB_PHASE_READ);
    GFOLD_TRY(gfold_job_sdm_add_files(job, &stream->files));
    GFOLD_TRY(gfold_sdm_file_read(stream->model_path, &file));
    GFOLD_TRY(gfold_survey_open(&stream->files, gfold_job_values(job, gfold_table_option_table()),
                                gfold_sdm_file_schema(file), gfold_job_observer(job), &p.survey));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    GFOLD_TRY(gfold_job_claim_output(job, stream->result));
    GFOLD_TRY(gfold_job_claim_output(job, stream->scores ? "residuals.csv" : ""));
    GFOLD_TRY(gfold_job_claim_output(job, stream->interval > 0 ? "low.csv high.csv" : ""));
    GFOLD_TRY(gfold_job_context(job, &p.context));
    GFOLD_TRY(gfold_sdm_file_model(file, p.context, &p.model));
    GFOLD_TRY(write_blocks(&p));
    status = report(&p);
done:
    status = gfold_job_end_table(p.residuals, gfold_job_end_table(p.result, status));
    status = gfold_job_end_table(p.ends[1], gfold_job_end_table(p.ends[0], status));
    free(p.site_scores);
    free(p.values);
    gfold_sdm_model_destroy(p.model);
    gfold_survey_destroy(p.survey);
    gfold_sdm_file_destroy(file);
    return status;
}
