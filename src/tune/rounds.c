// Pruning. Rounds end after 3, 6, 12, ... folds, and what is dropped follows from their scores alone.
#include "core/memory.h"
#include "tune/search.h"
#include <math.h>

enum {
    FIRST_ROUND = 3,
    STANDARD_ERRORS = 3
};

// NaN if a fold has no score.
static double total_score(const gfold_search *search, size_t setting, int folds) {
    double total = 0;
    for (int fold = 0; fold < folds; fold++) {
        total += gfold_search_slot(search, setting, fold)->test;
    }
    return total;
}

// Without a score in some fold, or worse than the leader in every fold and on average by several standard
// errors of the paired differences.
static bool clearly_loses(const gfold_search *search, size_t setting, size_t leader, int folds) {
    const double mean = (total_score(search, setting, folds) - total_score(search, leader, folds)) / folds;
    if (isnan(mean)) {
        return true;
    }
    double squares = 0;
    for (int fold = 0; fold < folds; fold++) {
        const double gap =
            gfold_search_slot(search, setting, fold)->test - gfold_search_slot(search, leader, fold)->test;
        if (gap <= 0) {
            return false;
        }
        squares += (gap - mean) * (gap - mean);
    }
    return mean > STANDARD_ERRORS * sqrt(squares / (folds - 1) / folds);
}

static void drop_losers(gfold_search *search, int folds) {
    size_t leader = 0;
    double lowest = INFINITY;
    for (size_t setting = 0; setting < search->space.setting_count; setting++) {
        const double total = total_score(search, setting, folds);
        leader = total < lowest ? setting : leader;
        lowest = total < lowest ? total : lowest;
    }
    for (size_t setting = search->settled; setting < search->space.setting_count; setting++) {
        if (clearly_loses(search, setting, leader, folds)) {
            for (int fold = folds; fold < search->fold_count; fold++) {
                *gfold_search_slot(search, setting, fold) =
                    gfold_task_blank(setting, fold, GFOLD_TASK_DROPPED);
            }
        }
    }
}

static bool has_pending(const gfold_search *search, gfold_round round) {
    for (size_t setting = 0; setting < search->space.setting_count; setting++) {
        for (int fold = round.first; fold < round.end; fold++) {
            if (gfold_search_slot(search, setting, fold)->state == GFOLD_TASK_PENDING) {
                return true;
            }
        }
    }
    return false;
}

bool gfold_search_next_round(gfold_search *search, gfold_round *round) {
    *round = (gfold_round){0, search->options.prune ? GFOLD_MIN(FIRST_ROUND, search->fold_count)
                                                    : search->fold_count};
    while (!has_pending(search, *round)) {
        if (round->end == search->fold_count) {
            return false;
        }
        drop_losers(search, round->end);
        *round = (gfold_round){round->end, GFOLD_MIN(2 * round->end, search->fold_count)};
    }
    return true;
}
