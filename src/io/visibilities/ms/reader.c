// The rows of a Measurement Set as samples of Stokes I.
#include "core/memory.h"
#include "core/text.h"
#include "io/fits/sky_frame.h"
#include "io/visibilities/ms/ms.h"
#include "io/visibilities/origins.h"
#include "io/visibilities/stokes.h"

typedef struct ms_reader {
    gfold_ms ms;
    gfold_casa_column *uvw, *data, *flags, *row_flags, *weights, *channel_weights, *antennas[2], *times,
        *scans;
    const char *data_name;
    bool data_was_chosen; // between two that are filled
    size_t station_count;
    uint32_t *stations; // of each antenna, if origins are asked for
    uint64_t next_row;
    // The row in hand.
    const gfold_ms_setup *setup;
    size_t channel;
    uint64_t antenna[2];
    gfold_casa_cell baseline, values, flagged, weight;
    bool row_is_flagged;
} ms_reader;

// Programs often add such a column and leave it empty, or full of zeros. It is then NULL.
static gfold_status find_filled(const gfold_ms *ms, const char *name, gfold_casa_column **column) {
    GFOLD_CHECK(gfold_casa_find(ms->table, name, false, column));
    for (uint64_t row = ms->first_row; *column != NULL && row < gfold_casa_rows(ms->table); row++) {
        const gfold_ms_setup *setup = NULL;
        gfold_casa_cell cell = {0};
        GFOLD_CHECK(gfold_ms_setup_of(ms, row, &setup));
        GFOLD_CHECK(setup != NULL ? gfold_casa_read(*column, row, &cell) : GFOLD_OK);
        for (size_t index = 0; index < cell.count; index++) {
            if (cell.values[index] != 0 && isfinite(cell.values[index])) {
                return GFOLD_OK;
            }
        }
    }
    *column = NULL;
    return GFOLD_OK;
}

static gfold_status choose_data(ms_reader *reader, gfold_data_column wanted) {
    GFOLD_CHECK(wanted != GFOLD_COLUMN_DATA ? find_filled(&reader->ms, "CORRECTED_DATA", &reader->data)
                                            : GFOLD_OK);
    reader->data_name = reader->data != NULL ? "CORRECTED_DATA" : "DATA";
    reader->data_was_chosen = reader->data != NULL && wanted == GFOLD_COLUMN_AUTO;
    if (reader->data == NULL && wanted == GFOLD_COLUMN_CORRECTED) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no filled CORRECTED_DATA; if it was split out after calibration, use "
                          "--data-column data",
                          reader->ms.path);
    }
    return reader->data == NULL ? gfold_casa_find(reader->ms.table, "DATA", true, &reader->data) : GFOLD_OK;
}

static gfold_status find_columns(ms_reader *reader) {
    const struct {
        const char *name;
        gfold_casa_column **column;
    } required[] = {{"FIELD_ID", &reader->ms.field_ids},
                    {"DATA_DESC_ID", &reader->ms.setup_ids},
                    {"UVW", &reader->uvw},
                    {"FLAG", &reader->flags},
                    {"FLAG_ROW", &reader->row_flags},
                    {"WEIGHT", &reader->weights},
                    {"ANTENNA1", &reader->antennas[0]},
                    {"ANTENNA2", &reader->antennas[1]},
                    {"TIME", &reader->times}};
    for (size_t index = 0; index < GFOLD_COUNT_OF(required); index++) {
        GFOLD_CHECK(gfold_casa_find(reader->ms.table, required[index].name, true, required[index].column));
    }
    return gfold_casa_find(reader->ms.table, "SCAN_NUMBER", false, &reader->scans);
}

static gfold_status read_time(const ms_reader *reader, uint64_t row, double *mjd) {
    gfold_casa_cell time;
    GFOLD_CHECK(gfold_casa_read(reader->times, row, &time));
    *mjd = time.count > 0 ? time.values[0] / GFOLD_SECONDS_A_DAY : NAN;
    return GFOLD_OK;
}

static gfold_status note_dish(gfold_casa_column *diameters, uint64_t antenna, double *dish) {
    gfold_casa_cell diameter;
    GFOLD_CHECK(gfold_casa_read(diameters, antenna, &diameter));
    gfold_note_dish(dish, diameter.count == 1 ? diameter.values[0] : 0);
    return GFOLD_OK;
}

// Where the set has dishes of several sizes, a field may still have only one.
static gfold_status find_dish(const ms_reader *reader, double *dish) {
    gfold_casa_table *antennas = NULL;
    gfold_casa_column *diameters = NULL;
    GFOLD_CHECK(gfold_casa_subtable(reader->ms.table, "ANTENNA", false, &antennas));
    GFOLD_CHECK(gfold_casa_find(antennas, "DISH_DIAMETER", false, &diameters));
    *dish = -1;
    for (uint64_t antenna = 0; antenna < gfold_casa_rows(antennas); antenna++) {
        GFOLD_CHECK(note_dish(diameters, antenna, dish));
    }
    const bool differ = *dish == 0;
    *dish = differ ? -1 : *dish;
    for (uint64_t row = reader->ms.first_row; differ && *dish != 0 && row < gfold_casa_rows(reader->ms.table);
         row++) {
        const gfold_ms_setup *setup = NULL;
        GFOLD_CHECK(gfold_ms_setup_of(&reader->ms, row, &setup));
        for (size_t end = 0; setup != NULL && end < 2; end++) {
            uint64_t antenna = 0;
            GFOLD_CHECK(gfold_ms_read_id(reader->antennas[end], row, &antenna));
            GFOLD_CHECK(note_dish(antenna < gfold_casa_rows(antennas) ? diameters : NULL, antenna, dish));
        }
    }
    *dish = fmax(*dish, 0);
    return GFOLD_OK;
}

static gfold_status describe(const ms_reader *reader, gfold_visibility_header *header) {
    gfold_casa_table *observations = NULL;
    GFOLD_CHECK(gfold_casa_subtable(reader->ms.table, "OBSERVATION", false, &observations));
    if (gfold_casa_rows(observations) > 0) {
        GFOLD_CHECK(gfold_ms_look_up_name(observations, "TELESCOPE_NAME", 0, header->telescope));
    }
    GFOLD_CHECK(read_time(reader, reader->ms.first_row, &header->start_mjd));
    header->start_mjd = gfold_plausible_mjd(header->start_mjd);
    GFOLD_CHECK(find_dish(reader, &header->dish));
    header->format = "Measurement Set";
    header->units = GFOLD_UV_METRES;
    header->has_w = header->casa_sign = header->has_windows = true;
    gfold_append(header->contents, sizeof header->contents, "columns: %s and %s\n", reader->data_name,
                 reader->channel_weights != NULL ? "WEIGHT_SPECTRUM" : "WEIGHT");
    return GFOLD_OK;
}

static gfold_status open_ms(const char *path, const gfold_observation_options *options,
                            gfold_visibility_header *header, void **opened) {
    ms_reader *reader = NULL;
    GFOLD_CHECK(GFOLD_NEW(reader, 1));
    *opened = reader;
    reader->ms.path = path;
    GFOLD_CHECK(gfold_casa_open(path, &reader->ms.table));
    GFOLD_CHECK(find_columns(reader));
    GFOLD_CHECK(gfold_ms_choose_field(&reader->ms, options->field, header));
    GFOLD_CHECK(gfold_ms_choose_windows(&reader->ms, options->spw, header));
    GFOLD_CHECK(choose_data(reader, options->data_column));
    GFOLD_CHECK(find_filled(&reader->ms, "WEIGHT_SPECTRUM", &reader->channel_weights));
    reader->next_row = reader->ms.first_row;
    return describe(reader, header);
}

static gfold_status warn_of_ms(void *opened, const gfold_observer *observer) {
    const ms_reader *reader = opened;
    const gfold_ms *ms = &reader->ms;
    if (reader->data_was_chosen) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: CORRECTED_DATA is read; --data-column data reads DATA",
                  ms->path);
    }
    if (ms->field_moves) {
        gfold_log(observer, GFOLD_LOG_NOTE, "%s: the field moves, so images have no celestial coordinates",
                  ms->path);
    } else if (!ms->has_direction) {
        gfold_log(observer, GFOLD_LOG_NOTE,
                  "%s: the field's frame, '%s', is not J2000, ICRS or B1950, so images have no celestial "
                  "coordinates",
                  ms->path, ms->direction_frame);
    }
    return GFOLD_OK;
}

static gfold_status start_origins(void *opened, const gfold_visibility_header *header,
                                  gfold_origins *origins) {
    (void)header;
    ms_reader *reader = opened;
    gfold_casa_table *antennas = NULL;
    GFOLD_CHECK(gfold_casa_subtable(reader->ms.table, "ANTENNA", true, &antennas));
    reader->station_count = (size_t)gfold_casa_rows(antennas);
    GFOLD_CHECK(GFOLD_NEW(reader->stations, reader->station_count));
    for (size_t index = 0; index < reader->station_count; index++) {
        char name[GFOLD_OBJECT_NAME];
        GFOLD_CHECK(gfold_ms_look_up_name(antennas, "NAME", index, name));
        if (name[0] == '\0') {
            snprintf(name, sizeof name, "%zu", index);
        }
        GFOLD_CHECK(gfold_origins_station(origins, name, &reader->stations[index]));
    }
    origins->has_stations = origins->has_time = origins->has_fields = origins->has_scans = true;
    return GFOLD_OK;
}

static gfold_status read_cell(const ms_reader *reader, gfold_casa_column *column, const char *name,
                              size_t count, gfold_casa_cell *cell) {
    const uint64_t row = reader->next_row - 1;
    GFOLD_CHECK(gfold_casa_read(column, row, cell));
    return cell->count == count
               ? GFOLD_OK
               : GFOLD_FAIL(
                     GFOLD_ERROR_INPUT,
                     "%s, row %llu: %s has %zu numbers where its window and correlations need %zu; export "
                     "the set again",
                     reader->ms.path, (unsigned long long)row, name, cell->count, count);
}

// Leaves no setup in hand if the row is not wanted.
static gfold_status read_row(ms_reader *reader) {
    const uint64_t row = reader->next_row++;
    const gfold_ms_setup *setup = NULL;
    reader->setup = NULL;
    GFOLD_CHECK(gfold_ms_setup_of(&reader->ms, row, &setup));
    for (size_t end = 0; setup != NULL && end < 2; end++) {
        GFOLD_CHECK(gfold_ms_read_id(reader->antennas[end], row, &reader->antenna[end]));
    }
    if (setup == NULL || reader->antenna[0] == reader->antenna[1]) {
        return GFOLD_OK;
    }
    const size_t count = setup->channels * setup->correlations;
    gfold_casa_cell row_flag;
    GFOLD_CHECK(read_cell(reader, reader->row_flags, "FLAG_ROW", 1, &row_flag));
    GFOLD_CHECK(read_cell(reader, reader->uvw, "UVW", 3, &reader->baseline));
    reader->row_is_flagged = row_flag.values[0] != 0;
    if (!reader->row_is_flagged) {
        GFOLD_CHECK(read_cell(reader, reader->data, reader->data_name, 2 * count, &reader->values));
        GFOLD_CHECK(read_cell(reader, reader->flags, "FLAG", count, &reader->flagged));
        GFOLD_CHECK(gfold_casa_read(reader->channel_weights, row, &reader->weight));
        if (reader->weight.count == 0) {
            GFOLD_CHECK(read_cell(reader, reader->weights, "WEIGHT", setup->correlations, &reader->weight));
        } else if (reader->weight.count != count) {
            return read_cell(reader, reader->channel_weights, "WEIGHT_SPECTRUM", count, &reader->weight);
        }
    }
    reader->setup = setup;
    reader->channel = 0;
    return GFOLD_OK;
}

static void append_sample(const ms_reader *reader, gfold_visibility_batch *batch) {
    const gfold_ms_setup *setup = reader->setup;
    gfold_stokes_sum sum = {0};
    for (size_t hand = 0; !reader->row_is_flagged && hand < setup->hand_count; hand++) {
        const size_t at = reader->channel * setup->correlations + setup->hands[hand];
        if (reader->flagged.values[at] == 0) {
            gfold_stokes_add(&sum, reader->values.values[2 * at], reader->values.values[2 * at + 1],
                             reader->weight.values[at % reader->weight.count]);
        }
    }
    const size_t i = gfold_stokes_append(sum, batch);
    batch->u[i] = reader->baseline.values[0];
    batch->v[i] = reader->baseline.values[1];
    batch->w[i] = reader->baseline.values[2];
    batch->channel[i] = (uint32_t)(setup->first_channel + reader->channel);
    batch->row[i] = reader->next_row - 1;
}

// As many of the row's channels as fit.
static gfold_status append_row(ms_reader *reader, gfold_visibility_batch *batch) {
    gfold_origins *origins = batch->origins;
    double time = 0;
    GFOLD_CHECK(origins != NULL ? read_time(reader, reader->next_row - 1, &time) : GFOLD_OK);
    uint64_t scan = 0;
    GFOLD_CHECK(origins != NULL ? gfold_ms_read_id(reader->scans, reader->next_row - 1, &scan) : GFOLD_OK);
    for (; reader->channel < reader->setup->channels && batch->count < GFOLD_BATCH_SAMPLES;
         reader->channel++) {
        for (size_t end = 0; origins != NULL && end < 2; end++) {
            const uint64_t antenna = reader->antenna[end];
            origins->station[end][batch->count] =
                antenna < reader->station_count ? reader->stations[antenna] : GFOLD_UNKNOWN_ORIGIN;
            origins->time[batch->count] = time;
            origins->scan[batch->count] = (uint32_t)scan;
            origins->field[batch->count] = (uint32_t)reader->ms.field;
        }
        append_sample(reader, batch);
    }
    return GFOLD_OK;
}

static gfold_status read_ms(void *opened, gfold_visibility_batch *batch) {
    ms_reader *reader = opened;
    while (batch->count < GFOLD_BATCH_SAMPLES) {
        if (reader->setup != NULL && reader->channel < reader->setup->channels) {
            GFOLD_CHECK(append_row(reader, batch));
        } else if (reader->next_row < gfold_casa_rows(reader->ms.table)) {
            GFOLD_CHECK(read_row(reader));
        } else {
            break;
        }
    }
    return GFOLD_OK;
}

static void close_ms(void *opened) {
    ms_reader *reader = opened;
    if (reader != NULL) {
        gfold_casa_close(reader->ms.table);
        free(reader->ms.setups);
        free(reader->stations);
        free(reader);
    }
}

const gfold_visibility_format gfold_ms_visibilities = {open_ms, warn_of_ms, start_origins,
                                                       read_ms, close_ms,   gfold_ms_list_fields};
