#include "workflow/search/tuning.h"

gfold_status gfold_job_create_search(gfold_job *job, const gfold_problem *problem, gfold_search **search) {
    const gfold_job_arguments *arguments = &job->arguments;
    gfold_axis axes[JOB_MAX_OPTIONS];
    size_t count = 0;
    for (const gfold_job_entry *entry = arguments->entries;
         entry < arguments->entries + arguments->entry_count; entry++) {
        if (entry->axis != NULL) {
            axes[count++] = (gfold_axis){entry->option->name, entry->axis};
        }
    }
    const gfold_search_options *options = gfold_job_values(job, gfold_search_option_table());
    if (gfold_job_given(job, "trials") && options->method != GFOLD_SEARCH_RANDOM) {
        gfold_warn(gfold_job_observer(job), "no-effect",
                   "--trials counts only with --search random; the whole grid runs");
    }
    return gfold_search_create(problem, axes, count, options, search);
}

gfold_status gfold_job_run_problems(gfold_job *job, gfold_problem *const *problems, size_t count,
                                    gfold_status (*visit)(void *user, const gfold_task_result *result,
                                                          void *model),
                                    void *user) {
    gfold_run_options options;
    gfold_run_options_init(&options, sizeof options);
    options.jobs_per_device =
        ((const gfold_run_options *)gfold_job_values(job, gfold_run_option_table()))->jobs_per_device;
    options.on_task = visit;
    options.user = user;
    gfold_search *search = NULL;
    GFOLD_CHECK(gfold_search_create(problems[0], NULL, 0, NULL, &search));
    const gfold_status status = gfold_search_run(search, problems, count, &options, gfold_job_observer(job));
    gfold_search_destroy(search);
    return status;
}
