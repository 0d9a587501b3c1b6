#include "io/tables/table_format.h"
#include "core/memory.h"
#include "io/tables/table_cell.h"
#include <gridfold/options.h>
#include <stdio.h>
#include <strings.h>

gfold_status gfold_refuse_other_formats(const char *path, const char *encoding, const char *bytes,
                                        size_t count) {
    static const struct {
        const char *signature, *cause;
    } formats[] = {
        {"PK\x03\x04",
         "an Excel or OpenDocument workbook, or a zip archive; save the sheet as CSV, or unzip the table"},
        {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
        {"BZh91AY", "compressed with bzip2; unpack it, or use gzip"},
        {"\xFD\x37zXZ", "compressed with xz; unpack it, or use gzip"},
        {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it, or use gzip"},
        {"\x89HDF", "HDF5; if it is a BIOM table, run `biom convert --to-tsv` on it"},
        {"RDX3\nX\n", "R's own data; save the table with write.csv"},
    };
    for (size_t i = 0; i < GFOLD_COUNT_OF(formats); i++) {
        const size_t length = strlen(formats[i].signature);
        if (count >= length && memcmp(bytes, formats[i].signature, length) == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s is %s", path, formats[i].cause);
        }
    }
    if (count >= 2 && strcasecmp(encoding, "UTF-8") == 0 &&
        (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s is UTF-16 text; save it as CSV in UTF-8, or pass --encoding UTF-16 if every table is", path);
    }
    return GFOLD_OK;
}

// The most lines in a row that hold this separator equally often, outside quotes.
static size_t longest_run(const char *text, char separator) {
    size_t longest = 0;
    size_t run = 0;
    size_t previous = 0;
    while (*(text += strspn(text, " \r\n")) != '\0') {
        size_t count = 0;
        bool quoted = false;
        for (; *text != '\0' && (quoted || (*text != '\n' && *text != '\r')); text++) {
            quoted ^= *text == '"';
            count += *text == separator && !quoted;
        }
        run = count == previous ? run + 1 : 1;
        previous = count;
        longest = count > 0 ? GFOLD_MAX(longest, run) : longest;
    }
    return longest;
}

// A line as it would be read if spaces separated its cells.
typedef struct spaced_line {
    const char *start;
    size_t cells, numbers, quoted;
    bool irregular; // a cell is empty, or holds another separator outside its quotes
} spaced_line;

static spaced_line read_spaced(const char **text) {
    const char *next = *text + strspn(*text, "\r\n");
    spaced_line line = {.start = next};
    for (; *next != '\0' && *next != '\r' && *next != '\n'; next += *next == ' ') {
        const char *close = *next == '"' ? strchr(next + 1, '"') : NULL;
        next = close != NULL ? close + 1 : next;
        const size_t length = strcspn(next, " \r\n");
        char cell[GFOLD_NUMBER_TEXT];
        snprintf(cell, sizeof cell, "%.*s", (int)GFOLD_MIN(length, sizeof cell - 1), next);
        const bool number = close == NULL && length > 0 && gfold_cell_parse(cell).kind != GFOLD_CELL_TEXT;
        line.irregular =
            line.irregular ||
            (close != NULL ? length > 0 : length == 0 || (!number && strpbrk(cell, ",;\t") != NULL));
        line.numbers += number;
        line.quoted += close != NULL;
        line.cells++;
        next += length;
    }
    *text = next;
    return line;
}

// As R's write.table leaves it. Without its quotes, one column of labels such as "Fold 1" must not pass.
static bool is_spaced(const char *text, bool has_other_separator) {
    const spaced_line header = read_spaced(&text);
    const spaced_line first = read_spaced(&text);
    const spaced_line second = read_spaced(&text);
    if (header.irregular || first.irregular || first.cells < 2 ||
        (header.cells != first.cells && header.cells + 1 != first.cells)) {
        return false;
    }
    if (header.quoted == header.cells && (header.cells > 1 || first.quoted > 0)) {
        return true;
    }
    const bool named =
        header.cells == first.cells && strncmp(first.start, second.start, strcspn(first.start, " ") + 1) != 0;
    return !has_other_separator && first.numbers + named >= 2;
}

// A tie goes against the comma, which may also be a decimal mark.
char gfold_likeliest_separator(const char *text) {
    const size_t tabs = longest_run(text, '\t');
    const size_t semicolons = longest_run(text, ';');
    const size_t commas = longest_run(text, ',');
    if (tabs > 0 && tabs >= semicolons && tabs >= commas) {
        return '\t';
    }
    if (is_spaced(text, semicolons + commas > 0)) {
        return ' ';
    }
    return semicolons > 0 && semicolons >= commas ? ';' : ',';
}
