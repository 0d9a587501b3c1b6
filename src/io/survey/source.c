#include "io/survey/source.h"
#include "core/memory.h"
#include <math.h>
#include <stdio.h>

static gfold_status refuse_strangers(const gfold_source *a, const gfold_source *b) {
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s and %s have no site in common (\"%s\" and \"%s\" come first); spell the names "
                      "alike, and check --site-column and --species-in-rows",
                      a->table->path, b->table->path, gfold_names_get(a->names, 0),
                      gfold_names_get(b->names, 0));
}

// A long table repeats a site's covariates in each of its records.
static gfold_status merge_records(gfold_source *source) {
    gfold_table *table = source->table;
    const size_t columns = table->frame.columns;
    size_t capacity = 0;
    for (size_t row = 0; row < table->frame.rows; row++) {
        const size_t next = source->distinct.count;
        const char *name = gfold_names_get(&table->sites, row);
        size_t site = 0;
        GFOLD_CHECK(GFOLD_RESERVE(source->whole, capacity, gfold_product(next + 1, columns)));
        GFOLD_CHECK(gfold_table_read(table, 1, &source->whole[next * columns]));
        GFOLD_CHECK(gfold_names_include(&source->distinct, name, &site));
        for (size_t column = 0; column < columns; column++) {
            const double first = source->whole[site * columns + column];
            const double value = source->whole[next * columns + column];
            if (first != value && !(isnan(first) && isnan(value))) {
                return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                  "%s, %s %zu, column \"%s\", differs from an earlier record of the site "
                                  "\"%s\"; give each visit a name of its own, or choose the sites' columns "
                                  "with --env-columns and --coord-columns",
                                  table->path, table->unit, table->record.line,
                                  table->frame.variables[column].name, name);
            }
        }
    }
    source->names = &source->distinct;
    source->count = source->distinct.count;
    return GFOLD_OK;
}

gfold_status gfold_source_open(const gfold_table_request *request, gfold_source *source) {
    GFOLD_CHECK(request->of_species ? gfold_table_refuse_long(request) : GFOLD_OK);
    GFOLD_CHECK(gfold_table_open(request, &source->table));
    const gfold_table *table = source->table;
    const bool turned = table->layout.turned;
    source->frame = table->frame;
    source->frame.rows = 0;
    source->count = turned ? table->frame.columns : table->frame.rows;
    if (turned ? table->layout.has_header : table->sites.count > 0) {
        source->names = turned ? &table->variables : &table->sites;
    }
    return table->layout.is_long && !request->of_species ? merge_records(source) : GFOLD_OK;
}

gfold_status gfold_source_list_sites(gfold_source *source, const gfold_source *listing,
                                     const gfold_observer *observer) {
    const gfold_table *table = source->table;
    if (listing != NULL && listing->names == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s does not name its sites, so the records of %s cannot be joined to it; give it "
                          "a column \"%s\", or name one in --site-column",
                          listing->table->path, table->path,
                          gfold_names_get(&table->layout.names, table->layout.site));
    }
    for (size_t i = 0; listing != NULL && i < listing->count; i++) {
        GFOLD_CHECK(gfold_names_include(&source->distinct, gfold_names_get(listing->names, i), NULL));
    }
    const size_t listed = source->distinct.count;
    size_t recorded = 0; // of those listed
    for (size_t row = 0; row < table->sites.count; row++) {
        const char *name = gfold_names_get(&table->sites, row);
        size_t site = 0;
        GFOLD_CHECK(gfold_names_include(&source->distinct, name, &site));
        recorded += site < listed && gfold_names_find(&table->sites, name) == row;
    }
    if (listing != NULL && recorded == 0) {
        return refuse_strangers(listing, source);
    }
    if (recorded < listed) {
        gfold_log(observer, GFOLD_LOG_NOTE,
                  "%zu of %zu sites have no record in %s, so its species count as absent there",
                  listed - recorded, listed, table->path);
    }
    source->names = &source->distinct;
    source->count = source->distinct.count;
    return GFOLD_OK;
}

static bool same_names(const gfold_names *a, const gfold_names *b) {
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

// Whether the names count the rows, from 1 as R does or from 0 as pandas does.
static bool counts_rows(const gfold_names *names) {
    const size_t start = strcmp(gfold_names_get(names, 0), "0") != 0;
    for (size_t i = 0; i < names->count; i++) {
        char number[GFOLD_NUMBER_TEXT];
        snprintf(number, sizeof number, "%zu", start + i);
        if (strcmp(gfold_names_get(names, i), number) != 0) {
            return false;
        }
    }
    return true;
}

// The numbers that R and pandas write for a table without names of its own.
static bool has_default_index(const gfold_source *source) {
    return source->table->layout.sites_are_index && counts_rows(source->names);
}

static gfold_status match_names(gfold_source *source, const gfold_source *lead, size_t *matched,
                                size_t *unmatched) {
    if (source->names->repeat != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s names the site \"%s\" twice, so it cannot be joined to %s; rename one, or "
                          "put the tables in one order with the same names",
                          source->table->path, gfold_names_get(source->names, source->names->repeat),
                          lead->table->path);
    }
    GFOLD_CHECK(GFOLD_NEW(source->rows, lead->count));
    for (size_t site = lead->count; site-- > 0;) {
        source->rows[site] = gfold_names_find(source->names, gfold_names_get(lead->names, site));
        *matched += source->rows[site] != SIZE_MAX;
        *unmatched = source->rows[site] == SIZE_MAX ? site : *unmatched;
    }
    return GFOLD_OK;
}

static gfold_status join_by_row(gfold_source *source, const gfold_source *lead,
                                const gfold_observer *observer) {
    free(source->rows);
    source->rows = NULL;
    if (source->count != lead->count) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has %zu sites and %s has %zu; give both a site column or the same rows, and check "
            "--header and --species-in-rows",
            source->table->path, source->count, lead->table->path, lead->count);
    }
    if (source->names != NULL && lead->names != NULL) {
        gfold_warn(observer, "joined-by-row", "%s and %s are joined by row, since one only numbers its rows",
                   source->table->path, lead->table->path);
    } else if (source->names != NULL || lead->names != NULL) {
        gfold_log(observer, GFOLD_LOG_NOTE,
                  "%s does not name its sites, so its rows are taken to be in the order of %s",
                  (source->names == NULL ? source : lead)->table->path,
                  (source->names == NULL ? lead : source)->table->path);
    }
    return GFOLD_OK;
}

// Row numbers can match the other table's names by accident. They are safe only beside an index that kept its
// numbers through sorting or filtering.
static void warn_of_row_numbers(const gfold_source *numbered, const gfold_source *other,
                                const gfold_observer *observer) {
    if (has_default_index(numbered) && (!other->table->layout.sites_are_index ||
                                        (counts_rows(other->names) && numbered->count < other->count))) {
        gfold_warn(
            observer, "joined-by-row",
            "%s only numbers its rows, and those numbers are taken for the sites of %s; if they are not, "
            "give both tables a site column",
            numbered->table->path, other->table->path);
    }
}

static gfold_status join_by_name(gfold_source *source, const gfold_source *lead,
                                 const gfold_observer *observer) {
    const char *path = source->table->path;
    size_t matched = 0;
    size_t unmatched = 0;
    GFOLD_CHECK(match_names(source, lead, &matched, &unmatched));
    const bool numbered = matched == 0 ? counts_rows(source->names) || counts_rows(lead->names)
                                       : has_default_index(source) || has_default_index(lead);
    if (numbered && source->count == lead->count && matched < lead->count) {
        return join_by_row(source, lead, observer);
    }
    if (matched == 0) {
        return refuse_strangers(source, lead);
    }
    if (matched < lead->count) {
        gfold_warn(observer, "unmatched-sites", "%s lacks %zu of the sites of %s, such as \"%s\"", path,
                   lead->count - matched, lead->table->path, gfold_names_get(lead->names, unmatched));
    }
    warn_of_row_numbers(source, lead, observer);
    warn_of_row_numbers(lead, source, observer);
    return GFOLD_OK;
}

// Whether one table's row numbers cannot be the other's sites: it has as many rows but repeats its sites, or
// it counts from another start.
static bool numbers_only_rows(const gfold_source *numbered, const gfold_source *other) {
    const bool repeats = other->names->repeat != 0 && other->count == numbered->count;
    const bool shifted = has_default_index(other) &&
                         strcmp(gfold_names_get(numbered->names, 0), gfold_names_get(other->names, 0)) != 0;
    return (repeats || shifted) && has_default_index(numbered);
}

gfold_status gfold_source_join(gfold_source *source, const gfold_source *lead,
                               const gfold_observer *observer) {
    if (source->names == NULL || lead->names == NULL || numbers_only_rows(source, lead) ||
        numbers_only_rows(lead, source)) {
        return join_by_row(source, lead, observer);
    }
    return same_names(source->names, lead->names) ? GFOLD_OK : join_by_name(source, lead, observer);
}

gfold_status gfold_source_fetch(gfold_source *source, size_t first, size_t count) {
    const size_t columns = source->frame.columns;
    free(source->values);
    GFOLD_CHECK(GFOLD_NEW(source->values, gfold_product(count, columns)));
    source->frame.values = source->values;
    source->frame.rows = count;
    if (source->rows == NULL && source->whole == NULL) {
        return gfold_table_read(source->table, count, source->values);
    }
    if (source->whole == NULL) {
        GFOLD_CHECK(GFOLD_NEW(source->whole, gfold_product(source->count, columns)));
        GFOLD_CHECK(gfold_table_read(source->table, source->count, source->whole));
    }
    for (size_t i = 0; i < count; i++) {
        const size_t row = gfold_source_row(source, first + i);
        for (size_t column = 0; column < columns; column++) {
            source->values[i * columns + column] =
                row != SIZE_MAX ? source->whole[row * columns + column] : NAN;
        }
    }
    return GFOLD_OK;
}

void gfold_source_drop(gfold_source *source, const bool *marks) {
    const size_t columns = source->frame.columns;
    size_t kept = 0;
    for (size_t row = 0; row < source->frame.rows; row++) {
        if (!marks[row]) {
            memmove(&source->values[kept++ * columns], &source->values[row * columns],
                    columns * sizeof(double));
        }
    }
    source->frame.rows = kept;
}

void gfold_source_clear(gfold_source *source) {
    gfold_table_close(source->table);
    free(source->rows);
    gfold_names_clear(&source->distinct);
    free(source->whole);
    free(source->values);
    *source = (gfold_source){0};
}
