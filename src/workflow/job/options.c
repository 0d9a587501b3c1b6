// Storing and reading a job's options.
#include "plot/plot.h"
#include "workflow/job/state.h"
#include <string.h>

static gfold_status set_axis(gfold_job_entry *entry, const char *values) {
    free(entry->axis);
    entry->axis = values != NULL ? strdup(values) : NULL;
    return values == NULL || entry->axis != NULL ? GFOLD_OK : JOB_NO_MEMORY;
}

// Every table that has the name gets the value, so that one --seed reaches the folds and the model alike.
gfold_status gfold_job_entry_set(gfold_job_arguments *arguments, gfold_job_entry *entry, const char *text) {
    const gfold_option *option = entry->option;
    const bool several = option->traits & GFOLD_OPTION_TUNABLE && strpbrk(text, ",:") != NULL;
    if (several && !(arguments->traits & JOB_TUNES)) {
        // The only texts that are tuned are a network's widths.
        const char *form = option->type == GFOLD_OPTION_REAL   ? ", with a decimal point"
                           : option->type == GFOLD_OPTION_TEXT ? ", with layers joined as in 10-10"
                                                               : "";
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--%s takes one value here%s, not '%.80s'; lists and ranges are for cv",
                          option->name, form, text);
    }
    GFOLD_CHECK(set_axis(entry, several ? text : NULL));
    for (size_t index = 0; !several && index < arguments->table_count; index++) {
        const gfold_option *namesake = gfold_option_find(arguments->tables[index], option->name);
        if (namesake != NULL && namesake->type == option->type &&
            gfold_options_set(arguments->tables[index], arguments->values[index], option->name, text) !=
                GFOLD_OK) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "--%s", gfold_last_error());
        }
    }
    return GFOLD_OK;
}

const char *gfold_job_entry_text(const gfold_job_entry *entry, char scratch[GFOLD_NUMBER_TEXT]) {
    return entry->axis != NULL ? entry->axis : gfold_option_text(entry->option, entry->values, scratch);
}

const char *gfold_job_option_initial(const gfold_option *option) {
    const char *zero = option->type == GFOLD_OPTION_FLAG   ? "no"
                       : option->type == GFOLD_OPTION_TEXT ? ""
                                                           : "0";
    return option->initial != NULL ? option->initial : zero;
}

gfold_status gfold_job_give(gfold_job *job, const char *name, const char *text) {
    gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, name);
    if (entry == NULL) {
        return gfold_job_refuse_option(&job->arguments, name);
    }
    entry->given = true;
    return gfold_job_entry_set(&job->arguments, entry, text);
}

static gfold_status apply_variable(gfold_job *job, const char *name, const char *variable) {
    const gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, name);
    const char *value = getenv(variable);
    if (entry == NULL || entry->given || value == NULL || *value == '\0' ||
        gfold_job_give(job, name, value) == GFOLD_OK) {
        return GFOLD_OK;
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s stands for %s", variable, gfold_last_error());
}

gfold_status gfold_job_apply_environment(gfold_job *job) {
    // Advice is about every device, whichever one is the habit.
    GFOLD_CHECK(job->arguments.traits & JOB_ADVISED ? GFOLD_OK
                                                    : apply_variable(job, "device", "GRIDFOLD_DEVICE"));
    return apply_variable(job, "kernels", "GRIDFOLD_KERNELS");
}

void *gfold_job_values(gfold_job *job, const gfold_option_table *table) {
    return gfold_job_arguments_values(&job->arguments, table);
}

bool gfold_job_given(const gfold_job *job, const char *option) {
    const gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, option);
    return entry != NULL && entry->given;
}

size_t gfold_job_operand_count(const gfold_job *job) {
    return job->arguments.operand_count;
}

const char *gfold_job_operand(const gfold_job *job, size_t index) {
    return job->arguments.operands[index];
}

uint64_t gfold_job_seed(const gfold_job *job) {
    return job->arguments.common->seed;
}

bool gfold_job_wants_plots(const gfold_job *job) {
    return job->arguments.common->plots && gfold_plot_available();
}

int gfold_job_fold_count(gfold_job *job) {
    return job->arguments.traits & JOB_TUNES ? job->arguments.common->folds : 0;
}

const char *gfold_job_axis(const gfold_job *job, const char *name) {
    const gfold_job_entry *entry = gfold_job_arguments_find(&job->arguments, name);
    return entry != NULL ? entry->axis : NULL;
}

void gfold_job_next_item(const char **list, char item[64]) {
    const size_t length = strcspn(*list, ",");
    snprintf(item, 64, "%.*s", (int)length, *list);
    *list = (*list)[length] == ',' ? *list + length + 1 : NULL;
}
