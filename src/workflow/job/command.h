// What a command declares, and what it can ask of the job that carries it out.
#ifndef GFOLD_WORKFLOW_JOB_COMMAND_H
#define GFOLD_WORKFLOW_JOB_COMMAND_H

#include "core/progress.h"
#include "plot/plot.h"
#include <gridfold/gridfold.h>
#include <gridfold/io.h>
#include <gridfold/job.h>
#include <jansson.h>
#include <stdlib.h>

// The width of an option that holds a path.
#define JOB_PATH 4096
#define JOB_MAX_GROUPS 20

// Points `pointer` at `count` zeroed elements and gives a status.
#define JOB_NEW(pointer, count)                                                                              \
    (((pointer) = calloc((size_t)(count) + 1, sizeof *(pointer))) != NULL ? GFOLD_OK : JOB_NO_MEMORY)
#define JOB_NO_MEMORY                                                                                        \
    GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "out of memory; close other programs or use less data")

typedef struct gfold_workload gfold_workload;

// Options under one heading of --help. A name in several groups, such as `seed`, is set in them all.
typedef struct gfold_option_group {
    const char *title;
    const gfold_option_table *(*table)(void);
    const char *hidden; // NULL, or the table's options that this command lacks: "tv|entropy"
} gfold_option_group;

// Each brings its common options.
enum {
    JOB_USES_DEVICE = 1,  // --device, --kernels, --memory-limit, --profile
    JOB_WRITES = 2,       // --out, --overwrite, --no-plots, and summary.json
    JOB_SCHEDULES = 4,    // --jobs-per-device
    JOB_TUNES = 8,        // --folds, --search, --trials, --shard, ...; tunable options take lists
    JOB_WARM_STARTS = 16, // --no-warm-start
    JOB_REFINES = 32,     // --no-refine
    JOB_SELECTS = 64      // --select, for a problem with the metric "log_loss"
};

// A default that is better than the one in an option's table, which the first release fixed.
typedef struct gfold_improved_default {
    const char *name, *value;
} gfold_improved_default;

typedef struct gfold_command {
    const char *name;        // "image fit"
    const char *summary;     // one line, for lists of commands
    const char *description; // for --help: what it reads and writes
    const char *operands;    // NULL, or placeholders that inputs.c knows: "MODEL", "IMAGE VIS..."
    const char *results;     // NULL, or every file that it may write, between spaces
    const char *example;     // without the word gridfold
    unsigned traits;
    gfold_option_group groups[JOB_MAX_GROUPS];
    // NULL, or ended by a NULL name. The command may lack some of the options.
    const gfold_improved_default *defaults;
    const gfold_workload *workload; // fit and cv have one
    gfold_status (*run)(gfold_job *job);
} gfold_command;

// Arguments. What a command stores in an options struct, such as a size it chose, goes into the summary.
void *gfold_job_values(gfold_job *job, const gfold_option_table *table);
bool gfold_job_given(const gfold_job *job, const char *option);
size_t gfold_job_operand_count(const gfold_job *job);
const char *gfold_job_operand(const gfold_job *job, size_t index);
uint64_t gfold_job_seed(const gfold_job *job);
// Copies the next item of a comma-separated list, and moves past it; NULL after the last.
void gfold_job_next_item(const char **list, char item[64]);
bool gfold_job_wants_plots(const gfold_job *job);
gfold_status gfold_job_draw(gfold_job *job, const char *name, const plot_figure *figure);

// Gives an option that the user left out a value or, in a search, a list to tune over. A journal remembers
// it.
gfold_status gfold_job_choose(gfold_job *job, const char *option, const char *text);
// Gives the options that the user left out the defaults of their tables.
gfold_status gfold_job_use_first_defaults(gfold_job *job);
// Takes over what the journal in --out chose for this command. Call it once the inputs are added, and before
// any option is changed.
gfold_status gfold_job_recall_choices(gfold_job *job);

// Turns notes, warnings (which the summary keeps) and progress into events, and says when to stop.
const gfold_observer *gfold_job_observer(gfold_job *job);
bool gfold_job_has_warned(const gfold_job *job, const char *code);
// For work that reports no progress of its own.
gfold_status gfold_job_check_cancelled(const gfold_job *job);
// A line of results, which the command line prints on standard output.
void gfold_job_report(gfold_job *job, const char *format, ...) GFOLD_PRINTF(2);
// The same for a value, as JSON with `digits` in each number, or all of them if that is 0.
gfold_status gfold_job_report_json(gfold_job *job, const json_t *value, unsigned digits);

// gfold_devices_select, of which the front end hears.
gfold_status gfold_job_select_devices(gfold_job *job, const char *selector, const gfold_observer *observer,
                                      gfold_devices **devices);
// The selected devices, opened when first asked for, or the caller's. gfold_job_context is for work that
// is one task, and refuses several.
gfold_status gfold_job_contexts(gfold_job *job, gfold_context *const **contexts, size_t *count);
gfold_status gfold_job_context(gfold_job *job, gfold_context **context);

// All of them, for a command with this group of options, which then says how one fit was shared. `why_not`
// is NULL, or why it could not be.
#define JOB_SPLIT_GROUP                                                                                      \
    { "One fit on several devices", gfold_job_split_table, NULL }
const gfold_option_table *gfold_job_split_table(void);
gfold_status gfold_job_split(gfold_job *job, gfold_split **split);
gfold_status gfold_job_report_split(gfold_job *job, gfold_split *split, const char *why_not);

// Makes a file's contents part of what tells this run from another. The operands already are.
gfold_status gfold_job_note_input(gfold_job *job, const char *path);
// Call once the inputs are added and before the work, with the results to come, "image.fits image.png", and
// again as more become known. Refuses an --out in which anything would keep them from their places.
gfold_status gfold_job_claim_output(gfold_job *job, const char *names);
// The part of that which needs no option settled: --out can be written, and no other run is at work in it.
gfold_status gfold_job_reserve_output(gfold_job *job);
// Where to write the result `name`; valid until the job ends. It is in memory if there is no --out, and else
// results move there together, on success.
gfold_status gfold_job_output(gfold_job *job, const char *name, const char **path);
// Opens a result that is a table, and starts its header with `names`.
gfold_status gfold_job_start_table(gfold_job *job, const char *file, const char *names, gfold_csv **csv);
// Commits the table if `status` is GFOLD_OK, and destroys it.
gfold_status gfold_job_end_table(gfold_csv *csv, gfold_status status);

// Adds keys to summary.json, with json_pack's arguments: gfold_job_summarise(job, "{s:i}", "cells", cells).
gfold_status gfold_job_summarise(gfold_job *job, const char *format, ...);
// A number for format "o": null unless finite.
json_t *gfold_json_real(double value);
// A value as gfold_option_text spells it, as the JSON type that fits the option.
json_t *gfold_json_option(const gfold_option *option, const char *text);
// Text for format "o", such as a path, that may not be UTF-8.
json_t *gfold_json_text(const char *text);
// An option's value as the summary gives it, where that is not what its struct holds. Takes `value`.
gfold_status gfold_job_record_option(gfold_job *job, const char *name, json_t *value);

// Time counts towards a phase until the next begins. Compilation is taken out and reported apart.
typedef enum gfold_job_phase {
    JOB_PHASE_OTHER,
    JOB_PHASE_READ,
    JOB_PHASE_TRAIN
} gfold_job_phase;
void gfold_job_enter(gfold_job *job, gfold_job_phase phase);

#endif
