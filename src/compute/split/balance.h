// Learning how to cut a pass that is made many times. The lead first makes it alone, and then with the
// others, whose shares follow their speed for as long as that has proved quicker.
#ifndef GFOLD_COMPUTE_SPLIT_BALANCE_H
#define GFOLD_COMPUTE_SPLIT_BALANCE_H

#include "compute/split/split.h"

typedef enum gfold_balance_stage {
    GFOLD_BALANCE_TRYING_ALONE,
    GFOLD_BALANCE_TRYING_SHARED,
    GFOLD_BALANCE_ALONE,
    GFOLD_BALANCE_SHARED,
    GFOLD_BALANCE_GIVEN
} gfold_balance_stage;

typedef struct gfold_balance {
    gfold_balance_stage stage;
    size_t count;
    double speeds[GFOLD_MAX_SPLIT];
    int passes;             // of this stage
    double seconds;         // that they took
    double alone, quickest; // the least time for an item, of the first stage and of this one
} gfold_balance;

gfold_balance gfold_balance_start(const gfold_split *split);
gfold_cut gfold_balance_cut(const gfold_balance *balance, size_t items);
// Takes the time of a whole pass, and of each of its parts.
void gfold_balance_learn(gfold_balance *balance, const gfold_cut *cut, double seconds,
                         const double *of_parts);

#endif
