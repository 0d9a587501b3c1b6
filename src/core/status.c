#include <gridfold/observer.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 4096
};

static _Thread_local char last_error[MESSAGE_BYTES];
static _Thread_local const char *warning_code;

// Users' names and paths may hold any bytes, and a long message may be cut within a character. Messages go
// into JSON, so whatever is not UTF-8 becomes a question mark.
static void keep_utf8(char *text) {
    unsigned char *next = (unsigned char *)text;
    while (*next != '\0') {
        const unsigned lead = *next;
        const int length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
        unsigned code = lead & (0xffU >> (unsigned)(length + 1));
        int read = 1;
        for (; read < length && (next[read] & 0xc0U) == 0x80; read++) {
            code = code << 6U | (next[read] & 0x3fU);
        }
        const bool in_range = length < 3 || (length == 3 && code >= 0x800 && code >> 11U != 0x1b) ||
                              (length == 4 && lead <= 0xf4 && code >= 0x10000 && code <= 0x10ffff);
        if (read == length && in_range) {
            next += length;
        } else {
            *next++ = '?';
        }
    }
}

const char *gfold_version(void) {
    return GFOLD_VERSION;
}

const char *gfold_last_error(void) {
    return last_error;
}

void gfold_set_error(const char *format, ...) {
    if (format == NULL) {
        return;
    }
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    keep_utf8(message);
    memcpy(last_error, message, strlen(message) + 1);
}

static void deliver(const gfold_observer *observer, gfold_log_level level, const char *code,
                    const char *format, va_list arguments) {
    if (observer == NULL || observer->log == NULL || format == NULL) {
        return;
    }
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, arguments);
    keep_utf8(message);
    const char *outer = warning_code; // a callback may log in its turn
    warning_code = code;
    observer->log(observer->user, level, message);
    warning_code = outer;
}

void gfold_log(const gfold_observer *observer, gfold_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    deliver(observer, level, NULL, format, arguments);
    va_end(arguments);
}

void gfold_warn(const gfold_observer *observer, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    deliver(observer, GFOLD_LOG_WARNING, code, format, arguments);
    va_end(arguments);
}

const char *gfold_warning_code(void) {
    return warning_code != NULL ? warning_code : "";
}
