#include "workflow/job/commands.h"
#include "workflow/sdm/sdm.h"
#include <math.h>
#include <string.h>

typedef struct split_options {
    size_t size;
    char split[JOB_PATH];
} split_options;

static const gfold_option_table *split_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(TEXT, "split", split_options, split), .initial = "random",
         .choices = "random|blocks|groups:COLUMN|file:PATH",
         .help = "sites at random, square blocks of --coords, whole groups that a column of --env names, or "
                 "a table with a fold for each site"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(split_options, rows);
    return &table;
}

static gfold_status folds_from_file(gfold_job *job, const char *path, gfold_sdm_state *state) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(state->survey);
    const gfold_status status =
        gfold_folds_from_labels(sites->numbers->sites, sites->fold_labels, &state->folds);
    if (status != GFOLD_OK) {
        return GFOLD_FAIL(status, "%s: %s", path, gfold_last_error());
    }
    const int count = gfold_folds_count(state->folds);
    if (gfold_job_given(job, "folds") && gfold_job_fold_count(job) != count) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has %d folds, not %d; leave --folds out", path, count,
                          gfold_job_fold_count(job));
    }
    return gfold_job_record_option(job, "folds", json_integer(count));
}

// What follows the prefix, or NULL if nothing does.
static const char *after(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] != '\0' ? text + length : NULL;
}

static gfold_status load(gfold_job *job, void **loaded) {
    const char *split = ((const split_options *)gfold_job_values(job, split_table()))->split;
    const char *path = after(split, "file:"), *groups = after(split, "groups:");
    const bool blocks = strcmp(split, "blocks") == 0;
    if (path == NULL && groups == NULL && !blocks && strcmp(split, "random") != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--split is random, blocks, groups:COLUMN or file:PATH, not \"%s\"", split);
    }
    if (groups != NULL) {
        GFOLD_CHECK(gfold_options_set(gfold_survey_option_table(),
                                      gfold_job_values(job, gfold_survey_option_table()), "group-column",
                                      groups));
    }
    if (!blocks && (gfold_job_given(job, "buffer") || gfold_job_given(job, "block-size"))) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--buffer and --block-size shape spatial blocks; add --split blocks");
    }
    GFOLD_CHECK(gfold_job_sdm_load(job, path, loaded));
    gfold_sdm_state *state = *loaded;
    const gfold_survey_sites *sites = gfold_survey_get_sites(state->survey);
    if (path != NULL) {
        return folds_from_file(job, path, state);
    }
    if (groups != NULL) {
        return gfold_folds_groups(sites->numbers->sites, sites->groups, gfold_job_fold_count(job),
                                  gfold_job_seed(job), &state->folds);
    }
    if (!blocks) {
        return gfold_folds_random(sites->numbers->sites, gfold_job_fold_count(job), gfold_job_seed(job),
                                  &state->folds);
    }
    if (sites->coordinates == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--split blocks needs two coordinates at every site; give them with --coords, "
                          "and add --space-basis none if the model is to have no spatial term");
    }
    return gfold_folds_blocks(sites->numbers->sites, sites->coordinates, gfold_job_fold_count(job),
                              gfold_job_seed(job), gfold_job_values(job, gfold_block_option_table()),
                              &state->folds);
}

static gfold_status claim(gfold_job *job, const void *state) {
    GFOLD_CHECK(gfold_job_claim_output(job, "out_of_fold.csv species_scores.csv"));
    return gfold_job_sdm_claim_fit(job, state);
}

static gfold_status write_folds(gfold_job *job, const gfold_sdm_state *state) {
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_start_table(job, "folds.csv", "site,fold", &csv);
    for (size_t site = 0; status == GFOLD_OK && site < gfold_folds_items(state->folds); site++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const float label = gfold_folds_labels(state->folds)[site];
        status = gfold_csv_end_row(csv);
        gfold_csv_text(csv, gfold_survey_site_name(state->survey, site, scratch));
        gfold_csv_floats(csv, &(float){label == GFOLD_ALWAYS_TRAIN ? NAN : label}, 1);
    }
    return gfold_job_end_table(csv, status);
}

static gfold_status finish(gfold_job *job, void *finished) {
    gfold_sdm_state *state = finished;
    GFOLD_CHECK(write_folds(job, state));
    GFOLD_CHECK(gfold_job_sdm_write_out_of_fold(job, state));
    gfold_context *context = NULL;
    GFOLD_CHECK(gfold_job_context(job, &context));
    return gfold_job_sdm_fit_all(job, state, context);
}

static const gfold_workload workload = {
    .model_table = gfold_sdm_option_table,
    .score = "negative log-likelihood per site",
    .load = load,
    .claim = claim,
    .problem = gfold_job_sdm_problem,
    .record_bytes = gfold_job_sdm_record_bytes,
    .extract = gfold_job_sdm_extract,
    .absorb = gfold_job_sdm_absorb,
    .score_null = gfold_job_sdm_score_null,
    .finish = finish,
    .batch = gfold_job_sdm_batch,
    .destroy = gfold_job_sdm_destroy,
};

const gfold_command gfold_sdm_cv_command = {
    .name = "sdm cv",
    .summary = "cross-validate and tune a species model",
    .description =
        "Scores each setting by its held-out likelihood and log-loss, beside intercepts alone. "
        "Writes scores.csv, folds.csv and cv.png; for the "
        "best setting, out_of_fold.csv and species_scores.csv; and what `sdm fit` writes, from its "
        "refit on all the sites.",
    .example = "sdm cv --species species.csv --env env.csv --factors 0,2,5 --env-l2 0,0.01 --out cv",
    .results = "scores.csv cv.png folds.csv out_of_fold.csv species_scores.csv " JOB_SDM_FIT_RESULTS,
    .traits = JOB_USES_DEVICE | JOB_WRITES | JOB_SCHEDULES | JOB_TUNES | JOB_SELECTS,
    .groups = {JOB_SDM_MODEL_GROUPS,
               {"Folds", split_table, NULL},
               {"Spatial blocks", gfold_block_option_table, NULL}},
    .defaults = gfold_job_sdm_defaults,
    .workload = &workload,
    .run = gfold_job_cross_validate,
};
