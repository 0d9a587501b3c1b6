// Choosing a setting by how well it predicts each response by itself, and not only all of a site's together.
#ifndef GFOLD_WORKFLOW_SEARCH_MARGINAL_H
#define GFOLD_WORKFLOW_SEARCH_MARGINAL_H

#include "workflow/search/refine.h"

typedef enum gfold_job_selection {
    JOB_SELECT_AUTO,
    JOB_SELECT_JOINT,
    JOB_SELECT_MARGINAL
} gfold_job_selection;

// The index of the problem's metric "log_loss", or -1.
int gfold_job_find_log_loss(const gfold_problem *problem);

// What --select asks for; joint in a command without it.
gfold_job_selection gfold_job_selection_asked(const gfold_job *job);
// The same, but joint if a setting that has a score has no log-loss, as in the first release's journals.
gfold_job_selection gfold_job_selection_used(gfold_scores scores);

// A setting's mean over the folds; NaN if one has none.
double gfold_job_log_loss(gfold_scores scores, int setting);

// Moves `*setting` from the lowest score to the one that --select prefers.
void gfold_job_select_marginal(gfold_scores scores, int *setting);

#endif
