#include "sdm/groups/pattern.h"
#include "core/memory.h"
#include <math.h>

#define MOST_GROUPS ((size_t)1 << 24U)
#define MOST_PAIRS ((size_t)1 << 23U)
// Of the squares of the columns' lengths: the products that one species' factorisation takes.
#define MOST_WORK 1e9

// The earlier group is in the high half, so that they sort by it.
typedef struct pair_list {
    uint64_t *pairs;
    size_t count;
} pair_list;

static int compare_pairs(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static int compare_groups(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// Makes an index without pairs.
static gfold_status number_groups(size_t groupings, const size_t *counts, gfold_sdm_pattern *pattern) {
    size_t groups = 0;
    for (size_t grouping = 0; grouping < groupings; grouping++) {
        groups += counts[grouping];
    }
    if (groups > MOST_GROUPS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the random effects have %zu groups, and may have %zu; use coarser ones", groups,
                          MOST_GROUPS);
    }
    const gfold_sdm_group_sizes sizes = pattern->sizes =
        (gfold_sdm_group_sizes){.groupings = (gfold_u32)groupings, .groups = (gfold_u32)groups};
    GFOLD_CHECK(GFOLD_NEW(pattern->index, GFOLD_SDM_INDEX_LENGTH(sizes)));
    uint32_t *index = pattern->index;
    for (uint32_t grouping = 0; grouping < groupings; grouping++) {
        for (size_t other = 0; other < groupings; other++) {
            const bool earlier =
                counts[other] > counts[grouping] || (counts[other] == counts[grouping] && other < grouping);
            index[grouping] += earlier ? (uint32_t)counts[other] : 0;
        }
        index[GFOLD_SDM_INDEX_COUNTS(sizes) + grouping] = (uint32_t)counts[grouping];
        for (size_t own = 0; own < counts[grouping]; own++) {
            index[GFOLD_SDM_INDEX_GROUPINGS(sizes) + index[grouping] + own] = grouping;
        }
    }
    return GFOLD_OK;
}

// The columns so far. A column passes its pairs on to the first group that it pairs with, its heir.
typedef struct filling {
    gfold_sdm_pattern *pattern;
    size_t capacity; // of the index
    // For each group, plus 1: the last column that took it, the last whose heir it is, and the one before
    // that with the same heir.
    uint32_t *taken, *last_giver, *earlier_giver;
} filling;

static gfold_status include(filling *run, uint32_t group, uint32_t other) {
    gfold_sdm_pattern *pattern = run->pattern;
    if (other == group || run->taken[other] == group + 1) {
        return GFOLD_OK;
    }
    const size_t length = GFOLD_SDM_INDEX_LENGTH(pattern->sizes);
    GFOLD_CHECK(GFOLD_RESERVE(pattern->index, run->capacity, length + 1));
    pattern->index[length] = other;
    pattern->sizes.pairs++;
    run->taken[other] = group + 1;
    return GFOLD_OK;
}

static gfold_status inherit(filling *run, uint32_t group) {
    const gfold_sdm_pattern *pattern = run->pattern;
    const size_t starts = GFOLD_SDM_INDEX_STARTS(pattern->sizes),
                 others = GFOLD_SDM_INDEX_OTHERS(pattern->sizes);
    for (uint32_t giver = run->last_giver[group]; giver > 0; giver = run->earlier_giver[giver - 1]) {
        for (size_t at = pattern->index[starts + giver - 1]; at < pattern->index[starts + giver]; at++) {
            GFOLD_CHECK(include(run, group, pattern->index[others + at]));
        }
    }
    return GFOLD_OK;
}

// Gives the group's number of pairs.
static size_t end_column(filling *run, uint32_t group) {
    const gfold_sdm_group_sizes sizes = run->pattern->sizes;
    uint32_t *start = run->pattern->index + GFOLD_SDM_INDEX_STARTS(sizes) + group;
    uint32_t *others = run->pattern->index + GFOLD_SDM_INDEX_OTHERS(sizes) + start[0];
    const size_t count = sizes.pairs - start[0];
    start[1] = sizes.pairs;
    if (count > 0) {
        qsort(others, count, sizeof *others, compare_groups);
        run->earlier_giver[group] = run->last_giver[others[0]];
        run->last_giver[others[0]] = group + 1;
    }
    return count;
}

static gfold_status add_pairs(gfold_sdm_pattern *pattern, pair_list list) {
    gfold_status status = GFOLD_OK;
    const size_t groups = pattern->sizes.groups;
    filling run = {.pattern = pattern, .capacity = GFOLD_SDM_INDEX_LENGTH(pattern->sizes)};
    double work = 0;
    GFOLD_CHECK(GFOLD_NEW(run.taken, 3 * groups));
    run.last_giver = run.taken + groups;
    run.earlier_giver = run.last_giver + groups;
    qsort(list.pairs, list.count, sizeof *list.pairs, compare_pairs);
    size_t next = 0;
    for (uint32_t group = 0; group < groups; group++) {
        for (; next < list.count && list.pairs[next] >> 32U == group; next++) {
            GFOLD_TRY(include(&run, group, (uint32_t)list.pairs[next]));
        }
        GFOLD_TRY(inherit(&run, group));
        work += pow((double)end_column(&run, group), 2);
        if (pattern->sizes.pairs > MOST_PAIRS || work > MOST_WORK) {
            GFOLD_TRY(GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "the random effects cross too many groups: beside the grouping with most, those that are "
                "not nested may have about 1,000; merge some groups, or leave a grouping out"));
        }
    }
done:
    free(run.taken);
    return status;
}

static gfold_status list_shared_sites(const gfold_sdm_survey *survey, const uint32_t *firsts,
                                      pair_list *list) {
    const size_t groupings = survey->groupings;
    GFOLD_CHECK(GFOLD_NEW(list->pairs, survey->sites * (groupings * (groupings - 1) / 2)));
    for (size_t site = 0; site < survey->sites; site++) {
        const uint32_t *groups = survey->groups + site * groupings;
        for (size_t grouping = 0; grouping < groupings; grouping++) {
            if (groups[grouping] >= survey->group_counts[grouping]) {
                return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                  "site %zu is in a new group of grouping %zu, which can be predicted but "
                                  "not fitted; count that group",
                                  site + 1, grouping + 1);
            }
            for (size_t other = 0; other < grouping; other++) {
                const uint64_t a = firsts[grouping] + groups[grouping], b = firsts[other] + groups[other];
                list->pairs[list->count++] = GFOLD_MIN(a, b) << 32U | GFOLD_MAX(a, b);
            }
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_pattern_find(const gfold_sdm_survey *survey, gfold_sdm_pattern *pattern) {
    gfold_status status = GFOLD_OK;
    pair_list list = {0};
    if (survey->groupings > 0) {
        GFOLD_TRY(number_groups(survey->groupings, survey->group_counts, pattern));
        GFOLD_TRY(list_shared_sites(survey, pattern->index, &list));
        status = add_pairs(pattern, list);
    }
done:
    free(list.pairs);
    return status;
}

static gfold_status expect(bool condition) {
    return condition ? GFOLD_OK
                     : GFOLD_FAIL(GFOLD_ERROR_INPUT, "the model's array 'group_counts' or 'group_pairs' is "
                                                     "impossible; fit and save it again");
}

gfold_status gfold_sdm_pattern_restore(const gfold_sdm_array *counts, const gfold_sdm_array *pairs,
                                       gfold_sdm_pattern *pattern) {
    gfold_status status = GFOLD_OK;
    size_t whole[GFOLD_SDM_MAX_GROUPINGS] = {0};
    GFOLD_CHECK(expect(counts->rows > 0 && counts->rows <= GFOLD_SDM_MAX_GROUPINGS && counts->columns == 1 &&
                       counts->values != NULL && pairs->columns == 2 &&
                       (pairs->rows == 0 || pairs->values != NULL)));
    for (size_t grouping = 0; grouping < counts->rows; grouping++) {
        GFOLD_CHECK(expect(counts->values[grouping] >= 1 && counts->values[grouping] <= (double)MOST_GROUPS));
        whole[grouping] = (size_t)counts->values[grouping];
    }
    GFOLD_CHECK(number_groups(counts->rows, whole, pattern));
    pair_list list = {.count = pairs->rows};
    GFOLD_CHECK(GFOLD_NEW(list.pairs, list.count));
    for (size_t pair = 0; pair < list.count; pair++) {
        const double group = pairs->values[2 * pair], other = pairs->values[2 * pair + 1];
        GFOLD_TRY(expect(group >= 0 && other >= group + 1 && other < pattern->sizes.groups));
        list.pairs[pair] = (uint64_t)group << 32U | (uint64_t)other;
    }
    status = add_pairs(pattern, list);
done:
    free(list.pairs);
    return status;
}

void gfold_sdm_pattern_list_pairs(gfold_sdm_group_sizes sizes, const uint32_t *index, double *pairs) {
    const uint32_t *starts = index + GFOLD_SDM_INDEX_STARTS(sizes);
    for (size_t group = 0; group < sizes.groups; group++) {
        for (size_t at = starts[group]; at < starts[group + 1]; at++) {
            pairs[2 * at] = (double)group;
            pairs[2 * at + 1] = index[GFOLD_SDM_INDEX_OTHERS(sizes) + at];
        }
    }
}
