// --help.
#include "cli/cli.h"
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

void cli_spell_option(const gfold_option_info *info, char *usage, char *explanation, size_t size) {
    const gfold_option *option = info->option;
    const bool flag = option->type == GFOLD_OPTION_FLAG;
    const bool has_default = !flag && option->initial != NULL && option->initial[0] != '\0';
    snprintf(usage, size, "--%s%s%s%s%s", cli_option_is_negated(option) ? "no-" : "", option->name,
             flag ? "" : " ", value_name(option), option->traits & GFOLD_OPTION_ALLOWS_AUTO ? "|auto" : "");
    snprintf(explanation, size, "%s%s%s%s%s%s", cli_option_is_negated(option) ? "do not " : "", option->help,
             has_default ? " (default " : "", has_default ? option->initial : "", has_default ? ")" : "",
             info->tunable ? " [tunable]" : "");
}

static void print_option(const gfold_option_info *info) {
    char usage[TEXT_BYTES];
    char explanation[TEXT_BYTES];
    cli_spell_option(info, usage, explanation, TEXT_BYTES);
    const bool fits = strlen(usage) + 4 <= HELP_COLUMN;
    printf("  %s%s%*s", usage, fits ? "" : "\n", fits ? HELP_COLUMN - 2 - (int)strlen(usage) : HELP_COLUMN,
           "");
    print_wrapped(explanation, HELP_COLUMN, HELP_COLUMN);
}

// Groups with one title print as one.
static void print_options(const gfold_job *job) {
    const gfold_option_info *leader = NULL, *member = NULL;
    for (size_t index = 0; (leader = gfold_job_get_option(job, index)) != NULL; index++) {
        size_t first = 0;
        while (strcmp(gfold_job_get_option(job, first)->group, leader->group) != 0) {
            first++;
        }
        if (first != index) {
            continue;
        }
        printf("\n%s:\n", leader->group);
        for (size_t later = index; (member = gfold_job_get_option(job, later)) != NULL; later++) {
            if (strcmp(member->group, leader->group) == 0) {
                print_option(member);
            }
        }
    }
}

void cli_print_help(const gfold_job *job) {
    const gfold_job_info *info = gfold_job_get_info(job);
    printf("usage: gridfold %s%s%s [options]\n\n", info->command, info->operands[0] != '\0' ? " " : "",
           info->operands);
    print_wrapped(info->description, 0, 0);
    if (info->searches) {
        printf("\nA [tunable] option takes a list (0,1e-4,1e-3) or a logarithmic range with a count "
               "(1e-5:1e-2:6).\n"
               "After an interruption, the same command continues where it stopped.\n");
    }
    print_options(job);
    printf("\nExample:\n  gridfold %s\n", info->example);
}

gfold_status cli_for_each_command(void (*visit)(const gfold_job *job, void *user), void *user) {
    for (size_t index = 0; gfold_command_name(index) != NULL; index++) {
        gfold_job *job = NULL;
        GFOLD_CHECK(gfold_job_create(gfold_command_name(index), &job));
        visit(job, user);
        gfold_job_destroy(job);
    }
    return GFOLD_OK;
}

typedef struct overview {
    const char *prefix;
    char example[TEXT_BYTES];
} overview;

static void print_summary(const gfold_job *job, void *user) {
    overview *listed = user;
    const gfold_job_info *info = gfold_job_get_info(job);
    if (strncmp(info->command, listed->prefix, strlen(listed->prefix)) == 0) {
        printf("  %-16s %s\n", info->command, info->summary);
        if (listed->example[0] == '\0' || info->searches) {
            snprintf(listed->example, sizeof listed->example, "%s", info->example);
        }
    }
}

gfold_status cli_print_overview(const char *prefix) {
    printf("gridfold trains and cross-validates radio images and species models on any OpenCL device.\n\n"
           "usage: gridfold COMMAND [options]\n\nCommands:\n");
    overview listed = {.prefix = prefix};
    GFOLD_CHECK(cli_for_each_command(print_summary, &listed));
    printf(
        "\n`gridfold COMMAND --help` gives a command's options and defaults; --version gives the version.\n"
        "\nExample:\n  gridfold %s\n",
        listed.example);
    return GFOLD_OK;
}
