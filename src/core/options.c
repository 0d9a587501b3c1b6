#include "core/options.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/sized.h"
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

// A value of any type but text, apart from its struct.
typedef union scalar {
    int integer;
    double real;
    unsigned char flag;
    uint64_t wide;
} scalar;

static scalar load(const gfold_option *option, const void *options) {
    scalar value = {.wide = 0};
    memcpy(&value, (const char *)options + option->offset, option->width);
    return value;
}

// The index-th of "a|b|c" and its length; NULL past the last.
static const char *choice_at(const char *choices, int index, size_t *length) {
    for (; index > 0 && choices != NULL; index--) {
        choices = strchr(choices, '|');
        choices = choices != NULL ? choices + 1 : NULL;
    }
    *length = choices != NULL ? strcspn(choices, "|") : 0;
    return index < 0 ? NULL : choices;
}

static int choice_index(const char *choices, const char *text) {
    size_t length = 0;
    const char *choice = NULL;
    for (int index = 0; (choice = choice_at(choices, index, &length)) != NULL; index++) {
        if (strlen(text) == length && strncmp(choice, text, length) == 0) {
            return index;
        }
    }
    return -1;
}

static gfold_status refuse(const gfold_option *option, const char *text) {
    char wanted[256] = "";
    char low[GFOLD_NUMBER_TEXT];
    char high[GFOLD_NUMBER_TEXT];
    switch (option->type) {
    case GFOLD_OPTION_INT:
    case GFOLD_OPTION_REAL:
        snprintf(wanted, sizeof wanted, "a %snumber from %s to %s%s",
                 option->type == GFOLD_OPTION_INT ? "whole " : "", gfold_format_real(option->minimum, low),
                 gfold_format_real(option->maximum, high),
                 option->traits & GFOLD_OPTION_ALLOWS_AUTO ? ", or auto" : "");
        break;
    case GFOLD_OPTION_FLAG:
        snprintf(wanted, sizeof wanted, "yes or no");
        break;
    case GFOLD_OPTION_CHOICE:
        snprintf(wanted, sizeof wanted, "one of %s", option->choices);
        break;
    case GFOLD_OPTION_TEXT:
        snprintf(wanted, sizeof wanted, "shorter than %zu bytes", option->width);
        break;
    case GFOLD_OPTION_UINT64:
        snprintf(wanted, sizeof wanted, "a whole number from 0 to 2^64 - 1");
        break;
    case GFOLD_OPTION_BYTES:
        snprintf(wanted, sizeof wanted, "a size such as 512M or 8G");
        break;
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s must be %s, not '%.80s'", option->name, wanted, text);
}

static bool in_range(const gfold_option *option, double number) {
    return isfinite(number) && number >= option->minimum && number <= option->maximum;
}

static bool parse_number(const gfold_option *option, const char *text, scalar *value) {
    double number = GFOLD_AUTO;
    const bool automatic = option->traits & GFOLD_OPTION_ALLOWS_AUTO && strcmp(text, "auto") == 0;
    if (!automatic && !(gfold_parse_real(text, &number) && in_range(option, number))) {
        return false;
    }
    if (option->type == GFOLD_OPTION_REAL) {
        value->real = number + 0.0; // turns -0 into 0
        return true;
    }
    if (number != floor(number) || fabs(number) > INT_MAX) {
        return false;
    }
    value->integer = (int)number;
    return true;
}

// "1.5G", "512 MiB", "4096". Every prefix is binary, as in Slurm.
static bool parse_bytes(const char *text, uint64_t *bytes) {
    char digits[GFOLD_NUMBER_TEXT];
    const size_t length = strspn(text, "0123456789.");
    snprintf(digits, sizeof digits, "%.*s", (int)GFOLD_MIN(length, sizeof digits), text);
    const char *unit = text + length + (text[length] == ' ');
    static const char PREFIXES[] = "KkMmGgTt";
    const char *prefix = *unit != '\0' ? strchr(PREFIXES, *unit) : NULL;
    double number = 0;
    if (!gfold_parse_real(digits, &number) || choice_index("|B|b|iB|ib", unit + (prefix != NULL)) < 0) {
        return false;
    }
    number = ceil(ldexp(number, prefix != NULL ? 10 * (1 + (int)(prefix - PREFIXES) / 2) : 0));
    *bytes = number < 0x1p63 ? (uint64_t)number : 0;
    return number < 0x1p63;
}

static bool parse_scalar(const gfold_option *option, const char *text, scalar *value) {
    switch (option->type) {
    case GFOLD_OPTION_FLAG: {
        const int index = choice_index("no|yes|false|true|0|1", text);
        value->flag = (unsigned char)(index % 2);
        return index >= 0;
    }
    case GFOLD_OPTION_CHOICE:
        value->integer = choice_index(option->choices, text);
        return value->integer >= 0;
    case GFOLD_OPTION_UINT64:
        errno = 0;
        value->wide = strtoull(text, NULL, 10);
        return errno == 0 && *text != '\0' && text[strspn(text, "0123456789")] == '\0';
    case GFOLD_OPTION_BYTES:
        return parse_bytes(text, &value->wide);
    default:
        return parse_number(option, text, value);
    }
}

static bool store(const gfold_option *option, void *options, const char *text) {
    char *field = (char *)options + option->offset;
    const size_t length = strlen(text);
    scalar value = {.wide = 0};
    if (option->type == GFOLD_OPTION_TEXT && length < option->width) {
        memmove(field, text, length + 1);
        return true;
    }
    if (option->type != GFOLD_OPTION_TEXT && parse_scalar(option, text, &value)) {
        memcpy(field, &value, option->width);
        return true;
    }
    return false;
}

static gfold_status check(const gfold_option *option, const void *options) {
    char text[GFOLD_NUMBER_TEXT];
    if (option->type == GFOLD_OPTION_TEXT) {
        const bool ends = memchr((const char *)options + option->offset, '\0', option->width) != NULL;
        return ends ? GFOLD_OK : refuse(option, "...");
    }
    const scalar value = load(option, options);
    const double number = option->type == GFOLD_OPTION_REAL ? value.real : value.integer;
    size_t length = 0;
    bool valid = true;
    if (option->type == GFOLD_OPTION_CHOICE) {
        valid = choice_at(option->choices, value.integer, &length) != NULL;
    } else if (option->type == GFOLD_OPTION_INT || option->type == GFOLD_OPTION_REAL) {
        valid =
            in_range(option, number) || (option->traits & GFOLD_OPTION_ALLOWS_AUTO && number == GFOLD_AUTO);
    }
    return valid ? GFOLD_OK : refuse(option, gfold_format_real(number, text));
}

// False if the option is later than the release that the struct is from.
static bool holds(const gfold_option *option, const void *options) {
    return option->offset + option->width <= gfold_size_of(options);
}

void gfold_options_init(const gfold_option_table *table, void *options, size_t size) {
    if (table == NULL || options == NULL || size < sizeof size) {
        return;
    }
    memset(options, 0, size);
    memcpy(options, &size, sizeof size);
    for (const gfold_option *option = table->options; option < table->options + table->count; option++) {
        if (option->initial != NULL && holds(option, options)) {
            store(option, options, option->initial);
        }
    }
}

gfold_status gfold_options_adopt(const gfold_option_table *table, const void *given, void *options) {
    GFOLD_REQUIRE(table != NULL && options != NULL && given != options);
    gfold_options_init(table, options, table->struct_size);
    if (given == NULL) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_adopt_struct(table->name, given, sizeof(size_t), options, table->struct_size));
    for (size_t index = 0; index < table->count; index++) {
        GFOLD_CHECK(check(&table->options[index], options));
    }
    return GFOLD_OK;
}

const gfold_option *gfold_option_find(const gfold_option_table *table, const char *name) {
    for (size_t index = 0; table != NULL && name != NULL && index < table->count; index++) {
        if (strcmp(table->options[index].name, name) == 0) {
            return &table->options[index];
        }
    }
    return NULL;
}

gfold_status gfold_options_set(const gfold_option_table *table, void *options, const char *name,
                               const char *text) {
    GFOLD_REQUIRE(table != NULL && options != NULL && name != NULL && text != NULL);
    const gfold_option *option = gfold_option_find(table, name);
    if (option == NULL || !holds(option, options)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this %s has no option '%.80s'", table->name, name);
    }
    return store(option, options, text) ? GFOLD_OK : refuse(option, text);
}

static const char *initial_text(const gfold_option *option) {
    return option->initial != NULL ? option->initial : "";
}

static scalar initial_scalar(const gfold_option *option) {
    scalar initial = {.wide = 0};
    if (option->initial != NULL) {
        parse_scalar(option, option->initial, &initial);
    }
    return initial;
}

const char *gfold_option_text(const gfold_option *option, const void *options,
                              char scratch[GFOLD_NUMBER_TEXT]) {
    if (option == NULL || options == NULL || scratch == NULL) {
        return NULL;
    }
    if (option->type == GFOLD_OPTION_TEXT) {
        return holds(option, options) ? (const char *)options + option->offset : initial_text(option);
    }
    const scalar value = holds(option, options) ? load(option, options) : initial_scalar(option);
    if (option->type == GFOLD_OPTION_FLAG) {
        return value.flag ? "yes" : "no";
    }
    if (option->type == GFOLD_OPTION_CHOICE) {
        size_t length = 0;
        const char *choice = choice_at(option->choices, value.integer, &length);
        snprintf(scratch, GFOLD_NUMBER_TEXT, "%.*s", (int)length, choice != NULL ? choice : "");
        return scratch;
    }
    if (option->type == GFOLD_OPTION_UINT64 || option->type == GFOLD_OPTION_BYTES) {
        snprintf(scratch, GFOLD_NUMBER_TEXT, "%llu", (unsigned long long)value.wide);
        return scratch;
    }
    const double number = option->type == GFOLD_OPTION_REAL ? value.real : value.integer;
    const bool automatic = option->traits & GFOLD_OPTION_ALLOWS_AUTO && number == GFOLD_AUTO;
    return automatic ? "auto" : gfold_format_real(number, scratch);
}

static bool is_default(const gfold_option *option, const void *options) {
    if (option->type == GFOLD_OPTION_TEXT) {
        return strcmp((const char *)options + option->offset, initial_text(option)) == 0;
    }
    const scalar initial = initial_scalar(option);
    return memcmp(&initial, (const char *)options + option->offset, option->width) == 0;
}

uint64_t gfold_options_hash(uint64_t hash, const gfold_option_table *table, const void *options) {
    uint64_t sum = 0; // so that the order of a table's rows does not matter
    for (const gfold_option *option = table->options; option < table->options + table->count; option++) {
        char scratch[GFOLD_NUMBER_TEXT];
        if (!(option->traits & GFOLD_OPTION_NEUTRAL) && !is_default(option, options)) {
            sum += gfold_hash_text(gfold_hash_text(0, option->name),
                                   gfold_option_text(option, options, scratch));
        }
    }
    return gfold_hash_word(hash, sum);
}
