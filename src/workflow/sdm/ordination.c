// Where the sites lie on the latent factors, and which way each species leans.
#include "plot/plot.h"
#include "workflow/sdm/sdm.h"

typedef struct ordination {
    size_t sites, species, factors;
    double *scores, *loadings, *shares;
} ordination;

static gfold_status write_sites(gfold_job *job, const gfold_survey *survey, const ordination *found) {
    gfold_csv *csv = NULL;
    gfold_status status = gfold_job_start_table(job, "ordination.csv", "site", &csv);
    for (size_t d = 0; status == GFOLD_OK && d < found->factors; d++) {
        gfold_job_sdm_add_name(csv, NULL, "axis", d);
    }
    for (size_t site = 0; status == GFOLD_OK && site < found->sites; site++) {
        char scratch[GFOLD_NUMBER_TEXT];
        status = gfold_csv_end_row(csv);
        gfold_csv_text(csv, gfold_survey_site_name(survey, site, scratch));
        gfold_job_sdm_add_values(csv, found->scores + site * found->factors, found->factors);
    }
    return gfold_job_end_table(csv, status);
}

// With one factor, the second axis only spreads the points out.
static plot_series as_points(const double *values, size_t count, size_t factors, int colour) {
    return (plot_series){.style = count > 2000 ? PLOT_DOTS : PLOT_POINTS,
                         .colour = colour,
                         .count = count,
                         .x = {.doubles = factors > 1 ? values : NULL, .stride = factors},
                         .y = {.doubles = values + (factors > 1), .stride = factors}};
}

static gfold_status draw(gfold_job *job, const ordination *found) {
    char labels[2][64] = {"number in the table"};
    for (size_t d = 0; d < JOB_SDM_MIN(found->factors, 2); d++) {
        snprintf(labels[found->factors > 1 ? d : 1], sizeof labels[0],
                 "axis %zu (%.0f%% of the latent variance)", d + 1, 100 * found->shares[d]);
    }
    const plot_series points[] = {as_points(found->scores, found->sites, found->factors, 0),
                                  as_points(found->loadings, found->species, found->factors, 1)};
    const plot_panel panels[] = {{.title = "sites' scores",
                                  .x.label = labels[0],
                                  .y.label = labels[1],
                                  .series = &points[0],
                                  .series_count = 1},
                                 {.title = "species' loadings",
                                  .x.label = labels[0],
                                  .y.label = labels[1],
                                  .series = &points[1],
                                  .series_count = 1}};
    return gfold_job_draw(job, "ordination.png",
                          &(plot_figure){"Ordination of what the covariates leave", panels, 2, 2});
}

gfold_status gfold_job_sdm_write_ordination(gfold_job *job, const gfold_survey *survey,
                                            gfold_sdm_model *model, const gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    gfold_sdm_info info;
    gfold_sdm_model_get_info(model, &info, sizeof info);
    if (info.factors == 0) {
        return GFOLD_OK;
    }
    ordination found = {
        .sites = gfold_sdm_data_sites(data), .species = info.species, .factors = info.factors};
    GFOLD_CHECK(JOB_NEW(found.scores, (found.sites + found.species + 1) * found.factors));
    found.loadings = found.scores + found.sites * found.factors;
    found.shares = found.loadings + found.species * found.factors;
    GFOLD_TRY(gfold_sdm_ordination(model, data, gfold_job_observer(job), found.scores, found.loadings,
                                   found.shares));
    GFOLD_TRY(write_sites(job, survey, &found));
    GFOLD_TRY(gfold_job_sdm_write_matrix(
        job, "ordination_species.csv",
        &(gfold_job_sdm_matrix){.corner = "species",
                                .rows = found.species,
                                .columns = found.factors,
                                .row_names = gfold_survey_get_schema(survey)->species_names,
                                .column_stem = "axis",
                                .values = found.loadings}));
    status = gfold_job_wants_plots(job) ? draw(job, &found) : GFOLD_OK;
done:
    free(found.scores);
    return status;
}
