// UVFITS: one random group for each baseline and time, read as Stokes I of one source.
#include "core/memory.h"
#include "io/visibilities/stokes.h"
#include "io/visibilities/uvfits/flags.h"
#include "io/visibilities/uvfits/stations.h"

#include <math.h>
#include <strings.h>

typedef struct uvfits_reader {
    gfold_uvfits uvfits;
    const char *field;
    gfold_uvfits_flags *flags;
    gfold_uvfits_stations stations; // read only for origins
    gfold_uvfits_row first, row;    // `row` is the one in `values`
    double *values;
    const uint8_t *flagged_hands; // for each channel of that row
    long next_group;
    size_t channel;
} uvfits_reader;

// Without a source table, the one name that there is stands for every row.
static bool names_whole_file(const gfold_uvfits *uvfits, const char *field) {
    char object[FLEN_VALUE];
    gfold_fits_text(uvfits->file, "OBJECT", 0, object);
    return gfold_fits_latest_table(&uvfits->tables, "AIPS SU") == NULL && strcasecmp(field, object) == 0;
}

static gfold_status open_uvfits(const char *path, const gfold_observation_options *options,
                                gfold_visibility_header *header, void **opened) {
    uvfits_reader *reader = NULL;
    GFOLD_CHECK(GFOLD_NEW(reader, 1));
    *opened = reader;
    gfold_uvfits *uvfits = &reader->uvfits;
    GFOLD_CHECK(gfold_uvfits_open(path, uvfits));
    header->format = "UVFITS";
    header->in_seconds = true;
    header->casa_sign = true;
    header->has_w = uvfits->has[GFOLD_ROLE_W];
    reader->field = names_whole_file(uvfits, options->field) ? "" : options->field;
    GFOLD_CHECK(gfold_uvfits_find_field(uvfits, reader->field, &reader->first));
    GFOLD_CHECK(gfold_uvfits_read_frame(uvfits, &reader->first, header));
    GFOLD_CHECK(gfold_uvfits_read_bands(uvfits, reader->first.setup, NULL, header));
    GFOLD_CHECK(gfold_uvfits_read_source(uvfits, reader->first.source, header));
    // By the FITS standard, a position with neither a system nor an equinox is in the ICRS.
    if (header->celestial_system == NULL && header->equinox <= 0) {
        header->celestial_system = "ICRS";
    }
    GFOLD_CHECK(gfold_uvfits_flags_read(uvfits, options->flag_table, &reader->first, &reader->flags));
    reader->next_group = reader->first.group;
    reader->channel = uvfits->channels;
    return GFOLD_NEW(reader->values, uvfits->value_count);
}

static gfold_status warn_of_uvfits(void *opened, const gfold_observer *observer) {
    const uvfits_reader *reader = opened;
    gfold_visibility_header again = {0};
    const gfold_status status =
        gfold_uvfits_read_bands(&reader->uvfits, reader->first.setup, observer, &again);
    gfold_visibility_header_release(&again);
    GFOLD_CHECK(status);
    GFOLD_CHECK(gfold_uvfits_warn_of_field(&reader->uvfits, reader->field, reader->first.source, observer));
    gfold_uvfits_flags_report(reader->flags, observer);
    return gfold_uvfits_warn_of_calibration(&reader->uvfits, observer);
}

// Leaves `channel` past the last if the group is another source's.
static gfold_status read_group(uvfits_reader *reader) {
    const gfold_uvfits *uvfits = &reader->uvfits;
    const long group = reader->next_group++;
    GFOLD_CHECK(gfold_uvfits_read_row(uvfits, group, &reader->row));
    if (reader->row.source != reader->first.source) {
        return reader->field[0] != '\0' ? GFOLD_OK : gfold_uvfits_ask_for_field(uvfits);
    }
    if (reader->row.setup != reader->first.setup) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s changes from frequency setup %d to %d at group %ld; split out one for each file",
            uvfits->path, reader->first.setup, reader->row.setup, group);
    }
    int code = 0;
    fits_read_img_dbl(uvfits->file, group, 1, (LONGLONG)uvfits->value_count, 0, reader->values, NULL, &code);
    reader->flagged_hands = gfold_uvfits_flags_find(reader->flags, &reader->row);
    reader->channel = 0;
    return gfold_fits_check(uvfits->path, code);
}

static bool is_autocorrelation(const gfold_uvfits_row *row) {
    return row->u == 0 && row->v == 0 && row->antennas[0] > 0 && row->antennas[0] == row->antennas[1];
}

// Appends the weighted mean of the current channel's usable hands.
static void append_sample(const uvfits_reader *reader, gfold_visibility_batch *batch) {
    const gfold_uvfits *uvfits = &reader->uvfits;
    const size_t per_band = uvfits->frequency.wcs.length;
    const double *channel = reader->values + reader->channel / per_band * uvfits->band.stride +
                            reader->channel % per_band * uvfits->frequency.stride;
    const size_t step = uvfits->parts.stride;
    gfold_stokes_sum sum = {0};
    for (size_t hand = 0; hand < uvfits->hand_count; hand++) {
        const double *parts = channel + uvfits->hands[hand].offset;
        const double weight = uvfits->parts.wcs.length > 2 ? parts[2 * step] : 1;
        const bool flagged = reader->flagged_hands[reader->channel] >> hand & 1U;
        if (!flagged && !is_autocorrelation(&reader->row)) {
            gfold_stokes_add(&sum, parts[0], parts[step], weight);
        }
    }
    const size_t i = gfold_stokes_append(sum, batch);
    batch->u[i] = reader->row.u;
    batch->v[i] = reader->row.v;
    batch->w[i] = reader->row.w;
    batch->channel[i] = (uint32_t)reader->channel;
    batch->row[i] = (uint64_t)reader->row.group - 1;
}

static gfold_status start_origins(void *opened, const gfold_visibility_header *header,
                                  gfold_origins *origins) {
    uvfits_reader *reader = opened;
    return gfold_uvfits_stations_read(&reader->uvfits, header->start_mjd, origins, &reader->stations);
}

// As many of the current group's channels as fit.
static gfold_status append_group(uvfits_reader *reader, gfold_visibility_batch *batch) {
    const size_t first = batch->count;
    for (; reader->channel < reader->uvfits.channels && batch->count < GFOLD_BATCH_SAMPLES;
         reader->channel++) {
        append_sample(reader, batch);
    }
    return batch->origins != NULL ? gfold_uvfits_fill_origins(&reader->stations, &reader->row, first,
                                                              batch->count, batch->origins)
                                  : GFOLD_OK;
}

static gfold_status read_uvfits(void *opened, gfold_visibility_batch *batch) {
    uvfits_reader *reader = opened;
    while (batch->count < GFOLD_BATCH_SAMPLES) {
        if (reader->channel < reader->uvfits.channels) {
            GFOLD_CHECK(append_group(reader, batch));
        } else if (reader->next_group <= reader->uvfits.groups) {
            GFOLD_CHECK(read_group(reader));
        } else {
            break;
        }
    }
    return GFOLD_OK;
}

static void close_uvfits(void *opened) {
    uvfits_reader *reader = opened;
    if (reader != NULL) {
        gfold_uvfits_flags_destroy(reader->flags);
        gfold_uvfits_stations_clear(&reader->stations);
        gfold_uvfits_close(&reader->uvfits);
        free(reader->values);
        free(reader);
    }
}

const gfold_visibility_format gfold_uvfits_visibilities = {
    open_uvfits, warn_of_uvfits, start_origins, read_uvfits, close_uvfits, gfold_uvfits_list_fields};
