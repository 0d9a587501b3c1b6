// formula  = ["~"] sum
// sum      = ["-"] crossing {("+" | "-") crossing}
// crossing = "0" | "1" | product {"*" product}
// product  = power {":" power}
// power    = ("." | "(" sum ")") ["^" digit] | atom | "I(" atom ")"
// atom     = (plain | coding "(" plain {"," argument} ")" ["{" number {"," number} "}"]) ["^" digit]
// plain    = name | function "(" name ")"
#include "sdm/design/formula.h"
#include "core/memory.h"
#include <math.h>
#include <stdio.h>

enum {
    MAX_NESTING = 32,
    MAX_NAME = 1024,
    MAX_COMPARISONS = 100000000 // of terms, which bounds the time that any formula takes
};

typedef struct term_set {
    gfold_term *terms;
    size_t count, capacity;
} term_set;

typedef struct parser {
    const char *text, *next;
    const gfold_frame *frame;
    int nesting;
    size_t comparisons;
    gfold_formula *formula;
} parser;

const char *gfold_transform_name(gfold_transform transform) {
    static const char *const names[GFOLD_TRANSFORM_COUNT] = {"", "log", "log1p", "sqrt", "log10", "log2"};
    return names[transform];
}

const char *gfold_coding_name(gfold_coding coding) {
    static const char *const names[GFOLD_CODING_COUNT] = {"", "scale", "poly", "factor"};
    return names[coding];
}

static bool same_base(gfold_atom a, gfold_atom b) {
    return a.variable == b.variable && a.transform == b.transform && a.coding == b.coding &&
           a.degree == b.degree;
}

const gfold_constants *gfold_formula_constants(const gfold_formula *formula, gfold_atom atom) {
    for (size_t i = 0; atom.coding != GFOLD_CODING_NONE && i < formula->constant_count; i++) {
        if (same_base(formula->constants[i].atom, atom)) {
            return &formula->constants[i];
        }
    }
    return NULL;
}

gfold_status gfold_formula_add_constants(gfold_formula *formula, gfold_atom atom, const double *values,
                                         size_t count) {
    double *copy = NULL;
    GFOLD_CHECK(GFOLD_RESERVE(formula->constants, formula->constant_capacity, formula->constant_count + 1));
    GFOLD_CHECK(GFOLD_NEW(copy, count));
    memcpy(copy, values, count * sizeof *copy);
    formula->constants[formula->constant_count++] = (gfold_constants){atom, copy, count};
    return GFOLD_OK;
}

void gfold_formula_clear(gfold_formula *formula) {
    for (size_t i = 0; i < formula->constant_count; i++) {
        free(formula->constants[i].values);
    }
    free(formula->constants);
    free(formula->terms);
    *formula = (gfold_formula){0};
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '.' ||
           (unsigned char)c >= 0x80;
}

bool gfold_formula_plain_name(const char *name) {
    const char *end = name;
    while (is_name_part(*end)) {
        end++;
    }
    return *end == '\0' && end > name && !is_digit(*name) && strcmp(name, ".") != 0;
}

static bool holds(const gfold_term *term, gfold_atom atom) {
    for (size_t i = 0; i < term->count; i++) {
        const gfold_atom held = term->atoms[i];
        if (same_base(held, atom) && held.power == atom.power) {
            return true;
        }
    }
    return false;
}

bool gfold_term_equal(const gfold_term *a, const gfold_term *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        equal = holds(b, a->atoms[i]);
    }
    return equal;
}

static gfold_status refuse(const parser *p, const char *cause) {
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the formula \"%.200s\", at character %zu: %s", p->text,
                      (size_t)(p->next - p->text) + 1, cause);
}

// ---- Sets of terms

static gfold_status find_term(parser *p, const term_set *set, const gfold_term *term, size_t *index) {
    for (*index = 0; *index < set->count && !gfold_term_equal(&set->terms[*index], term);) {
        ++*index;
    }
    p->comparisons += *index + 1;
    return p->comparisons <= MAX_COMPARISONS ? GFOLD_OK : refuse(p, "it expands too far; use fewer terms");
}

static gfold_status add_term(parser *p, term_set *set, gfold_term term) {
    size_t index = 0;
    GFOLD_CHECK(find_term(p, set, &term, &index));
    if (index < set->count) {
        return GFOLD_OK;
    }
    if (set->count == GFOLD_MAX_DESIGN_COLUMNS) {
        return refuse(p, "it has more than 4096 terms; use fewer");
    }
    GFOLD_CHECK(GFOLD_RESERVE(set->terms, set->capacity, set->count + 1));
    set->terms[set->count++] = term;
    return GFOLD_OK;
}

static gfold_status add_all(parser *p, term_set *set, const term_set *others) {
    for (size_t i = 0; i < others->count; i++) {
        GFOLD_CHECK(add_term(p, set, others->terms[i]));
    }
    return GFOLD_OK;
}

static gfold_status remove_all(parser *p, term_set *set, const term_set *others) {
    for (size_t i = 0; i < others->count; i++) {
        size_t index = 0;
        GFOLD_CHECK(find_term(p, set, &others->terms[i], &index));
        if (index < set->count) {
            memmove(&set->terms[index], &set->terms[index + 1], (--set->count - index) * sizeof *set->terms);
        }
    }
    return GFOLD_OK;
}

static gfold_status add_product(parser *p, term_set *set, gfold_term product, const gfold_term *other) {
    for (size_t i = 0; i < other->count; i++) {
        if (holds(&product, other->atoms[i])) {
            continue;
        }
        if (product.count == GFOLD_MAX_INTERACTION) {
            return refuse(p, "an interaction has more than 6 variables; use fewer");
        }
        product.atoms[product.count++] = other->atoms[i];
    }
    return add_term(p, set, product);
}

// set:others, or with `keep` set*others.
static gfold_status multiply(parser *p, term_set *set, const term_set *others, bool keep) {
    gfold_status status = GFOLD_OK;
    term_set result = {0};
    if (keep) {
        GFOLD_TRY(add_all(p, &result, set));
        GFOLD_TRY(add_all(p, &result, others));
    }
    for (size_t i = 0; i < set->count; i++) {
        for (size_t k = 0; k < others->count; k++) {
            GFOLD_TRY(add_product(p, &result, set->terms[i], &others->terms[k]));
        }
    }
done:
    free(set->terms);
    *set = result;
    return status;
}

// ---- Reading

static char peek(parser *p) {
    p->next += strspn(p->next, " \t\r\n");
    return *p->next;
}

static bool accept(parser *p, char wanted) {
    const bool found = peek(p) == wanted;
    p->next += found;
    return found;
}

static gfold_status close_bracket(parser *p) {
    return accept(p, ')') ? GFOLD_OK : refuse(p, "a closing bracket is expected");
}

// Between backticks, a backslash stands before a backtick or a backslash of the name.
static gfold_status read_name(parser *p, char name[MAX_NAME + 1]) {
    const bool quoted = accept(p, '`');
    size_t length = 0;
    while (length < MAX_NAME && (quoted ? *p->next != '`' && *p->next != '\0' : is_name_part(*p->next))) {
        p->next += quoted && p->next[0] == '\\' && (p->next[1] == '`' || p->next[1] == '\\');
        name[length++] = *p->next++;
    }
    name[length] = '\0';
    if (quoted && !accept(p, '`')) {
        return refuse(p, "a closing backtick is expected");
    }
    return length > 0 ? GFOLD_OK : refuse(p, "a column's name is expected");
}

static gfold_status find_variable(parser *p, const char *name, gfold_transform transform, gfold_atom *atom) {
    const size_t variable = gfold_frame_find(p->frame, name);
    if (variable == SIZE_MAX) {
        char known[256] = "";
        for (size_t i = 0; i < p->frame->columns && strlen(known) + 1 < sizeof known; i++) {
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i > 0 ? ", " : "",
                     p->frame->variables[i].name);
        }
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the formula names \"%.100s\", which is not among the variables (%s); put a name "
            "with spaces or signs in `backticks`, and nothing before the ~. If it was taken for the "
            "column that names the sites, add --site-column none",
            name, known);
    }
    if (transform != GFOLD_TRANSFORM_NONE && p->frame->variables[variable].levels != NULL) {
        return refuse(p, "a function needs a numeric column, and this one is text");
    }
    *atom = (gfold_atom){.variable = (uint32_t)variable, .transform = (uint16_t)transform, .power = 1};
    return GFOLD_OK;
}

// x or log(x), of which `name` has been read.
static gfold_status read_plain(parser *p, char name[MAX_NAME + 1], gfold_atom *atom) {
    if (!accept(p, '(')) {
        return find_variable(p, name, GFOLD_TRANSFORM_NONE, atom);
    }
    for (int transform = GFOLD_TRANSFORM_LOG; transform < GFOLD_TRANSFORM_COUNT; transform++) {
        if (strcmp(name, gfold_transform_name((gfold_transform)transform)) == 0) {
            GFOLD_CHECK(read_name(p, name));
            GFOLD_CHECK(find_variable(p, name, (gfold_transform)transform, atom));
            return accept(p, ')') ? GFOLD_OK
                                  : refuse(p, "a closing bracket is expected; a function takes one column, "
                                              "so put any arithmetic in a column");
        }
    }
    return refuse(
        p, strcmp(name, "offset") == 0
               ? "offset() is added as a term of its own, to a survey's --formula: x + offset(log(area))"
               : "the functions are log, log10, log2, log1p and sqrt, which may stand in I, scale, poly, "
                 "factor or offset; put anything else in a column");
}

static gfold_status read_exponent(parser *p, int *power) {
    *power = is_digit(peek(p)) && !is_name_part(p->next[1]) ? *p->next - '0' : 0;
    p->next += *power > 0;
    return *power > 0 ? GFOLD_OK : refuse(p, "a power is a whole number from 1 to 9");
}

static bool accept_word(parser *p, const char *word) {
    const size_t length = strlen(word);
    const bool found =
        peek(p) != '\0' && strncmp(p->next, word, length) == 0 && !is_name_part(p->next[length]);
    p->next += found ? length : 0;
    return found;
}

// What follows poly's variable: ", 2", ", degree = 2", ", raw = TRUE".
static gfold_status read_poly_arguments(parser *p, gfold_atom *atom, bool *raw) {
    while (accept(p, ',')) {
        int degree = atom->degree;
        if (accept_word(p, "raw") && accept(p, '=')) {
            *raw = accept_word(p, "TRUE") || accept_word(p, "T");
            if (!*raw && !accept_word(p, "FALSE") && !accept_word(p, "F")) {
                return refuse(p, "raw is TRUE or FALSE");
            }
        } else if ((accept_word(p, "degree") && !accept(p, '=')) || read_exponent(p, &degree) != GFOLD_OK) {
            return refuse(p, "poly takes one column and a degree from 1 to 9, as in poly(x, 2)");
        }
        atom->degree = (uint16_t)degree;
    }
    return GFOLD_OK;
}

static bool constants_suit(gfold_atom atom, const double *values, size_t count) {
    const bool levels = atom.coding == GFOLD_CODING_FACTOR;
    bool suit = levels ? count >= 2 : count == 1 + 2 * (size_t)atom.degree;
    for (size_t i = 1; suit && i < count; i++) {
        suit = levels ? values[i] > values[i - 1] : i % 2 == 1 || values[i] > 0;
    }
    return suit;
}

// A recipe writes what an atom learned after it, in braces.
static gfold_status read_constants(parser *p, gfold_atom atom) {
    double values[GFOLD_MAX_LEVELS];
    size_t count = 0;
    bool valid = true;
    do {
        char number[GFOLD_NUMBER_TEXT];
        peek(p);
        const size_t length = GFOLD_MIN(strspn(p->next, "0123456789+-.e"), sizeof number - 1);
        snprintf(number, sizeof number, "%.*s", (int)length, p->next);
        p->next += length;
        valid = gfold_parse_real(number, &values[count]) && isfinite(values[count]);
    } while (valid && ++count < GFOLD_MAX_LEVELS && accept(p, ','));
    if (!valid || !accept(p, '}') || !constants_suit(atom, values, count)) {
        return refuse(p, "the constants in braces do not suit the function; leave them out");
    }
    return gfold_formula_constants(p->formula, atom) == NULL
               ? gfold_formula_add_constants(p->formula, atom, values, count)
               : GFOLD_OK;
}

static bool is_text(const parser *p, gfold_atom atom) {
    return p->frame->variables[atom.variable].levels != NULL;
}

// What follows "scale(", "poly(" or "factor(".
static gfold_status read_coded(parser *p, gfold_coding coding, gfold_atom *atom, bool *raw) {
    char name[MAX_NAME + 1];
    GFOLD_CHECK(read_name(p, name));
    GFOLD_CHECK(read_plain(p, name, atom));
    if (is_text(p, *atom)) {
        return coding == GFOLD_CODING_FACTOR
                   ? close_bracket(p)
                   : refuse(p, "a function needs a numeric column, and this one is text");
    }
    atom->coding = (uint16_t)coding;
    atom->degree = coding != GFOLD_CODING_FACTOR;
    GFOLD_CHECK(coding == GFOLD_CODING_POLY ? read_poly_arguments(p, atom, raw) : GFOLD_OK);
    if (!accept(p, ')')) {
        return refuse(
            p, "a closing bracket is expected; scale and factor take one column, and poly a degree too");
    }
    return accept(p, '{') ? read_constants(p, *atom) : GFOLD_OK;
}

static gfold_coding coding_named(const char *name) {
    for (int coding = GFOLD_CODING_SCALE; coding < GFOLD_CODING_COUNT; coding++) {
        if (strcmp(name, gfold_coding_name((gfold_coding)coding)) == 0) {
            return (gfold_coding)coding;
        }
    }
    return strcmp(name, "as.factor") == 0 ? GFOLD_CODING_FACTOR : GFOLD_CODING_NONE;
}

static gfold_status raise_variable(parser *p, gfold_atom *atom) {
    int power = 1;
    if (!accept(p, '^')) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(read_exponent(p, &power));
    atom->power = (uint16_t)power;
    if (atom->coding == GFOLD_CODING_POLY || atom->coding == GFOLD_CODING_FACTOR) {
        return refuse(p, "poly and factor give several columns, which have no power; leave it out");
    }
    return is_text(p, *atom) ? refuse(p, "a power needs a numeric column, and this one is text") : GFOLD_OK;
}

// A raw polynomial is x + x^2 + ...
static gfold_status add_powers(parser *p, term_set *set, gfold_atom poly) {
    for (uint16_t power = 1; power <= poly.degree; power++) {
        const gfold_atom atom = {.variable = poly.variable, .transform = poly.transform, .power = power};
        GFOLD_CHECK(add_term(p, set, (gfold_term){1, {atom}}));
    }
    return GFOLD_OK;
}

// x, log(x), poly(x, 2), x^2 or I(x^2).
static gfold_status read_atom(parser *p, term_set *set) {
    char name[MAX_NAME + 1];
    gfold_atom atom = {0};
    bool raw = false;
    GFOLD_CHECK(read_name(p, name));
    const bool wrapped = strcmp(name, "I") == 0 && accept(p, '(');
    if (wrapped) {
        GFOLD_CHECK(read_name(p, name));
    }
    const gfold_coding coding = coding_named(name);
    GFOLD_CHECK(coding != GFOLD_CODING_NONE && accept(p, '(') ? read_coded(p, coding, &atom, &raw)
                                                              : read_plain(p, name, &atom));
    GFOLD_CHECK(raise_variable(p, &atom));
    GFOLD_CHECK(raw ? add_powers(p, set, atom) : add_term(p, set, (gfold_term){1, {atom}}));
    return !wrapped || accept(p, ')') ? GFOLD_OK
                                      : refuse(p, "I() holds a power, as in I(x^2); write a product as a:b");
}

// A power of a sum gives its interactions up to that order.
static gfold_status raise_sum(parser *p, term_set *set) {
    gfold_status status = GFOLD_OK;
    term_set base = {0};
    int power = 1;
    if (accept(p, '^')) {
        GFOLD_TRY(read_exponent(p, &power));
        GFOLD_TRY(add_all(p, &base, set));
    }
    for (; power > 1; power--) {
        GFOLD_TRY(multiply(p, set, &base, true));
    }
done:
    free(base.terms);
    return status;
}

static gfold_status read_sum(parser *p, term_set *set);

// NOLINTBEGIN(misc-no-recursion): brackets nest, at most MAX_NESTING deep.
static gfold_status read_power(parser *p, term_set *set) {
    if (accept(p, '(')) {
        if (++p->nesting > MAX_NESTING) {
            return refuse(p, "brackets nest more than 32 deep; use fewer");
        }
        GFOLD_CHECK(read_sum(p, set));
        GFOLD_CHECK(close_bracket(p));
        p->nesting--;
    } else if (peek(p) == '.' && !is_name_part(p->next[1])) {
        p->next++;
        for (size_t i = 0; i < p->frame->columns; i++) {
            GFOLD_CHECK(add_term(p, set, (gfold_term){1, {{.variable = (uint32_t)i, .power = 1}}}));
        }
    } else {
        return read_atom(p, set);
    }
    return raise_sum(p, set);
}

// Operands joined by `sign`, which is '*' or, binding tighter, ':'.
static gfold_status read_product(parser *p, term_set *set, char sign) {
    gfold_status status = sign == '*' ? read_product(p, set, ':') : read_power(p, set);
    while (status == GFOLD_OK && accept(p, sign)) {
        term_set operand = {0};
        status = sign == '*' ? read_product(p, &operand, ':') : read_power(p, &operand);
        if (status == GFOLD_OK) {
            status = multiply(p, set, &operand, sign == '*');
        }
        free(operand.terms);
    }
    return status;
}

static gfold_status read_sum(parser *p, term_set *set) {
    gfold_status status = GFOLD_OK;
    bool minus = accept(p, '-');
    do {
        const char first = peek(p);
        if ((first == '0' || first == '1') && !is_name_part(p->next[1])) {
            p->formula->intercept = (*p->next++ == '1') != minus;
        } else {
            term_set operand = {0};
            status = read_product(p, &operand, '*');
            if (status == GFOLD_OK) {
                status = minus ? remove_all(p, set, &operand) : add_all(p, set, &operand);
            }
            free(operand.terms);
        }
        minus = accept(p, '-');
    } while (status == GFOLD_OK && (minus || accept(p, '+')));
    return status;
}
// NOLINTEND(misc-no-recursion)

gfold_status gfold_formula_parse(const char *text, const gfold_frame *frame, gfold_formula *formula) {
    gfold_status status = GFOLD_OK;
    parser p = {.text = text == NULL || *text == '\0' ? "." : text, .frame = frame, .formula = formula};
    term_set set = {0};
    *formula = (gfold_formula){.intercept = true};
    p.next = p.text;
    accept(&p, '~');
    GFOLD_TRY(read_sum(&p, &set));
    if (peek(&p) != '\0') {
        GFOLD_TRY(refuse(&p, "+, -, : or * is expected; put a name with spaces or signs in `backticks`"));
    }
    GFOLD_TRY(GFOLD_NEW(formula->terms, set.count));
    for (size_t order = 1; order <= GFOLD_MAX_INTERACTION; order++) {
        for (size_t i = 0; i < set.count; i++) {
            if (set.terms[i].count == order) {
                formula->terms[formula->count++] = set.terms[i];
            }
        }
    }
done:
    free(set.terms);
    return status;
}
