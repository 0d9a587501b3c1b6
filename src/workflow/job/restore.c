// Results that a host has stored as the bytes of their files.
#include "core/memory.h"
#include "core/text.h"
#include "workflow/job/state.h"
#include <string.h>

static gfold_status read_summary(const gfold_arrays *files, json_t **summary) {
    for (size_t index = 0; index < gfold_arrays_count(files); index++) {
        const gfold_array *file = gfold_arrays_get(files, index);
        GFOLD_REQUIRE(file->type == GFOLD_UINT8 && file->rank == 1 && file->strides[0] == 1);
    }
    const gfold_array *file = gfold_arrays_find(files, "summary.json");
    json_error_t error = {.text = "it is missing"};
    *summary = file != NULL ? json_loadb(file->data, file->shape[0], 0, &error) : NULL;
    if (*summary == NULL || json_unpack_ex(*summary, &error, JSON_VALIDATE_ONLY, "{s:s s:s s:[]}", "command",
                                           "run", "files") != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "summary.json is not one that gridfold wrote (%s); run the command again",
                          error.text);
    }
    return GFOLD_OK;
}

static gfold_status copy_file(gfold_job *job, const char *name, const gfold_array *file) {
    if (!gfold_list_includes(job->arguments.command->results, ' ', name)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s makes no file '%.200s'; results of a later release need that release",
                          job->info.command, name);
    }
    return gfold_job_write_bytes(job, name, file->data, file->shape[0]);
}

// Through a job that never runs, and that takes its identity from the summary.
gfold_status gfold_results_restore(const gfold_arrays *files, gfold_results **results) {
    GFOLD_REQUIRE(results != NULL);
    *results = NULL;
    GFOLD_REQUIRE(files != NULL);
    gfold_status status = GFOLD_OK;
    json_t *summary = NULL;
    gfold_job *job = NULL;
    GFOLD_TRY(read_summary(files, &summary));
    GFOLD_TRY(gfold_job_create(json_string_value(json_object_get(summary, "command")), &job));
    snprintf(job->folder.identity, sizeof job->folder.identity, "%s",
             json_string_value(json_object_get(summary, "run")));
    memcpy(job->folder.first_identity, job->folder.identity, sizeof job->folder.identity);
    job->folder.identity_is_final = true;
    for (size_t index = 0; index < gfold_arrays_count(files); index++) {
        const char *name = gfold_arrays_name(files, index);
        GFOLD_TRY(strcmp(name, "summary.json") != 0 ? copy_file(job, name, gfold_arrays_get(files, index))
                                                    : GFOLD_OK);
    }
    GFOLD_TRY(json_object_update(job->summary, summary) == 0 ? GFOLD_OK : JOB_NO_MEMORY);
    GFOLD_TRY(gfold_job_publish(job, job->summary));
    status = gfold_results_create(job, results);
done:
    gfold_job_destroy(job);
    json_decref(summary);
    return status;
}
