// The correlations between species, ordered so that those which occur together lie together.
#include "plot/plot.h"
#include "workflow/sdm/sdm.h"

enum {
    MOST_SPECIES = 250
};

typedef struct map {
    size_t count;
    size_t species[MOST_SPECIES];
    const char *names[MOST_SPECIES];
    double values[2][MOST_SPECIES * MOST_SPECIES];
} map;

// The species in which the latent factors play the largest part.
static void choose_species(map *m, const double *scaled, size_t species, size_t factors) {
    double *strengths = m->values[0];
    for (size_t j = 0; j < species; j++) {
        double strength = 0;
        for (size_t d = 0; d < factors; d++) {
            strength += scaled[j * factors + d] * scaled[j * factors + d];
        }
        if (m->count == MOST_SPECIES && strength <= strengths[m->count - 1] + 1e-9) {
            continue;
        }
        size_t place = m->count < MOST_SPECIES ? m->count++ : m->count - 1;
        for (; place > 0 && strengths[place - 1] + 1e-9 < strength; place--) {
            strengths[place] = strengths[place - 1];
            m->species[place] = m->species[place - 1];
        }
        strengths[place] = strength;
        m->species[place] = j;
    }
}

static void fill_correlations(map *m, const double *scaled, size_t factors) {
    for (size_t a = 0; a < m->count; a++) {
        for (size_t b = 0; b < m->count; b++) {
            m->values[0][a * m->count + b] =
                gfold_job_sdm_correlation(scaled, factors, m->species[a], m->species[b]);
        }
    }
}

// Average linkage. Each cluster is a list headed by its lowest member, whose row holds its mean correlations.
static void cluster(map *m) {
    const size_t n = m->count;
    double *mean = m->values[0];
    size_t sizes[MOST_SPECIES];
    size_t next[MOST_SPECIES];
    size_t last[MOST_SPECIES];
    size_t original[MOST_SPECIES];
    for (size_t a = 0; a < n; a++) {
        sizes[a] = 1;
        next[a] = last[a] = a;
        original[a] = m->species[a];
    }
    for (size_t merges = 1; merges < n; merges++) {
        size_t first = 0;
        size_t second = 0;
        for (size_t a = 0; a < n; a++) {
            for (size_t b = a + 1; sizes[a] > 0 && b < n; b++) {
                if (sizes[b] > 0 && (second == 0 || mean[a * n + b] > mean[first * n + second])) {
                    first = a;
                    second = b;
                }
            }
        }
        const double weight = (double)sizes[second] / (double)(sizes[first] + sizes[second]);
        for (size_t c = 0; c < n; c++) {
            mean[first * n + c] += weight * (mean[second * n + c] - mean[first * n + c]);
            mean[c * n + first] = mean[first * n + c];
        }
        next[last[first]] = second;
        last[first] = last[second];
        sizes[first] += sizes[second];
        sizes[second] = 0;
    }
    for (size_t place = 0, a = 0; place < n; place++, a = next[a]) {
        m->species[place] = original[a];
    }
}

static gfold_status keep_certain(map *m, const gfold_sdm_refits *bootstrap) {
    for (size_t a = 0; a < m->count; a++) {
        for (size_t b = 0; b <= a; b++) {
            double low = 0;
            double high = 0;
            GFOLD_CHECK(gfold_sdm_bootstrap_interval(bootstrap, m->species[a], m->species[b], JOB_SDM_LEVEL,
                                                     &low, &high));
            m->values[1][a * m->count + b] = m->values[1][b * m->count + a] =
                low > 0 || high < 0 ? m->values[0][a * m->count + b] : 0;
        }
    }
    return GFOLD_OK;
}

static plot_panel map_panel(const map *m, size_t layer, const char *title) {
    const plot_axis axis = {.names = m->names, .name_count = m->count};
    return (plot_panel){.kind = PLOT_RASTER,
                        .title = title,
                        .x = axis,
                        .y = axis,
                        .raster = {.columns = m->count,
                                   .rows = m->count,
                                   .values.doubles = m->values[layer],
                                   .label = "correlation",
                                   .low = -1,
                                   .high = 1,
                                   .diverging = true}};
}

gfold_status gfold_job_sdm_draw_associations(gfold_job *job, const gfold_sdm_schema *schema,
                                             const double *scaled, size_t factors,
                                             const gfold_sdm_refits *bootstrap) {
    if (!gfold_job_wants_plots(job) || factors == 0 || schema->species < 2) {
        return GFOLD_OK;
    }
    gfold_status status = GFOLD_OK;
    map *m = calloc(1, sizeof *m);
    if (m == NULL) {
        return JOB_NO_MEMORY;
    }
    choose_species(m, scaled, schema->species, factors);
    fill_correlations(m, scaled, factors);
    cluster(m);
    fill_correlations(m, scaled, factors);
    for (size_t a = 0; a < m->count; a++) {
        m->names[a] = schema->species_names[m->species[a]];
    }
    GFOLD_TRY(bootstrap != NULL ? keep_certain(m, bootstrap) : GFOLD_OK);
    const plot_panel panels[] = {map_panel(m, 0, bootstrap != NULL ? "all" : NULL),
                                 map_panel(m, 1, "those whose 95% interval leaves out 0")};
    status =
        gfold_job_draw(job, "associations.png",
                       &(plot_figure){schema->species > MOST_SPECIES ? "Associations among 250 of the species"
                                                                     : "Associations",
                                      panels, bootstrap != NULL ? 2 : 1, 0});
done:
    free(m);
    return status;
}
