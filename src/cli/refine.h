// Choosing among a search's settings, and adding settings round the choice.
#ifndef GFOLD_CLI_REFINE_H
#define GFOLD_CLI_REFINE_H

#include "cli/run.h"

enum {
    CLI_MOST_ROUNDS = 12 // after the first
};

// A search whose tasks have all finished.
typedef struct cli_scores {
    const cli_run *run;
    gfold_search *search;
    cli_scales scales;
    int log_loss; // its index among the metrics, or -1
} cli_scores;

// The mean of a setting's measure, less that of `other` unless that is -1, and its standard error, which is 0
// for one fold. NaN if a fold has no value.
double cli_mean_over_folds(cli_scores scores, double (*measure)(cli_scores, int setting, int fold),
                           int setting, int other, double *error);

bool cli_axis_is_refined(cli_scores scores, int axis);

// The lowest score, or what --select prefers to it. Along a refined axis, the smoothest setting that is as
// good, unless the data reject smoothing.
gfold_status cli_select_setting(cli_scores scores, int *setting);

// Whether values beyond this setting's, which is the last on a refined axis, promise better.
bool cli_edge_wins(cli_scores scores, int setting, int axis);

// Extends the search with the settings that are worth trying next, if there are any.
gfold_status cli_refine(cli_scores scores);

#endif
