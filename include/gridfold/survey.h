// Part of gridfold_io. Survey tables, joined by site and turned into a species model's inputs
// (docs/reference/tables-and-formulas.md).
#ifndef GRIDFOLD_SURVEY_H
#define GRIDFOLD_SURVEY_H

#include <gridfold/design.h>
#include <gridfold/sdm.h>
#include <gridfold/table.h>

GFOLD_BEGIN_DECLS

// Paths of tables; NULL or empty where there is none. Fill it with designated initializers, starting with
// .size.
typedef struct gfold_survey_files {
    size_t size;
    const char *species, *env, *coords;
    const char *folds;              // a label for each site; NA always trains
    const char *traits, *phylogeny; // a row for each species, and a Newick tree; a schema brings its own
} gfold_survey_files;

typedef enum gfold_survey_space {
    GFOLD_SPACE_AUTO = 0, // a trend surface of two coordinates; any other number as they are
    GFOLD_SPACE_NONE = 1, // the coordinates only serve to make blocks
    GFOLD_SPACE_COLUMNS = 2,
    GFOLD_SPACE_TREND = 3,
    GFOLD_SPACE_MORAN = 4
} gfold_survey_space;

typedef struct gfold_survey_options {
    size_t size;
    bool presence;     // every positive response becomes 1
    bool depth_offset; // adds the log of each site's total count, relative to a typical site's
    gfold_survey_space space_basis;
    int space_degree;
    int space_vectors; // or GFOLD_AUTO
    char offset[256];  // a formula in the environment's columns: "log(area)"
    char formula[4096], space_formula[4096];
    int min_sites;           // species found at fewer are left out
    char group_column[256];  // of the environment, or the sites' names; a formula of "." leaves it out
    char binomial_size[256]; // the trials, for a family that has them: a number, or a column of the
                             // environment
    char trait_formula[4096];
    bool unsurveyed; // species that only the traits list join the model, with every response missing
} gfold_survey_options;

GFOLD_API const gfold_option_table *gfold_survey_option_table(void);
GFOLD_API void gfold_survey_options_init(gfold_survey_options *options, size_t size);

#define GFOLD_MAX_GROUPING_COLUMNS 4

// A random effect, such as (1 | site:transect). It never grows.
typedef struct gfold_sdm_grouping {
    const char *name; // "site:transect"
    size_t column_count;
    const char *columns[GFOLD_MAX_GROUPING_COLUMNS];
    bool is_text[GFOLD_MAX_GROUPING_COLUMNS];
    size_t count;
    // The columns' values with colons between them, and a backslash before a value's own colon or backslash.
    const char *const *groups;
} gfold_sdm_grouping;

// What a model's numbers mean: all that is needed to read more tables in the same way. It borrows its parts.
typedef struct gfold_sdm_schema {
    size_t size;
    gfold_sdm_family family;
    bool presence;
    double typical_depth; // the total count whose offset is 0; 0 without a depth offset
    size_t species;
    const char *const *species_names;
    const gfold_design *env, *space, *offset; // any may be NULL
    const char *binomial_size;                // as in the options; NULL without trials
    size_t groupings;
    const gfold_sdm_grouping *grouping_list;
    // As in gfold_sdm_survey.
    size_t trait_columns;
    const char *const *trait_names;
    const double *traits;
    size_t tree_nodes;
    const uint32_t *tree_parents;
    const double *tree_lengths;
} gfold_sdm_schema;

typedef struct gfold_survey gfold_survey;

// Reads every site, in the species table's order, and makes the designs. Sites that lack a covariate are
// dropped, with a warning. Either set of options may be NULL.
GFOLD_API gfold_status gfold_survey_read(const gfold_survey_files *files, const gfold_table_options *tables,
                                         gfold_sdm_family family, const gfold_survey_options *options,
                                         const gfold_observer *observer, gfold_survey **survey);

// The same with the species and designs of a fitted model.
GFOLD_API gfold_status gfold_survey_read_as(const gfold_survey_files *files,
                                            const gfold_table_options *tables, const gfold_sdm_schema *schema,
                                            const gfold_observer *observer, gfold_survey **survey);

// For new sites, of any number: checks the tables, and then each gfold_survey_next replaces the survey's
// sites with up to `most` more, in the environment table's order, until there are none. No site is dropped.
// The species table is optional and may lack sites and species. A table of folds is refused.
GFOLD_API gfold_status gfold_survey_open(const gfold_survey_files *files, const gfold_table_options *tables,
                                         const gfold_sdm_schema *schema, const gfold_observer *observer,
                                         gfold_survey **survey);
GFOLD_API gfold_status gfold_survey_next(gfold_survey *survey, size_t most, const gfold_observer *observer);

GFOLD_API void gfold_survey_destroy(gfold_survey *survey);

// The sites now held. Made by the library, which may add fields at the end.
typedef struct gfold_survey_sites {
    const gfold_sdm_survey *numbers; // species is 0 without a species table
    const void *responses;           // sites x species, of the type in `numbers`
    const bool *incomplete;    // a covariate is missing, and 0 stands in for it; only after gfold_survey_next
    const double *coordinates; // x and y, if the coordinates are two numbers at every site; else NULL
    const uint8_t *fold_labels; // for gfold_folds_from_labels, in the sorted order of the file's; or NULL
    size_t rows;                // of the leading table: dropped sites and later ones too
    const uint32_t *groups;     // for gfold_folds_groups, if there is a `group_column`; else NULL
    const gfold_frame *env; // the environment's table at these sites, with columns that no design uses too
} gfold_survey_sites;

GFOLD_API const gfold_survey_sites *gfold_survey_get_sites(const gfold_survey *survey);
GFOLD_API const gfold_sdm_schema *gfold_survey_get_schema(const gfold_survey *survey);

// A site's name or, written to `scratch`, its row's number from 1.
GFOLD_API const char *gfold_survey_site_name(const gfold_survey *survey, size_t site,
                                             char scratch[GFOLD_NUMBER_TEXT]);

// A dataset of the sites now held, with their responses.
GFOLD_API gfold_status gfold_survey_upload(const gfold_survey *survey, gfold_context *context,
                                           gfold_sdm_data **data);

GFOLD_END_DECLS
#endif
