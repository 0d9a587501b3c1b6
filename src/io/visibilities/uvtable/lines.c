#include "io/visibilities/uvtable/lines.h"

#include "core/memory.h"
#include "io/files/input.h"

#include <errno.h>
#include <gridfold/options.h>
#include <math.h>

void gfold_lower_ascii(char *text) {
    for (; *text != '\0'; text++) {
        if (*text >= 'A' && *text <= 'Z') {
            *text = (char)(*text - 'A' + 'a');
        }
    }
}

gfold_status gfold_lines_open(const char *path, gfold_lines *lines) {
    lines->path = path;
    GFOLD_CHECK(gfold_file_open(path, &lines->file));
    return gfold_lines_next(lines);
}

void gfold_lines_close(gfold_lines *lines) {
    if (lines->file != NULL) {
        fclose(lines->file);
    }
}

// Keeps more than a whole line in the buffer, with a zero after it.
static gfold_status refill(gfold_lines *lines) {
    const size_t left = lines->end - lines->next;
    if (left > GFOLD_LONGEST_LINE || feof(lines->file)) {
        return GFOLD_OK;
    }
    memmove(lines->buffer, lines->buffer + lines->next, left);
    lines->next = 0;
    lines->end = left + fread(lines->buffer + left, 1, sizeof lines->buffer - 1 - left, lines->file);
    lines->buffer[lines->end] = '\0';
    if (ferror(lines->file)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s", lines->path, strerror(errno));
    }
    if (strlen(lines->buffer) < lines->end) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is not npz, UVFITS or plain text; if it is UTF-16, save it as UTF-8",
                          lines->path);
    }
    return GFOLD_OK;
}

// Lines end with a line feed, a carriage return, or both.
gfold_status gfold_lines_next(gfold_lines *lines) {
    GFOLD_CHECK(refill(lines));
    lines->next += lines->after_return && lines->buffer[lines->next] == '\n';
    lines->line = NULL;
    if (lines->next == lines->end) {
        return GFOLD_OK;
    }
    char *line = lines->buffer + lines->next;
    const size_t length = strcspn(line, "\r\n");
    lines->number++;
    if (length >= GFOLD_LONGEST_LINE) {
        return GFOLD_FAIL_AT_LINE(lines,
                                  "it is longer than the limit of %d bytes; put one visibility on each line",
                                  GFOLD_LONGEST_LINE - 1);
    }
    lines->after_return = line[length] == '\r';
    lines->next += length + (line[length] != '\0');
    line[length] = '\0';
    lines->line = strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line;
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

// Returns the number of fields, of which the first GFOLD_MOST_FIELDS are kept, without quotes or padding.
static int split(gfold_lines *lines, char *line, int expected) {
    const char separators[] = {lines->separator, lines->separator == ' ' ? '\t' : '\0', '\0'};
    const char *padding = lines->separator == '\t' ? " \"" : " \t\"";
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
        if (count < GFOLD_MOST_FIELDS) {
            lines->fields[count] = line;
        }
        line = following;
    }
    // Separators at the end of a line add no columns, unless the table is known to have them.
    while (count > expected && count <= GFOLD_MOST_FIELDS && lines->fields[count - 1][0] == '\0') {
        count--;
    }
    return count;
}

bool gfold_parse_field(const char *field, double *value) {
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

int gfold_lines_split(gfold_lines *lines, int expected) {
    return has_content(lines->line) ? split(lines, lines->line, expected) : 0;
}

int gfold_lines_preview(gfold_lines *lines, int expected) {
    snprintf(lines->copy, sizeof lines->copy, "%s", lines->line);
    return has_content(lines->copy) ? split(lines, lines->copy, expected) : 0;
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

// A damaged row must not pass for a title.
bool gfold_lines_start_table(gfold_lines *lines, int expected) {
    int most = -1;
    int fields = 0;
    char best = ' ';
    for (const char *separator = ";,\t "; *separator != '\0'; separator++) {
        lines->separator = *separator;
        const int count = gfold_lines_preview(lines, expected);
        int numbers = 0;
        for (int i = 0; i < GFOLD_MIN(count, GFOLD_MOST_FIELDS); i++) {
            double value = 0;
            numbers += lines->fields[i][0] != '\0' && gfold_parse_field(lines->fields[i], &value);
        }
        const int misfits = count - numbers;
        if (numbers > most || (numbers == most && misfits < fields - most)) {
            most = numbers;
            fields = count;
            best = *separator;
        }
    }
    lines->separator = best;
    return (most >= 3 && 2 * most > fields) || (most > 0 && expected > 0) || is_mostly_digits(lines->line);
}
