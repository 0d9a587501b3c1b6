#include "io/visibilities/origins.h"

#include "core/sized.h"
#include "io/fits/sky_frame.h"

#include <math.h>
#include <stdio.h>

gfold_status gfold_origins_station(gfold_origins *origins, const char *name, uint32_t *station) {
    char printable[GFOLD_OBJECT_NAME];
    size_t index = GFOLD_UNKNOWN_ORIGIN;
    snprintf(printable, sizeof printable, "%s", name);
    gfold_keep_printable(printable);
    if (origins->is_complete && *name != '\0' && gfold_names_find(origins->stations, printable) == SIZE_MAX) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "a file gained the station '%s' while it was being read; run again", printable);
    }
    GFOLD_CHECK(*name != '\0' ? gfold_names_include(origins->stations, printable, &index) : GFOLD_OK);
    *station = (uint32_t)index;
    return origins->stations->count <= GFOLD_MAX_STATIONS
               ? GFOLD_OK
               : GFOLD_FAIL(
                     GFOLD_ERROR_INPUT,
                     "the files name more than %d stations, such as '%s'; check what they call stations",
                     GFOLD_MAX_STATIONS, printable);
}

uint32_t gfold_origins_number(double value) {
    return value >= 0 && value < GFOLD_UNKNOWN_ORIGIN && value == floor(value) ? (uint32_t)value
                                                                               : GFOLD_UNKNOWN_ORIGIN;
}

void gfold_origins_select(gfold_origins *origins, const gfold_visibility_batch *batch, uint32_t first,
                          uint32_t last) {
    for (size_t i = 0, kept = 0; i < batch->count; i++) {
        if (batch->channel[i] >= first && batch->channel[i] <= last) {
            origins->station[0][kept] = origins->station[0][i];
            origins->station[1][kept] = origins->station[1][i];
            origins->time[kept] = origins->time[i];
            origins->scan[kept] = origins->scan[i];
            origins->field[kept++] = origins->field[i];
        }
    }
}

void gfold_origins_lend(const gfold_origins *origins, gfold_visibilities *block) {
    // More than the first release's, since no program of that release asks for them.
    block->size = GFOLD_SIZE_UP_TO(gfold_visibilities, interval);
    block->station1 = origins->has_stations ? origins->station[0] : NULL;
    block->station2 = origins->has_stations ? origins->station[1] : NULL;
    block->time = origins->has_time ? origins->time : NULL;
    block->field = origins->has_fields ? origins->field : NULL;
}
