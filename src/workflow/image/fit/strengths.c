// Strengths that are left to the data.
#include "workflow/image/fit/workload.h"

#include <math.h>
#include <string.h>

gfold_status gfold_job_image_auto_strength(const gfold_cells *cells, const gfold_image_options *options,
                                           const char *name, double *value) {
    char values[GFOLD_AUTO_VALUES_TEXT];
    GFOLD_CHECK(gfold_image_auto_values(cells, options, name, values));
    size_t count = 1;
    for (const char *next = values; *next != '\0'; next++) {
        count += *next == ',';
    }
    char item[64];
    const char *list = values;
    for (size_t i = 0; i <= count / 2 && list != NULL; i++) {
        gfold_job_next_item(&list, item);
    }
    gfold_parse_real(item, value);
    return GFOLD_OK;
}

static double strength_of(const gfold_image_options *options, const gfold_image_penalty *penalty) {
    return *(const double *)((const char *)options + penalty->strength.offset);
}

const char *gfold_job_image_penalty_in_use(const gfold_job *job, const gfold_image_options *options,
                                           bool joins_channels) {
    const gfold_image_penalty *penalty = NULL;
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        const char *name = penalty->strength.name;
        if (penalty->joins_channels == joins_channels &&
            (strength_of(options, penalty) != 0 || gfold_job_axis(job, name) != NULL)) {
            return name;
        }
    }
    return NULL;
}

// A search that refines starts with fewer values.
static gfold_status choose_axis(gfold_job *job, const gfold_image_state *state,
                                const gfold_image_penalty *penalty) {
    const char *name = penalty->strength.name;
    char values[GFOLD_AUTO_VALUES_TEXT];
    if (!gfold_job_refines(job)) {
        GFOLD_CHECK(gfold_image_auto_values(image_tuned_cells(state), state->options, name, values));
    } else {
        double middle = 0;
        GFOLD_CHECK(gfold_job_image_auto_strength(image_tuned_cells(state), state->options, name, &middle));
        snprintf(values, sizeof values, "%.0e:%.0e:%d", middle * penalty->first_lowest,
                 middle * penalty->first_highest, penalty->first_values);
    }
    return gfold_job_choose(job, name, values);
}

gfold_status gfold_job_image_resolve_strengths(gfold_job *job, gfold_image_state *state) {
    gfold_image_options *options = state->options;
    const gfold_image_penalty *penalty = NULL;
    const bool tunes = gfold_job_fold_count(job) > 0;
    bool any_given = false;
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        any_given |= gfold_job_given(job, penalty->strength.name);
    }
    for (size_t i = 0; (penalty = gfold_image_penalty_at(i)) != NULL; i++) {
        const char *name = penalty->strength.name;
        double *strength = (double *)((char *)options + penalty->strength.offset);
        if (tunes && !any_given && penalty->tuned_by_default) {
            *strength = GFOLD_AUTO;
        }
        if (*strength == GFOLD_AUTO && gfold_job_axis(job, name) == NULL) {
            GFOLD_CHECK(
                tunes ? choose_axis(job, state, penalty)
                      : gfold_job_image_auto_strength(image_tuned_cells(state), options, name, strength));
        }
    }
    return GFOLD_OK;
}
