// Whether a survey is the one that a saved model was fitted to. Moments are compared, and not checksums, so
// that the sites may come in another order, or with fewer digits.
#include "core/memory.h"
#include "core/moments.h"
#include "io/model/sdm_file.h"
#include <float.h>
#include <math.h>

// In standard deviations; and of the value itself, for one that hardly varies.
#define TOLERANCE 1e-3
#define ROUNDING 1e-6
// Whole numbers are saved exactly, and only the order of their sums differs.
#define EXACT 1e-9
#define GOLDEN_RATIO 1.6180339887498949

#define NOT_FITTED "%s was not fitted to these tables: "
#define REMEDY ". Give those that it was fitted to, or use `sdm predict --observed` to score it on others"

typedef struct moments {
    double mean, deviation;
} moments;

static moments column_moments(const double *values, size_t sites, size_t columns) {
    gfold_moments column = {0};
    for (size_t site = 0; site < sites; site++) {
        gfold_moments_add(&column, values[site * columns]);
    }
    return (moments){column.mean, sqrt(column.squares / column.count)};
}

// One number for each site that any of its covariates would change. Unequal weights tell the columns apart.
static void blend_covariates(const gfold_sdm_survey *numbers, double *blend) {
    const size_t columns = numbers->env_columns + numbers->space_columns;
    for (size_t site = 0; site < numbers->sites; site++) {
        blend[site] = numbers->offsets != NULL ? numbers->offsets[site] : 0;
        blend[site] += numbers->trials != NULL ? log1p(numbers->trials[site]) : 0;
        for (size_t at = site * numbers->groupings; at < (site + 1) * numbers->groupings; at++) {
            blend[site] += fmod(numbers->groups[at] * GOLDEN_RATIO, 1);
        }
    }
    for (size_t column = 0; column < columns; column++) {
        const bool env = column < numbers->env_columns;
        const double *values = env ? numbers->env + column : numbers->space + (column - numbers->env_columns);
        const size_t stride = env ? numbers->env_columns : numbers->space_columns;
        const moments of = column_moments(values, numbers->sites, stride);
        const double weight = (0.5 + fmod((double)column * GOLDEN_RATIO, 1)) / sqrt((double)columns);
        for (size_t site = 0; of.deviation > EXACT * fabs(of.mean) && site < numbers->sites; site++) {
            blend[site] += weight * (values[site * stride] - of.mean) / of.deviation;
        }
    }
}

// Welford's update; the last two fields are sums until the end.
static void add_response(gfold_digest *digest, double y, double blend) {
    const double deviation = y - digest->mean;
    digest->count++;
    digest->mean += deviation / digest->count;
    digest->blend += (blend - digest->blend) / digest->count;
    digest->deviation += deviation * (y - digest->mean);
    digest->covariance += deviation * (blend - digest->blend);
}

gfold_status gfold_survey_digest(const gfold_survey *survey, gfold_digest *digests) {
    const gfold_survey_sites *sites = gfold_survey_get_sites(survey);
    const gfold_sdm_survey *numbers = sites->numbers;
    double *blend = NULL;
    GFOLD_CHECK(GFOLD_NEW(blend, numbers->sites));
    blend_covariates(numbers, blend);
    for (size_t site = 0; site < numbers->sites; site++) {
        for (size_t j = 0; j < numbers->species; j++) {
            const double y = gfold_sdm_survey_response(numbers, sites->responses, site, j);
            if (!isnan(y)) {
                add_response(&digests[j], y, blend[site]);
            }
        }
    }
    for (size_t j = 0; j < numbers->species; j++) {
        digests[j].deviation = sqrt(digests[j].deviation / fmax(digests[j].count, 1));
        digests[j].covariance /= fmax(digests[j].count, 1);
    }
    free(blend);
    return GFOLD_OK;
}

// NULL unless it has that many values; gfold_sdm_file_model reports such damage.
static const double *find_array(const gfold_sdm_file *file, const char *prefix, const char *name,
                                size_t count) {
    char member[GFOLD_MEMBER_NAME];
    gfold_member_name(prefix, name, member);
    for (const gfold_sdm_array *array = file->arrays; array < file->arrays + file->array_count; array++) {
        if (strcmp(array->name, member) == 0 && array->rows * array->columns == count) {
            return array->values;
        }
    }
    return NULL;
}

// A model's centres and scales are the moments of its columns; without an intercept, about 0.
static gfold_status check_columns(const gfold_sdm_file *file, const char *prefix, const gfold_design *design,
                                  const double *values, size_t sites) {
    const size_t columns = gfold_design_columns(design);
    const double *centres = find_array(file, prefix, "centres", columns);
    const double *scales = find_array(file, prefix, "scales", columns);
    for (size_t column = 0; centres != NULL && scales != NULL && column < columns; column++) {
        moments given = column_moments(values + column, sites, columns);
        given = file->options.intercept ? given : (moments){0, hypot(given.mean, given.deviation)};
        const moments fitted = {centres[column], scales[column] > 0 ? 1 / scales[column] : 0};
        const double allowed = TOLERANCE * fitted.deviation + ROUNDING * fabs(fitted.mean) + FLT_MIN;
        if (fabs(given.mean - fitted.mean) > allowed || fabs(given.deviation - fitted.deviation) > allowed) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              NOT_FITTED "\"%.80s\" had a centre of %.6g and a spread of %.6g, and here has "
                                         "%.6g and %.6g" REMEDY,
                              file->path, gfold_design_column_name(design, column), fitted.mean,
                              fitted.deviation, given.mean, given.deviation);
        }
    }
    return GFOLD_OK;
}

static gfold_status check_species(const gfold_sdm_file *file, size_t j, gfold_digest given) {
    const gfold_digest fitted = file->digests[j];
    const char *name = file->schema.view.species_names[j];
    const double allowed = !gfold_sdm_family_describe(file->options.family)->discrete
                               ? TOLERANCE * fitted.deviation + ROUNDING * fabs(fitted.mean)
                               : EXACT * fitted.mean;
    if (given.count != fitted.count || fabs(given.mean - fitted.mean) > allowed ||
        fabs(given.deviation - fitted.deviation) > allowed) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          NOT_FITTED "\"%.80s\" had %.0f responses with mean %.6g and deviation %.6g, and "
                                     "here has %.0f with %.6g and %.6g" REMEDY,
                          file->path, name, fitted.count, fitted.mean, fitted.deviation, given.count,
                          given.mean, given.deviation);
    }
    if (fabs(given.blend - fitted.blend) > TOLERANCE + ROUNDING * fabs(fitted.blend) ||
        fabs(given.covariance - fitted.covariance) > TOLERANCE * fitted.deviation + allowed) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            NOT_FITTED "the responses of \"%.80s\" went with other covariates, offsets, groups or trials, as "
                       "when only one table's rows are sorted" REMEDY,
            file->path, name);
    }
    return GFOLD_OK;
}

static gfold_status check_responses(const gfold_sdm_file *file, const gfold_survey *survey) {
    gfold_digest *given = NULL;
    GFOLD_CHECK(GFOLD_NEW(given, file->schema.view.species));
    gfold_status status = gfold_survey_digest(survey, given);
    for (size_t j = 0; status == GFOLD_OK && j < file->schema.view.species; j++) {
        status = check_species(file, j, given[j]);
    }
    free(given);
    return status;
}

gfold_status gfold_sdm_file_check(const gfold_sdm_file *file, const gfold_survey *survey,
                                  bool *knows_responses) {
    GFOLD_REQUIRE(file != NULL && survey != NULL && knows_responses != NULL);
    const gfold_sdm_survey *numbers = gfold_survey_get_sites(survey)->numbers;
    const gfold_sdm_schema *schema = gfold_survey_get_schema(survey);
    GFOLD_REQUIRE(numbers->species == file->schema.view.species);
    *knows_responses = file->digests != NULL;
    const double *training = find_array(file, "", "training", 2);
    if (training != NULL && training[0] != (double)numbers->sites) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, NOT_FITTED "it had %.0f sites, and they have %zu" REMEDY,
                          file->path, training[0], numbers->sites);
    }
    GFOLD_CHECK(check_columns(file, "env_", schema->env, numbers->env, numbers->sites));
    GFOLD_CHECK(check_columns(file, "space_", schema->space, numbers->space, numbers->sites));
    return *knows_responses ? check_responses(file, survey) : GFOLD_OK;
}
