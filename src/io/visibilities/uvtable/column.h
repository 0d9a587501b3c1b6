// What one heading of a table of visibilities means: u_lambda, Re(V) [mJy], sigma_re and their like.
#ifndef GFOLD_IO_VISIBILITIES_UVTABLE_COLUMN_H
#define GFOLD_IO_VISIBILITIES_UVTABLE_COLUMN_H

#include <gridfold/base.h>

// The first five are a plain table's columns, in their order.
typedef enum gfold_quantity {
    GFOLD_QUANTITY_U,
    GFOLD_QUANTITY_V,
    GFOLD_QUANTITY_RE,
    GFOLD_QUANTITY_IM,
    GFOLD_QUANTITY_WEIGHT,
    GFOLD_QUANTITY_W,
    GFOLD_QUANTITY_AMPLITUDE,
    GFOLD_QUANTITY_PHASE,
    GFOLD_QUANTITY_SIGMA,
    GFOLD_QUANTITY_SIGMA_RE,
    GFOLD_QUANTITY_SIGMA_IM,
    GFOLD_QUANTITY_SIGMA_AMPLITUDE,
    GFOLD_QUANTITY_VARIANCE,
    GFOLD_QUANTITY_FLAG,
    GFOLD_QUANTITY_FREQUENCY, // or the wavelength, by its unit
    GFOLD_QUANTITIES          // also stands for a column that is none of them
} gfold_quantity;

typedef enum gfold_dimension {
    GFOLD_IN_WAVELENGTHS,
    GFOLD_IN_METRES,
    GFOLD_IN_JANSKY,
    GFOLD_IN_RADIANS,
    GFOLD_IN_HERTZ
} gfold_dimension;

// Zeroed, it is a unit that is not known.
typedef struct gfold_unit {
    gfold_dimension dimension;
    double size; // in wavelengths, metres, radians or Hz; or in Jy, 1/Jy² or Jy², as the quantity has it
    const char *name; // static
} gfold_unit;

enum {
    GFOLD_HEADING_TEXT = 64
};

typedef struct gfold_column {
    char text[GFOLD_HEADING_TEXT]; // as it was written
    char unit[GFOLD_HEADING_TEXT]; // the part of it that is a unit, or looks like one
    gfold_quantity quantity;
    bool is_usual; // a common name and no more, such as `re`, where `re_jy` is not
} gfold_column;

// Reads the first `length` bytes of `text`.
gfold_column gfold_column_read(const char *text, size_t length);

// Any unit, without a power.
gfold_unit gfold_unit_named(const char *text);
// A unit that suits the quantity.
gfold_unit gfold_unit_for(gfold_quantity quantity, const char *text);

// As --columns spells it.
const char *gfold_quantity_name(gfold_quantity quantity);

#endif
