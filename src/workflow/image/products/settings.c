#include "workflow/image/products/settings.h"

#include "workflow/job/state.h"

#include <string.h>

// What the run chose, such as the grid, comes before what the option's struct holds.
static const char *value_in_use(const gfold_job *job, const gfold_job_entry *entry,
                                char scratch[GFOLD_NUMBER_TEXT]) {
    const json_t *recorded = json_object_get(job->recorded_options, entry->option->name);
    if (json_is_number(recorded)) {
        return gfold_format_real(json_number_value(recorded), scratch);
    }
    const char *value = json_is_string(recorded) ? json_string_value(recorded)
                                                 : gfold_option_text(entry->option, entry->values, scratch);
    // An input is the same input in any folder, and the same run must write the same bytes.
    const char *slash = strrchr(value, '/');
    return slash != NULL && gfold_job_is_input(job, value) ? slash + 1 : value;
}

gfold_status gfold_job_image_describe_settings(const gfold_job *job, char **text) {
    const gfold_job_arguments *arguments = &job->arguments;
    size_t length = 0;
    FILE *lines = open_memstream(text, &length);
    if (lines == NULL) {
        return JOB_NO_MEMORY;
    }
    bool failed = fprintf(lines, "gridfold %s %s\n", gfold_version(), arguments->command->name) < 0;
    for (const gfold_job_entry *entry = arguments->entries;
         entry < arguments->entries + arguments->entry_count; entry++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const char *value = value_in_use(job, entry, scratch);
        // A penalty that is not there is not mentioned.
        const bool absent = strcmp(entry->option->name, "penalty-strength") == 0 && strcmp(value, "0") == 0;
        if (!(entry->option->traits & GFOLD_OPTION_NEUTRAL) && value[0] != '\0' && !absent) {
            failed |= fprintf(lines, "%s = %s\n", entry->option->name, value) < 0;
        }
    }
    return fclose(lines) != 0 || failed || *text == NULL ? JOB_NO_MEMORY : GFOLD_OK;
}
