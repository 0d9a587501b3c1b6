// Formulas in R's notation, expanded into terms.
#ifndef GFOLD_SDM_DESIGN_FORMULA_H
#define GFOLD_SDM_DESIGN_FORMULA_H

#include <gridfold/design.h>

enum {
    GFOLD_MAX_INTERACTION = 6 // variables in one term
};

typedef enum gfold_transform {
    GFOLD_TRANSFORM_NONE,
    GFOLD_TRANSFORM_LOG,
    GFOLD_TRANSFORM_LOG1P,
    GFOLD_TRANSFORM_SQRT,
    GFOLD_TRANSFORM_LOG10,
    GFOLD_TRANSFORM_LOG2,
    GFOLD_TRANSFORM_COUNT
} gfold_transform;

// The functions that learn constants from the training sites.
typedef enum gfold_coding {
    GFOLD_CODING_NONE,
    GFOLD_CODING_SCALE,
    GFOLD_CODING_POLY,
    GFOLD_CODING_FACTOR,
    GFOLD_CODING_COUNT
} gfold_coding;

// coding(transform(variable), degree)^power
typedef struct gfold_atom {
    uint32_t variable;
    uint16_t transform, power;
    uint16_t coding, degree; // scale has degree 1
} gfold_atom;

// What an atom learned, whatever its power. For factor, the levels in rising order. For scale and poly,
// p_0, a_1, b_1, a_2, b_2, ... of the polynomials p_k = ((x - a_k) p_k-1 - b_k-1 p_k-2) / b_k.
typedef struct gfold_constants {
    gfold_atom atom;
    double *values;
    size_t count;
} gfold_constants;

// A product of distinct atoms, in the order written.
typedef struct gfold_term {
    size_t count;
    gfold_atom atoms[GFOLD_MAX_INTERACTION];
} gfold_term;

typedef struct gfold_formula {
    gfold_term *terms; // main effects first, then pairs, and so on
    size_t count;
    bool intercept;
    gfold_constants *constants;
    size_t constant_count, constant_capacity;
} gfold_formula;

// Only the frame's variables are used. Clear `formula` even after a failure.
gfold_status gfold_formula_parse(const char *text, const gfold_frame *frame, gfold_formula *formula);
void gfold_formula_clear(gfold_formula *formula);

// NULL if the atom has learned nothing.
const gfold_constants *gfold_formula_constants(const gfold_formula *formula, gfold_atom atom);
// Keeps a copy.
gfold_status gfold_formula_add_constants(gfold_formula *formula, gfold_atom atom, const double *values,
                                         size_t count);

// "poly"; empty for none.
const char *gfold_coding_name(gfold_coding coding);
// "log"; empty for none.
const char *gfold_transform_name(gfold_transform transform);
bool gfold_term_equal(const gfold_term *a, const gfold_term *b);
// Whether a name can stand in a formula without backticks.
bool gfold_formula_plain_name(const char *name);

#endif
