// What the headers say of where, when and with what the source was observed.
#include "core/memory.h"
#include "io/fits/sky_frame.h"
#include "io/visibilities/uvfits/uvfits.h"

#include <math.h>

// A year, which may be written as J2000 or B1950.
static double read_year(fitsfile *file, const char *keyword, double otherwise) {
    char text[FLEN_VALUE];
    double year = 0;
    gfold_fits_text(file, keyword, 0, text);
    return gfold_parse_real(text + strspn(text, "JB"), &year) && isfinite(year) ? year : otherwise;
}

static double read_date(fitsfile *file, const char *keyword) {
    char text[FLEN_VALUE];
    gfold_fits_text(file, keyword, 0, text);
    return gfold_parse_date(text);
}

// After the standard's keyword come its older spelling, pyuvdata's two, and those that a name may stray into.
static const char *read_celestial_system(fitsfile *file) {
    static const char *const keywords[] = {"RADESYS", "RADECSYS", "PHSFRAME", "RADESYSA", "EQUINOX", "EPOCH"};
    const char *system = NULL;
    for (size_t i = 0; i < GFOLD_COUNT_OF(keywords) && system == NULL; i++) {
        char text[FLEN_VALUE];
        gfold_fits_text(file, keywords[i], 0, text);
        system = gfold_celestial_system(text);
    }
    return system;
}

// The array's name and its reference date are in the first antenna table. Leaves what it lacks.
static gfold_status read_array(const gfold_uvfits *uvfits, char name[FLEN_VALUE], double *mjd) {
    int code = 0;
    for (size_t i = 0; i < uvfits->tables.count; i++) {
        const gfold_fits_table *table = &uvfits->tables.tables[i];
        if (strcmp(table->name, "AIPS AN") == 0) {
            fits_movabs_hdu(uvfits->file, table->hdu, NULL, &code);
            gfold_fits_text(uvfits->file, "ARRNAM", 0, name);
            *mjd = read_date(uvfits->file, "RDATE");
            break;
        }
    }
    GFOLD_CHECK(gfold_fits_check(uvfits->path, code));
    return gfold_uvfits_enter_groups(uvfits);
}

// Few writers fill this column, and a table that cannot be read gives no size.
static gfold_status read_dish(const gfold_uvfits *uvfits, double *dish) {
    gfold_fits_table *table = gfold_fits_latest_table(&uvfits->tables, "AIPS AN");
    const size_t rows = table != NULL && gfold_fits_enter_table(table) == GFOLD_OK ? table->rows : 0;
    *dish = -1;
    for (size_t row = 0; *dish != 0 && row < rows; row++) {
        double diameter = 0;
        const bool read = gfold_fits_read_optional(table, "DIAMETER", row, 1, &diameter) == GFOLD_OK;
        gfold_note_dish(dish, read ? diameter : 0);
    }
    *dish = fmax(*dish, 0);
    return gfold_uvfits_enter_groups(uvfits);
}

gfold_status gfold_uvfits_read_frame(const gfold_uvfits *uvfits, const gfold_uvfits_row *first,
                                     gfold_visibility_header *header) {
    fitsfile *file = uvfits->file;
    char text[FLEN_VALUE] = "";
    double reference_date = 0;
    GFOLD_CHECK(read_array(uvfits, text, &reference_date));
    GFOLD_CHECK(read_dish(uvfits, &header->dish));
    gfold_fits_text(file, "TELESCOP", 0, header->telescope);
    if (header->telescope[0] == '\0') {
        memcpy(header->telescope, text, sizeof text);
    }
    header->start_mjd = read_date(file, "DATE-OBS");
    if (header->start_mjd == 0) {
        const double start = gfold_plausible_mjd(first->date - GFOLD_MJD_ZERO);
        header->start_mjd = start != 0 ? start : reference_date;
    }
    gfold_fits_text(file, "OBJECT", 0, header->object);
    const bool on_axes = uvfits->ra != 0 || uvfits->dec != 0;
    header->ra = on_axes ? uvfits->ra : gfold_fits_real(file, "OBSRA", 0, 0);
    header->dec = on_axes ? uvfits->dec : gfold_fits_real(file, "OBSDEC", 0, 0);
    header->has_pointing = header->ra != 0 || header->dec != 0;
    header->equinox = read_year(file, "EQUINOX", read_year(file, "EPOCH", 0));
    header->celestial_system = read_celestial_system(file);
    gfold_fits_text(file, "SPECSYS", 0, text);
    header->spectral_system = gfold_spectral_system(text);
    header->rest_frequency = gfold_fits_real(file, "RESTFRQ", 0, gfold_fits_real(file, "RESTFREQ", 0, 0));
    return GFOLD_OK;
}

gfold_status gfold_uvfits_time_zero(const gfold_uvfits *uvfits, double *zero) {
    char name[FLEN_VALUE];
    double mjd = 0;
    gfold_uvfits_row first;
    GFOLD_CHECK(read_array(uvfits, name, &mjd));
    GFOLD_CHECK(gfold_uvfits_read_row(uvfits, 1, &first));
    mjd = mjd != 0 ? mjd : read_date(uvfits->file, "DATE-OBS");
    mjd = mjd != 0 ? mjd : first.date - GFOLD_MJD_ZERO;
    // A DATE that is too small to be a Julian date counts from the reference date already.
    *zero = first.date > GFOLD_MJD_ZERO ? GFOLD_MJD_ZERO + floor(mjd) : 0;
    return GFOLD_OK;
}
