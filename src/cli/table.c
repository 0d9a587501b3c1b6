// Results that are CSV tables.
#include "cli/command.h"

gfold_status cli_start_table(cli_run *run, const char *file, const char *names, gfold_csv **csv) {
    const char *path = NULL;
    GFOLD_CHECK(cli_output(run, file, &path));
    GFOLD_CHECK(gfold_csv_create(path, csv));
    gfold_csv_names(*csv, names);
    return GFOLD_OK;
}

gfold_status cli_end_table(gfold_csv *csv, gfold_status status) {
    status = status == GFOLD_OK && csv != NULL ? gfold_csv_commit(csv) : status;
    gfold_csv_destroy(csv);
    return status;
}
