// The command line: parsing, printing and signals round gridfold_workflow.
#ifndef GFOLD_CLI_CLI_H
#define GFOLD_CLI_CLI_H

#include <gridfold/gridfold.h>
#include <gridfold/workflow.h>

// command_line.c: runs one and returns its exit status. `cluster` is NULL outside MPI.
int cli_main(int count, char **words, const gfold_cluster *cluster);

// arguments.c

typedef struct cli_request {
    gfold_job *job; // NULL if the words name no command
    bool wants_help, quiet, has_out;
} cli_request;

// Sets a job up from the words after the program's name. Destroy the job even after a failure.
gfold_status cli_parse(int count, char *const *words, cli_request *request);
bool cli_asks_for_help(const char *word);
// A flag that is on unless it is given as --no-NAME.
bool cli_option_is_negated(const gfold_option *option);
// Puts where to find help after the library's latest error.
gfold_status cli_refer_to_help(const char *command, const char *what);

// console.c: shows a running job's events until it ends, and cancels it on a signal.
void cli_follow(gfold_job *job);

// help.c

// Lists the commands whose names start with `prefix`.
gfold_status cli_print_overview(const char *prefix);
void cli_print_help(const gfold_job *job);
// "--npix N" and its explanation with the default.
void cli_spell_option(const gfold_option_info *info, char *usage, char *explanation, size_t size);
// Calls `visit` with a new job of each command.
gfold_status cli_for_each_command(void (*visit)(const gfold_job *job, void *user), void *user);

// describe.c: prints the manual page ("man"), the shell completion ("bash") or all that the jobs say of
// themselves ("json").
gfold_status cli_describe(const char *format);

// streams.c: call it before any file is opened.
void cli_fill_closed_streams(void);

// startup.c and signals.c: call the first two before any thread starts.
void cli_fit_limits(void);
void cli_catch_signals(void);
void cli_note_lowered_threads(void);
// The signal that asked the run to stop, or 0.
int cli_signal(void);

// crash_report.c: between the first two, a call of exit is taken for a driver's.
void cli_prepare_crash_report(void);
void cli_withdraw_crash_report(void);
// From now on, a crash in their drivers is explained.
void cli_watch_devices(const gfold_devices *devices);

#endif
