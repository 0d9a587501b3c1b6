#include "io/tables/table_layout.h"
#include "core/memory.h"
#include "io/tables/table_cell.h"
#include "io/tables/table_sample.h"
#include <math.h>

enum {
    FEWEST_RECORDS = 12, // even of a table so wide that they pass ...
    MOST_CELLS = 1 << 20
};

static gfold_status read_sample(gfold_records *records, gfold_sample *s) {
    for (size_t cells = 0;
         s->count < GFOLD_SAMPLE_RECORDS && (cells < MOST_CELLS || s->count < FEWEST_RECORDS); s->count++) {
        GFOLD_CHECK(gfold_records_next(records, &s->records[s->count]));
        if (s->records[s->count].count == 0) {
            break;
        }
        cells += s->records[s->count].count;
    }
    return s->count > 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is empty; export the table again", s->request->path);
}

// The commonest number of cells in the later half, where titles are not.
static size_t usual_width(const gfold_sample *s) {
    size_t width = 0;
    size_t most = 0;
    for (size_t r = s->count / 2; r < s->count; r++) {
        size_t votes = 0;
        for (size_t other = s->count / 2; other < s->count; other++) {
            votes += s->records[other].count == s->records[r].count;
        }
        if (votes > most || (votes == most && s->records[r].count > width)) {
            most = votes;
            width = s->records[r].count;
        }
    }
    return width;
}

// Each column is what most of its values are, from record `first` on.
static void vote_on_fields(gfold_sample *s, size_t first) {
    for (size_t column = 0; column < s->width; column++) {
        size_t votes[GFOLD_CELL_TEXT + 1] = {0};
        for (size_t r = first; r < s->count; r++) {
            votes[gfold_missing_parse(&s->layout->missing, gfold_sample_cell(s, r, column)).kind]++;
        }
        const gfold_field unless_text =
            votes[GFOLD_CELL_NUMBER] > 0 ? GFOLD_FIELD_NUMBER : GFOLD_FIELD_UNKNOWN;
        s->layout->fields[column] =
            (uint8_t)(votes[GFOLD_CELL_TEXT] > votes[GFOLD_CELL_NUMBER] ? GFOLD_FIELD_TEXT : unless_text);
    }
}

// ---- The header

typedef enum record_role {
    TITLE,
    NAMES,
    DATA
} record_role;

static record_role judge(const gfold_sample *s, size_t r) {
    const gfold_record *record = &s->records[r];
    // R leaves the column of row names out of its header.
    const size_t shift = record->count + 1 == s->width && record->extent == record->count;
    size_t used = 0;
    size_t filled = 0;
    size_t words = 0;   // above numbers
    size_t numbers = 0; // or NA
    for (size_t column = 0; column < s->width; column++) {
        const char *text = column >= shift ? gfold_record_cell(record, column - shift) : "";
        const gfold_cell_kind kind = gfold_missing_parse(&s->layout->missing, text).kind;
        const bool numeric = s->layout->fields[column] == GFOLD_FIELD_NUMBER;
        used += s->layout->fields[column] != GFOLD_FIELD_UNKNOWN;
        filled += *text != '\0';
        words += kind == GFOLD_CELL_TEXT && numeric;
        numbers += kind != GFOLD_CELL_TEXT && *text != '\0' && numeric;
    }
    if (record->count == s->width && words == 0 && numbers > 0) {
        return DATA;
    }
    const bool fits = record->count + 1 >= s->width && record->extent <= s->width;
    return fits && filled + 1 >= used ? NAMES : TITLE;
}

// A header of numbers looks like data, but for its corner or its counting.
static bool is_numeric_header(const gfold_sample *s, size_t r) {
    const char *corner = gfold_sample_cell(s, r, 0);
    const size_t extent = s->records[r].extent;
    if (gfold_is_site_label(corner) ||
        (extent >= GFOLD_SURE_COUNT && gfold_sample_counts_up(s, r, 0, extent, false)) ||
        (extent > GFOLD_SURE_COUNT && gfold_sample_counts_up(s, r, 1, extent - 1, false))) {
        return true;
    }
    const bool above_fractions =
        r + 1 < s->count && gfold_cell_parse(gfold_sample_cell(s, r + 1, 0)).mark != '\0';
    if (above_fractions && extent > 1 && *corner == '0' && gfold_sample_counts_up(s, r, 0, extent, false)) {
        return true;
    }
    return *corner == '\0' && r + 1 < s->count &&
           (s->layout->fields[0] == GFOLD_FIELD_TEXT ||
            gfold_sample_counts_up(s, r + 1, 0, s->count - r - 1, true));
}

static bool recurs_below(const gfold_sample *s, size_t record) {
    for (size_t column = 0; column < s->width; column++) {
        const char *text = gfold_sample_cell(s, record, column);
        for (size_t r = record + 1; *text != '\0' && r < s->count; r++) {
            if (strcmp(text, gfold_sample_cell(s, r, column)) == 0) {
                return true;
            }
        }
    }
    return false;
}

static size_t filled_cells(const gfold_sample *s, size_t r) {
    size_t filled = 0;
    for (size_t column = 0; column < s->records[r].extent; column++) {
        filled += *gfold_sample_cell(s, r, column) != '\0';
    }
    return filled;
}

// Finds the header, or else the first record of data, and tells which it is. The header is the first of the
// fullest records above the data, so a row of units or a spoilt row below it is reported, not passed over.
static bool find_top(const gfold_sample *s, size_t *top) {
    size_t data = 0;
    size_t most = 0;
    *top = SIZE_MAX;
    for (; data < s->count; data++) {
        const record_role role = judge(s, data);
        if (role == DATA) {
            break;
        }
        const size_t filled = filled_cells(s, data);
        if (role == NAMES && (filled > most || (filled == most && most == 1 && s->width > 1))) {
            *top = data;
            most = filled;
        }
    }
    if (data == s->count) {
        *top = *top == SIZE_MAX ? 0 : *top;
        return !recurs_below(s, *top);
    }
    if (*top != SIZE_MAX) {
        return true;
    }
    *top = data;
    return is_numeric_header(s, data);
}

static gfold_status add_name(const gfold_sample *s, const char *name) {
    if (strlen(name) > GFOLD_TABLE_MAX_NAME) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has a column name of more than %d bytes, \"%.40s...\"; shorten it",
                          s->request->path, GFOLD_TABLE_MAX_NAME, name);
    }
    return gfold_names_add(&s->layout->names, name);
}

static bool is_empty_below(const gfold_sample *s, size_t column) {
    for (size_t r = s->first; r < s->count; r++) {
        if (*gfold_sample_cell(s, r, column) != '\0') {
            return false;
        }
    }
    return true;
}

static gfold_status read_header(gfold_sample *s, char separator) {
    size_t top = 0;
    gfold_layout *layout = s->layout;
    layout->has_header = find_top(s, &top);
    if (s->request->options->header != GFOLD_HEADER_AUTO) {
        layout->has_header = s->request->options->header == GFOLD_HEADER_YES;
    }
    s->first = layout->skipped = top + layout->has_header;
    if (s->first == s->count) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has a header but no rows; export the table again, or pass --header no",
                          s->request->path);
    }
    const gfold_record *header = &s->records[top];
    const size_t shift =
        layout->has_header && header->count + 1 == s->width && !is_empty_below(s, s->width - 1);
    if (shift && s->width == 2 && separator == ',' &&
        s->request->options->separator == GFOLD_SEPARATOR_AUTO && layout->fields[0] == GFOLD_FIELD_NUMBER &&
        !gfold_sample_counts_up(s, s->first, 0, s->count - s->first, true)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has one name above two numbers; pass --separator semicolon if the comma is a "
                          "decimal mark, or --separator comma if it follows the site",
                          s->request->path);
    }
    if (layout->has_header && header->extent > s->width) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s, line %zu, names %zu columns, but the rows have %zu; give every row one cell for each name",
            s->request->path, header->line, header->extent, s->width);
    }
    for (size_t column = 0; column < s->width; column++) {
        GFOLD_CHECK(add_name(
            s, layout->has_header && column >= shift ? gfold_record_cell(header, column - shift) : ""));
    }
    return GFOLD_OK;
}

// ---- The columns

static bool is_listed(const char *list, const char *name) {
    const size_t length = strlen(name);
    while (length > 0 && *(list += strspn(list, ", ")) != '\0') {
        if (strncmp(list, name, length) == 0 && (list[length] == ',' || list[length] == '\0')) {
            return true;
        }
        list += strcspn(list, ",");
    }
    return false;
}

gfold_field gfold_stated_field(const gfold_table_request *request, const char *name, gfold_field otherwise) {
    const size_t known = gfold_frame_find(request->known, name);
    if (known != SIZE_MAX) {
        return request->known->variables[known].levels != NULL ? GFOLD_FIELD_TEXT : GFOLD_FIELD_NUMBER;
    }
    return !request->of_species && is_listed(request->options->text_columns, name) ? GFOLD_FIELD_TEXT
                                                                                   : otherwise;
}

static void settle_fields(gfold_sample *s) {
    vote_on_fields(s, s->first);
    for (size_t column = 0; column < s->width; column++) {
        const char *name = gfold_names_get(&s->layout->names, column);
        uint8_t *field = &s->layout->fields[column];
        const bool blank = *name == '\0' && is_empty_below(s, column);
        *field =
            (uint8_t)(blank ? GFOLD_FIELD_BLANK : gfold_stated_field(s->request, name, (gfold_field)*field));
    }
}

static gfold_status guess_columns(gfold_sample *s, char separator) {
    vote_on_fields(s, s->count / 2);
    GFOLD_CHECK(read_header(s, separator));
    settle_fields(s);
    return GFOLD_OK;
}

static bool starts_with_numbers(const gfold_sample *s) {
    size_t r = 0;
    while (r < s->count && gfold_cell_parse(gfold_sample_cell(s, r, 0)).kind == GFOLD_CELL_NUMBER) {
        r++;
    }
    return r == s->count;
}

// Arrays state their names and types. Numbers may still be declared a factor, and labels that only number the
// rows, as R's do even after filtering, yield to a column of sites as they do in a file.
static gfold_status take_columns(gfold_sample *s) {
    s->layout->has_header = s->arrays->has_names;
    for (size_t i = 0; i < s->width; i++) {
        const gfold_array_column *column = &s->arrays->columns[i];
        GFOLD_CHECK(add_name(s, column->name));
        s->layout->fields[i] =
            (uint8_t)(column->is_text ? GFOLD_FIELD_TEXT
                                      : gfold_stated_field(s->request, column->name, GFOLD_FIELD_NUMBER));
    }
    if (s->arrays->has_row_labels && starts_with_numbers(s)) {
        s->layout->fields[0] = GFOLD_FIELD_NUMBER;
    }
    return GFOLD_OK;
}

gfold_status gfold_layout_find(gfold_records *records, const gfold_table_request *request,
                               gfold_layout *layout) {
    gfold_status status = GFOLD_OK;
    gfold_sample s = {.request = request,
                      .layout = layout,
                      .from_biom = gfold_records_from_biom(records),
                      .arrays = gfold_records_arrays(records)};
    GFOLD_TRY(gfold_missing_declare(request->options->na, &layout->missing));
    GFOLD_TRY(read_sample(records, &s));
    s.width = layout->width = usual_width(&s);
    GFOLD_TRY(GFOLD_NEW(layout->fields, s.width));
    GFOLD_TRY(s.arrays != NULL ? take_columns(&s) : guess_columns(&s, gfold_records_separator(records)));
    gfold_sample_find_sites(&s);
    status = gfold_sample_choose_columns(&s);
done:
    for (size_t r = 0; r < GFOLD_SAMPLE_RECORDS; r++) {
        gfold_record_clear(&s.records[r]);
    }
    return status;
}

void gfold_layout_clear(gfold_layout *layout) {
    free(layout->fields);
    gfold_missing_clear(&layout->missing);
    gfold_names_clear(&layout->names);
    *layout = (gfold_layout){0};
}
