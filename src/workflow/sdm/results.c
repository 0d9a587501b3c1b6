// The files of a fit.
#include "workflow/sdm/sdm.h"
#include <math.h>
#include <string.h>

double gfold_job_sdm_correlation(const double *scaled, size_t factors, size_t species, size_t other) {
    double sum = 0;
    for (size_t d = 0; d < factors; d++) {
        sum += scaled[species * factors + d] * scaled[other * factors + d];
    }
    return species == other ? 1 : sum;
}

static gfold_job_sdm_matrix per_species(const gfold_sdm_schema *schema, size_t columns,
                                        const char *const *names, const double *values) {
    return (gfold_job_sdm_matrix){.corner = "species",
                                  .rows = schema->species,
                                  .columns = columns,
                                  .row_names = schema->species_names,
                                  .column_names = names,
                                  .column_stem = "factor",
                                  .values = values};
}

static gfold_status write_coefficients(gfold_job *job, const char *prefix, gfold_sdm_model *model,
                                       const gfold_sdm_schema *schema) {
    gfold_status status = GFOLD_OK;
    const size_t columns = gfold_job_sdm_column_count(schema);
    const size_t count = schema->species * columns;
    double *values = NULL;
    const char **names = NULL;
    gfold_sdm_estimate *estimates = NULL;
    GFOLD_TRY(JOB_NEW(values, count));
    GFOLD_TRY(gfold_job_sdm_column_names(schema, &names));
    GFOLD_TRY(JOB_NEW(estimates, count));
    GFOLD_TRY(gfold_sdm_model_coefficients(model, values));
    for (size_t i = 0; i < count; i++) {
        estimates[i] = (gfold_sdm_estimate){values[i], NAN, NAN, NAN};
    }
    const gfold_job_sdm_matrix matrix = per_species(schema, columns, names, values);
    GFOLD_TRY(gfold_job_sdm_write_matrix(job, JOB_SDM_NAME(prefix, "coefficients.csv"), &matrix));
    status = gfold_job_sdm_draw_coefficients(job, prefix, schema, names, estimates);
done:
    free(estimates);
    free(names);
    free(values);
    return status;
}

static gfold_status write_correlations(gfold_job *job, const gfold_sdm_schema *schema, const double *scaled,
                                       size_t factors) {
    if (schema->species > JOB_SDM_MAX_PAIRED) {
        gfold_log(gfold_job_observer(job), GFOLD_LOG_NOTE,
                  "correlations.csv is left out above %d species; it follows from loadings.csv",
                  JOB_SDM_MAX_PAIRED);
        return GFOLD_OK;
    }
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_sdm_start_species_table(job, "correlations.csv", "species", schema, &csv);
    for (size_t j = 0; status == GFOLD_OK && j < schema->species; j++) {
        float row[JOB_SDM_MAX_PAIRED];
        for (size_t other = 0; other < schema->species; other++) {
            row[other] = (float)gfold_job_sdm_correlation(scaled, factors, j, other);
        }
        gfold_csv_text(csv, schema->species_names[j]);
        gfold_csv_floats(csv, row, schema->species);
        status = gfold_csv_end_row(csv);
    }
    return gfold_job_end_table(csv, status);
}

static gfold_status write_covariance(gfold_job *job, gfold_sdm_model *model, const gfold_sdm_schema *schema,
                                     size_t factors) {
    gfold_status status = GFOLD_OK;
    double *values = NULL;
    GFOLD_CHECK(JOB_NEW(values, schema->species * (factors + 1)));
    gfold_job_sdm_matrix matrix = per_species(schema, factors, NULL, values);
    GFOLD_TRY(gfold_sdm_model_read(model, "loadings", values));
    GFOLD_TRY(gfold_job_sdm_write_matrix(job, "loadings.csv", &matrix));
    GFOLD_TRY(gfold_sdm_scaled_loadings(model, values));
    GFOLD_TRY(write_correlations(job, schema, values, factors));
    GFOLD_TRY(gfold_job_sdm_draw_associations(job, schema, values, factors, NULL));
done:
    free(values);
    return status;
}

// A hurdle has that of its amounts.
static const char *dispersion_of(const gfold_sdm_schema *schema) {
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(schema->family);
    return family->amounts != NULL ? family->amounts->dispersion : family->dispersion;
}

static gfold_status write_shapes(gfold_job *job, gfold_sdm_model *model, const gfold_sdm_schema *schema,
                                 const gfold_sdm_info *info) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(schema->family);
    const char *dispersion = dispersion_of(schema), *names[GFOLD_SDM_MAX_CLASS] = {"probability"};
    char between[GFOLD_SDM_MAX_CLASS][GFOLD_NUMBER_TEXT];
    double *values = NULL;
    GFOLD_CHECK(JOB_NEW(values, schema->species * (1 + info->shapes)));
    if (dispersion != NULL) {
        const gfold_job_sdm_matrix matrix = per_species(schema, 1, &dispersion, values);
        GFOLD_TRY(gfold_sdm_model_read(family->amounts != NULL ? gfold_sdm_model_amounts(model) : model,
                                       "dispersions", values));
        GFOLD_TRY(gfold_job_sdm_write_matrix(job, "dispersions.csv", &matrix));
    }
    for (int index = 0; family->has_classes && index < (int)info->shapes; index++) {
        snprintf(between[index], sizeof between[index], "%d|%d", info->lowest_class + index,
                 info->lowest_class + index + 1);
        names[index] = between[index];
    }
    if (family->shapes != NULL) {
        const gfold_job_sdm_matrix matrix = per_species(schema, info->shapes, names, values);
        GFOLD_TRY(gfold_sdm_model_shapes(model, values));
        status = gfold_job_sdm_write_matrix(job, JOB_SDM_NAME(family->shapes, ".csv"), &matrix);
    }
done:
    free(values);
    return status;
}

static gfold_status write_history(gfold_job *job, gfold_sdm_model *model, size_t epochs) {
    static const char *const names[JOB_SDM_HISTORY_COLUMNS] = {"seconds", "loss", "learning_rate",
                                                               "effective_samples", "posterior"};
    gfold_status status = GFOLD_OK;
    double *history = NULL;
    GFOLD_CHECK(JOB_NEW(history, epochs * JOB_SDM_HISTORY_COLUMNS));
    GFOLD_TRY(gfold_sdm_model_read(model, "history", history));
    GFOLD_TRY(gfold_job_sdm_write_matrix(job, "history.csv",
                                         &(gfold_job_sdm_matrix){.corner = "epoch",
                                                                 .rows = epochs,
                                                                 .columns = JOB_SDM_HISTORY_COLUMNS,
                                                                 .column_names = names,
                                                                 .row_stem = "",
                                                                 .values = history}));
    status = gfold_job_sdm_draw_loss(job, history, epochs);
done:
    free(history);
    return status;
}

void gfold_job_sdm_report_model(gfold_job *job, const gfold_sdm_info *info) {
    gfold_job_report(job, "%zu sites, %zu species, %zu factor%s: %s after %d epochs", info->sites,
                     info->species, info->factors, info->factors == 1 ? "" : "s",
                     info->converged ? "converged" : "not converged", info->epochs);
}

// Turning the factors changes nothing, so those angles do not count.
static size_t count_parameters(const gfold_sdm_model *model, const gfold_sdm_info *info) {
    const size_t factors = JOB_SDM_MIN(info->factors, info->species);
    size_t count =
        info->species * (factors + gfold_sdm_model_options(model)->intercept) - factors * (factors - 1) / 2;
    gfold_sdm_array array;
    for (size_t index = 0; gfold_sdm_model_array(model, index, &array); index++) {
        const bool counts =
            strstr(array.name, "_weights") != NULL || strstr(array.name, "_biases") != NULL ||
            strstr(array.name, "dispersions") != NULL || strstr(array.name, "group_deviations") != NULL ||
            strcmp(array.name, "shapes") == 0 || strcmp(array.name, JOB_SDM_AMOUNTS "intercepts") == 0;
        count += counts ? array.rows * array.columns : 0;
    }
    return count;
}

gfold_status gfold_job_sdm_claim_tables(gfold_job *job, const gfold_sdm_schema *schema) {
    const char *shapes = gfold_sdm_family_describe(schema->family)->shapes;
    GFOLD_CHECK(gfold_job_sdm_claim_parts(job, schema, "coefficients.csv coefficients.png"));
    GFOLD_CHECK(gfold_job_claim_output(job, shapes != NULL ? JOB_SDM_NAME(shapes, ".csv") : ""));
    GFOLD_CHECK(gfold_job_claim_output(job, "loadings.csv associations.png history.csv loss.png"));
    GFOLD_CHECK(gfold_job_sdm_claim_hierarchy(job, schema));
    GFOLD_CHECK(gfold_job_claim_output(job, schema->species <= JOB_SDM_MAX_PAIRED ? "correlations.csv" : ""));
    return gfold_job_claim_output(job, dispersion_of(schema) != NULL ? "dispersions.csv" : "");
}

gfold_status gfold_job_sdm_write_tables(gfold_job *job, gfold_sdm_model *model,
                                        const gfold_sdm_schema *schema) {
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    GFOLD_CHECK(write_coefficients(job, "", model, schema));
    GFOLD_CHECK(write_covariance(job, model, schema, info.factors));
    GFOLD_CHECK(write_shapes(job, model, schema, &info));
    GFOLD_CHECK(gfold_job_sdm_write_hierarchy(job, "", model, schema));
    gfold_sdm_model *amounts = gfold_sdm_model_amounts(model);
    if (amounts != NULL) {
        GFOLD_CHECK(write_coefficients(job, JOB_SDM_AMOUNTS, amounts, schema));
        GFOLD_CHECK(gfold_job_sdm_write_hierarchy(job, JOB_SDM_AMOUNTS, amounts, schema));
    }
    GFOLD_CHECK(write_history(job, model, (size_t)info.epochs));
    return gfold_job_summarise(job, "{s:I, s:I, s:i, s:b, s:I}", "sites", (json_int_t)info.sites, "species",
                               (json_int_t)info.species, "epochs", info.epochs, "converged", info.converged,
                               "parameters", (json_int_t)count_parameters(model, &info));
}

gfold_status gfold_job_sdm_claim_fit(gfold_job *job, const gfold_sdm_state *state) {
    GFOLD_CHECK(gfold_job_claim_output(job, "model.npz"));
    return gfold_job_sdm_claim_tables(job, gfold_survey_get_schema(state->survey));
}

gfold_status gfold_job_sdm_write_fit(gfold_job *job, gfold_sdm_model *model, const gfold_survey *survey) {
    const char *path = NULL;
    GFOLD_CHECK(gfold_job_output(job, "model.npz", &path));
    GFOLD_CHECK(gfold_sdm_save_fitted(path, model, survey));
    return gfold_job_sdm_write_tables(job, model, gfold_survey_get_schema(survey));
}
