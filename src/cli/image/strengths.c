// Strengths that are left to the data.
#include "cli/image/job.h"

#include <math.h>
#include <string.h>

gfold_status image_auto_strength(const gfold_cells *cells, const gfold_image_options *options,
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
        image_next_item(&list, item);
    }
    gfold_parse_real(item, value);
    return GFOLD_OK;
}

// A search that refines starts with fewer values. Those of TSV reach lower, since points want far less of it
// than their power spectrum suggests.
static gfold_status choose_axis(cli_run *run, const image_job *job, const char *name) {
    char values[GFOLD_AUTO_VALUES_TEXT];
    if (!cli_refines(run)) {
        GFOLD_CHECK(gfold_image_auto_values(image_tuned_cells(job), job->options, name, values));
    } else {
        double middle = 0;
        GFOLD_CHECK(image_auto_strength(image_tuned_cells(job), job->options, name, &middle));
        const bool tsv = strcmp(name, "tsv") == 0;
        snprintf(values, sizeof values, "%.0e:%.0e:%d", middle * (tsv ? 1e-4 : 0.1), middle * (tsv ? 1 : 10),
                 tsv ? 5 : 3);
    }
    return cli_choose(run, name, values);
}

gfold_status image_resolve_strengths(cli_run *run, image_job *job) {
    gfold_image_options *options = job->options;
    const struct {
        const char *name;
        double *value;
    } strengths[] = {{"tsv", &options->tsv},
                     {"sparsity", &options->sparsity},
                     {"tv", &options->tv},
                     {"entropy", &options->entropy},
                     {"tv-channel", &options->tv_channel}};
    const size_t count = sizeof strengths / sizeof strengths[0];
    const bool tunes = cli_fold_count(run) > 0;
    bool any_given = false;
    for (size_t i = 0; i < count; i++) {
        any_given |= cli_given(run, strengths[i].name);
    }
    if (tunes && !any_given) {
        options->tsv = options->sparsity = GFOLD_AUTO;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = strengths[i].name;
        if (*strengths[i].value == GFOLD_AUTO && cli_axis(run, name) == NULL) {
            GFOLD_CHECK(tunes
                            ? choose_axis(run, job, name)
                            : image_auto_strength(image_tuned_cells(job), options, name, strengths[i].value));
        }
    }
    return GFOLD_OK;
}
