// The options that commands share, and the list of all that one command accepts.
#include "workflow/job/options.h"
#include <string.h>

#define NEUTRAL GFOLD_OPTION_NEUTRAL

static const gfold_option COMMON[] = {
    {GFOLD_OPTION(INT, "folds", gfold_job_common, folds), .initial = "5", .minimum = 1,
     .maximum = GFOLD_MAX_FOLDS, .choices = "K", .help = "the number of folds; 1 is a single 80/20 split"},
    {GFOLD_OPTION(TEXT, "shard", gfold_job_common, shard), .traits = NEUTRAL, .choices = "I/N",
     .help = "run share I (from 0) of N; afterwards the command without --shard merges them and refits"},
    {GFOLD_OPTION(FLAG, "refine", gfold_job_common, refine),
     .help = "widen automatic ranges, refine them round the best, and prefer the smoother of equal settings "
             "(--refine does that for typed ranges too)"},
    {GFOLD_OPTION(CHOICE, "select", gfold_job_common, select), .initial = "joint",
     .choices = "auto|joint|marginal",
     .help =
         "joint takes the lowest test score, marginal the lowest log-loss, and auto the lowest test score "
         "within one standard error of the lowest log-loss"},
    {GFOLD_OPTION(TEXT, "device", gfold_job_common, device), .traits = NEUTRAL, .choices = "SEL",
     .help = "auto, cpu, gpu, cpu:N, gpu:N, gpu:all, all, name:TEXT or pci:ADDRESS, joined by commas; else "
             "GRIDFOLD_DEVICE, else auto"},
    {GFOLD_OPTION(TEXT, "out", gfold_job_common, out), .traits = NEUTRAL, .choices = "DIR",
     .help = "the folder for the results, created if absent"},
    {GFOLD_OPTION(FLAG, "overwrite", gfold_job_common, overwrite), .traits = NEUTRAL,
     .help = "replace another run's results there"},
    {GFOLD_OPTION(FLAG, "plots", gfold_job_common, plots), .traits = NEUTRAL, .initial = "yes",
     .help = "draw pictures"},
    {GFOLD_OPTION(UINT64, "seed", gfold_job_common, seed), .initial = "0",
     .help = "the same seed on the same device gives the same result"},
    {GFOLD_OPTION(FLAG, "quiet", gfold_job_common, quiet), .traits = NEUTRAL,
     .help = "show no notes and no progress"},
    {GFOLD_OPTION(REAL, "trial-seconds", gfold_job_common, trial_seconds), .traits = NEUTRAL, .initial = "2",
     .minimum = 0.05, .maximum = 600, .help = "the length of each of a device's two trials"},
    {GFOLD_OPTION(FLAG, "json", gfold_job_common, json), .traits = NEUTRAL,
     .help = "print the advice as JSON"},
};

static const gfold_option_table *common_table(void) {
    static const gfold_option_table TABLE = GFOLD_OPTION_TABLE(gfold_job_common, COMMON);
    return &TABLE;
}

static const struct {
    unsigned trait; // 0 for every command
    const char *title;
    const gfold_option_table *(*table)(void);
    const char *names;
} SHARED[] = {
    {JOB_TUNES, "Cross-validation", common_table, "folds|shard"},
    {JOB_TUNES, "Cross-validation", gfold_search_option_table, "search|trials|prune"},
    {JOB_WARM_STARTS, "Cross-validation", gfold_search_option_table, "warm-start"},
    {JOB_REFINES, "Cross-validation", common_table, "refine"},
    {JOB_SELECTS, "Cross-validation", common_table, "select"},
    {JOB_USES_DEVICE, "Devices", common_table, "device"},
    {JOB_SCHEDULES | JOB_TUNES, "Devices", gfold_run_option_table, "jobs-per-device"},
    {JOB_USES_DEVICE, "Devices", gfold_context_option_table, "kernels|memory-limit|profile"},
    {JOB_ADVISED, "Advice", common_table, "trial-seconds|json"},
    {JOB_WRITES, "Output", common_table, "out|overwrite|plots|seed"},
    {0, "Output", common_table, "quiet"},
};

bool gfold_list_includes(const char *names, char separator, const char *name) {
    const size_t length = strlen(name);
    for (const char *next = names; next != NULL; next = strchr(next, separator)) {
        next += *next == separator;
        if (strncmp(next, name, length) == 0 && (next[length] == separator || next[length] == '\0')) {
            return true;
        }
    }
    return false;
}

void *gfold_job_arguments_values(const gfold_job_arguments *arguments, const gfold_option_table *table) {
    for (size_t index = 0; index < arguments->table_count; index++) {
        if (arguments->tables[index] == table) {
            return arguments->values[index];
        }
    }
    return NULL;
}

gfold_job_entry *gfold_job_arguments_find(const gfold_job_arguments *arguments, const char *name) {
    for (size_t index = 0; index < arguments->entry_count; index++) {
        if (strcmp(arguments->entries[index].option->name, name) == 0) {
            return (gfold_job_entry *)&arguments->entries[index];
        }
    }
    return NULL;
}

// Accepts the table's options that `names` lists or, unless `listed`, those that it does not.
static gfold_status add_group(gfold_job_arguments *arguments, const char *title,
                              const gfold_option_table *table, const char *names, bool listed) {
    char *values = gfold_job_arguments_values(arguments, table);
    if (values == NULL) {
        GFOLD_CHECK(JOB_NEW(values, table->struct_size));
        gfold_options_init(table, values, table->struct_size);
        arguments->tables[arguments->table_count] = table;
        arguments->values[arguments->table_count++] = values;
    }
    for (const gfold_option *option = table->options; option < table->options + table->count; option++) {
        if (gfold_list_includes(names, '|', option->name) != listed ||
            gfold_job_arguments_find(arguments, option->name) != NULL) {
            continue;
        }
        if (arguments->entry_count == JOB_MAX_OPTIONS) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s has more than JOB_MAX_OPTIONS options",
                              arguments->command->name);
        }
        arguments->entries[arguments->entry_count++] = (gfold_job_entry){
            .option = option,
            .info = {option, title, arguments->traits & JOB_TUNES && option->traits & GFOLD_OPTION_TUNABLE},
            .values = values};
    }
    return GFOLD_OK;
}

static gfold_status improve_defaults(gfold_job_arguments *arguments, const gfold_improved_default *defaults) {
    for (; defaults != NULL && defaults->name != NULL; defaults++) {
        gfold_job_entry *entry = gfold_job_arguments_find(arguments, defaults->name);
        if (entry != NULL) {
            entry->first = entry->option;
            entry->improved = *entry->first;
            entry->improved.initial = defaults->value;
            entry->option = entry->info.option = &entry->improved;
            GFOLD_CHECK(gfold_job_entry_set(arguments, entry, defaults->value));
        }
    }
    return GFOLD_OK;
}

gfold_status gfold_job_arguments_prepare(gfold_job_arguments *arguments, const gfold_command *command,
                                         unsigned traits) {
    arguments->command = command;
    arguments->traits = traits;
    for (const gfold_option_group *group = command->groups;
         group < command->groups + JOB_MAX_GROUPS && group->table; group++) {
        GFOLD_CHECK(add_group(arguments, group->title, group->table(), group->hidden, false));
    }
    for (size_t index = 0; index < sizeof SHARED / sizeof SHARED[0]; index++) {
        const bool applies = SHARED[index].trait == 0 || SHARED[index].trait & traits;
        GFOLD_CHECK(add_group(arguments, SHARED[index].title, SHARED[index].table(),
                              applies ? SHARED[index].names : NULL, true));
    }
    arguments->common = gfold_job_arguments_values(arguments, common_table());
    return improve_defaults(arguments, command->defaults);
}

void gfold_job_arguments_release(gfold_job_arguments *arguments) {
    for (size_t index = 0; index < arguments->table_count; index++) {
        free(arguments->values[index]);
    }
    for (size_t index = 0; index < arguments->entry_count; index++) {
        free(arguments->entries[index].axis);
    }
    free(arguments->operands);
}
