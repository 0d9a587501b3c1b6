// What a command declares, and what it can ask of the run that carries it out.
#ifndef GFOLD_CLI_COMMAND_H
#define GFOLD_CLI_COMMAND_H

#include <gridfold/gridfold.h>
#include <gridfold/io.h>
#include <jansson.h>
#include <stdlib.h>

// The width of an option that holds a path.
#define CLI_PATH 4096
#define CLI_MAX_GROUPS 12

// Points `pointer` at `count` zeroed elements and gives a status.
#define CLI_NEW(pointer, count)                                                                              \
    (((pointer) = calloc((size_t)(count) + 1, sizeof *(pointer))) != NULL ? GFOLD_OK : CLI_NO_MEMORY)
#define CLI_NO_MEMORY                                                                                        \
    GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "out of memory; close other programs or use less data")

typedef struct cli_run cli_run;
typedef struct cli_workload cli_workload;

// Options under one heading of --help. A name in several groups, such as `seed`, is set in them all.
typedef struct cli_group {
    const char *title;
    const gfold_option_table *(*table)(void);
    const char *hidden; // NULL, or the table's options that this command lacks: "tv|entropy"
} cli_group;

// Each brings its common options.
enum {
    CLI_USES_DEVICE = 1,  // --device, --kernels, --memory-limit, --profile
    CLI_WRITES = 2,       // --out, --overwrite, --no-plots, and summary.json
    CLI_SCHEDULES = 4,    // --jobs-per-device
    CLI_TUNES = 8,        // --folds, --search, --trials, --shard, ...; tunable options take lists
    CLI_WARM_STARTS = 16, // --no-warm-start
    CLI_REFINES = 32,     // --no-refine
    CLI_SELECTS = 64      // --select, for a problem with the metric "log_loss"
};

// A default that is better than the one in an option's table, which the first release fixed.
typedef struct cli_default {
    const char *name, *value;
} cli_default;

typedef struct cli_command {
    const char *name;        // "image fit"
    const char *summary;     // one line, for lists of commands
    const char *description; // for --help: what it reads and writes
    const char *operands;    // NULL for none, "MODEL" for one, "VIS..." for one or more
    const char *example;     // without the word gridfold
    unsigned traits;
    cli_group groups[CLI_MAX_GROUPS];
    const cli_default *defaults;  // NULL, or ended by a NULL name; the command may lack some of the options
    const cli_workload *workload; // fit and cv have one
    gfold_status (*run)(cli_run *run);
} cli_command;

// Arguments. What a command stores in an options struct, such as a size it chose, goes into the summary.
void *cli_options(cli_run *run, const gfold_option_table *table);
bool cli_given(const cli_run *run, const char *option);
size_t cli_operand_count(const cli_run *run);
const char *cli_operand(const cli_run *run, size_t index);
uint64_t cli_seed(const cli_run *run);
bool cli_wants_plots(const cli_run *run);

// Gives an option that the user left out a value or, in a search, a list to tune over. A journal remembers
// it.
gfold_status cli_choose(cli_run *run, const char *option, const char *text);
// Gives the options that the user left out the defaults of their tables.
gfold_status cli_use_first_defaults(cli_run *run);
// Takes over what the journal in --out chose for this command. Call it once the inputs are added, and before
// any option is changed.
gfold_status cli_recall_choices(cli_run *run);

// Prints notes, warnings (which the summary keeps) and the progress bar, and cancels on a signal.
const gfold_observer *cli_observer(cli_run *run);
bool cli_has_warned(const cli_run *run, const char *code);
// A line of results, on standard output.
void cli_result(cli_run *run, const char *format, ...) GFOLD_PRINTF(2);

// gfold_devices_select, after which a crash in their drivers is explained; see last_words.c.
gfold_status cli_select_devices(const char *selector, const gfold_observer *observer,
                                gfold_devices **devices);
// The selected devices, opened when first asked for and owned by the run. cli_context is for work that is
// one task, and refuses several.
gfold_status cli_contexts(cli_run *run, gfold_context *const **contexts, size_t *count);
gfold_status cli_context(cli_run *run, gfold_context **context);

// Makes a file's contents part of what tells this run from another. The operands already are.
gfold_status cli_add_input(cli_run *run, const char *path);
// Call once the inputs are added and before the work, with the results to come, "image.fits image.png", and
// again as more become known. Refuses an --out in which anything would keep them from their places.
gfold_status cli_claim_output(cli_run *run, const char *names);
// The part of that which needs no option settled: --out can be written, and no other run is at work in it.
gfold_status cli_reserve_output(cli_run *run);
// Where to write the result `name`; valid until the run ends. Results move into --out together, on success.
gfold_status cli_output(cli_run *run, const char *name, const char **path);
// Opens a result that is a table, and starts its header with `names`.
gfold_status cli_start_table(cli_run *run, const char *file, const char *names, gfold_csv **csv);
// Commits the table if `status` is GFOLD_OK, and destroys it.
gfold_status cli_end_table(gfold_csv *csv, gfold_status status);

// Adds keys to summary.json, with json_pack's arguments: cli_summarise(run, "{s:i}", "cells", cells).
gfold_status cli_summarise(cli_run *run, const char *format, ...);
// A number for format "o": null unless finite.
json_t *cli_json_real(double value);
// Text for format "o", such as a path, that may not be UTF-8.
json_t *cli_json_text(const char *text);
// An option's value as the summary gives it, where that is not what its struct holds. Takes `value`.
gfold_status cli_record_option(cli_run *run, const char *name, json_t *value);

// Time counts towards a phase until the next begins. Compilation is taken out and reported apart.
typedef enum cli_phase {
    CLI_PHASE_OTHER,
    CLI_PHASE_READ,
    CLI_PHASE_TRAIN
} cli_phase;
void cli_enter(cli_run *run, cli_phase phase);

#endif
