// What --field chooses in each file.
#include "io/observation/observation.h"

#include <stdio.h>
#include <strings.h>

enum {
    MOST_PARTS = 4096
};

static gfold_status add_part(gfold_observation *observation, size_t operand, const char *field,
                             size_t length) {
    const size_t count = observation->info.files;
    GFOLD_CHECK(GFOLD_RESERVE(observation->parts, observation->part_capacity, count + 1));
    gfold_observed_part *part = &observation->parts[observation->info.files++];
    *part = (gfold_observed_part){.options = observation->options, .operand = operand};
    part->first = count > 0 && part[-1].operand == operand ? part[-1].first : count;
    snprintf(part->options.field, sizeof part->options.field, "%.*s", (int)length, field);
    return GFOLD_OK;
}

// Marks the fields that an item stands for, by the surest way that finds any, and counts them.
static size_t mark(const gfold_field_list *list, const char *item, bool *chosen) {
    size_t found = 0;
    for (int way = 0; way < 4 && found == 0; way++) {
        for (size_t i = 0; i < list->count; i++) {
            const gfold_listed_field *field = &list->fields[i];
            const bool ways[] = {gfold_field_number(item) == field->number, strcmp(item, field->name) == 0,
                                 strcasecmp(item, field->name) == 0, strcmp(item, "all") == 0};
            chosen[i] |= ways[way];
            found += ways[way];
        }
    }
    return found;
}

static gfold_status add_chosen(gfold_observation *observation, const char *path, size_t operand,
                               const gfold_field_list *list, bool *chosen) {
    const char *text = observation->options.field;
    // A name may hold a comma.
    for (const char *rest = mark(list, text, chosen) > 0 ? NULL : text; rest != NULL;) {
        char item[sizeof observation->options.field];
        rest += strspn(rest, " ");
        const size_t length = strcspn(rest, ",");
        snprintf(item, sizeof item, "%.*s", (int)length, rest);
        if (length == 0) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--field has an empty item in '%s'; remove its comma",
                              text);
        }
        if (mark(list, item, chosen) == 0) {
            // The file's reader refuses it, with the list of what there is.
            return add_part(observation, operand, item, length);
        }
        rest = rest[length] == ',' ? rest + length + 1 : NULL;
    }
    for (size_t i = 0, count = 0; i < list->count; i++) {
        char number[GFOLD_NUMBER_TEXT];
        const int length = snprintf(number, sizeof number, "%d", list->fields[i].number);
        count += chosen[i];
        if (count > MOST_PARTS) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "--field chooses more than %d fields of %s; choose fewer",
                              MOST_PARTS, path);
        }
        GFOLD_CHECK(chosen[i] ? add_part(observation, operand, number, (size_t)length) : GFOLD_OK);
    }
    return GFOLD_OK;
}

gfold_status gfold_observation_add_parts(gfold_observation *observation, const char *path, size_t operand) {
    const char *text = observation->options.field;
    gfold_status status = GFOLD_OK;
    gfold_field_list list = {0};
    bool *chosen = NULL;
    if (text[0] != '\0' && gfold_field_number(text) < 0) {
        GFOLD_TRY(gfold_visibility_file_list_fields(path, &list));
    }
    GFOLD_TRY(GFOLD_NEW(chosen, list.count));
    GFOLD_TRY(list.count > 0
                  ? add_chosen(observation, path, operand, &list, chosen)
                  : add_part(observation, operand, text, strcmp(text, "all") == 0 ? 0 : strlen(text)));
done:
    free(chosen);
    free(list.fields);
    return status;
}
