// Survey data on a device: covariates and responses for a number of sites. Every matrix is row-major, with
// one row for each site.
#ifndef GRIDFOLD_SDM_DATA_H
#define GRIDFOLD_SDM_DATA_H

#include <gridfold/device.h>
#include <gridfold/folds.h>
#include <gridfold/split.h>

GFOLD_BEGIN_DECLS

#define GFOLD_SDM_MAX_SITES 100000000
#define GFOLD_SDM_MAX_SPECIES 4000000
#define GFOLD_SDM_MAX_COLUMNS 10000
#define GFOLD_SDM_MAX_TRIALS 1000000
#define GFOLD_SDM_MAX_GROUPINGS 8
#define GFOLD_SDM_MAX_TRAIT_COLUMNS 255

// A missing response among bytes. Among floats it is NaN.
#define GFOLD_SDM_MISSING_BYTE 255

typedef enum gfold_sdm_response_type {
    GFOLD_SDM_BYTES = 0, // uint8_t: presences, or counts up to 254
    GFOLD_SDM_FLOATS = 1 // float
} gfold_sdm_response_type;

// Fill it with designated initializers, starting with .size = sizeof(gfold_sdm_survey). Covariates are
// finite, in the user's units, and hold no intercept column. The arrays are copied.
typedef struct gfold_sdm_survey {
    size_t size;
    size_t sites;
    size_t species; // 0 for sites that are only to be predicted
    gfold_sdm_response_type response_type;
    size_t env_columns, space_columns; // either may be 0
    const double *env, *space;
    const double *offsets; // one for each site, added to mu for every species; NULL is 0

    const double *trials; // one for each site, whole and not negative, for the families that have them

    // Random effects. A site is in one group of each grouping, such as its plot and its year. Those from the
    // grouping's count on are new groups, whose effects are unknown. A model with random effects predicts a
    // survey without groupings for groups whose effects are 0.
    size_t groupings;
    const size_t *group_counts; // for each grouping
    const uint32_t *groups;     // sites x groupings

    // What a fit knows of the species. The traits are finite, and hold no intercept column.
    size_t trait_columns;
    const double *traits; // species x trait_columns
    // A phylogeny, or 0 nodes. The species are the first nodes and the tips. Every node comes before its
    // parent, so the root is the last.
    size_t tree_nodes;
    const uint32_t *tree_parents; // of each node but the root
    const double *tree_lengths;   // of the branch above each of those

    size_t first_site; // for gfold_sdm_sample: how many sites earlier blocks of the same table had
} gfold_sdm_survey;

// One of a sites x species matrix of the survey's type; NaN where it is missing.
GFOLD_API double gfold_sdm_survey_response(const gfold_sdm_survey *survey, const void *responses, size_t site,
                                           size_t species);

// Complete it (responses, folds) before sharing it among threads.
typedef struct gfold_sdm_data gfold_sdm_data;

GFOLD_API gfold_status gfold_sdm_data_create(gfold_context *context, const gfold_sdm_survey *survey,
                                             gfold_sdm_data **data);
GFOLD_API void gfold_sdm_data_destroy(gfold_sdm_data *data);

// Appends the responses of the next `sites` sites, of the survey's type. All must arrive before any use.
GFOLD_API gfold_status gfold_sdm_data_add_responses(gfold_sdm_data *data, const void *responses,
                                                    size_t sites);

// One label for each site. The dataset keeps `folds` alive; NULL removes them. Nothing is copied.
// A problem made with other folds then refuses to run.
GFOLD_API gfold_status gfold_sdm_data_set_folds(gfold_sdm_data *data, gfold_folds *folds);

// The same data and folds on another context.
GFOLD_API gfold_status gfold_sdm_data_copy(const gfold_sdm_data *data, gfold_context *context,
                                           gfold_sdm_data **copy);

// Copies a complete dataset, which is on the split's lead, to its other devices. Fits and likelihoods on the
// dataset then share out its sites among them. Models stay on the lead.
GFOLD_API gfold_status gfold_sdm_data_split(gfold_sdm_data *data, gfold_split *split);

GFOLD_API size_t gfold_sdm_data_sites(const gfold_sdm_data *data);
GFOLD_API size_t gfold_sdm_data_species(const gfold_sdm_data *data);

GFOLD_END_DECLS
#endif
