// What the best setting's fits make of the sites that they did not see, beside intercepts alone.
#include "workflow/sdm/sdm.h"
#include <math.h>
#include <string.h>

// Out-of-fold predictions are gathered in memory, up to this many sites x species.
#define MAX_GATHERED_CELLS ((size_t)250000000)
// A smaller gain over intercepts alone is within what a fit's tolerance leaves open.
#define LEAST_GAIN 1e-3
#define LEAST_AUC 0.53

// Of one species in one fold.
struct gfold_job_sdm_fold_score {
    double log_likelihood;
    gfold_sdm_loss loss;
    gfold_sdm_metrics metrics;
};

// The columns of species_scores.csv. Those from AUC to TSS are the binomial's.
enum {
    LOG_LIKELIHOOD,
    RMSE,
    AUC,
    TJUR_R2,
    TSS,
    LOG_LOSS,
    NULL_LOG_LOSS,
    SCORES
};

static const char *const SCORE_NAMES[SCORES] = {"log_likelihood", "rmse",         "auc", "tjur_r2", "tss",
                                                "log_loss",       "null_log_loss"};

static const gfold_sdm_survey *numbers_of(const gfold_sdm_state *state) {
    return gfold_survey_get_sites(state->survey)->numbers;
}

// Counts a fold's test sites, and lists them unless `tested` is NULL.
static size_t list_tested(const gfold_sdm_state *state, int fold, uint32_t *tested) {
    size_t count = 0;
    for (size_t site = 0; site < gfold_folds_items(state->folds); site++) {
        if (gfold_folds_labels(state->folds)[site] == fold) {
            if (tested != NULL) {
                tested[count] = (uint32_t)site;
            }
            count++;
        }
    }
    return count;
}

// A fold's record has a score for each species, and then a row of floats for each test site, its predictions.
size_t gfold_job_sdm_record_bytes(const void *state, int fold) {
    const gfold_sdm_survey *numbers = numbers_of(state);
    if (numbers->sites > MAX_GATHERED_CELLS / numbers->species) {
        return 0;
    }
    return numbers->species *
           (sizeof(gfold_job_sdm_fold_score) + list_tested(state, fold, NULL) * sizeof(float));
}

static gfold_status score_species(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                  gfold_job_sdm_fold_score *scores) {
    gfold_status status = GFOLD_OK;
    const size_t species = gfold_sdm_data_species(data);
    gfold_sdm_score total;
    gfold_sdm_metrics mean;
    double *log_likelihoods = NULL;
    gfold_sdm_loss *losses = NULL;
    gfold_sdm_metrics *metrics = NULL;
    GFOLD_TRY(JOB_NEW(log_likelihoods, species));
    GFOLD_TRY(JOB_NEW(losses, species));
    GFOLD_TRY(JOB_NEW(metrics, species));
    GFOLD_TRY(gfold_sdm_log_likelihood(model, data, fold, GFOLD_ROLE_TEST, NULL, &total, sizeof total, NULL,
                                       log_likelihoods));
    GFOLD_TRY(gfold_sdm_log_loss(model, data, fold, GFOLD_ROLE_TEST, NULL, losses));
    GFOLD_TRY(gfold_sdm_evaluate(model, data, fold, GFOLD_ROLE_TEST, NULL, &mean, sizeof mean, metrics));
    for (size_t j = 0; j < species; j++) {
        scores[j] = (gfold_job_sdm_fold_score){log_likelihoods[j], losses[j], metrics[j]};
    }
done:
    free(metrics);
    free(losses);
    free(log_likelihoods);
    return status;
}

gfold_status gfold_job_sdm_extract(void *state, int fold, void *model, void *record) {
    gfold_status status = GFOLD_OK;
    gfold_job_sdm_fold_score *scores = record;
    float *predictions = (void *)(scores + numbers_of(state)->species);
    gfold_sdm_data *data = NULL;
    uint32_t *tested = NULL;
    GFOLD_TRY(JOB_NEW(tested, numbers_of(state)->sites));
    GFOLD_TRY(gfold_job_sdm_data(state, gfold_sdm_model_context(model), &data));
    GFOLD_TRY(gfold_sdm_predict(model, data, GFOLD_SDM_MARGINAL, tested, list_tested(state, fold, tested),
                                predictions));
    status = score_species(model, data, fold, scores);
done:
    free(tested);
    return status;
}

static gfold_status make_room(gfold_sdm_state *state, const gfold_sdm_survey *numbers) {
    GFOLD_CHECK(JOB_NEW(state->fold_scores, (size_t)gfold_folds_count(state->folds) * numbers->species));
    GFOLD_CHECK(JOB_NEW(state->out_of_fold, numbers->sites * numbers->species));
    for (size_t i = 0; i < numbers->sites * numbers->species; i++) {
        state->out_of_fold[i] = NAN;
    }
    return GFOLD_OK;
}

gfold_status gfold_job_sdm_absorb(void *loaded, int fold, const void *record) {
    gfold_sdm_state *state = loaded;
    const gfold_sdm_survey *numbers = numbers_of(state);
    const size_t species = numbers->species;
    const gfold_job_sdm_fold_score *scores = record;
    const float *row = (const void *)(scores + species);
    GFOLD_CHECK(state->out_of_fold == NULL ? make_room(state, numbers) : GFOLD_OK);
    memcpy(&state->fold_scores[(size_t)fold * species], scores, species * sizeof *scores);
    for (size_t site = 0; site < numbers->sites; site++) {
        if (gfold_folds_labels(state->folds)[site] == fold) {
            memcpy(&state->out_of_fold[site * species], row, species * sizeof *row);
            row += species;
        }
    }
    return GFOLD_OK;
}

static void add_loss(gfold_sdm_loss *sum, gfold_sdm_loss loss) {
    sum->total += loss.total;
    sum->responses += loss.responses;
}

gfold_status gfold_job_sdm_score_null(gfold_job *job, void *loaded, double best_log_loss,
                                      double *null_log_loss) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_state *state = loaded;
    const gfold_survey_sites *sites = gfold_survey_get_sites(state->survey);
    const size_t species = sites->numbers->species;
    const int folds = gfold_folds_count(state->folds);
    gfold_sdm_loss *losses = NULL;
    GFOLD_TRY(JOB_NEW(losses, species));
    GFOLD_TRY(JOB_NEW(state->null_losses, species));
    for (int fold = 0; fold < folds; fold++) {
        GFOLD_TRY(gfold_sdm_null_log_loss(gfold_job_values(job, gfold_sdm_option_table()), sites->numbers,
                                          sites->responses, state->folds, fold, gfold_job_observer(job),
                                          losses));
        state->null_log_loss += gfold_sdm_mean_loss(losses, species) / folds;
        for (size_t j = 0; j < species; j++) {
            add_loss(&state->null_losses[j], losses[j]);
        }
    }
    state->log_loss = best_log_loss;
    *null_log_loss = state->null_log_loss;
done:
    free(losses);
    return status;
}

// Of the values that are defined.
typedef struct average {
    double sum, weight;
} average;

static void include(average *mean, double value, double weight) {
    if (!isnan(value)) {
        mean->sum += weight * value;
        mean->weight += weight;
    }
}

static double value_of(average mean) {
    return mean.weight > 0 ? mean.sum / mean.weight : NAN;
}

// Sites are compared only within a fold. A fold that tests more of a species' presences was trained on fewer,
// so across folds even a constant prediction ranks them below the absences.
static void join_folds(const gfold_sdm_state *state, size_t j, double scores[SCORES]) {
    average means[SCORES] = {{0}};
    gfold_sdm_loss loss = {0};
    scores[LOG_LIKELIHOOD] = 0;
    for (size_t fold = 0; fold < (size_t)gfold_folds_count(state->folds); fold++) {
        const gfold_job_sdm_fold_score *one = &state->fold_scores[fold * numbers_of(state)->species + j];
        if (one->loss.responses > 0) {
            scores[LOG_LIKELIHOOD] += one->log_likelihood;
            add_loss(&loss, one->loss);
            include(&means[RMSE], one->metrics.rmse * one->metrics.rmse, (double)one->loss.responses);
            include(&means[AUC], one->metrics.auc, 1);
            include(&means[TJUR_R2], one->metrics.tjur_r2, 1);
            include(&means[TSS], one->metrics.tss, 1);
        }
    }
    scores[RMSE] = sqrt(value_of(means[RMSE]));
    for (int score = AUC; score <= TSS; score++) {
        scores[score] = value_of(means[score]);
    }
    scores[LOG_LOSS] = gfold_sdm_mean_loss(&loss, 1);
    scores[NULL_LOG_LOSS] = gfold_sdm_mean_loss(&state->null_losses[j], 1);
}

static bool has_score(const gfold_sdm_state *state, int score) {
    return gfold_sdm_family_describe(gfold_survey_get_schema(state->survey)->family)->presences ||
           score < AUC || score > TSS;
}

// Gives the total log-likelihood, and the other scores' means over species.
static gfold_status write_species_scores(gfold_job *job, const gfold_sdm_state *state,
                                         double overall[SCORES]) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_schema *schema = gfold_survey_get_schema(state->survey);
    average means[SCORES] = {{0}};
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "species_scores.csv", "species", &csv));
    for (int score = 0; score < SCORES; score++) {
        if (has_score(state, score)) {
            gfold_csv_text(csv, SCORE_NAMES[score]);
        }
    }
    for (size_t j = 0; j < schema->species; j++) {
        double scores[SCORES];
        join_folds(state, j, scores);
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_csv_text(csv, schema->species_names[j]);
        for (int score = 0; score < SCORES; score++) {
            include(&means[score], scores[score], 1);
            if (has_score(state, score)) {
                gfold_csv_real(csv, scores[score]);
            }
        }
    }
    for (int score = 0; score < SCORES; score++) {
        overall[score] = score == LOG_LIKELIHOOD ? means[score].sum : value_of(means[score]);
    }
done:
    return gfold_job_end_table(csv, status);
}

static gfold_status write_predictions(gfold_job *job, const gfold_sdm_state *state) {
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_sdm_start_species_table(job, "out_of_fold.csv", "site",
                                                            gfold_survey_get_schema(state->survey), &csv);
    if (status == GFOLD_OK) {
        status = gfold_job_sdm_add_sites(csv, state->survey, 0, gfold_folds_items(state->folds),
                                         state->out_of_fold);
    }
    return gfold_job_end_table(csv, status);
}

static void print_scores(gfold_job *job, const double scores[SCORES]) {
    gfold_job_report(job, "out of fold, mean over species: log-loss %.4f (intercepts alone %.4f), RMSE %.4g",
                     scores[LOG_LOSS], scores[NULL_LOG_LOSS], scores[RMSE]);
    if (!isnan(scores[AUC])) {
        gfold_job_report(job, "within folds, mean over species: AUC %.4f, Tjur R2 %.4f, TSS %.4f",
                         scores[AUC], scores[TJUR_R2], scores[TSS]);
    }
}

static gfold_status summarise(gfold_job *job, const gfold_sdm_state *state, const double scores[SCORES]) {
    // The zero of a density's logarithm depends on the units.
    const bool density = !gfold_sdm_family_describe(gfold_survey_get_schema(state->survey)->family)->discrete;
    if (scores[NULL_LOG_LOSS] - scores[LOG_LOSS] <= LEAST_GAIN * (density ? 1 : scores[NULL_LOG_LOSS])) {
        gfold_warn(gfold_job_observer(job), "no-better-than-prevalence",
                   "the best setting predicts held-out sites no better than each species' prevalence or mean "
                   "does (log-loss %.4f against %.4f); try stronger penalties, fewer factors or other "
                   "covariates",
                   scores[LOG_LOSS], scores[NULL_LOG_LOSS]);
    } else if (scores[AUC] < LEAST_AUC) {
        gfold_warn(
            gfold_job_observer(job), "no-better-than-prevalence",
            "the best setting ranks held-out sites hardly better than chance (AUC %.3f), so its log-loss is "
            "lower only because the species' prevalences are pooled; try other covariates",
            scores[AUC]);
    }
    return gfold_job_summarise(job, "{s:{s:o, s:o, s:o, s:o, s:o, s:o, s:o}}", "out_of_fold",
                               "log_likelihood", gfold_json_real(scores[LOG_LIKELIHOOD]), "auc",
                               gfold_json_real(scores[AUC]), "tjur_r2", gfold_json_real(scores[TJUR_R2]),
                               "tss", gfold_json_real(scores[TSS]), "log_loss",
                               gfold_json_real(scores[LOG_LOSS]), "null_log_loss",
                               gfold_json_real(scores[NULL_LOG_LOSS]), "rmse", gfold_json_real(scores[RMSE]));
}

gfold_status gfold_job_sdm_write_out_of_fold(gfold_job *job, const gfold_sdm_state *state) {
    double scores[SCORES] = {NAN, NAN, NAN, NAN, NAN, state->log_loss, state->null_log_loss};
    if (state->out_of_fold != NULL) {
        GFOLD_CHECK(write_predictions(job, state));
        GFOLD_CHECK(write_species_scores(job, state, scores));
        print_scores(job, scores);
    } else {
        gfold_warn(gfold_job_observer(job), "output-left-out",
                   "out_of_fold.csv and species_scores.csv are left out above %zu sites x species",
                   MAX_GATHERED_CELLS);
    }
    return summarise(job, state, scores);
}
