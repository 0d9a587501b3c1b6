#include "workflow/sdm/sdm.h"
#include <string.h>

#define SPACE_PREFIX "space."

static const gfold_option path_rows[] = {
    {GFOLD_OPTION(TEXT, "species", gfold_job_sdm_paths, species), .choices = "CSV",
     .help = "the responses: a row for each site, a column for each species"},
    {GFOLD_OPTION(TEXT, "env", gfold_job_sdm_paths, env), .choices = "CSV",
     .help = "the environment at each site; text columns are factors"},
    {GFOLD_OPTION(TEXT, "coords", gfold_job_sdm_paths, coords), .choices = "CSV",
     .help = "each site's two coordinates, for a spatial term"},
};

const gfold_option_table *gfold_job_sdm_path_table(void) {
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_job_sdm_paths, path_rows);
    return &table;
}

const gfold_option_table *gfold_job_sdm_site_table(void) {
    static const gfold_option_table table = {"gfold_job_sdm_paths", sizeof(gfold_job_sdm_paths),
                                             path_rows + 1, 2};
    return &table;
}

const gfold_option_table *gfold_job_sdm_relation_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(TEXT, "traits", gfold_job_sdm_relations, traits), .choices = "CSV",
         .help = "a row for each species, by name; traits shape what the species borrow from each other"},
        {GFOLD_OPTION(TEXT, "phylogeny", gfold_job_sdm_relations, phylogeny), .choices = "NEWICK",
         .help =
             "a tree with branch lengths and a tip for each species, so that relatives may respond alike"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(gfold_job_sdm_relations, rows);
    return &table;
}

gfold_status gfold_job_sdm_add_files(gfold_job *job, const gfold_survey_files *files) {
    const char *const paths[] = {files->species, files->env,    files->coords,
                                 files->folds,   files->traits, files->phylogeny};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (paths[i] != NULL && paths[i][0] != '\0') {
            GFOLD_CHECK(gfold_job_note_input(job, paths[i]));
        }
    }
    return GFOLD_OK;
}

size_t gfold_job_sdm_column_count(const gfold_sdm_schema *schema) {
    return 1 + gfold_design_columns(schema->env) + gfold_design_columns(schema->space);
}

// As with two tables that have no header.
static bool share_a_name(const gfold_design *env, const gfold_design *space) {
    for (size_t a = 0; a < gfold_design_columns(env); a++) {
        for (size_t b = 0; b < gfold_design_columns(space); b++) {
            if (strcmp(gfold_design_column_name(env, a), gfold_design_column_name(space, b)) == 0) {
                return true;
            }
        }
    }
    return false;
}

gfold_status gfold_job_sdm_column_names(const gfold_sdm_schema *schema, const char ***names) {
    const char *prefix = share_a_name(schema->env, schema->space) ? SPACE_PREFIX : "";
    const size_t count = gfold_job_sdm_column_count(schema);
    const size_t env_columns = gfold_design_columns(schema->env);
    size_t bytes = 0;
    for (size_t k = 0; k < gfold_design_columns(schema->space); k++) {
        bytes += sizeof SPACE_PREFIX + strlen(gfold_design_column_name(schema->space, k));
    }
    // Space's names follow the pointers, in one block.
    GFOLD_CHECK(JOB_NEW(*names, count + bytes / sizeof **names));
    char *text = (char *)(*names + count);
    (*names)[0] = "(Intercept)";
    for (size_t k = 0; k < env_columns; k++) {
        (*names)[1 + k] = gfold_design_column_name(schema->env, k);
    }
    for (size_t k = 0, used = 0; 1 + env_columns + k < count; k++) {
        (*names)[1 + env_columns + k] = text + used;
        used += 1 + (size_t)snprintf(text + used, bytes - used, "%s%s", prefix,
                                     gfold_design_column_name(schema->space, k));
    }
    return GFOLD_OK;
}
