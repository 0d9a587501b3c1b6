// The state of one job, for the files that carry commands out. Commands use command.h instead.
#ifndef GFOLD_WORKFLOW_JOB_STATE_H
#define GFOLD_WORKFLOW_JOB_STATE_H

#include "core/references.h"
#include "workflow/job/events.h"
#include "workflow/job/options.h"
#include "workflow/job/workload.h"
#include <sys/types.h>

#define JOB_MAX_DEVICES 64
#define JOB_MAX_INPUTS 16
#define JOB_MAX_RESULTS 48
#define JOB_SUMMARY_STYLE (JSON_INDENT(2) | JSON_REAL_PRECISION(15))
// Of a search, after its first.
#define JOB_MOST_ROUNDS 12
// Room for --out and a name or two below it.
#define JOB_LONG_PATH (JOB_PATH + 1024)

// A file or arrays that the caller gave for an input.
typedef struct gfold_job_source {
    const gfold_input_info *input;
    char *path;
    gfold_arrays *arrays;
    bool collects; // what gfold_job_add_array is given
    gfold_memory_file *file;
} gfold_job_source;

typedef enum gfold_job_stage {
    JOB_SETTING_UP,
    JOB_RUNNING,
    JOB_FINISHED
} gfold_job_stage;

typedef struct gfold_job_input {
    char *path;
    bool pipe; // or anything else that is neither a plain file nor a folder
    dev_t volume;
    ino_t inode;
} gfold_job_input;

typedef struct gfold_job_folder {
    size_t input_count;
    gfold_job_input *inputs;
    bool hashed, reserved, claimed;
    bool identity_is_final; // the job has ended, and its options hold what it chose
    int descriptor;         // of --out, while it is reserved
    uint64_t input_hash;    // with the command's name
    bool has_typed_hash;
    uint64_t typed_hash, command_hash;        // of the options, before the command changed any
    char identity[GFOLD_NUMBER_TEXT];         // of this run
    char first_identity[GFOLD_NUMBER_TEXT];   // of the same command under the first release's defaults
    char command_identity[GFOLD_NUMBER_TEXT]; // of the command as typed, whatever it goes on to choose
    char staging[JOB_LONG_PATH];              // empty until it is made
    json_t *staged;                           // each result's name, and its path in `staging` or in memory
    json_t *stamps;                           // of each result in --out, as it was published
    size_t memory_count;
    gfold_memory_file *in_memory[JOB_MAX_RESULTS];
} gfold_job_folder;

typedef struct gfold_pending_picture gfold_pending_picture;

struct gfold_job {
    gfold_references references; // its results hold one
    gfold_job_info info;
    char result_text[1024];
    const char *result_names[JOB_MAX_RESULTS + 1];
    size_t input_count, source_count, source_capacity;
    gfold_input_info inputs[JOB_MAX_INPUTS];
    gfold_job_source *sources;
    gfold_job_arguments arguments;
    gfold_front_end front_end;
    const gfold_cluster *cluster; // NULL, or `given_cluster`
    gfold_cluster given_cluster;

    gfold_job_stage stage;
    pthread_t thread;
    gfold_status status; // of its set-up, and then of its work
    char error[JOB_MESSAGE_BYTES];
    gfold_job_events events;
    gfold_job_folder folder;
    gfold_pending_picture *pending_pictures;
    bool resumes_first_release;          // its journal does not say what it chose
    bool partial;                        // a shard: it adds to the journal and has no results of its own
    size_t context_count, working_count; // the devices that have failed come last
    gfold_context *contexts[JOB_MAX_DEVICES];
    bool has_given_contexts;
    gfold_pool *pool;
    double compiled_before_job; // on contexts that are older than it
    json_t *summary, *recorded_options;
    gfold_job_phase phase;
    double started, phase_began, compiled_before_phase;
    double phase_seconds[JOB_PHASE_TRAIN + 1];
};

// False on every MPI rank but the first, which alone reports and writes results.
bool gfold_job_leads(const gfold_job *job);

// Gives up one reference.
void gfold_job_release(gfold_job *job);
// For the calls that set a job up: refuses one that has started, and remembers a failure for gfold_job_start.
gfold_status gfold_job_check_setting_up(const gfold_job *job);
gfold_status gfold_job_remember(gfold_job *job, gfold_status status);

// options.c
gfold_status gfold_job_give(gfold_job *job, const char *name, const char *text);
gfold_status gfold_job_apply_environment(gfold_job *job);

// inputs.c
void gfold_job_list_inputs(gfold_job *job);
// Makes operands and options of what the caller added.
gfold_status gfold_job_settle_inputs(gfold_job *job);
void gfold_job_release_inputs(gfold_job *job);

// spelling.c
// The message with its options as the front end spells them, for the caller to free; NULL without memory.
char *gfold_job_respell(const gfold_job *job, const char *message);
// Does that to this thread's latest error, if `status` is one.
gfold_status gfold_job_respell_error(const gfold_job *job, gfold_status status);
// The name of the option that a message advises changing, or "".
const char *gfold_job_advised_option(const gfold_job *job, const char *message);

// results.c
gfold_status gfold_results_create(gfold_job *job, gfold_results **results);

// contexts.c
double gfold_compile_seconds(gfold_context *context);
// Devices compile at the same time, so this is the longest of theirs.
double gfold_job_compile_seconds(const gfold_job *job);
void gfold_job_show_device_notes(gfold_job *job);
void gfold_job_close_contexts(gfold_job *job);
// Takes a device out of those that gfold_job_contexts gives; the later ones move up.
void gfold_job_retire_context(gfold_job *job, size_t index);
// Turns a device's failure into a warning, in a search that has `others` to take over.
gfold_status gfold_job_forgive_device(gfold_job *job, gfold_status status, bool others);

// pool.c. Both accept a NULL pool. The first gives NULL if no such context is idle.
gfold_context *gfold_pool_lend(gfold_pool *pool, const gfold_device_info *device,
                               const gfold_context_options *options);
void gfold_pool_keep(gfold_pool *pool, gfold_context *context, const gfold_context_options *options);

// choices.c
const char *gfold_job_journal_folder(const gfold_job *job, int round, char path[JOB_LONG_PATH]);
gfold_status gfold_job_remember_choices(const gfold_job *job, gfold_journal *journal);
// Undoes gfold_job_recall_choices and all that followed from it.
gfold_status gfold_job_forget_choices(gfold_job *job);

// identity.c
// Notes the options as the user gave them; gfold_job_identify does so if it has not been done.
void gfold_job_hash_typed_options(gfold_job *job);
gfold_status gfold_job_identify(gfold_job *job);
// Makes another job of the same command the same run as one that has ended.
gfold_status gfold_job_copy_identity(const gfold_job *ended, gfold_job *other);
bool gfold_job_is_input(const gfold_job *job, const char *path);

// folder_lock.c
// False if a process with another identity holds the folder. The lock lasts until the descriptor is closed.
bool gfold_job_lock_folder(int folder, uint64_t identity);

// folder.c: --out. The first two are the folder's part of gfold_job_reserve_output and
// gfold_job_claim_output.
gfold_status gfold_folder_reserve(gfold_job *job);
gfold_status gfold_folder_claim(const gfold_job *job, const char *name);
gfold_status gfold_folder_stage(gfold_job *job, const char *name, char path[2 * JOB_LONG_PATH]);
// Moves the results and `summary`, to which it adds their names, into --out.
gfold_status gfold_folder_publish(gfold_job *job, json_t *summary);
// Whether the result at `path` is still the file that was published.
bool gfold_folder_still_holds(const gfold_job_folder *folder, const char *name, const char *path);
// Gives up the lock, and removes whatever was not published.
void gfold_folder_leave(gfold_job_folder *folder);

// output.c
bool gfold_job_has_folder(const gfold_job *job);
gfold_status gfold_write_bytes(const char *path, const void *bytes, size_t count);
gfold_status gfold_job_write_bytes(gfold_job *job, const char *name, const void *bytes, size_t count);
// Ends the writing of results, in the folder or in memory.
gfold_status gfold_job_publish(gfold_job *job, json_t *summary);
void gfold_job_folder_release(gfold_job_folder *folder);

// summary.c
gfold_status gfold_job_write_summary(gfold_job *job);
gfold_status gfold_job_sign_summary(const gfold_job *job, json_t *summary, json_t *files);
gfold_status gfold_write_summary_file(const char *path, const json_t *summary);

// pictures.c
gfold_status gfold_job_await_pictures(gfold_job *job);

// profile.c
gfold_status gfold_job_report_profile(gfold_job *job);

#endif
