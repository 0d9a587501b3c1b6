// Folds, as the models see them.
#ifndef GFOLD_FOLDS_FOLDS_H
#define GFOLD_FOLDS_FOLDS_H

#include "core/references.h"
#include <gridfold/folds.h>

struct gfold_folds {
    gfold_references references;
    size_t items;
    int count;
    uint8_t *labels;
    uint8_t *sits_out; // NULL, or a bit for each item in each fold: bit `fold * items + item`
};

// The group of an item that always trains.
#define GFOLD_NO_GROUP UINT32_MAX

// Deals whole groups to folds at random, keeping the folds' sizes close. `groups` gives each item's, below
// `group_count`; some may be empty. `noun` names groups in the error for too few: "sectors".
gfold_status gfold_folds_deal(size_t items, const uint32_t *groups, size_t group_count, const char *noun,
                              int fold_count, uint64_t seed, gfold_folds **folds);

// Returns `folds`, which may be NULL; gfold_folds_destroy lets go of it.
gfold_folds *gfold_folds_retain(gfold_folds *folds);

bool gfold_folds_sits_out(const gfold_folds *folds, int fold, size_t item);

// Continues a checksum with every item's role in every fold. `folds` may be NULL.
uint64_t gfold_folds_hash(uint64_t hash, const gfold_folds *folds);

#endif
