// scale, poly and factor: the constants that they learn from the training sites, and the columns they give.
#ifndef GFOLD_SDM_DESIGN_CODING_H
#define GFOLD_SDM_DESIGN_CODING_H

#include "sdm/design/formula.h"

// Adds the atom's constants to the formula. `values` are its argument's, NaN where missing, and are spoilt.
gfold_status gfold_coding_learn(gfold_formula *formula, gfold_atom atom, const char *name, double *values,
                                size_t count);

// The place of a value among a factor's levels, or SIZE_MAX.
size_t gfold_coding_level(const gfold_constants *constants, double value);
// A new level of a factor counts as the mean of the known ones.
double gfold_coding_value(const gfold_constants *constants, size_t column, double value);

#endif
