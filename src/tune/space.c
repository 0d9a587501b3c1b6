#include "tune/space.h"
#include "core/memory.h"
#include "core/random.h"
#include <math.h>
#include <stdio.h>

enum {
    MAX_AXIS_VALUES = 1000,
    LONGEST_VALUE = 256,
    RANGE_DIGITS = 6, // so that 1e-5:1e-2:4 passes through 0.0001 exactly
    DRAWN_DIGITS = 4,
    DRAWS_PER_TRIAL = 50 // after which a small space is taken to be exhausted
};

// Checks a value against its option, by storing it in `scratch`, and adds it unless it is there already.
static gfold_status add_value(const gfold_space *space, gfold_space_axis *axis, void *scratch,
                              const char *text, uint32_t *index) {
    char spelling[GFOLD_NUMBER_TEXT];
    GFOLD_CHECK(gfold_options_set(space->table, scratch, axis->option->name, text));
    text = gfold_option_text(axis->option, scratch, spelling);
    for (*index = 0; *index < axis->count; ++*index) {
        if (strcmp(axis->values[*index].text, text) == 0) {
            return GFOLD_OK;
        }
    }
    GFOLD_CHECK(GFOLD_RESERVE(axis->values, axis->capacity, axis->count + 1));
    gfold_space_value *value = &axis->values[axis->count];
    GFOLD_CHECK(gfold_copy_text(text, &value->text));
    value->number = gfold_parse_real(text, &value->number) ? value->number : 0;
    axis->count++;
    return GFOLD_OK;
}

// The number a share of the way from `low` to `high` on a logarithmic scale.
static const char *interpolate(const gfold_option *option, double low, double high, double share, int digits,
                               char text[GFOLD_NUMBER_TEXT]) {
    const double value = exp(log(low) + share * (log(high) - log(low)));
    snprintf(text, GFOLD_NUMBER_TEXT, "%.*e", digits - 1, value);
    const double tidy = option->type == GFOLD_OPTION_INT ? round(value) : strtod(text, NULL);
    return gfold_format_real(share == 0 ? low : share == 1 ? high : tidy, text);
}

static bool split_range(char *item, double parts[3]) {
    for (int part = 0; part < 3; part++) {
        char *end = item + strcspn(item, ":");
        const bool last = *end == '\0';
        *end = '\0';
        if (last != (part == 2) || !gfold_parse_real(item, &parts[part]) || !(parts[part] > 0)) {
            return false;
        }
        item = end + 1;
    }
    return parts[2] >= 2 && parts[2] <= MAX_AXIS_VALUES && parts[2] == floor(parts[2]);
}

static gfold_status add_range(const gfold_space *space, gfold_space_axis *axis, void *scratch,
                              const char *item) {
    char copy[LONGEST_VALUE];
    double parts[3];
    snprintf(copy, sizeof copy, "%s", item);
    const bool is_range = split_range(copy, parts);
    if (!is_range && axis->option->type == GFOLD_OPTION_INT) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "%s: '%s' is not a logarithmic range. List the values, as in 1,2,3, or write "
                          "FROM:TO:COUNT, such as 2:16:4",
                          axis->option->name, item);
    }
    if (!is_range) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "%s: '%s' is not a logarithmic range. Write FROM:TO:COUNT with both ends above 0 and a "
            "count from 2 to %d, such as 1e-5:1e-2:6; to include 0, write 0,1e-5:1e-2:6",
            axis->option->name, item, MAX_AXIS_VALUES);
    }
    for (int step = 0; step < (int)parts[2]; step++) {
        char text[GFOLD_NUMBER_TEXT];
        uint32_t index = 0;
        interpolate(axis->option, parts[0], parts[1], step / (parts[2] - 1), RANGE_DIGITS, text);
        GFOLD_CHECK(add_value(space, axis, scratch, text, &index));
    }
    return GFOLD_OK;
}

static gfold_status parse_values(const gfold_space *space, gfold_space_axis *axis, void *scratch,
                                 const char *values) {
    const gfold_option_type type = axis->option->type;
    for (const char *next = values;; next++) {
        next += strspn(next, " ");
        const size_t length = strcspn(next, ",");
        char item[LONGEST_VALUE];
        uint32_t index = 0;
        snprintf(item, sizeof item, "%.*s", (int)GFOLD_MIN(length, sizeof item), next);
        const bool range =
            (type == GFOLD_OPTION_REAL || type == GFOLD_OPTION_INT) && strchr(item, ':') != NULL;
        GFOLD_CHECK(range ? add_range(space, axis, scratch, item)
                          : add_value(space, axis, scratch, item, &index));
        if (axis->count > MAX_AXIS_VALUES || length >= sizeof item) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "%s may have at most %d values, each shorter than %d bytes", axis->option->name,
                              MAX_AXIS_VALUES, LONGEST_VALUE);
        }
        next += length;
        if (*next == '\0') {
            axis->continuous = range && type == GFOLD_OPTION_REAL && strchr(values, ',') == NULL;
            return GFOLD_OK;
        }
    }
}

static gfold_status add_axis(gfold_space *space, const gfold_axis *given, void *scratch) {
    GFOLD_REQUIRE(given->name != NULL && given->values != NULL);
    const gfold_option *option = gfold_option_find(space->table, given->name);
    if (option == NULL || !(option->traits & GFOLD_OPTION_TUNABLE)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "'%.80s' is not a tunable option of %s", given->name,
                          space->table->name);
    }
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        if (space->axes[axis].option == option) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s is tuned twice; give its values in one list",
                              given->name);
        }
    }
    gfold_space_axis *axis = &space->axes[space->axis_count++];
    axis->option = option;
    return parse_values(space, axis, scratch, given->values);
}

static void fill_grid(gfold_space *space) {
    for (size_t setting = 0; setting < space->setting_count; setting++) {
        size_t rest = setting;
        for (size_t axis = space->axis_count; axis-- > 0; rest /= space->axes[axis].count) {
            space->choices[setting * space->axis_count + axis] = (uint32_t)(rest % space->axes[axis].count);
        }
    }
}

// Whether no earlier setting has the choices of the one after the last.
static bool next_is_new(const gfold_space *space) {
    const uint32_t *row = space->choices + space->setting_count * space->axis_count;
    size_t twin = 0;
    while (memcmp(space->choices + twin * space->axis_count, row, space->axis_count * sizeof *row) != 0) {
        twin++;
    }
    return twin == space->setting_count;
}

static gfold_status draw_settings(gfold_space *space, size_t trials, uint64_t seed, void *scratch) {
    gfold_random random = {.key = gfold_random_key(seed, "settings", 0, 0)};
    size_t listed[GFOLD_MAX_AXES] = {0}; // draws add values, so remember where each list ended
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        listed[axis] = space->axes[axis].count;
    }
    space->setting_count = 0;
    for (size_t draw = 0; draw < DRAWS_PER_TRIAL * trials && space->setting_count < trials; draw++) {
        uint32_t *row = space->choices + space->setting_count * space->axis_count;
        for (size_t index = 0; index < space->axis_count; index++) {
            gfold_space_axis *axis = &space->axes[index];
            row[index] = (uint32_t)gfold_random_below(&random, listed[index]);
            if (axis->continuous) {
                char text[GFOLD_NUMBER_TEXT];
                interpolate(axis->option, axis->values[0].number, axis->values[listed[index] - 1].number,
                            gfold_random_uniform(&random), DRAWN_DIGITS, text);
                GFOLD_CHECK(add_value(space, axis, scratch, text, &row[index]));
            }
        }
        space->setting_count += next_is_new(space);
    }
    return GFOLD_OK;
}

static gfold_status choose_settings(gfold_space *space, const gfold_search_options *options,
                                    size_t max_settings, void *scratch) {
    size_t combinations = 1;
    bool continuous = false;
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        combinations = gfold_product(combinations, space->axes[axis].count);
        continuous |= space->axes[axis].continuous;
    }
    const size_t trials = (size_t)options->trials;
    const bool drawn = options->method == GFOLD_SEARCH_RANDOM && (continuous || trials < combinations);
    space->setting_count = drawn ? trials : combinations;
    if (space->setting_count > max_settings) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "%zu settings are too many, since a search may have %d tasks in all; use fewer values or "
            "folds, or a random search",
            space->setting_count, GFOLD_MAX_TASKS);
    }
    GFOLD_CHECK(GFOLD_NEW(space->choices, space->setting_count * space->axis_count));
    if (drawn) {
        return draw_settings(space, trials, options->seed, scratch);
    }
    fill_grid(space);
    return GFOLD_OK;
}

gfold_status gfold_space_build(gfold_space *space, const gfold_option_table *table, const gfold_axis *axes,
                               size_t axis_count, const gfold_search_options *options, size_t max_settings) {
    gfold_status status = GFOLD_OK;
    char *scratch = NULL;
    GFOLD_CHECK(GFOLD_NEW(scratch, table->struct_size));
    gfold_options_init(table, scratch, table->struct_size);
    space->table = table;
    for (size_t axis = 0; axis < axis_count; axis++) {
        GFOLD_TRY(add_axis(space, &axes[axis], scratch));
    }
    GFOLD_TRY(choose_settings(space, options, max_settings, scratch));
done:
    free(scratch);
    return status;
}

gfold_status gfold_space_merge(gfold_space *space, const gfold_space *more, uint32_t *places) {
    gfold_status status = GFOLD_OK;
    const size_t known = space->setting_count;
    size_t capacity = known * space->axis_count;
    char *scratch = NULL;
    GFOLD_TRY(GFOLD_RESERVE(space->choices, capacity, (known + more->setting_count) * space->axis_count));
    GFOLD_TRY(GFOLD_NEW(scratch, space->table->struct_size));
    gfold_options_init(space->table, scratch, space->table->struct_size);
    for (size_t setting = 0; setting < more->setting_count; setting++) {
        uint32_t *row = space->choices + space->setting_count * space->axis_count;
        for (size_t axis = 0; axis < space->axis_count; axis++) {
            GFOLD_TRY(add_value(space, &space->axes[axis], scratch,
                                gfold_space_value_of(more, setting, axis)->text, &row[axis]));
        }
        places[setting] = next_is_new(space) ? (uint32_t)space->setting_count++ : GFOLD_KNOWN_SETTING;
    }
done:
    space->setting_count = status == GFOLD_OK ? space->setting_count : known;
    free(scratch);
    return status;
}

void gfold_space_release(gfold_space *space) {
    for (gfold_space_axis *axis = space->axes; axis < space->axes + space->axis_count; axis++) {
        for (size_t index = 0; index < axis->count; index++) {
            free(axis->values[index].text);
        }
        free(axis->values);
    }
    free(space->choices);
}

const gfold_space_value *gfold_space_value_of(const gfold_space *space, size_t setting, size_t axis) {
    return &space->axes[axis].values[space->choices[setting * space->axis_count + axis]];
}

gfold_status gfold_space_apply(const gfold_space *space, size_t setting, void *options) {
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        GFOLD_CHECK(gfold_options_set(space->table, options, space->axes[axis].option->name,
                                      gfold_space_value_of(space, setting, axis)->text));
    }
    return GFOLD_OK;
}
