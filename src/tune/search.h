// A search's tasks and their results. Everything here follows from the search alone, never from the devices.
#ifndef GFOLD_TUNE_SEARCH_H
#define GFOLD_TUNE_SEARCH_H

#include "folds/problem.h"
#include "tune/space.h"

#define GFOLD_MAX_PROBLEMS 64

// A chain is the unit of scheduling: settings that one worker fits in order on one fold, each starting from
// the fit before. Every fold has the same chains; without warm starts each has one setting.
typedef struct gfold_chains {
    size_t count;
    uint32_t *settings; // chain after chain
    size_t *starts;     // count + 1 places in `settings`
} gfold_chains;

struct gfold_search {
    gfold_search_options options;
    gfold_space space;
    gfold_chains chains;
    int fold_count;
    bool warm;
    int pruning_metric; // or -1 for the test score
    size_t settled;     // settings that had finished when the search was last extended, which pruning spares
    uint64_t problem_hash, fingerprint;
    gfold_task_result *results; // [setting][fold]
    int jobs[GFOLD_MAX_PROBLEMS];
};

static inline gfold_task_result *gfold_search_slot(const gfold_search *search, size_t setting, int fold) {
    return &search->results[setting * (size_t)search->fold_count + (size_t)fold];
}

// A task without a score.
gfold_task_result gfold_task_blank(size_t setting, int fold, gfold_task_state state);

// Equal for the copies of one problem on several devices.
uint64_t gfold_problem_hash(const gfold_problem *problem);

// Fills zeroed chains, whose arrays the caller frees even after a failure.
gfold_status gfold_chains_build(gfold_chains *chains, const gfold_space *space, int fold_count, bool warm);

// Appends the chains of `more`, whose settings have the given places. There must be room for them.
void gfold_chains_append(gfold_chains *chains, const gfold_chains *more, const uint32_t *places);

// The folds from `first` up to `end`.
typedef struct gfold_round {
    int first, end;
} gfold_round;

// The first round with a pending task, after dropping what the finished rounds condemn. False if none has.
bool gfold_search_next_round(gfold_search *search, gfold_round *round);

#endif
