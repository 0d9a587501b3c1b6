// The manual page, the shell completion and the source of the manual's reference, made from the commands.
#include "cli/cli.h"
#include <jansson.h>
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
                             : *text == '|'  ? "|\\:"
                             : *text == '\n' ? "\n.br\n\\&"
                                             : NULL;
        printf("%.*s", escape != NULL ? (int)strlen(escape) : 1, escape != NULL ? escape : text);
    }
    printf("\n");
}

static void print_manual_section(const gfold_job *job, void *user) {
    (void)user;
    const gfold_job_info *info = gfold_job_get_info(job);
    printf(".SS gridfold %s %s\n", info->command, info->operands);
    print_roff(info->description);
    for (size_t index = 0; gfold_job_get_option(job, index) != NULL; index++) {
        char usage[TEXT_BYTES];
        char explanation[TEXT_BYTES];
        cli_spell_option(gfold_job_get_option(job, index), usage, explanation, TEXT_BYTES);
        printf(".TP\n.B\n");
        print_roff(usage);
        print_roff(explanation);
    }
    printf(".PP\nExample: gridfold\n");
    print_roff(info->example);
}

static void print_completion_case(const gfold_job *job, void *user) {
    (void)user;
    const gfold_option_info *found = NULL;
    printf("    \"%s \"*)\n        options='--help", gfold_job_get_info(job)->command);
    for (size_t index = 0; (found = gfold_job_get_option(job, index)) != NULL; index++) {
        printf(" --%s%s", cli_option_is_negated(found->option) ? "no-" : "", found->option->name);
    }
    printf("'\n        case $3 in\n");
    for (size_t index = 0; (found = gfold_job_get_option(job, index)) != NULL; index++) {
        if (found->option->type == GFOLD_OPTION_CHOICE) {
            printf("        --%s) words='%s' ;;\n", found->option->name, found->option->choices);
        }
    }
    printf("        esac ;;\n");
}

static gfold_status print_manual(void) {
    printf(".\\\" -*- coding: UTF-8 -*-\n.TH GRIDFOLD 1 \"\" \"gridfold %s\"\n.nh\n.ad l\n"
           ".SH NAME\ngridfold \\- cross-validated imaging and species models on any OpenCL device\n"
           ".SH SYNOPSIS\n.B gridfold\n.I COMMAND\n[options]\n.SH COMMANDS\n",
           gfold_version());
    GFOLD_CHECK(cli_for_each_command(print_manual_section, NULL));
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
    for (size_t index = 0; gfold_command_name(index) != NULL; index++) {
        printf(" '%s'", gfold_command_name(index));
    }
    printf(
        "; do\n        [[ $name == \"$typed\"* ]] && name=${name#\"$typed\"} && words+=\" ${name%%%% *}\"\n"
        "    done\n    case $typed in\n");
    GFOLD_CHECK(cli_for_each_command(print_completion_case, NULL));
    printf("    esac\n    [[ $2 == -* ]] && words=$options\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$2\" | uniq)\n}\n"
           "complete -o default -F _gridfold gridfold gridfold-mpi\n");
    return GFOLD_OK;
}

static json_t *describe_option(const gfold_option_info *info) {
    static const char *const TYPES[] = {
        [GFOLD_OPTION_INT] = "integer",   [GFOLD_OPTION_REAL] = "real", [GFOLD_OPTION_FLAG] = "flag",
        [GFOLD_OPTION_CHOICE] = "choice", [GFOLD_OPTION_TEXT] = "text", [GFOLD_OPTION_UINT64] = "integer",
        [GFOLD_OPTION_BYTES] = "bytes"};
    const gfold_option *option = info->option;
    const bool bounded = option->type == GFOLD_OPTION_INT || option->type == GFOLD_OPTION_REAL;
    char usage[TEXT_BYTES];
    char explanation[TEXT_BYTES];
    cli_spell_option(info, usage, explanation, TEXT_BYTES);
    // Jansson has no infinite number, so an open end is null.
    return json_pack("{s:s s:s s:s s:s? s:o? s:o? s:b s:s? s:s s:b s:s s:s}", "name", option->name, "group",
                     info->group, "type", TYPES[option->type], "default", option->initial, "minimum",
                     bounded ? json_real(option->minimum) : NULL, "maximum",
                     bounded ? json_real(option->maximum) : NULL, "allows_auto",
                     (option->traits & GFOLD_OPTION_ALLOWS_AUTO) != 0, "choices", option->choices, "help",
                     option->help, "tunable", info->tunable, "usage", usage, "explanation", explanation);
}

static json_t *describe_input(const gfold_input_info *input) {
    static const char *const KINDS[] = {[GFOLD_INPUT_VISIBILITIES] = "visibilities",
                                        [GFOLD_INPUT_IMAGE] = "image",
                                        [GFOLD_INPUT_TABLE] = "table",
                                        [GFOLD_INPUT_MODEL] = "model",
                                        [GFOLD_INPUT_TREE] = "tree"};
    return json_pack("{s:s s:s s:b s:b}", "name", input->name, "kind", KINDS[input->kind], "operand",
                     input->is_operand, "several", input->several);
}

typedef struct catalogue {
    json_t *commands;
    int failures;
} catalogue;

static void describe_command(const gfold_job *job, void *user) {
    catalogue *all = user;
    const gfold_job_info *info = gfold_job_get_info(job);
    json_t *command = json_pack("{s:s s:s s:s s:s s:s s:[] s:[] s:[]}", "name", info->command, "summary",
                                info->summary, "description", info->description, "operands", info->operands,
                                "example", info->example, "inputs", "results", "options");
    for (size_t index = 0; gfold_job_get_input(job, index) != NULL; index++) {
        all->failures |= json_array_append_new(json_object_get(command, "inputs"),
                                               describe_input(gfold_job_get_input(job, index)));
    }
    for (const char *const *name = info->results; *name != NULL; name++) {
        all->failures |= json_array_append_new(json_object_get(command, "results"), json_string(*name));
    }
    for (size_t index = 0; gfold_job_get_option(job, index) != NULL; index++) {
        all->failures |= json_array_append_new(json_object_get(command, "options"),
                                               describe_option(gfold_job_get_option(job, index)));
    }
    all->failures |= json_array_append_new(all->commands, command);
}

static gfold_status print_json(void) {
    catalogue all = {.commands = json_array()};
    gfold_status status = cli_for_each_command(describe_command, &all);
    if (status == GFOLD_OK && all.failures != 0) {
        status = GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "out of memory; close other programs");
    } else if (status == GFOLD_OK) {
        json_dumpf(all.commands, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
        putchar('\n');
    }
    json_decref(all.commands);
    return status;
}

gfold_status cli_describe(const char *format) {
    if (strcmp(format, "man") == 0) {
        return print_manual();
    }
    if (strcmp(format, "json") == 0) {
        return print_json();
    }
    return strcmp(format, "bash") == 0 ? print_completion()
                                       : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "describe takes man, bash or json");
}
