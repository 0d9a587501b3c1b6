// host COMMAND FOLDER NAME=VALUE...: runs a job from C in memory, and then writes its results. A name that is
// one of the command's inputs takes a path.
#include <gridfold/workflow.h>
#include <stdio.h>
#include <string.h>

static gfold_status give(gfold_job *job, char *pair) {
    char *value = strchr(pair, '=');
    *value++ = '\0';
    for (size_t index = 0; gfold_job_get_input(job, index) != NULL; index++) {
        if (strcmp(gfold_job_get_input(job, index)->name, pair) == 0) {
            return gfold_job_add_file(job, pair, value);
        }
    }
    return gfold_job_set(job, pair, value);
}

int main(int count, char **words) {
    gfold_status status = GFOLD_OK;
    gfold_job *job = NULL;
    gfold_results *results = NULL;
    GFOLD_TRY(gfold_job_create(words[1], &job));
    for (int index = 3; index < count; index++) {
        GFOLD_TRY(give(job, words[index]));
    }
    GFOLD_TRY(gfold_job_run(job, NULL, &results));
    status = gfold_results_write(results, words[2], false);
done:
    if (status != GFOLD_OK) {
        fprintf(stderr, "%s\n", gfold_last_error());
    }
    gfold_results_destroy(results);
    gfold_job_destroy(job);
    return status != GFOLD_OK;
}
