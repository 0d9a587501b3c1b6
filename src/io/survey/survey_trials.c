// The number of trials at each site, for responses that are successes.
#include "core/memory.h"
#include "io/survey/survey.h"
#include <math.h>

static bool is_size(double value) {
    return value >= 0 && value <= GFOLD_SDM_MAX_TRIALS && value == floor(value);
}

gfold_status gfold_survey_find_trials(gfold_survey *survey) {
    const char *size = survey->schema.binomial_size;
    const gfold_source *env = &survey->sources[GFOLD_TABLE_ENV];
    double fixed = 0;
    if (*size == '\0') {
        return GFOLD_OK;
    }
    const bool is_number = gfold_parse_real(size, &fixed);
    const size_t column = is_number ? SIZE_MAX : gfold_frame_find(&env->frame, size);
    if (is_number ? !is_size(fixed) || fixed == 0
                  : column == SIZE_MAX || env->frame.variables[column].levels != NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the binomial size \"%s\" is neither a whole number from 1 to %d nor a column of "
                          "numbers in --env; correct it, or add that column with each site's trials",
                          size, GFOLD_SDM_MAX_TRIALS);
    }
    free(survey->trials);
    GFOLD_CHECK(GFOLD_NEW(survey->trials, survey->numbers.sites));
    survey->numbers.trials = survey->trials;
    for (size_t site = 0; site < survey->numbers.sites; site++) {
        const double trials = is_number ? fixed : env->frame.values[site * env->frame.columns + column];
        char name[GFOLD_NUMBER_TEXT], text[GFOLD_NUMBER_TEXT];
        if (!isnan(trials) && !is_size(trials)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s has %s for \"%s\" at site %s, and trials are whole numbers from 0 to %d; "
                              "correct it, or write NA",
                              env->table->path, gfold_format_real(trials, text), size,
                              gfold_survey_site_name(survey, site, name), GFOLD_SDM_MAX_TRIALS);
        }
        survey->incomplete[site] |= isnan(trials) != 0;
        // Its row of any result is NA, and this many suit any response.
        survey->trials[site] = isnan(trials) ? GFOLD_SDM_MAX_TRIALS : trials;
    }
    return GFOLD_OK;
}

gfold_status gfold_survey_check_successes(const gfold_survey *survey) {
    const gfold_sdm_survey *numbers = &survey->numbers;
    for (size_t cell = 0; numbers->trials != NULL && cell < numbers->sites * numbers->species; cell++) {
        const size_t site = cell / numbers->species, j = cell % numbers->species;
        const double successes = gfold_sdm_survey_response(numbers, survey->sites.responses, site, j);
        if (successes > numbers->trials[site]) {
            char name[GFOLD_NUMBER_TEXT];
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s has %.0f successes of \"%s\" at site %s, which has %.0f trials; correct "
                              "--binomial-size, or use --family nbinom for counts without a limit",
                              survey->sources[GFOLD_TABLE_SPECIES].table->path, successes,
                              gfold_names_get(&survey->schema.species, j),
                              gfold_survey_site_name(survey, site, name), numbers->trials[site]);
        }
    }
    return GFOLD_OK;
}
