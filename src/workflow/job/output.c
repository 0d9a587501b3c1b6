// Where a job's results go: to the folder of --out, or else to files in memory.
#include "workflow/job/state.h"
#include <string.h>

bool gfold_job_has_folder(const gfold_job *job) {
    return job->arguments.common->out[0] != '\0' && !(job->arguments.traits & JOB_ADVISED);
}

gfold_status gfold_job_reserve_output(gfold_job *job) {
    if (job->folder.reserved || job->arguments.traits & JOB_ADVISED) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_job_identify(job));
    return gfold_job_has_folder(job) ? gfold_folder_reserve(job) : GFOLD_OK;
}

static gfold_status claim(const gfold_job *job, const char *name) {
    const bool left_out = strstr(name, ".png") != NULL && !gfold_job_wants_plots(job);
    return gfold_job_has_folder(job) && !left_out ? gfold_folder_claim(job, name) : GFOLD_OK;
}

gfold_status gfold_job_claim_output(gfold_job *job, const char *names) {
    if (job->arguments.traits & JOB_ADVISED) {
        return GFOLD_OK;
    }
    if (!job->folder.claimed) {
        job->folder.claimed = true;
        GFOLD_CHECK(gfold_job_reserve_output(job));
        GFOLD_CHECK(gfold_job_identify(job));
        GFOLD_CHECK(claim(job, "summary.json"));
    }
    for (; *names != '\0'; names += strspn(names, " ")) {
        char name[64];
        const size_t length = strcspn(names, " ");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        GFOLD_CHECK(claim(job, name));
        names += length;
    }
    return GFOLD_OK;
}

static gfold_status stage(gfold_job *job, const char *name) {
    gfold_job_folder *folder = &job->folder;
    char in_folder[2 * JOB_LONG_PATH];
    const char *path = in_folder;
    if (gfold_job_has_folder(job)) {
        GFOLD_CHECK(gfold_folder_stage(job, name, in_folder));
    } else {
        GFOLD_CHECK(gfold_memory_file_create(name, NULL, &folder->in_memory[folder->memory_count]));
        path = gfold_memory_file_path(folder->in_memory[folder->memory_count++]);
    }
    return json_object_set_new(folder->staged, name, json_string_nocheck(path)) == 0 ? GFOLD_OK
                                                                                     : JOB_NO_MEMORY;
}

gfold_status gfold_job_output(gfold_job *job, const char *name, const char **path) {
    // So that what a job says of its results cannot fall behind what it writes.
    if (!gfold_list_includes(job->arguments.command->results, ' ', name)) {
        return GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "%s does not list %s among its results; report this bug",
                          job->info.command, name);
    }
    GFOLD_CHECK(gfold_job_check_cancelled(job));
    GFOLD_CHECK(gfold_job_claim_output(job, ""));
    GFOLD_CHECK(json_object_get(job->folder.staged, name) == NULL ? stage(job, name) : GFOLD_OK);
    *path = json_string_value(json_object_get(job->folder.staged, name));
    return GFOLD_OK;
}

gfold_status gfold_write_bytes(const char *path, const void *bytes, size_t count) {
    gfold_status status = GFOLD_OK;
    gfold_draft *draft = NULL;
    FILE *stream = NULL;
    GFOLD_TRY(gfold_draft_create(path, &draft));
    GFOLD_TRY(gfold_draft_stream(draft, &stream));
    fwrite(bytes, 1, count, stream);
    GFOLD_TRY(gfold_draft_commit(draft));
done:
    gfold_draft_destroy(draft);
    return status;
}

gfold_status gfold_job_write_bytes(gfold_job *job, const char *name, const void *bytes, size_t count) {
    const char *path = NULL;
    GFOLD_CHECK(gfold_job_output(job, name, &path));
    return gfold_write_bytes(path, bytes, count);
}

gfold_status gfold_job_start_table(gfold_job *job, const char *file, const char *names, gfold_csv **csv) {
    const char *path = NULL;
    GFOLD_CHECK(gfold_job_output(job, file, &path));
    GFOLD_CHECK(gfold_csv_create(path, csv));
    gfold_csv_names(*csv, names);
    return GFOLD_OK;
}

gfold_status gfold_job_end_table(gfold_csv *csv, gfold_status status) {
    status = status == GFOLD_OK && csv != NULL ? gfold_csv_commit(csv) : status;
    gfold_csv_destroy(csv);
    return status;
}

static gfold_status publish_in_memory(gfold_job *job, json_t *summary) {
    gfold_status status = GFOLD_OK;
    json_t *files = json_array();
    const char *name = NULL;
    json_t *path = NULL;
    gfold_memory_file *const *file = job->folder.in_memory;
    json_object_foreach(job->folder.staged, name, path) {
        const bool written = gfold_memory_file_bytes(*file++, &(size_t){0}) != NULL;
        GFOLD_TRY(!written || json_array_append_new(files, json_string(name)) == 0 ? GFOLD_OK
                                                                                   : JOB_NO_MEMORY);
    }
    GFOLD_TRY(gfold_job_sign_summary(job, summary, files));
    GFOLD_TRY(stage(job, "summary.json"));
    status = gfold_write_summary_file(json_string_value(json_object_get(job->folder.staged, "summary.json")),
                                      summary);
done:
    json_decref(files);
    return status;
}

gfold_status gfold_job_publish(gfold_job *job, json_t *summary) {
    return gfold_job_has_folder(job) ? gfold_folder_publish(job, summary) : publish_in_memory(job, summary);
}

void gfold_job_folder_release(gfold_job_folder *folder) {
    for (size_t index = 0; index < folder->input_count; index++) {
        free(folder->inputs[index].path);
    }
    for (size_t index = 0; index < folder->memory_count; index++) {
        gfold_memory_file_destroy(folder->in_memory[index]);
    }
    free(folder->inputs);
    json_decref(folder->staged);
    json_decref(folder->stamps);
}
