// Angles as people write them. Inline, since two libraries read them.
#ifndef GFOLD_CORE_ANGLE_H
#define GFOLD_CORE_ANGLE_H

#include <gridfold/options.h>
#include <stdio.h>
#include <string.h>

// A number that may be followed by arcsec, mas or uas.
static inline bool gfold_parse_angle(const char *text, double *arcsec) {
    static const struct {
        const char *name;
        double per_arcsec;
    } units[] = {{"", 1}, {"arcsec", 1}, {"mas", 1e3}, {"uas", 1e6}, {"µas", 1e6}, {"μas", 1e6}};
    const size_t length = strspn(text, "0123456789.eE+-");
    const char *unit = text + length + (text[length] == ' ');
    char number[64];
    snprintf(number, sizeof number, "%.*s", (int)length, text);
    for (size_t i = 0; length < sizeof number && i < sizeof units / sizeof units[0]; i++) {
        if (strcmp(unit, units[i].name) == 0 && gfold_parse_real(number, arcsec)) {
            *arcsec /= units[i].per_arcsec;
            return true;
        }
    }
    return false;
}

#endif
