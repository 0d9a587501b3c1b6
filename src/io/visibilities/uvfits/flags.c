// Automatic flaggers write a row for each bad integration, and groups come in any order. So flags are sorted
// by antennas and start, and a group searches only those of its baseline, its antennas and the array.
#include "io/visibilities/uvfits/flags.h"

#include "core/memory.h"

#include <float.h>
#include <math.h>
#include <strings.h>

enum {
    POLARIZATIONS = 4
};

typedef struct flag {
    int low, high; // antennas: 0 and 0 for all, 0 and one for its every baseline
    double start, end;
    ptrdiff_t outlasted_by;         // the nearest flag before this that ends later; -1 if none
    int subarray;                   // 0 for all
    uint32_t bands[2], channels[2]; // from 0; the second is past the last
    uint8_t hands;
} flag;

struct gfold_uvfits_flags {
    const gfold_uvfits *uvfits;
    int version;
    size_t table_rows, unusable;
    double time_zero;
    flag *flags;
    size_t count, capacity;
    uint8_t *mask;
    // The flags on all antennas change only with the time, and interference may make them many.
    uint8_t *common;
    gfold_uvfits_row common_row;
};

// A first and a last number, counted from 1, of which 0 leaves that end open.
static void take_range(const double given[2], size_t length, uint32_t range[2]) {
    const size_t last = (size_t)gfold_uvfits_integer(given[1]);
    range[0] = (uint32_t)GFOLD_MAX(gfold_uvfits_integer(given[0]), 1) - 1;
    range[1] = (uint32_t)(last == 0 ? length : GFOLD_MIN(last, length));
}

// Neither single precision nor the rounding of a Julian date may lose an end of the range.
static void take_times(const double given[2], flag *made) {
    const bool always = given[0] == 0 && given[1] == 0;
    made->start = always || !isfinite(given[0]) ? -INFINITY : given[0] - FLT_EPSILON * fabs(given[0]) - 1e-9;
    made->end = always || !isfinite(given[1]) ? INFINITY : given[1] + FLT_EPSILON * fabs(given[1]) + 1e-9;
}

// 0 or less means any, in the table or in the groups.
static bool matches(double wanted, int number) {
    return number == 0 || gfold_uvfits_integer(wanted) == 0 || gfold_uvfits_integer(wanted) == number;
}

// Leaves no hands in a flag that does not bear on what is read.
static gfold_status read_flag(const gfold_uvfits *uvfits, const gfold_fits_table *table, size_t row,
                              const gfold_uvfits_row *first, flag *made) {
    double source = 0;
    double subarray = 0;
    double setup = 0;
    double antennas[2];
    double times[2];
    double bands[2];
    double channels[2];
    double polarizations[POLARIZATIONS];
    const char *time_column = gfold_fits_column_width(table, "TIMERANG") > 0 ? "TIMERANG" : "TIME RANGE";
    GFOLD_CHECK(gfold_fits_read_optional(table, "SOURCE", row, 1, &source));
    GFOLD_CHECK(gfold_fits_read_optional(table, "SUBARRAY", row, 1, &subarray));
    GFOLD_CHECK(gfold_fits_read_optional(table, "FREQ ID", row, 1, &setup));
    GFOLD_CHECK(gfold_fits_read_cell(table, "ANTS", row, 2, antennas));
    GFOLD_CHECK(gfold_fits_read_cell(table, time_column, row, 2, times));
    GFOLD_CHECK(gfold_fits_read_cell(table, "IFS", row, 2, bands));
    GFOLD_CHECK(gfold_fits_read_cell(table, "CHANS", row, 2, channels));
    GFOLD_CHECK(gfold_fits_read_cell(table, "PFLAGS", row, POLARIZATIONS, polarizations));
    *made = (flag){.low = gfold_uvfits_integer(fmin(antennas[0], antennas[1])),
                   .high = gfold_uvfits_integer(fmax(antennas[0], antennas[1])),
                   .subarray = gfold_uvfits_integer(subarray)};
    take_times(times, made);
    take_range(bands, uvfits->band.wcs.length, made->bands);
    take_range(channels, uvfits->frequency.wcs.length, made->channels);
    if (matches(source, first->source) && matches(setup, GFOLD_MAX(first->setup, 1))) {
        for (size_t hand = 0; hand < uvfits->hand_count; hand++) {
            made->hands |= (uint8_t)((polarizations[uvfits->hands[hand].bit] != 0) << hand);
        }
    }
    return GFOLD_OK;
}

static gfold_status read_table(gfold_uvfits_flags *flags, gfold_fits_table *table,
                               const gfold_uvfits_row *first) {
    const bool *has = flags->uvfits->has;
    const bool has_antennas =
        has[GFOLD_ROLE_BASELINE] || (has[GFOLD_ROLE_FIRST_ANTENNA] && has[GFOLD_ROLE_SECOND_ANTENNA]);
    GFOLD_CHECK(gfold_fits_enter_table(table));
    flags->table_rows += table->rows;
    for (size_t row = 0; row < table->rows; row++) {
        flag made;
        GFOLD_CHECK(read_flag(flags->uvfits, table, row, first, &made));
        const bool has_times = isfinite(made.start) || isfinite(made.end);
        if (made.hands != 0 && ((made.high > 0 && !has_antennas) || (has_times && !has[GFOLD_ROLE_DATE]))) {
            flags->unusable++;
        } else if (made.hands != 0) {
            GFOLD_CHECK(GFOLD_RESERVE(flags->flags, flags->capacity, flags->count + 1));
            flags->flags[flags->count++] = made;
        }
    }
    return GFOLD_OK;
}

static int compare_flags(const void *first, const void *second) {
    const flag *a = first;
    const flag *b = second;
    if (a->low != b->low) {
        return a->low < b->low ? -1 : 1;
    }
    if (a->high != b->high) {
        return a->high < b->high ? -1 : 1;
    }
    return (a->start > b->start) - (a->start < b->start);
}

static void index_flags(flag *flags, size_t count) {
    qsort(flags, count, sizeof *flags, compare_flags);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t before = (ptrdiff_t)i - 1;
        while (before >= 0 && flags[before].end <= flags[i].end) {
            before = flags[before].outlasted_by;
        }
        flags[i].outlasted_by = before;
    }
}

// A later version of the table starts as a copy of the one before, so AIPS applies only the highest.
static gfold_status read_version(gfold_uvfits_flags *flags, int version, const gfold_uvfits_row *first) {
    const gfold_uvfits *uvfits = flags->uvfits;
    const gfold_fits_table *latest = gfold_fits_latest_table(&uvfits->tables, "AIPS FG");
    bool found = false;
    flags->version = version != GFOLD_AUTO ? version : latest != NULL ? latest->version : 0;
    for (size_t i = 0; i < uvfits->tables.count; i++) {
        gfold_fits_table *table = &uvfits->tables.tables[i];
        if (strcasecmp(table->name, "AIPS FG") == 0 && table->version == flags->version) {
            found = true;
            const gfold_status status = read_table(flags, table, first);
            if (status != GFOLD_OK) {
                return status != GFOLD_ERROR_INPUT
                           ? status
                           : GFOLD_FAIL(status, "%s, or leave its flags out with --flag-table 0",
                                        gfold_last_error());
            }
        }
    }
    if (flags->version > 0 && !found) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no flag table (AIPS FG) of version %d; leave --flag-table out, to apply "
                          "the highest that it has",
                          uvfits->path, flags->version);
    }
    return gfold_uvfits_enter_groups(uvfits);
}

gfold_status gfold_uvfits_flags_read(const gfold_uvfits *uvfits, int version, const gfold_uvfits_row *first,
                                     gfold_uvfits_flags **made) {
    GFOLD_CHECK(GFOLD_NEW(*made, 1));
    gfold_uvfits_flags *flags = *made;
    flags->uvfits = uvfits;
    GFOLD_CHECK(GFOLD_NEW(flags->mask, uvfits->channels));
    GFOLD_CHECK(GFOLD_NEW(flags->common, uvfits->channels));
    GFOLD_CHECK(read_version(flags, version, first));
    if (flags->count == 0) {
        return GFOLD_OK;
    }
    index_flags(flags->flags, flags->count);
    return gfold_uvfits_time_zero(uvfits, &flags->time_zero);
}

void gfold_uvfits_flags_destroy(gfold_uvfits_flags *flags) {
    if (flags != NULL) {
        free(flags->flags);
        free(flags->mask);
        free(flags->common);
        free(flags);
    }
}

static void mark(const flag *found, size_t per_band, uint8_t *mask) {
    for (size_t band = found->bands[0]; band < found->bands[1]; band++) {
        for (size_t channel = found->channels[0]; channel < found->channels[1]; channel++) {
            mask[band * per_band + channel] |= found->hands;
        }
    }
}

// Walks back from the last flag on these antennas to have started, leaping over those that have ended.
static void mark_current(const gfold_uvfits_flags *flags, int low, int high, const gfold_uvfits_row *row,
                         uint8_t *mask) {
    const flag now = {
        .low = low, .high = high, .start = isfinite(row->date) ? row->date - flags->time_zero : 0};
    size_t started = 0;
    for (size_t beyond = flags->count; started < beyond;) {
        const size_t middle = started + (beyond - started) / 2;
        if (compare_flags(&flags->flags[middle], &now) <= 0) {
            started = middle + 1;
        } else {
            beyond = middle;
        }
    }
    for (ptrdiff_t i = (ptrdiff_t)started - 1;
         i >= 0 && flags->flags[i].low == low && flags->flags[i].high == high;) {
        const flag *found = &flags->flags[i];
        const bool lasts = found->end >= now.start;
        if (lasts && (found->subarray == 0 || found->subarray == row->subarray)) {
            mark(found, flags->uvfits->frequency.wcs.length, mask);
        }
        i = lasts ? i - 1 : found->outlasted_by;
    }
}

const uint8_t *gfold_uvfits_flags_find(gfold_uvfits_flags *flags, const gfold_uvfits_row *row) {
    if (flags->count == 0) {
        return flags->mask;
    }
    if (row->date != flags->common_row.date || row->subarray != flags->common_row.subarray) {
        flags->common_row = *row;
        memset(flags->common, 0, flags->uvfits->channels);
        mark_current(flags, 0, 0, row, flags->common);
    }
    const int low = GFOLD_MIN(row->antennas[0], row->antennas[1]);
    const int high = GFOLD_MAX(row->antennas[0], row->antennas[1]);
    memcpy(flags->mask, flags->common, flags->uvfits->channels);
    mark_current(flags, 0, high, row, flags->mask);
    if (low > 0) {
        mark_current(flags, 0, low, row, flags->mask);
        mark_current(flags, low, high, row, flags->mask);
    }
    return flags->mask;
}

void gfold_uvfits_flags_report(const gfold_uvfits_flags *flags, const gfold_observer *observer) {
    const char *path = flags->uvfits->path;
    if (flags->table_rows > 0) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: applying version %d of its flag table, with %zu row%s", path,
                  flags->version, flags->table_rows, flags->table_rows == 1 ? "" : "s");
    }
    if (flags->unusable > 0) {
        gfold_warn(observer, "unapplied-flags",
                   "%s: %zu rows of its flag table name times or antennas, which its groups do not give, and "
                   "are not applied; export it again with DATE and BASELINE",
                   path, flags->unusable);
    }
    if (flags->uvfits->tables.damaged) {
        gfold_warn(observer, "unapplied-flags",
                   "%s ends in something that is not a whole FITS table, so flags or other tables may be "
                   "lost; copy or export it again",
                   path);
    }
}
