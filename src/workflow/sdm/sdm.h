// What the sdm commands share.
#ifndef GFOLD_WORKFLOW_SDM_SDM_H
#define GFOLD_WORKFLOW_SDM_SDM_H

#include "workflow/job/workload.h"

// Tables with a cell for each pair of species are written up to this many species.
#define JOB_SDM_MAX_PAIRED 2000
// Sites x species values in memory at a time, where a table is streamed.
#define JOB_SDM_BLOCK_CELLS ((size_t)1 << 20)

#define JOB_SDM_MIN(a, b) ((a) < (b) ? (a) : (b))

// The files of a hurdle's second part have this before their names. Each function that takes a `prefix`
// writes one part's.
#define JOB_SDM_AMOUNTS "amount_"
#define JOB_SDM_NAME(prefix, name) gfold_job_sdm_name((prefix), (name), (char[JOB_SDM_NAME_BYTES]){0})
#define JOB_SDM_NAME_BYTES 64

static inline const char *gfold_job_sdm_name(const char *prefix, const char *name,
                                             char text[JOB_SDM_NAME_BYTES]) {
    snprintf(text, JOB_SDM_NAME_BYTES, "%s%s", prefix, name);
    return text;
}

// Claims the files that a model has, and then those of any second part.
gfold_status gfold_job_sdm_claim_parts(gfold_job *job, const gfold_sdm_schema *schema, const char *names);

// ---- inputs.c

typedef struct gfold_job_sdm_paths {
    size_t size;
    char species[JOB_PATH], env[JOB_PATH], coords[JOB_PATH];
} gfold_job_sdm_paths;

const gfold_option_table *gfold_job_sdm_path_table(void);
// The same without --species, for commands that take new sites.
const gfold_option_table *gfold_job_sdm_site_table(void);

typedef struct gfold_job_sdm_relations {
    size_t size;
    char traits[JOB_PATH], phylogeny[JOB_PATH];
} gfold_job_sdm_relations;

const gfold_option_table *gfold_job_sdm_relation_table(void);

// Makes the tables inputs of the run.
gfold_status gfold_job_sdm_add_files(gfold_job *job, const gfold_survey_files *files);

// The names of the coefficients' columns: the intercept, the environment's, then space's. The caller frees
// `*names`.
gfold_status gfold_job_sdm_column_names(const gfold_sdm_schema *schema, const char ***names);
size_t gfold_job_sdm_column_count(const gfold_sdm_schema *schema);

// ---- tables.c

// gfold_job_start_table, with a column for each species after `names`, and the header ended.
gfold_status gfold_job_sdm_start_species_table(gfold_job *job, const char *file, const char *names,
                                               const gfold_sdm_schema *schema, gfold_csv **csv);

// Adds a row of values for each of `count` of the survey's sites. An incomplete site's are NA.
gfold_status gfold_job_sdm_add_sites(gfold_csv *csv, const gfold_survey *survey, size_t first, size_t count,
                                     float *values);

// One of the names, or without them the stem and a number from 1.
void gfold_job_sdm_add_name(gfold_csv *csv, const char *const *names, const char *stem, size_t index);

// With seven digits, which are all that a fit has.
void gfold_job_sdm_add_values(gfold_csv *csv, const double *values, size_t count);

// Shows how far a long table has got, and cancels on a signal.
gfold_status gfold_job_sdm_report_sites(gfold_job *job, size_t done, size_t total);

// A matrix with named rows and columns. Where names are NULL, they are the stem and a number from 1.
typedef struct gfold_job_sdm_matrix {
    const char *corner;
    size_t rows, columns;
    const char *const *row_names, *const *column_names;
    const char *row_stem, *column_stem;
    const double *values;
} gfold_job_sdm_matrix;

gfold_status gfold_job_sdm_write_matrix(gfold_job *job, const char *file, const gfold_job_sdm_matrix *matrix);

// ---- job.c: the workload of fit and cv

typedef struct gfold_job_sdm_fold_score gfold_job_sdm_fold_score;

typedef struct gfold_sdm_state {
    gfold_survey *survey;
    gfold_folds *folds;
    struct gfold_job_sdm_copy {
        gfold_context *context;
        gfold_sdm_data *data;
    } * copies; // of the survey, one for each device
    size_t copy_count;
    // For cv.
    float *out_of_fold;                    // sites x species
    gfold_job_sdm_fold_score *fold_scores; // folds x species
    gfold_sdm_loss *null_losses;           // of each species, in all the folds
    double log_loss, null_log_loss;        // means over the folds
} gfold_sdm_state;

extern const gfold_improved_default gfold_job_sdm_defaults[];

// `folds_path` may be NULL.
gfold_status gfold_job_sdm_load(gfold_job *job, const char *folds_path, void **state);
gfold_status gfold_job_sdm_problem(gfold_job *job, void *state, gfold_context *context,
                                   gfold_problem **problem);
// The job's dataset on a context, uploaded when first asked for.
gfold_status gfold_job_sdm_data(gfold_sdm_state *state, gfold_context *context, gfold_sdm_data **data);
// Fits all the sites and writes the results.
gfold_status gfold_job_sdm_fit_all(gfold_job *job, gfold_sdm_state *state, gfold_context *context);
void gfold_job_sdm_batch(gfold_job *job, void *state, size_t *batch, size_t *largest);
void gfold_job_sdm_destroy(void *state);

#define JOB_SDM_TABLES                                                                                       \
    "coefficients.csv coefficients.png loadings.csv correlations.csv associations.png "                      \
    "dispersions.csv thresholds.csv zero_inflation.csv variances.csv random_effects.csv trait_effects.csv "  \
    "trait_effects.png "                                                                                     \
    "amount_coefficients.csv amount_coefficients.png amount_variances.csv amount_random_effects.csv "        \
    "amount_trait_effects.csv "                                                                              \
    "amount_trait_effects.png history.csv loss.png"
#define JOB_SDM_FIT_RESULTS "model.npz " JOB_SDM_TABLES
#define JOB_SDM_MODEL_GROUPS                                                                                 \
    {"Tables", gfold_job_sdm_path_table, NULL},                                                              \
        {"Traits and phylogeny", gfold_job_sdm_relation_table, NULL},                                        \
        {"Reading tables", gfold_table_option_table, NULL},                                                  \
        {"Covariates and responses", gfold_survey_option_table, "group-column"}, {                           \
        "Model", gfold_sdm_option_table, "intercept"                                                         \
    }

// ---- out_of_fold.c: the rest of cv's workload

size_t gfold_job_sdm_record_bytes(const void *state, int fold);
gfold_status gfold_job_sdm_extract(void *state, int fold, void *model, void *record);
gfold_status gfold_job_sdm_absorb(void *loaded, int fold, const void *record);
gfold_status gfold_job_sdm_score_null(gfold_job *job, void *loaded, double best_log_loss,
                                      double *null_log_loss);
// Writes out_of_fold.csv, species_scores.csv and their part of the summary, and says whether the model
// predicts.
gfold_status gfold_job_sdm_write_out_of_fold(gfold_job *job, const gfold_sdm_state *state);

// ---- outliers.c

// Warns of a value that alone decides a covariate's slopes.
void gfold_job_sdm_warn_of_outliers(gfold_job *job, const gfold_survey *survey);

// Sites far outside the environment that a model was fitted to, and the furthest of them. Start it zeroed.
typedef struct gfold_job_sdm_far_sites {
    size_t count, column;
    double distance; // in standard deviations
    char site[128];
} gfold_job_sdm_far_sites;

// Adds the block of sites that the survey now holds.
gfold_status gfold_job_sdm_find_far_sites(gfold_sdm_model *model, const gfold_survey *survey,
                                          gfold_job_sdm_far_sites *far);

// ---- repeats.c

// Warns if groups of sites are so alike that the standard errors are too small. `data` is the survey's.
gfold_status gfold_job_sdm_warn_of_repeats(gfold_job *job, const gfold_survey *survey, gfold_sdm_model *model,
                                           const gfold_sdm_data *data);

// ---- residuals.c

typedef struct gfold_job_sdm_block {
    size_t first, count; // of the sites
    float *values;       // count x species, which a visitor may change
} gfold_job_sdm_block;

typedef gfold_status (*gfold_job_sdm_block_visitor)(void *user, gfold_job_sdm_block block);

gfold_status gfold_job_sdm_visit_residuals(gfold_job *job, gfold_sdm_model *model, const gfold_sdm_data *data,
                                           size_t species, bool as_quantiles,
                                           gfold_job_sdm_block_visitor visit, void *user);

// ---- quantile_residuals.c, response_curves.c and ordination.c: a table and a picture each. `data` is the
// survey's.
gfold_status gfold_job_sdm_write_quantile_residuals(gfold_job *job, const gfold_survey *survey,
                                                    gfold_sdm_model *model, const gfold_sdm_data *data);
gfold_status gfold_job_sdm_write_curves(gfold_job *job, const gfold_survey *survey, gfold_sdm_model *model);
gfold_status gfold_job_sdm_write_ordination(gfold_job *job, const gfold_survey *survey,
                                            gfold_sdm_model *model, const gfold_sdm_data *data);

// ---- results.c

gfold_status gfold_job_sdm_write_fit(gfold_job *job, gfold_sdm_model *model, const gfold_survey *survey);
// Claims those files, before the fit.
gfold_status gfold_job_sdm_claim_fit(gfold_job *job, const gfold_sdm_state *state);
void gfold_job_sdm_report_model(gfold_job *job, const gfold_sdm_info *info);
// What follows from the model alone.
gfold_status gfold_job_sdm_write_tables(gfold_job *job, gfold_sdm_model *model,
                                        const gfold_sdm_schema *schema);
gfold_status gfold_job_sdm_claim_tables(gfold_job *job, const gfold_sdm_schema *schema);

// The correlation of two species, from gfold_sdm_scaled_loadings.
double gfold_job_sdm_correlation(const double *scaled, size_t factors, size_t species, size_t other);

// ---- hierarchy.c: the tables of random effects and of traits
gfold_status gfold_job_sdm_claim_hierarchy(gfold_job *job, const gfold_sdm_schema *schema);
gfold_status gfold_job_sdm_write_hierarchy(gfold_job *job, const char *prefix, gfold_sdm_model *model,
                                           const gfold_sdm_schema *schema);

// ---- stream.c: a saved model at new sites

typedef struct gfold_job_sdm_stream {
    const char *model_path;
    gfold_survey_files files;
    const char *result;      // the table to write
    gfold_sdm_output output; // what it holds, unless ...
    bool draws;              // ... it is a simulated community
    bool scores;             // also compares with the species table: residuals.csv and the log-likelihood
    double interval;         // the level of low.csv and high.csv, or 0 for neither
} gfold_job_sdm_stream;

gfold_status gfold_job_sdm_run_stream(gfold_job *job, const gfold_job_sdm_stream *stream);

// ---- figures.c and association_map.c. Each does nothing if the run wants no plots.

gfold_status gfold_job_sdm_draw_loss(gfold_job *job, const double *history, size_t epochs);
// `estimates` is species x columns; intervals are drawn where there are standard errors.
gfold_status gfold_job_sdm_draw_coefficients(gfold_job *job, const char *prefix,
                                             const gfold_sdm_schema *schema, const char *const *names,
                                             const gfold_sdm_estimate *estimates);
gfold_status gfold_job_sdm_draw_parts(gfold_job *job, const gfold_sdm_schema *schema,
                                      const gfold_sdm_refits *anova, size_t sites);
gfold_status gfold_job_sdm_draw_importance(gfold_job *job, const char *prefix, const gfold_sdm_schema *schema,
                                           const gfold_job_sdm_matrix *importance);
// With `bootstrap`, a second panel keeps the correlations whose interval leaves out 0.
gfold_status gfold_job_sdm_draw_associations(gfold_job *job, const gfold_sdm_schema *schema,
                                             const double *scaled, size_t factors,
                                             const gfold_sdm_refits *bootstrap);

// ---- Intervals are of this level throughout.
#define JOB_SDM_LEVEL 0.95
#define JOB_SDM_NORMAL_QUANTILE 1.959963984540054

// The columns of a model's history.
enum {
    JOB_SDM_HISTORY_LOSS = 1,
    JOB_SDM_HISTORY_POSTERIOR = 4,
    JOB_SDM_HISTORY_COLUMNS = 5
};

// ---- recognise.c

// Refuses data that the model fits clearly worse than it did in training.
gfold_status gfold_job_sdm_recognise_by_loss(gfold_job *job, gfold_sdm_model *model,
                                             const gfold_sdm_data *data);

// ---- explain_tables.c

gfold_status gfold_job_sdm_write_estimates(gfold_job *job, const char *prefix, const gfold_sdm_schema *schema,
                                           const char *const *names, const gfold_sdm_estimate *estimates);
gfold_status gfold_job_sdm_write_covariance(gfold_job *job, const gfold_sdm_schema *schema,
                                            const char *const *names, const gfold_sdm_estimate *estimates,
                                            const double *covariance);
gfold_status gfold_job_sdm_write_anova(gfold_job *job, const gfold_survey *survey,
                                       const gfold_sdm_refits *anova);
gfold_status gfold_job_sdm_write_intervals(gfold_job *job, const gfold_sdm_schema *schema,
                                           const double *scaled, size_t factors,
                                           const gfold_sdm_refits *bootstrap);
// "environment", "environment+space": the name of a set of a model's parts.
const char *gfold_job_sdm_set_name(unsigned set);

#endif
