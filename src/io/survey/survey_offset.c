// The design of a survey's offset.
#include "core/memory.h"

#include "io/survey/survey.h"

static gfold_status check_offset(const gfold_design *offset, const gfold_frame *frame) {
    const gfold_frame *inputs = gfold_design_get_recipe(offset)->inputs;
    if (*gfold_formula_find_sign(gfold_design_get_recipe(offset)->formula, "{") != '\0') {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "an offset has no coefficient, so it takes no scale, poly or factor; put the result in a column");
    }
    for (size_t i = 0; i < inputs->columns; i++) {
        if (frame->variables[gfold_frame_find(frame, inputs->variables[i].name)].levels != NULL) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "an offset is a number, and \"%s\" is text; put it in the formula",
                              inputs->variables[i].name);
        }
    }
    return inputs->columns > 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--offset names no column; write it as \"log(area)\"");
}

// An offset counts even if it is the same at every site, so its design is made on two rows that differ.
gfold_status gfold_survey_make_offset(gfold_survey *survey, const char *formula) {
    if (*formula == '\0') {
        return GFOLD_OK;
    }
    // In a formula these signs would take a term out or cross two, and no one means that by them in an
    // offset.
    if (*gfold_formula_find_sign(formula, "-*/") != '\0') {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--offset adds terms, as in \"log(area) + log(hours)\"; for any other "
                          "arithmetic, put the result in a column");
    }
    gfold_status status = GFOLD_OK;
    const gfold_source *env = &survey->sources[GFOLD_TABLE_ENV];
    const size_t columns = env->frame.columns;
    gfold_design **design = &survey->schema.designs[GFOLD_PART_OFFSET];
    gfold_variable *variables = NULL;
    double *values = NULL;
    GFOLD_TRY(GFOLD_NEW(variables, columns));
    GFOLD_TRY(GFOLD_NEW(values, 2 * columns));
    for (size_t column = 0; column < columns; column++) {
        variables[column].name = env->frame.variables[column].name;
        values[column] = 1;
        values[columns + column] = 2;
    }
    const gfold_frame varied = {.size = sizeof varied, 2, columns, variables, values};
    GFOLD_TRY(gfold_source_name_in_error(env, gfold_design_create(formula, &varied, NULL, design)));
    status = gfold_source_name_in_error(env, check_offset(*design, &env->frame));
done:
    free(values);
    free(variables);
    return status;
}
