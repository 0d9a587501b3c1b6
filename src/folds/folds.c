#include "folds/folds.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/random.h"

// A single split holds out one of this many parts.
enum {
    SINGLE_SPLIT_PARTS = 5
};

static gfold_status create(size_t items, int fold_count, gfold_folds **created) {
    if (fold_count < 1 || fold_count > GFOLD_MAX_FOLDS) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the number of folds must be from 1 to %d, not %d",
                          GFOLD_MAX_FOLDS, fold_count);
    }
    GFOLD_REQUIRE(items < GFOLD_NO_GROUP);
    GFOLD_CHECK(GFOLD_NEW(*created, 1));
    (*created)->items = items;
    (*created)->count = fold_count;
    return GFOLD_NEW((*created)->labels, items);
}

// Gives each group, in the order given, to the part that is smallest so far.
static void deal(const uint32_t *order, size_t count, const size_t *sizes, int fold_count, uint8_t *labels) {
    const int parts = fold_count == 1 ? SINGLE_SPLIT_PARTS : fold_count;
    size_t filled[GFOLD_MAX_FOLDS] = {0};
    for (size_t index = 0; index < count; index++) {
        int smallest = 0;
        for (int part = 1; part < parts; part++) {
            smallest = filled[part] < filled[smallest] ? part : smallest;
        }
        filled[smallest] += sizes[order[index]];
        labels[order[index]] = (uint8_t)(smallest < fold_count ? smallest : GFOLD_ALWAYS_TRAIN);
    }
}

gfold_status gfold_folds_deal(size_t items, const uint32_t *groups, size_t group_count, const char *noun,
                              int fold_count, uint64_t seed, gfold_folds **folds) {
    gfold_status status = GFOLD_OK;
    gfold_folds *dealt = NULL;
    size_t *sizes = NULL;
    uint32_t *order = NULL;
    uint8_t *group_labels = NULL;
    GFOLD_TRY(create(items, fold_count, &dealt));
    GFOLD_TRY(GFOLD_NEW(sizes, group_count));
    GFOLD_TRY(GFOLD_NEW(order, group_count));
    GFOLD_TRY(GFOLD_NEW(group_labels, group_count));
    size_t occupied = 0;
    for (size_t item = 0; item < items; item++) {
        if (groups[item] != GFOLD_NO_GROUP) {
            sizes[groups[item]]++;
        }
    }
    for (uint32_t group = 0; group < group_count; group++) {
        if (sizes[group] > 0) {
            order[occupied++] = group;
        }
    }
    if (occupied < (size_t)GFOLD_MAX(fold_count, 2)) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT,
                             "%d folds need at least %d %s, and there are %zu; ask for fewer folds",
                             fold_count, GFOLD_MAX(fold_count, 2), noun, occupied));
    }
    gfold_random random = {.key = gfold_random_key(seed, "folds", 0, GFOLD_NO_FOLD)};
    gfold_random_shuffle(&random, order, occupied);
    deal(order, occupied, sizes, fold_count, group_labels);
    for (size_t item = 0; item < items; item++) {
        dealt->labels[item] =
            groups[item] == GFOLD_NO_GROUP ? GFOLD_ALWAYS_TRAIN : group_labels[groups[item]];
    }
    *folds = dealt;
    dealt = NULL;
done:
    gfold_folds_destroy(dealt);
    free(sizes);
    free(order);
    free(group_labels);
    return status;
}

gfold_status gfold_folds_random(size_t items, int fold_count, uint64_t seed, gfold_folds **folds) {
    GFOLD_REQUIRE(folds != NULL && items < GFOLD_NO_GROUP);
    *folds = NULL;
    uint32_t *groups = NULL;
    GFOLD_CHECK(GFOLD_NEW(groups, items));
    for (uint32_t item = 0; item < items; item++) {
        groups[item] = item;
    }
    const gfold_status status = gfold_folds_deal(items, groups, items, "sites", fold_count, seed, folds);
    free(groups);
    return status;
}

gfold_status gfold_folds_groups(size_t items, const uint32_t *groups, int fold_count, uint64_t seed,
                                gfold_folds **folds) {
    GFOLD_REQUIRE(folds != NULL && groups != NULL);
    *folds = NULL;
    for (size_t item = 0; item < items; item++) {
        GFOLD_REQUIRE(groups[item] < items);
    }
    return gfold_folds_deal(items, groups, items, "groups", fold_count, seed, folds);
}

gfold_status gfold_folds_from_labels(size_t items, const uint8_t *labels, gfold_folds **folds) {
    GFOLD_REQUIRE(folds != NULL && labels != NULL);
    *folds = NULL;
    size_t sizes[GFOLD_ALWAYS_TRAIN + 1] = {0};
    int fold_count = 1;
    for (size_t item = 0; item < items; item++) {
        sizes[labels[item]]++;
        fold_count =
            labels[item] == GFOLD_ALWAYS_TRAIN ? fold_count : GFOLD_MAX(fold_count, labels[item] + 1);
    }
    for (int fold = 0; fold < fold_count; fold++) {
        if (sizes[fold] == 0 || sizes[fold] == items) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "fold %d leaves nothing to %s; use every label from 0 to the last, and at least two", fold,
                sizes[fold] == 0 ? "test" : "train on");
        }
    }
    gfold_folds *copy = NULL;
    const gfold_status status = create(items, fold_count, &copy);
    if (status != GFOLD_OK) {
        gfold_folds_destroy(copy);
        return status;
    }
    memcpy(copy->labels, labels, items);
    *folds = copy;
    return GFOLD_OK;
}

gfold_folds *gfold_folds_retain(gfold_folds *folds) {
    if (folds != NULL) {
        gfold_references_add(&folds->references);
    }
    return folds;
}

void gfold_folds_destroy(gfold_folds *folds) {
    if (folds != NULL && gfold_references_drop(&folds->references)) {
        free(folds->labels);
        free(folds->sits_out);
        free(folds);
    }
}

int gfold_folds_count(const gfold_folds *folds) {
    return folds != NULL ? folds->count : 0;
}

size_t gfold_folds_items(const gfold_folds *folds) {
    return folds != NULL ? folds->items : 0;
}

const uint8_t *gfold_folds_labels(const gfold_folds *folds) {
    return folds != NULL ? folds->labels : NULL;
}

void gfold_folds_roles(const gfold_folds *folds, int fold, uint8_t *roles) {
    if (folds == NULL || roles == NULL) {
        return;
    }
    memset(roles, GFOLD_ROLE_TRAIN, folds->items);
    for (size_t item = 0; fold >= 0 && fold < folds->count && item < folds->items; item++) {
        if (folds->labels[item] == fold) {
            roles[item] = GFOLD_ROLE_TEST;
        } else if (gfold_folds_sits_out(folds, fold, item)) {
            roles[item] = GFOLD_ROLE_SIT_OUT;
        }
    }
}

bool gfold_folds_sits_out(const gfold_folds *folds, int fold, size_t item) {
    const size_t bit = (size_t)fold * folds->items + item;
    return folds->sits_out != NULL && folds->sits_out[bit / 8] & 1U << bit % 8;
}

uint64_t gfold_folds_hash(uint64_t hash, const gfold_folds *folds) {
    if (folds == NULL) {
        return hash;
    }
    const size_t bits = folds->sits_out != NULL ? (size_t)folds->count * folds->items : 0;
    return gfold_hash(gfold_hash(hash, folds->labels, folds->items), folds->sits_out,
                      gfold_divide_up(bits, 8));
}
