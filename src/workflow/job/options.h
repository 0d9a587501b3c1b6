// A job's options and operands.
#ifndef GFOLD_WORKFLOW_JOB_OPTIONS_H
#define GFOLD_WORKFLOW_JOB_OPTIONS_H

#include "workflow/job/command.h"

#define JOB_MAX_OPTIONS 192

// Set on the command that `advise` is asked about, which then writes nothing.
enum {
    JOB_ADVISED = 256
};

// The options that come with a command's traits.
typedef struct gfold_job_common {
    size_t size;
    char device[1024];
    char out[JOB_PATH];
    bool overwrite, plots, quiet, refine;
    uint64_t seed;
    int folds;
    int select; // a gfold_job_selection
    char shard[32];
    double trial_seconds;
    bool json;
} gfold_job_common;

// A name that the command accepts, with the first group that has it.
typedef struct gfold_job_entry {
    const gfold_option *option;
    gfold_option_info info;
    void *values;
    bool given;
    bool chosen; // by the command, from the data
    char *axis;  // NULL, or the list or range to tune over
    // With a gfold_improved_default, `option` is `improved`: the table's `first` with another initial value.
    const gfold_option *first;
    gfold_option improved;
} gfold_job_entry;

typedef struct gfold_job_arguments {
    const gfold_command *command;
    unsigned traits;
    gfold_job_common *common;
    size_t table_count;
    const gfold_option_table *tables[2 * JOB_MAX_GROUPS];
    void *values[2 * JOB_MAX_GROUPS];
    size_t entry_count;
    gfold_job_entry entries[JOB_MAX_OPTIONS];
    size_t operand_count;
    const char **operands;
} gfold_job_arguments;

// Gives zeroed arguments their options, at the defaults. Release them even after a failure.
gfold_status gfold_job_arguments_prepare(gfold_job_arguments *arguments, const gfold_command *command,
                                         unsigned traits);
void gfold_job_arguments_release(gfold_job_arguments *arguments);

// NULL if the command has no such option, or no such table.
gfold_job_entry *gfold_job_arguments_find(const gfold_job_arguments *arguments, const char *name);
void *gfold_job_arguments_values(const gfold_job_arguments *arguments, const gfold_option_table *table);

// Stores a value, or a list or range to tune over, without marking it as given.
gfold_status gfold_job_entry_set(gfold_job_arguments *arguments, gfold_job_entry *entry, const char *text);
// The entry's list or value.
const char *gfold_job_entry_text(const gfold_job_entry *entry, char scratch[GFOLD_NUMBER_TEXT]);
// The value that an option has unless it is given.
const char *gfold_job_option_initial(const gfold_option *option);

// suggestions.c: each sets the error, with what may have been meant.
gfold_status gfold_job_refuse_option(const gfold_job_arguments *arguments, const char *name);
gfold_status gfold_job_refuse_command(const char *name);

// Whether `names`, between `separator`s, holds `name`. They may be NULL.
bool gfold_list_includes(const char *names, char separator, const char *name);

#endif
