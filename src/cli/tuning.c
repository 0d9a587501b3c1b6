#include "cli/tuning.h"

int cli_fold_count(cli_run *run) {
    return run->arguments.traits & CLI_TUNES ? run->arguments.common->folds : 0;
}

const char *cli_axis(const cli_run *run, const char *name) {
    const cli_entry *entry = cli_arguments_find(&run->arguments, name);
    return entry != NULL ? entry->axis : NULL;
}

gfold_status cli_create_search(cli_run *run, const gfold_problem *problem, gfold_search **search) {
    const cli_arguments *arguments = &run->arguments;
    gfold_axis axes[CLI_MAX_OPTIONS];
    size_t count = 0;
    for (const cli_entry *entry = arguments->entries; entry < arguments->entries + arguments->entry_count;
         entry++) {
        if (entry->axis != NULL) {
            axes[count++] = (gfold_axis){entry->option->name, entry->axis};
        }
    }
    const gfold_search_options *options = cli_options(run, gfold_search_option_table());
    if (cli_given(run, "trials") && options->method != GFOLD_SEARCH_RANDOM) {
        gfold_warn(cli_observer(run), "no-effect",
                   "--trials counts only with --search random; the whole grid runs");
    }
    return gfold_search_create(problem, axes, count, options, search);
}

gfold_status cli_run_problems(cli_run *run, gfold_problem *const *problems, size_t count,
                              gfold_status (*visit)(void *user, const gfold_task_result *result, void *model),
                              void *user) {
    gfold_run_options options;
    gfold_run_options_init(&options, sizeof options);
    options.jobs_per_device =
        ((const gfold_run_options *)cli_options(run, gfold_run_option_table()))->jobs_per_device;
    options.on_task = visit;
    options.user = user;
    gfold_search *search = NULL;
    GFOLD_CHECK(gfold_search_create(problems[0], NULL, 0, NULL, &search));
    const gfold_status status = gfold_search_run(search, problems, count, &options, cli_observer(run));
    gfold_search_destroy(search);
    return status;
}
