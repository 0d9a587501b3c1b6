#include "core/memory.h"
#include "core/sized.h"
#include "sdm/design/coding.h"
#include "sdm/design/design.h"
#include "sdm/design/moran.h"
#include <math.h>

// In place of a level's index.
#define NEW_LEVEL (-1.0)

// Where one of the design's inputs is in a frame.
typedef struct binding {
    size_t column;
    double *levels; // for a factor: the design's index of each of the frame's levels
    bool warned;
} binding;

static gfold_status bind(const gfold_variable *input, const gfold_frame *frame, binding *bound) {
    bound->column = gfold_frame_find(frame, input->name);
    if (bound->column == SIZE_MAX) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "there is no column \"%s\", which the model uses; add it, under that name",
                          input->name);
    }
    const gfold_variable *given = &frame->variables[bound->column];
    if ((given->levels == NULL) != (input->levels == NULL)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "the column \"%s\" must hold %s, as it did in training",
                          input->name, input->levels != NULL ? "text" : "numbers");
    }
    if (given->levels == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(GFOLD_NEW(bound->levels, given->level_count));
    for (size_t level = 0; level < given->level_count; level++) {
        size_t known = 0;
        while (known < input->level_count && strcmp(input->levels[known], given->levels[level]) != 0) {
            known++;
        }
        bound->levels[level] = known < input->level_count ? (double)known : NEW_LEVEL;
    }
    return GFOLD_OK;
}

static void warn_of_new_level(const gfold_observer *observer, const char *name, const char *level) {
    gfold_warn(observer, "new-level",
               "\"%s\" has a level that was not in training, \"%s\"; new levels count as the mean of the "
               "known ones",
               name, level);
}

static double read_input(const gfold_frame *frame, size_t row, binding *bound,
                         const gfold_observer *observer) {
    const double value = frame->values[row * frame->columns + bound->column];
    if (bound->levels == NULL || isnan(value)) {
        return value;
    }
    const double level = bound->levels[(size_t)value];
    if (level == NEW_LEVEL && !bound->warned) {
        const gfold_variable *variable = &frame->variables[bound->column];
        warn_of_new_level(observer, variable->name, variable->levels[(size_t)value]);
        bound->warned = true;
    }
    return level;
}

static double transformed(gfold_atom atom, double value) {
    static double (*const functions[GFOLD_TRANSFORM_COUNT])(double) = {NULL, log, log1p, sqrt, log10, log2};
    return atom.transform == GFOLD_TRANSFORM_NONE ? value : functions[atom.transform](value);
}

// The same warning for numbers that factor() makes levels of, once for each.
static void check_numbered_levels(const gfold_design *design, const double *values, bool *warned,
                                  const gfold_observer *observer) {
    for (size_t i = 0; i < design->formula.constant_count; i++) {
        const gfold_constants *constants = &design->formula.constants[i];
        const gfold_atom atom = constants->atom;
        const double value = values[atom.variable];
        if (atom.coding == GFOLD_CODING_FACTOR && !warned[i] && !isnan(value) &&
            gfold_coding_level(constants, transformed(atom, value)) == SIZE_MAX) {
            char text[GFOLD_NUMBER_TEXT];
            warn_of_new_level(observer, design->variables.variables[atom.variable].name,
                              gfold_format_real(value, text));
            warned[i] = true;
        }
    }
}

static double atom_value(gfold_atom atom, const gfold_variable *variable, const gfold_constants *constants,
                         uint16_t level, double value) {
    if (variable->levels != NULL) {
        return value == NEW_LEVEL ? 1 / (double)variable->level_count : value == level;
    }
    const double plain = transformed(atom, value);
    const double base = constants != NULL ? gfold_coding_value(constants, level, plain) : plain;
    return atom.power == 1 ? base : pow(base, atom.power);
}

// `values` holds the formula's variables at one site.
static gfold_status fill_row(const gfold_design *design, const double *values, double *row) {
    for (size_t c = 0; c < design->column_count; c++) {
        const gfold_design_column *column = &design->columns[c];
        row[c] = 1;
        for (size_t i = 0; i < column->term->count && !isnan(row[c]); i++) {
            const gfold_atom atom = column->term->atoms[i];
            const gfold_variable *variable = &design->variables.variables[atom.variable];
            const double value = values[atom.variable];
            row[c] *= isnan(value)
                          ? NAN
                          : atom_value(atom, variable, column->constants[i], column->levels[i], value);
            if (!isnan(value) && !isfinite(row[c])) {
                char text[GFOLD_NUMBER_TEXT];
                return GFOLD_FAIL(
                    GFOLD_ERROR_INPUT,
                    "%s is not a finite number where \"%s\" is %s; change the formula or the value",
                    column->name, variable->name, gfold_format_real(value, text));
            }
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_design_apply(const gfold_design *design, const gfold_frame *frame,
                                const gfold_observer *observer, double *matrix) {
    GFOLD_REQUIRE(design != NULL && matrix != NULL);
    GFOLD_ADOPT(gfold_frame, frame);
    GFOLD_CHECK(gfold_frame_check(frame));
    gfold_status status = GFOLD_OK;
    const gfold_design_recipe *recipe = &design->recipe;
    const size_t count = recipe->inputs->columns;
    binding *bindings = NULL;
    double *values = NULL;
    bool *warned = NULL;
    GFOLD_CHECK(GFOLD_NEW(bindings, count));
    GFOLD_TRY(GFOLD_NEW(values, count + design->variables.columns + 2));
    GFOLD_TRY(GFOLD_NEW(warned, design->formula.constant_count));
    for (size_t i = 0; i < count; i++) {
        GFOLD_TRY(bind(&recipe->inputs->variables[i], frame, &bindings[i]));
    }
    for (size_t row = 0; row < frame->rows; row++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = read_input(frame, row, &bindings[i], observer);
        }
        if (recipe->basis == GFOLD_BASIS_TREND) {
            values[0] -= recipe->centre[0];
            values[1] -= recipe->centre[1];
        } else if (recipe->basis == GFOLD_BASIS_MORAN) {
            gfold_moran_evaluate(recipe, (const double[]){values[0], values[1]}, values);
        }
        GFOLD_TRY(fill_row(design, values, &matrix[row * design->column_count]));
        check_numbered_levels(design, values, warned, observer);
    }
done:
    for (size_t i = 0; i < count; i++) {
        free(bindings[i].levels);
    }
    free(bindings);
    free(warned);
    free(values);
    return status;
}
