// A survey's offset: from its option, and from offset() in the formula.
#include "core/memory.h"
#include "core/text.h"
#include "io/survey/survey.h"

// The first of `signs` in a formula that is no part of a name in backticks; else its end.
static const char *find_sign(const char *formula, const char *signs) {
    for (bool quoted = false; *formula != '\0' && (quoted || strchr(signs, *formula) == NULL); formula++) {
        quoted ^= *formula == '`';
        formula += quoted && formula[0] == '\\' && formula[1] != '\0';
    }
    return formula;
}

// The first of `signs` outside brackets too.
static const char *find_outer_sign(const char *formula, const char *signs) {
    for (int depth = 0; *(formula = find_sign(formula, "()+-")) != '\0'; formula++) {
        if (depth == 0 && strchr(signs, *formula) != NULL) {
            break;
        }
        depth += (*formula == '(') - (*formula == ')');
    }
    return formula;
}

// What is between the brackets of a term that is just offset(...); else NULL.
static const char *offset_argument(const char *term, size_t *length) {
    term += strspn(term, " ");
    if (strncmp(term, "offset", strlen("offset")) != 0) {
        return NULL;
    }
    const char *open = term + strlen("offset") + strspn(term + strlen("offset"), " ");
    const char *close = *open == '(' ? find_outer_sign(open + 1, ")") : "";
    if (*close != ')' || strchr("+-", close[1 + strspn(close + 1, " ")]) == NULL) {
        return NULL;
    }
    *length = (size_t)(close - open) - 1;
    return open + 1;
}

gfold_status gfold_survey_move_offsets(gfold_survey_options *options) {
    char rest[sizeof options->formula] = "";
    bool moved = false;
    // Each term starts with its sign, except perhaps the first.
    for (const char *term = options->formula + strspn(options->formula, "~ "); *term != '\0';) {
        const char *end = find_outer_sign(term + (*term == '+' || *term == '-'), "+-");
        size_t length = 0;
        const char *argument = offset_argument(term + (*term == '+'), &length);
        if (argument == NULL) {
            term += rest[0] == '\0' && *term == '+';
            gfold_append(rest, sizeof rest, "%.*s", (int)(end - term), term);
        } else if (*find_outer_sign(argument, "+)") == '+' || length == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "offset() holds one term; write offset(log(area)) + offset(log(hours))");
        } else if (strlen(options->offset) + length + sizeof " + " > sizeof options->offset) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "the offsets take more than %zu bytes; put their sum in a column",
                              sizeof options->offset - 1);
        } else {
            gfold_append(options->offset, sizeof options->offset, "%s%.*s",
                         options->offset[0] != '\0' ? " + " : "", (int)length, argument);
            moved = true;
        }
        term = end;
    }
    if (moved) {
        snprintf(options->formula, sizeof options->formula, "%s", rest[0] != '\0' ? rest : "1");
    }
    return GFOLD_OK;
}

static gfold_status check_offset(const gfold_design *offset, const gfold_frame *frame) {
    const gfold_frame *inputs = gfold_design_get_recipe(offset)->inputs;
    if (*find_sign(gfold_design_get_recipe(offset)->formula, "{") != '\0') {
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
    if (*find_sign(formula, "-*/") != '\0') {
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
