// What may have been meant by a name that is no command or option.
#include "workflow/job/commands.h"
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 64,
    HINT_BYTES = 256 // room for the names of all the commands
};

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

// Keeps in `*nearest` the candidate that is the fewest edits from `word`, if they are few enough for a slip.
// Start `*distance` at SIZE_MAX.
static void consider_spelling(const char *word, const char *candidate, const char **nearest,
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
            used += (size_t)snprintf(hint + used, HINT_BYTES - used, "%s %s", used == 0 ? "; it is for" : ",",
                                     (*command)->name);
        }
    }
    snprintf(hint + used, HINT_BYTES - used, "%s", used > 0 ? "." : "");
    return used > 0;
}

static bool is_on_by_default(const gfold_option *option) {
    return option->type == GFOLD_OPTION_FLAG && strcmp(gfold_job_option_initial(option), "yes") == 0;
}

static void hint_at_spelling(const gfold_job_arguments *arguments, const char *name, const char *positive,
                             char hint[HINT_BYTES]) {
    const char *nearest = NULL;
    size_t distance = SIZE_MAX;
    for (size_t index = 0; index < arguments->entry_count; index++) {
        const gfold_option *option = arguments->entries[index].option;
        consider_spelling(is_on_by_default(option) ? positive : name, option->name, &nearest, &distance);
    }
    if (nearest != NULL) {
        snprintf(hint, HINT_BYTES, "; did you mean --%s%s?",
                 is_on_by_default(gfold_job_arguments_find(arguments, nearest)->option) ? "no-" : "",
                 nearest);
    }
}

gfold_status gfold_job_refuse_option(const gfold_job_arguments *arguments, const char *name) {
    const char *positive = strncmp(name, "no-", 3) == 0 ? name + 3 : name;
    const gfold_job_entry *meant = gfold_job_arguments_find(arguments, positive);
    char hint[HINT_BYTES] = "";
    if (name[0] == '-') {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "give the option '%.200s' without its dashes", name);
    }
    if (meant != NULL && meant->option->type == GFOLD_OPTION_FLAG) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "'%s' takes no value; to switch '%s' off, give it the value no", name, positive);
    }
    if (meant != NULL || !hint_at_commands(arguments->command, positive, hint)) {
        hint_at_spelling(arguments, name, positive, hint);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has no option --%.200s%s", arguments->command->name, name,
                      hint);
}

gfold_status gfold_job_refuse_command(const char *name) {
    const int first_word = (int)strcspn(name, " ");
    char hint[HINT_BYTES] = "";
    size_t used = 0;
    const char *nearest = NULL;
    size_t distance = SIZE_MAX;
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
        // `fit` alone may be either model's.
        const char *verb = strchr((*command)->name, ' ');
        if (verb != NULL && (int)strlen(verb + 1) == first_word &&
            strncmp(verb + 1, name, (size_t)first_word) == 0) {
            used += (size_t)snprintf(hint + used, sizeof hint - used, "%s'%s'", used > 0 ? " or " : "",
                                     (*command)->name);
        }
        consider_spelling(name, (*command)->name, &nearest, &distance);
    }
    if (used > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no command '%.*s'; did you mean %s?", first_word,
                          name, hint);
    }
    return nearest != NULL ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                        "there is no command '%.200s'; did you mean '%s'?", name, nearest)
                           : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "there is no command '%.200s'", name);
}
