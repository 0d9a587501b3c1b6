#include "device/sources.h"
#include "core/memory.h"
#include "device/batch/source.h"
#include <stdio.h>

enum {
    MAX_NESTING = 16
};

typedef struct position {
    const gfold_source *source;
    const char *next;
    int line;
} position;

gfold_status gfold_source_append(gfold_source_text *text, const char *bytes, size_t count) {
    GFOLD_CHECK(GFOLD_RESERVE(text->bytes, text->capacity, text->length + count + 1));
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
    return GFOLD_OK;
}

// Makes the driver's messages name our files and lines.
static gfold_status mark(gfold_source_text *text, const position *at) {
    char directive[256];
    snprintf(directive, sizeof directive, "\n#line %d \"%s\"\n", at->line, at->source->name);
    return gfold_source_append(text, directive, strlen(directive));
}

static const gfold_source *find(const char *name, size_t length) {
    for (const gfold_source *source = gfold_sources; source->name != NULL; source++) {
        if (strlen(source->name) == length && strncmp(source->name, name, length) == 0) {
            return source;
        }
    }
    return NULL;
}

// Random123 also includes files for other compilers. Those are not embedded, and their lines stay.
static const gfold_source *included_by(const char *line) {
    static const char START[] = "#include \"";
    if (strncmp(line, START, strlen(START)) != 0) {
        return NULL;
    }
    line += strlen(START);
    return find(line, strcspn(line, "\""));
}

static gfold_status append_file(gfold_source_text *text, const char *name) {
    position stack[MAX_NESTING];
    int depth = 0;
    const gfold_source *entering = find(name, strlen(name));
    if (entering == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "no kernel source is called %s", name);
    }
    do {
        if (entering != NULL) {
            stack[depth++] = (position){entering, entering->text, 1};
            GFOLD_CHECK(mark(text, &stack[depth - 1]));
        }
        position *at = &stack[depth - 1];
        const char *line = at->next;
        const size_t length = strcspn(line, "\n");
        at->next += length + (line[length] == '\n');
        at->line++;
        entering = depth < MAX_NESTING ? included_by(line) : NULL;
        if (entering == NULL) {
            GFOLD_CHECK(gfold_source_append(text, line, (size_t)(at->next - line)));
        }
        if (*line == '\0' && --depth > 0) {
            GFOLD_CHECK(mark(text, &stack[depth - 1]));
        }
    } while (depth > 0);
    return GFOLD_OK;
}

gfold_status gfold_source_expand(const char *name, gfold_source own, bool batched, char **text) {
    gfold_status status = GFOLD_OK;
    gfold_source_text expanded = {0}, plain = {0};
    GFOLD_TRY(append_file(batched ? &plain : &expanded, name));
    if (batched) {
        GFOLD_TRY(append_file(&expanded, "device/batch.cl"));
        GFOLD_TRY(gfold_source_append_batched(&expanded, plain.bytes));
    }
    if (own.text[0] != '\0') {
        GFOLD_TRY(mark(&expanded, &(position){&own, own.text, 1}));
        GFOLD_TRY(gfold_source_append(&expanded, own.text, strlen(own.text)));
        GFOLD_TRY(gfold_source_append(&expanded, "\n", 1));
    }
    *text = expanded.bytes;
    expanded.bytes = NULL;
done:
    free(plain.bytes);
    free(expanded.bytes);
    return status;
}
