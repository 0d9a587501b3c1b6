// How a survey's sites are grouped, and how its species are related.
#include "core/hash.h"
#include "core/memory.h"
#include "sdm/model/data.h"
#include <math.h>

#define LARGEST_TRAIT 1e30

// Points `given` at a copy, which `kept` owns and the dataset's hash covers.
#define KEEP(data, kept, given, count)                                                                       \
    (((given) = (kept) = copy_into_hash((data), (given), (count), sizeof *(kept))) != NULL                   \
         ? GFOLD_OK                                                                                          \
         : gfold_no_memory((count), sizeof *(kept)))

static void *copy_into_hash(gfold_sdm_data *data, const void *given, size_t count, size_t width) {
    void *copy = gfold_zeroed(count, width);
    if (copy != NULL) {
        data->hash = gfold_hash(data->hash, memcpy(copy, given, count * width), count * width);
    }
    return copy;
}

static gfold_status keep_groups(gfold_sdm_data *data) {
    gfold_sdm_survey *survey = &data->survey;
    const size_t cells = survey->sites * survey->groupings;
    GFOLD_REQUIRE(survey->groupings <= GFOLD_SDM_MAX_GROUPINGS && survey->group_counts != NULL &&
                  survey->groups != NULL);
    for (size_t grouping = 0; grouping < survey->groupings; grouping++) {
        GFOLD_REQUIRE(survey->group_counts[grouping] > 0 &&
                      survey->group_counts[grouping] <= GFOLD_SDM_MAX_SITES);
    }
    GFOLD_CHECK(KEEP(data, data->group_counts, survey->group_counts, survey->groupings));
    GFOLD_CHECK(KEEP(data, data->groups, survey->groups, cells));
    gfold_queue *queue = NULL;
    GFOLD_CHECK(gfold_queue_create(data->context, &queue));
    const gfold_status status = gfold_buffer_upload(queue, data->groups, cells * sizeof *data->groups,
                                                    "the groups", &data->site_groups);
    gfold_queue_destroy(queue);
    return status;
}

static gfold_status keep_traits(gfold_sdm_data *data) {
    gfold_sdm_survey *survey = &data->survey;
    GFOLD_REQUIRE(survey->traits != NULL);
    if (survey->trait_columns > GFOLD_SDM_MAX_TRAIT_COLUMNS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the traits make %zu columns, and a model takes at most %d; use fewer",
                          survey->trait_columns, GFOLD_SDM_MAX_TRAIT_COLUMNS);
    }
    const size_t cells = survey->species * survey->trait_columns;
    for (size_t cell = 0; cell < cells; cell++) {
        if (!(fabs(survey->traits[cell]) <= LARGEST_TRAIT)) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "trait column %zu is missing, infinite or beyond 1e30 for species %zu; fill it in, "
                "or rescale the column",
                cell % survey->trait_columns + 1, cell / survey->trait_columns + 1);
        }
    }
    return KEEP(data, data->traits, survey->traits, cells);
}

static gfold_status keep_tree(gfold_sdm_data *data) {
    gfold_sdm_survey *survey = &data->survey;
    const size_t branches = survey->tree_nodes - 1;
    GFOLD_REQUIRE(survey->tree_parents != NULL && survey->tree_lengths != NULL);
    GFOLD_REQUIRE(survey->tree_nodes > survey->species && survey->tree_nodes <= 2 * survey->species);
    for (size_t node = 0; node < branches; node++) {
        const size_t parent = survey->tree_parents[node];
        if (parent <= node || parent < survey->species || parent > branches ||
            !(survey->tree_lengths[node] >= 0 && isfinite(survey->tree_lengths[node]))) {
            return GFOLD_FAIL(
                GFOLD_ERROR_INPUT,
                "node %zu of the tree needs a later node that is no species as its parent, and a "
                "length of 0 or more",
                node);
        }
    }
    GFOLD_CHECK(KEEP(data, data->tree_parents, survey->tree_parents, branches));
    return KEEP(data, data->tree_lengths, survey->tree_lengths, branches);
}

gfold_status gfold_sdm_data_keep_structure(gfold_sdm_data *data) {
    GFOLD_CHECK(data->survey.groupings > 0 ? keep_groups(data) : GFOLD_OK);
    GFOLD_CHECK(data->survey.trait_columns > 0 ? keep_traits(data) : GFOLD_OK);
    return data->survey.tree_nodes > 0 ? keep_tree(data) : GFOLD_OK;
}
