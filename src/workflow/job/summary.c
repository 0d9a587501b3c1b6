// summary.json.
#include "workflow/job/state.h"
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    SUMMARY_FORMAT = 1
};

json_t *gfold_json_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void keep_message(void *user, gfold_log_level level, const char *message) {
    (void)level;
    *(json_t **)user = json_string(message);
}

// A path need not be UTF-8, which JSON must be and a logged message always is.
json_t *gfold_json_text(const char *text) {
    json_t *value = NULL;
    gfold_log(&(gfold_observer){.log = keep_message, .user = &value}, GFOLD_LOG_NOTE, "%s", text);
    return value;
}

json_t *gfold_json_option(const gfold_option *option, const char *text) {
    double number = 0;
    if (option->type == GFOLD_OPTION_FLAG) {
        return json_boolean(strcmp(text, "yes") == 0);
    }
    if (option->type == GFOLD_OPTION_TEXT || option->type == GFOLD_OPTION_CHOICE ||
        !gfold_parse_real(text, &number)) {
        return gfold_json_text(text);
    }
    if (option->type == GFOLD_OPTION_REAL) {
        return gfold_json_real(number);
    }
    // The largest seeds would lose digits in most readers of JSON.
    return number < 0x1p53 ? json_integer((json_int_t)number) : json_string(text);
}

gfold_status gfold_job_summarise(gfold_job *job, const char *format, ...) {
    va_list arguments;
    json_error_t error = {0};
    va_start(arguments, format);
    json_t *keys = json_vpack_ex(&error, 0, format, arguments);
    va_end(arguments);
    if (json_object_update_new(job->summary, keys) != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_HOST_MEMORY, "cannot add %s to the summary: %s", format, error.text);
    }
    return GFOLD_OK;
}

gfold_status gfold_job_record_option(gfold_job *job, const char *name, json_t *value) {
    return json_object_set_new(job->recorded_options, name, value) == 0 ? GFOLD_OK : JOB_NO_MEMORY;
}

// Each of these returns NULL when memory runs out, as Jansson does.

static json_t *finished(json_t *value, int failures) {
    if (failures != 0) {
        json_decref(value);
    }
    return failures == 0 ? value : NULL;
}

static json_t *list_options(const gfold_job *job) {
    const gfold_job_arguments *arguments = &job->arguments;
    json_t *options = json_object();
    int failures = 0;
    for (const gfold_job_entry *entry = arguments->entries;
         entry < arguments->entries + arguments->entry_count; entry++) {
        char scratch[GFOLD_NUMBER_TEXT];
        const gfold_option *option = entry->option;
        failures |= json_object_set_new(
            options, option->name,
            entry->axis != NULL
                ? gfold_json_text(entry->axis)
                : gfold_json_option(option, gfold_option_text(option, entry->values, scratch)));
    }
    return finished(options, failures | json_object_update(options, job->recorded_options));
}

static json_t *list_inputs(const gfold_job *job) {
    json_t *paths = json_array();
    int failures = 0;
    for (size_t index = 0; index < job->folder.input_count; index++) {
        failures |= json_array_append_new(paths, gfold_json_text(job->folder.inputs[index].path));
    }
    return finished(paths, failures);
}

// The peak is that of the fullest device, which is what --memory-limit bounds.
static json_t *list_devices(const gfold_job *job, json_int_t *peak_bytes) {
    json_t *ids = json_array();
    int failures = 0;
    for (size_t index = 0; index < job->context_count; index++) {
        gfold_context_usage usage;
        gfold_context_get_usage(job->contexts[index], &usage, sizeof usage);
        *peak_bytes = (json_int_t)usage.peak_bytes > *peak_bytes ? (json_int_t)usage.peak_bytes : *peak_bytes;
        failures |= json_array_append_new(ids, json_string(gfold_context_device(job->contexts[index])->id));
    }
    return finished(ids, failures);
}

static json_t *list_device_notes(const gfold_job *job) {
    json_t *notes = json_array();
    int failures = 0;
    for (size_t index = 0; index < job->context_count; index++) {
        const char *note = NULL;
        for (size_t at = 0; (note = gfold_context_note(job->contexts[index], at)) != NULL; at++) {
            failures |= json_array_append_new(notes, gfold_json_text(note));
        }
    }
    return finished(notes, failures);
}

gfold_status gfold_job_sign_summary(const gfold_job *job, json_t *summary, json_t *files) {
    const bool added = json_object_set_new(summary, "run", json_string(job->folder.identity)) == 0 &&
                       json_object_set(summary, "files", files) == 0;
    return added ? GFOLD_OK : JOB_NO_MEMORY;
}

gfold_status gfold_write_summary_file(const char *path, const json_t *summary) {
    gfold_status status = GFOLD_OK;
    gfold_draft *draft = NULL;
    FILE *stream = NULL;
    GFOLD_TRY(gfold_draft_create(path, &draft));
    GFOLD_TRY(gfold_draft_stream(draft, &stream));
    const bool dumped = json_dumpf(summary, stream, JOB_SUMMARY_STYLE) == 0;
    GFOLD_TRY(dumped || ferror(stream) ? GFOLD_OK : JOB_NO_MEMORY);
    fputc('\n', stream);
    GFOLD_TRY(gfold_draft_commit(draft));
done:
    gfold_draft_destroy(draft);
    return status;
}

// The job keeps it, for its results.
gfold_status gfold_job_write_summary(gfold_job *job) {
    GFOLD_CHECK(gfold_job_claim_output(job, ""));
    json_int_t peak_bytes = 0;
    json_t *devices = list_devices(job, &peak_bytes);
    json_t *summary = json_pack(
        "{s:i s:s s:s s:o s:o s:o s:o s:I s:O s:O s:{s:f s:f s:f s:f}}", "format", SUMMARY_FORMAT, "version",
        gfold_version(), "command", job->arguments.command->name, "inputs", list_inputs(job), "options",
        list_options(job), "devices", devices, "device_notes", list_device_notes(job), "peak_device_bytes",
        peak_bytes, "warnings", job->events.warnings, "warning_codes", job->events.warning_codes, "seconds",
        "read", job->phase_seconds[JOB_PHASE_READ], "compile", gfold_job_compile_seconds(job), "train",
        job->phase_seconds[JOB_PHASE_TRAIN], "total", gfold_seconds() - job->started);
    if (json_object_update(summary, job->summary) != 0) {
        json_decref(summary);
        return JOB_NO_MEMORY;
    }
    json_decref(job->summary);
    job->summary = summary;
    return gfold_job_publish(job, summary);
}
