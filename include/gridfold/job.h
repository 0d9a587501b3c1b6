// Part of gridfold_workflow. Any command as a job, which gives the command line's results to the bit
// (docs/reference/jobs.md):
//
//     gfold_job_create("image cv", &job);
//     gfold_job_set(job, "tsv", "1e-4:1e-1:4");
//     gfold_job_add_file(job, "visibilities", "disk.uvfits");
//     gfold_job_run(job, NULL, &results);
//     gfold_results_array(results, "image", &image);
#ifndef GRIDFOLD_JOB_H
#define GRIDFOLD_JOB_H

#include <gridfold/arrays.h>
#include <gridfold/device.h>
#include <gridfold/results.h>

GFOLD_BEGIN_DECLS

// The commands' names, counted from 0, with NULL after the last.
GFOLD_API const char *gfold_command_name(size_t index);

// A job runs once. It belongs to one thread at a time, but any thread may cancel it.
typedef struct gfold_job gfold_job;

// `command` is one of those names, or "advise" and a fit or cv: "advise sdm cv".
GFOLD_API gfold_status gfold_job_create(const char *command, gfold_job **job);
// Cancels a job that is running, and waits for it.
GFOLD_API void gfold_job_destroy(gfold_job *job);

// What a job says of itself. The library makes these three, and may add fields at their ends. They last as
// long as the job.

typedef struct gfold_job_info {
    const char *command, *summary, *description;
    const char *operands;       // as a usage line has them: "IMAGE VIS..."; empty if there are none
    const char *example;        // of a command line, without the word gridfold
    const char *const *results; // the files that it may make, ended by NULL
    bool searches;              // tunable options take lists and ranges, and a cluster shares the work
} gfold_job_info;

typedef enum gfold_input_kind {
    GFOLD_INPUT_VISIBILITIES = 0,
    GFOLD_INPUT_IMAGE = 1,
    GFOLD_INPUT_TABLE = 2,
    GFOLD_INPUT_MODEL = 3,
    GFOLD_INPUT_TREE = 4 // Newick text, in a file or as bytes

} gfold_input_kind;

typedef struct gfold_input_info {
    const char *name;
    gfold_input_kind kind;
    bool is_operand; // it must be given, and on a command line it has no flag
    bool several;    // it may be given more than once
} gfold_input_info;

typedef struct gfold_option_info {
    const gfold_option *option; // with this command's default
    const char *group;          // a heading for help
    bool tunable;               // in this command
} gfold_option_info;

GFOLD_API const gfold_job_info *gfold_job_get_info(const gfold_job *job);
// NULL after the last.
GFOLD_API const gfold_input_info *gfold_job_get_input(const gfold_job *job, size_t index);
GFOLD_API const gfold_option_info *gfold_job_get_option(const gfold_job *job, size_t index);
// The failure suggests what may have been meant.
GFOLD_API gfold_status gfold_job_find_option(const gfold_job *job, const char *name,
                                             const gfold_option_info **option);

// Setting a job up. The job remembers a failure of any of these and then refuses to start, so a program may
// check only that.

// `name` is the flag without its dashes. A flag's `text` is "yes" or "no". With the option "out" the results
// go to that folder as they are made, and a search keeps a journal there; without it they stay in memory.
GFOLD_API gfold_status gfold_job_set(gfold_job *job, const char *name, const char *text);

// The path may be that of another job's result, from gfold_results_path; keep those results until this job
// has finished.
GFOLD_API gfold_status gfold_job_add_file(gfold_job *job, const char *input, const char *path);
// A file's contents, such as a model that the host has stored. The job copies them.
GFOLD_API gfold_status gfold_job_add_bytes(gfold_job *job, const char *input, const void *bytes,
                                           size_t count);
// Arrays in place of one file. The job keeps the set, but borrows the data until it has finished.
GFOLD_API gfold_status gfold_job_add_arrays(gfold_job *job, const char *input, const gfold_arrays *arrays);
// The same an array at a time, as gfold_arrays_add takes them. Those of one input stand for one file.
GFOLD_API gfold_status gfold_job_add_array(gfold_job *job, const char *input, const char *name,
                                           const gfold_array *array);

// Runs on this context, which the job keeps alive, in place of those that "device" would open. A
// context keeps its compiled kernels, so later jobs on it start at once. A search takes several.
GFOLD_API gfold_status gfold_job_add_context(gfold_job *job, gfold_context *context);

// Keeps the contexts that jobs open, for later jobs that select the same devices. Threads may share a pool.
typedef struct gfold_pool gfold_pool;

GFOLD_API gfold_status gfold_pool_create(gfold_pool **pool);
// Its contexts are closed once the jobs that use it have ended too.
GFOLD_API void gfold_pool_destroy(gfold_pool *pool);
// The job selects devices by its options, as it would without a pool.
GFOLD_API gfold_status gfold_job_set_pool(gfold_job *job, gfold_pool *pool);

// The other processes that run the same search. The job calls these on its own threads, one at a time.
typedef struct gfold_cluster {
    size_t size;
    int rank, ranks;
    int node_rank, node_ranks; // among those on this node, which share out its devices
    // Every rank calls the first two around a round; in between, the third gives 0, 1, 2, ... each to one
    // caller.
    gfold_status (*open_tickets)(void *user);
    void (*close_tickets)(void *user);
    gfold_status (*next_ticket)(void *user, int64_t *ticket);
    // Every rank gives `count` records of `width` bytes and gets everyone's, in rank order, from malloc.
    gfold_status (*gather)(void *user, const void *mine, size_t count, size_t width, void **all,
                           size_t *total);
    void *user;
} gfold_cluster;

// Only rank 0 gets notes, progress and results.
GFOLD_API gfold_status gfold_job_set_cluster(gfold_job *job, const gfold_cluster *cluster);

// What a front end may do its own way. Either function may be NULL.
typedef struct gfold_front_end {
    size_t size;
    // Messages name options as flags: "add --sigma-scale auto". This writes another spelling to `text`.
    // `value` is NULL where a message gives none, and for the name of an input that came as arrays. It runs
    // on the thread that asks for the message.
    void (*spell)(void *user, const char *option, const char *value, char *text, size_t size);
    // Runs on the job's own thread, when it has loaded the drivers and before it opens any of these devices.
    void (*on_devices)(void *user, const gfold_devices *devices);
    void *user;
} gfold_front_end;

GFOLD_API gfold_status gfold_job_set_front_end(gfold_job *job, const gfold_front_end *front_end);

// How a language writes a keyword argument.
typedef struct gfold_keyword_style {
    const char *equals, *yes, *no; // "=", "True", "False"
    // NULL, or pairs of an option and the argument that stands for it, ended by NULL. The others have _ for
    // -.
    const char *const *renamed;
} gfold_keyword_style;

// A `spell` whose `user` is such a style: it writes sigma_scale="auto".
GFOLD_API void gfold_spell_keyword(void *style, const char *option, const char *value, char *text,
                                   size_t size);

// Running a job.

typedef enum gfold_event_kind {
    GFOLD_EVENT_NONE = 0, // nothing happened in the time allowed
    GFOLD_EVENT_PROGRESS = 1,
    GFOLD_EVENT_NOTE = 2,
    GFOLD_EVENT_WARNING = 3,
    GFOLD_EVENT_REPORT = 4, // a line of what the command line prints as its results
    GFOLD_EVENT_ERROR = 5   // the last event of a job that failed
} gfold_event_kind;

// Made by the library, which may add fields at the end, and later more kinds. No text in it is NULL.
typedef struct gfold_event {
    gfold_event_kind kind;
    const char *message; // of progress, a bar to show; empty for the first moment of a stretch of work
    const char *code;    // of a warning or an error; it never changes between releases
    const char *option;  // the one that the message advises changing, if any
    const gfold_progress *progress; // the latest so far, or NULL
} gfold_event;

// The code that an error with this status has, such as "no-device".
GFOLD_API const char *gfold_status_code(gfold_status status);

// The job goes on in a thread of its own.
GFOLD_API gfold_status gfold_job_start(gfold_job *job);
// Waits at most `seconds` for an event, which lasts until the next call. False once the job has ended and
// every event has been taken.
GFOLD_API bool gfold_job_next(gfold_job *job, double seconds, const gfold_event **event);
// Does not wait. The job ends with GFOLD_ERROR_CANCELLED at its next step, unless it has no more.
GFOLD_API void gfold_job_cancel(gfold_job *job);
// Waits for the end, and gives the job's status and message. `results` may be NULL.
GFOLD_API gfold_status gfold_job_finish(gfold_job *job, gfold_results **results);

// Starts and finishes the job, and meanwhile hands its notes, warnings and progress to `observer`, on this
// thread.
GFOLD_API gfold_status gfold_job_run(gfold_job *job, const gfold_observer *observer, gfold_results **results);

// A length of time for people to read, such as "3 min 20 s". Returns `text`.
GFOLD_API const char *gfold_format_duration(double seconds, char text[GFOLD_NUMBER_TEXT]);

GFOLD_END_DECLS
#endif
