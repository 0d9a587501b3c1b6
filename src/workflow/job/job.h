// The state of one run, for the files that carry commands out. Commands use command.h instead.
#ifndef GFOLD_WORKFLOW_JOB_JOB_H
#define GFOLD_WORKFLOW_JOB_JOB_H

#include "workflow/job/cluster.h"
#include "workflow/job/options.h"
#include "workflow/search/workload.h"
#include <sys/types.h>

#define JOB_MAX_DEVICES 64
// Room for --out and a name or two below it.
#define JOB_LONG_PATH (JOB_PATH + 1024)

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

typedef struct gfold_job_input {
    char *path;
    bool pipe; // or anything else that is not a plain file
    dev_t volume;
    ino_t inode;
} gfold_job_input;

typedef struct gfold_job_folder {
    size_t input_count;
    gfold_job_input *inputs;
    bool hashed, reserved, claimed;
    int descriptor;      // of --out, while it is reserved
    uint64_t input_hash; // with the command's name
    bool has_typed_hash;
    uint64_t typed_hash, command_hash;        // of the options, before the command changed any
    char identity[GFOLD_NUMBER_TEXT];         // of this run
    char first_identity[GFOLD_NUMBER_TEXT];   // of the same command under the first release's defaults
    char command_identity[GFOLD_NUMBER_TEXT]; // of the command as typed, whatever it goes on to choose
    char staging[JOB_LONG_PATH];              // empty until it is made
    json_t *staged;                           // each result's name, and its path in `staging`
} gfold_job_folder;

struct gfold_job {
    gfold_job_arguments arguments;
    const gfold_cluster *cluster;
    cli_console console;
    gfold_job_folder folder;
    bool resumes_first_release;          // its journal does not say what it chose
    bool partial;                        // a shard: it adds to the journal and has no results of its own
    size_t context_count, working_count; // the devices that have failed come last
    gfold_context *contexts[JOB_MAX_DEVICES];
    json_t *summary, *recorded_options;
    gfold_job_phase phase;
    double started, phase_began, compiled_before_phase;
    double phase_seconds[JOB_PHASE_TRAIN + 1];
};

double gfold_job_seconds(void);
// False on every MPI rank but the first, which alone reports and writes results.
bool gfold_job_leads(const gfold_job *job);

// console.c
gfold_status cli_console_open(cli_console *console, bool quiet);
void cli_clear_bar(cli_console *console);
// "3 min 20 s" and the like. Returns `text`.
const char *gfold_format_duration(double seconds, char text[GFOLD_NUMBER_TEXT]);

// contexts.c
// Devices compile at the same time, so this is the longest of theirs.
double gfold_job_compile_seconds(const gfold_job *job);
void gfold_job_show_device_notes(gfold_job *job);
// Takes a device out of those that gfold_job_contexts gives; the later ones move up.
void gfold_job_retire_context(gfold_job *job, size_t index);
// Turns a device's failure into a warning, in a search that has `others` to take over.
gfold_status gfold_job_forgive_device(gfold_job *job, gfold_status status, bool others);

// startup.c
void cli_note_lowered_threads(gfold_job *job);

// last_words.c
// In between, a call of exit is taken for a driver's.
void cli_prepare_crash_report(void);
void cli_withdraw_crash_report(void);

// choices.c
const char *gfold_job_journal_folder(const gfold_job *job, int round, char path[JOB_LONG_PATH]);
gfold_status gfold_job_remember_choices(const gfold_job *job, gfold_journal *journal);
// Undoes gfold_job_recall_choices and all that followed from it.
gfold_status gfold_job_forget_choices(gfold_job *job);

// inputs.c
// Notes the options as the user gave them; gfold_job_identify does so if it has not been done.
void gfold_job_hash_typed_options(gfold_job *job);
gfold_status gfold_job_identify(gfold_job *job);
bool gfold_job_is_input(const gfold_job *job, const char *path);

// folder_lock.c
// False if a process with another identity holds the folder. The lock lasts until the descriptor is closed.
bool gfold_job_lock_folder(int folder, uint64_t identity);

// output.c
// Moves the results and `summary`, to which it adds their names, into --out.
gfold_status gfold_job_publish(gfold_job *job, json_t *summary);
void gfold_job_folder_release(gfold_job_folder *folder);

// summary.c
gfold_status gfold_job_write_summary(gfold_job *job);
// A value as gfold_option_text spells it, as the JSON type that fits the option.
json_t *gfold_json_option(const gfold_option *option, const char *text);

// profile.c
gfold_status gfold_job_report_profile(gfold_job *job);

#endif
