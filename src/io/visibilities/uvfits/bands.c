// The frequency of each channel, from the FREQ axis and the AIPS FQ table.
#include "core/memory.h"
#include "io/visibilities/uvfits/uvfits.h"

#include <math.h>
#include <strings.h>

// One value for each IF. What the file does not give is 0.
typedef struct band_table {
    double *offsets, *widths, *sidebands;
} band_table;

// Setups are numbered by FRQSEL, and failing that by their rows.
static gfold_status find_setup(const gfold_fits_table *table, int setup, size_t *found) {
    *found = (size_t)setup - 1;
    for (size_t row = table->rows; row-- > 0;) {
        double number = 0;
        GFOLD_CHECK(gfold_fits_read_optional(table, "FRQSEL", row, 1, &number));
        *found = number == setup ? row : *found;
    }
    if (*found >= table->rows) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s uses frequency setup %d, which its AIPS FQ table lacks; export it again",
                          table->path, setup);
    }
    return GFOLD_OK;
}

// casacore always signs the widths. Its SIDEBAND may be the receiver's, whatever the order of the channels.
static bool sideband_gives_direction(fitsfile *file) {
    char origin[FLEN_VALUE];
    gfold_fits_text(file, "ORIGIN", 0, origin);
    return strncasecmp(origin, "casa", strlen("casa")) != 0;
}

static gfold_status read_table(const gfold_uvfits *uvfits, int setup, const band_table *bands) {
    const size_t count = uvfits->band.wcs.length;
    const bool reads_sidebands = sideband_gives_direction(uvfits->file);
    gfold_fits_table *table = gfold_fits_latest_table(&uvfits->tables, "AIPS FQ");
    if (table == NULL) {
        return count == 1
                   ? GFOLD_OK
                   : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                "%s has %zu IFs but no AIPS FQ table to give their frequencies; export "
                                "it again",
                                uvfits->path, count);
    }
    size_t row = 0;
    GFOLD_CHECK(gfold_fits_enter_table(table));
    GFOLD_CHECK(find_setup(table, GFOLD_MAX(setup, 1), &row));
    GFOLD_CHECK(gfold_fits_read_cell(table, "IF FREQ", row, count, bands->offsets));
    if (gfold_fits_column_width(table, "CH WIDTH") >= count) {
        GFOLD_CHECK(gfold_fits_read_cell(table, "CH WIDTH", row, count, bands->widths));
    }
    if (gfold_fits_column_width(table, "SIDEBAND") >= count && reads_sidebands) {
        GFOLD_CHECK(gfold_fits_read_cell(table, "SIDEBAND", row, count, bands->sidebands));
    }
    return gfold_uvfits_enter_groups(uvfits);
}

// Old files mark a lower sideband, new ones sign the width, and some do both.
static bool descends(const band_table *bands, size_t band) {
    return bands->widths[band] < 0 || bands->sidebands[band] < 0;
}

// The FREQ axis is the first IF's. A table that marks no IF as descending leaves the direction to that axis.
static double find_step(const gfold_uvfits *uvfits, const band_table *bands, size_t band, bool any_descends) {
    const bool has_width = isnormal(bands->widths[0]) && isnormal(bands->widths[band]);
    const double axis_step = uvfits->frequency.wcs.step;
    const double step = axis_step * (has_width ? bands->widths[band] / bands->widths[0] : 1);
    return any_descends ? copysign(step, descends(bands, band) ? -1 : 1) : step;
}

gfold_status gfold_uvfits_read_bands(const gfold_uvfits *uvfits, int setup, const gfold_observer *observer,
                                     gfold_visibility_header *header) {
    const size_t count = uvfits->band.wcs.length;
    const gfold_fits_axis *first = &uvfits->frequency.wcs;
    gfold_status status = GFOLD_OK;
    double *values = NULL;
    GFOLD_TRY(GFOLD_NEW(header->frequency, uvfits->channels));
    GFOLD_TRY(GFOLD_NEW(values, 3 * count));
    const band_table bands = {values, values + count, values + 2 * count};
    GFOLD_TRY(read_table(uvfits, setup, &bands));
    bool any_descends = false;
    for (size_t band = 0; band < count; band++) {
        any_descends |= descends(&bands, band);
    }
    for (size_t band = 0; band < count; band++) {
        gfold_uvfits_axis axis = uvfits->frequency;
        axis.wcs.step = find_step(uvfits, &bands, band, any_descends);
        for (size_t i = 0; i < first->length; i++) {
            header->frequency[band * first->length + i] =
                bands.offsets[band] + gfold_uvfits_coordinate(&axis, i);
        }
    }
    if (find_step(uvfits, &bands, 0, any_descends) != first->step &&
        (first->length > 1 || first->reference != 1)) {
        gfold_warn(observer, "sideband",
                   "%s: the first IF's frequencies %s by the AIPS FQ table and %s by the FREQ axis, and the "
                   "table is followed, as in AIPS; if that is wrong, correct its SIDEBAND and CH WIDTH",
                   uvfits->path, first->step > 0 ? "fall" : "rise", first->step > 0 ? "rise" : "fall");
    }
    header->channels = (int)uvfits->channels;
    header->reference_frequency = first->value;
done:
    free(values);
    return status;
}
