#include "io/visibilities/npz_origins.h"

#include "core/memory.h"

#include <stdio.h>

// Opens the first of `names`, which end with NULL, that the archive has.
static gfold_status open_member(gfold_npz *archive, const char *path, const char *const *names, size_t rows,
                                gfold_npy **array) {
    while (*names != NULL && !gfold_npz_has(archive, *names)) {
        names++;
    }
    if (*names == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_npy_open(archive, *names, array));
    const gfold_npy_header *header = gfold_npy_describe(*array);
    if (header->count != rows || header->kind == GFOLD_NPY_COMPLEX) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s, array '%s': it must hold a real value for each of the %zu visibilities of a "
                          "channel; correct it or leave it out",
                          path, *names, rows);
    }
    return GFOLD_OK;
}

gfold_status gfold_npz_origins_start(gfold_npz_origins *members, gfold_npz *archive, const char *path,
                                     size_t rows, gfold_origins *origins) {
    static const char *const stations[2][4] = {{"station1", "antenna1", "ant1"},
                                               {"station2", "antenna2", "ant2"}};
    static const char *const times[] = {"time_mjd", "time", NULL};
    static const char *const fields[] = {"field", "field_id", NULL};
    gfold_npz_origins_clear(members);
    GFOLD_CHECK(open_member(archive, path, stations[0], rows, &members->station[0]));
    GFOLD_CHECK(open_member(archive, path, stations[1], rows, &members->station[1]));
    GFOLD_CHECK(open_member(archive, path, times, rows, &members->time));
    GFOLD_CHECK(open_member(archive, path, fields, rows, &members->field));
    members->per_day = gfold_npz_has(archive, times[0]) ? 1 : GFOLD_SECONDS_A_DAY; // as a Measurement Set's
    origins->has_stations = members->station[0] != NULL && members->station[1] != NULL;
    origins->has_time = members->time != NULL;
    origins->has_fields = members->field != NULL;
    if (origins->has_stations && gfold_npz_has(archive, "station_names")) {
        GFOLD_CHECK(gfold_npz_read_texts(archive, "station_names", &members->names, &members->name_count));
    }
    for (size_t i = 0; i < members->name_count; i++) {
        GFOLD_CHECK(gfold_origins_station(origins, members->names[i], &(uint32_t){0}));
    }
    return GFOLD_OK;
}

static gfold_status read_station(const gfold_npz_origins *members, gfold_npy *array, gfold_origins *origins,
                                 uint32_t *station) {
    if (gfold_npy_describe(array)->kind == GFOLD_NPY_TEXT) {
        char *name = NULL;
        GFOLD_CHECK(gfold_npy_read_text(array, &name));
        const gfold_status status = gfold_origins_station(origins, name, station);
        free(name);
        return status;
    }
    double value = 0;
    GFOLD_CHECK(gfold_npy_read_doubles(array, 1, &value));
    const uint32_t number = gfold_origins_number(value);
    if (number < members->name_count) {
        return gfold_origins_station(origins, members->names[number], station);
    }
    char digits[GFOLD_NUMBER_TEXT];
    snprintf(digits, sizeof digits, "%lu", (unsigned long)number);
    return gfold_origins_station(origins, number != GFOLD_UNKNOWN_ORIGIN ? digits : "", station);
}

gfold_status gfold_npz_origins_read(gfold_npz_origins *members, size_t count, gfold_origins *origins) {
    for (size_t i = 0; origins->has_stations && i < count; i++) {
        GFOLD_CHECK(read_station(members, members->station[0], origins, &origins->station[0][i]));
        GFOLD_CHECK(read_station(members, members->station[1], origins, &origins->station[1][i]));
    }
    double *values = origins->time; // which serve for the fields first
    if (origins->has_fields) {
        GFOLD_CHECK(gfold_npy_read_doubles(members->field, count, values));
        for (size_t i = 0; i < count; i++) {
            origins->field[i] = gfold_origins_number(values[i]);
        }
    }
    if (origins->has_time) {
        GFOLD_CHECK(gfold_npy_read_doubles(members->time, count, values));
        for (size_t i = 0; i < count; i++) {
            values[i] /= members->per_day;
        }
    }
    return GFOLD_OK;
}

void gfold_npz_origins_clear(gfold_npz_origins *members) {
    gfold_npy_close(members->station[0]);
    gfold_npy_close(members->station[1]);
    gfold_npy_close(members->time);
    gfold_npy_close(members->field);
    gfold_npz_free_texts(members->names, members->name_count);
    *members = (gfold_npz_origins){0};
}
