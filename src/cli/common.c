// The options that commands share, and the list of all that one command accepts.
#include "cli/arguments.h"
#include <string.h>

#define NEUTRAL GFOLD_OPTION_NEUTRAL

static const gfold_option COMMON[] = {
    {GFOLD_OPTION(INT, "folds", cli_common, folds), .initial = "5", .minimum = 1, .maximum = GFOLD_MAX_FOLDS,
     .choices = "K", .help = "the number of folds; 1 is a single 80/20 split"},
    {GFOLD_OPTION(TEXT, "shard", cli_common, shard), .traits = NEUTRAL, .choices = "I/N",
     .help = "run share I (from 0) of N; afterwards the command without --shard merges them and refits"},
    {GFOLD_OPTION(FLAG, "refine", cli_common, refine),
     .help = "widen automatic ranges, refine them round the best, and prefer the smoother of equal settings "
             "(--refine does that for typed ranges too)"},
    {GFOLD_OPTION(CHOICE, "select", cli_common, select), .initial = "joint", .choices = "auto|joint|marginal",
     .help =
         "joint takes the lowest test score, marginal the lowest log-loss, and auto the lowest test score "
         "within one standard error of the lowest log-loss"},
    {GFOLD_OPTION(TEXT, "device", cli_common, device), .traits = NEUTRAL, .choices = "SEL",
     .help = "auto, cpu, gpu, cpu:N, gpu:N, gpu:all, all, name:TEXT or pci:ADDRESS, joined by commas; else "
             "GRIDFOLD_DEVICE, else auto"},
    {GFOLD_OPTION(TEXT, "out", cli_common, out), .traits = NEUTRAL, .choices = "DIR",
     .help = "the folder for the results, created if absent"},
    {GFOLD_OPTION(FLAG, "overwrite", cli_common, overwrite), .traits = NEUTRAL,
     .help = "replace another run's results there"},
    {GFOLD_OPTION(FLAG, "plots", cli_common, plots), .traits = NEUTRAL, .initial = "yes",
     .help = "draw pictures"},
    {GFOLD_OPTION(UINT64, "seed", cli_common, seed), .initial = "0",
     .help = "the same seed on the same device gives the same result"},
    {GFOLD_OPTION(FLAG, "quiet", cli_common, quiet), .traits = NEUTRAL,
     .help = "show no notes and no progress"},
    {GFOLD_OPTION(REAL, "trial-seconds", cli_common, trial_seconds), .traits = NEUTRAL, .initial = "2",
     .minimum = 0.05, .maximum = 600, .help = "the length of each of a device's two trials"},
    {GFOLD_OPTION(FLAG, "json", cli_common, json), .traits = NEUTRAL, .help = "print the advice as JSON"},
};

static const gfold_option_table *common_table(void) {
    static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(cli_common, COMMON);
    return &TABLE;
}

static const struct {
    unsigned trait; // 0 for every command
    const char *title;
    const gfold_option_table *(*table)(void);
    const char *names;
} SHARED[] = {
    {CLI_TUNES, "Cross-validation", common_table, "folds|shard"},
    {CLI_TUNES, "Cross-validation", gfold_search_option_table, "search|trials|prune"},
    {CLI_WARM_STARTS, "Cross-validation", gfold_search_option_table, "warm-start"},
    {CLI_REFINES, "Cross-validation", common_table, "refine"},
    {CLI_SELECTS, "Cross-validation", common_table, "select"},
    {CLI_USES_DEVICE, "Devices", common_table, "device"},
    {CLI_SCHEDULES | CLI_TUNES, "Devices", gfold_run_option_table, "jobs-per-device"},
    {CLI_USES_DEVICE, "Devices", gfold_context_option_table, "kernels|memory-limit|profile"},
    {CLI_ADVISED, "Advice", common_table, "trial-seconds|json"},
    {CLI_WRITES, "Output", common_table, "out|overwrite|plots|seed"},
    {0, "Output", common_table, "quiet"},
};

static bool lists(const char *names, const char *name) {
    const size_t length = strlen(name);
    for (const char *next = names; next != NULL; next = strchr(next, '|')) {
        next += *next == '|';
        if (strncmp(next, name, length) == 0 && (next[length] == '|' || next[length] == '\0')) {
            return true;
        }
    }
    return false;
}

void *cli_arguments_values(const cli_arguments *arguments, const gfold_option_table *table) {
    for (size_t index = 0; index < arguments->table_count; index++) {
        if (arguments->tables[index] == table) {
            return arguments->values[index];
        }
    }
    return NULL;
}

cli_entry *cli_arguments_find(const cli_arguments *arguments, const char *name) {
    for (size_t index = 0; index < arguments->entry_count; index++) {
        if (strcmp(arguments->entries[index].option->name, name) == 0) {
            return (cli_entry *)&arguments->entries[index];
        }
    }
    return NULL;
}

// Accepts the table's options that `names` lists or, unless `listed`, those that it does not.
static gfold_status add_group(cli_arguments *arguments, const char *title, const gfold_option_table *table,
                              const char *names, bool listed) {
    char *values = cli_arguments_values(arguments, table);
    if (values == NULL) {
        GFOLD_CHECK(CLI_NEW(values, table->struct_size));
        gfold_options_init(table, values, table->struct_size);
        arguments->tables[arguments->table_count] = table;
        arguments->values[arguments->table_count++] = values;
    }
    for (const gfold_option *option = table->options; option < table->options + table->count; option++) {
        if (lists(names, option->name) != listed || cli_arguments_find(arguments, option->name) != NULL) {
            continue;
        }
        if (arguments->entry_count == CLI_MAX_OPTIONS) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has more than CLI_MAX_OPTIONS options",
                              arguments->command->name);
        }
        arguments->entries[arguments->entry_count++] =
            (cli_entry){.option = option, .title = title, .values = values};
    }
    return GFOLD_OK;
}

static gfold_status improve_defaults(cli_arguments *arguments, const cli_default *defaults) {
    for (; defaults != NULL && defaults->name != NULL; defaults++) {
        cli_entry *entry = cli_arguments_find(arguments, defaults->name);
        if (entry != NULL) {
            entry->first = entry->option;
            entry->improved = *entry->first;
            entry->improved.initial = defaults->value;
            entry->option = &entry->improved;
            GFOLD_CHECK(cli_entry_set(arguments, entry, defaults->value));
        }
    }
    return GFOLD_OK;
}

gfold_status cli_arguments_prepare(cli_arguments *arguments, const cli_command *command, unsigned traits) {
    arguments->command = command;
    arguments->traits = traits;
    for (const cli_group *group = command->groups; group < command->groups + CLI_MAX_GROUPS && group->table;
         group++) {
        GFOLD_CHECK(add_group(arguments, group->title, group->table(), group->hidden, false));
    }
    for (size_t index = 0; index < sizeof SHARED / sizeof SHARED[0]; index++) {
        const bool applies = SHARED[index].trait == 0 || SHARED[index].trait & traits;
        GFOLD_CHECK(add_group(arguments, SHARED[index].title, SHARED[index].table(),
                              applies ? SHARED[index].names : NULL, true));
    }
    arguments->common = cli_arguments_values(arguments, common_table());
    return improve_defaults(arguments, command->defaults);
}

void cli_arguments_release(cli_arguments *arguments) {
    for (size_t index = 0; index < arguments->table_count; index++) {
        free(arguments->values[index]);
    }
    for (size_t index = 0; index < arguments->entry_count; index++) {
        free(arguments->entries[index].axis);
    }
    free(arguments->operands);
}
