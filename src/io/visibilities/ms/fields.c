// Listing, and choosing one of, a Measurement Set's fields.
#include "core/memory.h"
#include "core/text.h"
#include "io/visibilities/ms/ms.h"
#include <math.h>
#include <strings.h>

enum {
    MOST_LISTED = 24
};

typedef struct field {
    uint64_t rows;
    char name[GFOLD_OBJECT_NAME];
} field;

static gfold_status count_rows(const gfold_ms *ms, field *fields, size_t count) {
    for (uint64_t row = 0; row < gfold_casa_rows(ms->table); row++) {
        uint64_t id = 0;
        GFOLD_CHECK(gfold_ms_read_id(ms->field_ids, row, &id));
        if (id >= count) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, row %llu: FIELD has no row %lld; export the set again",
                              ms->path, (unsigned long long)row, (long long)id);
        }
        fields[id].rows++;
    }
    return GFOLD_OK;
}

// Free the fields even after a failure.
static gfold_status read_fields(const gfold_ms *ms, gfold_casa_table **table, field **fields, size_t *count) {
    GFOLD_CHECK(gfold_casa_subtable(ms->table, "FIELD", true, table));
    *count = (size_t)gfold_casa_rows(*table);
    GFOLD_CHECK(GFOLD_NEW(*fields, *count));
    GFOLD_CHECK(count_rows(ms, *fields, *count));
    for (size_t index = 0; index < *count; index++) {
        field *own = *fields + index;
        GFOLD_CHECK(own->rows > 0 ? gfold_ms_look_up_name(*table, "NAME", index, own->name) : GFOLD_OK);
    }
    return GFOLD_OK;
}

gfold_status gfold_ms_list_fields(const char *path, gfold_field_list *list) {
    gfold_status status = GFOLD_OK;
    gfold_ms ms = {.path = path};
    gfold_casa_table *table = NULL;
    field *fields = NULL;
    size_t count = 0;
    GFOLD_TRY(gfold_casa_open(path, &ms.table));
    GFOLD_TRY(gfold_casa_find(ms.table, "FIELD_ID", true, &ms.field_ids));
    GFOLD_TRY(read_fields(&ms, &table, &fields, &count));
    for (size_t index = 0; index < count; index++) {
        GFOLD_TRY(fields[index].rows > 0 ? gfold_field_list_add(list, (int)index, fields[index].name)
                                         : GFOLD_OK);
    }
done:
    free(fields);
    gfold_casa_close(ms.table);
    return status;
}

// The ways to match, from the surest. With nothing wanted, every field matches.
static bool matches(int way, const char *wanted, const field *fields, size_t index) {
    return way == 0   ? wanted[0] == '\0' || gfold_field_number(wanted) == (int)index
           : way == 1 ? strcmp(wanted, fields[index].name) == 0
                      : strcasecmp(wanted, fields[index].name) == 0;
}

static gfold_status refuse_with_list(const gfold_ms *ms, const char *wanted, const field *fields,
                                     size_t count) {
    char list[MOST_LISTED * (GFOLD_OBJECT_NAME + 40)] = "";
    size_t listed = 0;
    for (size_t index = 0; index < count; index++) {
        if (fields[index].rows > 0 && listed++ < MOST_LISTED) {
            gfold_append(list, sizeof list, "\n  %zu  %s (%llu rows)", index, fields[index].name,
                         (unsigned long long)fields[index].rows);
        }
    }
    if (listed > MOST_LISTED) {
        gfold_append(list, sizeof list, "\n  and %zu more", listed - MOST_LISTED);
    }
    if (listed == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has no rows; check the selection that made it", ms->path);
    }
    return GFOLD_FAIL(
        GFOLD_ERROR_INPUT,
        "%s holds %s%.100s; choose one of these with --field NAME or --field N, or a mosaic with "
        "a list of them or --field all:%s",
        ms->path, wanted[0] == '\0' ? "several fields" : "no field ", wanted, list);
}

static gfold_status choose(gfold_ms *ms, const char *wanted, const field *fields, size_t count) {
    size_t found = 0;
    for (int way = 0; way < 3 && found == 0; way++) {
        for (size_t index = 0; index < count; index++) {
            if (fields[index].rows > 0 && matches(way, wanted, fields, index)) {
                ms->field = index;
                found++;
            }
        }
    }
    return found == 1 ? GFOLD_OK : refuse_with_list(ms, wanted, fields, count);
}

// A field that moves has a polynomial in time, or an offset from an ephemeris.
static gfold_status read_direction(gfold_ms *ms, gfold_casa_table *table, gfold_visibility_header *header) {
    static const struct {
        const char *frame, *system;
        double equinox;
    } FRAMES[] = {{"J2000", "FK5", 2000}, {"ICRS", "ICRS", 0}, {"B1950", "FK4", 1950}};
    gfold_casa_column *directions = NULL;
    gfold_casa_cell direction;
    uint64_t ephemeris = 0;
    GFOLD_CHECK(gfold_casa_find(table, "PHASE_DIR", true, &directions));
    GFOLD_CHECK(gfold_casa_frame(directions, ms->field, ms->direction_frame, sizeof ms->direction_frame));
    GFOLD_CHECK(gfold_ms_look_up_id(table, "EPHEMERIS_ID", ms->field, &ephemeris));
    GFOLD_CHECK(gfold_casa_read(directions, ms->field, &direction));
    ms->field_moves = ephemeris != UINT64_MAX || direction.count > 2;
    for (size_t index = 0; index < GFOLD_COUNT_OF(FRAMES) && direction.count == 2 && !ms->field_moves;
         index++) {
        if (strcasecmp(ms->direction_frame, FRAMES[index].frame) == 0) {
            header->has_pointing = ms->has_direction = true;
            header->ra = fmod(direction.values[0] / (3600 * GFOLD_ARCSEC), 360);
            header->dec = direction.values[1] / (3600 * GFOLD_ARCSEC);
            header->celestial_system = FRAMES[index].system;
            header->equinox = FRAMES[index].equinox;
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_ms_choose_field(gfold_ms *ms, const char *wanted, gfold_visibility_header *header) {
    gfold_status status = GFOLD_OK;
    gfold_casa_table *table = NULL;
    field *fields = NULL;
    size_t count = 0;
    GFOLD_TRY(read_fields(ms, &table, &fields, &count));
    GFOLD_TRY(choose(ms, wanted, fields, count));
    memcpy(header->object, fields[ms->field].name, sizeof header->object);
    header->lists_sources = true;
    gfold_append(header->contents, sizeof header->contents, "field %llu: %s, %llu of %llu rows\n",
                 (unsigned long long)ms->field, header->object, (unsigned long long)fields[ms->field].rows,
                 (unsigned long long)gfold_casa_rows(ms->table));
    status = read_direction(ms, table, header);
done:
    free(fields);
    return status;
}
