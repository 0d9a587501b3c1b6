// Sites whose covariates lie far from the others'.
#include "core/moments.h"
#include "workflow/sdm/sdm.h"
#include <math.h>

// Among fewer sites, one may stand out by chance.
#define FEWEST_SITES 20
// In standard deviations of the other sites.
#define OUTLYING 20.0
// In those of the training sites. None of n sites can lie beyond sqrt(n), so in a small survey less is far.
#define FAR 15.0
#define LEAST_FAR 6.0

// The column of a level is far from its mean wherever a rare level occurs.
static bool is_indicator(double value) {
    return value == 0 || value == 1;
}

// How far a column's furthest value lies from the others; 0 if those are all alike.
static double outlier_distance(const gfold_sdm_survey *numbers, size_t column, size_t *furthest) {
    const double *values = numbers->env + column;
    const size_t step = numbers->env_columns;
    double mean = 0;
    for (size_t site = 0; site < numbers->sites; site++) {
        mean += values[site * step] / (double)numbers->sites;
    }
    *furthest = 0;
    for (size_t site = 0; site < numbers->sites; site++) {
        *furthest =
            fabs(values[site * step] - mean) > fabs(values[*furthest * step] - mean) ? site : *furthest;
    }
    gfold_moments others = {0};
    for (size_t site = 0; site < numbers->sites; site++) {
        if (site != *furthest) {
            gfold_moments_add(&others, values[site * step]);
        }
    }
    // It rules the slope only if it outweighs all the others together.
    const double distance = fabs(values[*furthest * step] - others.mean);
    return others.squares > 0 && distance * distance > 4 * others.squares
               ? distance / sqrt(others.squares / others.count)
               : 0;
}

void gfold_job_sdm_warn_of_outliers(gfold_job *job, const gfold_survey *survey) {
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(survey)->numbers;
    for (size_t column = 0; numbers->sites >= FEWEST_SITES && column < numbers->env_columns; column++) {
        char scratch[GFOLD_NUMBER_TEXT];
        size_t site = 0;
        const double distance = outlier_distance(numbers, column, &site);
        if (distance > OUTLYING) {
            gfold_warn(
                gfold_job_observer(job), "outlying-covariate",
                "at site %s, \"%s\" is %g, which is %.0f standard deviations from the other sites and alone "
                "decides its slopes; correct the value, declare it with --na, or transform the column",
                gfold_survey_site_name(survey, site, scratch),
                gfold_design_column_name(gfold_survey_get_schema(survey)->env, column),
                numbers->env[site * numbers->env_columns + column], distance);
            return;
        }
    }
}

gfold_status gfold_job_sdm_find_far_sites(gfold_sdm_model *model, const gfold_survey *survey,
                                          gfold_job_sdm_far_sites *far) {
    gfold_status status = GFOLD_OK;
    const gfold_survey_sites *sites = gfold_survey_get_sites(survey);
    const size_t columns = sites->numbers->env_columns;
    gfold_sdm_info info;
    double *centres = NULL;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    const double limit = fmin(FAR, fmax(LEAST_FAR, sqrt((double)info.sites)));
    GFOLD_CHECK(JOB_NEW(centres, 2 * columns));
    double *scales = centres + columns;
    GFOLD_TRY(gfold_sdm_model_read(model, "env_centres", centres));
    GFOLD_TRY(gfold_sdm_model_read(model, "env_scales", scales));
    for (size_t site = 0; site < sites->numbers->sites; site++) {
        bool is_far = false;
        for (size_t column = 0; !sites->incomplete[site] && column < columns; column++) {
            const double value = sites->numbers->env[site * columns + column];
            const double distance = is_indicator(value) ? 0 : fabs(value - centres[column]) * scales[column];
            is_far = is_far || distance > limit;
            if (distance > far->distance) {
                char scratch[GFOLD_NUMBER_TEXT];
                snprintf(far->site, sizeof far->site, "%s", gfold_survey_site_name(survey, site, scratch));
                far->distance = distance;
                far->column = column;
            }
        }
        far->count += is_far;
    }
done:
    free(centres);
    return status;
}
