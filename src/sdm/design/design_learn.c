#include "core/memory.h"
#include "core/sized.h"
#include "sdm/design/coding.h"
#include "sdm/design/design.h"
#include "sdm/design/moran.h"
#include <math.h>
#include <stdio.h>
#include <strings.h>

enum {
    USUAL_DEGREE = 2,
    MAX_DEGREE = 9,
    FEW_ROWS = 10 // up to here, a factor may well have a level for every row
};

typedef enum variation {
    UNEXAMINED,
    EMPTY,
    CONSTANT,
    VARYING
} variation;

static double cell(const gfold_frame *frame, size_t row, size_t column) {
    return frame->values[row * frame->columns + column];
}

static variation examine(const gfold_frame *frame, size_t column) {
    double first = NAN;
    for (size_t row = 0; row < frame->rows; row++) {
        const double value = cell(frame, row, column);
        if (isnan(first)) {
            first = value;
        } else if (!isnan(value) && value != first) {
            return VARYING;
        }
    }
    return isnan(first) ? EMPTY : CONSTANT;
}

// Parses a formula and takes out the terms with a variable that does not vary. `*used` marks the variables of
// the rest; the caller frees it.
static gfold_status usable_terms(const char *text, const gfold_frame *frame, const gfold_observer *observer,
                                 gfold_formula *formula, bool **used) {
    gfold_status status = GFOLD_OK;
    variation *variations = NULL;
    GFOLD_TRY(gfold_formula_parse(text, frame, formula));
    GFOLD_TRY(GFOLD_NEW(variations, frame->columns));
    GFOLD_TRY(GFOLD_NEW(*used, frame->columns));
    size_t kept = 0;
    for (size_t t = 0; t < formula->count; t++) {
        const gfold_term term = formula->terms[t];
        bool varies = true;
        for (size_t i = 0; i < term.count; i++) {
            const size_t column = term.atoms[i].variable;
            const bool first_sight = variations[column] == UNEXAMINED;
            variations[column] = first_sight ? examine(frame, column) : variations[column];
            varies = varies && variations[column] == VARYING;
            if (first_sight && variations[column] != VARYING) {
                gfold_warn(observer, "column-left-out", "\"%s\" is %s, so it is left out",
                           frame->variables[column].name,
                           variations[column] == EMPTY ? "missing at every site" : "constant");
            }
        }
        for (size_t i = 0; varies && i < term.count; i++) {
            (*used)[term.atoms[i].variable] = true;
        }
        formula->terms[kept] = term;
        kept += varies;
    }
    formula->count = kept;
done:
    free(variations);
    return status;
}

gfold_status gfold_formula_mark_missing(const char *formula, const gfold_frame *frame, bool *missing) {
    GFOLD_REQUIRE(missing != NULL);
    GFOLD_ADOPT(gfold_frame, frame);
    GFOLD_CHECK(gfold_frame_check(frame));
    gfold_formula parsed = {0};
    const gfold_status status = gfold_formula_parse(formula, frame, &parsed);
    for (size_t t = 0; status == GFOLD_OK && t < parsed.count; t++) {
        for (size_t i = 0; i < parsed.terms[t].count; i++) {
            const size_t column = parsed.terms[t].atoms[i].variable;
            const size_t rows = examine(frame, column) == VARYING ? frame->rows : 0;
            for (size_t row = 0; row < rows; row++) {
                missing[row] = missing[row] || isnan(cell(frame, row, column));
            }
        }
    }
    gfold_formula_clear(&parsed);
    return status;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Whether two levels differ only in letter case or in a closing full stop.
static bool look_alike(const char *a, const char *b) {
    const size_t length = GFOLD_MIN(strlen(a), strlen(b));
    return length > 2 && strncasecmp(a, b, length) == 0 && a[length + (a[length] == '.')] == '\0' &&
           b[length + (b[length] == '.')] == '\0';
}

// The level that keeps a column from being numbers, if there is one.
static const char *telling_level(const gfold_variable *factor) {
    double number = 0;
    size_t level = 0;
    while (level + 1 < factor->level_count && gfold_parse_real(factor->levels[level], &number)) {
        level++;
    }
    return factor->levels[level];
}

static gfold_status check_levels(const gfold_variable *factor, size_t rows, const gfold_observer *observer) {
    if (rows > FEW_ROWS && factor->level_count > rows - rows / FEW_ROWS) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "\"%s\" is text, such as \"%.40s\", that differs in nearly every row; make it plain "
            "numbers, leave it out of the formula, or if it names sites, give it to --site-column",
            factor->name, telling_level(factor));
    }
    for (size_t a = 0; factor->level_count <= GFOLD_MAX_LEVELS && a < factor->level_count; a++) {
        for (size_t b = 0; b < a; b++) {
            if (look_alike(factor->levels[a], factor->levels[b])) {
                gfold_warn(observer, "similar-levels",
                           "\"%s\" has both \"%s\" and \"%s\"; if they are one level, spell them alike",
                           factor->name, factor->levels[b], factor->levels[a]);
            }
        }
    }
    return GFOLD_OK;
}

// Gives `factor` the levels that occur: in the caller's order, or sorted so that the rows' does not matter.
static void find_levels(const gfold_frame *frame, size_t column, const char **levels,
                        gfold_variable *factor) {
    const gfold_variable *given = &frame->variables[column];
    for (size_t row = 0; row < frame->rows; row++) {
        const double value = cell(frame, row, column);
        if (!isnan(value)) {
            levels[(size_t)value] = given->levels[(size_t)value];
        }
    }
    factor->levels = levels;
    factor->level_count = 0;
    for (size_t level = 0; level < given->level_count; level++) {
        if (levels[level] != NULL) {
            levels[factor->level_count++] = levels[level];
        }
    }
    if (frame->keeps_order == NULL || !frame->keeps_order[column]) {
        qsort(levels, factor->level_count, sizeof *levels, compare_texts);
    }
}

// Such a level is often another one misspelt, perhaps invisibly.
static gfold_status warn_of_lone_level(const gfold_frame *frame, size_t column,
                                       const gfold_observer *observer) {
    const gfold_variable *factor = &frame->variables[column];
    size_t *counts = NULL;
    GFOLD_CHECK(GFOLD_NEW(counts, factor->level_count));
    for (size_t row = 0; row < frame->rows; row++) {
        if (!isnan(cell(frame, row, column))) {
            counts[(size_t)cell(frame, row, column)]++;
        }
    }
    for (size_t level = 0; frame->rows > FEW_ROWS && level < factor->level_count; level++) {
        if (counts[level] == 1) {
            gfold_warn(observer, "rare-level",
                       "\"%s\" is \"%s\" at one site only; check its spelling, or merge rare levels",
                       factor->name, factor->levels[level]);
            break;
        }
    }
    free(counts);
    return GFOLD_OK;
}

// Completes a recipe with its terms written out, and builds the design.
static gfold_status write_out(gfold_design_recipe recipe, const gfold_formula *formula,
                              const gfold_frame *variables, gfold_design **design) {
    gfold_design_text text = {0};
    gfold_design_append(&text, formula->intercept ? "1" : "0");
    for (size_t t = 0; t < formula->count; t++) {
        gfold_design_append(&text, " + ");
        gfold_design_append_term(&text, variables, formula, &formula->terms[t], NULL, true);
    }
    recipe.size = sizeof recipe;
    recipe.formula = text.text;
    const gfold_status status = text.status == GFOLD_OK ? gfold_design_restore(&recipe, design) : text.status;
    free(text.text);
    return status;
}

// A design of the atom's argument alone gives its values, in whatever basis.
static gfold_status learn_atom(gfold_design_recipe recipe, gfold_formula *formula, gfold_atom atom,
                               const gfold_frame *variables, const gfold_frame *frame) {
    gfold_status status = GFOLD_OK;
    gfold_term term = {1, {{.variable = atom.variable, .transform = atom.transform, .power = 1}}};
    gfold_design *argument = NULL;
    double *values = NULL;
    GFOLD_TRY(write_out(recipe, &(gfold_formula){.terms = &term, .count = 1}, variables, &argument));
    GFOLD_TRY(GFOLD_NEW(values, frame->rows));
    GFOLD_TRY(gfold_design_apply(argument, frame, NULL, values));
    status = gfold_coding_learn(formula, atom, variables->variables[atom.variable].name, values, frame->rows);
done:
    free(values);
    gfold_design_destroy(argument);
    return status;
}

static gfold_status build(gfold_design_recipe recipe, gfold_formula *formula, const gfold_frame *variables,
                          const gfold_frame *frame, gfold_design **design) {
    for (size_t t = 0; t < formula->count; t++) {
        for (size_t i = 0; i < formula->terms[t].count; i++) {
            const gfold_atom atom = formula->terms[t].atoms[i];
            if (atom.coding != GFOLD_CODING_NONE && gfold_formula_constants(formula, atom) == NULL) {
                GFOLD_CHECK(learn_atom(recipe, formula, atom, variables, frame));
            }
        }
    }
    return write_out(recipe, formula, variables, design);
}

gfold_status gfold_design_create(const char *formula, const gfold_frame *frame,
                                 const gfold_observer *observer, gfold_design **design) {
    GFOLD_REQUIRE(design != NULL);
    *design = NULL;
    GFOLD_ADOPT(gfold_frame, frame);
    GFOLD_CHECK(gfold_frame_check(frame));
    gfold_status status = GFOLD_OK;
    gfold_formula parsed = {0};
    bool *used = NULL;
    gfold_variable *inputs = NULL;
    const char **levels = NULL;
    size_t level_count = 0;
    for (size_t column = 0; column < frame->columns; column++) {
        level_count += frame->variables[column].levels != NULL ? frame->variables[column].level_count : 0;
    }
    GFOLD_TRY(usable_terms(formula, frame, observer, &parsed, &used));
    GFOLD_TRY(GFOLD_NEW(inputs, frame->columns));
    GFOLD_TRY(GFOLD_NEW(levels, level_count));
    gfold_frame read = {.size = sizeof read, .variables = inputs};
    for (size_t column = 0, next_level = 0; column < frame->columns; column++) {
        if (!used[column]) {
            continue;
        }
        gfold_variable *input = &inputs[read.columns++];
        input->name = frame->variables[column].name;
        if (frame->variables[column].levels != NULL) {
            find_levels(frame, column, levels + next_level, input);
            next_level += frame->variables[column].level_count;
            GFOLD_TRY(check_levels(input, frame->rows, observer));
            GFOLD_TRY(warn_of_lone_level(frame, column, observer));
        }
    }
    status = build((gfold_design_recipe){.inputs = &read}, &parsed, frame, frame, design);
done:
    free(levels);
    free(inputs);
    free(used);
    gfold_formula_clear(&parsed);
    return status;
}

// ---- Space

// Every x^a y^b with a + b up to the degree, leaving out a coordinate that does not vary.
static gfold_status surface_terms(const gfold_frame *frame, int degree, gfold_formula *formula) {
    const bool varies[2] = {examine(frame, 0) == VARYING, examine(frame, 1) == VARYING};
    GFOLD_CHECK(GFOLD_NEW(formula->terms, (size_t)(degree + 1) * (size_t)(degree + 1)));
    for (int total = 1; total <= degree; total++) {
        for (int second = 0; second <= total; second++) {
            const int powers[2] = {total - second, second};
            gfold_term term = {0};
            bool usable = true;
            for (uint32_t axis = 0; axis < 2; axis++) {
                if (powers[axis] > 0) {
                    term.atoms[term.count++] =
                        (gfold_atom){.variable = axis, .power = (uint16_t)powers[axis]};
                    usable = usable && varies[axis];
                }
            }
            formula->terms[formula->count] = term;
            formula->count += usable;
        }
    }
    return GFOLD_OK;
}

static gfold_status check_coordinates(const gfold_frame *frame, double centre[2]) {
    if (frame->columns != 2 || frame->variables[0].levels != NULL || frame->variables[1].levels != NULL) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "coordinates are two numeric columns, and this has %zu columns beside any site column, or text; "
            "check --site-column, or take them as they are with --space-basis columns",
            frame->columns);
    }
    for (size_t i = 0; i < 2 * frame->rows; i++) {
        centre[i % 2] += frame->values[i] / (double)frame->rows;
    }
    return isfinite(centre[0] + centre[1])
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_INPUT, "some coordinates are missing; leave those sites out");
}

gfold_status gfold_design_create_spatial(const char *formula, const gfold_frame *frame, gfold_basis basis,
                                         int order, const gfold_observer *observer, gfold_design **design) {
    if (basis == GFOLD_BASIS_COLUMNS) {
        return gfold_design_create(formula, frame, observer, design);
    }
    GFOLD_REQUIRE(design != NULL && (basis == GFOLD_BASIS_TREND || basis == GFOLD_BASIS_MORAN));
    GFOLD_REQUIRE(order == GFOLD_AUTO || (order >= 1 && (basis == GFOLD_BASIS_MORAN || order <= MAX_DEGREE)));
    *design = NULL;
    GFOLD_ADOPT(gfold_frame, frame);
    GFOLD_CHECK(gfold_frame_check(frame));
    gfold_status status = GFOLD_OK;
    gfold_design_recipe recipe = {.size = sizeof recipe, .formula = "1", .inputs = frame, .basis = basis};
    gfold_formula parsed = {.intercept = true};
    gfold_design *bare = NULL; // has no terms, but names the variables
    double *storage = NULL;
    GFOLD_TRY(check_coordinates(frame, recipe.centre));
    if (basis == GFOLD_BASIS_MORAN) {
        GFOLD_TRY(gfold_moran_create(frame->values, frame->rows, order, &recipe, &storage));
        if (order != GFOLD_AUTO && recipe.vector_count < (size_t)order) {
            gfold_warn(observer, "too-few-eigenvectors",
                       "only %zu eigenvectors have positive autocorrelation, and those are used",
                       recipe.vector_count);
        }
    }
    GFOLD_TRY(gfold_design_restore(&recipe, &bare));
    if (basis == GFOLD_BASIS_TREND && (formula == NULL || formula[strspn(formula, "~. ")] == '\0')) {
        GFOLD_TRY(surface_terms(frame, order == GFOLD_AUTO ? USUAL_DEGREE : order, &parsed));
    } else {
        GFOLD_TRY(gfold_formula_parse(formula, &bare->variables, &parsed));
    }
    status = build(recipe, &parsed, &bare->variables, frame, design);
done:
    gfold_formula_clear(&parsed);
    gfold_design_destroy(bare);
    free(storage);
    return status;
}
