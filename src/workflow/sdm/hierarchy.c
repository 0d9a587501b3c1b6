// The tables of a model's random effects, and of what traits and a phylogeny do.
#include "core/moments.h"
#include "plot/plot.h"
#include "workflow/sdm/sdm.h"
#include <math.h>

enum {
    MOST_PANELS = 12,
    PANELS_ACROSS = 4
};

// A model that a program has saved may have no names for them.
static bool has_trait_effects(const gfold_sdm_schema *schema) {
    return schema->trait_columns + schema->tree_nodes > 0;
}

gfold_status gfold_job_sdm_claim_hierarchy(gfold_job *job, const gfold_sdm_schema *schema) {
    GFOLD_CHECK(gfold_job_sdm_claim_parts(job, schema,
                                          schema->groupings > 0 ? "variances.csv random_effects.csv" : ""));
    GFOLD_CHECK(gfold_job_sdm_claim_parts(job, schema, schema->trait_columns > 0 ? "trait_effects.png" : ""));
    return gfold_job_sdm_claim_parts(job, schema, has_trait_effects(schema) ? "trait_effects.csv" : "");
}

static gfold_status write_variances(gfold_job *job, const char *prefix, gfold_sdm_model *model,
                                    const gfold_sdm_schema *schema) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    double *deviations = NULL;
    GFOLD_TRY(JOB_NEW(deviations, schema->species * schema->groupings));
    GFOLD_TRY(gfold_sdm_model_read(model, "group_deviations", deviations));
    GFOLD_TRY(gfold_job_start_table(job, JOB_SDM_NAME(prefix, "variances.csv"), "species,term,sd", &csv));
    for (size_t cell = 0; cell < schema->species * schema->groupings; cell++) {
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_csv_text(csv, schema->species_names[cell / schema->groupings]);
        gfold_csv_text(csv, schema->grouping_list[cell % schema->groupings].name);
        gfold_job_sdm_add_values(csv, &deviations[cell], 1);
    }
done:
    free(deviations);
    return gfold_job_end_table(csv, status);
}

static gfold_status add_effects(gfold_csv *csv, gfold_sdm_model *model, const gfold_sdm_schema *schema,
                                size_t index) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_grouping *grouping = &schema->grouping_list[index];
    char name[GFOLD_NUMBER_TEXT];
    double *effects = NULL;
    snprintf(name, sizeof name, "group_effects_%zu", index + 1);
    GFOLD_TRY(JOB_NEW(effects, schema->species * grouping->count));
    GFOLD_TRY(gfold_sdm_model_read(model, name, effects));
    for (size_t cell = 0; cell < schema->species * grouping->count; cell++) {
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_csv_text(csv, schema->species_names[cell / grouping->count]);
        gfold_csv_text(csv, grouping->name);
        gfold_csv_text(csv, grouping->groups[cell % grouping->count]);
        gfold_job_sdm_add_values(csv, &effects[cell], 1);
    }
done:
    free(effects);
    return status;
}

static gfold_status write_effects(gfold_job *job, const char *prefix, gfold_sdm_model *model,
                                  const gfold_sdm_schema *schema) {
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_start_table(job, JOB_SDM_NAME(prefix, "random_effects.csv"),
                                                "species,term,group,effect", &csv);
    for (size_t index = 0; status == GFOLD_OK && index < schema->groupings; index++) {
        status = add_effects(csv, model, schema, index);
    }
    return gfold_job_end_table(csv, status);
}

// Each is (1 + trait columns) x terms. An effect that the model does not have has an error of 0.
typedef struct trait_effects {
    const char **terms;
    size_t term_count;
    double *estimates, *errors;
} trait_effects;

// The standard errors in half a 95% interval. The spread between species is itself estimated, so it is
// Student's, by Fisher's expansion.
static double interval_reach(const gfold_sdm_schema *schema) {
    const double z = JOB_SDM_NORMAL_QUANTILE,
                 freedom = fmax((double)schema->species - 1 - (double)schema->trait_columns, 3);
    return z + z * (z * z + 1) / (4 * freedom) +
           z * ((5 * z * z + 16) * z * z + 3) / (96 * freedom * freedom);
}

static gfold_status write_trait_table(gfold_job *job, const char *prefix, const gfold_sdm_schema *schema,
                                      const trait_effects *effects) {
    const size_t rows = 1 + schema->trait_columns;
    const double reach = interval_reach(schema);
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_start_table(job, JOB_SDM_NAME(prefix, "trait_effects.csv"),
                                                "term,trait,estimate,std_error,low,high", &csv);
    for (size_t line = 0; status == GFOLD_OK && line < rows * effects->term_count; line++) {
        const size_t term = line / rows, row = line % rows;
        const double estimate = effects->estimates[row * effects->term_count + term],
                     error = effects->errors[row * effects->term_count + term];
        if (error > 0) {
            status = gfold_csv_end_row(csv);
            gfold_csv_text(csv, effects->terms[term]);
            gfold_csv_text(csv, row == 0 ? "(Intercept)" : schema->trait_names[row - 1]);
            gfold_job_sdm_add_values(
                csv, (const double[]){estimate, error, estimate - reach * error, estimate + reach * error},
                4);
        }
    }
    return gfold_job_end_table(csv, status);
}

static double trait_deviation(const gfold_sdm_schema *schema, size_t column) {
    gfold_moments moments = {0};
    for (size_t j = 0; j < schema->species; j++) {
        gfold_moments_add(&moments, schema->traits[j * schema->trait_columns + column]);
    }
    return sqrt(moments.squares / moments.count);
}

// A panel for each term's slope, or without any for the intercept.
static gfold_status draw_trait_effects(gfold_job *job, const char *prefix, const gfold_sdm_schema *schema,
                                       const trait_effects *effects) {
    const size_t traits = schema->trait_columns, first = effects->term_count > 1,
                 count = JOB_SDM_MIN(effects->term_count - first, MOST_PANELS);
    plot_panel panels[MOST_PANELS];
    double *values = NULL;
    GFOLD_CHECK(JOB_NEW(values, 3 * count * traits));
    for (size_t panel = 0; panel < count; panel++) {
        double *centres = values + 3 * panel * traits, *low = centres + traits, *high = low + traits;
        for (size_t trait = 0; trait < traits; trait++) {
            const size_t cell = (1 + trait) * effects->term_count + first + panel;
            const double deviation = trait_deviation(schema, trait),
                         margin = interval_reach(schema) * effects->errors[cell] * deviation;
            centres[trait] = effects->estimates[cell] * deviation;
            low[trait] = centres[trait] - margin;
            high[trait] = centres[trait] + margin;
        }
        panels[panel] =
            (plot_panel){.kind = PLOT_INTERVALS,
                         .title = effects->terms[first + panel],
                         .y = {.names = schema->trait_names, .name_count = traits},
                         .intervals = {traits, {.doubles = centres}, {.doubles = low}, {.doubles = high}}};
    }
    const gfold_status status =
        gfold_job_draw(job, JOB_SDM_NAME(prefix, "trait_effects.png"),
                       &(plot_figure){"Effects of one SD of each trait, with 95% intervals", panels, count,
                                      JOB_SDM_MIN(count, PANELS_ACROSS)});
    free(values);
    return status;
}

static gfold_status write_trait_effects(gfold_job *job, const char *prefix, gfold_sdm_model *model,
                                        const gfold_sdm_schema *schema) {
    gfold_status status = GFOLD_OK;
    trait_effects effects = {.term_count = gfold_job_sdm_column_count(schema)};
    const size_t count = (1 + schema->trait_columns) * effects.term_count;
    const char *of_part = *prefix != '\0' ? "amounts: " : "";
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    GFOLD_TRY(gfold_job_sdm_column_names(schema, &effects.terms));
    GFOLD_TRY(JOB_NEW(effects.estimates, 2 * count));
    effects.errors = effects.estimates + count;
    GFOLD_TRY(gfold_sdm_model_read(model, "trait_effects", effects.estimates));
    GFOLD_TRY(gfold_sdm_model_read(model, "trait_errors", effects.errors));
    GFOLD_TRY(write_trait_table(job, prefix, schema, &effects));
    if (schema->trait_columns > 0) {
        GFOLD_TRY(gfold_job_wants_plots(job) ? draw_trait_effects(job, prefix, schema, &effects) : GFOLD_OK);
        gfold_job_report(job, "%straits explain %.0f%% of the variance between the species' responses",
                         of_part, 100 * info.trait_share);
        GFOLD_TRY(gfold_job_summarise(job, "{s:o}", JOB_SDM_NAME(prefix, "trait_share"),
                                      gfold_json_real(info.trait_share)));
    }
    if (schema->tree_nodes > 0) {
        gfold_job_report(job, "%sphylogenetic signal %.2f", of_part, info.phylogenetic_signal);
        status = gfold_job_summarise(job, "{s:o}", JOB_SDM_NAME(prefix, "phylogenetic_signal"),
                                     gfold_json_real(info.phylogenetic_signal));
    }
done:
    free(effects.terms);
    free(effects.estimates);
    return status;
}

gfold_status gfold_job_sdm_write_hierarchy(gfold_job *job, const char *prefix, gfold_sdm_model *model,
                                           const gfold_sdm_schema *schema) {
    if (schema->groupings > 0) {
        GFOLD_CHECK(write_variances(job, prefix, model, schema));
        GFOLD_CHECK(write_effects(job, prefix, model, schema));
    }
    return has_trait_effects(schema) ? write_trait_effects(job, prefix, model, schema) : GFOLD_OK;
}
