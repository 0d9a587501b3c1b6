// What a context has found out about its device, for the caller to show.
#include "core/memory.h"
#include "device/state.h"
#include <stdarg.h>
#include <stdio.h>

struct gfold_note {
    gfold_note *next;
    char text[512];
};

gfold_status gfold_context_add_note(gfold_context *context, const char *format, ...) {
    gfold_note *note = NULL;
    GFOLD_CHECK(GFOLD_NEW(note, 1));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note->text, sizeof note->text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&context->accounts);
    gfold_note **link = &context->notes;
    while (*link != NULL && strcmp((*link)->text, note->text) != 0) {
        link = &(*link)->next;
    }
    if (*link == NULL) {
        *link = note;
        note = NULL;
    }
    pthread_mutex_unlock(&context->accounts);
    free(note);
    return GFOLD_OK;
}

const char *gfold_context_note(gfold_context *context, size_t index) {
    if (context == NULL) {
        return NULL;
    }
    pthread_mutex_lock(&context->accounts);
    const gfold_note *note = context->notes;
    for (; note != NULL && index > 0; index--) {
        note = note->next;
    }
    pthread_mutex_unlock(&context->accounts);
    return note != NULL ? note->text : NULL;
}

void gfold_notes_destroy(gfold_note *notes) {
    while (notes != NULL) {
        gfold_note *next = notes->next;
        free(notes);
        notes = next;
    }
}
