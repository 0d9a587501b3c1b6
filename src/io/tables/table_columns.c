// Which of a table's columns are its variables.
#include "core/memory.h"
#include "io/tables/table_sample.h"
#include <stdio.h>
#include <strings.h>

static const char *name_of(const gfold_sample *s, size_t column) {
    return gfold_names_get(&s->layout->names, column);
}

// ---- Chosen by name

// * stands for any text.
static bool matches(const char *pattern, const char *name) {
    const char *star = NULL;
    const char *resume = NULL;
    while (*name != '\0') {
        if (*pattern == '*') {
            star = pattern++;
            resume = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (star != NULL) {
            pattern = star + 1;
            name = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static gfold_status refuse_name(const gfold_sample *s, const char *option, const char *name) {
    if (!s->layout->has_header) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s has no header, so %s cannot name its columns; add one, or pass --header yes",
                          s->request->path, option);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                      "%s has no column \"%.100s\" among its %zu, from \"%.60s\" to \"%.60s\"; check %s",
                      s->request->path, name, s->width, name_of(s, 0), name_of(s, s->width - 1), option);
}

static gfold_status mark_range(const gfold_sample *s, const char *option, const char *item, bool *marks) {
    const char *last_name = strchr(item, ':') + 1;
    char first_name[GFOLD_TABLE_MAX_NAME + 1];
    snprintf(first_name, sizeof first_name, "%.*s", (int)(last_name - item - 1), item);
    const size_t first = gfold_sample_find_column(s, first_name);
    const size_t last = gfold_sample_find_column(s, last_name);
    if (first == SIZE_MAX || last == SIZE_MAX) {
        return refuse_name(s, option, first == SIZE_MAX ? first_name : last_name);
    }
    for (size_t column = GFOLD_MIN(first, last); column <= GFOLD_MAX(first, last); column++) {
        marks[column] = true;
    }
    return GFOLD_OK;
}

// A column's own name wins over what its signs could mean.
static gfold_status mark_item(const gfold_sample *s, const char *option, const char *item, bool *marks) {
    const size_t named = gfold_sample_find_column(s, item);
    if (named != SIZE_MAX) {
        marks[named] = true;
        return GFOLD_OK;
    }
    if (strchr(item, ':') != NULL && strchr(item, '*') == NULL) {
        return mark_range(s, option, item, marks);
    }
    bool found = false;
    for (size_t column = 0; column < s->width; column++) {
        if (matches(item, name_of(s, column))) {
            marks[column] = found = true;
        }
    }
    return found ? GFOLD_OK : refuse_name(s, option, item);
}

// Leaves out the columns of a choice or, to `keep` them, the others.
static gfold_status apply_choice(gfold_sample *s, gfold_choice choice, bool keep) {
    if (!gfold_choice_is_given(choice)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    gfold_names items = {0};
    bool *marks = NULL;
    GFOLD_TRY(gfold_names_split(choice.list, &items));
    GFOLD_TRY(GFOLD_NEW(marks, s->width));
    for (size_t i = 0; i < items.count; i++) {
        GFOLD_TRY(mark_item(s, choice.option, gfold_names_get(&items, i), marks));
    }
    for (size_t column = 0; column < s->width; column++) {
        if (marks[column] != keep && column != s->layout->site) {
            s->layout->fields[column] = GFOLD_FIELD_IGNORED;
        }
    }
done:
    free(marks);
    gfold_names_clear(&items);
    return status;
}

// ---- A row for each record

// Another table is long too if it has the sites and species, as when it is the same file.
static gfold_status mark_long_columns(gfold_sample *s) {
    gfold_status status = GFOLD_OK;
    gfold_layout *layout = s->layout;
    gfold_names items = {0};
    size_t columns[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    GFOLD_TRY(gfold_names_split(s->request->options->long_columns, &items));
    for (size_t i = 0; i < GFOLD_MIN(items.count, GFOLD_COUNT_OF(columns)); i++) {
        columns[i] = gfold_sample_find_column(s, gfold_names_get(&items, i));
        if (columns[i] == SIZE_MAX && s->request->of_species) {
            GFOLD_TRY(refuse_name(s, "--long", gfold_names_get(&items, i)));
        }
    }
    if (columns[1] != SIZE_MAX &&
        (columns[0] == columns[1] || columns[0] == columns[2] || columns[1] == columns[2])) {
        GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--long names a column of %s twice; name different ones",
                             s->request->path));
    }
    layout->is_long = columns[0] != SIZE_MAX && columns[1] != SIZE_MAX;
    if (!layout->is_long) {
        goto done;
    }
    for (size_t column = 0; column < s->width; column++) {
        if (s->request->of_species || column == layout->site || column == columns[1] ||
            column == columns[2]) {
            layout->fields[column] = GFOLD_FIELD_IGNORED;
        }
    }
    layout->site = columns[0];
    layout->sites_are_index = false;
    layout->fields[columns[0]] = GFOLD_FIELD_SITE;
    layout->has_values = columns[2] != SIZE_MAX;
    if (s->request->of_species) {
        layout->fields[columns[1]] = GFOLD_FIELD_TEXT;
    }
    if (s->request->of_species && layout->has_values) {
        layout->fields[columns[2]] = GFOLD_FIELD_NUMBER;
    }
done:
    gfold_names_clear(&items);
    return status;
}

// ---- A column for each species, or for each site

// QIIME's tables have a row for each species, and may end with its taxonomy.
static void find_direction(gfold_sample *s) {
    const char *last = name_of(s, s->width - 1);
    const bool has_taxonomy =
        s->width > 2 && (strcasecmp(last, "taxonomy") == 0 || strcmp(last, "Consensus Lineage") == 0 ||
                         strcmp(last, "ConsensusLineage") == 0);
    const bool from_qiime = s->from_biom || (has_taxonomy && strcasecmp(name_of(s, 0), "#OTU ID") == 0);
    s->layout->turned = s->request->options->species_in_rows || from_qiime;
    if (from_qiime && has_taxonomy && s->layout->site != s->width - 1) {
        s->layout->fields[s->width - 1] = GFOLD_FIELD_IGNORED;
    }
}

// A lone sign, such as x or +, is more likely a response that needs recoding, and is left to be refused.
static const char *first_remark(const gfold_sample *s, size_t column) {
    for (size_t r = s->first; r < s->count; r++) {
        const char *text = gfold_sample_cell(s, r, column);
        if (strlen(text) > 2 && gfold_missing_parse(&s->layout->missing, text).kind == GFOLD_CELL_TEXT) {
            return text;
        }
    }
    return NULL;
}

static void keep_only_species(gfold_sample *s) {
    uint8_t *fields = s->layout->fields;
    const bool has_numbers = memchr(fields, GFOLD_FIELD_NUMBER, s->width) != NULL;
    const bool has_sites = s->layout->site != SIZE_MAX;
    for (size_t column = 0; has_numbers && column < s->width; column++) {
        const char *remark = fields[column] == GFOLD_FIELD_TEXT ? first_remark(s, column) : NULL;
        const bool is_total = gfold_names_a_total(name_of(s, column));
        if (remark != NULL) {
            fields[column] = GFOLD_FIELD_IGNORED;
            gfold_warn(s->request->observer, "column-left-out",
                       "%s, column \"%s\", holds text such as \"%s\", so it is left out", s->request->path,
                       name_of(s, column), remark);
        } else if (gfold_field_is_variable(fields[column]) &&
                   (is_total || (has_sites && gfold_is_site_label(name_of(s, column))))) {
            fields[column] = GFOLD_FIELD_IGNORED;
            gfold_warn(s->request->observer, "column-left-out",
                       "%s, column \"%s\", is named like a %s, so it is left out; rename it if it holds "
                       "responses",
                       s->request->path, name_of(s, column), is_total ? "total" : "label");
        }
    }
}

gfold_status gfold_sample_choose_columns(gfold_sample *s) {
    const gfold_table_request *request = s->request;
    GFOLD_CHECK(mark_long_columns(s));
    GFOLD_CHECK(apply_choice(s, request->chosen, true));
    for (size_t i = 0; !gfold_choice_is_given(request->chosen) && i < GFOLD_COUNT_OF(request->taken); i++) {
        GFOLD_CHECK(apply_choice(s, request->taken[i], false));
    }
    if (!request->of_species || s->layout->is_long) {
        return GFOLD_OK;
    }
    find_direction(s);
    keep_only_species(s);
    if (s->layout->turned && gfold_choice_is_given(request->chosen)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s has a row for each species, so --species-columns cannot choose them; remove "
                          "rows, or use --min-sites",
                          request->path);
    }
    return GFOLD_OK;
}
