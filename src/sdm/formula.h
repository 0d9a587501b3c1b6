// Formulas in R's notation, expanded into terms.
#ifndef GFOLD_SDM_FORMULA_H
#define GFOLD_SDM_FORMULA_H

#include <gridfold/design.h>

enum {
    GFOLD_MAX_INTERACTION = 6 // variables in one term
};

typedef enum gfold_transform {
    GFOLD_TRANSFORM_NONE,
    GFOLD_TRANSFORM_LOG,
    GFOLD_TRANSFORM_LOG1P,
    GFOLD_TRANSFORM_SQRT,
    GFOLD_TRANSFORM_COUNT
} gfold_transform;

// transform(variable)^power
typedef struct gfold_atom {
    uint32_t variable;
    uint16_t transform, power;
} gfold_atom;

// A product of distinct atoms, in the order written.
typedef struct gfold_term {
    size_t count;
    gfold_atom atoms[GFOLD_MAX_INTERACTION];
} gfold_term;

typedef struct gfold_formula {
    gfold_term *terms; // main effects first, then pairs, and so on; the caller frees them
    size_t count;
    bool intercept;
} gfold_formula;

// Only the frame's variables are used.
gfold_status gfold_formula_parse(const char *text, const gfold_frame *frame, gfold_formula *formula);

// "log"; empty for none.
const char *gfold_transform_name(gfold_transform transform);
bool gfold_term_equal(const gfold_term *a, const gfold_term *b);
// Whether a name can stand in a formula without backticks.
bool gfold_formula_plain_name(const char *name);

#endif
