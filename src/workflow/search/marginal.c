#include "workflow/search/marginal.h"
#include <math.h>
#include <string.h>

// Settings that differ only in their associations predict so alike that the standard error is tiny too.
static const double NEGLIGIBLE_SHARE = 1e-3;

int gfold_job_find_log_loss(const gfold_problem *problem) {
    for (int metric = 0; gfold_problem_metric(problem, metric) != NULL; metric++) {
        if (strcmp(gfold_problem_metric(problem, metric), "log_loss") == 0) {
            return metric;
        }
    }
    return -1;
}

gfold_job_selection gfold_job_selection_asked(const gfold_job *job) {
    return (gfold_job_selection)job->arguments.common->select;
}

static double loss_in_fold(gfold_scores scores, int setting, int fold) {
    return scores.log_loss >= 0 ? gfold_search_result(scores.search, setting, fold)->metrics[scores.log_loss]
                                : NAN;
}

double gfold_job_log_loss(gfold_scores scores, int setting) {
    const int folds = gfold_search_fold_count(scores.search);
    double mean = 0;
    for (int fold = 0; fold < folds; fold++) {
        mean += loss_in_fold(scores, setting, fold) / folds;
    }
    return mean;
}

gfold_job_selection gfold_job_selection_used(gfold_scores scores) {
    for (int setting = 0; setting < gfold_search_setting_count(scores.search); setting++) {
        if (gfold_search_score(scores.search, setting, NULL, NULL) &&
            isnan(gfold_job_log_loss(scores, setting))) {
            return JOB_SELECT_JOINT;
        }
    }
    return gfold_job_selection_asked(scores.job);
}

// Within one standard error of their differences over the folds. A single fold gives none.
static bool predicts_as_well(gfold_scores scores, int setting, int leader) {
    double error = 0;
    const double gap = gfold_job_mean_over_folds(scores, loss_in_fold, setting, leader, &error);
    return gap <= fmax(error, NEGLIGIBLE_SHARE * fabs(gfold_job_log_loss(scores, leader)));
}

void gfold_job_select_marginal(gfold_scores scores, int *setting) {
    const gfold_job_selection selection = gfold_job_selection_used(scores);
    const int settings = gfold_search_setting_count(scores.search);
    if (selection == JOB_SELECT_JOINT) {
        return;
    }
    for (int other = 0; other < settings; other++) {
        if (gfold_search_score(scores.search, other, NULL, NULL) &&
            gfold_job_log_loss(scores, other) < gfold_job_log_loss(scores, *setting)) {
            *setting = other;
        }
    }
    const int leader = *setting;
    double lowest = INFINITY;
    for (int other = 0; selection == JOB_SELECT_AUTO && other < settings; other++) {
        double test = 0;
        if (gfold_search_score(scores.search, other, &test, NULL) && test < lowest &&
            predicts_as_well(scores, other, leader)) {
            lowest = test;
            *setting = other;
        }
    }
}
