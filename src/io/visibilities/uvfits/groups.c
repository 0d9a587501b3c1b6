// The random groups: their parameters, and the axes of their data.
#include "core/memory.h"
#include "io/visibilities/uvfits/uvfits.h"

#include <math.h>
#include <strings.h>

enum {
    MOST_VALUES = 1 << 22 // in one group
};

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static gfold_uvfits_role find_role(const char *type) {
    static const struct {
        const char *start;
        gfold_uvfits_role role;
    } names[] = {{"UU", GFOLD_ROLE_U},
                 {"VV", GFOLD_ROLE_V},
                 {"WW", GFOLD_ROLE_W},
                 {"DATE", GFOLD_ROLE_DATE},
                 {"_DATE", GFOLD_ROLE_DATE},
                 {"BASELINE", GFOLD_ROLE_BASELINE},
                 {"ANTENNA1", GFOLD_ROLE_FIRST_ANTENNA},
                 {"ANTENNA2", GFOLD_ROLE_SECOND_ANTENNA},
                 {"SUBARRAY", GFOLD_ROLE_SUBARRAY},
                 {"SOURCE", GFOLD_ROLE_SOURCE},
                 {"FREQSEL", GFOLD_ROLE_SETUP}};
    for (size_t i = 0; i < GFOLD_COUNT_OF(names); i++) {
        if (starts_with(type, names[i].start)) {
            return names[i].role;
        }
    }
    return GFOLD_ROLE_NONE;
}

static gfold_status read_parameters(gfold_uvfits *uvfits) {
    const double count = gfold_fits_real(uvfits->file, "PCOUNT", 0, 0);
    const double groups = gfold_fits_real(uvfits->file, "GCOUNT", 0, 0);
    if (count < 0 || count > GFOLD_UVFITS_PARAMETERS || groups < 0 || groups > INT32_MAX) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has %g groups of %g parameters; the limits are %d and %d",
                          uvfits->path, groups, count, INT32_MAX, GFOLD_UVFITS_PARAMETERS);
    }
    uvfits->groups = (long)groups;
    uvfits->parameter_count = (int)count;
    for (int i = 0; i < uvfits->parameter_count; i++) {
        char type[FLEN_VALUE];
        gfold_fits_text(uvfits->file, "PTYPE", i + 1, type);
        uvfits->parameters[i].role = find_role(type);
        uvfits->parameters[i].scale = gfold_fits_real(uvfits->file, "PSCAL", i + 1, 1);
        uvfits->parameters[i].zero = gfold_fits_real(uvfits->file, "PZERO", i + 1, 0);
        uvfits->has[uvfits->parameters[i].role] = true;
    }
    if (!uvfits->has[GFOLD_ROLE_U] || !uvfits->has[GFOLD_ROLE_V]) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s is FITS but not UVFITS: it has no random groups with UU and VV; export the "
                          "visibilities as UVFITS, as AIPS's FITTP does",
                          uvfits->path);
    }
    return GFOLD_OK;
}

static gfold_status read_axes(gfold_uvfits *uvfits) {
    gfold_fits_axis axes[GFOLD_FITS_MAX_AXES];
    int count = 0;
    GFOLD_CHECK(gfold_fits_axes(uvfits->file, uvfits->path, axes, &count));
    uvfits->band.wcs.length = 1;
    uvfits->value_count = 1;
    for (int i = 1; i < count; i++) {
        const gfold_uvfits_axis axis = {axes[i], uvfits->value_count};
        uvfits->value_count = gfold_product(uvfits->value_count, axes[i].length);
        if (starts_with(axes[i].type, "COMPLEX")) {
            uvfits->parts = axis;
        } else if (starts_with(axes[i].type, "STOKES")) {
            uvfits->stokes = axis;
        } else if (starts_with(axes[i].type, "FREQ")) {
            uvfits->frequency = axis;
        } else if (starts_with(axes[i].type, "RA")) {
            uvfits->ra = axes[i].value;
        } else if (starts_with(axes[i].type, "DEC")) {
            uvfits->dec = axes[i].value;
        } else if (axes[i].length > 1) {
            uvfits->band = axis;
        }
    }
    uvfits->channels = gfold_product(uvfits->band.wcs.length, uvfits->frequency.wcs.length);
    const size_t understood =
        gfold_product(gfold_product(uvfits->parts.wcs.length, uvfits->stokes.wcs.length), uvfits->channels);
    if (understood == 0 || understood != uvfits->value_count || uvfits->parts.wcs.length < 2 ||
        axes[0].length != 0) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s needs the axes COMPLEX, STOKES and FREQ, and no other long axis but IF; export it "
            "again",
            uvfits->path);
    }
    if (uvfits->channels > GFOLD_MAX_CHANNELS || uvfits->value_count > MOST_VALUES) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s has %zu channels and %zu values in a group; the limits are %d and %d, so split or "
            "average it",
            uvfits->path, uvfits->channels, uvfits->value_count, GFOLD_MAX_CHANNELS, MOST_VALUES);
    }
    return GFOLD_OK;
}

double gfold_uvfits_coordinate(const gfold_uvfits_axis *axis, size_t index) {
    return axis->wcs.value + ((double)index + 1 - axis->wcs.reference) * axis->wcs.step;
}

static gfold_status choose_hands(gfold_uvfits *uvfits) {
    for (size_t i = 0; i < uvfits->stokes.wcs.length; i++) {
        const double code = round(gfold_uvfits_coordinate(&uvfits->stokes, i));
        const bool is_parallel = code == -1 || code == -2 || code == -5 || code == -6;
        if (code == 1) { // I itself
            uvfits->hand_count = 0;
        }
        if (code == 1 || (is_parallel && uvfits->hand_count < GFOLD_COUNT_OF(uvfits->hands))) {
            uvfits->hands[uvfits->hand_count].offset = i * uvfits->stokes.stride;
            uvfits->hands[uvfits->hand_count++].bit = code == -2 || code == -6;
        }
        if (code == 1) {
            break;
        }
    }
    if (uvfits->hand_count == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no Stokes I: it holds none of I, RR, LL, XX and YY (its first polarization "
                          "code is %g); export the parallel hands",
                          uvfits->path, gfold_uvfits_coordinate(&uvfits->stokes, 0));
    }
    return GFOLD_OK;
}

gfold_status gfold_uvfits_open(const char *path, gfold_uvfits *uvfits) {
    uvfits->path = path;
    GFOLD_CHECK(gfold_fits_open(path, &uvfits->file));
    GFOLD_CHECK(read_parameters(uvfits));
    GFOLD_CHECK(read_axes(uvfits));
    GFOLD_CHECK(choose_hands(uvfits));
    GFOLD_CHECK(gfold_fits_check_length(uvfits->file, path));
    GFOLD_CHECK(gfold_fits_list_tables(uvfits->file, path, &uvfits->tables));
    return gfold_uvfits_enter_groups(uvfits);
}

void gfold_uvfits_close(gfold_uvfits *uvfits) {
    gfold_fits_close(uvfits->file);
    free(uvfits->tables.tables);
}

gfold_status gfold_uvfits_enter_groups(const gfold_uvfits *uvfits) {
    int code = 0;
    return gfold_fits_check(uvfits->path, fits_movabs_hdu(uvfits->file, 1, NULL, &code));
}

int gfold_uvfits_integer(double value) {
    return (int)round(fmin(fmax(value, 0), INT32_MAX));
}

// One number: 256 a + b, or 65536 + 2048 a + b in a large array, and a hundredth for each later subarray.
static void unpack_baseline(double baseline, gfold_uvfits_row *row) {
    const int whole = gfold_uvfits_integer(floor(baseline));
    const int radix = whole > 65536 ? 2048 : 256;
    const int pair = whole > 65536 ? whole - 65536 : whole;
    row->antennas[0] = pair / radix;
    row->antennas[1] = pair % radix;
    row->subarray = gfold_uvfits_integer(100 * (baseline - whole) + 1);
}

gfold_status gfold_uvfits_read_row(const gfold_uvfits *uvfits, long group, gfold_uvfits_row *row) {
    double stored[GFOLD_UVFITS_PARAMETERS];
    double value[GFOLD_ROLES] = {0};
    int code = 0;
    fits_read_grppar_dbl(uvfits->file, group, 1, uvfits->parameter_count, stored, &code);
    GFOLD_CHECK(gfold_fits_check(uvfits->path, code));
    for (int i = 0; i < uvfits->parameter_count; i++) {
        value[uvfits->parameters[i].role] +=
            stored[i] * uvfits->parameters[i].scale + uvfits->parameters[i].zero;
    }
    *row = (gfold_uvfits_row){.group = group,
                              .u = value[GFOLD_ROLE_U],
                              .v = value[GFOLD_ROLE_V],
                              .w = value[GFOLD_ROLE_W],
                              .date = value[GFOLD_ROLE_DATE],
                              .antennas = {gfold_uvfits_integer(value[GFOLD_ROLE_FIRST_ANTENNA]),
                                           gfold_uvfits_integer(value[GFOLD_ROLE_SECOND_ANTENNA])},
                              .subarray = 1,
                              .source = gfold_uvfits_integer(value[GFOLD_ROLE_SOURCE]),
                              .setup = gfold_uvfits_integer(value[GFOLD_ROLE_SETUP])};
    if (value[GFOLD_ROLE_BASELINE] >= 1) {
        unpack_baseline(value[GFOLD_ROLE_BASELINE], row);
    }
    if (value[GFOLD_ROLE_SUBARRAY] >= 1) {
        row->subarray = gfold_uvfits_integer(value[GFOLD_ROLE_SUBARRAY]);
    }
    return GFOLD_OK;
}
