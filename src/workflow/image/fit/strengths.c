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
        gfold_job_image_next_item(&list, item);
    }
    gfold_parse_real(item, value);
    return GFOLD_OK;
}

// A search that refines starts with fewer values. Those of TSV reach lower, since points want far less of it
// than their power spectrum suggests.
static gfold_status choose_axis(gfold_job *job, const gfold_image_state *state, const char *name) {
    char values[GFOLD_AUTO_VALUES_TEXT];
    if (!gfold_job_refines(job)) {
        GFOLD_CHECK(gfold_image_auto_values(image_tuned_cells(state), state->options, name, values));
    } else {
        double middle = 0;
        GFOLD_CHECK(gfold_job_image_auto_strength(image_tuned_cells(state), state->options, name, &middle));
        const bool tsv = strcmp(name, "tsv") == 0;
        snprintf(values, sizeof values, "%.0e:%.0e:%d", middle * (tsv ? 1e-4 : 0.1), middle * (tsv ? 1 : 10),
                 tsv ? 5 : 3);
    }
    return gfold_job_choose(job, name, values);
}

gfold_status gfold_job_image_resolve_strengths(gfold_job *job, gfold_image_state *state) {
    gfold_image_options *options = state->options;
    const struct {
        const char *name;
        double *value;
    } strengths[] = {{"tsv", &options->tsv},
                     {"sparsity", &options->sparsity},
                     {"tv", &options->tv},
                     {"entropy", &options->entropy},
                     {"tv-channel", &options->tv_channel}};
    const size_t count = sizeof strengths / sizeof strengths[0];
    const bool tunes = gfold_job_fold_count(job) > 0;
    bool any_given = false;
    for (size_t i = 0; i < count; i++) {
        any_given |= gfold_job_given(job, strengths[i].name);
    }
    if (tunes && !any_given) {
        options->tsv = options->sparsity = GFOLD_AUTO;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = strengths[i].name;
        if (*strengths[i].value == GFOLD_AUTO && gfold_job_axis(job, name) == NULL) {
            GFOLD_CHECK(tunes ? choose_axis(job, state, name)
                              : gfold_job_image_auto_strength(image_tuned_cells(state), options, name,
                                                              strengths[i].value));
        }
    }
    return GFOLD_OK;
}
