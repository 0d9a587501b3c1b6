#include "core/memory.h"
#include "io/tables/table_cell.h"
#include "io/tables/table_sample.h"
#include <strings.h>

// Not "sum" or "mean", which are also codes of sites and species.
bool gfold_names_a_total(const char *name) {
    static const char *const names[] = {"total", "total:", "totals", "subtotal", "grand total"};
    for (size_t i = 0; i < GFOLD_COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool gfold_is_site_label(const char *name) {
    static const char *const nouns[] = {"site",  "plot", "sample", "station", "species",
                                        "taxon", "otu",  "asv",    ""};
    char letters[16];
    gfold_name_simplify(name, letters, sizeof letters);
    const size_t length = strlen(letters);
    for (size_t i = 0; length > 0 && i < GFOLD_COUNT_OF(nouns); i++) {
        const size_t stem = strlen(nouns[i]);
        if (strncmp(letters, nouns[i], stem) == 0 &&
            (length == stem || strcmp(letters + stem, "id") == 0 || strcmp(letters + stem, "name") == 0)) {
            return true;
        }
    }
    return false;
}

bool gfold_sample_counts_up(const gfold_sample *s, size_t record, size_t column, size_t count, bool down) {
    const double start = gfold_cell_parse(gfold_sample_cell(s, record, column)).value;
    bool counts = start == 0 || start == 1;
    for (size_t i = 0; counts && i < count; i++) {
        const gfold_cell cell = gfold_cell_parse(down ? gfold_sample_cell(s, record + i, column)
                                                      : gfold_sample_cell(s, record, column + i));
        counts = cell.value == start + (double)i && cell.mark == '\0';
    }
    return counts;
}

static const char *name_of(const gfold_sample *s, size_t column) {
    return gfold_names_get(&s->layout->names, column);
}

static bool counts_rows(const gfold_sample *s, size_t column) {
    const size_t rows = s->count - s->first;
    return rows >= GFOLD_SURE_COUNT && gfold_sample_counts_up(s, s->first, column, rows, true);
}

// Without a header, the model's first variable is known by its levels.
static bool is_known(const gfold_sample *s, size_t column) {
    if (s->layout->has_header) {
        return gfold_frame_find(s->request->known, name_of(s, column)) != SIZE_MAX;
    }
    const size_t known = gfold_frame_find(s->request->known, "V1");
    for (size_t level = 0; known != SIZE_MAX && level < s->request->known->variables[known].level_count;
         level++) {
        if (strcmp(s->request->known->variables[known].levels[level],
                   gfold_sample_cell(s, s->first, column)) == 0) {
            return true;
        }
    }
    return false;
}

static bool could_name_sites(const gfold_sample *s, size_t column) {
    const char *cells[GFOLD_SAMPLE_RECORDS]; // each is fetched once, since one of an array must be spelt
    for (size_t r = s->first; r < s->count; r++) {
        cells[r] = gfold_sample_cell(s, r, column);
        for (size_t other = s->first; other < r; other++) {
            if (strcmp(cells[r], cells[other]) == 0) {
                return false;
            }
        }
    }
    return !is_known(s, column);
}

// A column that says by its name that it holds the sites. One that repeats them could be a factor, unless it
// comes first or stands among species.
static size_t labelled_column(const gfold_sample *s, size_t first) {
    size_t repeating = SIZE_MAX;
    for (size_t column = first; column < s->width; column++) {
        if (!gfold_is_site_label(name_of(s, column)) || is_known(s, column)) {
            continue;
        }
        if (column == first || could_name_sites(s, column)) {
            return column;
        }
        repeating = s->request->of_species ? GFOLD_MIN(repeating, column) : SIZE_MAX;
    }
    return repeating;
}

static size_t guess_site_column(const gfold_sample *s, size_t first, bool indexed) {
    const uint8_t *fields = s->layout->fields;
    const size_t labelled = labelled_column(s, first);
    if (indexed && fields[first] == GFOLD_FIELD_TEXT) {
        return first;
    }
    if (labelled != SIZE_MAX) {
        return labelled;
    }
    if (indexed) {
        const bool named_next = first + 2 < s->width && s->count - s->first >= GFOLD_SURE_COUNT &&
                                fields[first + 1] == GFOLD_FIELD_TEXT && could_name_sites(s, first + 1);
        return first + named_next;
    }
    if (first + 1 == s->width || !could_name_sites(s, first)) {
        return SIZE_MAX;
    }
    if (counts_rows(s, first)) {
        gfold_warn(s->request->observer, "row-numbers",
                   "the first column of %s counts the rows, so it is taken to name them; "
                   "--site-column settles it",
                   s->request->path);
        return first;
    }
    return fields[first] == GFOLD_FIELD_TEXT ? first : SIZE_MAX;
}

// As pandas and readr name a column that had no name.
static bool is_placeholder(const char *name) {
    return strncmp(name, "Unnamed: 0", strlen("Unnamed: 0")) == 0 || strcmp(name, "...1") == 0;
}

// A table that was saved, read and saved again has its earlier row numbers after its new ones.
static bool is_earlier_index(const gfold_sample *s, size_t column) {
    const char *name = name_of(s, column);
    if (is_placeholder(name)) {
        return true;
    }
    if ((strcmp(name, "X") != 0 && strcmp(name, "X.1") != 0 && strcmp(name, "index") != 0) ||
        is_known(s, column)) {
        return false;
    }
    bool copied = true;
    for (size_t r = s->first; copied && r < s->count; r++) {
        copied = strcmp(gfold_sample_cell(s, r, column), gfold_sample_cell(s, r, column - 1)) == 0;
    }
    if (!copied && !counts_rows(s, column)) {
        return false;
    }
    gfold_warn(s->request->observer, "row-numbers",
               "%s, column \"%s\", holds row numbers, so it is no variable; rename it if it is one",
               s->request->path, name);
    return true;
}

size_t gfold_sample_find_column(const gfold_sample *s, const char *name) {
    char wanted[GFOLD_TABLE_MAX_NAME + 1];
    char simple[GFOLD_TABLE_MAX_NAME + 1];
    size_t found = gfold_names_find(&s->layout->names, name);
    if (found != SIZE_MAX) {
        return found;
    }
    size_t count = 0;
    gfold_name_simplify(name, wanted, sizeof wanted);
    for (size_t column = 0; wanted[0] != '\0' && column < s->width; column++) {
        gfold_name_simplify(name_of(s, column), simple, sizeof simple);
        if (strcmp(simple, wanted) == 0) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : SIZE_MAX;
}

void gfold_sample_find_sites(gfold_sample *s) {
    gfold_layout *layout = s->layout;
    const char *option = s->request->options->site_column;
    size_t first = 0;
    layout->site = SIZE_MAX;
    while (first < s->width && layout->fields[first] == GFOLD_FIELD_BLANK) {
        first++;
    }
    if (first == s->width) {
        return;
    }
    const bool nameless =
        s->arrays != NULL ? s->arrays->has_row_labels : layout->has_header && *name_of(s, first) == '\0';
    const bool indexed = nameless || is_placeholder(name_of(s, first));
    while (indexed && first + 2 < s->width && layout->fields[first] == GFOLD_FIELD_NUMBER &&
           is_earlier_index(s, first + 1)) {
        layout->fields[first++] = GFOLD_FIELD_IGNORED;
    }
    size_t site = gfold_names_a_site_column(option) ? gfold_names_find(&layout->names, option) : SIZE_MAX;
    if (site == SIZE_MAX && strcmp(option, "none") != 0) {
        const size_t shared =
            s->request->identifier != NULL ? gfold_sample_find_column(s, s->request->identifier) : SIZE_MAX;
        site = shared == first ? shared : guess_site_column(s, first, indexed);
        // Other names for the sites are no variable either.
        if (shared != SIZE_MAX && site != SIZE_MAX && could_name_sites(s, site)) {
            layout->fields[site] = GFOLD_FIELD_IGNORED;
        }
        site = shared != SIZE_MAX ? shared : site;
    }
    if (indexed) {
        layout->fields[first] = GFOLD_FIELD_IGNORED;
    }
    if (site != SIZE_MAX) {
        layout->site = site;
        layout->fields[site] = GFOLD_FIELD_SITE;
        layout->sites_are_index = indexed && site == first;
    }
}
