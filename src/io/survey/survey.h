// A survey's insides. survey_open.c opens the tables, survey.c joins and reads them, survey_design.c makes
// the model's inputs of them, and survey_checks.c looks for what the user did not mean.
#ifndef GFOLD_IO_SURVEY_SURVEY_H
#define GFOLD_IO_SURVEY_SURVEY_H

#include "io/survey/responses.h"
#include "io/survey/source.h"

typedef enum gfold_survey_table {
    GFOLD_TABLE_ENV,
    GFOLD_TABLE_COORDS,
    GFOLD_TABLE_FOLDS,
    GFOLD_TABLE_SPECIES,
    GFOLD_TABLE_COUNT
} gfold_survey_table;

struct gfold_survey {
    gfold_survey_sites sites;
    gfold_sdm_survey numbers;
    gfold_schema schema;
    gfold_source sources[GFOLD_TABLE_COUNT];
    const gfold_source *lead; // in the leading order, with site names if any table in that order has them
    gfold_responses responses;
    bool streamed;
    size_t next_row;

    // For each site now held.
    size_t *rows; // in the leading table
    bool *incomplete;
    double *matrices[GFOLD_PART_COUNT];
    double *offsets, *trials;
    unsigned char *gathered_responses;
    uint8_t *fold_labels;
    uint32_t *groups; // for the folds
    uint32_t *effect_groups;

    size_t group_counts[GFOLD_SDM_MAX_GROUPINGS];
    gfold_names new_groups[GFOLD_SDM_MAX_GROUPINGS];
    bool lacked_column; // of a random effect, which has been said
};

// The table that a design reads.
static inline gfold_survey_table gfold_survey_table_of(int part) {
    return part == GFOLD_PART_SPACE ? GFOLD_TABLE_COORDS : GFOLD_TABLE_ENV;
}

static inline bool gfold_path_is_given(const char *path) {
    return path != NULL && *path != '\0';
}

gfold_status gfold_survey_open_sources(gfold_survey *survey, const gfold_survey_files *files,
                                       const gfold_table_options *options, const gfold_observer *observer);

gfold_status gfold_survey_check_options(const gfold_survey_files *files, gfold_sdm_family family,
                                        const gfold_survey_options *options);
// Refuses options that name a column which no table has.
gfold_status gfold_survey_check_columns(const gfold_survey *survey, const gfold_table_options *options);
void gfold_survey_warn_of_lacking_species(const gfold_survey *survey, const gfold_observer *observer);
// Refuses undeclared codes for no data in the columns that the designs use, and in two coordinates.
gfold_status gfold_survey_check_codes(const gfold_survey *survey);
// Of a survey that is about to be fitted, once it has its designs.
gfold_status gfold_survey_review(const gfold_survey *survey, const gfold_observer *observer);

// Moves the formula's offset() terms to the offset, and its random effects to the schema.
gfold_status gfold_survey_move_terms(gfold_survey_options *options, gfold_schema *schema);

// The first of `signs` in a formula that is no part of a name in backticks; else its end.
const char *gfold_formula_find_sign(const char *formula, const char *signs);

// Writes the formula with `left_out`, such as " - plot", after each dot that stands for all the columns.
void gfold_formula_narrow_dots(const char *formula, const char *left_out, char *narrowed, size_t size);

// The offset's design needs no values, so it is made first. `formula` may be empty.
gfold_status gfold_survey_make_offset(gfold_survey *survey, const char *formula);
// Marks the sites that lack a value which the designs so far use, or the formulas of `options`, if not NULL.
gfold_status gfold_survey_mark_incomplete(gfold_survey *survey, const gfold_survey_options *options);
gfold_status gfold_survey_make_designs(gfold_survey *survey, const gfold_survey_options *options,
                                       const gfold_observer *observer);
// Numbers the groups that a column makes of the sites, in the order in which they come.
gfold_status gfold_survey_make_groups(gfold_survey *survey, const char *name, const gfold_observer *observer);
// For a fit: refuses a random effect whose column is lacking, and marks the sites that lack a group.
gfold_status gfold_survey_mark_ungrouped(gfold_survey *survey);

// Numbers the groups of the sites now held for the random effects. With `learns` they join the schema's.
gfold_status gfold_survey_number_groups(gfold_survey *survey, bool learns, const gfold_observer *observer);

// Finds the trials of the sites now held, if the schema has any, and marks those that lack them.
gfold_status gfold_survey_find_trials(gfold_survey *survey);

// Refuses more successes than trials, once the sites' responses are in place.
gfold_status gfold_survey_check_successes(const gfold_survey *survey);

// Reads the traits and the phylogeny into the schema. `surveyed` names the species before any were left out.
gfold_status gfold_survey_relate_species(gfold_survey *survey, const gfold_survey_files *files,
                                         const gfold_table_options *tables,
                                         const gfold_survey_options *options, const gfold_names *surveyed,
                                         const gfold_observer *observer);

// Fills in the covariates, offsets, coordinates and fold labels of the sites now held.
gfold_status gfold_survey_apply_designs(gfold_survey *survey, const gfold_observer *observer);

#endif
