#include "cli/sdm/sdm.h"

static const gfold_option path_rows[] = {
    {GFOLD_OPTION(TEXT, "species", cli_sdm_paths, species), .choices = "CSV",
     .help = "the responses: a row for each site, a column for each species"},
    {GFOLD_OPTION(TEXT, "env", cli_sdm_paths, env), .choices = "CSV",
     .help = "the environment at each site; text columns are factors"},
    {GFOLD_OPTION(TEXT, "coords", cli_sdm_paths, coords), .choices = "CSV",
     .help = "each site's two coordinates, for a spatial term"},
};

const gfold_option_table *cli_sdm_path_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(cli_sdm_paths, path_rows);
    return &table;
}

const gfold_option_table *cli_sdm_site_table(void) {
    static const gfold_option_table table = {"cli_sdm_paths", sizeof(cli_sdm_paths), path_rows + 1, 2};
    return &table;
}

gfold_status cli_sdm_add_files(cli_run *run, const gfold_survey_files *files) {
    const char *const paths[] = {files->species, files->env, files->coords, files->folds};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (paths[i] != NULL && paths[i][0] != '\0') {
            GFOLD_CHECK(cli_add_input(run, paths[i]));
        }
    }
    return GFOLD_OK;
}

size_t cli_sdm_column_count(const gfold_sdm_schema *schema) {
    return 1 + gfold_design_columns(schema->env) + gfold_design_columns(schema->space);
}

const char *cli_sdm_column_name(const gfold_sdm_schema *schema, size_t column) {
    const size_t env_columns = gfold_design_columns(schema->env);
    if (column == 0) {
        return "(Intercept)";
    }
    return column <= env_columns ? gfold_design_column_name(schema->env, column - 1)
                                 : gfold_design_column_name(schema->space, column - 1 - env_columns);
}
