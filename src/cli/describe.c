// The manual page and the shell completion, generated from the commands at build time.
#include "workflow/job/commands.h"
#include <stdio.h>
#include <string.h>

enum {
    TEXT_BYTES = 1024
};

static void print_roff(const char *text) {
    printf("\\&");
    for (; *text != '\0'; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\n' ? "\n.br\n\\&"
                                             : NULL;
        printf("%.*s", escape != NULL ? (int)strlen(escape) : 1, escape != NULL ? escape : text);
    }
    printf("\n");
}

static void print_manual_section(const gfold_job_arguments *arguments) {
    const gfold_command *command = arguments->command;
    printf(".SS gridfold %s %s\n", command->name, command->operands != NULL ? command->operands : "");
    print_roff(command->description != NULL ? command->description : command->summary);
    for (size_t index = 0; index < arguments->entry_count; index++) {
        char usage[TEXT_BYTES];
        char explanation[TEXT_BYTES];
        cli_spell_option(arguments, arguments->entries[index].option, usage, explanation, TEXT_BYTES);
        printf(".TP\n.B\n");
        print_roff(usage);
        print_roff(explanation);
    }
    printf(".PP\nExample: gridfold\n");
    print_roff(command->example);
}

static void print_completion_case(const gfold_job_arguments *arguments) {
    printf("    \"%s \"*)\n        options='--help", arguments->command->name);
    for (size_t index = 0; index < arguments->entry_count; index++) {
        const gfold_option *option = arguments->entries[index].option;
        printf(" --%s%s", cli_option_is_negated(option) ? "no-" : "", option->name);
    }
    printf("'\n        case $3 in\n");
    for (size_t index = 0; index < arguments->entry_count; index++) {
        const gfold_option *option = arguments->entries[index].option;
        if (option->type == GFOLD_OPTION_CHOICE) {
            printf("        --%s) words='%s' ;;\n", option->name, option->choices);
        }
    }
    printf("        esac ;;\n");
}

static gfold_status for_each_command(void (*print)(const gfold_job_arguments *arguments)) {
    gfold_status status = GFOLD_OK;
    for (const gfold_command *const *command = gfold_commands; *command != NULL && status == GFOLD_OK;
         command++) {
        gfold_job_arguments arguments = {0};
        status = gfold_job_arguments_prepare(&arguments, *command, (*command)->traits);
        if (status == GFOLD_OK) {
            print(&arguments);
        }
        gfold_job_arguments_release(&arguments);
    }
    return status;
}

static gfold_status print_manual(void) {
    printf(".\\\" -*- coding: UTF-8 -*-\n.TH GRIDFOLD 1 \"\" \"gridfold %s\"\n.nh\n.ad l\n"
           ".SH NAME\ngridfold \\- cross-validated imaging and species models on any OpenCL device\n"
           ".SH SYNOPSIS\n.B gridfold\n.I COMMAND\n[options]\n.SH COMMANDS\n",
           gfold_version());
    GFOLD_CHECK(for_each_command(print_manual_section));
    printf(".SH ENVIRONMENT\n.TP\n.BR GRIDFOLD_DEVICE \", \" GRIDFOLD_KERNELS\n"
           "Stand for \\-\\-device and \\-\\-kernels where those are absent.\n"
           ".SH EXIT STATUS\n0 when done, 1 after a failure while running, 2 for bad usage or input, and 128 "
           "plus the\n"
           "signal's number when interrupted.\n");
    return GFOLD_OK;
}

static gfold_status print_completion(void) {
    printf("_gridfold() {\n    local typed=\"${COMP_WORDS[*]:1:COMP_CWORD-1} \" options='--help --version' "
           "words= name\n"
           "    typed=${typed# }\n    typed=${typed#advise }\n    for name in");
    for (const gfold_command *const *command = gfold_commands; *command != NULL; command++) {
        printf(" '%s'", (*command)->name);
    }
    printf(
        "; do\n        [[ $name == \"$typed\"* ]] && name=${name#\"$typed\"} && words+=\" ${name%%%% *}\"\n"
        "    done\n    case $typed in\n");
    GFOLD_CHECK(for_each_command(print_completion_case));
    printf("    esac\n    [[ $2 == -* ]] && words=$options\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$2\" | uniq)\n}\n"
           "complete -o default -F _gridfold gridfold gridfold-mpi\n");
    return GFOLD_OK;
}

gfold_status cli_describe(const char *format) {
    if (strcmp(format, "man") == 0) {
        return print_manual();
    }
    return strcmp(format, "bash") == 0 ? print_completion()
                                       : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "describe takes man or bash");
}
