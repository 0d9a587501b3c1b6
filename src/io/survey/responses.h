// A species table's values, checked against the family and held as bytes wherever they fit.
#ifndef GFOLD_IO_SURVEY_RESPONSES_H
#define GFOLD_IO_SURVEY_RESPONSES_H

#include "io/survey/schema.h"
#include "io/survey/source.h"

// Start one zeroed.
typedef struct gfold_responses {
    size_t sites, species;
    gfold_sdm_response_type type;
    unsigned char *cells; // sites, in the table's order, x the schema's species
    double *totals;       // of each site's values as they were written
    size_t lacking;       // species of the schema that the table has not
    size_t missing;       // cells of the table
    bool has_zero;
} gfold_responses;

static inline size_t gfold_responses_row_bytes(const gfold_responses *responses) {
    return responses->species * (responses->type == GFOLD_SDM_FLOATS ? sizeof(float) : 1);
}

// A schema that has no species yet takes the table's.
gfold_status gfold_responses_read(const gfold_source *source, gfold_schema *schema,
                                  const gfold_observer *observer, gfold_responses *responses);
// Copies one site's row, or for SIZE_MAX writes a row of missing values. The rows may be the same.
void gfold_responses_copy_row(const gfold_responses *responses, size_t site, unsigned char *row);
// At how many of the first `sites` sites each species is found: is neither 0 nor missing. The caller frees
// `*counts`.
gfold_status gfold_responses_count_sites(const gfold_responses *responses, size_t sites, size_t **counts);
// Takes the species that are found at fewer than `fewest` of those sites out of the responses and the schema.
gfold_status gfold_responses_drop_rare(gfold_responses *responses, size_t sites, size_t fewest,
                                       gfold_schema *schema, const gfold_observer *observer);
// Gives the first `sites` sites so many more species, whose responses are missing.
gfold_status gfold_responses_add_species(gfold_responses *responses, size_t sites, size_t count);

void gfold_responses_clear(gfold_responses *responses);

#endif
