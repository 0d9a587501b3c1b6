// Results that are CSV tables.
#include "workflow/job/command.h"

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
