#include "io/visibilities/uvfits/stations.h"

#include "core/memory.h"
#include "io/fits/sky_frame.h"

#include <math.h>

// `name` serves only if the antenna is new. Without one, it is called by its number.
static gfold_status find_station(gfold_uvfits_stations *stations, int subarray, int antenna, const char *name,
                                 gfold_origins *origins, uint32_t *station) {
    char key[GFOLD_NUMBER_TEXT];
    snprintf(key, sizeof key, subarray > 1 ? "%d:%d" : "%d", antenna, subarray);
    size_t place = gfold_names_find(&stations->keys, key);
    if (place == SIZE_MAX) {
        place = stations->keys.count;
        GFOLD_CHECK(GFOLD_RESERVE(stations->indices, stations->capacity, place + 1));
        GFOLD_CHECK(gfold_origins_station(origins, *name != '\0' ? name : key, &stations->indices[place]));
        GFOLD_CHECK(gfold_names_add(&stations->keys, key));
    }
    *station = stations->indices[place];
    return GFOLD_OK;
}

// Two antennas of one table are two stations, even where a name was cut short and so repeats.
static gfold_status read_table(gfold_fits_table *table, gfold_origins *origins,
                               gfold_uvfits_stations *stations) {
    gfold_status status = GFOLD_OK;
    gfold_names seen = {0};
    GFOLD_TRY(gfold_fits_enter_table(table));
    for (size_t row = 0; row < GFOLD_MIN(table->rows, GFOLD_MAX_STATIONS); row++) {
        char name[FLEN_VALUE + GFOLD_NUMBER_TEXT];
        double number = (double)row + 1;
        GFOLD_TRY(gfold_fits_read_optional(table, "NOSTA", row, 1, &number));
        GFOLD_TRY(gfold_fits_read_name(table, "ANNAME", row, name));
        const int antenna = gfold_uvfits_integer(number);
        if (*name != '\0' && gfold_names_find(&seen, name) != SIZE_MAX) {
            snprintf(name + strlen(name), GFOLD_NUMBER_TEXT, " (%d)", antenna);
        }
        GFOLD_TRY(gfold_names_add(&seen, name));
        GFOLD_TRY(find_station(stations, table->version, antenna, name, origins, &(uint32_t){0}));
    }
done:
    gfold_names_clear(&seen);
    return status;
}

static gfold_status read_index(const gfold_uvfits *uvfits, gfold_uvfits_stations *stations) {
    // Its times have single precision.
    const double slack = 1 / GFOLD_SECONDS_A_DAY;
    gfold_fits_table *table = gfold_fits_latest_table(&uvfits->tables, "AIPS NX");
    double zero = 0;
    if (table == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_uvfits_time_zero(uvfits, &zero));
    GFOLD_CHECK(gfold_fits_enter_table(table));
    GFOLD_CHECK(GFOLD_NEW(stations->scans, table->rows));
    for (; stations->scan_count < table->rows; stations->scan_count++) {
        double middle = NAN;
        double length = 0;
        GFOLD_CHECK(gfold_fits_read_optional(table, "TIME", stations->scan_count, 1, &middle));
        GFOLD_CHECK(gfold_fits_read_optional(table, "TIME INTERVAL", stations->scan_count, 1, &length));
        stations->scans[stations->scan_count][0] = zero + middle - length / 2 - slack;
        stations->scans[stations->scan_count][1] = zero + middle + length / 2 + slack;
    }
    return GFOLD_OK;
}

// Groups mostly come in order of time, so the search starts where the last one ended.
static uint32_t find_scan(gfold_uvfits_stations *stations, double date) {
    for (size_t step = 0; step < stations->scan_count; step++) {
        const size_t scan = (stations->latest_scan + step) % stations->scan_count;
        if (date >= stations->scans[scan][0] && date <= stations->scans[scan][1]) {
            stations->latest_scan = scan;
            return (uint32_t)scan;
        }
    }
    return GFOLD_UNKNOWN_ORIGIN;
}

gfold_status gfold_uvfits_stations_read(const gfold_uvfits *uvfits, double start_mjd, gfold_origins *origins,
                                        gfold_uvfits_stations *stations) {
    const bool *has = uvfits->has;
    origins->has_stations =
        has[GFOLD_ROLE_BASELINE] || (has[GFOLD_ROLE_FIRST_ANTENNA] && has[GFOLD_ROLE_SECOND_ANTENNA]);
    origins->has_time = has[GFOLD_ROLE_DATE];
    origins->has_fields = has[GFOLD_ROLE_SOURCE];
    gfold_uvfits_row first;
    GFOLD_CHECK(gfold_uvfits_read_row(uvfits, 1, &first));
    // A DATE that is too small to be a Julian date counts from the day of the observation.
    stations->mjd_zero = first.date > GFOLD_MJD_ZERO ? -GFOLD_MJD_ZERO : floor(start_mjd);
    GFOLD_CHECK(read_index(uvfits, stations));
    origins->has_scans = stations->scan_count > 0;
    for (size_t i = 0; origins->has_stations && i < uvfits->tables.count; i++) {
        gfold_fits_table *table = &uvfits->tables.tables[i];
        GFOLD_CHECK(strcmp(table->name, "AIPS AN") == 0 ? read_table(table, origins, stations) : GFOLD_OK);
    }
    return gfold_uvfits_enter_groups(uvfits);
}

void gfold_uvfits_stations_clear(gfold_uvfits_stations *stations) {
    gfold_names_clear(&stations->keys);
    free(stations->indices);
    free(stations->scans);
}

gfold_status gfold_uvfits_fill_origins(gfold_uvfits_stations *stations, const gfold_uvfits_row *row,
                                       size_t first, size_t end, gfold_origins *origins) {
    uint32_t pair[2] = {0};
    for (size_t side = 0; origins->has_stations && side < 2; side++) {
        GFOLD_CHECK(find_station(stations, row->subarray, row->antennas[side], "", origins, &pair[side]));
    }
    const uint32_t scan = find_scan(stations, row->date);
    for (size_t i = first; i < end; i++) {
        origins->scan[i] = scan;
        origins->station[0][i] = pair[0];
        origins->station[1][i] = pair[1];
        origins->time[i] = row->date + stations->mjd_zero;
        origins->field[i] = (uint32_t)row->source;
    }
    return GFOLD_OK;
}
