// Progress as a line of text, which every front end shows.
#ifndef GFOLD_WORKFLOW_JOB_PROGRESS_BAR_H
#define GFOLD_WORKFLOW_JOB_PROGRESS_BAR_H

#include <gridfold/observer.h>

// The stretch of work that the bar shows. Start it zeroed.
typedef struct gfold_progress_bar {
    const char *unit;
    int64_t first_done, last_done;
    double began;
    char text[160];
} gfold_progress_bar;

// The line, which is empty while the stretch is too young to be worth showing.
const char *gfold_progress_bar_advance(gfold_progress_bar *bar, const gfold_progress *progress);

#endif
