#include "workflow/job/commands.h"
#include <stdio.h>
#include <string.h>

enum {
    LINE_WIDTH = 100,
    HELP_COLUMN = 30,
    TEXT_BYTES = 1024
};

// Continues a line that has reached `column`; further lines start at `indent`.
static void print_wrapped(const char *text, int column, int indent) {
    for (bool first = true; *text != '\0'; first = false) {
        const int length = (int)strcspn(text, " \n");
        if (!first && (text[-1] == '\n' || column + 1 + length > LINE_WIDTH)) {
            column = printf("\n%*s", indent, "") - 1;
        } else if (!first) {
            column += printf(" ");
        }
        column += printf("%.*s", length, text);
        text += length + (text[length] != '\0');
    }
    printf("\n");
}

static const char *value_name(const gfold_option *option) {
    static const char *const BY_TYPE[] = {
        [GFOLD_OPTION_INT] = "N",     [GFOLD_OPTION_REAL] = "X",    [GFOLD_OPTION_FLAG] = "",
        [GFOLD_OPTION_CHOICE] = "",   [GFOLD_OPTION_TEXT] = "TEXT", [GFOLD_OPTION_UINT64] = "N",
        [GFOLD_OPTION_BYTES] = "SIZE"};
    return option->choices != NULL ? option->choices : BY_TYPE[option->type];
}

void cli_spell_option(const gfold_job_arguments *arguments, const gfold_option *option, char *usage,
                      char *explanation, size_t size) {
    const bool flag = option->type == GFOLD_OPTION_FLAG;
    const bool has_default = !flag && option->initial != NULL && option->initial[0] != '\0';
    const bool tunable = arguments->traits & JOB_TUNES && option->traits & GFOLD_OPTION_TUNABLE;
    snprintf(usage, size, "--%s%s%s%s%s", cli_option_is_negated(option) ? "no-" : "", option->name,
             flag ? "" : " ", value_name(option), option->traits & GFOLD_OPTION_ALLOWS_AUTO ? "|auto" : "");
    snprintf(explanation, size, "%s%s%s%s%s%s", cli_option_is_negated(option) ? "do not " : "", option->help,
             has_default ? " (default " : "", has_default ? option->initial : "", has_default ? ")" : "",
             tunable ? " [tunable]" : "");
}

static void print_option(const gfold_job_arguments *arguments, const gfold_option *option) {
    char usage[TEXT_BYTES];
    char explanation[TEXT_BYTES];
    cli_spell_option(arguments, option, usage, explanation, TEXT_BYTES);
    const bool fits = strlen(usage) + 4 <= HELP_COLUMN;
    printf("  %s%s%*s", usage, fits ? "" : "\n", fits ? HELP_COLUMN - 2 - (int)strlen(usage) : HELP_COLUMN,
           "");
    print_wrapped(explanation, HELP_COLUMN, HELP_COLUMN);
}

// Groups with one title print as one.
static void print_options(const gfold_job_arguments *arguments) {
    const gfold_job_entry *end = arguments->entries + arguments->entry_count;
    for (const gfold_job_entry *leader = arguments->entries; leader < end; leader++) {
        const gfold_job_entry *first = arguments->entries;
        while (strcmp(first->title, leader->title) != 0) {
            first++;
        }
        if (first != leader) {
            continue;
        }
        printf("\n%s:\n", leader->title);
        for (const gfold_job_entry *entry = leader; entry < end; entry++) {
            if (strcmp(entry->title, leader->title) == 0) {
                print_option(arguments, entry->option);
            }
        }
    }
}

void cli_print_help(const gfold_job_arguments *arguments) {
    const gfold_command *command = arguments->command;
    printf("usage: gridfold %s%s%s [options]\n\n", command->name, command->operands != NULL ? " " : "",
           command->operands != NULL ? command->operands : "");
    print_wrapped(command->description != NULL ? command->description : command->summary, 0, 0);
    if (arguments->traits & JOB_TUNES) {
        printf("\nA [tunable] option takes a list (0,1e-4,1e-3) or a logarithmic range with a count "
               "(1e-5:1e-2:6).\n"
               "After an interruption, the same command continues where it stopped.\n");
    }
    print_options(arguments);
    printf("\nExample:\n  gridfold %s\n", command->example);
}

void cli_print_overview(const char *prefix) {
    printf("gridfold trains and cross-validates radio images and species models on any OpenCL device.\n\n"
           "usage: gridfold COMMAND [options]\n\nCommands:\n");
    const char *example = NULL;
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
        if (strncmp((*command)->name, prefix, strlen(prefix)) == 0) {
            printf("  %-16s %s\n", (*command)->name, (*command)->summary);
            example = example == NULL || (*command)->traits & JOB_TUNES ? (*command)->example : example;
        }
    }
    printf(
        "\n`gridfold COMMAND --help` gives a command's options and defaults; --version gives the version.\n"
        "\nExample:\n  gridfold %s\n",
        example != NULL ? example : "");
}
