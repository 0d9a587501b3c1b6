#include "workflow/sdm/sdm.h"
#include <math.h>

const char *gfold_job_sdm_set_name(unsigned set) {
    static const char *const names[GFOLD_SDM_PART_SETS] = {
        "none",  "environment",       "associations",       "environment+associations",
        "space", "environment+space", "associations+space", "environment+associations+space"};
    return names[set];
}

gfold_status gfold_job_sdm_write_estimates(gfold_job *job, const char *prefix, const gfold_sdm_schema *schema,
                                           const char *const *names, const gfold_sdm_estimate *estimates) {
    const size_t columns = gfold_job_sdm_column_count(schema);
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_start_table(job, JOB_SDM_NAME(prefix, "estimates.csv"),
                                                "species,term,estimate,std_error,z,p,low,high", &csv);
    for (size_t i = 0; status == GFOLD_OK && i < schema->species * columns; i++) {
        const gfold_sdm_estimate estimate = estimates[i];
        const double margin = JOB_SDM_NORMAL_QUANTILE * estimate.error;
        if (!isnan(estimate.value)) {
            status = gfold_csv_end_row(csv);
            gfold_csv_text(csv, schema->species_names[i / columns]);
            gfold_csv_text(csv, names[i % columns]);
            gfold_job_sdm_add_values(csv,
                                     (const double[]){estimate.value, estimate.error, estimate.z, estimate.p,
                                                      estimate.value - margin, estimate.value + margin},
                                     6);
        }
    }
    return gfold_job_end_table(csv, status);
}

// Its rows are those of estimates.csv, and its columns are too, by their numbers.
gfold_status gfold_job_sdm_write_covariance(gfold_job *job, const gfold_sdm_schema *schema,
                                            const char *const *names, const gfold_sdm_estimate *estimates,
                                            const double *covariance) {
    gfold_status status = GFOLD_OK;
    const size_t columns = gfold_job_sdm_column_count(schema);
    const size_t count = schema->species * columns;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "covariance.csv", "species,term", &csv));
    for (size_t i = 0, number = 0; i < count; i++) {
        if (!isnan(estimates[i].value)) {
            gfold_csv_real(csv, (double)++number);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (isnan(estimates[i].value)) {
            continue;
        }
        GFOLD_TRY(gfold_job_check_cancelled(job));
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_csv_text(csv, schema->species_names[i / columns]);
        gfold_csv_text(csv, names[i % columns]);
        for (size_t other = 0; other < count; other++) {
            if (!isnan(estimates[other].value)) {
                gfold_job_sdm_add_values(csv, &covariance[i * count + other], 1);
            }
        }
    }
done:
    return gfold_job_end_table(csv, status);
}

// A row for each set of parts.
static gfold_status write_total(gfold_job *job, const gfold_sdm_refits *anova) {
    gfold_sdm_anova total;
    gfold_csv *csv = NULL;
    GFOLD_CHECK(gfold_sdm_anova_get(anova, GFOLD_SDM_IN_TOTAL, 0, &total, sizeof total));
    const double null = total.log_likelihood[0];
    gfold_status status = gfold_job_start_table(
        job, "anova.csv", "parts,log_likelihood,gain,r2_mcfadden,log_likelihood_error", &csv);
    for (unsigned set = 0; status == GFOLD_OK && set < GFOLD_SDM_PART_SETS; set++) {
        status = gfold_csv_end_row(csv);
        gfold_csv_text(csv, gfold_job_sdm_set_name(set));
        gfold_csv_real(csv, total.log_likelihood[set]);
        gfold_csv_real(csv, total.gain[set]);
        gfold_csv_real(csv, null < 0 ? total.gain[set] / -null : NAN);
        gfold_csv_real(csv, total.error[set]);
    }
    return gfold_job_end_table(csv, status);
}

// A row for each species or site.
static gfold_status write_structure(gfold_job *job, const gfold_survey *survey, const gfold_sdm_refits *anova,
                                    gfold_sdm_scope scope) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_schema *schema = gfold_survey_get_schema(survey);
    const bool sites = scope == GFOLD_SDM_PER_SITE;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, sites ? "anova_sites.csv" : "anova_species.csv",
                                    sites ? "site" : "species", &csv));
    gfold_csv_names(csv, "log_likelihood,null_log_likelihood,r2_mcfadden,r2_nagelkerke,environment_share,"
                         "associations_share,space_share");
    for (unsigned set = 1; set < GFOLD_SDM_PART_SETS; set++) {
        gfold_csv_text(csv, gfold_job_sdm_set_name(set));
    }
    for (size_t i = 0; i < (sites ? gfold_survey_get_sites(survey)->numbers->sites : schema->species); i++) {
        char scratch[GFOLD_NUMBER_TEXT];
        gfold_sdm_anova item;
        GFOLD_TRY(gfold_sdm_anova_get(anova, scope, i, &item, sizeof item));
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_csv_text(csv, sites ? gfold_survey_site_name(survey, i, scratch) : schema->species_names[i]);
        gfold_job_sdm_add_values(csv,
                                 (const double[]){item.log_likelihood[GFOLD_SDM_PART_SETS - 1],
                                                  item.log_likelihood[0], item.mcfadden, item.nagelkerke},
                                 4);
        gfold_job_sdm_add_values(csv, item.share, 3);
        gfold_job_sdm_add_values(csv, item.gain + 1, GFOLD_SDM_PART_SETS - 1);
    }
done:
    return gfold_job_end_table(csv, status);
}

gfold_status gfold_job_sdm_write_anova(gfold_job *job, const gfold_survey *survey,
                                       const gfold_sdm_refits *anova) {
    GFOLD_CHECK(write_total(job, anova));
    GFOLD_CHECK(write_structure(job, survey, anova, GFOLD_SDM_PER_SPECIES));
    return write_structure(job, survey, anova, GFOLD_SDM_PER_SITE);
}

gfold_status gfold_job_sdm_write_intervals(gfold_job *job, const gfold_sdm_schema *schema,
                                           const double *scaled, size_t factors,
                                           const gfold_sdm_refits *bootstrap) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "associations.csv", "species,other,correlation,low,high", &csv));
    for (size_t j = 0; j < schema->species; j++) {
        for (size_t other = j + 1; other < schema->species; other++) {
            double values[3] = {gfold_job_sdm_correlation(scaled, factors, j, other)};
            GFOLD_TRY(
                gfold_sdm_bootstrap_interval(bootstrap, j, other, JOB_SDM_LEVEL, &values[1], &values[2]));
            GFOLD_TRY(gfold_csv_end_row(csv));
            gfold_csv_text(csv, schema->species_names[j]);
            gfold_csv_text(csv, schema->species_names[other]);
            gfold_job_sdm_add_values(csv, values, 3);
        }
    }
done:
    return gfold_job_end_table(csv, status);
}
