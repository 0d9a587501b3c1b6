#include "io/responses.h"
#include "core/memory.h"
#include "core/progress.h"
#include <float.h>
#include <math.h>
#include <stdio.h>

static const char *species_name(const gfold_table *table, bool in_rows, size_t index,
                                char scratch[GFOLD_NUMBER_TEXT]) {
    const gfold_names *names = in_rows ? &table->sites : &table->variables;
    if (names->count > 0) {
        return gfold_names_get(names, index);
    }
    snprintf(scratch, GFOLD_NUMBER_TEXT, "V%zu", index + 1);
    return scratch;
}

// Finds each of the table's species in the schema; SIZE_MAX for one that is not there.
static gfold_status place_species(const gfold_table *table, bool in_rows, gfold_schema *schema,
                                  const gfold_observer *observer, size_t *places, size_t *lacking) {
    const size_t count = in_rows ? table->frame.rows : table->frame.columns;
    const bool unnamed = in_rows ? table->sites.count == 0 : !table->layout.has_header;
    const bool fresh = schema->species.count == 0;
    size_t unknown = 0;
    if (in_rows && table->sites.repeat != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has two species named \"%s\"; rename one", table->path,
                          gfold_names_get(&table->sites, table->sites.repeat));
    }
    for (size_t i = 0; i < count; i++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const char *name = species_name(table, in_rows, i, scratch);
        if (fresh) {
            GFOLD_CHECK(gfold_names_add(&schema->species, name));
        }
        places[i] = fresh || (unnamed && count == schema->species.count)
                        ? i
                        : gfold_names_find(&schema->species, name);
        unknown += places[i] == SIZE_MAX;
    }
    *lacking = schema->species.count - (count - unknown);
    if (unknown == count) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has none of the model's species, such as \"%s\"; name them as in training",
                          table->path, gfold_names_get(&schema->species, 0));
    }
    if (unknown > 0) {
        gfold_warn(observer, "unknown-species", "%zu species of %s are not in the model and are left out",
                   unknown, table->path);
    }
    return GFOLD_OK;
}

// NULL if the value suits.
static const char *objection(const gfold_sdm_schema *schema, double value) {
    if (fabs(value) > FLT_MAX) {
        return "is too large; rescale the responses";
    }
    if (schema->family == GFOLD_SDM_GAUSSIAN) {
        return NULL;
    }
    if (value < 0) {
        return "is negative; write NA for a missing value, or use --family gaussian";
    }
    if (schema->family == GFOLD_SDM_BINOMIAL) {
        return schema->presence || value == 0 || value == 1
                   ? NULL
                   : "is not 0 or 1; pass --presence to count any positive value as present, or use --family "
                     "poisson or nbinom for counts";
    }
    return value == floor(value) ? NULL
                                 : "is not a count; give whole counts (with --depth-offset in place of "
                                   "proportions), or use --family gaussian";
}

static gfold_status widen(gfold_responses *responses) {
    const size_t count = responses->sites * responses->species;
    float *floats = NULL;
    GFOLD_CHECK(GFOLD_NEW(floats, count));
    for (size_t i = 0; i < count; i++) {
        floats[i] = responses->cells[i] == GFOLD_SDM_MISSING_BYTE ? NAN : (float)responses->cells[i];
    }
    free(responses->cells);
    responses->cells = (unsigned char *)floats;
    responses->type = GFOLD_SDM_FLOATS;
    return GFOLD_OK;
}

static gfold_status store(gfold_responses *responses, size_t cell, double value) {
    if (responses->type == GFOLD_SDM_BYTES) {
        if (value >= 0 && value < GFOLD_SDM_MISSING_BYTE && value == (uint8_t)value) {
            responses->cells[cell] = (uint8_t)value;
            return GFOLD_OK;
        }
        GFOLD_CHECK(widen(responses));
    }
    const float narrow = (float)value;
    memcpy(responses->cells + cell * sizeof narrow, &narrow, sizeof narrow);
    return GFOLD_OK;
}

static gfold_status store_row(const gfold_table *table, size_t row, const double *values, bool in_rows,
                              const size_t *places, const gfold_sdm_schema *schema,
                              gfold_responses *responses) {
    for (size_t column = 0; column < table->frame.columns; column++) {
        const double value = values[column];
        if (isnan(value)) {
            responses->missing++;
            continue;
        }
        responses->has_zero = responses->has_zero || value == 0;
        const char *cause = objection(schema, value);
        if (cause != NULL) {
            char text[GFOLD_NUMBER_TEXT];
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, line %zu, column \"%s\": %s %s", table->path,
                              table->record.line, table->frame.variables[column].name,
                              gfold_format_real(value, text), cause);
        }
        const size_t site = in_rows ? column : row;
        const size_t species = places[in_rows ? row : column];
        responses->totals[site] += value;
        if (species != SIZE_MAX) {
            GFOLD_CHECK(
                store(responses, site * responses->species + species, schema->presence ? value > 0 : value));
        }
    }
    return GFOLD_OK;
}

static gfold_status refuse_text(const gfold_table *table) {
    for (size_t column = 0; column < table->frame.columns; column++) {
        const gfold_variable *variable = &table->frame.variables[column];
        if (variable->level_count > 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s, column \"%s\", holds text such as \"%.60s\", and responses are numbers; "
                              "recode or remove it, or name it in --site-column",
                              table->path, variable->name, variable->levels[0]);
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_responses_read(gfold_table *table, bool species_in_rows, gfold_schema *schema,
                                  const gfold_observer *observer, gfold_responses *responses) {
    gfold_status status = GFOLD_OK;
    const gfold_frame *frame = &table->frame;
    const size_t report_rows = gfold_divide_up(GFOLD_REPORT_CELLS, frame->columns);
    size_t *places = NULL;
    double *values = NULL;
    GFOLD_TRY(refuse_text(table));
    GFOLD_TRY(GFOLD_NEW(places, species_in_rows ? frame->rows : frame->columns));
    GFOLD_TRY(GFOLD_NEW(values, frame->columns));
    GFOLD_TRY(place_species(table, species_in_rows, schema, observer, places, &responses->lacking));
    responses->sites = species_in_rows ? frame->columns : frame->rows;
    responses->species = schema->species.count;
    GFOLD_TRY(GFOLD_NEW(responses->totals, responses->sites));
    GFOLD_TRY(GFOLD_NEW(responses->cells, gfold_product(responses->sites, responses->species)));
    memset(responses->cells, GFOLD_SDM_MISSING_BYTE, responses->sites * responses->species);
    for (size_t row = 0; row < frame->rows; row++) {
        GFOLD_TRY(gfold_table_read(table, 1, values));
        GFOLD_TRY(store_row(table, row, values, species_in_rows, places, &schema->view, responses));
        if ((row + 1) % report_rows == 0) {
            GFOLD_TRY(gfold_report(observer, (gfold_progress){.unit = "row",
                                                              .done = (int64_t)row + 1,
                                                              .total = (int64_t)frame->rows,
                                                              .loss = NAN}));
        }
    }
done:
    free(values);
    free(places);
    return status;
}

void gfold_responses_copy_row(const gfold_responses *responses, size_t site, unsigned char *row) {
    const size_t bytes = gfold_responses_row_bytes(responses);
    if (site == SIZE_MAX) {
        memset(row, GFOLD_SDM_MISSING_BYTE, bytes); // four of these bytes are also a float's NaN
    } else {
        memmove(row, responses->cells + site * bytes, bytes);
    }
}

gfold_status gfold_responses_count_unseen(const gfold_responses *responses, size_t sites, size_t *unseen) {
    bool *seen = NULL;
    GFOLD_CHECK(GFOLD_NEW(seen, responses->species));
    *unseen = responses->species;
    for (size_t site = 0; *unseen > 0 && site < sites; site++) {
        const void *row = responses->cells + site * gfold_responses_row_bytes(responses);
        for (size_t j = 0; j < responses->species; j++) {
            const bool present = responses->type == GFOLD_SDM_FLOATS
                                     ? ((const float *)row)[j] > 0
                                     : ((const uint8_t *)row)[j] % GFOLD_SDM_MISSING_BYTE > 0;
            *unseen -= present && !seen[j];
            seen[j] = seen[j] || present;
        }
    }
    free(seen);
    return GFOLD_OK;
}

void gfold_responses_clear(gfold_responses *responses) {
    free(responses->cells);
    free(responses->totals);
    *responses = (gfold_responses){0};
}
