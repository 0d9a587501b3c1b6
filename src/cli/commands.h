// Every command, and the text that describes them.
#ifndef GFOLD_CLI_COMMANDS_H
#define GFOLD_CLI_COMMANDS_H

#include "cli/arguments.h"

// Ends with NULL.
extern const cli_command *const cli_commands[];

extern const cli_command cli_sdm_simulate_command;
extern const cli_command cli_sdm_fit_command;
extern const cli_command cli_sdm_cv_command;
extern const cli_command cli_sdm_predict_command;
extern const cli_command cli_sdm_explain_command;
extern const cli_command cli_devices_command;
extern const cli_command cli_image_simulate_command, cli_image_info_command, cli_image_dirty_command;
extern const cli_command cli_image_fit_command, cli_image_cv_command, cli_image_predict_command;
// Only its help is its own: given a job, it takes that command's options and runs cli_advise.
extern const cli_command cli_advise_command;
gfold_status cli_advise(cli_run *run);

// Lists the commands whose names start with `prefix`.
void cli_print_overview(const char *prefix);
void cli_print_help(const cli_arguments *arguments);

// "--npix N" and its explanation with the default, for help and for the manual page.
void cli_spell_option(const cli_arguments *arguments, const gfold_option *option, char *usage,
                      char *explanation, size_t size);

// Prints the manual page ("man") or the shell completion ("bash").
gfold_status cli_describe(const char *format);

#endif
