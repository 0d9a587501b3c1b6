#include "plot/plot.h"
#include "workflow/sdm/sdm.h"
#include <math.h>

enum {
    MOST_ROWS = 60, // species in a picture with a row for each
    MOST_PANELS = 12,
    PANELS_ACROSS = 4,
    MOST_PREDICTORS = 10, // in one bar
    PARTS = 3
};

static const char *const part_names[PARTS] = {"environment", "associations", "space"};

static plot_axis species_axis(const gfold_sdm_schema *schema) {
    return (plot_axis){.label = schema->species > MOST_ROWS ? "the first 60 species" : NULL,
                       .names = schema->species_names,
                       .name_count = JOB_SDM_MIN(schema->species, MOST_ROWS)};
}

gfold_status gfold_job_sdm_draw_loss(gfold_job *job, const double *history, size_t epochs) {
    if (!gfold_job_wants_plots(job) || epochs == 0) {
        return GFOLD_OK;
    }
    double *numbers = NULL;
    size_t prior = 0;
    GFOLD_CHECK(JOB_NEW(numbers, epochs));
    for (size_t epoch = 0; epoch < epochs; epoch++) {
        numbers[epoch] = (double)epoch + 1;
        prior += history[epoch * JOB_SDM_HISTORY_COLUMNS + JOB_SDM_HISTORY_POSTERIOR] == 0;
    }
    const double *loss = history + JOB_SDM_HISTORY_LOSS;
    const plot_style style = epochs < 30 ? PLOT_LINE_POINTS : PLOT_LINE;
    const plot_series series[] = {
        {.name = "prior samples",
         .style = style,
         .count = JOB_SDM_MIN(prior + 1, epochs),
         .x.doubles = numbers,
         .y = {.doubles = loss, .stride = JOB_SDM_HISTORY_COLUMNS}},
        {.name = "posterior samples",
         .style = style,
         .colour = 1,
         .count = epochs - prior,
         .x.doubles = numbers + prior,
         .y = {.doubles = prior < epochs ? loss + prior * JOB_SDM_HISTORY_COLUMNS : loss,
               .stride = JOB_SDM_HISTORY_COLUMNS}},
    };
    const plot_panel panel = {.x.label = "epoch",
                              .y.label = "loss per site",
                              .series = series + (prior == 0),
                              .series_count = prior > 0 && prior < epochs ? 2 : 1};
    const gfold_status status = gfold_job_draw(
        job, "loss.png", &(plot_figure){.title = "Training", .panels = &panel, .panel_count = 1});
    free(numbers);
    return status;
}

gfold_status gfold_job_sdm_draw_coefficients(gfold_job *job, const char *prefix,
                                             const gfold_sdm_schema *schema, const char *const *names,
                                             const gfold_sdm_estimate *estimates) {
    const size_t columns = gfold_job_sdm_column_count(schema);
    const plot_axis rows = species_axis(schema);
    plot_panel panels[MOST_PANELS];
    double values[MOST_PANELS][3][MOST_ROWS];
    size_t count = 0;
    bool intervals = false;
    // The intercepts are drawn only where there is nothing else.
    size_t column = columns > 1;
    for (; gfold_job_wants_plots(job) && column < columns && count < MOST_PANELS; column++) {
        if (isnan(estimates[column].value)) {
            continue;
        }
        double widest = 0;
        for (size_t j = 0; j < rows.name_count; j++) {
            widest = fmax(widest, fabs(estimates[j * columns + column].value));
        }
        // A species that says nothing has a vast interval, which must not squeeze the others.
        for (size_t j = 0; j < rows.name_count; j++) {
            const gfold_sdm_estimate estimate = estimates[j * columns + column];
            const double margin = JOB_SDM_NORMAL_QUANTILE * estimate.error;
            values[count][0][j] = estimate.value;
            values[count][1][j] =
                estimate.value - margin < -3 * widest ? -3 * widest : estimate.value - margin;
            values[count][2][j] = estimate.value + margin > 3 * widest ? 3 * widest : estimate.value + margin;
            intervals = intervals || !isnan(margin);
        }
        panels[count] = (plot_panel){.kind = PLOT_INTERVALS,
                                     .title = names[column],
                                     .y = rows,
                                     .intervals = {rows.name_count,
                                                   {.doubles = values[count][0]},
                                                   {.doubles = values[count][1]},
                                                   {.doubles = values[count][2]}}};
        count++;
    }
    char title[128];
    snprintf(title, sizeof title, "Coefficients%s%s%s", *prefix != '\0' ? " of the amounts" : "",
             intervals ? " with 95% intervals" : "", column < columns ? " (the first 12)" : "");
    return count == 0
               ? GFOLD_OK
               : gfold_job_draw(job, JOB_SDM_NAME(prefix, "coefficients.png"),
                                &(plot_figure){title, panels, count, JOB_SDM_MIN(count, PANELS_ACROSS)});
}

// Keeps the largest predictors apart, and adds up the rest as a last part.
static size_t choose_predictors(const gfold_job_sdm_matrix *importance, size_t rows, size_t *chosen) {
    size_t count = 0;
    double totals[MOST_PREDICTORS + 1];
    for (size_t k = 0; k < importance->columns; k++) {
        size_t place = count;
        double total = 0;
        for (size_t j = 0; j < rows; j++) {
            total += fabs(importance->values[j * importance->columns + k]);
        }
        for (; place > 0 && totals[place - 1] < total; place--) {
            totals[place] = totals[place - 1];
            chosen[place] = chosen[place - 1];
        }
        totals[place] = total;
        chosen[place] = k;
        count += count < MOST_PREDICTORS;
    }
    return count;
}

gfold_status gfold_job_sdm_draw_importance(gfold_job *job, const char *prefix, const gfold_sdm_schema *schema,
                                           const gfold_job_sdm_matrix *importance) {
    if (!gfold_job_wants_plots(job)) {
        return GFOLD_OK;
    }
    const plot_axis rows = species_axis(schema);
    size_t chosen[MOST_PREDICTORS + 1];
    const char *names[MOST_PREDICTORS + 1];
    double shares[MOST_ROWS * (MOST_PREDICTORS + 1)];
    const size_t apart = choose_predictors(importance, rows.name_count, chosen);
    const size_t parts = apart + (apart < importance->columns);
    names[apart] = "(the rest)";
    for (size_t j = 0; j < rows.name_count; j++) {
        const double *values = &importance->values[j * importance->columns];
        double total = 0;
        double rest = 1;
        for (size_t k = 0; k < importance->columns; k++) {
            total += values[k];
        }
        for (size_t k = 0; k < parts; k++) {
            names[k] = k < apart ? importance->column_names[chosen[k]] : names[k];
            shares[j * parts + k] = k < apart ? values[chosen[k]] / total : rest;
            rest -= shares[j * parts + k];
        }
    }
    const plot_panel panel = {
        .kind = PLOT_BARS,
        .x.label = "share of the explained variance on the link scale",
        .y = rows,
        .parts = {
            .count = rows.name_count, .part_count = parts, .part_names = names, .values.doubles = shares}};
    return gfold_job_draw(
        job, JOB_SDM_NAME(prefix, "importance.png"),
        &(plot_figure){.title = *prefix != '\0' ? "Importance for the amounts" : "Importance",
                       .panels = &panel,
                       .panel_count = 1});
}

// The shares of `count` items, then the totals of each. Where the null allows, they are parts of McFadden's
// R2.
static gfold_status gather_shares(const gfold_sdm_refits *anova, gfold_sdm_scope scope, size_t count,
                                  bool as_r2, double *shares) {
    for (size_t i = 0; i < count; i++) {
        gfold_sdm_anova item;
        GFOLD_CHECK(gfold_sdm_anova_get(anova, scope, i, &item, sizeof item));
        const double unit = isnan(item.mcfadden) ? NAN : -item.log_likelihood[0];
        for (size_t part = 0; part < PARTS; part++) {
            shares[i * PARTS + part] = item.share[part] / (as_r2 ? unit : 1);
            shares[count * PARTS + i] += shares[i * PARTS + part];
        }
    }
    return GFOLD_OK;
}

static plot_parts as_parts(const double *shares, size_t count, const char *label) {
    return (plot_parts){count, PARTS, part_names, {.doubles = shares}, {.doubles = shares + count * PARTS},
                        label};
}

static gfold_status draw_variance(gfold_job *job, const gfold_sdm_schema *schema,
                                  const gfold_sdm_refits *anova, const double *shares, bool as_r2,
                                  const char *label) {
    gfold_sdm_anova total;
    const char *names[GFOLD_SDM_PART_SETS];
    double gains[GFOLD_SDM_PART_SETS];
    size_t count = 0;
    GFOLD_CHECK(gfold_sdm_anova_get(anova, GFOLD_SDM_IN_TOTAL, 0, &total, sizeof total));
    static const unsigned own_then_shared[] = {1, 2, 4, 3, 5, 6, 7};
    for (size_t i = 0; i < GFOLD_SDM_PART_SETS - 1; i++) {
        const unsigned set = own_then_shared[i];
        names[count] = set == GFOLD_SDM_PART_SETS - 1 ? "all three" : gfold_job_sdm_set_name(set);
        gains[count] = as_r2 ? total.gain[set] / -total.log_likelihood[0] : total.gain[set];
        count += set == GFOLD_SDM_ENVIRONMENT || total.gain[set] != 0;
    }
    const plot_axis rows = species_axis(schema);
    const plot_panel panels[] = {
        {.kind = PLOT_BARS,
         .title = "own and shared parts, in total",
         .x.label = label,
         .y = {.names = names, .name_count = count},
         .parts = {.count = count, .part_count = 1, .values.doubles = gains}},
        {.kind = PLOT_BARS,
         .title = "per species, with shared parts split equally",
         .x.label = label,
         .y = rows,
         .parts = {.count = rows.name_count,
                   .part_count = PARTS,
                   .part_names = part_names,
                   .values.doubles = shares}},
    };
    return gfold_job_draw(job, "anova.png", &(plot_figure){"Variance parts", panels, 2, 2});
}

gfold_status gfold_job_sdm_draw_parts(gfold_job *job, const gfold_sdm_schema *schema,
                                      const gfold_sdm_refits *anova, size_t sites) {
    if (!gfold_job_wants_plots(job)) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    const bool as_r2 = gfold_sdm_family_describe(schema->family)->discrete;
    const char *label = as_r2 ? "McFadden R²" : "gain in log-likelihood";
    double *per_species = NULL;
    GFOLD_CHECK(JOB_NEW(per_species, (schema->species + sites) * (PARTS + 1)));
    double *per_site = per_species + schema->species * (PARTS + 1);
    GFOLD_TRY(gather_shares(anova, GFOLD_SDM_PER_SPECIES, schema->species, as_r2, per_species));
    GFOLD_TRY(gather_shares(anova, GFOLD_SDM_PER_SITE, sites, as_r2, per_site));
    GFOLD_TRY(draw_variance(job, schema, anova, per_species, as_r2, label));
    const plot_panel panels[] = {
        {.kind = PLOT_TERNARY, .title = "species", .parts = as_parts(per_species, schema->species, label)},
        {.kind = PLOT_TERNARY, .title = "sites", .parts = as_parts(per_site, sites, label)}};
    status = gfold_job_draw(job, "ternary.png", &(plot_figure){"Internal structure", panels, 2, 2});
done:
    free(per_species);
    return status;
}
