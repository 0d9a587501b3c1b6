#include "device/batch/source.h"

#include "core/memory.h"
#include <ctype.h>
#include <stdio.h>

enum {
    MOST_PARAMETERS = 64,
    MOST_NESTING = 4
};

static const char BLANKS[] = " \n\\";

typedef struct span {
    const char *start, *end;
} span;

typedef struct parameter {
    span type, name;
} parameter;

typedef struct signature {
    size_t count;
    parameter parameters[MOST_PARAMETERS];
} signature;

static int length_of(span words) {
    return (int)(words.end - words.start);
}

static span trimmed(span words) {
    while (words.start < words.end && strchr(BLANKS, *words.start) != NULL) {
        words.start++;
    }
    while (words.start < words.end && strchr(BLANKS, words.end[-1]) != NULL) {
        words.end--;
    }
    return words;
}

static parameter split_off_name(span words) {
    const char *name = words.end;
    while (name > words.start && (isalnum((unsigned char)name[-1]) || name[-1] == '_')) {
        name--;
    }
    return (parameter){trimmed((span){words.start, name}), {name, words.end}};
}

// False if `source` does not define it.
static bool find_macro(const char *source, span name, span *body) {
    char directive[128];
    snprintf(directive, sizeof directive, "#define %.*s ", length_of(name), name.start);
    const char *found = strstr(source, directive);
    if (found == NULL) {
        return false;
    }
    body->start = body->end = found + strlen(directive);
    while (*body->end != '\0' && (*body->end != '\n' || body->end[-1] == '\\')) {
        body->end++;
    }
    return true;
}

static bool read_parameters(const char *source, span list, signature *kernel) {
    span lists[MOST_NESTING] = {list};
    for (int depth = 0; depth >= 0;) {
        span *left = &lists[depth];
        if (left->start == left->end) {
            depth--;
            continue;
        }
        const char *comma = memchr(left->start, ',', (size_t)length_of(*left));
        const parameter next =
            split_off_name(trimmed((span){left->start, comma != NULL ? comma : left->end}));
        left->start = comma != NULL ? comma + 1 : left->end;
        if (length_of(next.name) == 0 || kernel->count == MOST_PARAMETERS) {
            return false;
        }
        if (length_of(next.type) > 0) {
            kernel->parameters[kernel->count++] = next;
        } else if (++depth == MOST_NESTING || !find_macro(source, next.name, &lists[depth])) {
            return false;
        }
    }
    return true;
}

// Fills in a pattern, in which $ stands for the parameter's type and @ for its name, all on one line.
static gfold_status append_pattern(gfold_source_text *text, const char *pattern, parameter of) {
    for (; *pattern != '\0'; pattern++) {
        const span part = *pattern == '$'   ? of.type
                          : *pattern == '@' ? of.name
                                            : (span){pattern, pattern + 1};
        for (const char *next = part.start; next < part.end; next++) {
            GFOLD_CHECK(gfold_source_append(text, strchr(BLANKS, *next) != NULL ? " " : next, 1));
        }
    }
    return GFOLD_OK;
}

static gfold_status append_opening(gfold_source_text *text, const signature *kernel) {
    const parameter *end = kernel->parameters + kernel->count;
    GFOLD_CHECK(append_pattern(text, "(BATCH_PARAMETERS", (parameter){0}));
    for (const parameter *next = kernel->parameters; next < end; next++) {
        GFOLD_CHECK(append_pattern(text, next->type.end[-1] == '*' ? ", __global uchar *@_base" : "", *next));
    }
    GFOLD_CHECK(append_pattern(text, ") { BATCH_BEGIN", (parameter){0}));
    for (const parameter *next = kernel->parameters; next < end; next++) {
        GFOLD_CHECK(append_pattern(
            text, next->type.end[-1] == '*' ? " BATCH_POINTER($, @)" : " BATCH_VALUE($, @)", *next));
    }
    return GFOLD_OK;
}

gfold_status gfold_source_append_batched(gfold_source_text *text, const char *plain) {
    const char *next = plain;
    for (const char *kernel; (kernel = strstr(next, "\n__kernel ")) != NULL;) {
        const char *open = strchr(kernel, '(');
        const char *close = open != NULL ? strstr(open, ") {") : NULL;
        signature found = {0};
        if (close == NULL || !read_parameters(plain, (span){open + 1, close}, &found)) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "the parameters of '%.60s' cannot be batched; give each a type and a name",
                              kernel + 1);
        }
        GFOLD_CHECK(gfold_source_append(text, next, (size_t)(open - next)));
        GFOLD_CHECK(append_opening(text, &found));
        for (; open < close; open++) {
            GFOLD_CHECK(gfold_source_append(text, open, *open == '\n'));
        }
        next = close + strlen(") {");
    }
    return gfold_source_append(text, next, strlen(next));
}
