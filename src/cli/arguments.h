// A command's options and operands: parsing them, and showing them as help.
#ifndef GFOLD_CLI_ARGUMENTS_H
#define GFOLD_CLI_ARGUMENTS_H

#include "cli/command.h"

#define CLI_MAX_OPTIONS 192

// Set on the command that `advise` is asked about, which then writes nothing.
enum {
    CLI_ADVISED = 256
};

// The options that come with a command's traits.
typedef struct cli_common {
    size_t size;
    char device[1024];
    char out[CLI_PATH];
    bool overwrite, plots, quiet, refine;
    uint64_t seed;
    int folds;
    int select; // a cli_selection
    char shard[32];
    double trial_seconds;
    bool json;
} cli_common;

// A name that the command accepts, with the first group that has it.
typedef struct cli_entry {
    const gfold_option *option;
    const char *title;
    void *values;
    bool given;
    bool chosen; // by the command, from the data
    char *axis;  // NULL, or the list or range to tune over
    // With a cli_default, `option` is `improved`: the table's `first` with another initial value.
    const gfold_option *first;
    gfold_option improved;
} cli_entry;

typedef struct cli_arguments {
    const cli_command *command;
    unsigned traits;
    cli_common *common;
    size_t table_count;
    const gfold_option_table *tables[2 * CLI_MAX_GROUPS];
    void *values[2 * CLI_MAX_GROUPS];
    size_t entry_count;
    cli_entry entries[CLI_MAX_OPTIONS];
    size_t operand_count;
    const char **operands;
    bool wants_help;
} cli_arguments;

// Gives zeroed arguments their options, at the defaults. Release them even after a failure.
gfold_status cli_arguments_prepare(cli_arguments *arguments, const cli_command *command, unsigned traits);
gfold_status cli_arguments_parse(cli_arguments *arguments, int count, char *const *words);
void cli_arguments_release(cli_arguments *arguments);

// NULL if the command has no such option, or no such table.
cli_entry *cli_arguments_find(const cli_arguments *arguments, const char *name);
void *cli_arguments_values(const cli_arguments *arguments, const gfold_option_table *table);

// Stores a value, or a list or range to tune over, without marking it as given.
gfold_status cli_entry_set(cli_arguments *arguments, cli_entry *entry, const char *text);
// The entry's list or value.
const char *cli_entry_text(const cli_entry *entry, char scratch[GFOLD_NUMBER_TEXT]);
// The value that an option has unless it is given.
const char *cli_option_initial(const gfold_option *option);

// A flag that is on unless it is given as --no-NAME.
bool cli_option_is_negated(const gfold_option *option);

// Keeps in `*nearest` the candidate that is the fewest edits from `word`, if they are few enough for a slip.
// Start `*distance` at SIZE_MAX.
void cli_consider_spelling(const char *word, const char *candidate, const char **nearest, size_t *distance);

#endif
