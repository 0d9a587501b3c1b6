#include "sdm/design/coding.h"
#include "core/memory.h"
#include <math.h>

static double polynomial(const double *constants, size_t degree, double x) {
    double before = 0;
    double value = constants[0];
    for (size_t k = 1; k <= degree; k++) {
        const double next =
            ((x - constants[2 * k - 1]) * value - constants[2 * k - 2] * before) / constants[2 * k];
        before = value;
        value = next;
    }
    return value;
}

// Stieltjes' procedure. Each polynomial has a sum of squares of 1, as in R.
static void learn_polynomials(const double *values, size_t count, size_t degree, double *constants) {
    constants[0] = 1 / sqrt((double)count);
    for (size_t k = 1; k <= degree; k++) {
        // About a middle value, so that years and coordinates keep their digits.
        const double middle = values[count / 2];
        double shift = 0;
        double squares = 0;
        for (size_t i = 0; i < count; i++) {
            shift += (values[i] - middle) * pow(polynomial(constants, k - 1, values[i]), 2);
        }
        constants[2 * k - 1] = middle + shift;
        constants[2 * k] = 1;
        for (size_t i = 0; i < count; i++) {
            squares += pow(polynomial(constants, k, values[i]), 2);
        }
        constants[2 * k] = sqrt(squares);
    }
}

gfold_status gfold_coding_learn(gfold_formula *formula, gfold_atom atom, const char *name, double *values,
                                size_t count) {
    double constants[GFOLD_MAX_LEVELS] = {0};
    size_t present = 0;
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        values[present] = values[i];
        present += isnan(values[i]) ? 0 : 1;
    }
    // Sorted, so that the order of the rows changes no bit.
    qsort(values, present, sizeof *values, gfold_compare_reals);
    for (size_t i = 0; i < present; i++) {
        if ((i == 0 || values[i] != values[i - 1]) && distinct++ < GFOLD_MAX_LEVELS) {
            constants[distinct - 1] = values[i];
        }
    }
    const char *function = gfold_coding_name((gfold_coding)atom.coding);
    if (distinct < 2 || distinct <= atom.degree) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "\"%s\" has %zu different values, too few for this %s(); lower the degree, or leave the term out",
            name, distinct, function);
    }
    if (atom.coding == GFOLD_CODING_FACTOR) {
        return distinct <= GFOLD_MAX_LEVELS ? gfold_formula_add_constants(formula, atom, constants, distinct)
                                            : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                                         "\"%s\" has %zu different values, and a factor has "
                                                         "at most %d levels; use it as a number",
                                                         name, distinct, GFOLD_MAX_LEVELS);
    }
    learn_polynomials(values, present, atom.degree, constants);
    if (atom.coding == GFOLD_CODING_SCALE) {
        constants[0] = 1;
        constants[2] *= sqrt((double)present / (double)(present - 1));
    }
    for (size_t k = 1; k <= atom.degree; k++) {
        if (!isnormal(constants[2 * k])) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "the values of \"%s\" are too large or too small for %s(); change their units",
                              name, function);
        }
    }
    return gfold_formula_add_constants(formula, atom, constants, 1 + 2 * (size_t)atom.degree);
}

size_t gfold_coding_level(const gfold_constants *constants, double value) {
    const double *found =
        bsearch(&value, constants->values, constants->count, sizeof value, gfold_compare_reals);
    return found != NULL ? (size_t)(found - constants->values) : SIZE_MAX;
}

double gfold_coding_value(const gfold_constants *constants, size_t column, double value) {
    if (!isfinite(value)) {
        return value;
    }
    if (constants->atom.coding != GFOLD_CODING_FACTOR) {
        return polynomial(constants->values, column + 1, value);
    }
    const size_t level = gfold_coding_level(constants, value);
    return level == SIZE_MAX ? 1 / (double)constants->count : level == column;
}
