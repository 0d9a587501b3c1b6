// The npz files of MPoL, frank and uvplot.
#include "core/memory.h"
#include "io/fits/sky_frame.h"
#include "io/visibilities/npz_origins.h"

#include <math.h>
#include <stdio.h>

enum {
    COLUMN_RE, // or both parts, if it is complex
    COLUMN_IM,
    COLUMN_U,
    COLUMN_V,
    COLUMN_WEIGHT,
    COLUMN_FLAG,
    COLUMN_W,
    COLUMNS
};

typedef struct npz_reader {
    const char *path;
    gfold_npz *archive;
    const char *names[COLUMNS]; // NULL where there is no such array
    gfold_npy *arrays[COLUMNS];
    gfold_npz_origins origins;
    size_t channels, rows;
    size_t channel, row; // of the next sample
    double scratch[2 * GFOLD_BATCH_SAMPLES];
} npz_reader;

static gfold_status choose_names(npz_reader *reader, gfold_visibility_header *header) {
    static const char *const mpol[COLUMNS] = {"data", NULL, "uu", "vv", "weight"};
    static const char *const frank[COLUMNS] = {"V", NULL, "u", "v", "weights"};
    const bool is_mpol = gfold_npz_has(reader->archive, "uu");
    if (!is_mpol && !gfold_npz_has(reader->archive, "u")) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s holds no visibilities; it needs the arrays uu, vv, data and weight (MPoL's), or u, "
            "v, V and weights (frank's)",
            reader->path);
    }
    memcpy(reader->names, is_mpol ? mpol : frank, sizeof reader->names);
    if (is_mpol && !gfold_npz_has(reader->archive, "data") && gfold_npz_has(reader->archive, "data_re")) {
        reader->names[COLUMN_RE] = "data_re";
        reader->names[COLUMN_IM] = "data_im";
    }
    reader->names[COLUMN_FLAG] = gfold_npz_has(reader->archive, "flag") ? "flag" : NULL;
    header->format = is_mpol ? "MPoL npz" : "frank npz";
    header->casa_sign = !is_mpol;
    return GFOLD_OK;
}

static gfold_status open_column(npz_reader *reader, int column) {
    const char *name = reader->names[column];
    GFOLD_CHECK(gfold_npy_open(reader->archive, name, &reader->arrays[column]));
    const gfold_npy_header *array = gfold_npy_describe(reader->arrays[column]);
    const bool needs_complex = column == COLUMN_RE && reader->names[COLUMN_IM] == NULL;
    if ((array->kind == GFOLD_NPY_COMPLEX) != needs_complex) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, array '%s': it must hold %s numbers", reader->path, name,
                          needs_complex ? "complex" : "real");
    }
    if (array->rank < 1 || array->rank > 2 || (array->rank == 2 && array->shape[0] > GFOLD_MAX_CHANNELS)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s, array '%s': its shape must be (visibility) or (channel, visibility), with at most "
            "%d channels; average any polarizations first",
            reader->path, name, GFOLD_MAX_CHANNELS);
    }
    const size_t channels = array->rank == 2 ? array->shape[0] : 1;
    const size_t rows = array->shape[array->rank - 1];
    if (column == COLUMN_RE) {
        reader->channels = channels;
        reader->rows = rows;
    }
    if (array->count == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, array '%s': it is empty", reader->path, name);
    }
    if (rows != reader->rows || (channels != reader->channels && channels != 1)) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT, "%s: '%s' has %zu x %zu values but '%s' has %zu x %zu; they must match",
            reader->path, name, channels, rows, reader->names[COLUMN_RE], reader->channels, reader->rows);
    }
    return GFOLD_OK;
}

// Imaging needs no w, so a member of that name that does not match u is something else, and is left alone.
static gfold_status open_w(npz_reader *reader) {
    const char *name = gfold_npz_has(reader->archive, "ww") ? "ww" : "w";
    if (!gfold_npz_has(reader->archive, name)) {
        return GFOLD_OK;
    }
    reader->names[COLUMN_W] = name;
    const gfold_status status = open_column(reader, COLUMN_W);
    if (status != GFOLD_OK) {
        gfold_npy_close(reader->arrays[COLUMN_W]);
        reader->arrays[COLUMN_W] = NULL;
    }
    return status == GFOLD_ERROR_INPUT ? GFOLD_OK : status;
}

static gfold_status read_frame(npz_reader *reader, gfold_visibility_header *header) {
    gfold_npz *archive = reader->archive;
    if (gfold_npz_has(archive, "frequency_hz")) {
        GFOLD_CHECK(GFOLD_NEW(header->frequency, reader->channels));
        GFOLD_CHECK(gfold_npz_read_doubles(archive, "frequency_hz", reader->channels, header->frequency));
    }
    if (gfold_npz_has(archive, "pointing_deg")) {
        double pointing[2] = {0};
        GFOLD_CHECK(gfold_npz_read_doubles(archive, "pointing_deg", 2, pointing));
        header->has_pointing = true;
        header->ra = pointing[0];
        header->dec = pointing[1];
    }
    if (gfold_npz_has(archive, "uv_unit_lambda")) {
        double unit = 0;
        GFOLD_CHECK(gfold_npz_read_doubles(archive, "uv_unit_lambda", 1, &unit));
        if (unit != 1 && unit != 1000) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s, array 'uv_unit_lambda': it must be 1 or 1000; save the baselines in "
                              "wavelengths or kilo-wavelengths",
                              reader->path);
        }
        header->units = unit == 1 ? GFOLD_UV_LAMBDA : GFOLD_UV_KLAMBDA;
    }
    return GFOLD_OK;
}

// Other programs use these names too, for pickles among other things, so what does not fit is passed over.
static gfold_status read_label(gfold_npz *archive, const char *name, char text[GFOLD_OBJECT_NAME]) {
    char **texts = NULL;
    size_t count = 0;
    gfold_npy *array = NULL;
    gfold_status status = gfold_npz_has(archive, name) ? gfold_npy_open(archive, name, &array) : GFOLD_OK;
    if (array != NULL && gfold_npy_describe(array)->count == 1) {
        status = gfold_npz_read_texts(archive, name, &texts, &count);
    }
    snprintf(text, GFOLD_OBJECT_NAME, "%s", count == 1 ? texts[0] : "");
    gfold_keep_printable(text);
    gfold_npz_free_texts(texts, count);
    gfold_npy_close(array);
    return status == GFOLD_ERROR_INPUT ? GFOLD_OK : status;
}

static gfold_status read_positive(gfold_npz *archive, const char *name, double *value) {
    const gfold_status status =
        gfold_npz_has(archive, name) ? gfold_npz_read_doubles(archive, name, 1, value) : GFOLD_OK;
    *value = status == GFOLD_OK && *value > 0 && isfinite(*value) ? *value : 0;
    return status == GFOLD_ERROR_INPUT ? GFOLD_OK : status;
}

static gfold_status read_description(gfold_npz *archive, gfold_visibility_header *header) {
    char system[GFOLD_OBJECT_NAME];
    GFOLD_CHECK(read_label(archive, "object", header->object));
    GFOLD_CHECK(read_label(archive, "telescope", header->telescope));
    GFOLD_CHECK(read_label(archive, "celestial_system", system));
    header->celestial_system = gfold_celestial_system(system);
    GFOLD_CHECK(read_label(archive, "spectral_system", system));
    header->spectral_system = gfold_spectral_system(system);
    GFOLD_CHECK(read_positive(archive, "equinox", &header->equinox));
    GFOLD_CHECK(read_positive(archive, "rest_frequency_hz", &header->rest_frequency));
    GFOLD_CHECK(read_positive(archive, "start_mjd", &header->start_mjd));
    header->start_mjd = gfold_plausible_mjd(header->start_mjd);
    return GFOLD_OK;
}

static gfold_status open_npz(const char *path, const gfold_observation_options *options,
                             gfold_visibility_header *header, void **opened) {
    (void)options;
    npz_reader *reader = NULL;
    GFOLD_CHECK(GFOLD_NEW(reader, 1));
    *opened = reader;
    reader->path = path;
    GFOLD_CHECK(gfold_npz_open(path, &reader->archive));
    GFOLD_CHECK(choose_names(reader, header));
    for (int column = 0; column < COLUMNS; column++) {
        if (reader->names[column] != NULL) {
            GFOLD_CHECK(open_column(reader, column));
        }
    }
    GFOLD_CHECK(open_w(reader));
    header->has_w = reader->arrays[COLUMN_W] != NULL;
    header->channels = (int)reader->channels;
    header->is_cube = reader->channels > 1;
    GFOLD_CHECK(read_description(reader->archive, header));
    return read_frame(reader, header);
}

static gfold_status warn_of_flags(void *opened, const gfold_observer *observer) {
    const npz_reader *reader = opened;
    if (reader->names[COLUMN_FLAG] == NULL && gfold_npz_has(reader->archive, "flags")) {
        gfold_warn(
            observer, "unapplied-flags",
            "%s has an array 'flags', which is not read; name it 'flag' if it is true where samples are bad",
            reader->path);
    }
    return GFOLD_OK;
}

static gfold_status start_origins(void *opened, const gfold_visibility_header *header,
                                  gfold_origins *origins) {
    (void)header;
    npz_reader *reader = opened;
    return gfold_npz_origins_start(&reader->origins, reader->archive, reader->path, reader->rows, origins);
}

// An array without a channel axis serves every channel, so it starts again.
static gfold_status begin_channel(npz_reader *reader, gfold_origins *origins) {
    GFOLD_CHECK(origins != NULL ? start_origins(reader, NULL, origins) : GFOLD_OK);
    for (int column = 0; column < COLUMNS; column++) {
        if (reader->arrays[column] != NULL &&
            gfold_npy_describe(reader->arrays[column])->count == reader->rows) {
            gfold_npy_close(reader->arrays[column]);
            GFOLD_CHECK(gfold_npy_open(reader->archive, reader->names[column], &reader->arrays[column]));
        }
    }
    return GFOLD_OK;
}

static gfold_status read_values(npz_reader *reader, size_t count, gfold_visibility_batch *batch) {
    if (reader->arrays[COLUMN_IM] != NULL) {
        GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_RE], count, batch->re));
        return gfold_npy_read_doubles(reader->arrays[COLUMN_IM], count, batch->im);
    }
    GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_RE], count, reader->scratch));
    for (size_t i = 0; i < count; i++) {
        batch->re[i] = reader->scratch[2 * i];
        batch->im[i] = reader->scratch[2 * i + 1];
    }
    return GFOLD_OK;
}

static gfold_status read_npz(void *opened, gfold_visibility_batch *batch) {
    npz_reader *reader = opened;
    if (reader->row == reader->rows) {
        if (reader->channel + 1 == reader->channels) {
            return GFOLD_OK;
        }
        reader->channel++;
        reader->row = 0;
        GFOLD_CHECK(begin_channel(reader, batch->origins));
    }
    const size_t count = GFOLD_MIN(reader->rows - reader->row, GFOLD_BATCH_SAMPLES);
    GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_U], count, batch->u));
    GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_V], count, batch->v));
    GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_WEIGHT], count, batch->weight));
    GFOLD_CHECK(read_values(reader, count, batch));
    GFOLD_CHECK(batch->origins != NULL ? gfold_npz_origins_read(&reader->origins, count, batch->origins)
                                       : GFOLD_OK);
    if (reader->arrays[COLUMN_W] != NULL) {
        GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_W], count, batch->w));
    }
    if (reader->arrays[COLUMN_FLAG] != NULL) {
        GFOLD_CHECK(gfold_npy_read_doubles(reader->arrays[COLUMN_FLAG], count, reader->scratch));
        for (size_t i = 0; i < count; i++) {
            batch->weight[i] = reader->scratch[i] == 0 ? batch->weight[i] : 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        batch->channel[i] = (uint32_t)reader->channel;
        batch->row[i] = reader->row + i;
    }
    reader->row += count;
    batch->count = count;
    return GFOLD_OK;
}

static void close_npz(void *opened) {
    npz_reader *reader = opened;
    if (reader != NULL) {
        for (int column = 0; column < COLUMNS; column++) {
            gfold_npy_close(reader->arrays[column]);
        }
        gfold_npz_origins_clear(&reader->origins);
        gfold_npz_close(reader->archive);
        free(reader);
    }
}

const gfold_visibility_format gfold_npz_visibilities = {open_npz, warn_of_flags, start_origins,
                                                        read_npz, close_npz,     NULL};
