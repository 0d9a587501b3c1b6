// Telling that a species table has a row for each record, when no option says so.
#include "core/memory.h"
#include "io/tables/table.h"
#include "io/tables/table_sample.h"
#include <stdio.h>
#include <strings.h>

enum {
    MOST_NUMBERS = 8, // columns of them: the value, and perhaps a date and coordinates
    FEWEST_UNNAMED_ROWS = 8
};

typedef struct suspects {
    size_t site, species, value; // columns, or SIZE_MAX
    bool named;                  // the species' column says what it is
} suspects;

static bool starts_with_any(const char *name, const char *const *stems) {
    while (*stems != NULL && strncasecmp(name, *stems, strlen(*stems)) != 0) {
        stems++;
    }
    return *stems != NULL;
}

static bool is_label(const gfold_layout *layout, size_t column) {
    const char *name = gfold_names_get(&layout->names, column);
    return *name != '\0' && !gfold_names_a_total(name) &&
           (layout->fields[column] != GFOLD_FIELD_NUMBER || gfold_is_site_label(name)) &&
           layout->fields[column] != GFOLD_FIELD_UNKNOWN;
}

static bool names_species(const gfold_layout *layout, size_t column) {
    static const char *const stems[] = {"species", "taxon", "taxa", "otu", "asv", "scientific", NULL};
    return is_label(layout, column) && starts_with_any(gfold_names_get(&layout->names, column), stems);
}

static size_t find_site(const gfold_layout *layout, size_t species) {
    if (layout->site != SIZE_MAX && layout->site != species && !layout->sites_are_index) {
        return layout->site;
    }
    // By its name, or else the first of text, or else the first.
    size_t site = SIZE_MAX;
    int best = 0;
    for (size_t column = 0; column < layout->width; column++) {
        const char *name = gfold_names_get(&layout->names, column);
        const int merit = (*name != '\0') + is_label(layout, column) + gfold_is_site_label(name);
        if (column != species && merit > best) {
            site = column;
            best = merit;
        }
    }
    return site;
}

static bool find_suspects(const gfold_layout *layout, suspects *found) {
    static const char *const values[] = {"count", "abund", "cover", "value", "read", "pres", "biomass", NULL};
    *found = (suspects){SIZE_MAX, SIZE_MAX, SIZE_MAX, false};
    for (size_t column = 0; !found->named && column < layout->width; column++) {
        found->named = names_species(layout, column);
        found->species =
            found->named || (is_label(layout, column) && column != layout->site) ? column : found->species;
    }
    found->site = find_site(layout, found->species);
    size_t numbers = 0;
    bool value_named = false;
    for (size_t column = 0; column < layout->width; column++) {
        if (layout->fields[column] == GFOLD_FIELD_NUMBER && column != found->site &&
            column != found->species) {
            numbers++;
            found->value = value_named ? found->value : column;
            value_named = value_named || starts_with_any(gfold_names_get(&layout->names, column), values);
        }
    }
    return found->site != SIZE_MAX && found->species != SIZE_MAX &&
           numbers <= (found->named ? MOST_NUMBERS : 1U);
}

// Sites have several species and species several sites. Unless a name says so, no pair may repeat either.
static gfold_status are_crossed(gfold_table *table, suspects found, bool *crossed) {
    gfold_status status = GFOLD_OK;
    gfold_names sites = {0};
    gfold_names species = {0};
    gfold_names pairs = {0};
    size_t rows = 0;
    for (;; rows++) {
        GFOLD_TRY(gfold_records_next(table->records, &table->record));
        if (table->record.count == 0) {
            break;
        }
        size_t site = 0;
        size_t kind = 0;
        char pair[2 * GFOLD_NUMBER_TEXT];
        GFOLD_TRY(gfold_names_include(&sites, gfold_record_cell(&table->record, found.site), &site));
        GFOLD_TRY(gfold_names_include(&species, gfold_record_cell(&table->record, found.species), &kind));
        snprintf(pair, sizeof pair, "%zx %zx", site, kind);
        GFOLD_TRY(gfold_names_include(&pairs, pair, NULL));
    }
    *crossed = pairs.count > sites.count && pairs.count > species.count &&
               (found.named || (pairs.count == rows && rows >= FEWEST_UNNAMED_ROWS));
done:
    gfold_names_clear(&sites);
    gfold_names_clear(&species);
    gfold_names_clear(&pairs);
    return status;
}

static gfold_status judge_table(gfold_table *table) {
    const gfold_names *names = &table->layout.names;
    suspects found;
    bool crossed = false;
    GFOLD_CHECK(find_suspects(&table->layout, &found) ? are_crossed(table, found, &crossed) : GFOLD_OK);
    if (!crossed) {
        return GFOLD_OK;
    }
    char list[3 * (GFOLD_TABLE_MAX_NAME + 1)];
    const bool valued = found.value != SIZE_MAX;
    snprintf(list, sizeof list, "%s,%s%s%s", gfold_names_get(names, found.site),
             gfold_names_get(names, found.species), valued ? "," : "",
             valued ? gfold_names_get(names, found.value) : "");
    const char *quote = strpbrk(list, " ()#&;*") != NULL ? "\"" : "";
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s seems to have a row for each record of a species at a site; pass --long %s%s%s, or "
                      "if its columns are species, name them in --species-columns",
                      table->path, quote, list, quote);
}

gfold_status gfold_table_refuse_long(const gfold_table_request *request) {
    if (request->options->long_columns[0] != '\0' || gfold_choice_is_given(request->chosen) ||
        gfold_choice_is_given(request->taken[0]) || gfold_choice_is_given(request->taken[1])) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    gfold_table *table = NULL;
    // Warnings about its columns would only mislead.
    gfold_table_request quiet = *request;
    quiet.observer = NULL;
    GFOLD_TRY(gfold_table_peek(&quiet, &table));
    status = table->layout.turned ? GFOLD_OK : judge_table(table);
done:
    gfold_table_close(table);
    return status;
}
