// Quantile residuals, which are standard normal where the family suits the responses, and how far they are
// from that.
#include "core/moments.h"
#include "core/normal.h"
#include "plot/plot.h"
#include "workflow/sdm/sdm.h"
#include <math.h>

// Residuals lie within the limit, and are counted in so many bins.
#define LIMIT 8.0
#define BINS 800
// A right model has 0.27% beyond three deviations, and estimated effects leave fewer.
#define FAR 3.0
#define MANY_FAR 0.008
// Kolmogorov's distance at which a picture clearly shows the misfit.
#define LARGE_DISTANCE 0.04

typedef struct tally {
    gfold_csv *csv;
    const gfold_survey *survey;
    gfold_moments all, *of_species;
    double bins[BINS], far;
} tally;

static double upper_edge(size_t bin) {
    return LIMIT * (2.0 * (double)(bin + 1) / BINS - 1);
}

static gfold_status add_block(void *user, gfold_job_sdm_block block) {
    tally *sum = user;
    const size_t species = gfold_survey_get_schema(sum->survey)->species;
    for (size_t cell = 0; cell < block.count * species; cell++) {
        const double residual = block.values[cell];
        if (!isnan(residual)) {
            gfold_moments_add(&sum->all, residual);
            gfold_moments_add(&sum->of_species[cell % species], residual);
            sum->bins[(size_t)fmin(fmax((residual / LIMIT + 1) * BINS / 2, 0), BINS - 1)]++;
            sum->far += fabs(residual) > FAR;
        }
    }
    return gfold_job_sdm_add_sites(sum->csv, sum->survey, block.first, block.count, block.values);
}

static gfold_status judge(gfold_job *job, const tally *sum) {
    const double count = sum->all.count, deviation = sqrt(sum->all.squares / count);
    double distance = 0, below = 0;
    for (size_t bin = 0; bin < BINS; bin++) {
        below += sum->bins[bin];
        distance = fmax(distance, fabs(below / count - gfold_normal_below(upper_edge(bin))));
    }
    // Chance alone seldom adds as much as the second terms.
    if (distance > LARGE_DISTANCE + 1.5 / sqrt(count) || sum->far > MANY_FAR * count + 3) {
        gfold_warn(gfold_job_observer(job), "unsuited-family",
                   "the quantile residuals are not normal: their deviation is %.2f for 1, %.1f%% lie beyond "
                   "3 for 0.3%%, and their "
                   "distribution is up to %.2f from the normal's. Do not trust the intervals; see "
                   "quantile_residuals.png, and try "
                   "another --family, such as nbinom or zinb for counts, or more --factors",
                   deviation, 100 * sum->far / count, distance);
    }
    return gfold_job_summarise(job, "{s:{s:o, s:o, s:o}}", "quantile_residuals", "mean",
                               gfold_json_real(sum->all.mean), "sd", gfold_json_real(deviation),
                               "ks_distance", gfold_json_real(distance));
}

static gfold_status draw(gfold_job *job, const tally *sum, size_t species) {
    double expected[BINS], found[BINS], below = 0, *means = NULL;
    size_t count = 0;
    GFOLD_CHECK(JOB_NEW(means, 2 * species));
    double *deviations = means + species;
    for (size_t bin = 0; bin < BINS; bin++) {
        expected[count] = gfold_normal_quantile((below + sum->bins[bin] / 2) / sum->all.count);
        found[count] = upper_edge(bin) - LIMIT / BINS;
        below += sum->bins[bin];
        count += sum->bins[bin] > 0;
    }
    for (size_t j = 0; j < species; j++) {
        means[j] = sum->of_species[j].mean;
        deviations[j] = sqrt(sum->of_species[j].squares / (sum->of_species[j].count - 1));
    }
    const plot_series quantiles[] = {
        {.style = PLOT_POINTS, .count = count, .x.doubles = expected, .y.doubles = found},
        {.style = PLOT_DASHED,
         .colour = PLOT_BLACK,
         .count = count,
         .x.doubles = expected,
         .y.doubles = expected}};
    const plot_series moments[] = {
        {.style = species > 2000 ? PLOT_DOTS : PLOT_POINTS,
         .count = species,
         .x.doubles = means,
         .y.doubles = deviations},
        {.style = PLOT_RULE, .colour = PLOT_BLACK, .count = 1, .x.doubles = (const double[]){0}},
        {.style = PLOT_RULE, .colour = PLOT_BLACK, .count = 1, .y.doubles = (const double[]){1}}};
    const plot_panel panels[] = {{.title = "all responses",
                                  .x.label = "normal quantile",
                                  .y.label = "residual",
                                  .series = quantiles,
                                  .series_count = 2},
                                 {.title = "each species",
                                  .x.label = "mean",
                                  .y.label = "standard deviation",
                                  .series = moments,
                                  .series_count = 3}};
    const gfold_status status =
        gfold_job_draw(job, "quantile_residuals.png", &(plot_figure){"Quantile residuals", panels, 2, 2});
    free(means);
    return status;
}

gfold_status gfold_job_sdm_write_quantile_residuals(gfold_job *job, const gfold_survey *survey,
                                                    gfold_sdm_model *model, const gfold_sdm_data *data) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_schema *schema = gfold_survey_get_schema(survey);
    tally sum = {.survey = survey};
    GFOLD_TRY(JOB_NEW(sum.of_species, schema->species));
    GFOLD_TRY(gfold_job_sdm_start_species_table(job, "quantile_residuals.csv", "site", schema, &sum.csv));
    GFOLD_TRY(gfold_job_sdm_visit_residuals(job, model, data, schema->species, true, add_block, &sum));
    GFOLD_TRY(judge(job, &sum));
    status = gfold_job_wants_plots(job) ? draw(job, &sum, schema->species) : GFOLD_OK;
done:
    free(sum.of_species);
    return gfold_job_end_table(sum.csv, status);
}
