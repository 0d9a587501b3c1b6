// --penalty, a file that holds what --penalty-source takes.
#include "workflow/image/fit/workload.h"

#include <errno.h>
#include <string.h>

typedef struct penalty_options {
    size_t size;
    char path[JOB_PATH];
} penalty_options;

const gfold_option_table *gfold_job_image_penalty_table(void) {
    static const gfold_option options[] = {
        {GFOLD_OPTION(TEXT, "penalty", penalty_options, path), .choices = "FILE.cl",
         .help = "a file that holds the OpenCL C of --penalty-source; see --penalty-strength"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(penalty_options, options);
    return &table;
}

static gfold_status read_source(const char *path, char source[GFOLD_PENALTY_SOURCE_TEXT]) {
    FILE *file = fopen(path, "rb");
    const size_t length = file != NULL ? fread(source, 1, GFOLD_PENALTY_SOURCE_TEXT, file) : 0;
    const int cause = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    const bool usable = cause == 0 && length > 0 && length < GFOLD_PENALTY_SOURCE_TEXT &&
                        memchr(source, '\0', length) == NULL;
    source[usable ? length : 0] = '\0';
    if (cause != 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read the penalty %s: %s; check the path", path,
                          strerror(cause));
    }
    if (!usable) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "the penalty %s must be OpenCL C as plain text, of 1 to %d bytes", path,
                          GFOLD_PENALTY_SOURCE_TEXT - 1);
    }
    // Some editors start a file with a byte order mark, which compilers take only at the start of a program.
    if (strncmp(source, "\xEF\xBB\xBF", 3) == 0) {
        memmove(source, source + 3, length - 2);
    }
    return GFOLD_OK;
}

gfold_status gfold_job_image_read_penalty(gfold_job *job, gfold_image_options *options) {
    const penalty_options *file = gfold_job_values(job, gfold_job_image_penalty_table());
    if (file->path[0] == '\0') {
        const bool strength =
            options->penalty_strength > 0 || gfold_job_axis(job, "penalty-strength") != NULL;
        return strength && options->penalty_source[0] == '\0'
                   ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                "--penalty-strength needs a penalty; give one with --penalty FILE.cl")
                   : GFOLD_OK;
    }
    if (gfold_job_given(job, "penalty-source")) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--penalty and --penalty-source are both given; leave one out");
    }
    GFOLD_CHECK(gfold_job_note_input(job, file->path));
    return read_source(file->path, options->penalty_source);
}
