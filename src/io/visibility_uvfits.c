// UVFITS: one random group for each baseline and time, read as Stokes I.
#include "core/memory.h"
#include "io/fits_file.h"
#include "io/visibility_format.h"

#include <math.h>
#include <strings.h>

enum {
    MOST_PARAMETERS = 64,
    MOST_VALUES = 1 << 22 // in one group
};

// The parameters that matter. Two of one name are parts of one value, and are added.
typedef enum role {
    ROLE_NONE,
    ROLE_U,
    ROLE_V,
    ROLE_W,
    ROLE_BASELINE,
    ROLE_FIRST_ANTENNA,
    ROLE_SECOND_ANTENNA,
    ROLE_SOURCE,
    ROLE_SETUP,
    ROLES
} role;

typedef struct data_axis {
    gfold_fits_axis wcs;
    size_t stride;
} data_axis;

typedef struct uvfits_reader {
    const char *path;
    fitsfile *file;
    long groups, group; // `group` counts from 1, and is the one in `values`
    int parameter_count;
    struct {
        role role;
        double scale, zero;
    } parameters[MOST_PARAMETERS];
    data_axis parts, stokes, frequency, band; // `band` is the IF axis
    size_t hands[2], hand_count;              // offsets in a group of what is averaged into Stokes I
    size_t value_count, channels, channel;
    double *values;
    double row[ROLES], first_row[ROLES];
} uvfits_reader;

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static gfold_status read_parameters(uvfits_reader *reader, gfold_visibility_header *header) {
    static const char *const names[ROLES] = {[ROLE_U] = "UU",
                                             [ROLE_V] = "VV",
                                             [ROLE_W] = "WW",
                                             [ROLE_BASELINE] = "BASELINE",
                                             [ROLE_FIRST_ANTENNA] = "ANTENNA1",
                                             [ROLE_SECOND_ANTENNA] = "ANTENNA2",
                                             [ROLE_SOURCE] = "SOURCE",
                                             [ROLE_SETUP] = "FREQSEL"};
    const double count = gfold_fits_real(reader->file, "PCOUNT", 0, 0);
    const double groups = gfold_fits_real(reader->file, "GCOUNT", 0, 0);
    if (count < 0 || count > MOST_PARAMETERS || groups < 0 || groups > INT32_MAX) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has %g groups of %g parameters; the limits are %d and %d",
                          reader->path, groups, count, INT32_MAX, MOST_PARAMETERS);
    }
    reader->groups = (long)groups;
    reader->parameter_count = (int)count;
    bool found[ROLES] = {false};
    for (int i = 0; i < reader->parameter_count; i++) {
        char type[FLEN_VALUE];
        gfold_fits_text(reader->file, "PTYPE", i + 1, type);
        for (role meaning = ROLE_U; meaning < ROLES; meaning++) {
            if (starts_with(type, names[meaning])) {
                reader->parameters[i].role = meaning;
                found[meaning] = true;
            }
        }
        reader->parameters[i].scale = gfold_fits_real(reader->file, "PSCAL", i + 1, 1);
        reader->parameters[i].zero = gfold_fits_real(reader->file, "PZERO", i + 1, 0);
    }
    header->has_w = found[ROLE_W];
    if (!found[ROLE_U] || !found[ROLE_V]) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is FITS but not UVFITS: it has no random groups with UU and VV; export the "
                          "visibilities with CASA's exportuvfits or AIPS's FITTP",
                          reader->path);
    }
    return GFOLD_OK;
}

static gfold_status read_axes(uvfits_reader *reader, gfold_visibility_header *header) {
    gfold_fits_axis axes[GFOLD_FITS_MAX_AXES];
    int count = 0;
    GFOLD_CHECK(gfold_fits_axes(reader->file, reader->path, axes, &count));
    reader->band.wcs.length = 1;
    reader->value_count = 1;
    for (int i = 1; i < count; i++) {
        const data_axis axis = {axes[i], reader->value_count};
        reader->value_count = gfold_product(reader->value_count, axes[i].length);
        if (starts_with(axes[i].type, "COMPLEX")) {
            reader->parts = axis;
        } else if (starts_with(axes[i].type, "STOKES")) {
            reader->stokes = axis;
        } else if (starts_with(axes[i].type, "FREQ")) {
            reader->frequency = axis;
        } else if (starts_with(axes[i].type, "RA")) {
            header->ra = axes[i].value;
        } else if (starts_with(axes[i].type, "DEC")) {
            header->dec = axes[i].value;
        } else if (axes[i].length > 1) {
            reader->band = axis;
        }
    }
    reader->channels = gfold_product(reader->band.wcs.length, reader->frequency.wcs.length);
    const size_t understood =
        gfold_product(gfold_product(reader->parts.wcs.length, reader->stokes.wcs.length), reader->channels);
    if (understood == 0 || understood != reader->value_count || reader->parts.wcs.length < 2 ||
        axes[0].length != 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s needs the axes COMPLEX, STOKES and FREQ, and no other long axis but IF; export it "
            "again",
            reader->path);
    }
    if (reader->channels > GFOLD_MAX_CHANNELS || reader->value_count > MOST_VALUES) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has %zu channels and %zu values in a group; the limits are %d and %d, so split or "
            "average it",
            reader->path, reader->channels, reader->value_count, GFOLD_MAX_CHANNELS, MOST_VALUES);
    }
    return GFOLD_OK;
}

static double coordinate(const data_axis *axis, size_t index) {
    return axis->wcs.value + ((double)index + 1 - axis->wcs.reference) * axis->wcs.step;
}

static gfold_status choose_hands(uvfits_reader *reader) {
    for (size_t i = 0; i < reader->stokes.wcs.length; i++) {
        const double code = round(coordinate(&reader->stokes, i));
        if (code == 1) { // I itself
            reader->hands[0] = i * reader->stokes.stride;
            reader->hand_count = 1;
            break;
        }
        const bool is_parallel = code == -1 || code == -2 || code == -5 || code == -6;
        if (is_parallel && reader->hand_count < GFOLD_COUNT_OF(reader->hands)) {
            reader->hands[reader->hand_count++] = i * reader->stokes.stride;
        }
    }
    if (reader->hand_count == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no Stokes I: it holds none of I, RR, LL, XX and YY (its first polarization "
                          "code is %g); export the parallel hands",
                          reader->path, coordinate(&reader->stokes, 0));
    }
    return GFOLD_OK;
}

// The standard's spelling of a keyword's value, from a list that ends with NULL; NULL if it is none of them.
static const char *read_choice(fitsfile *file, const char *keyword, const char *const *choices) {
    char text[FLEN_VALUE];
    gfold_fits_text(file, keyword, 0, text);
    while (*choices != NULL && strcasecmp(text, *choices) != 0) {
        choices++;
    }
    return *choices;
}

// A year, which may be written as J2000 or B1950.
static double read_year(fitsfile *file, const char *keyword, double otherwise) {
    char text[FLEN_VALUE];
    double year = 0;
    gfold_fits_text(file, keyword, 0, text);
    return gfold_parse_real(text + strspn(text, "JB"), &year) && isfinite(year) ? year : otherwise;
}

static void read_frame(fitsfile *file, gfold_visibility_header *header) {
    static const char *const celestial[] = {"ICRS", "FK5", "FK4", NULL};
    static const char *const spectral[] = {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK", "LSRD",
                                           "GALACTOC", "LOCALGRP", "CMBDIPOL", "SOURCE",   NULL};
    gfold_fits_text(file, "OBJECT", 0, header->object);
    if (header->ra == 0 && header->dec == 0) {
        header->ra = gfold_fits_real(file, "OBSRA", 0, 0);
        header->dec = gfold_fits_real(file, "OBSDEC", 0, 0);
    }
    header->has_pointing = header->ra != 0 || header->dec != 0;
    header->equinox = read_year(file, "EQUINOX", read_year(file, "EPOCH", 0));
    header->celestial_system = read_choice(file, "RADESYS", celestial);
    header->spectral_system = read_choice(file, "SPECSYS", spectral);
    header->rest_frequency = gfold_fits_real(file, "RESTFRQ", 0, gfold_fits_real(file, "RESTFREQ", 0, 0));
}

static gfold_status read_group(uvfits_reader *reader, long group) {
    double stored[MOST_PARAMETERS] = {0};
    int code = 0;
    fits_read_grppar_dbl(reader->file, group, 1, reader->parameter_count, stored, &code);
    fits_read_img_dbl(reader->file, group, 1, (LONGLONG)reader->value_count, 0, reader->values, NULL, &code);
    GFOLD_CHECK(gfold_fits_check(reader->path, code));
    memset(reader->row, 0, sizeof reader->row);
    for (int i = 0; i < reader->parameter_count; i++) {
        reader->row[reader->parameters[i].role] +=
            stored[i] * reader->parameters[i].scale + reader->parameters[i].zero;
    }
    if (group == 1) {
        memcpy(reader->first_row, reader->row, sizeof reader->row);
    }
    if (reader->row[ROLE_SOURCE] != reader->first_row[ROLE_SOURCE] ||
        reader->row[ROLE_SETUP] != reader->first_row[ROLE_SETUP]) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s changes its source or frequency setup at group %ld; split out one of each",
                          reader->path, group);
    }
    reader->group = group;
    reader->channel = 0;
    return GFOLD_OK;
}

// One value for each IF, from the AIPS FQ table. Returns CFITSIO's status.
static int read_band_column(const uvfits_reader *reader, char *name, double *values) {
    const double setup = fmin(fmax(reader->first_row[ROLE_SETUP], 1), INT32_MAX);
    int code = 0;
    int column = 0;
    fits_get_colnum(reader->file, CASEINSEN, name, &column, &code);
    return fits_read_col_dbl(reader->file, column, (LONGLONG)setup, 1, (LONGLONG)reader->band.wcs.length, 0,
                             values, NULL, &code);
}

// Leaves zeros where a file of one IF has no table, or the table has no widths.
static gfold_status read_bands(const uvfits_reader *reader, double *offsets, double *widths) {
    int code = 0;
    if (fits_movnam_hdu(reader->file, BINARY_TBL, "AIPS FQ", 0, &code) == 0) {
        code = read_band_column(reader, "IF FREQ", offsets);
        if (read_band_column(reader, "CH WIDTH", widths) != 0) {
            widths[0] = 0;
        }
    } else if (code == BAD_HDU_NUM && reader->band.wcs.length > 1) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has %zu IFs but no AIPS FQ table to give their frequencies; export it again",
                          reader->path, reader->band.wcs.length);
    } else if (code == BAD_HDU_NUM) {
        code = 0;
    }
    fits_movabs_hdu(reader->file, 1, NULL, &code);
    return gfold_fits_check(reader->path, code);
}

// The FREQ axis is the first IF's. Another may differ in width, or run backwards, as ALMA's sidebands do.
static gfold_status read_frequencies(uvfits_reader *reader, gfold_visibility_header *header) {
    const size_t bands = reader->band.wcs.length;
    const size_t per_band = reader->frequency.wcs.length;
    gfold_status status = GFOLD_OK;
    double *offsets = NULL;
    GFOLD_TRY(GFOLD_NEW(header->frequency, reader->channels));
    GFOLD_TRY(GFOLD_NEW(offsets, 2 * bands));
    double *widths = offsets + bands;
    GFOLD_TRY(read_bands(reader, offsets, widths));
    for (size_t band = 0; band < bands; band++) {
        data_axis axis = reader->frequency;
        axis.wcs.step *= isnormal(widths[0]) && isnormal(widths[band]) ? widths[band] / widths[0] : 1;
        for (size_t i = 0; i < per_band; i++) {
            header->frequency[band * per_band + i] = offsets[band] + coordinate(&axis, i);
        }
    }
    header->channels = (int)reader->channels;
    header->reference_frequency = reader->frequency.wcs.value;
done:
    free(offsets);
    return status;
}

static gfold_status open_uvfits(const char *path, gfold_visibility_header *header, void **opened) {
    uvfits_reader *reader = NULL;
    GFOLD_CHECK(GFOLD_NEW(reader, 1));
    *opened = reader;
    reader->path = path;
    header->format = "UVFITS";
    header->in_seconds = true;
    header->casa_sign = true;
    GFOLD_CHECK(gfold_fits_open(path, &reader->file));
    GFOLD_CHECK(read_parameters(reader, header));
    GFOLD_CHECK(read_axes(reader, header));
    GFOLD_CHECK(choose_hands(reader));
    GFOLD_CHECK(gfold_fits_check_length(reader->file, path));
    read_frame(reader->file, header);
    GFOLD_CHECK(GFOLD_NEW(reader->values, reader->value_count));
    GFOLD_CHECK(read_group(reader, 1));
    return read_frequencies(reader, header);
}

// The antennas are given apart, or as one number: 256 a + b, or 65536 + 2048 a + b in a large array.
static bool is_autocorrelation(const double row[ROLES]) {
    const double baseline = floor(row[ROLE_BASELINE]);
    if (row[ROLE_U] != 0 || row[ROLE_V] != 0) {
        return false;
    }
    if (baseline > 0) {
        return (baseline > 65536 ? fmod(baseline - 65536, 2049) : fmod(baseline, 257)) == 0;
    }
    return row[ROLE_FIRST_ANTENNA] > 0 && row[ROLE_FIRST_ANTENNA] == row[ROLE_SECOND_ANTENNA];
}

// Appends the weighted mean of the current channel's usable hands.
static void append_sample(const uvfits_reader *reader, gfold_visibility_batch *batch) {
    const size_t per_band = reader->frequency.wcs.length;
    const double *channel = reader->values + reader->channel / per_band * reader->band.stride +
                            reader->channel % per_band * reader->frequency.stride;
    const size_t step = reader->parts.stride;
    double re = 0;
    double im = 0;
    double total = 0;
    for (size_t hand = 0; hand < reader->hand_count; hand++) {
        const double *parts = channel + reader->hands[hand];
        const double weight = reader->parts.wcs.length > 2 ? parts[2 * step] : 1;
        if (weight > 0 && isfinite(weight) && isfinite(parts[0]) && isfinite(parts[step])) {
            re += weight * parts[0];
            im += weight * parts[step];
            total += weight;
        }
    }
    const size_t i = batch->count++;
    batch->u[i] = reader->row[ROLE_U];
    batch->v[i] = reader->row[ROLE_V];
    batch->w[i] = reader->row[ROLE_W];
    batch->re[i] = total > 0 ? re / total : 0;
    batch->im[i] = total > 0 ? im / total : 0;
    batch->weight[i] = is_autocorrelation(reader->row) ? 0 : total;
    batch->channel[i] = (uint32_t)reader->channel;
}

static gfold_status read_uvfits(void *opened, gfold_visibility_batch *batch) {
    uvfits_reader *reader = opened;
    for (; batch->count < GFOLD_BATCH_SAMPLES; reader->channel++) {
        if (reader->channel == reader->channels) {
            if (reader->group >= reader->groups) {
                break;
            }
            GFOLD_CHECK(read_group(reader, reader->group + 1));
        }
        append_sample(reader, batch);
    }
    return GFOLD_OK;
}

static void close_uvfits(void *opened) {
    uvfits_reader *reader = opened;
    if (reader != NULL) {
        gfold_fits_close(reader->file);
        free(reader->values);
        free(reader);
    }
}

const gfold_visibility_format gfold_uvfits_visibilities = {open_uvfits, read_uvfits, close_uvfits};
