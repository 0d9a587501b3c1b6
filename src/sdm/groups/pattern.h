// Which entries of the random effects' matrix are kept. Two groups pair if they share a site, or if both pair
// with an earlier group, since eliminating that one joins them. The groupings with most groups come first, so
// that nested ones need no pairs beyond their own.
#ifndef GFOLD_SDM_GROUPS_PATTERN_H
#define GFOLD_SDM_GROUPS_PATTERN_H

#include "cl/sdm/shared.h"
#include <gridfold/sdm.h>

// A zeroed one has no groups. The caller frees the index, whose parts cl/sdm/shared.h gives.
typedef struct gfold_sdm_pattern {
    gfold_sdm_group_sizes sizes; // without the features
    uint32_t *index;
} gfold_sdm_pattern;

// From all the survey's sites, so that every fold has the same. Refuses new groups, and a pattern too large
// to factorise. No group has a training site yet.
gfold_status gfold_sdm_pattern_find(const gfold_sdm_survey *survey, gfold_sdm_pattern *pattern);

// From a saved model's "group_counts" and "group_pairs", whatever they hold.
gfold_status gfold_sdm_pattern_restore(const gfold_sdm_array *counts, const gfold_sdm_array *pairs,
                                       gfold_sdm_pattern *pattern);

// Writes the pairs, in order, as two groups each.
void gfold_sdm_pattern_list_pairs(gfold_sdm_group_sizes sizes, const uint32_t *index, double *pairs);

#endif
