#include "io/table_layout.h"
#include "core/memory.h"
#include "io/table_cell.h"
#include <math.h>

enum {
    MOST_RECORDS = 200,
    FEWEST_RECORDS = 12, // even of a table so wide that they pass ...
    MOST_CELLS = 1 << 20,
    SURE_COUNT = 4 // 1, 2, 3, 4 is no coincidence
};

typedef struct sample {
    const char *path;
    const gfold_table_options *options;
    const gfold_frame *known;
    gfold_record records[MOST_RECORDS];
    size_t count;
    size_t first; // the first record of data
    size_t width;
    gfold_layout *layout;
} sample;

static const char *cell_text(const sample *s, size_t record, size_t column) {
    return gfold_record_cell(&s->records[record], column);
}

static gfold_status read_sample(gfold_records *records, sample *s) {
    for (size_t cells = 0; s->count < MOST_RECORDS && (cells < MOST_CELLS || s->count < FEWEST_RECORDS);
         s->count++) {
        GFOLD_CHECK(gfold_records_next(records, &s->records[s->count]));
        if (s->records[s->count].count == 0) {
            break;
        }
        cells += s->records[s->count].count;
    }
    return s->count > 0 ? GFOLD_OK
                        : GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is empty; export the table again", s->path);
}

// The commonest number of cells in the later half, where titles are not.
static size_t usual_width(const sample *s) {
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
static void vote_on_fields(sample *s, size_t first) {
    for (size_t column = 0; column < s->width; column++) {
        size_t votes[GFOLD_CELL_TEXT + 1] = {0};
        for (size_t r = first; r < s->count; r++) {
            votes[gfold_cell_parse(cell_text(s, r, column)).kind]++;
        }
        const gfold_field unless_text =
            votes[GFOLD_CELL_NUMBER] > 0 ? GFOLD_FIELD_NUMBER : GFOLD_FIELD_UNKNOWN;
        s->layout->fields[column] =
            (uint8_t)(votes[GFOLD_CELL_TEXT] > votes[GFOLD_CELL_NUMBER] ? GFOLD_FIELD_TEXT : unless_text);
    }
}

// Whether a name is one that people give the column of sites or, in a turned table, of species.
static bool is_label(const char *name) {
    static const char *const nouns[] = {"site",  "plot", "sample", "station", "species",
                                        "taxon", "otu",  "asv",    ""};
    char letters[16];
    size_t length = 0;
    for (; *name != '\0' && length + 1 < sizeof letters; name++) {
        if (strchr(" _.-#", *name) == NULL) {
            letters[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
        }
    }
    letters[length] = '\0';
    for (size_t i = 0; length > 0 && i < GFOLD_COUNT_OF(nouns); i++) {
        const size_t stem = strlen(nouns[i]);
        if (strncmp(letters, nouns[i], stem) == 0 &&
            (length == stem || strcmp(letters + stem, "id") == 0 || strcmp(letters + stem, "name") == 0)) {
            return true;
        }
    }
    return false;
}

// Whether `count` cells run 0, 1, 2, ... or 1, 2, 3, ..., along a record or down a column.
static bool counts_up(const sample *s, size_t record, size_t column, size_t count, bool down) {
    const double start = gfold_cell_parse(cell_text(s, record, column)).value;
    bool counts = start == 0 || start == 1;
    for (size_t i = 0; counts && i < count; i++) {
        const gfold_cell cell =
            gfold_cell_parse(down ? cell_text(s, record + i, column) : cell_text(s, record, column + i));
        counts = cell.value == start + (double)i && cell.mark == '\0';
    }
    return counts;
}

// ---- The header

typedef enum record_role {
    TITLE,
    NAMES,
    DATA
} record_role;

static record_role judge(const sample *s, size_t r) {
    const gfold_record *record = &s->records[r];
    // R leaves the column of row names out of its header.
    const size_t shift = record->count + 1 == s->width && record->extent == record->count;
    size_t used = 0;
    size_t filled = 0;
    size_t words = 0;   // above numbers
    size_t numbers = 0; // or NA
    for (size_t column = 0; column < s->width; column++) {
        const char *text = column >= shift ? gfold_record_cell(record, column - shift) : "";
        const gfold_cell_kind kind = gfold_cell_parse(text).kind;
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
static bool is_numeric_header(const sample *s, size_t r) {
    const char *corner = cell_text(s, r, 0);
    const size_t extent = s->records[r].extent;
    if (is_label(corner) || (extent >= SURE_COUNT && counts_up(s, r, 0, extent, false)) ||
        (extent > SURE_COUNT && counts_up(s, r, 1, extent - 1, false))) {
        return true;
    }
    const bool above_fractions = r + 1 < s->count && gfold_cell_parse(cell_text(s, r + 1, 0)).mark != '\0';
    if (above_fractions && extent > 1 && *corner == '0' && counts_up(s, r, 0, extent, false)) {
        return true;
    }
    return *corner == '\0' && r + 1 < s->count &&
           (s->layout->fields[0] == GFOLD_FIELD_TEXT || counts_up(s, r + 1, 0, s->count - r - 1, true));
}

static bool recurs_below(const sample *s, size_t record) {
    for (size_t column = 0; column < s->width; column++) {
        const char *text = cell_text(s, record, column);
        for (size_t r = record + 1; *text != '\0' && r < s->count; r++) {
            if (strcmp(text, cell_text(s, r, column)) == 0) {
                return true;
            }
        }
    }
    return false;
}

static size_t filled_cells(const sample *s, size_t r) {
    size_t filled = 0;
    for (size_t column = 0; column < s->records[r].extent; column++) {
        filled += *cell_text(s, r, column) != '\0';
    }
    return filled;
}

// Finds the header, or else the first record of data, and tells which it is. The header is the first of the
// fullest records above the data, so a row of units or a spoilt row below it is reported, not passed over.
static bool find_top(const sample *s, size_t *top) {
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

static gfold_status add_name(const sample *s, const char *name) {
    if (strlen(name) > GFOLD_TABLE_MAX_NAME) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has a column name of more than %d bytes, \"%.40s...\"; shorten it", s->path,
                          GFOLD_TABLE_MAX_NAME, name);
    }
    return gfold_names_add(&s->layout->names, name);
}

static bool is_empty_below(const sample *s, size_t column) {
    for (size_t r = s->first; r < s->count; r++) {
        if (*cell_text(s, r, column) != '\0') {
            return false;
        }
    }
    return true;
}

static gfold_status read_header(sample *s, char separator) {
    size_t top = 0;
    gfold_layout *layout = s->layout;
    layout->has_header = find_top(s, &top);
    if (s->options->header != GFOLD_HEADER_AUTO) {
        layout->has_header = s->options->header == GFOLD_HEADER_YES;
    }
    s->first = layout->skipped = top + layout->has_header;
    if (s->first == s->count) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has a header but no rows; export the table again, or pass --header no",
                          s->path);
    }
    const gfold_record *header = &s->records[top];
    const size_t shift =
        layout->has_header && header->count + 1 == s->width && !is_empty_below(s, s->width - 1);
    if (shift && s->width == 2 && separator == ',' && s->options->separator == GFOLD_SEPARATOR_AUTO &&
        layout->fields[0] == GFOLD_FIELD_NUMBER && !counts_up(s, s->first, 0, s->count - s->first, true)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has one name above two numbers; pass --separator semicolon if the comma is a "
                          "decimal mark, or --separator comma if it follows the site",
                          s->path);
    }
    if (layout->has_header && header->extent > s->width) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s, line %zu, names %zu columns, but the rows have %zu; give every row one cell for each name",
            s->path, header->line, header->extent, s->width);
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

static void settle_fields(sample *s) {
    vote_on_fields(s, s->first);
    for (size_t column = 0; column < s->width; column++) {
        const char *name = gfold_names_get(&s->layout->names, column);
        const size_t known = gfold_frame_find(s->known, name);
        uint8_t *field = &s->layout->fields[column];
        if (known != SIZE_MAX) {
            *field = s->known->variables[known].levels != NULL ? GFOLD_FIELD_TEXT : GFOLD_FIELD_NUMBER;
        } else if (is_listed(s->options->text_columns, name)) {
            *field = GFOLD_FIELD_TEXT;
        } else if (*name == '\0' && is_empty_below(s, column)) {
            *field = GFOLD_FIELD_BLANK;
        }
    }
}

static bool could_name_sites(const sample *s, size_t column) {
    if (gfold_frame_find(s->known, gfold_names_get(&s->layout->names, column)) != SIZE_MAX) {
        return false;
    }
    for (size_t r = s->first; r < s->count; r++) {
        for (size_t other = s->first; other < r; other++) {
            if (strcmp(cell_text(s, r, column), cell_text(s, other, column)) == 0) {
                return false;
            }
        }
    }
    return true;
}

// A column that says by its name that it holds the sites. Only the first may repeat them.
static size_t labelled_column(const sample *s, size_t first) {
    for (size_t column = first; column < s->width; column++) {
        const char *name = gfold_names_get(&s->layout->names, column);
        if (is_label(name) &&
            (column == first ? gfold_frame_find(s->known, name) == SIZE_MAX : could_name_sites(s, column))) {
            return column;
        }
    }
    return SIZE_MAX;
}

static size_t guess_site_column(const sample *s, size_t first, bool unnamed, const gfold_observer *observer) {
    const uint8_t *fields = s->layout->fields;
    const size_t rows = s->count - s->first;
    const bool counted = counts_up(s, s->first, first, rows, true);
    const size_t labelled = labelled_column(s, first);
    if (unnamed && fields[first] == GFOLD_FIELD_TEXT) {
        return first;
    }
    if (labelled != SIZE_MAX) {
        return labelled;
    }
    if (unnamed) {
        const bool named_next = first + 2 < s->width && rows >= SURE_COUNT &&
                                fields[first + 1] == GFOLD_FIELD_TEXT && could_name_sites(s, first + 1);
        return first + named_next;
    }
    if (first + 1 == s->width || !could_name_sites(s, first)) {
        return SIZE_MAX;
    }
    if (counted && rows >= SURE_COUNT) {
        gfold_log(observer, GFOLD_LOG_WARNING,
                  "the first column of %s counts the rows, so it is taken to name them; "
                  "--site-column settles it",
                  s->path);
        return first;
    }
    return fields[first] == GFOLD_FIELD_TEXT ? first : SIZE_MAX;
}

static void find_site_column(sample *s, const gfold_observer *observer) {
    gfold_layout *layout = s->layout;
    size_t first = 0;
    while (first < s->width && layout->fields[first] == GFOLD_FIELD_BLANK) {
        first++;
    }
    if (first == s->width || strcmp(s->options->site_column, "none") == 0) {
        return;
    }
    const char *name = gfold_names_get(&layout->names, first);
    const bool unnamed =
        layout->has_header && (*name == '\0' || strcmp(name, "Unnamed: 0") == 0 || strcmp(name, "...1") == 0);
    size_t site = *s->options->site_column != '\0' ? gfold_names_find(&layout->names, s->options->site_column)
                                                   : SIZE_MAX;
    layout->has_site_option = site != SIZE_MAX;
    if (site == SIZE_MAX) {
        site = guess_site_column(s, first, unnamed, observer);
    }
    if (unnamed) {
        layout->fields[first] = GFOLD_FIELD_IGNORED;
    }
    if (site != SIZE_MAX) {
        layout->fields[site] = GFOLD_FIELD_SITE;
        layout->sites_are_index = unnamed && site == first;
    }
}

// A lone sign, such as x or +, is more likely a response that needs recoding, and is left to be refused.
static void ignore_remarks(sample *s, const gfold_observer *observer) {
    uint8_t *fields = s->layout->fields;
    const bool has_numbers = memchr(fields, GFOLD_FIELD_NUMBER, s->width) != NULL;
    for (size_t column = 0; has_numbers && column < s->width; column++) {
        for (size_t r = s->first; fields[column] == GFOLD_FIELD_TEXT && r < s->count; r++) {
            const char *text = cell_text(s, r, column);
            if (strlen(text) > 2 && gfold_cell_parse(text).kind == GFOLD_CELL_TEXT) {
                fields[column] = GFOLD_FIELD_IGNORED;
                gfold_log(observer, GFOLD_LOG_WARNING,
                          "%s, column \"%s\", holds text such as \"%s\", so it is left out", s->path,
                          gfold_names_get(&s->layout->names, column), text);
            }
        }
    }
}

gfold_status gfold_layout_find(gfold_records *records, const gfold_table_request *request,
                               gfold_layout *layout) {
    gfold_status status = GFOLD_OK;
    sample s = {
        .path = request->path, .options = request->options, .known = request->known, .layout = layout};
    GFOLD_TRY(read_sample(records, &s));
    s.width = layout->width = usual_width(&s);
    GFOLD_TRY(GFOLD_NEW(layout->fields, s.width));
    vote_on_fields(&s, s.count / 2);
    GFOLD_TRY(read_header(&s, gfold_records_separator(records)));
    settle_fields(&s);
    find_site_column(&s, request->observer);
    if (request->of_species) {
        ignore_remarks(&s, request->observer);
    }
done:
    for (size_t r = 0; r < MOST_RECORDS; r++) {
        gfold_record_clear(&s.records[r]);
    }
    return status;
}

void gfold_layout_clear(gfold_layout *layout) {
    free(layout->fields);
    gfold_names_clear(&layout->names);
    *layout = (gfold_layout){0};
}
