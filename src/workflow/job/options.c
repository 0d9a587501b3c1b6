#include "workflow/job/options.h"
#include "workflow/job/commands.h"
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    HINT_BYTES = 256 // room for the names of all the commands
};

bool cli_option_is_negated(const gfold_option *option) {
    return option->type == GFOLD_OPTION_FLAG && option->initial != NULL &&
           strcmp(option->initial, "yes") == 0;
}

// Levenshtein's distance, a row at a time.
static size_t count_edits(const char *word, const char *candidate) {
    size_t row[LONGEST_NAME + 1];
    const size_t length = strnlen(word, LONGEST_NAME);
    for (size_t column = 0; column <= length; column++) {
        row[column] = column;
    }
    for (const char *letter = candidate; *letter != '\0'; letter++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= length; column++) {
            const size_t replaced = diagonal + (word[column - 1] != *letter);
            const size_t shifted = (row[column] < row[column - 1] ? row[column] : row[column - 1]) + 1;
            diagonal = row[column];
            row[column] = replaced < shifted ? replaced : shifted;
        }
    }
    return row[length];
}

void gfold_consider_spelling(const char *word, const char *candidate, const char **nearest,
                             size_t *distance) {
    // An abbreviation is as near as one slip of the finger, and a name with more to it, as in cell_size, as
    // two.
    const bool abbreviates = strlen(word) >= 2 && strncmp(word, candidate, strlen(word)) == 0;
    const bool extends = strlen(candidate) >= 3 && strstr(word, candidate) != NULL;
    size_t edits = abbreviates ? 1 : count_edits(word, candidate);
    edits = extends && edits > 2 ? 2 : edits;
    if (edits < *distance && edits <= 1 + strlen(word) / 4) {
        *distance = edits;
        *nearest = candidate;
    }
}

static bool has_option(const gfold_command *command, const char *name) {
    gfold_job_arguments arguments = {0};
    const bool has = gfold_job_arguments_prepare(&arguments, command, command->traits) == GFOLD_OK &&
                     gfold_job_arguments_find(&arguments, name) != NULL;
    gfold_job_arguments_release(&arguments);
    return has;
}

// Names the same model's commands that have the option, as `image cv` has --folds. False if there are none.
static bool hint_at_commands(const gfold_command *typed, const char *name, char hint[HINT_BYTES]) {
    const size_t family = strcspn(typed->name, " ") + 1;
    size_t used = 0;
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
        if (strncmp((*command)->name, typed->name, family) == 0 && has_option(*command, name)) {
            used += (size_t)snprintf(hint + used, HINT_BYTES - used, "%s %s", used == 0 ? "it is for" : ",",
                                     (*command)->name);
        }
    }
    snprintf(hint + used, HINT_BYTES - used, "%s", used > 0 ? ". " : "");
    return used > 0;
}

static void hint_at_spelling(const gfold_job_arguments *arguments, const char *name, const char *positive,
                             char hint[HINT_BYTES]) {
    const char *nearest = NULL;
    size_t distance = SIZE_MAX;
    gfold_consider_spelling(name, "help", &nearest, &distance);
    for (size_t index = 0; index < arguments->entry_count; index++) {
        const gfold_option *option = arguments->entries[index].option;
        gfold_consider_spelling(cli_option_is_negated(option) ? positive : name, option->name, &nearest,
                                &distance);
    }
    if (nearest != NULL) {
        const gfold_job_entry *entry = gfold_job_arguments_find(arguments, nearest);
        snprintf(hint, HINT_BYTES, "did you mean --%s%s? ",
                 entry != NULL && cli_option_is_negated(entry->option) ? "no-" : "", nearest);
    }
}

static gfold_status refuse_name(const gfold_job_arguments *arguments, const char *word, const char *name) {
    const char *positive = strncmp(name, "no-", 3) == 0 ? name + 3 : name;
    char hint[HINT_BYTES] = "";
    if (gfold_job_arguments_find(arguments, positive) != NULL ||
        !hint_at_commands(arguments->command, positive, hint)) {
        hint_at_spelling(arguments, name, positive, hint);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has no option %.*s; %s`gridfold %s --help` lists its options",
                      arguments->command->name, (int)strcspn(word, "="), word, hint,
                      arguments->command->name);
}

static gfold_status set_axis(gfold_job_entry *entry, const char *values) {
    free(entry->axis);
    entry->axis = values != NULL ? strdup(values) : NULL;
    return values == NULL || entry->axis != NULL ? GFOLD_OK : JOB_NO_MEMORY;
}

// Every table that has the name gets the value, so that one --seed reaches the folds and the model alike.
gfold_status gfold_job_entry_set(gfold_job_arguments *arguments, gfold_job_entry *entry, const char *text) {
    const gfold_option *option = entry->option;
    const bool several = option->traits & GFOLD_OPTION_TUNABLE && strpbrk(text, ",:") != NULL;
    if (several && !(arguments->traits & JOB_TUNES)) {
        // The only texts that are tuned are a network's widths.
        const char *form = option->type == GFOLD_OPTION_REAL   ? ", with a decimal point"
                           : option->type == GFOLD_OPTION_TEXT ? ", with layers joined as in 10-10"
                                                               : "";
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--%s takes one value here%s, not '%.80s'; lists and ranges are for cv",
                          option->name, form, text);
    }
    GFOLD_CHECK(set_axis(entry, several ? text : NULL));
    for (size_t index = 0; !several && index < arguments->table_count; index++) {
        const gfold_option *namesake = gfold_option_find(arguments->tables[index], option->name);
        if (namesake != NULL && namesake->type == option->type &&
            gfold_options_set(arguments->tables[index], arguments->values[index], option->name, text) !=
                GFOLD_OK) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--%s", gfold_last_error());
        }
    }
    return GFOLD_OK;
}

static gfold_status set_value(gfold_job_arguments *arguments, gfold_job_entry *entry, const char *text) {
    entry->given = true;
    return gfold_job_entry_set(arguments, entry, text);
}

const char *gfold_job_entry_text(const gfold_job_entry *entry, char scratch[GFOLD_NUMBER_TEXT]) {
    return entry->axis != NULL ? entry->axis : gfold_option_text(entry->option, entry->values, scratch);
}

const char *gfold_job_option_initial(const gfold_option *option) {
    const char *zero = option->type == GFOLD_OPTION_FLAG   ? "no"
                       : option->type == GFOLD_OPTION_TEXT ? ""
                                                           : "0";
    return option->initial != NULL ? option->initial : zero;
}

// `next` is the word after this one, or NULL; `*took_next` says whether it was the value.
static gfold_status parse_option(gfold_job_arguments *arguments, const char *word, const char *next,
                                 bool *took_next) {
    const char *start = word + strspn(word, "-");
    const char *equals = strchr(start, '=');
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    gfold_job_entry *entry = gfold_job_arguments_find(arguments, name);
    gfold_job_entry *opposite =
        strncmp(name, "no-", 3) == 0 ? gfold_job_arguments_find(arguments, name + 3) : NULL;
    if (start - word == 2 && !entry && opposite && opposite->option->type == GFOLD_OPTION_FLAG && !equals) {
        return set_value(arguments, opposite, "no");
    }
    if (start - word != 2 || entry == NULL) {
        return refuse_name(arguments, word, name);
    }
    if (equals != NULL || entry->option->type == GFOLD_OPTION_FLAG) {
        return set_value(arguments, entry, equals != NULL ? equals + 1 : "yes");
    }
    if (next == NULL || strncmp(next, "--", 2) == 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--%s needs a value: %s", name, entry->option->help);
    }
    *took_next = true;
    return set_value(arguments, entry, next);
}

static gfold_status apply_environment(gfold_job_arguments *arguments, const char *name,
                                      const char *variable) {
    gfold_job_entry *entry = gfold_job_arguments_find(arguments, name);
    const char *value = getenv(variable);
    if (entry == NULL || entry->given || value == NULL || *value == '\0' ||
        set_value(arguments, entry, value) == GFOLD_OK) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s stands for %s", variable, gfold_last_error());
}

static gfold_status check_complete(const gfold_job_arguments *arguments) {
    const gfold_command *command = arguments->command;
    const size_t most = command->operands == NULL                  ? 0
                        : strstr(command->operands, "...") != NULL ? SIZE_MAX
                                                                   : 1;
    if (arguments->operand_count > most) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s did not expect '%.200s'. For example:\n  gridfold %s",
                          command->name, arguments->operands[most], command->example);
    }
    const bool lacks_operand = arguments->operand_count == 0 && most > 0;
    const bool lacks_out =
        (arguments->traits & (JOB_WRITES | JOB_ADVISED)) == JOB_WRITES && arguments->common->out[0] == '\0';
    if (lacks_operand || lacks_out) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s needs %s. For example:\n  gridfold %s", command->name,
                          lacks_operand ? command->operands : "--out DIR", command->example);
    }
    return GFOLD_OK;
}

gfold_status cli_arguments_parse(gfold_job_arguments *arguments, int count, char *const *words) {
    for (int index = 0; index < count && strcmp(words[index], "--") != 0; index++) {
        arguments->wants_help |= strcmp(words[index], "--help") == 0 || strcmp(words[index], "-h") == 0;
    }
    if (arguments->wants_help) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(JOB_NEW(arguments->operands, count));
    bool only_operands = false;
    for (int index = 0; index < count; index++) {
        const char *word = words[index];
        bool took_next = false;
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            arguments->operands[arguments->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else {
            GFOLD_CHECK(
                parse_option(arguments, word, index + 1 < count ? words[index + 1] : NULL, &took_next));
            index += took_next;
        }
    }
    // Advice is about every device, whichever one is the habit.
    GFOLD_CHECK(arguments->traits & JOB_ADVISED ? GFOLD_OK
                                                : apply_environment(arguments, "device", "GRIDFOLD_DEVICE"));
    GFOLD_CHECK(apply_environment(arguments, "kernels", "GRIDFOLD_KERNELS"));
    return check_complete(arguments);
}
