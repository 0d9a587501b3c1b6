#include "workflow/sdm/sdm.h"
#include <math.h>

const gfold_improved_default gfold_job_sdm_defaults[] = {
    {"shrinkage", "auto"}, {"select", "auto"}, {NULL, NULL}};

// Options that shape a part which the model, or its training, does not have.
static void warn_of_idle_options(gfold_job *job, const gfold_survey *survey) {
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(survey)->numbers;
    const gfold_design_recipe *space = gfold_design_get_recipe(gfold_survey_get_schema(survey)->space);
    const gfold_basis basis = space != NULL ? space->basis : GFOLD_BASIS_COLUMNS;
    const gfold_sdm_options *options = gfold_job_values(job, gfold_sdm_option_table());
    const struct {
        bool met;
        const char *need, *options[4];
    } needs[] = {
        {numbers->env_columns > 0, "covariates in --env", {"hidden", "env-l1", "env-l2"}},
        {numbers->space_columns > 0,
         "a spatial term from --coords",
         {"space-hidden", "space-l1", "space-l2", "space-formula"}},
        {gfold_job_given(job, "hidden"), "--hidden", {"activation", "dropout"}},
        {gfold_job_given(job, "space-hidden"), "--space-hidden", {"space-activation", "space-dropout"}},
        {basis == GFOLD_BASIS_MORAN, "--space-basis moran", {"space-vectors"}},
        {basis == GFOLD_BASIS_TREND && !gfold_job_given(job, "space-formula"),
         "a trend surface and no --space-formula",
         {"space-degree"}},
        {gfold_job_given(job, "assoc-l1") || gfold_job_given(job, "assoc-l2"),
         "--assoc-l1 or --assoc-l2",
         {"assoc-target"}},
        {options->factors != 0 || gfold_job_axis(job, "factors") != NULL,
         "--factors above 0",
         {"assoc-l1", "assoc-l2"}},
        {options->epochs == GFOLD_AUTO, "--epochs auto", {"max-epochs"}},
    };
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        for (size_t k = 0; !needs[i].met && k < sizeof needs->options / sizeof *needs->options; k++) {
            if (needs[i].options[k] != NULL && gfold_job_given(job, needs[i].options[k])) {
                gfold_warn(gfold_job_observer(job), "no-effect", "--%s has no effect; it needs %s",
                           needs[i].options[k], needs[i].need);
            }
        }
    }
}

gfold_status gfold_job_sdm_load(gfold_job *job, const char *folds_path, void **state) {
    const gfold_job_sdm_paths *paths = gfold_job_values(job, gfold_job_sdm_path_table());
    const gfold_job_sdm_relations *relations = gfold_job_values(job, gfold_job_sdm_relation_table());
    const gfold_survey_files files = {sizeof files, paths->species,    paths->env,          paths->coords,
                                      folds_path,   relations->traits, relations->phylogeny};
    gfold_sdm_options *options = gfold_job_values(job, gfold_sdm_option_table());
    gfold_sdm_state *made = NULL;
    GFOLD_CHECK(JOB_NEW(made, 1));
    *state = made;
    if (gfold_job_given(job, "link") && !gfold_sdm_family_describe(options->family)->has_links) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "only presences, successes and classes have a choice of "
                                                "--link, as with --family binomial; leave --link out");
    }
    const gfold_survey_options *reading = gfold_job_values(job, gfold_survey_option_table());
    if (reading->binomial_size[0] != '\0' && gfold_sdm_family_describe(options->family)->presences) {
        options->family = GFOLD_SDM_BINOMIAL_TRIALS;
    }
    GFOLD_CHECK(gfold_job_sdm_add_files(job, &files));
    GFOLD_CHECK(gfold_job_recall_choices(job));
    GFOLD_CHECK(gfold_survey_read(&files, gfold_job_values(job, gfold_table_option_table()), options->family,
                                  reading, gfold_job_observer(job), &made->survey));
    warn_of_idle_options(job, made->survey);
    gfold_job_sdm_warn_of_outliers(job, made->survey);
    options->intercept = gfold_design_get_recipe(gfold_survey_get_schema(made->survey)->env)->intercept;
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(made->survey)->numbers;
    if (numbers->env_columns + numbers->space_columns + 1 >= numbers->sites) {
        gfold_warn(
            gfold_job_observer(job), "too-few-sites",
            "%zu sites cannot settle %zu coefficients for each species; use a shorter --formula or a penalty",
            numbers->sites, numbers->env_columns + numbers->space_columns + 1);
    }
    return GFOLD_OK;
}

gfold_status gfold_job_sdm_data(gfold_sdm_state *state, gfold_context *context, gfold_sdm_data **data) {
    for (size_t i = 0; i < state->copy_count; i++) {
        if (state->copies[i].context == context) {
            *data = state->copies[i].data;
            return GFOLD_OK;
        }
    }
    struct gfold_job_sdm_copy *copies = realloc(state->copies, (state->copy_count + 1) * sizeof *copies);
    if (copies == NULL) {
        return JOB_NO_MEMORY;
    }
    state->copies = copies;
    GFOLD_CHECK(gfold_survey_upload(state->survey, context, data));
    copies[state->copy_count++] = (struct gfold_job_sdm_copy){context, *data};
    return gfold_sdm_data_set_folds(*data, state->folds);
}

gfold_status gfold_job_sdm_problem(gfold_job *job, void *state, gfold_context *context,
                                   gfold_problem **problem) {
    gfold_sdm_data *data = NULL;
    GFOLD_CHECK(gfold_job_sdm_data(state, context, &data));
    return gfold_sdm_problem_create(data, gfold_job_values(job, gfold_sdm_option_table()), problem);
}

static void warn_of_training(gfold_job *job, const gfold_sdm_options *options, const gfold_sdm_info *info) {
    const bool judged = !isnan(info->gain), stops_itself = options->epochs == GFOLD_AUTO;
    // A fit of the marginals alone has a gain in every round, and does not stall.
    const bool stalled = judged && !(info->shares_prior && info->factors == 0) &&
                         !(stops_itself && info->epochs >= options->max_epochs);
    if (!info->converged && stalled) {
        gfold_warn(
            gfold_job_observer(job), "not-converged",
            "training stalled while at least %.3g in log-likelihood was left to gain; %s", info->gain,
            options->shrinkage == GFOLD_AUTO
                ? "try another --learning-rate or fewer --factors, and for very large counts --family nbinom"
                : "use --shrinkage auto, or another --learning-rate");
    } else if (!info->converged && stops_itself) {
        gfold_warn(gfold_job_observer(job), "not-converged",
                   "the fit stopped before converging; raise --max-epochs");
    }
    if (options->learning_rate >= 1 && !(judged && info->env_linear && info->space_linear)) {
        gfold_warn(gfold_job_observer(job), "high-learning-rate",
                   "a learning rate of 1 or more can stall far from the best fit, which looks like "
                   "convergence; compare with --learning-rate auto");
    }
}

static gfold_status report(gfold_job *job, const gfold_survey *survey, gfold_sdm_model *model,
                           const gfold_sdm_data *data) {
    gfold_sdm_info info;
    gfold_sdm_score score;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    GFOLD_CHECK(gfold_sdm_log_likelihood(model, data, GFOLD_NO_FOLD, GFOLD_ROLE_TRAIN,
                                         gfold_job_observer(job), &score, sizeof score, NULL, NULL));
    score.log_likelihood -= info.group_cost;
    warn_of_training(job, gfold_sdm_model_options(model), &info);
    if (info.atypical_species > 0) {
        gfold_warn(gfold_job_observer(job), "atypical-species",
                   "the learned prior pulls %zu of %zu species much nearer to the community than their own "
                   "data allows, above all \"%s\"; "
                   "do not trust their coefficients or intervals before comparing with --shrinkage 1",
                   info.atypical_species, info.species,
                   gfold_survey_get_schema(survey)->species_names[info.most_atypical]);
    }
    if (gfold_sdm_model_options(model)->shrinkage == GFOLD_AUTO && !info.shares_prior) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "the species of this model share no prior; those on its weights have a strength of %g",
                  info.strength);
    }
    gfold_job_sdm_report_model(job, &info);
    gfold_job_report(job, "log-likelihood %.2f (Monte-Carlo error %.2f), %.4f per site", score.log_likelihood,
                     score.error, score.log_likelihood / (double)score.sites);
    return gfold_job_summarise(job, "{s:i, s:o, s:o, s:o, s:o}", "posterior_epochs", info.posterior_epochs,
                               "log_likelihood", gfold_json_real(score.log_likelihood),
                               "log_likelihood_error", gfold_json_real(score.error), "gain_left",
                               gfold_json_real(info.gain), "prior_strength", gfold_json_real(info.strength));
}

gfold_status gfold_job_sdm_fit_all(gfold_job *job, gfold_sdm_state *state, gfold_context *context) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_options *options = gfold_job_values(job, gfold_sdm_option_table());
    gfold_sdm_data *data = NULL;
    gfold_sdm_model *model = NULL;
    GFOLD_TRY(gfold_job_sdm_data(state, context, &data));
    gfold_job_enter(job, JOB_PHASE_TRAIN);
    GFOLD_TRY(gfold_sdm_fit(data, GFOLD_NO_FOLD, options, gfold_job_observer(job), &model));
    gfold_job_enter(job, JOB_PHASE_OTHER);
    *options = *gfold_sdm_model_options(model);
    options->size = sizeof *options;
    GFOLD_TRY(gfold_job_sdm_warn_of_repeats(job, state->survey, model, data));
    GFOLD_TRY(report(job, state->survey, model, data));
    status = gfold_job_sdm_write_fit(job, model, state->survey);
done:
    gfold_sdm_model_destroy(model);
    return status;
}

void gfold_job_sdm_batch(gfold_job *job, void *state, size_t *batch, size_t *largest) {
    const gfold_sdm_survey *numbers =
        gfold_survey_get_sites(((const gfold_sdm_state *)state)->survey)->numbers;
    gfold_sdm_options options = *(const gfold_sdm_options *)gfold_job_values(job, gfold_sdm_option_table());
    gfold_sdm_options_choose(&options, numbers->sites, numbers->species);
    *batch = (size_t)options.batch;
    *largest = numbers->sites;
}

void gfold_job_sdm_destroy(void *state) {
    gfold_sdm_state *own = state;
    if (own == NULL) {
        return;
    }
    for (size_t i = 0; i < own->copy_count; i++) {
        gfold_sdm_data_destroy(own->copies[i].data);
    }
    free(own->copies);
    free(own->out_of_fold);
    free(own->fold_scores);
    free(own->null_losses);
    gfold_folds_destroy(own->folds);
    gfold_survey_destroy(own->survey);
    free(own);
}
