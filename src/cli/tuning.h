// A search as the command line sets it up and reports it, for `cv` and `advise`.
#ifndef GFOLD_CLI_TUNING_H
#define GFOLD_CLI_TUNING_H

#include "cli/refine.h"

// With an axis for each option that was given a list or a range.
gfold_status cli_create_search(cli_run *run, const gfold_problem *problem, gfold_search **search);

// scores.csv.
gfold_status cli_write_scores(cli_run *run, const gfold_search *search, const gfold_problem *problem);
// Prints the leading settings, warns of what went wrong, and adds `best` to the summary.
gfold_status cli_report_scores(cli_run *run, cli_scores scores, int best, double null_log_loss);
// cv.png.
gfold_status cli_draw_scores(cli_run *run, const gfold_search *search, int best);

#endif
