// Which sites belong together, as the visits to one plot do.
#include "core/key_index.h"
#include "io/survey/survey.h"

#include <math.h>

// The names in that column, in the leading order, if it is one that names a table's sites.
static const gfold_names *find_site_names(const gfold_survey *survey, const char *column) {
    for (int i = 0; i < GFOLD_TABLE_COUNT; i++) {
        const gfold_source *source = &survey->sources[i];
        const gfold_layout *layout = source->table != NULL ? &source->table->layout : NULL;
        if (layout != NULL && !layout->turned && layout->site != SIZE_MAX &&
            gfold_names_find(&layout->names, column) == layout->site) {
            // A table joined by row may have other names than the leading one.
            return source->rows == NULL ? source->names : survey->lead->names;
        }
    }
    return NULL;
}

// Labels such as 1.1 and 1.10, or of 17 digits, are one number.
static gfold_status review_numbers(const gfold_survey *survey, size_t column,
                                   const gfold_observer *observer) {
    const gfold_source *env = &survey->sources[GFOLD_TABLE_ENV];
    const gfold_variable *variable = &env->frame.variables[column];
    GFOLD_CHECK(gfold_table_refuse_codes(env->table, column, false));
    for (size_t site = 0; variable->levels == NULL && site < survey->numbers.sites; site++) {
        const double value = env->frame.values[site * env->frame.columns + column];
        if (fabs(value - round(value)) > 0 || fabs(value) >= 0x1p53) {
            char text[GFOLD_NUMBER_TEXT];
            gfold_warn(
                observer, "groups-as-numbers",
                "the groups of \"%s\" are read as numbers, such as %s, so labels like 1.1 and 1.10, or that "
                "differ only after 15 digits, are one group; name it in --text-columns to keep them apart",
                variable->name, gfold_format_real(value, text));
            break;
        }
    }
    return GFOLD_OK;
}

// From `names` if there are any, and else from the environment's column.
static gfold_status find_key(const gfold_survey *survey, const gfold_names *names, size_t column, size_t site,
                             gfold_key *key) {
    const gfold_source *env = &survey->sources[GFOLD_TABLE_ENV];
    char scratch[GFOLD_NUMBER_TEXT];
    if (names != NULL) {
        key->first = gfold_names_find(names, gfold_names_get(names, survey->rows[site]));
        return GFOLD_OK;
    }
    const double value = env->frame.values[site * env->frame.columns + column];
    if (isnan(value)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no \"%s\" for site %s, so its fold is unknown; give every site a group",
                          env->table->path, env->frame.variables[column].name,
                          gfold_survey_site_name(survey, site, scratch));
    }
    key->first = gfold_key_of_real(value + 0.0); // -0 becomes 0
    return GFOLD_OK;
}

gfold_status gfold_survey_make_groups(gfold_survey *survey, const char *name,
                                      const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    const size_t column = gfold_frame_find(&survey->sources[GFOLD_TABLE_ENV].frame, name);
    const gfold_names *names = find_site_names(survey, name);
    gfold_key_index seen = {0};
    if (column == SIZE_MAX && names == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "there is no column \"%s\" to group the sites by; name a column of --env, which "
                          "any --env-columns must include, or the one that names the sites",
                          name);
    }
    GFOLD_TRY(names == NULL ? review_numbers(survey, column, observer) : GFOLD_OK);
    GFOLD_TRY(GFOLD_NEW(survey->groups, survey->numbers.sites));
    for (size_t site = 0; site < survey->numbers.sites; site++) {
        gfold_key key = {0};
        size_t group = 0;
        GFOLD_TRY(find_key(survey, names, column, site, &key));
        GFOLD_TRY(gfold_key_include(&seen, key, &group));
        survey->groups[site] = (uint32_t)group;
    }
    survey->sites.groups = survey->groups;
done:
    gfold_key_index_clear(&seen);
    return status;
}

// ---- Random effects

// With fewer, a deviation is barely known.
#define FEW_GROUPS 5
#define LABEL_BYTES (GFOLD_MAX_GROUPING_COLUMNS * (2 * GFOLD_TABLE_MAX_NAME + 1))

// Where a grouping's column is: among the names of sites, among the environment's variables, or in neither.
typedef struct group_column {
    const gfold_names *names;
    size_t variable;
} group_column;

// Gives the first column that is lacking, or NULL.
static const char *find_columns(const gfold_survey *survey, const gfold_sdm_grouping *grouping,
                                group_column *columns) {
    for (size_t index = 0; index < grouping->column_count; index++) {
        const size_t variable =
            gfold_frame_find(&survey->sources[GFOLD_TABLE_ENV].frame, grouping->columns[index]);
        columns[index] = (group_column){
            variable == SIZE_MAX ? find_site_names(survey, grouping->columns[index]) : NULL, variable};
        if (columns[index].names == NULL && variable == SIZE_MAX) {
            return grouping->columns[index];
        }
    }
    return NULL;
}

// NULL if it is missing.
static const char *value_at(const gfold_survey *survey, group_column column, size_t site,
                            char scratch[GFOLD_NUMBER_TEXT]) {
    if (column.names != NULL) {
        return gfold_names_get(column.names, survey->rows[site]);
    }
    const gfold_frame *env = &survey->sources[GFOLD_TABLE_ENV].frame;
    const double value = env->values[site * env->columns + column.variable];
    const char *const *levels = env->variables[column.variable].levels;
    return isnan(value)     ? NULL
           : levels != NULL ? levels[(size_t)value]
                            : gfold_format_real(value + 0.0, scratch);
}

// False if a value is missing.
static bool write_label(const gfold_survey *survey, const group_column *columns, size_t count, size_t site,
                        char label[LABEL_BYTES]) {
    size_t length = 0;
    for (size_t index = 0; index < count; index++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const char *value = value_at(survey, columns[index], site, scratch);
        if (value == NULL) {
            return false;
        }
        for (size_t at = 0; at < GFOLD_TABLE_MAX_NAME && value[at] != '\0'; at++) {
            label[length] = '\\';
            length += value[at] == ':' || value[at] == '\\';
            label[length++] = value[at];
        }
        label[length++] = index + 1 < count ? ':' : '\0';
    }
    return true;
}

gfold_status gfold_survey_mark_ungrouped(gfold_survey *survey) {
    for (size_t index = 0; index < survey->schema.view.groupings; index++) {
        const gfold_sdm_grouping *grouping = &survey->schema.groupings[index];
        group_column columns[GFOLD_MAX_GROUPING_COLUMNS] = {0};
        const char *lacking = find_columns(survey, grouping, columns);
        if (lacking != NULL) {
            return GFOLD_FAIL(
                GFOLD_ERROR_ARGUMENT,
                "there is no column \"%s\" for the random effect (1 | %s); name a column of --env, which any "
                "--env-columns must include",
                lacking, grouping->name);
        }
        for (size_t site = 0; site < survey->numbers.sites; site++) {
            char label[LABEL_BYTES];
            survey->incomplete[site] |= !write_label(survey, columns, grouping->column_count, site, label);
        }
    }
    return GFOLD_OK;
}

static gfold_status review_grouping(gfold_survey *survey, size_t index, const group_column *columns,
                                    const gfold_observer *observer) {
    gfold_sdm_grouping *grouping = &survey->schema.groupings[index];
    const size_t count = survey->schema.grouping_names[index].groups.count;
    for (size_t column = 0; column < grouping->column_count; column++) {
        grouping->is_text[column] =
            columns[column].names == NULL &&
            survey->sources[GFOLD_TABLE_ENV].frame.variables[columns[column].variable].levels != NULL;
    }
    if (count == 1 || count == survey->numbers.sites) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT, "the random effect (1 | %s) has %s; leave it out", grouping->name,
            count == 1 ? "one group, which is the intercept"
                       : "a group for each site, whose part the latent factors or a dispersion play");
    }
    for (const group_column *column = columns; column < columns + grouping->column_count; column++) {
        GFOLD_CHECK(column->names == NULL ? review_numbers(survey, column->variable, observer) : GFOLD_OK);
    }
    gfold_log(observer, GFOLD_LOG_NOTE, "(1 | %s) has %zu groups", grouping->name, count);
    if (count < FEW_GROUPS) {
        gfold_warn(observer, "few-groups",
                   "(1 | %s) has only %zu groups, which say little of its deviation, so intervals of "
                   "covariates that differ "
                   "between them may be too narrow; consider it as a plain factor",
                   grouping->name, count);
    }
    return GFOLD_OK;
}

// A site with no group is in a new one by itself, which is numbered from the top.
static gfold_status number_grouping(gfold_survey *survey, size_t index, bool learns,
                                    const gfold_observer *observer) {
    const gfold_sdm_grouping *grouping = &survey->schema.groupings[index];
    gfold_names *known = &survey->schema.grouping_names[index].groups;
    group_column columns[GFOLD_MAX_GROUPING_COLUMNS] = {0};
    const char *lacking = find_columns(survey, grouping, columns);
    if (lacking != NULL && !survey->lacked_column) {
        gfold_log(observer, GFOLD_LOG_NOTE,
                  "there is no column \"%s\", so each site counts as a new group of (1 | %s)", lacking,
                  grouping->name);
        survey->lacked_column = true;
    }
    for (size_t site = 0; site < survey->numbers.sites; site++) {
        char label[LABEL_BYTES];
        size_t group = UINT32_MAX - survey->rows[site];
        if (lacking == NULL && write_label(survey, columns, grouping->column_count, site, label)) {
            GFOLD_CHECK(learns ? gfold_names_include(known, label, NULL) : GFOLD_OK);
            group = gfold_names_find(known, label);
        }
        if (group == SIZE_MAX) {
            if (survey->new_groups[index].count == 0) {
                gfold_log(observer, GFOLD_LOG_NOTE,
                          "(1 | %s) has groups that were not in training, such as \"%.100s\"; their effects "
                          "are unknown",
                          grouping->name, label);
            }
            GFOLD_CHECK(gfold_names_include(&survey->new_groups[index], label, &group));
            group += known->count;
        }
        survey->effect_groups[site * survey->schema.view.groupings + index] = (uint32_t)group;
    }
    survey->group_counts[index] = known->count;
    return learns && lacking == NULL ? review_grouping(survey, index, columns, observer) : GFOLD_OK;
}

gfold_status gfold_survey_number_groups(gfold_survey *survey, bool learns, const gfold_observer *observer) {
    const size_t groupings = survey->schema.view.groupings;
    free(survey->effect_groups);
    GFOLD_CHECK(GFOLD_NEW(survey->effect_groups, survey->numbers.sites * groupings));
    for (size_t index = 0; index < groupings; index++) {
        GFOLD_CHECK(number_grouping(survey, index, learns, observer));
    }
    survey->numbers.groupings = groupings;
    survey->numbers.group_counts = survey->group_counts;
    survey->numbers.groups = survey->effect_groups;
    return GFOLD_OK;
}
