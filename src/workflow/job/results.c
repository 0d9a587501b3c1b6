// A finished job's files, read when they are first asked for.
#include "core/memory.h"
#include "core/text.h"
#include "workflow/job/state.h"
#include <errno.h>
#include <math.h>
#include <sys/stat.h>

typedef struct result {
    const char *name;
    char *path;
    bool in_folder;
    const void *bytes; // NULL until they are read
    size_t count;
    void *loaded; // those bytes, if they came from the folder
    gfold_arrays *arrays;
    gfold_array matrix; // of a table; it has no data until it is made
    const char **headings;
} result;

struct gfold_results {
    gfold_job *job; // has the files in memory, and knows how to write a folder
    char *summary, *report;
    size_t count;
    result files[JOB_MAX_RESULTS];
};

static gfold_status locate(const gfold_job *job, result *file) {
    const char *staged = json_string_value(json_object_get(job->folder.staged, file->name));
    for (size_t index = 0; index < job->folder.memory_count; index++) {
        if (strcmp(gfold_memory_file_path(job->folder.in_memory[index]), staged) == 0) {
            file->bytes = gfold_memory_file_bytes(job->folder.in_memory[index], &file->count);
            return gfold_copy_text(staged, &file->path);
        }
    }
    // The host may change its working folder later.
    char path[JOB_LONG_PATH];
    snprintf(path, sizeof path, "%s/%s", job->arguments.common->out, file->name);
    file->in_folder = true;
    file->path = realpath(path, NULL);
    return file->path != NULL ? GFOLD_OK : gfold_copy_text(path, &file->path);
}

// The summary may also list what an earlier run left in the folder.
static gfold_status list_files(gfold_results *results) {
    const gfold_job *job = results->job;
    const json_t *files = json_object_get(job->summary, "files");
    if (job->info.results[0] == NULL || !gfold_job_leads(job)) {
        return GFOLD_OK;
    }
    for (size_t index = 0; index < json_array_size(files); index++) {
        const char *name = json_string_value(json_array_get(files, index));
        if (json_object_get(job->folder.staged, name) != NULL) {
            results->files[results->count++].name = name;
        }
    }
    results->files[results->count++].name = "summary.json";
    for (size_t index = 0; index < results->count; index++) {
        GFOLD_CHECK(locate(job, &results->files[index]));
    }
    return GFOLD_OK;
}

gfold_status gfold_results_create(gfold_job *job, gfold_results **results) {
    gfold_status status = GFOLD_OK;
    gfold_results *made = NULL;
    GFOLD_CHECK(GFOLD_NEW(made, 1));
    gfold_references_add(&job->references);
    made->job = job;
    made->summary = json_dumps(job->summary, JOB_SUMMARY_STYLE);
    made->report = gfold_job_respell(job, job->events.report != NULL ? job->events.report : "");
    GFOLD_TRY(made->summary != NULL && made->report != NULL ? GFOLD_OK : JOB_NO_MEMORY);
    GFOLD_TRY(list_files(made));
    *results = made;
    made = NULL;
done:
    gfold_results_destroy(made);
    return status;
}

void gfold_results_destroy(gfold_results *results) {
    if (results == NULL) {
        return;
    }
    for (result *file = results->files; file < results->files + results->count; file++) {
        free(file->path);
        free(file->loaded);
        free((void *)file->matrix.data);
        free(file->headings);
        gfold_arrays_destroy(file->arrays);
    }
    free(results->summary);
    free(results->report);
    gfold_job_release(results->job);
    free(results);
}

const char *gfold_results_report(const gfold_results *results) {
    return results != NULL ? results->report : NULL;
}

const char *gfold_results_summary(const gfold_results *results) {
    return results != NULL ? results->summary : NULL;
}

gfold_status gfold_results_number(const gfold_results *results, const char *keys, double *number) {
    GFOLD_REQUIRE(results != NULL && keys != NULL && number != NULL);
    const json_t *value = results->job->summary;
    for (const char *key = keys; value != NULL && *key != '\0'; key += *key == '.') {
        const size_t length = strcspn(key, ".");
        const bool is_index = json_is_array(value) && length > 0 && strspn(key, "0123456789") == length;
        value =
            is_index ? json_array_get(value, strtoul(key, NULL, 10)) : json_object_getn(value, key, length);
        key += length;
    }
    if (!json_is_number(value) && !json_is_boolean(value) && !json_is_null(value)) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "the summary of %s has no number at '%.200s'; gfold_results_summary shows its keys",
                          results->job->info.command, keys);
    }
    *number = json_is_null(value)      ? NAN
              : json_is_boolean(value) ? json_is_true(value)
                                       : json_number_value(value);
    return GFOLD_OK;
}

const char *gfold_results_name(const gfold_results *results, size_t index) {
    return results != NULL && index < results->count ? results->files[index].name : NULL;
}

// `count` if there is none.
static size_t index_of(const gfold_results *results, const char *name, const char *extension) {
    size_t index = 0;
    while (index < results->count && (strncmp(results->files[index].name, name, strlen(name)) != 0 ||
                                      strcmp(results->files[index].name + strlen(name), extension) != 0)) {
        index++;
    }
    return index;
}

// A later run may have replaced the folder's files. So that one that does so meanwhile is noticed too, this
// comes after the reading, whose `status` it passes on.
static gfold_status check_unchanged(const gfold_results *results, const result *file, gfold_status status) {
    return !file->in_folder || gfold_folder_still_holds(&results->job->folder, file->name, file->path)
               ? status
               : GFOLD_FAIL(GFOLD_ERROR_INPUT,
                            "%s has been replaced or removed since this job wrote it; read results before "
                            "their folder is "
                            "used again, or give each job a folder of its own",
                            file->path);
}

const char *gfold_results_path(const gfold_results *results, const char *name) {
    if (results == NULL || name == NULL) {
        return NULL;
    }
    const size_t index = index_of(results, name, "");
    return index < results->count && check_unchanged(results, &results->files[index], GFOLD_OK) == GFOLD_OK
               ? results->files[index].path
               : NULL;
}

static gfold_status find(gfold_results *results, const char *name, const char *extension, result **file) {
    *file = &results->files[index_of(results, name, extension)];
    if (*file < results->files + results->count) {
        return GFOLD_OK;
    }
    char names[1024] = "";
    for (size_t index = 0; index < results->count; index++) {
        gfold_append(names, sizeof names, "%s%s", index > 0 ? ", " : "", results->files[index].name);
    }
    return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "the results have no %s'%.200s'; they hold %s",
                      *extension != '\0' ? "image or table " : "", name,
                      results->count > 0 ? names : "no files");
}

static gfold_status read_whole(result *file) {
    struct stat found;
    FILE *stream = fopen(file->path, "rb");
    bool whole = false;
    if (stream != NULL && fstat(fileno(stream), &found) == 0) {
        free(file->loaded);
        file->count = (size_t)found.st_size;
        file->loaded = malloc(file->count + 1);
        whole = file->loaded != NULL && fread(file->loaded, 1, file->count, stream) == file->count;
    }
    const gfold_status status =
        whole ? GFOLD_OK : GFOLD_FAIL(GFOLD_ERROR_SYSTEM, "cannot read %s: %s", file->path, strerror(errno));
    if (stream != NULL) {
        fclose(stream);
    }
    return status;
}

static gfold_status load(const gfold_results *results, result *file) {
    if (file->bytes == NULL) {
        GFOLD_CHECK(check_unchanged(results, file, read_whole(file)));
        file->bytes = file->loaded;
    }
    return GFOLD_OK;
}

gfold_status gfold_results_bytes(gfold_results *results, const char *name, const void **bytes,
                                 size_t *count) {
    GFOLD_REQUIRE(results != NULL && name != NULL && bytes != NULL && count != NULL);
    result *file = NULL;
    GFOLD_CHECK(find(results, name, "", &file));
    GFOLD_CHECK(load(results, file));
    *bytes = file->bytes;
    *count = file->count;
    return GFOLD_OK;
}

static gfold_status parse(const gfold_results *results, result *file) {
    if (file->arrays != NULL) {
        return GFOLD_OK;
    }
    gfold_arrays *arrays = NULL;
    const gfold_status status = check_unchanged(results, file, gfold_arrays_read(file->path, &arrays));
    if (status == GFOLD_OK) {
        file->arrays = arrays;
    } else {
        gfold_arrays_destroy(arrays);
    }
    return status;
}

gfold_status gfold_results_arrays(gfold_results *results, const char *name, const gfold_arrays **arrays) {
    GFOLD_REQUIRE(results != NULL && name != NULL && arrays != NULL);
    result *file = NULL;
    GFOLD_CHECK(find(results, name, "", &file));
    GFOLD_CHECK(parse(results, file));
    *arrays = file->arrays;
    return GFOLD_OK;
}

static gfold_status make_matrix(result *file) {
    const gfold_array *first = gfold_arrays_get(file->arrays, 0);
    const size_t rows = first->shape[0], all = gfold_arrays_count(file->arrays);
    size_t columns = 0;
    for (size_t index = 0; index < all; index++) {
        columns += gfold_arrays_get(file->arrays, index)->type == GFOLD_FLOAT64;
    }
    double *values = NULL;
    GFOLD_CHECK(file->headings == NULL ? GFOLD_NEW(file->headings, columns) : GFOLD_OK);
    GFOLD_CHECK(GFOLD_NEW(values, gfold_product(rows, columns)));
    for (size_t index = 0, column = 0; index < all; index++) {
        const gfold_array *source = gfold_arrays_get(file->arrays, index);
        if (source->type == GFOLD_FLOAT64) {
            for (size_t row = 0; row < rows; row++) {
                values[row * columns + column] = ((const double *)source->data)[row];
            }
            file->headings[column++] = gfold_arrays_name(file->arrays, index);
        }
    }
    file->matrix = (gfold_array){.size = sizeof file->matrix,
                                 .data = values,
                                 .type = GFOLD_FLOAT64,
                                 .rank = 2,
                                 .shape = {rows, columns},
                                 .labels = {first->type == GFOLD_TEXT ? first->data : NULL, file->headings}};
    return GFOLD_OK;
}

gfold_status gfold_results_array(gfold_results *results, const char *name, const gfold_array **array) {
    GFOLD_REQUIRE(results != NULL && name != NULL && array != NULL);
    if (index_of(results, name, "") < results->count) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "gfold_results_array takes a name without its extension, not '%s'", name);
    }
    const bool is_image = index_of(results, name, ".fits") < results->count;
    result *file = NULL;
    GFOLD_CHECK(find(results, name, is_image ? ".fits" : ".csv", &file));
    GFOLD_CHECK(parse(results, file));
    GFOLD_CHECK(is_image || file->matrix.data != NULL ? GFOLD_OK : make_matrix(file));
    *array = is_image ? gfold_arrays_get(file->arrays, 0) : &file->matrix;
    return GFOLD_OK;
}

static gfold_status copy_into_folder(const gfold_results *results, gfold_job *job, result *file) {
    GFOLD_CHECK(gfold_job_claim_output(job, file->name));
    GFOLD_CHECK(load(results, file));
    return gfold_job_write_bytes(job, file->name, file->bytes, file->count);
}

// Through a stand-in for the job, with the same identity and inputs, whose --out is that folder.
gfold_status gfold_results_write(gfold_results *results, const char *folder, bool overwrite) {
    GFOLD_REQUIRE(results != NULL && folder != NULL && folder[0] != '\0');
    const gfold_job *job = results->job;
    if (results->count == 0 || job->partial) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "this job of %s made no files to write; gfold_results_summary has what it found",
                          job->info.command);
    }
    gfold_status status = GFOLD_OK;
    gfold_job *writer = NULL;
    json_t *summary = json_copy(job->summary);
    GFOLD_TRY(summary != NULL ? gfold_job_create(job->info.command, &writer) : JOB_NO_MEMORY);
    GFOLD_TRY(gfold_job_give(writer, "out", folder));
    writer->arguments.common->overwrite = overwrite;
    GFOLD_TRY(gfold_job_copy_identity(job, writer));
    for (size_t index = 0; index + 1 < results->count; index++) {
        GFOLD_TRY(copy_into_folder(results, writer, &results->files[index]));
    }
    GFOLD_TRY(gfold_job_publish(writer, summary));
done:
    if (writer != NULL) {
        gfold_folder_leave(&writer->folder);
    }
    gfold_job_destroy(writer);
    json_decref(summary);
    return gfold_job_respell_error(job, status);
}
