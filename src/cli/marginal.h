// Choosing a setting by how well it predicts each response by itself, and not only all of a site's together.
#ifndef GFOLD_CLI_MARGINAL_H
#define GFOLD_CLI_MARGINAL_H

#include "cli/refine.h"

typedef enum cli_selection {
    CLI_SELECT_AUTO,
    CLI_SELECT_JOINT,
    CLI_SELECT_MARGINAL
} cli_selection;

// The index of the problem's metric "log_loss", or -1.
int cli_find_log_loss(const gfold_problem *problem);

// What --select asks for; joint in a command without it.
cli_selection cli_selection_asked(const cli_run *run);
// The same, but joint if a setting that has a score has no log-loss, as in the first release's journals.
cli_selection cli_selection_used(cli_scores scores);

// A setting's mean over the folds; NaN if one has none.
double cli_log_loss(cli_scores scores, int setting);

// Moves `*setting` from the lowest score to the one that --select prefers.
void cli_select_marginal(cli_scores scores, int *setting);

#endif
