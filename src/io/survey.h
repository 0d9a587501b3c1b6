// A survey's insides. survey.c reads and joins the tables; survey_design.c makes the model's inputs of them.
#ifndef GFOLD_IO_SURVEY_H
#define GFOLD_IO_SURVEY_H

#include "io/responses.h"
#include "io/source.h"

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
    double *offsets;
    unsigned char *gathered_responses;
    uint8_t *fold_labels;
};

// The table that a design reads.
static inline gfold_survey_table gfold_survey_table_of(int part) {
    return part == GFOLD_PART_SPACE ? GFOLD_TABLE_COORDS : GFOLD_TABLE_ENV;
}

// Marks the sites that lack a value which the formulas use or, for NULL options, which the designs do.
gfold_status gfold_survey_mark_incomplete(gfold_survey *survey, const gfold_survey_options *options);
gfold_status gfold_survey_make_designs(gfold_survey *survey, const gfold_survey_options *options,
                                       const gfold_observer *observer);
// Fills in the covariates, offsets, coordinates and fold labels of the sites now held.
gfold_status gfold_survey_apply_designs(gfold_survey *survey, const gfold_observer *observer);

#endif
