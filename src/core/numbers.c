// Numbers as text, with a decimal point whatever locale the host has set.
#include <gridfold/options.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NUMBER = 400
};

// Everything in a number but its decimal separator; "x" is left out, to refuse hexadecimal.
static const char NUMBER_LETTERS[] = "0123456789+-eEinfatyINFATY";

bool gfold_parse_real(const char *text, double *value) {
    if (text == NULL || value == NULL) {
        return false;
    }
    const char *point = text + strspn(text, NUMBER_LETTERS);
    if (*point != '\0' && (*point != '.' || point[1 + strspn(point + 1, NUMBER_LETTERS)] != '\0')) {
        return false;
    }
    char *end = NULL;
    *value = strtod(text, &end);
    if (*end == '\0' || *point == '\0' || strlen(text) > LONGEST_NUMBER) {
        return *end == '\0' && end != text;
    }
    // The locale has another separator, which printing a half reveals without a call that threads race on.
    char half[GFOLD_NUMBER_TEXT];
    char local[LONGEST_NUMBER + GFOLD_NUMBER_TEXT];
    const int separator_bytes = snprintf(half, sizeof half, "%.1f", 0.5) - 2;
    snprintf(local, sizeof local, "%.*s%.*s%s", (int)(point - text), text, separator_bytes, half + 1,
             point + 1);
    *value = strtod(local, &end);
    return *end == '\0';
}

static const char *with_point(char *text) {
    char *separator = text + strspn(text, NUMBER_LETTERS);
    if (*separator != '\0') {
        const char *fraction = separator + strcspn(separator, NUMBER_LETTERS);
        *separator = '.';
        memmove(separator + 1, fraction, strlen(fraction) + 1);
    }
    return text;
}

const char *gfold_format_real(double value, char text[GFOLD_NUMBER_TEXT]) {
    if (text == NULL) {
        return NULL;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, GFOLD_NUMBER_TEXT, "%.*g", digits, isnan(value) ? fabs(value) : value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    return with_point(text);
}

const char *gfold_format_bytes(uint64_t bytes, char text[GFOLD_NUMBER_TEXT]) {
    static const char PREFIXES[] = "KMGTPE";
    if (text == NULL) {
        return NULL;
    }
    if (bytes < 1024) {
        snprintf(text, GFOLD_NUMBER_TEXT, "%u bytes", (unsigned)bytes);
        return text;
    }
    size_t prefix = 0;
    double size = (double)bytes / 1024;
    for (; size >= 1024; prefix++) {
        size /= 1024;
    }
    // Rounded up, so that a size needed is enough when it is typed back as a limit.
    const unsigned tenths = (unsigned)ceil(size * 10);
    snprintf(text, GFOLD_NUMBER_TEXT, "%u.%u %ciB", tenths / 10, tenths % 10, PREFIXES[prefix]);
    return text;
}
