#include "io/tables/table_cell.h"
#include "core/memory.h"
#include <gridfold/options.h>
#include <math.h>
#include <strings.h>

enum {
    EXACT_DIGITS = 15,
    LONGEST_NUMBER = 127
};

static gfold_cell parse_word(const char *text) {
    static const char *const missing[] = {"", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan"};
    for (size_t i = 0; i < GFOLD_COUNT_OF(missing); i++) {
        if (strcmp(text, missing[i]) == 0) {
            return (gfold_cell){.kind = GFOLD_CELL_MISSING, .value = NAN};
        }
    }
    const bool truth = strcasecmp(text, "TRUE") == 0;
    if (truth || strcasecmp(text, "FALSE") == 0) {
        return (gfold_cell){.kind = GFOLD_CELL_NUMBER, .value = truth};
    }
    return (gfold_cell){.kind = GFOLD_CELL_TEXT, .value = NAN};
}

static gfold_cell parse_decimal(const char *text) {
    const size_t length = strlen(text);
    if (length == 0 || length > LONGEST_NUMBER || strspn(text, "0123456789+-.,eE") < length) {
        return parse_word(text);
    }
    char pointed[LONGEST_NUMBER + 1];
    memcpy(pointed, text, length + 1);
    const size_t at = strcspn(text, ".,");
    gfold_cell cell = {.kind = GFOLD_CELL_NUMBER, .mark = text[at]};
    if (cell.mark != '\0') {
        const size_t sign = *text == '-' || *text == '+';
        pointed[at] = '.';
        cell.may_be_grouped = at > sign && at <= sign + 3 && text[sign] != '0' && length == at + 4 &&
                              strpbrk(text, "eE") == NULL;
    }
    return gfold_parse_real(pointed, &cell.value) && isfinite(cell.value) ? cell : parse_word(text);
}

gfold_cell gfold_cell_parse(const char *text) {
    // Nearly every cell of a species table is a small whole number.
    int64_t whole = 0;
    size_t digits = 0;
    for (; digits < EXACT_DIGITS && text[digits] >= '0' && text[digits] <= '9'; digits++) {
        whole = 10 * whole + (text[digits] - '0');
    }
    if (digits > 0 && text[digits] == '\0') {
        return (gfold_cell){.kind = GFOLD_CELL_NUMBER, .value = (double)whole};
    }
    return parse_decimal(text);
}
