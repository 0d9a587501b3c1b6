// Pruning. Rounds end after 3, 6, 12, ... folds, and what is dropped follows from their scores alone.
#include "core/memory.h"
#include "tune/search.h"
#include <math.h>

enum {
    FIRST_ROUND = 3,
    STANDARD_ERRORS = 3
};

gfold_status gfold_search_prune_by(gfold_search *search, int metric) {
    GFOLD_REQUIRE(search != NULL && metric >= 0 && metric < GFOLD_MAX_METRICS);
    search->pruning_metric = metric;
    return GFOLD_OK;
}

// What the settings are compared by, in the folds that have finished.
typedef struct judge {
    const gfold_search *search;
    int folds, metric;
} judge;

static double score_of(judge by, size_t setting, int fold) {
    const gfold_task_result *result = gfold_search_slot(by.search, setting, fold);
    return by.metric < 0 || isnan(result->test) ? result->test : result->metrics[by.metric];
}

static judge choose_judge(const gfold_search *search, int folds) {
    judge by = {search, folds, search->pruning_metric};
    for (size_t setting = 0; setting < search->space.setting_count; setting++) {
        for (int fold = 0; fold < folds; fold++) {
            if (isnan(score_of(by, setting, fold)) &&
                !isnan(gfold_search_slot(search, setting, fold)->test)) {
                by.metric = -1;
            }
        }
    }
    return by;
}

// NaN if a fold has no score.
static double total_score(judge by, size_t setting) {
    double total = 0;
    for (int fold = 0; fold < by.folds; fold++) {
        total += score_of(by, setting, fold);
    }
    return total;
}

// Without a score in some fold, or worse than the leader in every fold and on average by several standard
// errors of the paired differences.
static bool clearly_loses(judge by, size_t setting, size_t leader) {
    const int folds = by.folds;
    const double mean = (total_score(by, setting) - total_score(by, leader)) / folds;
    if (isnan(mean)) {
        return true;
    }
    double squares = 0;
    for (int fold = 0; fold < folds; fold++) {
        const double gap = score_of(by, setting, fold) - score_of(by, leader, fold);
        if (gap <= 0) {
            return false;
        }
        squares += (gap - mean) * (gap - mean);
    }
    return mean > STANDARD_ERRORS * sqrt(squares / (folds - 1) / folds);
}

static void drop_losers(gfold_search *search, int folds) {
    const judge by = choose_judge(search, folds);
    size_t leader = 0;
    double lowest = INFINITY;
    for (size_t setting = 0; setting < search->space.setting_count; setting++) {
        const double total = total_score(by, setting);
        leader = total < lowest ? setting : leader;
        lowest = total < lowest ? total : lowest;
    }
    for (size_t setting = search->settled; setting < search->space.setting_count; setting++) {
        if (clearly_loses(by, setting, leader)) {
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
