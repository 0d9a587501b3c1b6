#include "io/visibilities/selection.h"

#include "core/memory.h"

#include <math.h>
#include <stdio.h>

static bool take_number(const char **text, uint32_t *number) {
    const size_t digits = strspn(*text, "0123456789");
    *number = (uint32_t)strtoul(*text, NULL, 10);
    *text += digits;
    return digits > 0 && digits < 9;
}

gfold_status gfold_parse_channels(const char *text, gfold_channel_selection *selection) {
    const char *rest = text;
    bool valid = take_number(&rest, &selection->first);
    selection->last = selection->first;
    if (valid && *rest != '\0' && strchr(":-~", *rest++) != NULL) {
        valid = take_number(&rest, &selection->last);
    } else {
        valid = valid && text[strspn(text, "0123456789")] == '\0';
    }
    if (!valid || *rest != '\0' || selection->last < selection->first) {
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
