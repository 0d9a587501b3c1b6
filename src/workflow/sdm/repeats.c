// Rows that look like repeated visits: groups of sites that are alike both in a covariate and in their
// residuals. The variance of that covariate's slopes is then larger than it seems, by Moulton's (1986) factor
// 1 + (m - 1) r s, where m is the size of a site's group and r and s are the two correlations within groups.
#include "core/key_index.h"
#include "workflow/sdm/sdm.h"
#include <math.h>

// Fewer are more likely an omitted factor than plots.
#define FEWEST_GROUPS 8
// At this factor, a test at 5% rejects 11% of true null hypotheses.
#define LEAST_INFLATION 1.5
// Any large survey has a little, where a response is not quite the line that was fitted.
#define LEAST_CORRELATION 0.05
// Above what chance gives one species, since associated species may all err together.
#define STANDARD_ERRORS 3.0
// These keep the check far cheaper than the fit.
#define MOST_COLUMNS 32
#define MOST_SPECIES 32

// In place of a column: the sites are grouped by their coordinates.
#define BY_PLACE SIZE_MAX

typedef struct search {
    gfold_job *job;
    const gfold_survey_sites *sites;
    gfold_sdm_model *model;
    const gfold_sdm_data *data;
    double *residuals; // sites x sampled, once they are needed
    size_t sampled;
    // The grouping being tried.
    uint32_t *groups;
    size_t group_count;
    double *sums;   // for each group
    double pairs;   // ordered ones, of sites that share a group
    double largest; // group's size
    // The one whose residuals are most alike so far.
    struct finding {
        size_t column, group_count, covariate;
        double correlation, inflation;
    } found;
} search;

// Sites with no value are each a group by themselves.
static gfold_status group_sites(search *s, size_t column) {
    gfold_status status = GFOLD_OK;
    const gfold_frame *env = s->sites->env;
    const size_t count = s->sites->numbers->sites;
    gfold_key_index seen = {0};
    memset(s->sums, 0, count * sizeof *s->sums);
    s->pairs = s->largest = 0;
    for (size_t site = 0; site < count; site++) {
        const double *value = column == BY_PLACE ? &s->sites->coordinates[2 * site]
                                                 : &env->values[site * env->columns + column];
        const uint64_t second = column == BY_PLACE ? gfold_key_of_real(value[1]) : isnan(*value) ? site : 0;
        size_t group = 0;
        GFOLD_TRY(gfold_key_include(&seen, (gfold_key){gfold_key_of_real(*value), second}, &group));
        s->groups[site] = (uint32_t)group;
        s->pairs += 2 * s->sums[group]++;
        s->largest = fmax(s->largest, s->sums[group]);
    }
    s->group_count = seen.count;
done:
    gfold_key_index_clear(&seen);
    return status;
}

// Between sites of one group, for values `step` apart. A missing value counts as the mean.
static double correlation_within(const search *s, const double *values, size_t step) {
    const size_t count = s->sites->numbers->sites;
    double total = 0, known = 0, squares = 0, group_squares = 0;
    for (size_t site = 0; site < count; site++) {
        total += isnan(values[site * step]) ? 0 : values[site * step];
        known += !isnan(values[site * step]);
    }
    memset(s->sums, 0, s->group_count * sizeof *s->sums);
    for (size_t site = 0; site < count; site++) {
        const double deviation = isnan(values[site * step]) ? 0 : values[site * step] - total / known;
        s->sums[s->groups[site]] += deviation;
        squares += deviation * deviation;
    }
    for (size_t group = 0; group < s->group_count; group++) {
        group_squares += s->sums[group] * s->sums[group];
    }
    return squares > 0 ? (group_squares - squares) / s->pairs / (squares / (double)count) : 0;
}

// Of species spread evenly over the table.
static gfold_status keep_sample(void *user, gfold_job_sdm_block block) {
    const search *s = user;
    const size_t species = s->sites->numbers->species;
    for (size_t i = 0; i < block.count; i++) {
        for (size_t k = 0; k < s->sampled; k++) {
            s->residuals[(block.first + i) * s->sampled + k] =
                block.values[i * species + k * species / s->sampled];
        }
    }
    return GFOLD_OK;
}

static gfold_status sample_residuals(search *s) {
    const gfold_sdm_survey *numbers = s->sites->numbers;
    s->sampled = JOB_SDM_MIN(numbers->species, MOST_SPECIES);
    GFOLD_CHECK(JOB_NEW(s->residuals, numbers->sites * s->sampled));
    return gfold_job_sdm_visit_residuals(s->job, s->model, s->data, numbers->species, false, keep_sample, s);
}

static gfold_status try_grouping(search *s, size_t column) {
    const gfold_sdm_survey *numbers = s->sites->numbers;
    GFOLD_CHECK(group_sites(s, column));
    const double others = s->pairs / (double)numbers->sites;
    // The zeros of a measurement, such as the cover of woodland, are one large group among many of one site.
    const bool one_dominates = 2 * s->largest * (s->largest - 1) > s->pairs;
    if (s->group_count < FEWEST_GROUPS || one_dominates || 1 + others < LEAST_INFLATION) {
        return GFOLD_OK;
    }
    struct finding tried = {.column = column, .group_count = s->group_count};
    double of_covariate = 0;
    for (size_t k = 0; k < JOB_SDM_MIN(numbers->env_columns, MOST_COLUMNS); k++) {
        const double correlation = correlation_within(s, numbers->env + k, numbers->env_columns);
        tried.covariate = correlation > of_covariate ? k : tried.covariate;
        of_covariate = fmax(of_covariate, correlation);
    }
    if (1 + others * of_covariate < LEAST_INFLATION) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(s->residuals == NULL ? sample_residuals(s) : GFOLD_OK);
    for (size_t k = 0; k < s->sampled; k++) {
        tried.correlation += correlation_within(s, s->residuals + k, s->sampled) / (double)s->sampled;
    }
    tried.inflation = 1 + others * of_covariate * tried.correlation;
    const double least = fmax(LEAST_CORRELATION, STANDARD_ERRORS * sqrt(2 / s->pairs));
    if (tried.inflation >= LEAST_INFLATION && tried.correlation > fmax(least, s->found.correlation)) {
        s->found = tried;
    }
    return GFOLD_OK;
}

// A plot's name and a measurement of it make the same groups, and the first is kept: so factors go first.
static gfold_status try_groupings(search *s) {
    const gfold_frame *env = s->sites->env;
    size_t tried = 0;
    for (int numeric = 0; numeric < 2; numeric++) {
        for (size_t column = 0; column < env->columns && tried < MOST_COLUMNS; column++) {
            if ((env->variables[column].levels == NULL) == numeric) {
                GFOLD_CHECK(try_grouping(s, column));
                tried++;
            }
        }
    }
    return s->sites->coordinates != NULL ? try_grouping(s, BY_PLACE) : GFOLD_OK;
}

static void warn(const search *s, const gfold_survey *survey) {
    const bool by_place = s->found.column == BY_PLACE;
    const char *name = by_place ? "" : s->sites->env->variables[s->found.column].name;
    const char *quote = by_place ? "" : "\"";
    char folds[128] = "", remedy[128] = "Name the places in a column, and add (1 | that column) to --formula";
    if (!by_place) {
        snprintf(remedy, sizeof remedy, "Add (1 | %.64s) to --formula", name);
    }
    if (s->sites->groups == NULL) {
        snprintf(folds, sizeof folds, "; in cv, set --split to \"%s%.64s\"",
                 by_place ? "blocks" : "groups:", name);
    }
    gfold_warn(
        gfold_job_observer(s->job), "repeated-sites",
        "sites with the same %s%s%s look like repeated visits: within the %zu groups, residuals have a "
        "correlation of %.2f. They count as independent, so the standard errors of \"%s\" are about "
        "%.1f times too small. %s%s",
        quote, by_place ? "coordinates" : name, quote, s->found.group_count, s->found.correlation,
        gfold_design_column_name(gfold_survey_get_schema(survey)->env, s->found.covariate),
        sqrt(s->found.inflation), remedy, folds);
}

gfold_status gfold_job_sdm_warn_of_repeats(gfold_job *job, const gfold_survey *survey, gfold_sdm_model *model,
                                           const gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    search s = {.job = job, .sites = gfold_survey_get_sites(survey), .model = model, .data = data};
    GFOLD_TRY(JOB_NEW(s.groups, s.sites->numbers->sites));
    GFOLD_TRY(JOB_NEW(s.sums, s.sites->numbers->sites));
    GFOLD_TRY(try_groupings(&s));
    if (s.found.group_count > 0) {
        warn(&s, survey);
    }
done:
    free(s.residuals);
    free(s.sums);
    free(s.groups);
    return status;
}
