#include "core/memory.h"
#include "core/sized.h"
#include "io/files/memory_file.h"
#include "io/fits/fits_file.h"
#include "io/fits/sky_frame.h"

#include <gridfold/file.h>
#include <gridfold/fits.h>
#include <math.h>

enum {
    HISTORY_WIDTH = 72
};

static void put_real(fitsfile *file, const char *keyword, double value, const char *comment, int *code) {
    fits_write_key_dbl(file, keyword, value, -16, comment, code);
}

// A card holds only printable ASCII, and CFITSIO cuts what does not fit on it.
static void put_name(fitsfile *file, const char *keyword, const char *name, int *code) {
    if (name != NULL && name[0] != '\0') {
        char text[FLEN_VALUE];
        snprintf(text, sizeof text, "%s", name);
        gfold_keep_printable(text);
        fits_write_key_str(file, keyword, text, NULL, code);
    }
}

// A long line runs on over several cards. A byte that FITS forbids is spelt \xNN, so that nothing is lost.
static void put_history(fitsfile *file, const char *text, int *code) {
    while (text != NULL && *text != '\0') {
        char card[HISTORY_WIDTH + 1] = "";
        for (size_t used = 0; *text != '\0' && *text != '\n'; text++) {
            const bool printable = *text >= ' ' && *text <= '~';
            if (used + (printable ? 1 : 4) > HISTORY_WIDTH) {
                break;
            }
            used += (size_t)snprintf(card + used, sizeof card - used, printable ? "%c" : "\\x%02x",
                                     (unsigned char)*text);
        }
        text += *text == '\n';
        fits_write_history(file, card, code);
    }
}

static void put_axis(fitsfile *file, int number, const gfold_fits_axis *axis, const char *unit, int *code) {
    char keyword[FLEN_KEYWORD] = "";
    fits_make_keyn("CTYPE", number, keyword, code);
    fits_write_key_str(file, keyword, axis->type, NULL, code);
    fits_make_keyn("CUNIT", number, keyword, code);
    fits_write_key_str(file, keyword, unit, NULL, code);
    fits_make_keyn("CRVAL", number, keyword, code);
    put_real(file, keyword, axis->value, NULL, code);
    fits_make_keyn("CDELT", number, keyword, code);
    put_real(file, keyword, axis->step, NULL, code);
    fits_make_keyn("CRPIX", number, keyword, code);
    put_real(file, keyword, axis->reference, NULL, code);
}

static void put_sky_axes(fitsfile *file, const gfold_sky_image *image, const gfold_sky_frame *frame,
                         int *code) {
    const double step = image->grid.cell / 3600;
    const double half = 0.5 * image->grid.npix;
    const gfold_fits_axis ra = {"RA---SIN", .value = frame->has_pointing ? frame->ra : 0, .step = -step,
                                .reference = half + image->east / image->grid.cell};
    const gfold_fits_axis dec = {"DEC--SIN", .value = frame->has_pointing ? frame->dec : 0, .step = step,
                                 .reference = half + 1 - image->north / image->grid.cell};
    put_axis(file, 1, &ra, "deg", code);
    put_axis(file, 2, &dec, "deg", code);
    const double equinox = frame->equinox > 0 ? frame->equinox : 2000;
    const char *implied = equinox < 1984 ? "FK4" : "FK5";
    const char *system = frame->celestial_system != NULL ? frame->celestial_system : implied;
    fits_write_key_str(file, "RADESYS", system, NULL, code);
    if (strcmp(system, "ICRS") != 0 && strcmp(system, "GAPPT") != 0) {
        put_real(file, "EQUINOX", equinox, NULL, code);
    }
    if (frame->has_pointing) {
        put_real(file, "OBSRA", frame->ra, "[deg] phase centre", code);
        put_real(file, "OBSDEC", frame->dec, "[deg] phase centre", code);
    } else {
        fits_write_comment(file, "The pointing is unknown: coordinates are offsets from the phase centre.",
                           code);
    }
}

// The spacing of a cube's frequencies; 0 if they are unknown or uneven.
static double frequency_step(const double *frequency, int planes) {
    if (frequency == NULL || planes < 2) {
        return 0;
    }
    const double step = (frequency[planes - 1] - frequency[0]) / (planes - 1);
    for (int plane = 0; plane < planes; plane++) {
        if (fabs(frequency[plane] - frequency[0] - plane * step) > 0.01 * fabs(step)) {
            return 0;
        }
    }
    return step;
}

static void put_spectral_axis(fitsfile *file, const gfold_sky_frame *frame, int planes, int *code) {
    const double *frequency = frame->frequency;
    const double step = frequency_step(frequency, planes);
    const double rest = frame->rest_frequency;
    if (frequency != NULL && step != 0 && frame->velocity_axis && rest > 0) {
        put_axis(file, 3,
                 &(gfold_fits_axis){"VRAD", .value = GFOLD_LIGHT_SPEED * (rest - frequency[0]) / rest,
                                    .step = -GFOLD_LIGHT_SPEED * step / rest, .reference = 1},
                 "m/s", code);
    } else if (frequency != NULL && step != 0) {
        put_axis(file, 3, &(gfold_fits_axis){"FREQ", .value = frequency[0], .step = step, .reference = 1},
                 "Hz", code);
    } else if (planes > 1) {
        put_axis(file, 3,
                 &(gfold_fits_axis){"CHANNEL", .value = frame->first_channel, .step = 1, .reference = 1}, "",
                 code);
    } else if (frequency != NULL) {
        put_real(file, "FREQ", frequency[0], "[Hz] of the observation", code);
    }
    if (frame->rest_frequency > 0) {
        put_real(file, "RESTFRQ", frame->rest_frequency, "[Hz]", code);
    } else if (planes == 1 && frequency != NULL) {
        put_real(file, "RESTFRQ", frequency[0], "[Hz] the same, where CASA looks for it", code);
    }
    if (frame->spectral_system != NULL) {
        fits_write_key_str(file, "SPECSYS", frame->spectral_system, NULL, code);
    }
}

static void put_description(fitsfile *file, const gfold_sky_image *image, const gfold_sky_frame *frame,
                            int *code) {
    static const char *const units[] = {"Jy/beam", "Jy/arcsec2", "1", "km/s", "Jy arcsec-2 km s-1"};
    fits_write_key_str(file, "BUNIT", units[image->unit], image->unit == GFOLD_NO_UNIT ? "no unit" : NULL,
                       code);
    if (image->beam.major > 0) {
        put_real(file, "BMAJ", image->beam.major / 3600, "[deg] FWHM", code);
        put_real(file, "BMIN", image->beam.minor / 3600, "[deg] FWHM", code);
        put_real(file, "BPA", image->beam.angle, "[deg] East of North", code);
    }
    put_name(file, "OBJECT", frame->object, code);
    put_name(file, "TELESCOP", frame->telescope, code);
    if (gfold_plausible_mjd(frame->start_mjd) != 0) {
        char date[GFOLD_DATE_TEXT];
        fits_write_key_str(file, "DATE-OBS", gfold_format_date(frame->start_mjd, date), NULL, code);
        put_real(file, "MJD-OBS", frame->start_mjd, NULL, code);
    }
    fits_write_key_str(file, "ORIGIN", "gridfold " GFOLD_VERSION, NULL, code);
}

static void put_pixels(fitsfile *file, const gfold_sky_image *image, float *row, int *code) {
    const size_t npix = (size_t)image->grid.npix;
    const size_t pixels = (size_t)image->planes * npix * npix;
    for (size_t first = 0; first < pixels && *code == 0; first += npix) {
        for (size_t column = 0; column < npix; column++) {
            row[column] = image->pixels[first + npix - 1 - column];
        }
        fits_write_img_flt(file, 1, (LONGLONG)first + 1, (LONGLONG)npix, row, code);
    }
}

// For frequencies that no linear axis describes.
static void put_frequency_table(fitsfile *file, const double *frequency, int planes, int *code) {
    char *names[] = {"FREQUENCY"};
    char *forms[] = {"1D"};
    char *units[] = {"Hz"};
    fits_create_tbl(file, BINARY_TBL, 0, 1, names, forms, units, "CHANNELS", code);
    fits_write_col_dbl(file, 1, 1, 1, planes, (double *)frequency, code);
}

static void put_image(fitsfile *file, const gfold_sky_image *image, const gfold_sky_frame *frame, float *row,
                      int *code) {
    long shape[] = {image->grid.npix, image->grid.npix, image->planes};
    fits_create_img(file, FLOAT_IMG, image->planes > 1 ? 3 : 2, shape, code);
    put_description(file, image, frame, code);
    put_sky_axes(file, image, frame, code);
    put_spectral_axis(file, frame, image->planes, code);
    put_history(file, frame->history, code);
    put_pixels(file, image, row, code);
    if (image->planes > 1 && frame->frequency != NULL &&
        frequency_step(frame->frequency, image->planes) == 0) {
        put_frequency_table(file, frame->frequency, image->planes, code);
    }
}

static gfold_status write_to_disk(const char *path, const gfold_sky_image *image,
                                  const gfold_sky_frame *frame, float *row) {
    gfold_draft *draft = NULL;
    GFOLD_CHECK(gfold_draft_create(path, &draft));
    int code = 0;
    fitsfile *file = NULL;
    if (fits_create_diskfile(&file, gfold_draft_path(draft), &code) == 0) {
        put_image(file, image, frame, row, &code);
        fits_close_file(file, &code);
    }
    char cause[FLEN_STATUS];
    fits_get_errstatus(code, cause);
    const gfold_status status =
        code == 0
            ? gfold_draft_commit(draft)
            : GFOLD_FAIL(GFOLD_ERROR_SYSTEM,
                         "cannot write %s: %s; check the folder's permissions and free space", path, cause);
    gfold_draft_destroy(draft);
    return status;
}

static gfold_status write_to_memory(const char *path, const gfold_sky_image *image,
                                    const gfold_sky_frame *frame, float *row) {
    // Room for the pixels and a short header, so that it seldom moves.
    const size_t plane = gfold_product((size_t)image->grid.npix, (size_t)image->grid.npix * sizeof(float));
    const size_t blocks = gfold_divide_up(gfold_product(plane, (size_t)image->planes), GFOLD_FITS_BLOCK) + 2;
    size_t capacity = gfold_product(blocks, GFOLD_FITS_BLOCK);
    void *bytes = gfold_zeroed(capacity, 1);
    int code = bytes != NULL ? 0 : MEMORY_ALLOCATION;
    fitsfile *file = NULL;
    LONGLONG end = 0;
    if (fits_create_memfile(&file, &bytes, &capacity, GFOLD_FITS_BLOCK, realloc, &code) == 0) {
        put_image(file, image, frame, row, &code);
        fits_flush_file(file, &code); // which settles the length of a table
        fits_get_hduaddrll(file, NULL, NULL, &end, &code);
        fits_close_file(file, &code);
    }
    if (code == 0) {
        return gfold_memory_store(path, bytes, (size_t)end);
    }
    free(bytes);
    char cause[FLEN_STATUS];
    fits_get_errstatus(code, cause);
    return GFOLD_FAIL(code == MEMORY_ALLOCATION ? GFOLD_ERROR_HOST_MEMORY : GFOLD_ERROR_SYSTEM,
                      "cannot write %s: %s", path, cause);
}

gfold_status gfold_fits_write(const char *path, const gfold_sky_image *image, const gfold_sky_frame *frame) {
    GFOLD_ADOPT(gfold_sky_image, image);
    GFOLD_REQUIRE(path != NULL && image->pixels != NULL &&
                  (unsigned)image->unit <= GFOLD_JY_PER_ARCSEC2_KM_PER_S);
    GFOLD_REQUIRE(image->planes > 0 && image->grid.npix > 0 && image->grid.cell > 0);
    gfold_sky_frame adopted;
    GFOLD_CHECK(gfold_frame_adopt(frame, &adopted));
    float *row = NULL;
    GFOLD_CHECK(GFOLD_NEW(row, image->grid.npix));
    const gfold_status status = gfold_memory_find(path) != NULL ? write_to_memory(path, image, &adopted, row)
                                                                : write_to_disk(path, image, &adopted, row);
    free(row);
    return status;
}
