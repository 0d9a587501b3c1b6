// The state of one run, for the files that carry commands out. Commands use command.h instead.
#ifndef GFOLD_CLI_RUN_H
#define GFOLD_CLI_RUN_H

#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/workload.h"
#include <sys/types.h>

#define CLI_MAX_DEVICES 64
// Room for --out and a name or two below it.
#define CLI_LONG_PATH (CLI_PATH + 1024)

typedef struct cli_console {
    gfold_observer observer;
    bool quiet, terminal, bar_shown;
    bool mute; // no warnings either, while another rank gives the same
    json_t *warnings, *warning_codes;
    // The stretch of work that the bar shows.
    const char *unit;
    int64_t first_done, last_done;
    double began, drawn_at;
} cli_console;

typedef struct cli_input {
    char *path;
    bool pipe; // or anything else that is not a plain file
    dev_t volume;
    ino_t inode;
} cli_input;

typedef struct cli_folder {
    size_t input_count;
    cli_input *inputs;
    bool hashed, reserved, claimed;
    int descriptor;      // of --out, while it is reserved
    uint64_t input_hash; // with the command's name
    bool has_typed_hash;
    uint64_t typed_hash, command_hash;        // of the options, before the command changed any
    char identity[GFOLD_NUMBER_TEXT];         // of this run
    char first_identity[GFOLD_NUMBER_TEXT];   // of the same command under the first release's defaults
    char command_identity[GFOLD_NUMBER_TEXT]; // of the command as typed, whatever it goes on to choose
    char staging[CLI_LONG_PATH];              // empty until it is made
    json_t *staged;                           // each result's name, and its path in `staging`
} cli_folder;

struct cli_run {
    cli_arguments arguments;
    const cli_cluster *cluster;
    cli_console console;
    cli_folder folder;
    bool resumes_first_release;          // its journal does not say what it chose
    bool partial;                        // a shard: it adds to the journal and has no results of its own
    size_t context_count, working_count; // the devices that have failed come last
    gfold_context *contexts[CLI_MAX_DEVICES];
    json_t *summary, *recorded_options;
    cli_phase phase;
    double started, phase_began, compiled_before_phase;
    double phase_seconds[CLI_PHASE_TRAIN + 1];
};

double cli_seconds(void);
// False on every MPI rank but the first, which alone reports and writes results.
bool cli_leads(const cli_run *run);

// console.c
gfold_status cli_console_open(cli_console *console, bool quiet);
void cli_clear_bar(cli_console *console);
// "3 min 20 s" and the like. Returns `text`.
const char *cli_format_duration(double seconds, char text[GFOLD_NUMBER_TEXT]);

// contexts.c
// Devices compile at the same time, so this is the longest of theirs.
double cli_compile_seconds(const cli_run *run);
void cli_show_device_notes(cli_run *run);
// Takes a device out of those that cli_contexts gives; the later ones move up.
void cli_retire_context(cli_run *run, size_t index);
// Turns a device's failure into a warning, in a search that has `others` to take over.
gfold_status cli_forgive_device(cli_run *run, gfold_status status, bool others);

// startup.c
void cli_note_lowered_threads(cli_run *run);

// last_words.c
// In between, a call of exit is taken for a driver's.
void cli_prepare_last_words(void);
void cli_withdraw_last_words(void);

// choices.c
const char *cli_journal_folder(const cli_run *run, int round, char path[CLI_LONG_PATH]);
gfold_status cli_remember_choices(const cli_run *run, gfold_journal *journal);
// Undoes cli_recall_choices and all that followed from it.
gfold_status cli_forget_choices(cli_run *run);

// inputs.c
// Notes the options as the user gave them; cli_identify does so if it has not been done.
void cli_hash_typed_options(cli_run *run);
gfold_status cli_identify(cli_run *run);
bool cli_is_input(const cli_run *run, const char *path);

// folder_lock.c
// False if a process with another identity holds the folder. The lock lasts until the descriptor is closed.
bool cli_lock_folder(int folder, uint64_t identity);

// output.c
// Moves the results and `summary`, to which it adds their names, into --out.
gfold_status cli_publish(cli_run *run, json_t *summary);
void cli_folder_release(cli_folder *folder);

// summary.c
gfold_status cli_write_summary(cli_run *run);
// A value as gfold_option_text spells it, as the JSON type that fits the option.
json_t *cli_json_option(const gfold_option *option, const char *text);

// profile.c
gfold_status cli_report_profile(cli_run *run);

#endif
