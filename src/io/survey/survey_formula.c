// The terms of a survey's formula that make no columns: offset(x), and random effects such as (1 |
// site/plot).
#include "core/memory.h"
#include "core/text.h"
#include "io/survey/survey.h"

const char *gfold_formula_find_sign(const char *formula, const char *signs) {
    for (bool quoted = false; *formula != '\0' && (quoted || strchr(signs, *formula) == NULL); formula++) {
        quoted ^= *formula == '`';
        formula += quoted && formula[0] == '\\' && formula[1] != '\0';
    }
    return formula;
}

// The first of `signs` outside brackets too.
static const char *find_outer_sign(const char *formula, const char *signs) {
    for (int depth = 0; *(formula = gfold_formula_find_sign(formula, "()+-")) != '\0'; formula++) {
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

static gfold_status move_offset(const char *argument, size_t length, gfold_survey_options *options) {
    if (*find_outer_sign(argument, "+)") == '+' || length == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "offset() holds one term; write offset(log(area)) + offset(log(hours))");
    }
    if (strlen(options->offset) + length + sizeof " + " > sizeof options->offset) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the offsets take more than %zu bytes; put their sum in a column",
                          sizeof options->offset - 1);
    }
    gfold_append(options->offset, sizeof options->offset, "%s%.*s", options->offset[0] != '\0' ? " + " : "",
                 (int)length, argument);
    return GFOLD_OK;
}

// Passes over it, and over the spaces before it.
static bool accept(const char **next, char wanted) {
    *next += strspn(*next, " \t\r\n");
    const bool found = **next == wanted;
    *next += found;
    return found;
}

static bool read_column(const char **next, char name[GFOLD_TABLE_MAX_NAME + 1]) {
    const bool quoted = accept(next, '`');
    size_t length = 0;
    while (length < GFOLD_TABLE_MAX_NAME && strchr(quoted ? "`" : " \t\r\n`()|:/+-*^,", **next) == NULL) {
        *next += quoted && (*next)[0] == '\\' && ((*next)[1] == '`' || (*next)[1] == '\\');
        name[length++] = *(*next)++;
    }
    name[length] = '\0';
    return length > 0 && (!quoted || accept(next, '`'));
}

// a/b is a + a:b.
static gfold_status move_groupings(const char *term, const char *end, gfold_schema *schema) {
    char names[GFOLD_MAX_GROUPING_COLUMNS][GFOLD_TABLE_MAX_NAME + 1];
    const char *columns[GFOLD_MAX_GROUPING_COLUMNS], *next = term;
    accept(&next, '+');
    term = next + strspn(next, " ");
    bool goes_on = accept(&next, '(') && accept(&next, '1') && accept(&next, '|');
    for (size_t count = 0; goes_on && count < GFOLD_MAX_GROUPING_COLUMNS && read_column(&next, names[count]);
         count++) {
        columns[count] = names[count];
        if (accept(&next, ':')) {
            continue;
        }
        GFOLD_CHECK(gfold_schema_add_grouping(schema, columns, count + 1));
        goes_on = accept(&next, '/');
        if (!goes_on && accept(&next, ')') && next + strspn(next, " \t\r\n") == end) {
            return GFOLD_OK;
        }
    }
    return GFOLD_FAIL(
        GFOLD_ERROR_ARGUMENT,
        "the formula's term \"%.*s\" is no random effect that can be fitted. Those are intercepts, added as "
        "(1 | plot), (1 | site/plot) or (1 | plot:year), with up to %d columns and no functions or slopes",
        (int)GFOLD_MIN(end - term, 200), term, GFOLD_MAX_GROUPING_COLUMNS);
}

gfold_status gfold_survey_move_terms(gfold_survey_options *options, gfold_schema *schema) {
    char rest[sizeof options->formula] = "";
    bool moved = false;
    // Each term starts with its sign, except perhaps the first.
    for (const char *term = options->formula + strspn(options->formula, "~ "); *term != '\0';) {
        const char *end = find_outer_sign(term + (*term == '+' || *term == '-'), "+-");
        size_t length = 0;
        const char *argument = offset_argument(term + (*term == '+'), &length);
        if (argument != NULL || gfold_formula_find_sign(term, "|") < end) {
            GFOLD_CHECK(argument != NULL ? move_offset(argument, length, options)
                                         : move_groupings(term, end, schema));
            moved = true;
        } else {
            term += rest[0] == '\0' && *term == '+';
            gfold_append(rest, sizeof rest, "%.*s", (int)(end - term), term);
        }
        term = end;
    }
    if (moved) {
        snprintf(options->formula, sizeof options->formula, "%s", rest[0] != '\0' ? rest : "1");
    }
    return GFOLD_OK;
}

void gfold_formula_narrow_dots(const char *formula, const char *left_out, char *narrowed, size_t size) {
    static const char BESIDE[] = " \t\r\n~+-*:^()";
    narrowed[0] = '\0';
    for (const char *next = formula, *dot = NULL; *next != '\0'; next = dot + (*dot != '\0')) {
        dot = gfold_formula_find_sign(next, ".");
        const bool alone = *dot == '.' && *left_out != '\0' &&
                           (dot == formula || strchr(BESIDE, dot[-1]) != NULL) &&
                           strchr(BESIDE, dot[1]) != NULL;
        gfold_append(narrowed, size, alone ? "%.*s(.%s)" : "%.*s",
                     (int)(dot - next) + (!alone && *dot != '\0'), next, left_out);
    }
}
