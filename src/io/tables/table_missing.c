#include "io/tables/table_missing.h"
#include "core/memory.h"
#include <math.h>

// The limits of float and double, and netCDF's fill value, are beyond this, and are printed to any precision.
#define HUGE_CODE 1e36
#define HUGE_CODE_PRECISION 0.01
// Skewed covariates do reach 9999, so it must lie this many ranges above the rest.
#define POSITIVE_CODE_RANGES 5

gfold_status gfold_missing_declare(const char *list, gfold_missing *missing) {
    GFOLD_CHECK(gfold_names_split(list, &missing->spellings));
    GFOLD_CHECK(GFOLD_NEW(missing->numbers, missing->spellings.count));
    for (size_t i = 0; i < missing->spellings.count; i++) {
        missing->numbers[i] = gfold_cell_parse(gfold_names_get(&missing->spellings, i)).value;
    }
    missing->trusts_codes = strcmp(list, "none") == 0;
    return GFOLD_OK;
}

void gfold_missing_clear(gfold_missing *missing) {
    gfold_names_clear(&missing->spellings);
    free(missing->numbers);
}

bool gfold_missing_has_number(const gfold_missing *missing, double value) {
    for (size_t i = 0; i < missing->spellings.count; i++) {
        const double size = fabs(missing->numbers[i]);
        if (fabs(value - missing->numbers[i]) <= (size > HUGE_CODE ? HUGE_CODE_PRECISION * size : 0)) {
            return true;
        }
    }
    return false;
}

bool gfold_missing_has_text(const gfold_missing *missing, const char *text) {
    return !missing->trusts_codes && gfold_names_find(&missing->spellings, text) != SIZE_MAX;
}

gfold_cell gfold_missing_parse(const gfold_missing *missing, const char *text) {
    const gfold_cell cell = gfold_cell_parse(text);
    if (missing->spellings.count == 0 || missing->trusts_codes) {
        return cell;
    }
    const bool declared = cell.kind == GFOLD_CELL_TEXT ? gfold_missing_has_text(missing, text)
                                                       : gfold_missing_has_number(missing, cell.value);
    return declared ? (gfold_cell){.kind = GFOLD_CELL_MISSING, .value = NAN} : cell;
}

static bool is_code(double value) {
    static const double codes[] = {-999,        -999.9,        -999.99, -9999,  -9999.9,
                                   -9999.99,    -99999,        -999999, -32767, -32768,
                                   -2147483647, -2147483648.0, 9999,    99999,  999999};
    for (size_t i = 0; fabs(value) >= -codes[0] && i < GFOLD_COUNT_OF(codes); i++) {
        if (value == codes[i]) {
            return true;
        }
    }
    return fabs(value) > HUGE_CODE;
}

void gfold_spread_add(gfold_spread *spread, double value, size_t line) {
    if (!is_code(value)) {
        spread->low = spread->has_values ? GFOLD_MIN(spread->low, value) : value;
        spread->high = spread->has_values ? GFOLD_MAX(spread->high, value) : value;
        spread->has_values = true;
    } else if (fabs(value) > fabs(spread->code)) {
        spread->code = value;
        spread->code_line = line;
    }
}

bool gfold_spread_has_stray_code(const gfold_spread *spread) {
    const double range = spread->high - spread->low;
    if (spread->code < 0) {
        return spread->low >= 0 || spread->low - spread->code > range;
    }
    return spread->code > 0 && spread->has_values &&
           spread->code - spread->high > POSITIVE_CODE_RANGES * range;
}
