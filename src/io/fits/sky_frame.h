// The parts of a gfold_sky_frame that every format spells the way FITS does.
#ifndef GFOLD_IO_FITS_SKY_FRAME_H
#define GFOLD_IO_FITS_SKY_FRAME_H

#include <gridfold/fits.h>

#define GFOLD_MJD_ZERO 2400000.5 // as a Julian date

enum {
    GFOLD_DATE_TEXT = 80
};

// A lent frame gives the first release's size, for the sake of old programs' copies. While it is on loan its
// address shows that it is ours, so that it keeps its date and telescope when it is handed straight back.
typedef struct gfold_frame_loan {
    const gfold_sky_frame *frame;
    struct gfold_frame_loan *next;
} gfold_frame_loan;

void gfold_frame_lend(gfold_sky_frame *frame, gfold_frame_loan *loan);
void gfold_frame_withdraw(const gfold_sky_frame *frame);

// Copies a caller's frame, which may be NULL or from an earlier release. What it lacks is unknown.
gfold_status gfold_frame_adopt(const gfold_sky_frame *given, gfold_sky_frame *frame);

// The standard's spelling of a RADESYS or a SPECSYS, in static memory; NULL if it has none such.
const char *gfold_celestial_system(const char *name);
const char *gfold_spectral_system(const char *name);

// A modified Julian date if it is in the years 1858 to 9999, and otherwise 0, for unknown.
double gfold_plausible_mjd(double mjd);
// From 2020-01-31, with or without T12:00:00, or from the 31/01/98 and 19980131 of old files; else 0.
double gfold_parse_date(const char *text);
// To the second, and without a time at midnight. `mjd` is plausible. Returns `text`.
const char *gfold_format_date(double mjd, char text[GFOLD_DATE_TEXT]);

// Replaces all but printable ASCII by question marks, for text from a file that goes into messages.
void gfold_keep_printable(char *text);

#endif
