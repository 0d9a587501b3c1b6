#include "core/memory.h"
#include "io/fits_file.h"

#include <gridfold/fits.h>
#include <math.h>
#include <strings.h>

// How one of the file's two sky axes lies on our grid.
typedef struct placement {
    size_t length;
    double step;   // arcsec East or North from one pixel to the next
    double centre; // the pixel, counted from 0, that goes in the middle of our grid
    double offset; // of that pixel from the phase centre, in arcsec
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

static gfold_status place_axis(fitsfile *file, const char *path, int number, size_t length, double cell,
                               placement *axis) {
    static const struct {
        const char *name;
        double arcsec;
    } units[] = {{"", 3600},     {"deg", 3600}, {"degree", 3600}, {"degrees", 3600},
                 {"arcmin", 60}, {"arcsec", 1}, {"mas", 1e-3},    {"rad", 1 / GFOLD_ARCSEC}};
    char unit[FLEN_VALUE];
    gfold_fits_text(file, "CUNIT", number, unit);
    *axis = (placement){.length = length, .step = number == 1 ? -cell : cell};
    if (has_coordinates(file)) {
        axis->step = 0;
        for (size_t i = 0; i < GFOLD_COUNT_OF(units); i++) {
            if (strcasecmp(unit, units[i].name) == 0) {
                axis->step = matrix_element(file, number, number) * units[i].arcsec;
            }
        }
    }
    if (!isnormal(axis->step)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s does not give its pixel size; set CDELT%d, in degrees, or give --cell", path,
                          number);
    }
    const size_t middle = axis->step < 0 ? (length + 1) / 2 : length / 2 + 1;
    const double reference = gfold_fits_real(file, "CRPIX", number, (double)middle) - 1;
    axis->centre = round(reference);
    axis->offset = (axis->centre - reference) * axis->step;
    return GFOLD_OK;
}

// Where one of the file's pixels goes, from the middle of our grid.
static double displacement(const placement *axis, size_t pixel) {
    return axis->step < 0 ? axis->centre - (double)pixel : (double)pixel - axis->centre;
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

static gfold_status read_layout(fitsfile *file, const char *path, double cell, placement sky[2],
                                gfold_sky_image *image) {
    gfold_fits_axis axes[GFOLD_FITS_MAX_AXES] = {0};
    int count = 0;
    GFOLD_CHECK(gfold_fits_axes(file, path, axes, &count));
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
    }
    GFOLD_CHECK(place_axis(file, path, 1, axes[0].length, cell, &sky[0]));
    GFOLD_CHECK(place_axis(file, path, 2, axes[1].length, cell, &sky[1]));
    GFOLD_CHECK(check_orientation(file, path, axes, sky));
    const double npix = 2 * fmax(fmax(half_width(&sky[0]), half_width(&sky[1])), 2);
    if (npix > GFOLD_MAX_NPIX || planes > GFOLD_MAX_CHANNELS ||
        npix * npix * (double)planes > (double)GFOLD_MAX_FITS_PIXELS) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "%s needs %zu planes of %.6g pixels a side about its reference pixel; the limits are "
            "%d a side and 2^32 in all, so crop it",
            path, planes, npix, GFOLD_MAX_NPIX);
    }
    *image = (gfold_sky_image){.size = sizeof *image,
                               .grid = {(int)npix, fabs(sky[1].step)},
                               .planes = (int)planes,
                               .east = sky[0].offset,
                               .north = sky[1].offset};
    return gfold_fits_check_length(file, path);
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
                 {"Jy/pixel", pixel},
                 {"Jy/pix", pixel},
                 {"Jy pix-1", pixel},
                 {"Jy/beam", beam},
                 {"Jy beam-1", beam},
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

static gfold_status read_pixels(fitsfile *file, const char *path, const placement sky[2], double factor,
                                const gfold_sky_image *image, float *pixels) {
    const size_t npix = (size_t)image->grid.npix;
    const double middle = 0.5 * image->grid.npix;
    double *line = NULL;
    GFOLD_CHECK(GFOLD_NEW(line, sky[0].length));
    int code = 0;
    for (size_t row = 0; row < (size_t)image->planes * sky[1].length && code == 0; row++) {
        const size_t first = row * sky[0].length + 1;
        int blanks = 0;
        fits_read_img_dbl(file, 1, (LONGLONG)first, (LONGLONG)sky[0].length, NAN, line, &blanks, &code);
        const size_t m = (size_t)(middle + displacement(&sky[1], row % sky[1].length));
        float *target = pixels + (row / sky[1].length * npix + m) * npix;
        for (size_t column = 0; column < sky[0].length; column++) {
            const float value = (float)(factor * line[column]);
            target[(size_t)(middle + displacement(&sky[0], column))] = isfinite(value) ? value : 0;
        }
    }
    free(line);
    return gfold_fits_check(path, code);
}

gfold_status gfold_fits_read(const char *path, double cell, gfold_sky_image **image) {
    GFOLD_REQUIRE(path != NULL && cell >= 0 && image != NULL);
    gfold_status status = GFOLD_OK;
    fitsfile *file = NULL;
    gfold_sky_image *read = NULL;
    float *pixels = NULL;
    placement sky[2] = {{0}};
    *image = NULL;
    GFOLD_TRY(GFOLD_NEW(read, 1));
    GFOLD_TRY(gfold_fits_open(path, &file));
    GFOLD_TRY(read_layout(file, path, cell, sky, read));
    const size_t npix = (size_t)read->grid.npix;
    GFOLD_TRY(GFOLD_NEW(pixels, gfold_product(npix * npix, (size_t)read->planes)));
    read->pixels = pixels;
    GFOLD_TRY(read_pixels(file, path, sky, read_unit(file, read), read, pixels));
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
