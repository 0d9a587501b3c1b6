// Text tables: u v Re Im weight, or whatever columns a heading names, as in the EHT's CSV files.
#include "core/memory.h"
#include "io/visibility_notes.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

enum {
    LONGEST_LINE = 65535,
    MOST_FIELDS = 64,
    PLAIN_COLUMNS = 5
};

typedef struct text_reader {
    const char *path;
    FILE *file;
    size_t line_number;
    char *line;       // the next row, in `buffer`; NULL at the end
    size_t next, end; // of what is in `buffer` and not yet taken
    bool after_return;
    char separator; // a space stands for any run of spaces and tabs
    char decimal;   // the mark that numbers have used so far
    gfold_visibility_notes notes;
    uint64_t unused_columns, numeric_columns; // a bit for each; numeric as the first row has them
    char *fields[MOST_FIELDS];
    char buffer[2 * (LONGEST_LINE + 1)], copy[LONGEST_LINE + 1];
} text_reader;

#define FAIL_AT_LINE(reader, format, ...)                                                                    \
    GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, line %zu: " format, (reader)->path, (reader)->line_number, __VA_ARGS__)

// Keeps more than a whole line in the buffer, with a zero after it.
static gfold_status refill(text_reader *reader) {
    const size_t left = reader->end - reader->next;
    if (left > LONGEST_LINE || feof(reader->file)) {
        return GFOLD_OK;
    }
    memmove(reader->buffer, reader->buffer + reader->next, left);
    reader->next = 0;
    reader->end = left + fread(reader->buffer + left, 1, sizeof reader->buffer - 1 - left, reader->file);
    reader->buffer[reader->end] = '\0';
    if (ferror(reader->file)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s", reader->path, strerror(errno));
    }
    if (strlen(reader->buffer) < reader->end) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is not npz, UVFITS or plain text; if it is UTF-16, save it as UTF-8",
                          reader->path);
    }
    return GFOLD_OK;
}

// Lines end with a line feed, a carriage return, or both.
static gfold_status next_line(text_reader *reader) {
    GFOLD_CHECK(refill(reader));
    reader->next += reader->after_return && reader->buffer[reader->next] == '\n';
    reader->line = NULL;
    if (reader->next == reader->end) {
        return GFOLD_OK;
    }
    char *line = reader->buffer + reader->next;
    const size_t length = strcspn(line, "\r\n");
    reader->line_number++;
    if (length >= LONGEST_LINE) {
        return FAIL_AT_LINE(reader,
                            "it is longer than the limit of %d bytes; put one visibility on each line",
                            LONGEST_LINE - 1);
    }
    reader->after_return = line[length] == '\r';
    reader->next += length + (line[length] != '\0');
    line[length] = '\0';
    reader->line = strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line;
    return GFOLD_OK;
}

// A spreadsheet's error in the first column, which would pass for a comment.
static bool starts_with_error(const char *line) {
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    for (size_t i = 0; i < GFOLD_COUNT_OF(errors); i++) {
        if (strncmp(line, errors[i], strlen(errors[i])) == 0) {
            return true;
        }
    }
    return false;
}

// Cuts off any comment, and says whether anything is left.
static bool has_content(char *line) {
    char *mark = line + strcspn(line, "#");
    // Straight after a separator it is a spreadsheet's error, such as #N/A.
    if (mark == line ? !starts_with_error(line) : mark[-1] != ',' && mark[-1] != ';') {
        *mark = '\0';
    }
    return line[strspn(line, " \t,;\"\x1a")] != '\0';
}

// Returns the number of fields, of which the first MOST_FIELDS are kept, without quotes or padding.
static int split(text_reader *reader, char *line) {
    const char separators[] = {reader->separator, reader->separator == ' ' ? '\t' : '\0', '\0'};
    const char *padding = reader->separator == '\t' ? " \"" : " \t\"";
    int count = 0;
    for (bool more = true; more; count++) {
        line += strspn(line, padding);
        char *end = line + strcspn(line, separators);
        char *following = end + 1;
        more = *end != '\0';
        while (end > line && strchr(padding, end[-1]) != NULL) {
            end--;
        }
        *end = '\0';
        if (count < MOST_FIELDS) {
            reader->fields[count] = line;
        }
        line = following;
    }
    // Separators at the end of a line add no columns, unless the table is known to have them.
    while (count > reader->notes.columns && count <= MOST_FIELDS && reader->fields[count - 1][0] == '\0') {
        count--;
    }
    return count;
}

// What is missing or not finite gives NaN, which flags its sample.
static bool parse_number(char *field, double *value) {
    if (gfold_parse_real(field, value)) {
        return true;
    }
    static const char *const missing[] = {"", "nan", "na", "n/a", "null", "inf", "infinity"};
    char respelt[64];
    if (snprintf(respelt, sizeof respelt, "%s", field) >= (int)sizeof respelt) {
        return false;
    }
    gfold_lower_ascii(respelt);
    for (size_t i = 0; i < GFOLD_COUNT_OF(missing); i++) {
        if (strcmp(respelt + strspn(respelt, "+-"), missing[i]) == 0) {
            *value = NAN;
            return true;
        }
    }
    // A decimal comma, or Fortran's exponent.
    for (char *mark = strpbrk(respelt, ",d"); mark != NULL; mark = strpbrk(mark, ",d")) {
        *mark = *mark == ',' ? '.' : 'e';
    }
    return gfold_parse_real(respelt, value);
}

// Splits a copy of the line.
static int preview(text_reader *reader) {
    snprintf(reader->copy, sizeof reader->copy, "%s", reader->line);
    return has_content(reader->copy) ? split(reader, reader->copy) : 0;
}

static bool is_mostly_digits(const char *line) {
    size_t digits = 0;
    size_t others = 0;
    for (; *line != '\0' && *line != '#'; line++) {
        const bool is_digit = *line >= '0' && *line <= '9';
        digits += is_digit;
        others += !is_digit && *line != ' ';
    }
    return digits >= 10 && digits > others;
}

// Picks the separator that finds most numbers in the line. A damaged row must not pass for a title.
static bool starts_table(text_reader *reader) {
    int most = -1;
    int fields = 0;
    char best = ' ';
    for (const char *separator = ";,\t "; *separator != '\0'; separator++) {
        reader->separator = *separator;
        const int count = preview(reader);
        int numbers = 0;
        for (int i = 0; i < GFOLD_MIN(count, MOST_FIELDS); i++) {
            double value = 0;
            numbers += reader->fields[i][0] != '\0' && parse_number(reader->fields[i], &value);
        }
        const int misfits = count - numbers;
        if (numbers > most || (numbers == most && misfits < fields - most)) {
            most = numbers;
            fields = count;
            best = *separator;
        }
    }
    reader->separator = best;
    return (most >= 3 && 2 * most > fields) || (most > 0 && reader->notes.columns > 0) ||
           is_mostly_digits(reader->line);
}

// True too for a comment that names the usual columns in their order, among other words.
static bool has_plain_columns(text_reader *reader) {
    const gfold_visibility_notes *notes = &reader->notes;
    bool in_order = preview(reader) == PLAIN_COLUMNS;
    for (int quantity = 1; quantity < PLAIN_COLUMNS; quantity++) {
        in_order &= notes->column[quantity] > notes->column[quantity - 1];
    }
    return notes->columns == 0 || in_order;
}

// The columns that a heading names besides ours still tell a row of totals from a visibility.
static void note_unused_columns(text_reader *reader) {
    const int count = GFOLD_MIN(preview(reader), reader->notes.columns);
    for (int i = 0; i < count; i++) {
        double value = NAN;
        const bool is_number = parse_number(reader->fields[i], &value) && isfinite(value);
        reader->unused_columns |= (uint64_t)1 << i;
        reader->numeric_columns |= (uint64_t)is_number << i;
    }
    for (int quantity = 0; quantity < GFOLD_QUANTITIES; quantity++) {
        if (reader->notes.column[quantity] >= 0) {
            reader->unused_columns &= ~((uint64_t)1 << reader->notes.column[quantity]);
        }
    }
}

// Reads up to the first row, taking note of the comments, titles and heading above it.
static gfold_status read_preamble(text_reader *reader) {
    GFOLD_CHECK(next_line(reader));
    while (reader->line != NULL && !starts_table(reader)) {
        gfold_visibility_notes_read(reader->line, &reader->notes);
        GFOLD_CHECK(next_line(reader));
    }
    if (reader->line == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s holds no visibilities; give npz, UVFITS, or a table of u v Re Im weight",
                          reader->path);
    }
    if (reader->notes.columns == 0 && reader->notes.misfit_columns == preview(reader)) {
        return FAIL_AT_LINE(
            reader, "the heading above is not u v Re Im weight, and %s",
            "lacks a column; name u and v, re and im (or amp and phase), and weight or sigma");
    }
    if (reader->notes.in_millijansky) {
        return FAIL_AT_LINE(reader, "the heading above says %s; save the values in Jy, and weights in 1/Jy²",
                            "mJy");
    }
    if (has_plain_columns(reader)) {
        reader->notes.columns = PLAIN_COLUMNS;
        for (int quantity = 0; quantity < GFOLD_QUANTITIES; quantity++) {
            reader->notes.column[quantity] = quantity < PLAIN_COLUMNS ? quantity : -1;
        }
    }
    if (reader->notes.columns > MOST_FIELDS) {
        return FAIL_AT_LINE(reader, "the heading above names more than the limit of %d columns", MOST_FIELDS);
    }
    note_unused_columns(reader);
    return GFOLD_OK;
}

static gfold_status open_text(const char *path, const gfold_observation_options *options,
                              gfold_visibility_header *header, void **opened) {
    (void)options;
    text_reader *reader = NULL;
    GFOLD_CHECK(GFOLD_NEW(reader, 1));
    *opened = reader;
    reader->path = path;
    reader->file = fopen(path, "rb");
    if (reader->file == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot open %s: %s", path, strerror(errno));
    }
    GFOLD_CHECK(read_preamble(reader));
    *header = (gfold_visibility_header){
        .format = "text", .channels = 1, .units = reader->notes.units, .casa_sign = true, .is_text = true};
    memcpy(header->object, reader->notes.object, sizeof header->object);
    if (reader->notes.frequency > 0) {
        GFOLD_CHECK(GFOLD_NEW(header->frequency, 1));
        header->frequency[0] = reader->notes.frequency;
    }
    return GFOLD_OK;
}

static gfold_status read_field(text_reader *reader, int column, double *value) {
    char *field = reader->fields[column];
    if (!parse_number(field, value)) {
        return FAIL_AT_LINE(
            reader, "column %d is not a plain number, such as -1234.5; correct it, or start the line with #",
            column + 1);
    }
    const char *mark = strpbrk(field, ".,");
    if (mark != NULL && reader->decimal != '\0' && reader->decimal != *mark) {
        return FAIL_AT_LINE(
            reader,
            "'%s' has a '%c' where earlier numbers have a '%c'; save the table with decimal points "
            "and no thousands separators",
            field, *mark, reader->decimal);
    }
    if (mark != NULL) {
        reader->decimal = *mark;
    }
    return GFOLD_OK;
}

// Any number but 0 flags a sample, as does the True of pandas and R.
static gfold_status read_flag(text_reader *reader, int column, double *value) {
    char *field = reader->fields[column];
    gfold_lower_ascii(field);
    *value = strcmp(field, "true") == 0;
    return *value == 1 || strcmp(field, "false") == 0 ? GFOLD_OK : read_field(reader, column, value);
}

static bool names_a_summary(const char *label) {
    static const char *const names[] = {"total", "totals", "subtotal", "grand total",
                                        "sum",   "mean",   "average"};
    for (size_t i = 0; i < GFOLD_COUNT_OF(names); i++) {
        const size_t length = strlen(names[i]);
        if (strncmp(label, names[i], length) == 0 && (label[length] == '\0' || label[length] == ':')) {
            return true;
        }
    }
    return false;
}

static gfold_status check_unused_columns(text_reader *reader) {
    for (int i = 0; i < reader->notes.columns; i++) {
        char *field = reader->fields[i];
        double value = 0;
        if ((reader->unused_columns >> i & 1U) == 0 || strchr("0123456789+-.", field[0]) != NULL) {
            continue;
        }
        gfold_lower_ascii(field);
        if (names_a_summary(field) || ((reader->numeric_columns >> i & 1U) && !parse_number(field, &value))) {
            return FAIL_AT_LINE(reader,
                                "the word in column %d makes it a row of totals or a note, not a visibility; "
                                "remove the line, or start it with #",
                                i + 1);
        }
    }
    return GFOLD_OK;
}

static gfold_status append_row(text_reader *reader, gfold_visibility_batch *batch) {
    const int *column = reader->notes.column;
    const int count = split(reader, reader->line);
    if (count != reader->notes.columns) {
        return FAIL_AT_LINE(
            reader,
            "it has %d columns where %d are expected; a table is u v Re Im weight, unless a heading "
            "names its columns",
            count, reader->notes.columns);
    }
    GFOLD_CHECK(check_unused_columns(reader));
    double values[GFOLD_QUANTITIES] = {0};
    for (int quantity = 0; quantity < GFOLD_QUANTITIES; quantity++) {
        if (column[quantity] >= 0) {
            GFOLD_CHECK(quantity == GFOLD_QUANTITY_FLAG
                            ? read_flag(reader, column[quantity], &values[quantity])
                            : read_field(reader, column[quantity], &values[quantity]));
        }
    }
    if (column[GFOLD_QUANTITY_RE] < 0 || column[GFOLD_QUANTITY_IM] < 0) {
        const double phase =
            values[GFOLD_QUANTITY_PHASE] * (reader->notes.phase_in_radians ? 1 : 3600 * GFOLD_ARCSEC);
        values[GFOLD_QUANTITY_RE] = values[GFOLD_QUANTITY_AMPLITUDE] * cos(phase);
        values[GFOLD_QUANTITY_IM] = values[GFOLD_QUANTITY_AMPLITUDE] * sin(phase);
    }
    if (column[GFOLD_QUANTITY_SIGMA] >= 0) {
        const double sigma = values[GFOLD_QUANTITY_SIGMA];
        values[GFOLD_QUANTITY_WEIGHT] = sigma > 0 ? 1 / (sigma * sigma) : 0;
    }
    const size_t i = batch->count++;
    batch->u[i] = values[GFOLD_QUANTITY_U];
    batch->v[i] = values[GFOLD_QUANTITY_V];
    batch->re[i] = values[GFOLD_QUANTITY_RE];
    batch->im[i] = values[GFOLD_QUANTITY_IM];
    batch->weight[i] = values[GFOLD_QUANTITY_FLAG] == 0 ? values[GFOLD_QUANTITY_WEIGHT] : 0;
    batch->channel[i] = 0;
    batch->row[i] = reader->line_number;
    return GFOLD_OK;
}

// Files that were joined end to end keep their comments, which must agree on what a baseline means.
static gfold_status check_comment(text_reader *reader) {
    gfold_visibility_notes later = reader->notes;
    snprintf(reader->copy, sizeof reader->copy, "%s", reader->line);
    gfold_visibility_notes_read(reader->copy, &later);
    const bool in_metres = later.units == GFOLD_UV_METRES;
    if (later.units != reader->notes.units || (in_metres && later.frequency != reader->notes.frequency)) {
        return FAIL_AT_LINE(
            reader,
            "the comment gives another %s than the top of the file; give each table as a file of its own",
            later.units != reader->notes.units ? "unit" : "wavelength");
    }
    return GFOLD_OK;
}

static gfold_status read_text(void *opened, gfold_visibility_batch *batch) {
    text_reader *reader = opened;
    while (reader->line != NULL && batch->count < GFOLD_BATCH_SAMPLES) {
        if (reader->line[strspn(reader->line, " \t")] == '#') {
            GFOLD_CHECK(check_comment(reader));
        }
        if (has_content(reader->line)) {
            GFOLD_CHECK(append_row(reader, batch));
        }
        GFOLD_CHECK(next_line(reader));
    }
    return GFOLD_OK;
}

static void close_text(void *opened) {
    text_reader *reader = opened;
    if (reader != NULL && reader->file != NULL) {
        fclose(reader->file);
    }
    free(reader);
}

const gfold_visibility_format gfold_text_visibilities = {open_text, NULL, read_text, close_text};
