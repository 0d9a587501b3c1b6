#include "compute/split/balance.h"

#include "core/memory.h"
#include <math.h>

// A trial ends after so many passes or so much time. Sharing gets more, since its cut has yet to settle.
enum {
    PASSES_ALONE = 4,
    PASSES_SHARED = 12
};
static const double TRIAL_SECONDS = 0.05;
// Sharing must bring the time below this share of the lead's alone.
static const double WORTHWHILE = 0.9;
// The weight of the latest pass in a device's speed.
static const double LATEST_WEIGHT = 0.25;

gfold_balance gfold_balance_start(const gfold_split *split) {
    gfold_balance balance = {.stage = split->given ? GFOLD_BALANCE_GIVEN : GFOLD_BALANCE_TRYING_ALONE,
                             .count = split->count,
                             .quickest = INFINITY};
    memcpy(balance.speeds, split->speeds, sizeof balance.speeds);
    return balance;
}

gfold_cut gfold_balance_cut(const gfold_balance *balance, size_t items) {
    const bool alone = balance->stage == GFOLD_BALANCE_TRYING_ALONE || balance->stage == GFOLD_BALANCE_ALONE;
    return gfold_cut_by(balance->speeds, alone ? 1 : balance->count, items);
}

// Speeds count from the lead's, since passes differ in their work.
static void follow_speeds(gfold_balance *balance, const gfold_cut *cut, const double *seconds) {
    const double lead = (double)gfold_cut_size(cut, 0) / seconds[0];
    for (size_t part = 1; part < cut->count; part++) {
        const double seen = balance->speeds[0] * (double)gfold_cut_size(cut, part) / seconds[part] / lead;
        if (isnormal(seen)) {
            balance->speeds[part] *= pow(seen / balance->speeds[part], LATEST_WEIGHT);
        }
    }
}

static void enter(gfold_balance *balance, gfold_balance_stage stage) {
    balance->stage = stage;
    balance->passes = 0;
    balance->seconds = 0;
    balance->quickest = INFINITY;
}

void gfold_balance_learn(gfold_balance *balance, const gfold_cut *cut, double seconds,
                         const double *of_parts) {
    const double items = (double)cut->ends[cut->count - 1];
    if (balance->stage == GFOLD_BALANCE_GIVEN) {
        return;
    }
    follow_speeds(balance, cut, of_parts);
    balance->passes++;
    balance->seconds += seconds;
    balance->quickest = fmin(balance->quickest, seconds / items);
    if (balance->stage == GFOLD_BALANCE_TRYING_ALONE &&
        (balance->passes == PASSES_ALONE || balance->seconds > TRIAL_SECONDS)) {
        balance->alone = balance->quickest;
        enter(balance, balance->alone * items < 2 * GFOLD_SPLIT_LEAST_SECONDS ? GFOLD_BALANCE_ALONE
                                                                              : GFOLD_BALANCE_TRYING_SHARED);
    } else if (balance->stage == GFOLD_BALANCE_TRYING_SHARED && balance->passes >= 2 &&
               (balance->passes == PASSES_SHARED || balance->seconds > 4 * TRIAL_SECONDS)) {
        const double usual = balance->seconds / balance->passes / items;
        enter(balance, sqrt(usual * balance->quickest) < WORTHWHILE * balance->alone ? GFOLD_BALANCE_SHARED
                                                                                     : GFOLD_BALANCE_ALONE);
    }
}
