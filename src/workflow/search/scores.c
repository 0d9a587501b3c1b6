// A finished search as a table on disk, and as a few lines for the reader.
#include "workflow/search/marginal.h"
#include "workflow/search/tuning.h"
#include <math.h>
#include <string.h>

enum {
    SETTINGS_SHOWN = 5,
    LINE_BYTES = 1024
};

static gfold_status write_header(gfold_csv *csv, const gfold_search *search, const gfold_problem *problem) {
    for (int axis = 0; gfold_search_axis(search, axis) != NULL; axis++) {
        gfold_csv_text(csv, gfold_search_axis(search, axis));
    }
    gfold_csv_names(csv, "train,test");
    for (int metric = 0; gfold_problem_metric(problem, metric) != NULL; metric++) {
        gfold_csv_text(csv, gfold_problem_metric(problem, metric));
    }
    gfold_csv_names(csv, "steps,state");
    return gfold_csv_end_row(csv);
}

// It holds no times, so that any schedule writes the same bytes.
static gfold_status write_row(gfold_csv *csv, const gfold_search *search, const gfold_problem *problem,
                              const gfold_task_result *result) {
    gfold_csv_integer(csv, result->setting);
    gfold_csv_integer(csv, result->fold);
    for (int axis = 0; gfold_search_axis(search, axis) != NULL; axis++) {
        gfold_csv_text(csv, gfold_search_value(search, result->setting, axis));
    }
    gfold_csv_real(csv, result->train);
    gfold_csv_real(csv, result->test);
    for (int metric = 0; gfold_problem_metric(problem, metric) != NULL; metric++) {
        gfold_csv_real(csv, result->metrics[metric]);
    }
    gfold_csv_integer(csv, result->steps);
    gfold_csv_text(csv, gfold_task_state_name(result->state));
    return gfold_csv_end_row(csv);
}

gfold_status gfold_job_write_scores(gfold_job *job, const gfold_search *search,
                                    const gfold_problem *problem) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "scores.csv", "setting,fold", &csv));
    GFOLD_TRY(write_header(csv, search, problem));
    for (int setting = 0; setting < gfold_search_setting_count(search); setting++) {
        for (int fold = 0; fold < gfold_search_fold_count(search); fold++) {
            GFOLD_TRY(write_row(csv, search, problem, gfold_search_result(search, setting, fold)));
        }
    }
done:
    return gfold_job_end_table(csv, status);
}

static void print_setting(gfold_job *job, gfold_scores scores, int setting, const char *mark,
                          double null_log_loss) {
    const gfold_search *search = scores.search;
    double mean = 0;
    double error = 0;
    char line[LINE_BYTES] = "";
    gfold_search_score(search, setting, &mean, &error);
    if (isfinite(error)) {
        snprintf(line, sizeof line, " +- %-9.3g", error);
    }
    if (!isnan(gfold_job_log_loss(scores, setting))) {
        snprintf(line + strlen(line), sizeof line - strlen(line), " log-loss %.4f (intercepts alone %.4f)",
                 gfold_job_log_loss(scores, setting), null_log_loss);
    }
    for (int axis = 0; gfold_search_axis(search, axis) != NULL; axis++) {
        const size_t used = strlen(line);
        snprintf(line + used, sizeof line - used, " --%s %s", gfold_search_axis(search, axis),
                 gfold_search_value(search, setting, axis));
    }
    gfold_job_report(job, "  %-4s %10.6g%s", mark, mean, line);
}

// The setting that ranks next after `previous`, or -1.
static int next_in_rank(const gfold_search *search, int previous) {
    double bar = 0;
    double lowest = INFINITY;
    int next = -1;
    gfold_search_score(search, previous, &bar, NULL);
    for (int setting = 0; setting < gfold_search_setting_count(search); setting++) {
        double mean = 0;
        if (gfold_search_score(search, setting, &mean, NULL) && mean < lowest &&
            (mean > bar || (mean == bar && setting > previous))) {
            lowest = mean;
            next = setting;
        }
    }
    return next;
}

// A best of 0 is no edge: nothing lies below it.
static void warn_at_edge(gfold_job *job, gfold_scores scores, int best, int axis) {
    const gfold_search *search = scores.search;
    const char *text = gfold_search_value(search, best, axis);
    double chosen = 0;
    double lowest = INFINITY;
    double highest = -INFINITY;
    if (!gfold_parse_real(text, &chosen) || chosen == 0) {
        return;
    }
    for (int setting = 0; setting < gfold_search_setting_count(search); setting++) {
        double value = chosen;
        if (gfold_parse_real(gfold_search_value(search, setting, axis), &value)) {
            lowest = fmin(lowest, value);
            highest = fmax(highest, value);
        }
    }
    // Spare factors are shrunk away, so the most of them often wins by a hair.
    const bool must_win =
        gfold_job_axis_is_refined(scores, axis) || strcmp(gfold_search_axis(search, axis), "factors") == 0;
    if (lowest < highest && (chosen == lowest || chosen == highest) &&
        (!must_win || gfold_job_edge_wins(scores, best, axis))) {
        gfold_warn(gfold_job_observer(job), "edge-of-range",
                   "the best --%s, %s, is at the edge of its range; %s values may do better",
                   gfold_search_axis(search, axis), text, chosen == lowest ? "smaller" : "larger");
    }
}

static const char *why_not_the_lowest(gfold_scores scores) {
    static const char *const REASONS[] = {
        [JOB_SELECT_AUTO] = "; the best is the lowest within one standard error of the lowest log-loss",
        [JOB_SELECT_JOINT] = "; the best also allows for smoothness and for the data that always train",
        [JOB_SELECT_MARGINAL] = "; the best has the lowest log-loss"};
    return REASONS[gfold_job_selection_used(scores)];
}

gfold_status gfold_job_report_scores(gfold_job *job, gfold_scores scores, int best, double null_log_loss) {
    const gfold_workload *workload = job->arguments.command->workload;
    const gfold_search *search = scores.search;
    int setting = 0;
    GFOLD_CHECK(gfold_search_best(search, &setting));
    if (gfold_job_selection_used(scores) != gfold_job_selection_asked(job)) {
        gfold_warn(
            gfold_job_observer(job), "no-effect",
            "the lowest test score decides, whatever --select says: some tasks have no log-loss, since "
            "an earlier release ran them or their fold has no responses; use another --out or --split");
    }
    gfold_job_report(job, "held-out %s, mean over the folds (lower is better%s):", workload->score,
                     setting != best ? why_not_the_lowest(scores) : "");
    print_setting(job, scores, best, "best", null_log_loss);
    for (int shown = 1; shown < SETTINGS_SHOWN && setting >= 0; setting = next_in_rank(search, setting)) {
        if (setting != best) {
            print_setting(job, scores, setting, "", null_log_loss);
            shown++;
        }
    }
    double mean = 0;
    double error = 0;
    gfold_search_score(search, best, &mean, &error);
    GFOLD_CHECK(gfold_job_summarise(job, "{s:{} s:i s:o s:o}", "best", "best_setting", best, "best_test",
                                    gfold_json_real(mean), "best_test_error", gfold_json_real(error)));
    for (int axis = 0; gfold_search_axis(search, axis) != NULL; axis++) {
        const gfold_option *option =
            gfold_option_find(workload->model_table(), gfold_search_axis(search, axis));
        json_t *value = gfold_json_option(option, gfold_search_value(search, best, axis));
        GFOLD_CHECK(json_object_set_new(json_object_get(job->summary, "best"), option->name, value)
                        ? JOB_NO_MEMORY
                        : GFOLD_OK);
        warn_at_edge(job, scores, best, axis);
    }
    return GFOLD_OK;
}
