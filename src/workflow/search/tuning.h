// A search as the command line sets it up and reports it, for `cv` and `advise`.
#ifndef GFOLD_WORKFLOW_SEARCH_TUNING_H
#define GFOLD_WORKFLOW_SEARCH_TUNING_H

#include "workflow/search/refine.h"

// With an axis for each option that was given a list or a range.
gfold_status gfold_job_create_search(gfold_job *job, const gfold_problem *problem, gfold_search **search);

// scores.csv.
gfold_status gfold_job_write_scores(gfold_job *job, const gfold_search *search, const gfold_problem *problem);
// Prints the leading settings, warns of what went wrong, and adds `best` to the summary.
gfold_status gfold_job_report_scores(gfold_job *job, gfold_scores scores, int best, double null_log_loss);
// cv.png.
gfold_status gfold_job_draw_scores(gfold_job *job, const gfold_search *search, int best);

#endif
