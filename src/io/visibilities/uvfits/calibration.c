// Calibration that waits in tables. We do not apply it, so it must not pass unsaid.
#include "core/memory.h"
#include "core/text.h"
#include "io/visibilities/uvfits/uvfits.h"

#include <math.h>

static const double NEGLIGIBLE_GAIN = 1e-3;
static const double NEGLIGIBLE_DELAY = 1e-13; // seconds

// A column of corrections, and the values within which it changes nothing.
static const struct {
    const char *name;
    double neutral, tolerance;
} CORRECTIONS[] = {
    // SN and CL
    {"REAL1", 1, NEGLIGIBLE_GAIN},
    {"IMAG1", 0, NEGLIGIBLE_GAIN},
    {"DELAY 1", 0, NEGLIGIBLE_DELAY},
    {"REAL2", 1, NEGLIGIBLE_GAIN},
    {"IMAG2", 0, NEGLIGIBLE_GAIN},
    {"DELAY 2", 0, NEGLIGIBLE_DELAY},
    // BP
    {"REAL 1", 1, NEGLIGIBLE_GAIN},
    {"IMAG 1", 0, NEGLIGIBLE_GAIN},
    {"REAL 2", 1, NEGLIGIBLE_GAIN},
    {"IMAG 2", 0, NEGLIGIBLE_GAIN},
    // BL
    {"REAL M1", 1, NEGLIGIBLE_GAIN},
    {"IMAG M1", 0, NEGLIGIBLE_GAIN},
    {"REAL M2", 1, NEGLIGIBLE_GAIN},
    {"IMAG M2", 0, NEGLIGIBLE_GAIN},
};

// AIPS makes a first CL table of unit gains for every file. A table that we cannot judge counts.
static gfold_status changes_data(const gfold_uvfits *uvfits, gfold_fits_table *table, double *values,
                                 bool *changes) {
    bool judged = false;
    *changes = false;
    GFOLD_CHECK(gfold_fits_enter_table(table));
    for (size_t i = 0; i < GFOLD_COUNT_OF(CORRECTIONS); i++) {
        const size_t width = GFOLD_MIN(gfold_fits_column_width(table, CORRECTIONS[i].name), uvfits->channels);
        judged |= width > 0;
        for (size_t row = 0; width > 0 && row < table->rows && !*changes; row++) {
            GFOLD_CHECK(gfold_fits_read_cell(table, CORRECTIONS[i].name, row, width, values));
            for (size_t k = 0; k < width; k++) {
                *changes |= fabs(values[k] - CORRECTIONS[i].neutral) > CORRECTIONS[i].tolerance;
            }
        }
    }
    *changes |= !judged && table->rows > 0;
    return GFOLD_OK;
}

gfold_status gfold_uvfits_warn_of_calibration(const gfold_uvfits *uvfits, const gfold_observer *observer) {
    static const char *const names[] = {"AIPS CL", "AIPS SN", "AIPS BP", "AIPS BL"};
    char found[128] = "";
    double *values = NULL;
    GFOLD_CHECK(GFOLD_NEW(values, uvfits->channels));
    for (size_t i = 0; i < GFOLD_COUNT_OF(names); i++) {
        gfold_fits_table *table = gfold_fits_latest_table(&uvfits->tables, names[i]);
        bool changes = false;
        if (table != NULL && (changes_data(uvfits, table, values, &changes) != GFOLD_OK || changes)) {
            gfold_append(found, sizeof found, "%s%s %d", found[0] != '\0' ? ", " : "", names[i],
                         table->version);
        }
    }
    free(values);
    if (found[0] != '\0') {
        gfold_warn(observer, "unapplied-calibration",
                   "%s holds calibration tables (%s), and gridfold does not apply them; unless the "
                   "visibilities are calibrated already, apply them with AIPS's SPLIT and export the result",
                   uvfits->path, found);
    }
    return gfold_uvfits_enter_groups(uvfits);
}
