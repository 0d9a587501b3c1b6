// Building a message piece by piece.
#ifndef GFOLD_CORE_TEXT_H
#define GFOLD_CORE_TEXT_H

#include <gridfold/base.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Adds to the string in `text`, cutting what does not fit.
GFOLD_PRINTF(3) static inline void gfold_append(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

#endif
