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

gfold_status gfold_survey_make_groups(gfold_survey *survey, const char *name) {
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
