#include "io/survey/identifier.h"
#include "core/hash.h"
#include "core/memory.h"
#include <math.h>
#include <stdio.h>

enum {
    MOST_TABLES = 4,
    MOST_CANDIDATES = 16, // each costs a reading of both tables
    SURE_ROWS = 10        // so many whole numbers seldom all differ by chance
};

typedef struct side {
    gfold_table_request request;
    gfold_table *table;
    gfold_names simple; // its columns' names
} side;

typedef struct column_values {
    gfold_names distinct;
    size_t rows;
    uint64_t in_order, in_any_order; // hashes
    bool has_fractions;
} column_values;

typedef enum merit {
    NO_IDENTIFIER,
    REPEATING,
    UNIQUE
} merit;

typedef struct candidate {
    size_t columns[2];
    merit merit;
    bool same_order;
} candidate;

static gfold_status open_side(const gfold_table_request *request, side *s) {
    s->request = *request;
    s->request.observer = NULL;
    gfold_table *table = NULL;
    const gfold_status status = gfold_table_peek(&s->request, &table);
    s->table = table;
    GFOLD_CHECK(status);
    for (size_t column = 0; column < s->table->layout.width; column++) {
        char name[GFOLD_TABLE_MAX_NAME + 1];
        gfold_name_simplify(gfold_names_get(&s->table->layout.names, column), name, sizeof name);
        GFOLD_CHECK(gfold_names_add(&s->simple, name));
    }
    return GFOLD_OK;
}

static gfold_status read_column(gfold_table *table, size_t column, column_values *values) {
    GFOLD_CHECK(gfold_table_rewind(table));
    for (;; values->rows++) {
        GFOLD_CHECK(gfold_records_next(table->records, &table->record));
        if (table->record.count == 0) {
            return GFOLD_OK;
        }
        const char *text = gfold_record_cell(&table->record, column);
        const gfold_cell cell = gfold_cell_parse(text);
        values->has_fractions = values->has_fractions || cell.value > floor(cell.value);
        values->in_order = gfold_hash_text(values->in_order, text);
        values->in_any_order += gfold_hash_text(0, text);
        GFOLD_CHECK(gfold_names_include(&values->distinct, text, NULL));
    }
}

static bool nearly_unique(const column_values *values) {
    return values->distinct.count > 2 && values->distinct.count >= values->rows - values->rows / SURE_ROWS;
}

// A column that should join the tables but cannot, being misspelt or repeated, counts too: the join then says
// why.
static merit judge(const column_values *a, const column_values *b) {
    size_t common = 0;
    for (size_t i = 0; i < a->distinct.count; i++) {
        common += gfold_names_find(&b->distinct, gfold_names_get(&a->distinct, i)) != SIZE_MAX;
    }
    const size_t fewest = GFOLD_MIN(a->distinct.count, b->distinct.count);
    const bool overlap = common > 2 && 2 * common >= fewest;
    const bool unique = a->distinct.count == a->rows && b->distinct.count == b->rows;
    if (unique && overlap) {
        return UNIQUE;
    }
    const bool shuffled = a->in_any_order == b->in_any_order && a->in_order != b->in_order;
    const bool misspelt = unique && fewest >= SURE_ROWS && !a->has_fractions && !b->has_fractions;
    return misspelt || (overlap && (shuffled || nearly_unique(b))) ? REPEATING : NO_IDENTIFIER;
}

static bool is_own_site(const side *a, const side *b, const size_t columns[2]) {
    return columns[0] == a->table->layout.site && columns[1] == b->table->layout.site;
}

static bool is_one_of_two_coordinates(const side *s, size_t column) {
    const gfold_layout *layout = &s->table->layout;
    size_t variables = 0;
    for (size_t i = 0; i < layout->width; i++) {
        variables += gfold_field_is_variable(layout->fields[i]);
    }
    return s->request.of_coordinates && variables == 2 && gfold_field_is_variable(layout->fields[column]);
}

static gfold_status compare(const side *a, const side *b, candidate *c) {
    gfold_status status = GFOLD_OK;
    column_values values[2] = {0};
    GFOLD_TRY(read_column(a->table, c->columns[0], &values[0]));
    GFOLD_TRY(read_column(b->table, c->columns[1], &values[1]));
    c->merit = judge(&values[0], &values[1]);
    c->same_order = values[0].in_order == values[1].in_order;
    const bool leads = c->columns[0] == 0 && c->columns[1] == 0;
    if (is_own_site(a, b, c->columns)) {
        // It joins them already, and yields only to a column that tells more rows apart.
        c->merit = values[1].distinct.count == values[1].rows ? UNIQUE : REPEATING;
    } else if (!a->request.of_species && (values[0].has_fractions || (c->same_order && !leads) ||
                                          is_one_of_two_coordinates(b, c->columns[1]))) {
        c->merit = NO_IDENTIFIER; // two tables of covariates may well share a measurement
    }
done:
    gfold_names_clear(&values[0].distinct);
    gfold_names_clear(&values[1].distinct);
    return status;
}

// Not if the model or the options make it a variable.
static bool may_identify(const side *s, size_t column) {
    const gfold_layout *layout = &s->table->layout;
    const char *name = gfold_names_get(&layout->names, column);
    return *name != '\0' && !gfold_name_is_numbered(name) &&
           !(layout->sites_are_index && column == layout->site) &&
           gfold_frame_find(s->request.known, name) == SIZE_MAX &&
           !(gfold_choice_is_given(s->request.chosen) && gfold_field_is_variable(layout->fields[column]));
}

// The column that both have for their sites comes first.
static size_t list_candidates(const side *a, const side *b, candidate *candidates) {
    size_t count = 0;
    for (size_t column = 0; column < b->simple.count && count < MOST_CANDIDATES; column++) {
        const size_t other = gfold_names_find(&a->simple, gfold_names_get(&b->simple, column));
        if (other != SIZE_MAX && may_identify(a, other) && may_identify(b, column)) {
            const candidate found = {.columns = {other, column}};
            const size_t place = is_own_site(a, b, found.columns) ? 0 : count;
            memmove(&candidates[place + 1], &candidates[place], (count++ - place) * sizeof found);
            candidates[place] = found;
        }
    }
    return count;
}

// A turned species table has its sites in its header, so the other's column is known by its values.
static gfold_status match_header(const side *turned, const side *b, candidate *best) {
    const gfold_layout *layout = &b->table->layout;
    if (layout->site != SIZE_MAX && !layout->sites_are_index) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    const column_values header = {
        .distinct = turned->table->layout.names, .rows = turned->table->layout.width, .has_fractions = true};
    column_values values = {0};
    gfold_record first = {0};
    GFOLD_TRY(gfold_table_rewind(b->table));
    GFOLD_TRY(gfold_records_next(b->table->records, &first));
    for (size_t column = 0; column < layout->width && best->merit != UNIQUE; column++) {
        // Reading a column is slow, so a later one must start with a site.
        const bool likely =
            column < 2 || gfold_names_find(&header.distinct, gfold_record_cell(&first, column)) != SIZE_MAX;
        if (likely && may_identify(b, column)) {
            gfold_names_clear(&values.distinct);
            values = (column_values){0};
            GFOLD_TRY(read_column(b->table, column, &values));
            // Small numbers, such as ranks, can be among a header's by chance.
            const bool fits = judge(&header, &values) == UNIQUE && (column < 2 || values.rows >= SURE_ROWS);
            *best = (candidate){.merit = fits ? UNIQUE : NO_IDENTIFIER, .columns = {0, column}};
        }
    }
done:
    gfold_names_clear(&values.distinct);
    gfold_record_clear(&first);
    return status;
}

static gfold_status find_shared(const side *a, const side *b, candidate *best) {
    if (a->table->layout.turned) {
        return match_header(a, b, best);
    }
    candidate candidates[MOST_CANDIDATES];
    const size_t count = list_candidates(a, b, candidates);
    if (count == 1 && is_own_site(a, b, candidates[0].columns)) {
        *best = candidates[0];
        best->merit = UNIQUE;
        return GFOLD_OK;
    }
    for (size_t i = 0; i < count && best->merit != UNIQUE; i++) {
        GFOLD_CHECK(compare(a, b, &candidates[i]));
        *best = candidates[i].merit > best->merit ? candidates[i] : *best;
    }
    return GFOLD_OK;
}

// The first pair of tables that shares a column settles `name`.
static gfold_status consider_pair(const side *a, const side *b, char name[GFOLD_TABLE_MAX_NAME + 1]) {
    char simple[GFOLD_TABLE_MAX_NAME + 1];
    gfold_name_simplify(name, simple, sizeof simple);
    const size_t in_a = *name != '\0' ? gfold_names_find(&a->simple, simple) : SIZE_MAX;
    const size_t in_b = *name != '\0' ? gfold_names_find(&b->simple, simple) : SIZE_MAX;
    candidate best = {0};
    if (strcmp(a->table->path, b->table->path) == 0 ||
        (in_b != SIZE_MAX && (in_a != SIZE_MAX || a->table->layout.turned))) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(find_shared(a, b, &best));
    if (best.merit == NO_IDENTIFIER) {
        return GFOLD_OK;
    }
    if (*name == '\0') {
        snprintf(name, GFOLD_TABLE_MAX_NAME + 1, "%s",
                 gfold_names_get(&b->table->layout.names, best.columns[1]));
        return GFOLD_OK;
    }
    const bool named = a->table->layout.site != SIZE_MAX && b->table->layout.site != SIZE_MAX &&
                       !b->table->layout.sites_are_index;
    const bool keep_their_sites = (in_a == SIZE_MAX || in_a == a->table->layout.site) &&
                                  (in_b == SIZE_MAX || in_b == b->table->layout.site);
    if (best.same_order || (named && keep_their_sites)) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s and %s share the identifiers \"%s\", but other tables are joined by \"%s\"; give "
                      "every table the same one, and name it in --site-column",
                      a->table->path, b->table->path,
                      gfold_names_get(&b->table->layout.names, best.columns[1]), name);
}

gfold_status gfold_find_identifier(const gfold_table_request *const *requests, size_t count,
                                   char name[GFOLD_TABLE_MAX_NAME + 1]) {
    GFOLD_REQUIRE(count <= MOST_TABLES);
    gfold_status status = GFOLD_OK;
    side sides[MOST_TABLES] = {0};
    *name = '\0';
    for (size_t i = 0; count > 1 && i < count; i++) {
        GFOLD_TRY(open_side(requests[i], &sides[i]));
    }
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++) {
            GFOLD_TRY(consider_pair(&sides[a], &sides[b], name));
        }
    }
done:
    for (size_t i = 0; i < count; i++) {
        gfold_table_close(sides[i].table);
        gfold_names_clear(&sides[i].simple);
    }
    return status;
}
