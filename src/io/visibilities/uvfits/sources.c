// Files of several sources: choosing one, and what the AIPS SU table says of it.
#include "core/key_index.h"
#include "core/text.h"
#include "io/visibilities/uvfits/uvfits.h"

#include <math.h>
#include <strings.h>

enum {
    MOST_LISTED = 40
};

typedef struct table_source {
    int number;
    char name[FLEN_VALUE];
} table_source;

// The table's rows; none if there is no table.
typedef struct catalogue {
    gfold_fits_table *table;
    table_source *sources;
    size_t count;
} catalogue;

// Leaves the file at its groups. Free the sources even after a failure.
static gfold_status read_catalogue(const gfold_uvfits *uvfits, catalogue *known) {
    *known = (catalogue){gfold_fits_latest_table(&uvfits->tables, "AIPS SU"), NULL, 0};
    if (known->table == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_fits_enter_table(known->table));
    GFOLD_CHECK(GFOLD_NEW(known->sources, known->table->rows));
    for (; known->count < known->table->rows; known->count++) {
        table_source *source = &known->sources[known->count];
        double number = (double)known->count + 1;
        GFOLD_CHECK(gfold_fits_read_optional(known->table, "ID. NO.", known->count, 1, &number));
        GFOLD_CHECK(gfold_fits_read_name(known->table, "SOURCE", known->count, source->name));
        source->number = gfold_uvfits_integer(number);
    }
    return gfold_uvfits_enter_groups(uvfits);
}

static const table_source *find_number(const catalogue *known, int number) {
    for (size_t i = 0; i < known->count; i++) {
        if (known->sources[i].number == number) {
            return &known->sources[i];
        }
    }
    return NULL;
}

// The sources that have rows, in order of appearance, a line for each.
static gfold_status list_sources(const gfold_uvfits *uvfits, const catalogue *known, char *text,
                                 size_t size) {
    int numbers[MOST_LISTED];
    long rows[MOST_LISTED + 1] = {0};
    size_t count = 0;
    for (long group = 1; group <= uvfits->groups; group++) {
        gfold_uvfits_row row;
        GFOLD_CHECK(gfold_uvfits_read_row(uvfits, group, &row));
        size_t place = 0;
        while (place < count && numbers[place] != row.source) {
            place++;
        }
        if (place == count && count < MOST_LISTED) {
            numbers[count++] = row.source;
        }
        rows[place]++;
    }
    for (size_t i = 0; i < count; i++) {
        const table_source *source = find_number(known, numbers[i]);
        gfold_append(text, size, "\n  %d  %s (%ld rows)", numbers[i],
                     source != NULL && source->name[0] != '\0' ? source->name : "unnamed", rows[i]);
    }
    if (rows[MOST_LISTED] > 0) {
        gfold_append(text, size, "\n  and others (%ld rows)", rows[MOST_LISTED]);
    }
    return GFOLD_OK;
}

gfold_status gfold_uvfits_list_fields(const char *path, gfold_field_list *list) {
    gfold_status status = GFOLD_OK;
    gfold_uvfits uvfits = {0};
    catalogue known = {0};
    gfold_key_index seen = {0};
    GFOLD_TRY(gfold_uvfits_open(path, &uvfits));
    GFOLD_TRY(uvfits.has[GFOLD_ROLE_SOURCE] ? read_catalogue(&uvfits, &known) : GFOLD_OK);
    for (long group = 1; uvfits.has[GFOLD_ROLE_SOURCE] && group <= uvfits.groups; group++) {
        gfold_uvfits_row row;
        size_t index = 0;
        GFOLD_TRY(gfold_uvfits_read_row(&uvfits, group, &row));
        GFOLD_TRY(gfold_key_include(&seen, (gfold_key){(uint64_t)row.source, 0}, &index));
        if (index == list->count) {
            const table_source *source = find_number(&known, row.source);
            GFOLD_TRY(gfold_field_list_add(list, row.source, source != NULL ? source->name : ""));
        }
    }
done:
    gfold_key_index_clear(&seen);
    free(known.sources);
    gfold_uvfits_close(&uvfits);
    return status;
}

// `cause` and `field` follow the path in the message.
static gfold_status refuse(const gfold_uvfits *uvfits, const catalogue *known, const char *cause,
                           const char *field) {
    char list[MOST_LISTED * (FLEN_VALUE + 32)] = "";
    GFOLD_CHECK(list_sources(uvfits, known, list, sizeof list));
    return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                      "%s %s%s; choose one of these with --field NAME or --field N, or a mosaic with a list "
                      "of them or --field all:%s",
                      uvfits->path, cause, field, list);
}

gfold_status gfold_uvfits_ask_for_field(const gfold_uvfits *uvfits) {
    catalogue known;
    gfold_status status = read_catalogue(uvfits, &known);
    if (status == GFOLD_OK) {
        status = refuse(uvfits, &known, "holds several sources", "");
    }
    free(known.sources);
    return status;
}

// A `group` of 0 says that the source has no rows.
static gfold_status find_first_row(const gfold_uvfits *uvfits, int source, gfold_uvfits_row *first) {
    for (long group = 1; group <= uvfits->groups; group++) {
        GFOLD_CHECK(gfold_uvfits_read_row(uvfits, group, first));
        if (first->source == source) {
            return GFOLD_OK;
        }
    }
    first->group = 0;
    return GFOLD_OK;
}

// A table may keep sources whose rows were left behind by a split, and those do not count.
static gfold_status find_name(const gfold_uvfits *uvfits, const catalogue *known, const char *field,
                              int (*compare)(const char *, const char *), gfold_uvfits_row *first) {
    for (size_t i = 0; i < known->count && first->group == 0; i++) {
        if (compare(known->sources[i].name, field) == 0) {
            GFOLD_CHECK(find_first_row(uvfits, known->sources[i].number, first));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_uvfits_find_field(const gfold_uvfits *uvfits, const char *field, gfold_uvfits_row *first) {
    if (field[0] == '\0' || !uvfits->has[GFOLD_ROLE_SOURCE]) {
        return gfold_uvfits_read_row(uvfits, 1, first);
    }
    gfold_status status = GFOLD_OK;
    catalogue known;
    *first = (gfold_uvfits_row){0};
    GFOLD_TRY(read_catalogue(uvfits, &known));
    if (gfold_field_number(field) >= 0) {
        GFOLD_TRY(find_first_row(uvfits, gfold_field_number(field), first));
    }
    GFOLD_TRY(first->group == 0 ? find_name(uvfits, &known, field, strcmp, first) : GFOLD_OK);
    GFOLD_TRY(first->group == 0 ? find_name(uvfits, &known, field, strcasecmp, first) : GFOLD_OK);
    if (first->group == 0) {
        status = refuse(uvfits, &known, "has no rows of the source ", field);
    }
done:
    free(known.sources);
    return status;
}

// The table has a value for each IF. Some writers give a single one, for all.
static gfold_status read_for_channels(const gfold_uvfits *uvfits, const gfold_fits_table *table,
                                      const char *column, size_t row, double *values) {
    const size_t bands = uvfits->band.wcs.length;
    const size_t given = gfold_fits_column_width(table, column) == 1 ? 1 : bands;
    GFOLD_CHECK(gfold_fits_read_optional(table, column, row, given, values));
    for (size_t channel = uvfits->channels; channel-- > 0;) {
        const double value = values[given == 1 ? 0 : channel / uvfits->frequency.wcs.length];
        values[channel] = isfinite(value) ? value : 0;
    }
    return GFOLD_OK;
}

static gfold_status read_position(const gfold_fits_table *table, size_t row,
                                  gfold_visibility_header *header) {
    double ra = 0;
    double dec = 0;
    double equinox = 0;
    GFOLD_CHECK(gfold_fits_read_optional(table, "RAEPO", row, 1, &ra));
    GFOLD_CHECK(gfold_fits_read_optional(table, "DECEPO", row, 1, &dec));
    GFOLD_CHECK(gfold_fits_read_optional(table, "EPOCH", row, 1, &equinox));
    if (ra != 0 || dec != 0) {
        header->has_pointing = true;
        header->ra = ra;
        header->dec = dec;
    }
    if (equinox > 0 && isfinite(equinox)) {
        // The header's system is not this source's if they are on either side of the change from FK4.
        const bool header_is_old = header->celestial_system != NULL && header->celestial_system[2] == '4';
        header->celestial_system = header_is_old == (equinox < 1984) ? header->celestial_system : NULL;
        header->equinox = equinox;
    }
    return GFOLD_OK;
}

// Rows without a source number are of the table's only source, or else of the one that the header describes.
static const table_source *find_source(const gfold_uvfits *uvfits, const catalogue *known, int number) {
    if (uvfits->has[GFOLD_ROLE_SOURCE]) {
        return find_number(known, number);
    }
    return known->count == 1 ? known->sources : NULL;
}

gfold_status gfold_uvfits_read_source(const gfold_uvfits *uvfits, int number,
                                      gfold_visibility_header *header) {
    gfold_status status = GFOLD_OK;
    catalogue known;
    double *offsets = NULL;
    GFOLD_TRY(read_catalogue(uvfits, &known));
    const table_source *source = find_source(uvfits, &known, number);
    header->lists_sources = uvfits->has[GFOLD_ROLE_SOURCE];
    // When AIPS splits a source out, it moves the position and the frequency offsets into the header.
    if (source == NULL || (!header->lists_sources && header->has_pointing)) {
        goto done;
    }
    const size_t row = (size_t)(source - known.sources);
    if (source->name[0] != '\0') {
        memcpy(header->object, source->name, sizeof source->name);
    }
    GFOLD_TRY(gfold_fits_enter_table(known.table));
    GFOLD_TRY(read_position(known.table, row, header));
    GFOLD_TRY(GFOLD_NEW(offsets, uvfits->channels));
    GFOLD_TRY(GFOLD_NEW(header->rest_frequencies, uvfits->channels));
    GFOLD_TRY(read_for_channels(uvfits, known.table, "FREQOFF", row, offsets));
    GFOLD_TRY(read_for_channels(uvfits, known.table, "RESTFREQ", row, header->rest_frequencies));
    for (size_t channel = 0; channel < uvfits->channels; channel++) {
        header->frequency[channel] += offsets[channel];
    }
    status = gfold_uvfits_enter_groups(uvfits);
done:
    free(offsets);
    free(known.sources);
    return status;
}

gfold_status gfold_uvfits_warn_of_field(const gfold_uvfits *uvfits, const char *field, int number,
                                        const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    catalogue known;
    GFOLD_TRY(read_catalogue(uvfits, &known));
    const table_source *chosen = find_source(uvfits, &known, number);
    if (!uvfits->has[GFOLD_ROLE_SOURCE]) {
        goto done;
    }
    if (chosen == NULL && (known.count > 0 || field[0] != '\0')) {
        gfold_warn(observer, "doubtful-field",
                   "%s: no source table (AIPS SU) lists its source %d, so the name and the phase centre are "
                   "the header's, and may be another source's; check the image's coordinates",
                   uvfits->path, number);
    }
    for (size_t i = 0; i < known.count && gfold_field_number(field) == number; i++) {
        if (known.sources[i].number != number && strcmp(known.sources[i].name, field) == 0) {
            gfold_warn(observer, "doubtful-field",
                       "%s: --field %s is taken as the source of that number; for the one of that name, give "
                       "--field %d",
                       uvfits->path, field, known.sources[i].number);
            break;
        }
    }
done:
    free(known.sources);
    return status;
}
