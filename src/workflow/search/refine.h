// Choosing among a search's settings, and adding settings round the choice.
#ifndef GFOLD_WORKFLOW_SEARCH_REFINE_H
#define GFOLD_WORKFLOW_SEARCH_REFINE_H

#include "workflow/job/state.h"

// A search whose tasks have all finished.
typedef struct gfold_scores {
    const gfold_job *job;
    gfold_search *search;
    gfold_score_scales scales;
    int log_loss; // its index among the metrics, or -1
} gfold_scores;

// The mean of a setting's measure, less that of `other` unless that is -1, and its standard error, which is 0
// for one fold. NaN if a fold has no value.
double gfold_job_mean_over_folds(gfold_scores scores, double (*measure)(gfold_scores, int setting, int fold),
                                 int setting, int other, double *error);

bool gfold_job_axis_is_refined(gfold_scores scores, int axis);

// The lowest score, or what --select prefers to it. Along a refined axis, the smoothest setting that is as
// good, unless the data reject smoothing.
gfold_status gfold_job_select_setting(gfold_scores scores, int *setting);

// Whether values beyond this setting's, which is the last on a refined axis, promise better.
bool gfold_job_edge_wins(gfold_scores scores, int setting, int axis);

// Extends the search with the settings that are worth trying next, if there are any.
gfold_status gfold_job_refine(gfold_scores scores);

#endif
