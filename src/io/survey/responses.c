#include "io/survey/responses.h"
#include "core/memory.h"
#include "core/progress.h"
#include <float.h>
#include <gridfold/sdm_family.h>
#include <math.h>
#include <stdio.h>

// Which of a long table's variables names the species.
static size_t species_variable(const gfold_table *table) {
    return table->layout.has_values && table->frame.variables[0].levels == NULL;
}

static size_t species_count(const gfold_table *table) {
    if (table->layout.is_long) {
        return table->frame.variables[species_variable(table)].level_count;
    }
    return table->layout.turned ? table->frame.rows : table->frame.columns;
}

static const char *species_name(const gfold_table *table, size_t index, char scratch[GFOLD_NUMBER_TEXT]) {
    if (table->layout.is_long) {
        return table->frame.variables[species_variable(table)].levels[index];
    }
    const gfold_names *names = table->layout.turned ? &table->sites : &table->variables;
    if (names->count > 0) {
        return gfold_names_get(names, index);
    }
    snprintf(scratch, GFOLD_NUMBER_TEXT, "V%zu", index + 1);
    return scratch;
}

// Finds each of the table's species in the schema; SIZE_MAX for one that is not there.
static gfold_status place_species(const gfold_table *table, gfold_schema *schema,
                                  const gfold_observer *observer, size_t *places, size_t *lacking) {
    const bool in_rows = table->layout.turned;
    const size_t count = species_count(table);
    const bool unnamed = in_rows ? table->sites.count == 0 : !table->layout.has_header;
    const bool fresh = schema->species.count == 0;
    size_t unknown = 0;
    if (count == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s names no species; check --long", table->path);
    }
    if (in_rows && table->sites.repeat != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has two species named \"%s\"; rename one", table->path,
                          gfold_names_get(&table->sites, table->sites.repeat));
    }
    for (size_t i = 0; i < count; i++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const char *name = species_name(table, i, scratch);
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
static const char *refusal_of(const gfold_sdm_family_info *family, bool presence, double value) {
    if (fabs(value) > FLT_MAX) {
        return "is too large; rescale the responses";
    }
    if (value < 0 && family->least >= 0) {
        return "is negative; write NA for a missing value or declare it in --na, or use --family gaussian";
    }
    const bool suits = value >= family->least && value <= family->most &&
                       (!family->discrete || value == 0 || value == floor(value));
    return suits || (presence && family->presences) ? NULL : family->refusal;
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

static gfold_status refuse_value(const gfold_table *table, size_t column, double value, const char *cause) {
    char text[GFOLD_NUMBER_TEXT];
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, %s %zu, column \"%s\": %s %s", table->path, table->unit,
                      table->record.line, table->frame.variables[column].name, gfold_format_real(value, text),
                      cause);
}

static gfold_status store_row(const gfold_table *table, size_t row, const double *values,
                              const size_t *places, const gfold_sdm_schema *schema,
                              gfold_responses *responses) {
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(schema->family);
    const bool in_rows = table->layout.turned;
    for (size_t column = 0; column < table->frame.columns; column++) {
        const double value = values[column];
        if (isnan(value)) {
            responses->missing++;
            continue;
        }
        responses->has_zero = responses->has_zero || value == 0;
        const char *cause = refusal_of(family, schema->presence, value);
        if (cause != NULL) {
            return refuse_value(table, column, value, cause);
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

// NaN if it is missing.
static double load(const gfold_responses *responses, size_t cell) {
    if (responses->type == GFOLD_SDM_BYTES) {
        return responses->cells[cell] == GFOLD_SDM_MISSING_BYTE ? NAN : (double)responses->cells[cell];
    }
    float value = 0;
    memcpy(&value, responses->cells + cell * sizeof value, sizeof value);
    return value;
}

// One row of a long table. `recorded` has a bit for each cell.
static gfold_status store_record(const gfold_source *source, size_t row, const double *values,
                                 const size_t *places, const gfold_sdm_schema *schema, uint8_t *recorded,
                                 gfold_responses *responses) {
    const gfold_table *table = source->table;
    const gfold_sdm_family_info *family = gfold_sdm_family_describe(schema->family);
    const bool valued = table->layout.has_values;
    const size_t named = species_variable(table);
    const char *name = gfold_names_get(&table->sites, row);
    const double value = valued ? values[1 - named] : 1;
    // A row without a species lists a site where nothing was found.
    if (*name == '\0' || (isnan(values[named]) && valued && fabs(value) > 0)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, %s %zu, is a record without a %s; name one in every row",
                          table->path, table->unit, table->record.line, *name == '\0' ? "site" : "species");
    }
    if (isnan(values[named])) {
        return GFOLD_OK;
    }
    const char *cause = isnan(value) ? NULL : refusal_of(family, schema->presence, value);
    if (cause != NULL) {
        return refuse_value(table, 1 - named, value, cause);
    }
    const size_t site = gfold_names_find(source->names, name);
    const size_t level = (size_t)values[named];
    responses->missing += isnan(value) != 0;
    responses->totals[site] += isnan(value) ? 0 : value;
    if (places[level] == SIZE_MAX) {
        return GFOLD_OK;
    }
    const size_t cell = site * responses->species + places[level];
    const unsigned bit = 1U << (cell % 8);
    const bool again = (recorded[cell / 8] & bit) != 0;
    recorded[cell / 8] |= (uint8_t)bit;
    if (again && valued && !schema->presence) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, %s %zu, is a second record of \"%s\" at \"%s\"; add the two up, give each "
                          "visit a name of its own, or pass --presence",
                          table->path, table->unit, table->record.line,
                          table->frame.variables[named].levels[level], name);
    }
    const double before = again ? load(responses, cell) : 0;
    const double sum = before + value;
    if (family->presences && (before > 0 || value > 0)) {
        return store(responses, cell, 1);
    }
    if (isnan(sum) && responses->type == GFOLD_SDM_BYTES) {
        responses->cells[cell] = GFOLD_SDM_MISSING_BYTE;
        return GFOLD_OK;
    }
    return store(responses, cell, sum);
}

// Before its records are read, a long table's species are absent everywhere.
static void mark_absent(const size_t *places, size_t count, gfold_responses *responses) {
    responses->has_zero = true;
    for (size_t site = 0; site < responses->sites; site++) {
        for (size_t i = 0; i < count; i++) {
            if (places[i] != SIZE_MAX) {
                responses->cells[site * responses->species + places[i]] = 0;
            }
        }
    }
}

static gfold_status check_variables(const gfold_table *table, gfold_sdm_family family) {
    for (size_t column = 0; column < table->frame.columns; column++) {
        const gfold_variable *variable = &table->frame.variables[column];
        GFOLD_CHECK(gfold_table_refuse_codes(table, column, gfold_sdm_family_describe(family)->least >= 0));
        if (variable->level_count > 0 && !table->layout.is_long) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s, column \"%s\", holds text such as \"%.60s\", and responses are numbers; "
                              "recode or remove it, or name it in --site-column",
                              table->path, variable->name, variable->levels[0]);
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_responses_read(const gfold_source *source, gfold_schema *schema,
                                  const gfold_observer *observer, gfold_responses *responses) {
    gfold_status status = GFOLD_OK;
    gfold_table *table = source->table;
    const gfold_frame *frame = &table->frame;
    const size_t report_rows = gfold_divide_up(GFOLD_REPORT_CELLS, frame->columns);
    size_t *places = NULL;
    double *values = NULL;
    uint8_t *recorded = NULL;
    GFOLD_TRY(check_variables(table, schema->view.family));
    GFOLD_TRY(GFOLD_NEW(places, species_count(table)));
    GFOLD_TRY(GFOLD_NEW(values, frame->columns));
    GFOLD_TRY(place_species(table, schema, observer, places, &responses->lacking));
    responses->sites = source->count;
    responses->species = schema->species.count;
    GFOLD_TRY(GFOLD_NEW(responses->totals, responses->sites));
    GFOLD_TRY(GFOLD_NEW(responses->cells, gfold_product(responses->sites, responses->species)));
    memset(responses->cells, GFOLD_SDM_MISSING_BYTE, responses->sites * responses->species);
    if (table->layout.is_long) {
        GFOLD_TRY(GFOLD_NEW(recorded, gfold_divide_up(responses->sites * responses->species, 8)));
        mark_absent(places, species_count(table), responses);
    }
    for (size_t row = 0; row < frame->rows; row++) {
        GFOLD_TRY(gfold_table_read(table, 1, values));
        GFOLD_TRY(recorded != NULL
                      ? store_record(source, row, values, places, &schema->view, recorded, responses)
                      : store_row(table, row, values, places, &schema->view, responses));
        if ((row + 1) % report_rows == 0) {
            GFOLD_TRY(gfold_report(observer, (gfold_progress){.unit = "row",
                                                              .done = (int64_t)row + 1,
                                                              .total = (int64_t)frame->rows,
                                                              .loss = NAN}));
        }
    }
done:
    free(recorded);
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

gfold_status gfold_responses_count_sites(const gfold_responses *responses, size_t sites, size_t **counts) {
    GFOLD_CHECK(GFOLD_NEW(*counts, responses->species));
    for (size_t site = 0; site < sites; site++) {
        for (size_t j = 0; j < responses->species; j++) {
            (*counts)[j] += fabs(load(responses, site * responses->species + j)) > 0;
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_responses_drop_rare(gfold_responses *responses, size_t sites, size_t fewest,
                                       gfold_schema *schema, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    const size_t width = responses->type == GFOLD_SDM_FLOATS ? sizeof(float) : 1;
    size_t *counts = NULL;
    size_t most = 0;
    gfold_names kept = {0};
    GFOLD_TRY(gfold_responses_count_sites(responses, sites, &counts));
    for (size_t j = 0; j < responses->species; j++) {
        most = GFOLD_MAX(most, counts[j]);
        GFOLD_TRY(counts[j] >= fewest ? gfold_names_add(&kept, gfold_names_get(&schema->species, j))
                                      : GFOLD_OK);
    }
    if (kept.count == 0) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT,
                             "no species is found at %zu sites, and the commonest at %zu; lower --min-sites",
                             fewest, most));
    }
    unsigned char *next = responses->cells;
    for (size_t site = 0; site < sites; site++) {
        for (size_t j = 0; j < responses->species; j++) {
            if (counts[j] >= fewest) {
                memmove(next, responses->cells + (site * responses->species + j) * width, width);
                next += width;
            }
        }
    }
    gfold_log(observer, GFOLD_LOG_NOTE,
              "%zu of %zu species are found at fewer than %zu sites, and are left out",
              responses->species - kept.count, responses->species, fewest);
    responses->species = kept.count;
    gfold_names_clear(&schema->species);
    schema->species = kept;
    kept = (gfold_names){0};
done:
    gfold_names_clear(&kept);
    free(counts);
    return status;
}

gfold_status gfold_responses_add_species(gfold_responses *responses, size_t sites, size_t count) {
    gfold_responses wider = {.species = responses->species + count, .type = responses->type};
    const size_t row_bytes = gfold_responses_row_bytes(&wider);
    GFOLD_CHECK(GFOLD_NEW(wider.cells, gfold_product(sites, row_bytes)));
    for (size_t site = 0; site < sites; site++) {
        gfold_responses_copy_row(&wider, SIZE_MAX, wider.cells + site * row_bytes);
        gfold_responses_copy_row(responses, site, wider.cells + site * row_bytes);
    }
    free(responses->cells);
    responses->cells = wider.cells;
    responses->species = wider.species;
    return GFOLD_OK;
}

void gfold_responses_clear(gfold_responses *responses) {
    free(responses->cells);
    free(responses->totals);
    *responses = (gfold_responses){0};
}
