#include "workflow/job/commands.h"
#include "workflow/sdm/sdm.h"
#include <gridfold/file.h>

typedef struct simulate_options {
    size_t size;
    char model[JOB_PATH];
} simulate_options;

static const gfold_option_table *simulate_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(TEXT, "model", simulate_options, model), .choices = "NPZ",
         .help = "draw from this fit, at the sites of --env"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(simulate_options, rows);
    return &table;
}

static gfold_status write_responses(gfold_job *job, const gfold_community *community) {
    gfold_status status = GFOLD_OK;
    const size_t sites = (size_t)community->options->sites;
    const size_t species = (size_t)community->options->species;
    gfold_csv *csv = NULL;
    float *row = NULL;
    GFOLD_TRY(JOB_NEW(row, species));
    GFOLD_TRY(gfold_job_start_table(job, "species.csv", "site", &csv));
    for (size_t j = 0; j < species; j++) {
        gfold_job_sdm_add_name(csv, NULL, "sp", j);
    }
    for (size_t site = 0; site < sites; site++) {
        GFOLD_TRY(gfold_csv_end_row(csv));
        GFOLD_TRY(gfold_community_responses(community, site, 1, row));
        gfold_job_sdm_add_name(csv, NULL, "site", site);
        gfold_csv_floats(csv, row, species);
        GFOLD_TRY(gfold_job_sdm_report_sites(job, site + 1, sites));
    }
done:
    free(row);
    return gfold_job_end_table(csv, status);
}

static gfold_status write_environment(gfold_job *job, const gfold_community *community) {
    gfold_status status = GFOLD_OK;
    const gfold_community_options *options = community->options;
    const size_t covariates = (size_t)options->covariates;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "env.csv", options->groups > 0 ? "site,plot" : "site", &csv));
    for (size_t k = 0; k < covariates; k++) {
        gfold_job_sdm_add_name(csv, NULL, "env", k);
    }
    for (size_t site = 0; site < (size_t)options->sites; site++) {
        GFOLD_TRY(gfold_csv_end_row(csv));
        gfold_job_sdm_add_name(csv, NULL, "site", site);
        if (options->groups > 0) {
            gfold_job_sdm_add_name(csv, NULL, "plot", site % (size_t)options->groups);
        }
        gfold_job_sdm_add_values(csv, community->env + site * covariates, covariates);
    }
done:
    return gfold_job_end_table(csv, status);
}

// Every inner node has two children, so the walk needs no stack.
static void print_tree(FILE *file, const gfold_community *community, const uint32_t *children) {
    const size_t species = (size_t)community->options->species, root = 2 * species - 2;
    for (size_t node = root;; node = children[2 * (size_t)community->tree_parents[node] + 1]) {
        for (; node >= species; node = children[2 * node]) {
            fputc('(', file);
        }
        fprintf(file, "sp%zu", node + 1);
        for (; node != root; node = community->tree_parents[node]) {
            char length[GFOLD_NUMBER_TEXT];
            const bool is_first = children[2 * (size_t)community->tree_parents[node]] == node;
            fprintf(file, ":%s%c", gfold_format_real(community->tree_lengths[node], length),
                    is_first ? ',' : ')');
            if (is_first) {
                break;
            }
        }
        if (node == root) {
            fputs(";\n", file);
            return;
        }
    }
}

static gfold_status write_tree(gfold_job *job, const gfold_community *community) {
    gfold_status status = GFOLD_OK;
    const size_t root = 2 * (size_t)community->options->species - 2;
    const char *path = NULL;
    gfold_draft *draft = NULL;
    FILE *file = NULL;
    uint32_t *children = NULL;
    GFOLD_TRY(JOB_NEW(children, 2 * (root + 1)));
    for (uint32_t node = 0; node < root; node++) {
        uint32_t *pair = &children[2 * (size_t)community->tree_parents[node]];
        pair[0] = pair[1];
        pair[1] = node;
    }
    GFOLD_TRY(gfold_job_output(job, "tree.nwk", &path));
    GFOLD_TRY(gfold_draft_create(path, &draft));
    GFOLD_TRY(gfold_draft_stream(draft, &file));
    print_tree(file, community, children);
    status = gfold_draft_commit(draft);
done:
    gfold_draft_destroy(draft);
    free(children);
    return status;
}

static gfold_status write_covariates_and_truth(gfold_job *job, const gfold_community *community) {
    gfold_status status = GFOLD_OK;
    const gfold_community_options *options = community->options;
    const size_t covariates = (size_t)options->covariates;
    const char **names = NULL;
    char(*numbered)[GFOLD_NUMBER_TEXT] = NULL;
    GFOLD_TRY(JOB_NEW(names, covariates + 3));
    GFOLD_TRY(JOB_NEW(numbered, covariates));
    names[0] = "(Intercept)";
    for (size_t k = 0; k < covariates; k++) {
        snprintf(numbered[k], sizeof numbered[k], "env%zu", k + 1);
        names[1 + k] = numbered[k];
    }
    names[1 + covariates] = "x";
    names[2 + covariates] = "y";
    const size_t sites = (size_t)options->sites;
    const size_t species = (size_t)options->species;
    const char *const files[] = {"coords.csv", "true_coefficients.csv", "true_loadings.csv", "traits.csv",
                                 "true_trait_effects.csv"};
    const gfold_job_sdm_matrix matrices[] = {

        {"site", sites, 2, NULL, names + 1 + covariates, "site", NULL, community->coordinates},
        {"species", species, covariates + 3, NULL, names, "sp", NULL, community->coefficients},
        {"species", species, (size_t)options->factors, NULL, NULL, "sp", "factor", community->loadings},
        {"species", species, (size_t)options->traits, NULL, NULL, "sp", "trait", community->traits},
        {"trait", (size_t)options->traits, 1 + covariates, NULL, names, "trait", NULL,
         community->trait_effects},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files - (options->traits > 0 ? 0 : 2); i++) {
        GFOLD_TRY(gfold_job_sdm_write_matrix(job, files[i], &matrices[i]));
    }
done:
    free(numbered);
    free(names);
    return status;
}

static gfold_status invent(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    const gfold_community_options *options = gfold_job_values(job, gfold_community_option_table());
    gfold_community *community = NULL;
    GFOLD_TRY(gfold_job_claim_output(
        job, "species.csv env.csv coords.csv true_coefficients.csv true_loadings.csv"));
    GFOLD_TRY(gfold_job_claim_output(job, options->traits > 0 ? "traits.csv true_trait_effects.csv" : ""));
    GFOLD_TRY(gfold_job_claim_output(job, options->phylogeny ? "tree.nwk" : ""));
    GFOLD_TRY(gfold_community_create(options, &community));
    GFOLD_TRY(write_responses(job, community));
    GFOLD_TRY(write_environment(job, community));
    GFOLD_TRY(write_covariates_and_truth(job, community));
    GFOLD_TRY(options->phylogeny ? write_tree(job, community) : GFOLD_OK);
    gfold_job_report(job, "species.csv, env.csv and coords.csv: %d sites, %d species", options->sites,
                     options->species);
    status = gfold_job_summarise(job, "{s:i, s:i}", "sites", options->sites, "species", options->species);
done:
    gfold_community_destroy(community);
    return status;
}

static gfold_status simulate(gfold_job *job) {
    const char *model = ((const simulate_options *)gfold_job_values(job, simulate_table()))->model;
    const gfold_job_sdm_paths *paths = gfold_job_values(job, gfold_job_sdm_site_table());
    if (model[0] == '\0') {
        return paths->env[0] == '\0' && paths->coords[0] == '\0'
                   ? invent(job)
                   : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                "--env and --coords give the sites for a fitted model; add --model");
    }
    const gfold_option_table *invented = gfold_community_option_table();
    for (size_t i = 0; i < invented->count; i++) {
        if (invented->options[i].offset != offsetof(gfold_community_options, seed) &&
            gfold_job_given(job, invented->options[i].name)) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "--%s shapes an invented community; leave it out with --model",
                              invented->options[i].name);
        }
    }
    GFOLD_CHECK(gfold_job_note_input(job, model));
    const gfold_job_sdm_stream stream = {
        .model_path = model,
        .files = {.size = sizeof stream.files, .env = paths->env, .coords = paths->coords},
        .result = "species.csv",
        .draws = true};
    return gfold_job_sdm_run_stream(job, &stream);
}

const gfold_command gfold_sdm_simulate_command = {
    .name = "sdm simulate",
    .summary = "invent a community, or draw one from a fit",
    .description =
        "Writes species.csv, env.csv and coords.csv of an invented community, with true_coefficients.csv and "
        "true_loadings.csv. With --model, writes species.csv alone, drawn from that fit with its "
        "associations.",
    .example = "sdm simulate --sites 500 --species 20 --out community",
    .results = "species.csv env.csv coords.csv true_coefficients.csv true_loadings.csv traits.csv "
               "true_trait_effects.csv tree.nwk",
    .traits = JOB_USES_DEVICE | JOB_WRITES,
    .groups = {{"An invented community", gfold_community_option_table, NULL},
               {"From a fit", simulate_table, NULL},
               {"Its sites", gfold_job_sdm_site_table, NULL},
               {"Reading tables", gfold_table_option_table, NULL}},
    .run = simulate,
};
