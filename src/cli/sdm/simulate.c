#include "cli/commands.h"
#include "cli/sdm/sdm.h"

typedef struct simulate_options {
    size_t size;
    char model[CLI_PATH];
} simulate_options;

static const gfold_option_table *simulate_table(void) {
    static const gfold_option rows[] = {
        {GFOLD_OPTION(TEXT, "model", simulate_options, model), .choices = "NPZ",
         .help = "draw from this fit, at the sites of --env"},
    };
    static const gfold_option_table table = GFOLD_OPTION_TABLE(simulate_options, rows);
    return &table;
}

static void add_numbered(gfold_csv *csv, const char *stem, size_t index) {
    char name[64];
    snprintf(name, sizeof name, "%s%zu", stem, index + 1);
    gfold_csv_text(csv, name);
}

static gfold_status write_responses(cli_run *run, const gfold_community *community) {
    gfold_status status = GFOLD_OK;
    const size_t sites = (size_t)community->options->sites;
    const size_t species = (size_t)community->options->species;
    gfold_csv *csv = NULL;
    float *row = NULL;
    GFOLD_TRY(CLI_NEW(row, species));
    GFOLD_TRY(cli_start_table(run, "species.csv", "site", &csv));
    for (size_t j = 0; j < species; j++) {
        add_numbered(csv, "sp", j);
    }
    for (size_t site = 0; site < sites; site++) {
        GFOLD_TRY(gfold_csv_end_row(csv));
        GFOLD_TRY(gfold_community_responses(community, site, 1, row));
        add_numbered(csv, "site", site);
        gfold_csv_floats(csv, row, species);
        GFOLD_TRY(cli_sdm_report_sites(run, site + 1, sites));
    }
done:
    free(row);
    return cli_end_table(csv, status);
}

static gfold_status write_covariates_and_truth(cli_run *run, const gfold_community *community) {
    gfold_status status = GFOLD_OK;
    const gfold_community_options *options = community->options;
    const size_t covariates = (size_t)options->covariates;
    const char **names = NULL;
    char(*numbered)[GFOLD_NUMBER_TEXT] = NULL;
    GFOLD_TRY(CLI_NEW(names, covariates + 3));
    GFOLD_TRY(CLI_NEW(numbered, covariates));
    names[0] = "(Intercept)";
    for (size_t k = 0; k < covariates; k++) {
        snprintf(numbered[k], sizeof numbered[k], "env%zu", k + 1);
        names[1 + k] = numbered[k];
    }
    names[1 + covariates] = "x";
    names[2 + covariates] = "y";
    const size_t sites = (size_t)options->sites;
    const size_t species = (size_t)options->species;
    const char *const files[] = {"env.csv", "coords.csv", "true_coefficients.csv", "true_loadings.csv"};
    const cli_sdm_matrix matrices[] = {
        {"site", sites, covariates, NULL, names + 1, "site", NULL, community->env},
        {"site", sites, 2, NULL, names + 1 + covariates, "site", NULL, community->coordinates},
        {"species", species, covariates + 3, NULL, names, "sp", NULL, community->coefficients},
        {"species", species, (size_t)options->factors, NULL, NULL, "sp", "factor", community->loadings},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        GFOLD_TRY(cli_sdm_write_matrix(run, files[i], &matrices[i]));
    }
done:
    free(numbered);
    free(names);
    return status;
}

static gfold_status invent(cli_run *run) {
    gfold_status status = GFOLD_OK;
    const gfold_community_options *options = cli_options(run, gfold_community_option_table());
    gfold_community *community = NULL;
    GFOLD_TRY(
        cli_claim_output(run, "species.csv env.csv coords.csv true_coefficients.csv true_loadings.csv"));
    GFOLD_TRY(gfold_community_create(options, &community));
    GFOLD_TRY(write_responses(run, community));
    GFOLD_TRY(write_covariates_and_truth(run, community));
    cli_result(run, "species.csv, env.csv and coords.csv: %d sites, %d species", options->sites,
               options->species);
    status = cli_summarise(run, "{s:i, s:i}", "sites", options->sites, "species", options->species);
done:
    gfold_community_destroy(community);
    return status;
}

static gfold_status simulate(cli_run *run) {
    const char *model = ((const simulate_options *)cli_options(run, simulate_table()))->model;
    const cli_sdm_paths *paths = cli_options(run, cli_sdm_site_table());
    if (model[0] == '\0') {
        return paths->env[0] == '\0' && paths->coords[0] == '\0'
                   ? invent(run)
                   : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                                "--env and --coords give the sites for a fitted model; add --model");
    }
    const gfold_option_table *invented = gfold_community_option_table();
    for (size_t i = 0; i < invented->count; i++) {
        if (invented->options[i].offset != offsetof(gfold_community_options, seed) &&
            cli_given(run, invented->options[i].name)) {
            return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                              "--%s shapes an invented community; leave it out with --model",
                              invented->options[i].name);
        }
    }
    GFOLD_CHECK(cli_add_input(run, model));
    const cli_sdm_stream stream = {.model_path = model,
                                   .files = {sizeof stream.files, NULL, paths->env, paths->coords, NULL},
                                   .result = "species.csv",
                                   .draws = true};
    return cli_sdm_run_stream(run, &stream);
}

const cli_command cli_sdm_simulate_command = {
    .name = "sdm simulate",
    .summary = "invent a community, or draw one from a fit",
    .description =
        "Writes species.csv, env.csv and coords.csv of an invented community, with true_coefficients.csv and "
        "true_loadings.csv. With --model, writes species.csv alone, drawn from that fit with its "
        "associations.",
    .example = "sdm simulate --sites 500 --species 20 --out community",
    .traits = CLI_USES_DEVICE | CLI_WRITES,
    .groups = {{"An invented community", gfold_community_option_table, NULL},
               {"From a fit", simulate_table, NULL},
               {"Its sites", cli_sdm_site_table, NULL},
               {"Reading tables", gfold_table_option_table, NULL}},
    .run = simulate,
};
