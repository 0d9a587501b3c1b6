#include "io/visibilities/uvtable/preamble.h"

#include "core/memory.h"
#include "core/text.h"

enum {
    PLAIN_COLUMNS = 5
};

static const char PLAIN_HEADING[] = "u,v,re,im,weight";

// How many columns the first row may have: separators at its end may or may not stand for empty ones.
typedef struct row_width {
    int least, most;
} row_width;

static bool fits(const gfold_heading *heading, row_width width) {
    return heading->count >= width.least && heading->count <= GFOLD_MIN(width.most, GFOLD_MOST_FIELDS);
}

static void keep_line(const gfold_lines *lines, gfold_kept_line *kept) {
    kept->number = lines->number;
    snprintf(kept->text, sizeof kept->text, "%s", lines->line);
}

// Leaves the line's words in the scratch heading.
static void read_notes(gfold_preamble *preamble, gfold_lines *lines, gfold_visibility_notes *notes) {
    gfold_heading_from_words(lines->line, &preamble->scratch);
    snprintf(lines->copy, sizeof lines->copy, "%s", lines->line);
    gfold_visibility_notes_read(lines->copy, &preamble->scratch, notes);
}

// pandas numbers from 0 the columns that have no names.
static bool numbers_columns(gfold_lines *lines) {
    const int count = GFOLD_MIN(gfold_lines_preview(lines, 0), GFOLD_MOST_FIELDS);
    const int labels = count > 0 && lines->fields[0][0] == '\0';
    bool numbers = count >= PLAIN_COLUMNS;
    for (int i = labels; i < count && numbers; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i - labels);
        numbers = strcmp(lines->fields[i], number) == 0;
    }
    return numbers;
}

// A row may be mostly words, if --columns says so.
static bool is_stated_row(gfold_lines *lines, const gfold_heading *stated) {
    bool is_row = stated->count > 0 && gfold_lines_preview(lines, stated->count) == stated->count;
    for (int i = 0; i < stated->count && is_row; i++) {
        double value = 0;
        is_row = stated->columns[i].quantity >= GFOLD_QUANTITY_FLAG ||
                 (lines->fields[i][0] != '\0' && gfold_parse_field(lines->fields[i], &value));
    }
    return is_row;
}

static gfold_status read_lines(gfold_lines *lines, gfold_preamble *preamble) {
    int named = 0;
    while (lines->line != NULL) {
        if ((gfold_lines_start_table(lines, named) || is_stated_row(lines, &preamble->heading)) &&
            !numbers_columns(lines)) {
            return GFOLD_OK;
        }
        read_notes(preamble, lines, &preamble->notes);
        const gfold_heading_grade grade = gfold_heading_judge(&preamble->scratch);
        if (grade != GFOLD_HEADING_UNKNOWN && grade >= preamble->best_grade) {
            keep_line(lines, &preamble->best);
            preamble->best_grade = grade;
            named = grade == GFOLD_HEADING_COMPLETE ? preamble->scratch.count : 0;
        }
        if (lines->line[strspn(lines->line, " \t,;#\"-=_|+*")] != '\0') {
            keep_line(lines, &preamble->last);
        }
        GFOLD_CHECK(gfold_lines_next(lines));
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s holds no visibilities; give npz, UVFITS, or a table of u v Re Im weight",
                      lines->path);
}

// Cuts a line into as many columns as the table has, if it can be done, and else leaves its words. Fields go
// before words where they say as much, since "sigma re" is one column between commas.
static bool cut_to_fit(const char *line, char separator, row_width width, gfold_heading *heading) {
    gfold_heading_from_words(line, heading);
    const bool words_fit = fits(heading, width);
    const gfold_heading_grade grade = gfold_heading_judge(heading);
    if (words_fit && separator == ' ') {
        return true;
    }
    gfold_heading_from_fields(line, separator, heading);
    if (fits(heading, width) && (!words_fit || gfold_heading_judge(heading) > grade)) {
        return true;
    }
    gfold_heading_from_words(line, heading);
    return words_fit;
}

// A sentence may name five columns among other words: in a row, or the usual ones in their usual order.
static bool pick_from_prose(gfold_heading *words, gfold_heading *picked) {
    const int count = GFOLD_MIN(words->count, GFOLD_MOST_FIELDS);
    picked->count = PLAIN_COLUMNS;
    for (int first = 0; first + PLAIN_COLUMNS <= count; first++) {
        memcpy(picked->columns, words->columns + first, PLAIN_COLUMNS * sizeof *picked->columns);
        if (gfold_heading_judge(picked) == GFOLD_HEADING_COMPLETE) {
            *words = *picked;
            return true;
        }
    }
    picked->count = 0;
    for (int i = 0; i < count && picked->count < PLAIN_COLUMNS; i++) {
        if (words->columns[i].quantity == (gfold_quantity)picked->count) {
            picked->columns[picked->count++] = words->columns[i];
        }
    }
    *words = picked->count == PLAIN_COLUMNS ? *picked : *words;
    return picked->count == PLAIN_COLUMNS;
}

// Spreadsheets and IPAC tables give the units in a row of their own.
static void take_unit_row(const char *line, char separator, gfold_heading *heading, gfold_heading *units) {
    gfold_heading_from_fields(line, separator, units);
    int understood = 0;
    const int count = units->count <= heading->count ? units->count : 0;
    for (int i = 0; i < count; i++) {
        understood += gfold_unit_for(heading->columns[i].quantity, units->columns[i].text).size > 0;
    }
    for (int i = 0; i < count && understood >= 2; i++) {
        gfold_column *column = &heading->columns[i];
        if (column->unit[0] == '\0' &&
            strspn(units->columns[i].text, "-[]() ") < strlen(units->columns[i].text)) {
            memcpy(column->unit, units->columns[i].text, sizeof column->unit);
        }
    }
}

static bool is_comment(const gfold_kept_line *line) {
    return line->text[strspn(line->text, " \t")] == '#';
}

// A comment may have five words by chance, but headings hold no numbers, equations or grammar.
static bool is_remark(const gfold_kept_line *line, const gfold_heading *words) {
    static const char *const grammar[] = {"=",  "and", "are", "by",  "for", "from",
                                          "in", "is",  "of",  "the", "with"};
    bool found = false;
    for (int i = 0; i < GFOLD_MIN(words->count, GFOLD_MOST_FIELDS); i++) {
        double value = 0;
        found |= gfold_parse_real(words->columns[i].text, &value);
        for (size_t word = 0; word < GFOLD_COUNT_OF(grammar); word++) {
            found |= strcmp(words->columns[i].text, grammar[word]) == 0;
        }
    }
    return found && is_comment(line) && gfold_heading_lack(words) != NULL;
}

// The file's own heading, cut to fit its rows; false if it has none that does.
static bool find_heading(gfold_preamble *preamble, char separator, row_width width, gfold_heading *heading) {
    const gfold_kept_line *line = preamble->best.number > 0 ? &preamble->best : &preamble->last;
    bool found = line->number > 0 && cut_to_fit(line->text, separator, width, heading);
    if (!found && preamble->best_grade == GFOLD_HEADING_COMPLETE && width.least == PLAIN_COLUMNS) {
        found = pick_from_prose(heading, &preamble->scratch);
    }
    if (preamble->best_grade == GFOLD_HEADING_PARTIAL && (!found || is_remark(line, heading))) {
        line = &preamble->last;
        found = cut_to_fit(line->text, separator, width, heading);
    }
    if (found && line->number < preamble->last.number) {
        take_unit_row(preamble->last.text, separator, heading, &preamble->scratch);
    }
    preamble->heading_line = line;
    return found && !is_remark(line, heading);
}

// The columns whose names or units are not those of u v Re Im weight.
static int count_misplaced(const gfold_heading *heading) {
    int misplaced = 0;
    for (int i = 0; i < GFOLD_MIN(heading->count, GFOLD_MOST_FIELDS); i++) {
        const gfold_column *column = &heading->columns[i];
        if (column->quantity != GFOLD_QUANTITIES) {
            misplaced += column->quantity != (gfold_quantity)i;
        } else if (i < PLAIN_COLUMNS && gfold_unit_named(column->unit).size > 0) {
            misplaced += gfold_unit_for((gfold_quantity)i, column->unit).size == 0;
        }
    }
    return misplaced;
}

// `written` is a heading that fits the rows and is not complete, or NULL.
static gfold_status assume_plain_order(gfold_preamble *preamble, const char *path,
                                       const gfold_heading *written) {
    gfold_heading_from_fields(PLAIN_HEADING, ',', &preamble->heading);
    if (written == NULL) {
        // One that does not fit the rows may still tell of other columns, as "u v amp phase" does.
        gfold_heading_from_words(preamble->best.text, &preamble->scratch);
        preamble->heading_line = &preamble->best;
        preamble->is_assumed =
            count_misplaced(&preamble->scratch) > 0 && !is_remark(&preamble->best, &preamble->scratch);
        return GFOLD_OK;
    }
    // One telling word in a comment, such as "phase", may be chance.
    const int allowed =
        is_comment(preamble->heading_line) && gfold_heading_judge(written) == GFOLD_HEADING_UNKNOWN;
    if (written->count != PLAIN_COLUMNS || count_misplaced(written) > allowed) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s, line %zu: the heading is not u v Re Im weight, and lacks a column that is known "
            "as %s; rename the columns, or name them in order with --columns, as in %s",
            path, preamble->heading_line->number, gfold_heading_lack(written), PLAIN_HEADING);
    }
    preamble->is_assumed = true;
    return GFOLD_OK;
}

// Names that are stated or assumed keep the units of the headings in their places.
static void rename_columns(const gfold_heading *written, gfold_heading *named) {
    for (int i = 0; i < named->count && written->count == named->count; i++) {
        gfold_column *column = &named->columns[i];
        memcpy(column->text, written->columns[i].text, sizeof column->text);
        if (column->unit[0] == '\0') {
            memcpy(column->unit, written->columns[i].unit, sizeof column->unit);
        }
    }
}

static gfold_status choose_heading(gfold_lines *lines, gfold_preamble *preamble) {
    const row_width width = {gfold_lines_preview(lines, 0), gfold_lines_preview(lines, GFOLD_MOST_FIELDS)};
    gfold_heading written = {0};
    const bool found = find_heading(preamble, lines->separator, width, &written);
    const bool is_stated = preamble->heading.count > 0;
    // A complete heading that does not fit the rows is kept too, for the first of them to say so.
    if (!is_stated && gfold_heading_lack(&written) == NULL) {
        preamble->heading = written;
        return GFOLD_OK;
    }
    GFOLD_CHECK(is_stated ? GFOLD_OK : assume_plain_order(preamble, lines->path, found ? &written : NULL));
    if (found) {
        rename_columns(&written, &preamble->heading);
    }
    return GFOLD_OK;
}

gfold_status gfold_preamble_read(gfold_lines *lines, const char *columns, gfold_preamble *preamble) {
    GFOLD_CHECK(columns[0] != '\0' ? gfold_parse_columns(columns, &preamble->heading) : GFOLD_OK);
    GFOLD_CHECK(read_lines(lines, preamble));
    GFOLD_CHECK(choose_heading(lines, preamble));
    if (gfold_layout_from_heading(&preamble->heading, &preamble->layout) == GFOLD_OK) {
        return GFOLD_OK;
    }
    if (columns[0] != '\0') {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s: %s; say in --columns which is meant", lines->path,
                          gfold_last_error());
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s, line %zu: %s; say which is meant, in the heading or with --columns", lines->path,
                      preamble->heading_line->number, gfold_last_error());
}

static void warn_of_mention(gfold_unit mentioned, gfold_unit stated, const char *what, const char *remedy,
                            const char *path, const gfold_observer *observer) {
    if (mentioned.size > 0 && stated.size == 0) {
        gfold_warn(observer, "assumed-unit",
                   "%s: a comment mentions %s, but no heading gives a unit, so %s; state the units in the "
                   "headings or with --columns, as in %s",
                   path, mentioned.name, what, remedy);
    }
}

void gfold_preamble_warn(const gfold_preamble *preamble, const char *path,
                         const gfold_observation_options *options, const gfold_observer *observer) {
    const gfold_column_layout *layout = &preamble->layout;
    const gfold_visibility_notes *notes = &preamble->notes;
    if (preamble->is_assumed) {
        const gfold_kept_line *line = preamble->heading_line;
        gfold_warn(
            observer, "assumed-columns",
            "%s, line %zu: the heading '%.120s' is not understood, so the columns are taken as u v Re Im "
            "weight; say what they are with --columns, as in --columns %s",
            path, line->number, line->text + strspn(line->text, " \t#"), PLAIN_HEADING);
    }
    if (layout->unknown_unit >= 0) {
        const gfold_column *column = &preamble->heading.columns[layout->unknown_unit];
        gfold_warn(
            observer, "assumed-unit",
            "%s, line %zu: '%s' is not a known unit of %s, so column %d is read as if it had none (in "
            "wavelengths, Jy, degrees or 1/Jy^2); state it with --columns, as in u[klambda] or re[mJy]",
            path, preamble->heading_line->number, column->unit, gfold_quantity_name(column->quantity),
            layout->unknown_unit + 1);
    }
    if (options->uv_units == GFOLD_UV_AUTO && notes->baselines.size == 0) {
        warn_of_mention(notes->mentioned_baselines, layout->unit[GFOLD_QUANTITY_U],
                        "the baselines are taken as wavelengths", "u[klambda]", path, observer);
    }
    const bool is_polar = layout->place[GFOLD_QUANTITY_RE] < 0;
    warn_of_mention(notes->mentioned_flux,
                    layout->unit[is_polar ? GFOLD_QUANTITY_AMPLITUDE : GFOLD_QUANTITY_RE],
                    "the values are taken as Jy", "re[mJy] and weight[1/mJy^2]", path, observer);
}

gfold_status gfold_preamble_check_comment(gfold_preamble *preamble, gfold_lines *lines, bool has_columns) {
    const gfold_visibility_notes *first = &preamble->notes;
    gfold_visibility_notes later = *first;
    read_notes(preamble, lines, &later);
    const char *changed = NULL;
    if (later.baselines.name != first->baselines.name) {
        changed = "another unit";
    } else if (later.baselines.dimension == GFOLD_IN_METRES && later.frequency != first->frequency) {
        changed = "another wavelength";
    } else if (!has_columns && gfold_heading_lack(&preamble->scratch) == NULL &&
               preamble->scratch.count == preamble->layout.columns) {
        gfold_column_layout layout;
        const bool agrees = gfold_layout_from_heading(&preamble->scratch, &layout) == GFOLD_OK &&
                            gfold_layouts_agree(&layout, &preamble->layout);
        changed = agrees ? NULL : "other columns or units";
    }
    if (changed != NULL) {
        return GFOLD_FAIL_AT_LINE(
            lines, "the comment gives %s than the top of the file; give each table as a file of its own",
            changed);
    }
    return GFOLD_OK;
}
