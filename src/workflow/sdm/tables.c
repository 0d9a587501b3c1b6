#include "workflow/sdm/sdm.h"
#include <math.h>
#include <string.h>

gfold_status gfold_job_sdm_start_species_table(gfold_job *job, const char *file, const char *names,
                                               const gfold_sdm_schema *schema, gfold_csv **csv) {
    GFOLD_CHECK(gfold_job_start_table(job, file, names, csv));
    for (size_t j = 0; j < schema->species; j++) {
        gfold_csv_text(*csv, schema->species_names[j]);
    }
    return gfold_csv_end_row(*csv);
}

gfold_status gfold_job_sdm_add_sites(gfold_csv *csv, const gfold_survey *survey, size_t first, size_t count,
                                     float *values) {
    const size_t species = gfold_survey_get_schema(survey)->species;
    for (size_t site = first; site < first + count; site++, values += species) {
        char scratch[GFOLD_NUMBER_TEXT];
        for (size_t j = 0; gfold_survey_get_sites(survey)->incomplete[site] && j < species; j++) {
            values[j] = NAN;
        }
        gfold_csv_text(csv, gfold_survey_site_name(survey, site, scratch));
        gfold_csv_floats(csv, values, species);
        GFOLD_CHECK(gfold_csv_end_row(csv));
    }
    return GFOLD_OK;
}

gfold_status gfold_job_sdm_claim_parts(gfold_job *job, const gfold_sdm_schema *schema, const char *names) {
    GFOLD_CHECK(gfold_job_claim_output(job, names));
    for (; gfold_sdm_family_describe(schema->family)->amounts != NULL && *names != '\0';
         names += strspn(names, " ")) {
        char name[JOB_SDM_NAME_BYTES];
        snprintf(name, sizeof name, JOB_SDM_AMOUNTS "%.*s", (int)strcspn(names, " "), names);
        GFOLD_CHECK(gfold_job_claim_output(job, name));
        names += strcspn(names, " ");
    }
    return GFOLD_OK;
}

void gfold_job_sdm_add_values(gfold_csv *csv, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        gfold_csv_floats(csv, &(float){(float)values[i]}, 1);
    }
}

void gfold_job_sdm_add_name(gfold_csv *csv, const char *const *names, const char *stem, size_t index) {
    char numbered[64];
    if (names == NULL) {
        snprintf(numbered, sizeof numbered, "%s%zu", stem, index + 1);
    }
    gfold_csv_text(csv, names != NULL ? names[index] : numbered);
}

gfold_status gfold_job_sdm_write_matrix(gfold_job *job, const char *file,
                                        const gfold_job_sdm_matrix *matrix) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, file, matrix->corner, &csv));
    for (size_t column = 0; column < matrix->columns; column++) {
        gfold_job_sdm_add_name(csv, matrix->column_names, matrix->column_stem, column);
    }
    for (size_t row = 0; row < matrix->rows; row++) {
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_job_sdm_add_name(csv, matrix->row_names, matrix->row_stem, row);
        for (size_t column = 0; column < matrix->columns; column++) {
            // What a device has fitted is a float, and more digits would be noise.
            const double value = matrix->values[row * matrix->columns + column];
            const float narrow = (float)value;
            if (narrow == value) {
                gfold_csv_floats(csv, &narrow, 1);
            } else {
                gfold_csv_real(csv, value);
            }
        }
    }
done:
    return gfold_job_end_table(csv, status);
}

gfold_status gfold_job_sdm_report_sites(gfold_job *job, size_t done, size_t total) {
    const gfold_observer *observer = gfold_job_observer(job);
    const gfold_progress progress = {
        .unit = "site", .done = (int64_t)done, .total = (int64_t)total, .loss = NAN};
    return observer->progress(observer->user, &progress)
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_CANCELLED, "cancelled at site %zu", done);
}
