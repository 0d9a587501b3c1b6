#include "io/visibilities/selection.h"

#include "core/angle.h"
#include "core/memory.h"

#include <math.h>
#include <stdio.h>

static bool take_number(const char **text, uint32_t *number) {
    const size_t digits = strspn(*text, "0123456789");
    *number = (uint32_t)strtoul(*text, NULL, 10);
    *text += digits;
    return digits > 0 && digits < 9;
}

static bool take_range(const char **text, gfold_channel_selection *range) {
    bool valid = take_number(text, &range->first);
    range->last = range->first;
    if (valid && **text != '\0' && strchr(":-~", **text) != NULL) {
        ++*text;
        valid = take_number(text, &range->last);
    }
    return valid && range->last >= range->first;
}

gfold_status gfold_parse_channels(const char *text, gfold_channel_selection *selection) {
    const char *rest = text;
    if (!take_range(&rest, selection) || *rest != '\0') {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--channels takes one channel or a range, such as 5:20, not '%s'", text);
    }
    return GFOLD_OK;
}

gfold_status gfold_parse_windows(const char *text, gfold_window_list *list) {
    list->count = 0;
    for (const char *rest = text; *text != '\0'; rest++) {
        rest += strspn(rest, " ");
        if (list->count == GFOLD_COUNT_OF(list->numbers) ||
            !take_number(&rest, &list->numbers[list->count++]) || (*rest != ',' && *rest != '\0')) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "--spw takes the numbers of windows, such as 0,2, not '%s'; --channels chooses "
                              "among their channels",
                              text);
        }
        if (*rest == '\0') {
            break;
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_parse_uv_range(const char *text, gfold_uv_range *range) {
    char first[sizeof(((gfold_observation_options *)0)->uv_range)];
    const char *colon = strchr(text, ':');
    snprintf(first, sizeof first, "%.*s", (int)strcspn(text, ":"), text);
    *range = (gfold_uv_range){0, INFINITY};
    if (*text == '\0' || (colon != NULL && (colon == text || gfold_parse_real(first, &range->shortest)) &&
                          (colon[1] == '\0' || gfold_parse_real(colon + 1, &range->longest)) &&
                          range->shortest >= 0 && range->shortest < range->longest)) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(
        GFOLD_ERROR_ARGUMENT,
        "--uv-range takes the shortest and the longest baseline in wavelengths, such as 2e4:1e6 "
        "or 1e8:, not '%s'",
        text);
}

gfold_status gfold_parse_line_free(const char *text, gfold_channel_ranges *list) {
    list->count = 0;
    for (const char *rest = text;; rest++) {
        rest += strspn(rest, " ");
        // A plain list is more likely the ends of ranges than single channels.
        const bool is_range = strspn(rest, "0123456789") < strcspn(rest, ",");
        if (list->count == GFOLD_COUNT_OF(list->ranges) || !is_range ||
            !take_range(&rest, &list->ranges[list->count++]) || (*rest != ',' && *rest != '\0')) {
            return GFOLD_FAIL(
                GFOLD_ERROR_ARGUMENT,
                "--line-free takes ranges of channels, such as 0:9,40:49 or 7:7 for one, not '%s'", text);
        }
        if (*rest == '\0') {
            return GFOLD_OK;
        }
    }
}

enum {
    HALF_TEXT = sizeof(((gfold_observation_options *)0)->phase_centre)
};

// What lies on either side of the first comma, without the spaces around it.
static bool split_pair(const char *text, char halves[2][HALF_TEXT]) {
    const char *comma = strchr(text, ',');
    for (int half = 0; comma != NULL && half < 2; half++) {
        const char *first = half == 0 ? text : comma + 1;
        const char *end = half == 0 ? comma : first + strlen(first);
        first += strspn(first, " ");
        while (end > first && end[-1] == ' ') {
            end--;
        }
        snprintf(halves[half], HALF_TEXT, "%.*s", (int)(end - first), first);
    }
    return comma != NULL;
}

// Such as 12:30:49.4, 12h30m49.4s, -42d19m23s or CASA's -42.19.23.0, in the unit of the first number.
static bool parse_sexagesimal(const char *text, const char *first_marks, double *value) {
    const double sign = *text == '-' ? -1 : 1;
    uint32_t whole = 0;
    uint32_t minutes = 0;
    double seconds = 0;
    char last[HALF_TEXT];
    text += *text == '-' || *text == '+';
    if (!take_number(&text, &whole) || *text == '\0' || strchr(first_marks, *text++) == NULL ||
        !take_number(&text, &minutes) || *text == '\0' || strchr(":m .", *text++) == NULL) {
        return false;
    }
    const size_t length = strspn(text, "0123456789.");
    snprintf(last, sizeof last, "%.*s", (int)length, text);
    const bool valid = text[length + (text[length] == 's')] == '\0' && gfold_parse_real(last, &seconds);
    *value = sign * (whole + minutes / 60.0 + seconds / 3600);
    return valid && minutes < 60 && seconds < 60;
}

gfold_status gfold_parse_direction(const char *text, double direction[2]) {
    char halves[2][HALF_TEXT];
    bool valid = split_pair(text, halves);
    if (valid && !gfold_parse_real(halves[0], &direction[0])) {
        valid = parse_sexagesimal(halves[0], ":h ", &direction[0]);
        direction[0] *= 15;
    }
    valid = valid && (gfold_parse_real(halves[1], &direction[1]) ||
                      parse_sexagesimal(halves[1], ":d .", &direction[1]));
    return valid && fabs(direction[0]) <= 360 && fabs(direction[1]) <= 90
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                            "--phase-centre takes a right ascension and a declination, in degrees or as in "
                            "15:56:41.9,-42:19:23.3; not '%s'",
                            text);
}

gfold_status gfold_parse_shift(const char *text, double shift[2]) {
    char halves[2][HALF_TEXT];
    return split_pair(text, halves) && gfold_parse_angle(halves[0], &shift[0]) &&
                   gfold_parse_angle(halves[1], &shift[1]) && hypot(shift[0], shift[1]) <= 1e5
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                            "--shift takes two angles, East and North, within 1e5 arcsec, such as 1.5,-2 or "
                            "0,30mas; not '%s'",
                            text);
}
