#include "sdm/design/design.h"
#include "core/memory.h"
#include "core/sized.h"
#include <math.h>
#include <stdio.h>
#include <strings.h>

// It has no way to refuse a size, so it reads the caller's frame in place: the first release's fields only.
size_t gfold_frame_find(const gfold_frame *frame, const char *name) {
    size_t similar = SIZE_MAX;
    size_t similar_count = 0;
    for (size_t i = 0; frame != NULL && name != NULL && i < frame->columns; i++) {
        if (strcasecmp(frame->variables[i].name, name) == 0) {
            if (strcmp(frame->variables[i].name, name) == 0) {
                return i;
            }
            similar = i;
            similar_count++;
        }
    }
    return similar_count == 1 ? similar : SIZE_MAX;
}

gfold_status gfold_frame_check(const gfold_frame *frame) {
    GFOLD_REQUIRE(frame->columns == 0 ||
                  (frame->variables != NULL && (frame->rows == 0 || frame->values != NULL)));
    for (size_t column = 0; column < frame->columns; column++) {
        const gfold_variable *variable = &frame->variables[column];
        GFOLD_REQUIRE(variable->name != NULL);
        for (size_t level = 0; variable->levels != NULL && level < variable->level_count; level++) {
            GFOLD_REQUIRE(variable->levels[level] != NULL);
        }
        for (size_t row = 0; row < frame->rows; row++) {
            const double value = frame->values[row * frame->columns + column];
            if (isinf(value) ||
                (variable->levels != NULL && (value < 0 || value >= (double)variable->level_count))) {
                return GFOLD_FAIL(
                    GFOLD_ERROR_INPUT,
                    "row %zu of \"%s\" is infinite or not one of its levels; use NaN for a missing value",
                    row + 1, variable->name);
            }
        }
    }
    return GFOLD_OK;
}

// ---- Names

void gfold_design_append(gfold_design_text *text, const char *more) {
    const size_t length = strlen(more);
    if (text->status == GFOLD_OK) {
        text->status = GFOLD_RESERVE(text->text, text->capacity, text->length + length + 1);
    }
    if (text->status == GFOLD_OK) {
        memcpy(text->text + text->length, more, length + 1);
        text->length += length;
    }
}

static void append_name(gfold_design_text *text, const char *name, bool quoted) {
    if (!quoted || gfold_formula_plain_name(name)) {
        gfold_design_append(text, name);
        return;
    }
    gfold_design_append(text, "`");
    for (; *name != '\0'; name++) {
        const char escaped[] = {'\\', *name, '\0'};
        gfold_design_append(text, *name == '`' || *name == '\\' ? escaped : escaped + 1);
    }
    gfold_design_append(text, "`");
}

static void append_number(gfold_design_text *text, const char *before, double value) {
    char number[GFOLD_NUMBER_TEXT];
    gfold_design_append(text, before);
    gfold_design_append(text, gfold_format_real(value, number));
}

static void append_call(gfold_design_text *text, const char *name, gfold_atom atom, bool quoted) {
    const bool coded = atom.coding != GFOLD_CODING_NONE;
    const bool function = atom.transform != GFOLD_TRANSFORM_NONE;
    gfold_design_append(text, gfold_coding_name((gfold_coding)atom.coding));
    gfold_design_append(text, coded ? "(" : "");
    gfold_design_append(text, gfold_transform_name((gfold_transform)atom.transform));
    gfold_design_append(text, function ? "(" : "");
    append_name(text, name, quoted);
    gfold_design_append(text, function ? ")" : "");
    if (atom.coding == GFOLD_CODING_POLY) {
        append_number(text, ", ", atom.degree);
    }
    gfold_design_append(text, coded ? ")" : "");
}

static void append_level(gfold_design_text *text, const gfold_variable *variable,
                         const gfold_constants *constants, size_t level) {
    if (variable->levels != NULL) {
        gfold_design_append(text, "[");
        gfold_design_append(text, variable->levels[level]);
        gfold_design_append(text, "]");
    } else if (constants != NULL && constants->atom.coding != GFOLD_CODING_SCALE) {
        append_number(text, "[",
                      constants->atom.coding == GFOLD_CODING_FACTOR ? constants->values[level]
                                                                    : (double)level + 1);
        gfold_design_append(text, "]");
    }
}

void gfold_design_append_term(gfold_design_text *text, const gfold_frame *frame, const gfold_formula *formula,
                              const gfold_term *term, const uint16_t *levels, bool quoted) {
    for (size_t i = 0; i < term->count; i++) {
        const gfold_atom atom = term->atoms[i];
        const gfold_variable *variable = &frame->variables[atom.variable];
        const gfold_constants *constants = gfold_formula_constants(formula, atom);
        gfold_design_append(text, i > 0 ? ":" : "");
        append_call(text, variable->name, atom, quoted);
        for (size_t k = 0; quoted && constants != NULL && k < constants->count; k++) {
            append_number(text, k == 0 ? "{" : ", ", constants->values[k]);
            gfold_design_append(text, k + 1 == constants->count ? "}" : "");
        }
        if (atom.power > 1) {
            append_number(text, "^", atom.power);
        }
        if (levels != NULL) {
            append_level(text, variable, constants, levels[i]);
        }
    }
}

// ---- The design's own copy of its recipe

// Zeroed memory, or a copy of `source`, that lives as long as the design; NULL if there is none.
static void *keep(gfold_design *design, const void *source, size_t bytes) {
    char *block = NULL;
    if (GFOLD_RESERVE(design->blocks, design->block_capacity, design->block_count + 1) != GFOLD_OK ||
        GFOLD_NEW(block, bytes) != GFOLD_OK) {
        return NULL;
    }
    design->blocks[design->block_count++] = block;
    return source != NULL ? memcpy(block, source, bytes) : block;
}

static gfold_status kept(const void *block) {
    return block != NULL ? GFOLD_OK : GFOLD_ERROR_HOST_MEMORY;
}

static gfold_status keep_text(gfold_design *design, const char *text, const char **copy) {
    *copy = keep(design, text, strlen(text) + 1);
    return kept(*copy);
}

static gfold_status keep_variable(gfold_design *design, const gfold_variable *given, gfold_variable *copy) {
    GFOLD_CHECK(keep_text(design, given->name, &copy->name));
    if (given->levels == NULL) {
        return GFOLD_OK;
    }
    if (given->level_count < 2 || given->level_count > GFOLD_MAX_LEVELS) {
        return GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "the factor \"%s\" has %zu levels, and needs 2 to %d; merge some, or leave it out of the formula",
            given->name, given->level_count, GFOLD_MAX_LEVELS);
    }
    const char **levels = keep(design, NULL, given->level_count * sizeof *levels);
    GFOLD_CHECK(kept(levels));
    for (size_t level = 0; level < given->level_count; level++) {
        GFOLD_CHECK(keep_text(design, given->levels[level], &levels[level]));
    }
    copy->levels = levels;
    copy->level_count = given->level_count;
    return GFOLD_OK;
}

static gfold_status keep_eigenvectors(gfold_design *design) {
    gfold_design_recipe *recipe = &design->recipe;
    const size_t count = recipe->vector_count;
    if (recipe->knot_count > GFOLD_MAX_KNOTS || count == 0 || count >= recipe->knot_count ||
        !(recipe->range > 0) || recipe->knots == NULL || recipe->projection == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "the design's eigenvectors are not whole");
    }
    recipe->knots = keep(design, recipe->knots, 2 * recipe->knot_count * sizeof(double));
    GFOLD_CHECK(kept(recipe->knots));
    recipe->projection = keep(design, recipe->projection, (recipe->knot_count + 1) * count * sizeof(double));
    GFOLD_CHECK(kept(recipe->projection));
    gfold_variable *vectors = keep(design, NULL, count * sizeof *vectors);
    GFOLD_CHECK(kept(vectors));
    for (size_t k = 0; k < count; k++) {
        char name[GFOLD_NUMBER_TEXT];
        snprintf(name, sizeof name, "MEM%zu", k + 1);
        GFOLD_CHECK(keep_text(design, name, &vectors[k].name));
    }
    design->variables.variables = vectors;
    design->variables.columns = count;
    return GFOLD_OK;
}

static gfold_status keep_recipe(gfold_design *design, const gfold_design_recipe *given,
                                const gfold_frame *frame) {
    const size_t count = frame->columns;
    gfold_variable *inputs = keep(design, NULL, count * sizeof *inputs);
    GFOLD_CHECK(kept(inputs));
    for (size_t i = 0; i < count; i++) {
        GFOLD_CHECK(keep_variable(design, &frame->variables[i], &inputs[i]));
    }
    if (given->basis != GFOLD_BASIS_COLUMNS &&
        (count != 2 || inputs[0].levels != NULL || inputs[1].levels != NULL)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "a spatial design needs two numeric coordinates");
    }
    design->variables = (gfold_frame){.size = sizeof(gfold_frame), .columns = count, .variables = inputs};
    design->recipe = *given;
    design->recipe.size = GFOLD_FIRST_SIZE(gfold_design_recipe);
    design->inputs = design->variables;
    design->inputs.size = GFOLD_FIRST_SIZE(gfold_frame);
    design->recipe.inputs = &design->inputs;
    GFOLD_CHECK(keep_text(design, given->formula, &design->recipe.formula));
    return given->basis == GFOLD_BASIS_MORAN ? keep_eigenvectors(design) : GFOLD_OK;
}

// ---- Columns

// R's rule: a factor drops its first level if the term without it is in the model already.
static bool drops_first_level(const gfold_design *design, const gfold_term *term, size_t atom,
                              bool *has_constant) {
    gfold_term rest = *term;
    rest.atoms[atom] = rest.atoms[--rest.count];
    if (rest.count == 0) {
        const bool had_constant = *has_constant;
        *has_constant = true;
        return had_constant;
    }
    for (const gfold_term *other = design->formula.terms; other < term; other++) {
        if (gfold_term_equal(other, &rest)) {
            return true;
        }
    }
    return false;
}

static gfold_status keep_name(gfold_design *design, const gfold_term *term, const uint16_t *levels,
                              const char **name) {
    gfold_design_text text = {0};
    gfold_design_append(&text, "");
    gfold_design_append_term(&text, &design->variables, &design->formula, term, levels, false);
    const gfold_status status = text.status == GFOLD_OK ? keep_text(design, text.text, name) : text.status;
    free(text.text);
    return status;
}

static gfold_status add_column(gfold_design *design, gfold_design_column column) {
    if (design->column_count == GFOLD_MAX_DESIGN_COLUMNS) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the formula gives more than %d columns, at \"%s\"; use fewer terms or levels",
                          GFOLD_MAX_DESIGN_COLUMNS, column.term_name);
    }
    GFOLD_CHECK(keep_name(design, column.term, column.levels, &column.name));
    GFOLD_CHECK(GFOLD_RESERVE(design->columns, design->column_capacity, design->column_count + 1));
    design->columns[design->column_count++] = column;
    return GFOLD_OK;
}

// One column for each combination of the term's levels; the first factor varies fastest.
static gfold_status add_columns(gfold_design *design, const gfold_term *term, bool *has_constant) {
    gfold_design_column column = {.term = term};
    uint16_t first[GFOLD_MAX_INTERACTION] = {0};
    GFOLD_CHECK(keep_name(design, term, NULL, &column.term_name));
    size_t counts[GFOLD_MAX_INTERACTION] = {0};
    for (size_t i = 0; i < term->count; i++) {
        const gfold_atom atom = term->atoms[i];
        const gfold_constants *constants = gfold_formula_constants(&design->formula, atom);
        if (atom.coding != GFOLD_CODING_NONE && constants == NULL) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "the design lacks what %s learned", column.term_name);
        }
        if (constants != NULL || atom.transform > GFOLD_TRANSFORM_SQRT) {
            design->recipe.notation = 2;
        }
        const size_t levels = atom.coding == GFOLD_CODING_FACTOR
                                  ? constants->count
                                  : design->variables.variables[atom.variable].level_count;
        counts[i] = GFOLD_MAX(levels, atom.degree);
        first[i] = levels > 0 && drops_first_level(design, term, i, has_constant);
        column.constants[i] = constants;
        column.levels[i] = first[i];
    }
    for (size_t carry = 0; carry < term->count;) {
        GFOLD_CHECK(add_column(design, column));
        for (carry = 0; carry < term->count && ++column.levels[carry] >= counts[carry]; carry++) {
            column.levels[carry] = first[carry];
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_design_restore(const gfold_design_recipe *recipe, gfold_design **design) {
    GFOLD_REQUIRE(design != NULL);
    *design = NULL;
    GFOLD_ADOPT(gfold_design_recipe, recipe);
    GFOLD_REQUIRE(recipe->formula != NULL && (unsigned)recipe->basis <= GFOLD_BASIS_MORAN);
    const gfold_frame *inputs = recipe->inputs;
    GFOLD_ADOPT(gfold_frame, inputs);
    GFOLD_CHECK(gfold_frame_check(inputs));
    gfold_status status = GFOLD_OK;
    gfold_design *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    GFOLD_TRY(keep_recipe(made, recipe, inputs));
    GFOLD_TRY(gfold_formula_parse(recipe->formula, &made->variables, &made->formula));
    made->recipe.intercept = made->formula.intercept;
    made->recipe.notation = 1;
    bool has_constant = made->formula.intercept;
    for (size_t i = 0; i < made->formula.count; i++) {
        GFOLD_TRY(add_columns(made, &made->formula.terms[i], &has_constant));
    }
    *design = made;
    made = NULL;
done:
    gfold_design_destroy(made);
    return status;
}

void gfold_design_destroy(gfold_design *design) {
    if (design == NULL) {
        return;
    }
    for (size_t i = 0; i < design->block_count; i++) {
        free(design->blocks[i]);
    }
    free(design->blocks);
    free(design->columns);
    gfold_formula_clear(&design->formula);
    free(design);
}

const gfold_design_recipe *gfold_design_get_recipe(const gfold_design *design) {
    return design != NULL ? &design->recipe : NULL;
}

size_t gfold_design_columns(const gfold_design *design) {
    return design != NULL ? design->column_count : 0;
}

const char *gfold_design_column_name(const gfold_design *design, size_t column) {
    return column < gfold_design_columns(design) ? design->columns[column].name : NULL;
}

const char *gfold_design_column_term(const gfold_design *design, size_t column) {
    return column < gfold_design_columns(design) ? design->columns[column].term_name : NULL;
}
