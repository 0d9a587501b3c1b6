#include "workflow/job/commands.h"
#include "workflow/sdm/sdm.h"
#include <math.h>
#include <string.h>

// The range of n refits is an interval of level (n - 1) / (n + 1).
#define FEWEST_REPLICATES 39
// Coefficients in covariance.csv.
#define MOST_COVARYING 4000

#define DIAGNOSTICS                                                                                          \
    "quantile_residuals.csv quantile_residuals.png response_curves.csv response_curves.png ordination.csv "  \
    "ordination_species.csv ordination.png"

typedef struct explain_options {
    size_t size;
    int bootstrap;
    bool anova, covariance;
} explain_options;

static const gfold_option_table *explain_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(INT, "bootstrap", explain_options, bootstrap), .initial = "0",
         .maximum = GFOLD_SDM_MAX_REPLICATES,
         .help = "refits on resampled sites, for intervals of the associations; try 200"},
        {GFOLD_OPTION(FLAG, "anova", explain_options, anova), .initial = "yes",
         .help = "work out R2 and anova, which refit the model up to 7 times"},
        {GFOLD_OPTION(FLAG, "covariance", explain_options, covariance),
         .help = "write the covariance of the coefficients, within and between species"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(explain_options, rows);
    return &table;
}

typedef struct explanation {
    gfold_job *job;
    gfold_sdm_state *state;
    const gfold_sdm_schema *schema;
    gfold_sdm_data *data;
    gfold_sdm_model *model;
    gfold_sdm_info info;
    const char *prefix; // of the files of the model, which may be a hurdle's second part

    int unconverged, diverged; // refits
} explanation;

static gfold_status claim(gfold_job *job, const gfold_sdm_schema *schema) {
    const explain_options *options = gfold_job_values(job, explain_table());
    GFOLD_CHECK(gfold_job_sdm_claim_parts(job, schema,
                                          "estimates.csv coefficients.png importance.csv importance.png"));
    GFOLD_CHECK(gfold_job_claim_output(job, "residuals.csv associations.png " DIAGNOSTICS));
    GFOLD_CHECK(gfold_job_claim_output(job, options->covariance ? "covariance.csv" : ""));
    GFOLD_CHECK(gfold_job_claim_output(job, options->bootstrap > 0 ? "associations.csv" : ""));
    return gfold_job_claim_output(
        job, options->anova ? "anova.csv anova_species.csv anova_sites.csv anova.png ternary.png" : "");
}

static gfold_status load(explanation *e) {
    gfold_status status = GFOLD_OK;
    const gfold_job_sdm_paths *paths = gfold_job_values(e->job, gfold_job_sdm_path_table());
    const gfold_survey_files files = {.size = sizeof files, paths->species, paths->env, paths->coords};
    gfold_context *const *contexts = NULL;
    size_t context_count = 0;
    gfold_sdm_file *file = NULL;
    bool knows_responses = false;
    gfold_job_enter(e->job, JOB_PHASE_READ);
    GFOLD_TRY(JOB_NEW(e->state, 1));
    GFOLD_TRY(gfold_job_sdm_add_files(e->job, &files));
    GFOLD_TRY(gfold_sdm_file_read(gfold_job_operand(e->job, 0), &file));
    GFOLD_TRY(gfold_survey_read_as(&files, gfold_job_values(e->job, gfold_table_option_table()),
                                   gfold_sdm_file_schema(file), gfold_job_observer(e->job),
                                   &e->state->survey));
    GFOLD_TRY(gfold_sdm_file_check(file, e->state->survey, &knows_responses));
    e->schema = gfold_survey_get_schema(e->state->survey);
    gfold_job_enter(e->job, JOB_PHASE_OTHER);
    GFOLD_TRY(claim(e->job, e->schema));
    GFOLD_TRY(gfold_job_contexts(e->job, &contexts, &context_count));
    GFOLD_TRY(gfold_job_sdm_data(e->state, contexts[0], &e->data));
    GFOLD_TRY(gfold_sdm_file_model(file, contexts[0], &e->model));
    gfold_sdm_model_get_info(e->model, &e->info, sizeof e->info);
    status = knows_responses ? GFOLD_OK : gfold_job_sdm_recognise_by_loss(e->job, e->model, e->data);
done:
    gfold_sdm_file_destroy(file);
    return status;
}

static void warn_of_errors(const explanation *e, const char *const *names,
                           const gfold_sdm_estimate *estimates) {
    const gfold_sdm_options *options = gfold_sdm_model_options(e->model);
    const gfold_observer *observer = gfold_job_observer(e->job);
    size_t unsettled = 0;
    size_t example = 0;
    for (size_t column = gfold_job_sdm_column_count(e->schema); column-- > 1;) {
        bool settled = isnan(estimates[column].value);
        for (size_t j = 0; !settled && j < e->schema->species; j++) {
            settled = !isnan(estimates[j * gfold_job_sdm_column_count(e->schema) + column].error);
        }
        unsettled += !settled;
        example = settled ? example : column;
    }
    if (unsettled > 0) {
        gfold_warn(
            observer, "collinear-columns",
            "%zu columns, such as \"%s\", have no standard errors, since others add up to them (nested "
            "factors, or too few sites); fit a shorter --formula to test them",
            unsettled, names[example]);
    }
    if (options->env.l1 + options->env.l2 + options->space.l1 + options->space.l2 > 0) {
        gfold_warn(observer, "penalised-intervals",
                   "the penalties pull coefficients towards 0, which their intervals do not allow for");
    }
    if (!e->info.env_linear || !e->info.space_linear) {
        gfold_log(observer, GFOLD_LOG_NOTE, "a network has no coefficients to test; see importance.csv");
    }
}

// Under a shared prior such a species has the community's slopes, which are no evidence about it.
static void leave_constant_species_untested(const explanation *e, gfold_sdm_estimate *estimates) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(e->state->survey);
    const size_t columns = gfold_job_sdm_column_count(e->schema);
    size_t count = 0;
    for (size_t j = 0; e->info.shares_prior && j < e->schema->species; j++) {
        double lowest = INFINITY, highest = -INFINITY;
        for (size_t site = 0; site < sites->numbers->sites && !(lowest < highest); site++) {
            const double response = gfold_sdm_survey_response(sites->numbers, sites->responses, site, j);
            lowest = fmin(lowest, response);
            highest = fmax(highest, response);
        }
        count += !(lowest < highest);
        for (size_t k = j * columns; !(lowest < highest) && k < (j + 1) * columns; k++) {
            estimates[k].z = estimates[k].p = NAN;
        }
    }
    if (count > 0 && *e->prefix == '\0') {
        gfold_log(gfold_job_observer(e->job), GFOLD_LOG_NOTE,
                  "%zu species never vary, so their slopes are the community's and have no z or p", count);
    }
}

static gfold_status explain_coefficients(const explanation *e, bool with_covariance) {
    gfold_status status = GFOLD_OK;
    const size_t count = e->schema->species * gfold_job_sdm_column_count(e->schema);
    gfold_sdm_estimate *estimates = NULL;
    double *covariance = NULL;
    const char **names = NULL;
    if (with_covariance && count > MOST_COVARYING) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the model has %zu coefficients, and their covariance is written for at most %d; "
                          "the standard errors have no such limit",
                          count, MOST_COVARYING);
    }
    GFOLD_TRY(gfold_job_sdm_column_names(e->schema, &names));
    GFOLD_TRY(JOB_NEW(estimates, count));
    if (with_covariance) {
        GFOLD_TRY(JOB_NEW(covariance, count * count));
        GFOLD_TRY(gfold_sdm_covariance(e->model, e->data, gfold_job_observer(e->job), estimates, covariance));
        GFOLD_TRY(gfold_job_sdm_write_covariance(e->job, e->schema, names, estimates, covariance));
    } else {
        GFOLD_TRY(gfold_sdm_estimates(e->model, e->data, gfold_job_observer(e->job), estimates));
    }
    if (*e->prefix == '\0') {
        warn_of_errors(e, names, estimates);
    }
    leave_constant_species_untested(e, estimates);
    GFOLD_TRY(gfold_job_sdm_write_estimates(e->job, e->prefix, e->schema, names, estimates));
    status = gfold_job_sdm_draw_coefficients(e->job, e->prefix, e->schema, names, estimates);
done:
    free(covariance);
    free(estimates);
    free(names);
    return status;
}

// Each term of the environment is a predictor, and all of space is one. Returns how many there are.
static size_t name_predictors(const explanation *e, size_t *predictors, const char **names) {
    size_t count = 0;
    for (size_t column = 0; column < e->info.env_columns + e->info.space_columns; column++) {
        const char *name =
            column < e->info.env_columns ? gfold_design_column_term(e->schema->env, column) : "(space)";
        if (count == 0 || column == e->info.env_columns || strcmp(name, names[count - 1]) != 0) {
            names[count++] = name;
        }
        predictors[column] = count - 1;
    }
    return count;
}

// Each random effect's variance and then the latent term's join the predictors', as further columns.
static gfold_status add_random_parts(const explanation *e, size_t count, double *values) {
    gfold_status status = GFOLD_OK;
    const size_t species = e->schema->species, factors = e->info.factors, groupings = e->schema->groupings;
    double *loadings = NULL;
    GFOLD_CHECK(JOB_NEW(loadings, species * (factors + groupings)));
    double *deviations = loadings + species * factors;
    GFOLD_TRY(gfold_sdm_model_read(e->model, "loadings", loadings));
    GFOLD_TRY(groupings > 0 ? gfold_sdm_model_read(e->model, "group_deviations", deviations) : GFOLD_OK);
    for (size_t j = species; j-- > 0;) {
        double *row =
            memmove(&values[j * (count + groupings + 1)], &values[j * count], count * sizeof *values);
        for (size_t grouping = 0; grouping < groupings; grouping++) {
            row[count + grouping] = pow(deviations[j * groupings + grouping], 2);
        }
        row[count + groupings] = 0;
        for (size_t d = 0; d < factors; d++) {
            row[count + groupings] += loadings[j * factors + d] * loadings[j * factors + d];
        }
    }
done:
    free(loadings);
    return status;
}

static gfold_status explain_importance(const explanation *e) {
    gfold_status status = GFOLD_OK;
    const size_t species = e->schema->species, groupings = e->schema->groupings,
                 most = gfold_job_sdm_column_count(e->schema) + groupings;
    char random_names[GFOLD_SDM_MAX_GROUPINGS][GFOLD_TABLE_MAX_NAME];
    size_t *predictors = NULL;
    const char **names = NULL;
    double *values = NULL;
    GFOLD_TRY(JOB_NEW(predictors, most));
    GFOLD_TRY(JOB_NEW(names, most));
    const size_t count = name_predictors(e, predictors, names);
    for (size_t grouping = 0; grouping < groupings; grouping++) {
        snprintf(random_names[grouping], sizeof random_names[grouping], "(1 | %s)",
                 e->schema->grouping_list[grouping].name);
        names[count + grouping] = random_names[grouping];
    }
    names[count + groupings] = "(associations)";
    GFOLD_TRY(JOB_NEW(values, species * (count + groupings + 1)));
    GFOLD_TRY(gfold_sdm_importance(e->model, e->data, predictors, gfold_job_observer(e->job), values));
    GFOLD_TRY(add_random_parts(e, count, values));
    const gfold_job_sdm_matrix matrix = {
        "species", species, count + groupings + 1, e->schema->species_names, names, NULL, NULL, values};
    GFOLD_TRY(gfold_job_sdm_write_matrix(e->job, JOB_SDM_NAME(e->prefix, "importance.csv"), &matrix));
    status = gfold_job_sdm_draw_importance(e->job, e->prefix, e->schema, &matrix);
done:
    free(values);
    free(names);
    free(predictors);
    return status;
}

static gfold_status explain_amounts(explanation e) {
    e.model = gfold_sdm_model_amounts(e.model);
    e.prefix = JOB_SDM_AMOUNTS;
    if (e.model == NULL) {
        return GFOLD_OK;
    }
    gfold_sdm_model_get_info(e.model, &e.info, sizeof e.info);
    GFOLD_CHECK(explain_coefficients(&e, false));
    return explain_importance(&e);
}

typedef struct site_table {
    gfold_csv *csv;
    const gfold_survey *survey;
} site_table;

static gfold_status add_rows(void *user, gfold_job_sdm_block block) {
    const site_table *table = user;
    return gfold_job_sdm_add_sites(table->csv, table->survey, block.first, block.count, block.values);
}

static gfold_status explain_residuals(const explanation *e) {
    gfold_status status = GFOLD_OK;
    site_table table = {.survey = e->state->survey};
    GFOLD_TRY(gfold_job_sdm_start_species_table(e->job, "residuals.csv", "site", e->schema, &table.csv));
    status =
        gfold_job_sdm_visit_residuals(e->job, e->model, e->data, e->schema->species, false, add_rows, &table);
done:
    return gfold_job_end_table(table.csv, status);
}

static gfold_status count_failures(void *user, const gfold_task_result *result, void *model) {
    (void)model;
    explanation *e = user;
    e->unconverged += result->state == GFOLD_TASK_UNCONVERGED;
    e->diverged += result->state == GFOLD_TASK_DIVERGED;
    return GFOLD_OK;
}

static gfold_status run_refits(explanation *e, gfold_sdm_refits *refits) {
    gfold_status status = GFOLD_OK;
    gfold_context *const *contexts = NULL;
    size_t count = 0;
    gfold_problem **problems = NULL;
    GFOLD_CHECK(gfold_job_contexts(e->job, &contexts, &count));
    GFOLD_CHECK((problems = calloc(count, sizeof(gfold_problem *))) != NULL ? GFOLD_OK : JOB_NO_MEMORY);
    for (size_t i = 0; i < count; i++) {
        gfold_sdm_data *data = NULL;
        GFOLD_TRY(gfold_job_sdm_data(e->state, contexts[i], &data));
        GFOLD_TRY(gfold_sdm_refits_problem(refits, data, &problems[i]));
    }
    gfold_job_enter(e->job, JOB_PHASE_TRAIN);
    status = gfold_job_run_problems(e->job, problems, count, count_failures, e);
    gfold_job_enter(e->job, JOB_PHASE_OTHER);
done:
    for (size_t i = 0; i < count; i++) {
        gfold_problem_destroy(problems[i]);
    }
    free(problems);
    return status;
}

static gfold_status report_anova(const explanation *e, const gfold_sdm_anova *total) {
    gfold_job *job = e->job;
    const double full = total->log_likelihood[GFOLD_SDM_PART_SETS - 1];
    // Nagelkerke's takes a site for one observation, so with many species it nears 1 on noise.
    gfold_job_report(job, "McFadden R2 %.4f: log-likelihood %.2f, null %.2f", total->mcfadden, full,
                     total->log_likelihood[0]);
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(e->schema->family);
    if (!family->discrete) {
        gfold_job_report(job,
                         "  for the %s it depends on the scale of the responses; r2_nagelkerke in "
                         "anova_species.csv does not",
                         family->title);
    }
    for (unsigned set = 1; set < GFOLD_SDM_PART_SETS; set++) {
        if (total->gain[set] != 0) {
            const bool shared = (set & (set - 1)) != 0;
            gfold_job_report(job, "  gain %-9s %-30s %12.2f", shared ? "shared by" : "only from",
                             gfold_job_sdm_set_name(set), total->gain[set]);
        }
    }
    return gfold_job_summarise(job, "{s:o, s:o, s:o, s:o, s:o}", "log_likelihood", gfold_json_real(full),
                               "log_likelihood_error", gfold_json_real(total->error[GFOLD_SDM_PART_SETS - 1]),
                               "null_log_likelihood", gfold_json_real(total->log_likelihood[0]),
                               "r2_mcfadden", gfold_json_real(total->mcfadden), "r2_nagelkerke",
                               gfold_json_real(total->nagelkerke));
}

static gfold_status explain_parts(explanation *e) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_refits *anova = NULL;
    gfold_sdm_anova total;
    GFOLD_TRY(gfold_sdm_anova_create(e->model, e->data, gfold_job_observer(e->job), &anova));
    GFOLD_TRY(run_refits(e, anova));
    GFOLD_TRY(gfold_sdm_anova_get(anova, GFOLD_SDM_IN_TOTAL, 0, &total, sizeof total));
    GFOLD_TRY(report_anova(e, &total));
    GFOLD_TRY(gfold_job_sdm_write_anova(e->job, e->state->survey, anova));
    status = gfold_job_sdm_draw_parts(e->job, e->schema, anova, gfold_sdm_data_sites(e->data));
done:
    gfold_sdm_refits_destroy(anova);
    return status;
}

static gfold_status explain_associations(explanation *e, gfold_sdm_refits *bootstrap) {
    gfold_status status = GFOLD_OK;
    double *scaled = NULL;
    GFOLD_CHECK(JOB_NEW(scaled, e->schema->species * e->info.factors));
    GFOLD_TRY(gfold_sdm_scaled_loadings(e->model, scaled));
    if (bootstrap != NULL) {
        GFOLD_TRY(run_refits(e, bootstrap));
        GFOLD_TRY(gfold_job_sdm_write_intervals(e->job, e->schema, scaled, e->info.factors, bootstrap));
    }
    status = gfold_job_sdm_draw_associations(e->job, e->schema, scaled, e->info.factors, bootstrap);
done:
    free(scaled);
    return status;
}

// Refuses a bootstrap that cannot be done before any other work is.
static gfold_status plan_bootstrap(const explanation *e, int replicates, gfold_sdm_refits **bootstrap) {
    if (replicates == 0) {
        return GFOLD_OK;
    }
    if (replicates == 1 || e->schema->species > JOB_SDM_MAX_PAIRED) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--bootstrap needs 2 or more refits, and a model of at most %d species",
                          JOB_SDM_MAX_PAIRED);
    }
    if (replicates < FEWEST_REPLICATES) {
        gfold_warn(gfold_job_observer(e->job), "too-few-refits",
                   "%d refits are too few for 95%% intervals, which come out too narrow; use 200",
                   replicates);
    }
    return gfold_sdm_bootstrap_create(e->model, e->data, replicates, gfold_job_seed(e->job), bootstrap);
}

static gfold_status explain(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    const explain_options *options = gfold_job_values(job, explain_table());
    explanation e = {.job = job, .prefix = ""};
    gfold_sdm_refits *bootstrap = NULL;
    GFOLD_TRY(load(&e));
    GFOLD_TRY(plan_bootstrap(&e, options->bootstrap, &bootstrap));
    GFOLD_TRY(explain_coefficients(&e, options->covariance));
    GFOLD_TRY(gfold_job_sdm_warn_of_repeats(job, e.state->survey, e.model, e.data));
    GFOLD_TRY(explain_importance(&e));
    GFOLD_TRY(explain_amounts(e));
    GFOLD_TRY(explain_residuals(&e));
    GFOLD_TRY(gfold_job_sdm_write_quantile_residuals(job, e.state->survey, e.model, e.data));
    GFOLD_TRY(gfold_job_sdm_write_curves(job, e.state->survey, e.model));
    GFOLD_TRY(gfold_job_sdm_write_ordination(job, e.state->survey, e.model, e.data));
    GFOLD_TRY(options->anova ? explain_parts(&e) : GFOLD_OK);
    GFOLD_TRY(explain_associations(&e, bootstrap));
    if (e.diverged > 0) {
        gfold_warn(gfold_job_observer(job), "diverged",
                   "%d refits diverged and are left out of the intervals; fit the model with a lower "
                   "--learning-rate",
                   e.diverged);
    }
    if (e.unconverged > 0 && gfold_sdm_model_options(e.model)->epochs == GFOLD_AUTO) {
        gfold_warn(gfold_job_observer(job), "not-converged",
                   "%d refits did not converge; fit the model with a larger --max-epochs", e.unconverged);
    }
    status = gfold_job_summarise(job, "{s:I, s:I}", "sites", (json_int_t)gfold_sdm_data_sites(e.data),
                                 "species", (json_int_t)e.schema->species);
done:
    gfold_sdm_refits_destroy(bootstrap);
    gfold_sdm_model_destroy(e.model);
    gfold_job_sdm_destroy(e.state);
    return status;
}

const gfold_command gfold_sdm_explain_command = {
    .name = "sdm explain",
    .summary = "standard errors, R2, anova, importance and intervals of a fit",
    .description =
        "Takes a saved model and the tables that it was fitted to. Writes estimates.csv with standard "
        "errors, "
        "importance.csv, response_curves.csv, ordination.csv, residuals.csv, quantile_residuals.csv, "
        "anova.csv, anova_species.csv, anova_sites.csv and pictures; with "
        "--bootstrap, associations.csv too. Refits run on all the selected devices.",
    .operands = "MODEL",
    .example =
        "sdm explain fit/model.npz --species species.csv --env env.csv --bootstrap 200 --out explained",
    .results = "estimates.csv covariance.csv coefficients.png importance.csv importance.png residuals.csv "
               "associations.csv "
               "associations.png anova.csv anova_species.csv anova_sites.csv anova.png ternary.png "
               "amount_estimates.csv amount_coefficients.png amount_importance.csv "
               "amount_importance.png " DIAGNOSTICS,
    .traits = JOB_USES_DEVICE | JOB_WRITES | JOB_SCHEDULES,
    .groups = {{"Tables", gfold_job_sdm_path_table, NULL},
               {"Analyses", explain_table, NULL},
               {"Reading tables", gfold_table_option_table, NULL}},
    .run = explain,
};
