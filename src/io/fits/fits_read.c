#include "core/memory.h"
#include "core/sized.h"
#include "io/arrays/fits_arrays.h"
#include "io/files/memory_file.h"
#include "io/fits/fits_file.h"
#include "io/fits/sky_frame.h"

#include <gridfold/fits.h>
#include <math.h>
#include <strings.h>

// Pointings closer than this, in arcsec, are one pointing written to different numbers of digits.
static const double SAME_POINTING = 1e-3;

// An open file, and what the caller knows of the sky that it should show.
typedef struct reading {
    fitsfile *file;
    const gfold_array *array; // a host's pixels, for which `file` is only a header; or NULL
    const char *path;
    double cell;
    const gfold_sky_frame *frame;
    const gfold_observer *observer;
} reading;

// How one of the file's two sky axes lies on our grid.
typedef struct placement {
    size_t length;
    double step;   // arcsec East or North from one pixel to the next
    double angle;  // of the reference pixel on the sky, in radians; 0 if unknown
    double centre; // the phase centre, in pixels counted from 0; the nearest goes in the middle of our grid
} placement;

// An element of the matrix from pixels to world coordinates, in any of the ways that FITS has to give it.
static double matrix_element(fitsfile *file, int row, int column) {
    const char *cd = row == 1 ? "CD1_" : "CD2_";
    const char *pc = row == 1 ? "PC1_" : "PC2_";
    const double scaled =
        gfold_fits_real(file, "CDELT", row, 1) * gfold_fits_real(file, pc, column, row == column);
    return gfold_fits_real(file, cd, column, scaled);
}

static bool has_coordinates(fitsfile *file) {
    return gfold_fits_real(file, "CDELT", 1, 0) != 0 || gfold_fits_real(file, "CD1_1", 0, 0) != 0;
}

static gfold_status place_axis(const reading *source, int number, const gfold_fits_axis *given,
                               placement *axis) {
    fitsfile *file = source->file;
    const size_t length = given->length;
    static const struct {
        const char *name;
        double arcsec;
    } units[] = {{"", 3600},     {"deg", 3600}, {"degree", 3600}, {"degrees", 3600},
                 {"arcmin", 60}, {"arcsec", 1}, {"mas", 1e-3},    {"rad", 1 / GFOLD_ARCSEC}};
    char unit[FLEN_VALUE];
    gfold_fits_text(file, "CUNIT", number, unit);
    *axis = (placement){.length = length, .step = number == 1 ? -source->cell : source->cell};
    if (has_coordinates(file)) {
        axis->step = 0;
        for (size_t i = 0; i < GFOLD_COUNT_OF(units); i++) {
            if (strcasecmp(unit, units[i].name) == 0) {
                axis->step = matrix_element(file, number, number) * units[i].arcsec;
                axis->angle = given->value * units[i].arcsec * GFOLD_ARCSEC;
            }
        }
    }
    if (!isnormal(axis->step)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s does not give its pixel size; set CDELT%d, in degrees, or give --cell",
                          source->path, number);
    }
    const size_t middle = axis->step < 0 ? (length + 1) / 2 : length / 2 + 1;
    axis->centre = gfold_fits_real(file, "CRPIX", number, (double)middle) - 1;
    return GFOLD_OK;
}

static bool is_inside(const placement *axis, double pixel) {
    return pixel > 0 && pixel < (double)axis->length - 1;
}

// Moves the centre from the reference pixel to the frame's pointing, by the SIN projection.
static void find_phase_centre(const reading *source, placement sky[2]) {
    const double degree = 3600 * GFOLD_ARCSEC;
    const double dec = source->frame->dec * degree;
    const double turn = source->frame->ra * degree - sky[0].angle;
    const double east = cos(dec) * sin(turn) / GFOLD_ARCSEC;
    const double north =
        (sin(dec - sky[1].angle) + cos(dec) * sin(sky[1].angle) * (1 - cos(turn))) / GFOLD_ARCSEC;
    const double column = sky[0].centre + east / sky[0].step;
    const double row = sky[1].centre + north / sky[1].step;
    if (hypot(east, north) < SAME_POINTING) {
        return;
    }
    if (is_inside(&sky[0], column) && is_inside(&sky[1], row)) {
        gfold_log(
            source->observer, GFOLD_LOG_NOTE,
            "%s has its reference pixel %.3g arcsec from the phase centre, and is placed by its coordinates",
            source->path, hypot(east, north));
        sky[0].centre = column;
        sky[1].centre = row;
    } else {
        gfold_warn(
            source->observer, "image-position",
            "by its coordinates %s does not cover the phase centre, so its reference pixel is put there; "
            "if that is wrong, give the --shift or --phase-centre that it was made with, or regrid it about "
            "the phase centre",
            source->path);
    }
}

static void centre_image(const reading *source, const gfold_fits_axis *axes, placement sky[2]) {
    if (source->frame->has_pointing && strncmp(axes[0].type, "RA", 2) == 0 &&
        (sky[0].angle != 0 || sky[1].angle != 0)) {
        find_phase_centre(source, sky);
    }
    if (sky[0].centre == 0 && sky[1].centre == 0 && sky[0].length > 2) {
        gfold_warn(
            source->observer, "image-position",
            "%s has its reference pixel in the corner, as MPoL's to_FITS leaves it, and that is taken as "
            "the phase centre; correct CRPIX and CDELT1, or remove them and give --cell",
            source->path);
    }
}

// Planes meet channels by their order alone.
static void warn_of_channels(const reading *source, int number, const gfold_fits_axis *axis) {
    const double rest = gfold_fits_real(source->file, "RESTFRQ", 0, 0);
    char unit[FLEN_VALUE];
    gfold_fits_text(source->file, "CUNIT", number, unit);
    const bool is_velocity = strncmp(axis->type, "VRAD", 4) == 0 && rest > 0;
    const double hertz = is_velocity ? -rest / GFOLD_LIGHT_SPEED * (unit[0] == 'k' ? 1000 : 1) : 1;
    const double first =
        (is_velocity ? rest : 0) + hertz * (axis->value + (1 - axis->reference) * axis->step);
    const double *wanted = source->frame->frequency;
    if (axis->length > 1 && wanted != NULL && (is_velocity || strncmp(axis->type, "FREQ", 4) == 0) &&
        fabs(first - wanted[0]) > fabs(hertz * axis->step) / 2) {
        gfold_warn(source->observer, "frequency-mismatch",
                   "%s starts at %.9g Hz and the visibilities at %.9g Hz, but planes meet channels in their "
                   "order; check that order and --channels",
                   source->path, first, wanted[0]);
    }
}

// Where one of the file's pixels goes, from the middle of our grid.
static double displacement(const placement *axis, size_t pixel) {
    return (axis->step < 0 ? -1 : 1) * ((double)pixel - round(axis->centre));
}

// Of the middle of our grid from the phase centre, in arcsec.
static double offset(const placement *axis) {
    return (round(axis->centre) - axis->centre) * axis->step;
}

static double half_width(const placement *axis) {
    const double first = displacement(axis, 0);
    const double last = displacement(axis, axis->length - 1);
    return fmax(-fmin(first, last), fmax(first, last) + 1);
}

static gfold_status check_orientation(fitsfile *file, const char *path, const gfold_fits_axis *axes,
                                      const placement sky[2]) {
    const double skew = fabs(matrix_element(file, 1, 2)) + fabs(matrix_element(file, 2, 1));
    if (skew > 1e-9 * fabs(matrix_element(file, 1, 1)) || gfold_fits_real(file, "CROTA", 2, 0) != 0 ||
        fabs(fabs(sky[0].step / sky[1].step) - 1) > 1e-6 || strncmp(axes[0].type, "DEC", 3) == 0 ||
        strncmp(axes[0].type, "GLON", 4) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s needs square pixels, with right ascension along its rows; regrid it first",
                          path);
    }
    return GFOLD_OK;
}

static gfold_status read_axes(const reading *source, gfold_fits_axis axes[GFOLD_FITS_MAX_AXES], int *count) {
    if (source->array == NULL) {
        return gfold_fits_axes(source->file, source->path, axes, count);
    }
    *count = source->array->rank;
    for (int i = 0; i < *count; i++) {
        axes[i] = gfold_fits_describe_axis(source->file, i + 1, source->array->shape[*count - 1 - i]);
    }
    return GFOLD_OK;
}

static gfold_status read_layout(const reading *source, placement sky[2], gfold_sky_image *image) {
    fitsfile *file = source->file;
    const char *path = source->path;
    gfold_fits_axis axes[GFOLD_FITS_MAX_AXES] = {0};
    int count = 0;
    GFOLD_CHECK(read_axes(source, axes, &count));
    for (int i = 0; i < GFOLD_MAX(count, 2); i++) {
        if (axes[i].length == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s has no image in its primary HDU; give a FITS image, not UVFITS or a table",
                              path);
        }
    }
    size_t planes = 1;
    for (int i = 2; i < count; i++) {
        if (axes[i].length > 1 && (planes > 1 || strcmp(axes[i].type, "STOKES") == 0)) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "%s has %zu planes along axis %d; keep only Stokes I and one spectral axis",
                              path, axes[i].length, i + 1);
        }
        planes *= axes[i].length;
        warn_of_channels(source, i + 1, &axes[i]);
    }
    GFOLD_CHECK(place_axis(source, 1, &axes[0], &sky[0]));
    GFOLD_CHECK(place_axis(source, 2, &axes[1], &sky[1]));
    GFOLD_CHECK(check_orientation(file, path, axes, sky));
    centre_image(source, axes, sky);
    const double npix = 2 * fmax(fmax(half_width(&sky[0]), half_width(&sky[1])), 2);
    if (npix > GFOLD_MAX_NPIX || planes > GFOLD_MAX_CHANNELS ||
        npix * npix * (double)planes > (double)GFOLD_MAX_FITS_PIXELS) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s needs %zu planes of %.6g pixels a side about its reference pixel; the limits are "
            "%d a side and 2^32 in all, so crop it",
            path, planes, npix, GFOLD_MAX_NPIX);
    }
    *image = (gfold_sky_image){.size = GFOLD_FIRST_SIZE(gfold_sky_image),
                               .grid = {(int)npix, fabs(sky[1].step)},
                               .planes = (int)planes,
                               .east = offset(&sky[0]),
                               .north = offset(&sky[1])};
    return source->array == NULL ? gfold_fits_check_length(file, path) : GFOLD_OK;
}

// Sets the image's unit and beam, and returns the factor that brings the file's values to that unit.
static double read_unit(fitsfile *file, gfold_sky_image *image) {
    image->beam =
        (gfold_beam){3600 * gfold_fits_real(file, "BMAJ", 0, 0), 3600 * gfold_fits_real(file, "BMIN", 0, 0),
                     gfold_fits_real(file, "BPA", 0, 0)};
    const double pixel = image->grid.cell * image->grid.cell;
    const double beam = gfold_beam_area(image->beam);
    const double steradian = 1 / (GFOLD_ARCSEC * GFOLD_ARCSEC);
    const struct {
        const char *name;
        double area; // arcsec²
    } units[] = {{"", 1},
                 {"Jy/arcsec2", 1},
                 {"Jy/arcsec^2", 1},
                 {"Jy/arcsec**2", 1},
                 {"Jy arcsec-2", 1},
                 {"arcsec-2 Jy", 1},
                 {"Jy/pixel", pixel},
                 {"Jy/px", pixel},
                 {"Jy/pix", pixel},
                 {"Jy pix-1", pixel},
                 {"Jy/beam", beam},
                 {"Jy beam-1", beam},
                 {"beam-1 Jy", beam},
                 {"Jy/sr", steradian},
                 {"Jy sr-1", steradian}};
    char written[FLEN_VALUE];
    gfold_fits_text(file, "BUNIT", 0, written);
    char *slash = strstr(written, " / "); // as astropy prints units
    if (slash != NULL) {
        slash[0] = '/';
        memmove(slash + 1, slash + 3, strlen(slash + 3) + 1);
    }
    image->unit = GFOLD_NO_UNIT;
    for (size_t i = 0; i < GFOLD_COUNT_OF(units); i++) {
        if (strcasecmp(written, units[i].name) == 0 && units[i].area > 0) {
            image->unit = GFOLD_JY_PER_ARCSEC2;
            return 1 / units[i].area;
        }
    }
    return 1;
}

static gfold_status read_pixels(const reading *source, const placement sky[2], double factor,
                                const gfold_sky_image *image, float *pixels) {
    const size_t npix = (size_t)image->grid.npix;
    const double middle = 0.5 * image->grid.npix;
    double *line = NULL;
    GFOLD_CHECK(GFOLD_NEW(line, sky[0].length));
    int code = 0;
    for (size_t row = 0; row < (size_t)image->planes * sky[1].length && code == 0; row++) {
        const size_t first = row * sky[0].length;
        int blanks = 0;
        if (source->array != NULL) {
            gfold_fits_read_array(source->array, first, sky[0].length, line);
        } else {
            fits_read_img_dbl(source->file, 1, (LONGLONG)first + 1, (LONGLONG)sky[0].length, NAN, line,
                              &blanks, &code);
        }
        const size_t m = (size_t)(middle + displacement(&sky[1], row % sky[1].length));
        float *target = pixels + (row / sky[1].length * npix + m) * npix;
        for (size_t column = 0; column < sky[0].length; column++) {
            const float value = (float)(factor * line[column]);
            target[(size_t)(middle + displacement(&sky[0], column))] = isfinite(value) ? value : 0;
        }
    }
    free(line);
    return gfold_fits_check(source->path, code);
}

gfold_status gfold_fits_read(const char *path, double cell, const gfold_sky_frame *frame,
                             const gfold_observer *observer, gfold_sky_image **image) {
    GFOLD_REQUIRE(path != NULL && cell >= 0 && image != NULL);
    gfold_status status = GFOLD_OK;
    const gfold_arrays *contents = gfold_memory_contents(path);
    const gfold_array *array = NULL;
    fitsfile *file = NULL;
    gfold_sky_image *read = NULL;
    float *pixels = NULL;
    placement sky[2] = {{0}};
    gfold_sky_frame adopted;
    *image = NULL;
    GFOLD_TRY(gfold_frame_adopt(frame, &adopted));
    GFOLD_TRY(GFOLD_NEW(read, 1));
    GFOLD_TRY(contents != NULL ? gfold_fits_from_arrays(path, contents, &array, &file)
                               : gfold_fits_open(path, &file));
    const reading source = {file, array, path, cell, &adopted, observer};
    GFOLD_TRY(read_layout(&source, sky, read));
    const size_t npix = (size_t)read->grid.npix;
    GFOLD_TRY(GFOLD_NEW(pixels, gfold_product(npix * npix, (size_t)read->planes)));
    read->pixels = pixels;
    GFOLD_TRY(read_pixels(&source, sky, read_unit(file, read), read, pixels));
    *image = read;
    read = NULL;
done:
    gfold_fits_free(read);
    gfold_fits_close(file);
    return status;
}

void gfold_fits_free(gfold_sky_image *image) {
    if (image != NULL) {
        free((void *)image->pixels);
        free(image);
    }
}
