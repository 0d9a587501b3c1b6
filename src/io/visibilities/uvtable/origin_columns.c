#include "io/visibilities/uvtable/origin_columns.h"

#include "core/memory.h"
#include "io/fits/sky_frame.h"

#include <math.h>

// The first column that has one of these names, which are in small letters and have a space before and after.
static int find_column(const gfold_heading *heading, const char *names) {
    for (int i = 0; i < GFOLD_MIN(heading->count, GFOLD_MOST_FIELDS); i++) {
        char word[GFOLD_HEADING_TEXT + 2] = " ";
        size_t length = 1;
        for (const char *next = heading->columns[i].text; *next != '\0'; next++) {
            word[length] = *next;
            length += strchr(" _-.#\"()[]", *next) == NULL;
        }
        word[length] = ' ';
        gfold_lower_ascii(word);
        if (strstr(names, word) != NULL) {
            return i;
        }
    }
    return -1;
}

// A time without a unit could be any of these, and is left unread.
static void find_time(const gfold_heading *heading, double start_mjd, gfold_origin_columns *columns) {
    const double day = floor(start_mjd);
    const struct {
        const char *names;
        double mjd_zero, per_day;
    } kinds[] = {{" mjd timemjd ", 0, 1},
                 {" jd timejd ", -GFOLD_MJD_ZERO, 1},
                 {" timeutc timeh timehr timehours ", day, 24},
                 {" times timesec timeseconds ", day, GFOLD_SECONDS_A_DAY}};
    for (size_t i = 0; columns->time < 0 && i < GFOLD_COUNT_OF(kinds); i++) {
        columns->time = find_column(heading, kinds[i].names);
        columns->mjd_zero = kinds[i].mjd_zero;
        columns->per_day = kinds[i].per_day;
    }
}

gfold_origin_columns gfold_origin_columns_find(const gfold_heading *heading, double start_mjd,
                                               gfold_origins *origins) {
    gfold_origin_columns columns = {.station = {find_column(heading, " station1 antenna1 ant1 t1 "),
                                                find_column(heading, " station2 antenna2 ant2 t2 ")},
                                    .time = -1,
                                    .field = find_column(heading, " field fieldid ")};
    find_time(heading, start_mjd, &columns);
    origins->has_stations = columns.station[0] >= 0 && columns.station[1] >= 0;
    origins->has_time = columns.time >= 0;
    origins->has_fields = columns.field >= 0;
    return columns;
}

static double read_number(char *const *fields, int column) {
    double value = NAN;
    return column >= 0 && gfold_parse_field(fields[column], &value) ? value : NAN;
}

gfold_status gfold_origin_columns_read(const gfold_origin_columns *columns, char *const *fields,
                                       size_t sample, gfold_origins *origins) {
    for (size_t side = 0; origins->has_stations && side < 2; side++) {
        GFOLD_CHECK(
            gfold_origins_station(origins, fields[columns->station[side]], &origins->station[side][sample]));
    }
    origins->time[sample] = columns->mjd_zero + read_number(fields, columns->time) / columns->per_day;
    origins->field[sample] = gfold_origins_number(read_number(fields, columns->field));
    return GFOLD_OK;
}
