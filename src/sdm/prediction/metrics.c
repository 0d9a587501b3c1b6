// How well predictions match responses, species by species.
#include "sdm/prediction/metrics.h"

#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "sdm/model/model.h"
#include "sdm/prediction/predict.h"
#include <math.h>

// Probabilities are held this far from 0 and 1 in the log-loss.
#define LEAST_PROBABILITY 1e-6
// Sites x species whose outcomes are held at once: 256 MiB.
#define MOST_CELLS ((size_t)1 << 25U)

typedef struct outcome {
    float predicted, observed;
} outcome;

static const gfold_sdm_metrics UNDEFINED = {sizeof UNDEFINED, NAN, NAN, NAN, NAN, NAN};

static int by_prediction(const void *first, const void *second) {
    const float a = ((const outcome *)first)->predicted, b = ((const outcome *)second)->predicted;
    return (a > b) - (a < b);
}

// Raises a threshold through the sorted predictions, a group of ties at a time.
static void rank_outcomes(outcome *outcomes, size_t count, double presences, gfold_sdm_metrics *metrics) {
    qsort(outcomes, count, sizeof *outcomes, by_prediction);
    const double absences = (double)count - presences;
    double presences_below = 0, absences_below = 0, ordered_pairs = 0;
    metrics->tss = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double tied_presences = 0;
        for (; end < count && outcomes[end].predicted == outcomes[first].predicted; end++) {
            tied_presences += outcomes[end].observed > 0;
        }
        const double tied_absences = (double)(end - first) - tied_presences;
        ordered_pairs += tied_presences * (absences_below + tied_absences / 2);
        presences_below += tied_presences;
        absences_below += tied_absences;
        metrics->tss = fmax(metrics->tss, absences_below / absences - presences_below / presences);
    }
    metrics->auc = ordered_pairs / (presences * absences);
}

static void measure_presences(outcome *outcomes, size_t count, gfold_sdm_metrics *metrics) {
    double presences = 0, where_present = 0, where_absent = 0, loss = 0;
    for (size_t index = 0; index < count; index++) {
        const double p = outcomes[index].predicted;
        const bool present = outcomes[index].observed > 0;
        presences += present;
        *(present ? &where_present : &where_absent) += p;
        loss -= log(fmin(fmax(present ? p : 1 - p, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY));
    }
    metrics->log_loss = loss / (double)count;
    if (presences > 0 && presences < (double)count) {
        metrics->tjur_r2 = where_present / presences - where_absent / ((double)count - presences);
        rank_outcomes(outcomes, count, presences, metrics);
    }
}

static gfold_sdm_metrics measure_species(gfold_sdm_family family, outcome *outcomes, size_t count) {
    gfold_sdm_metrics metrics = UNDEFINED;
    if (count == 0) {
        return metrics;
    }
    double squares = 0;
    for (size_t index = 0; index < count; index++) {
        const double error = (double)outcomes[index].observed - outcomes[index].predicted;
        squares += error * error;
    }
    metrics.rmse = sqrt(squares / (double)count);
    if (gfold_sdm_family_describe(family)->presences) {
        measure_presences(outcomes, count, &metrics);
    }
    return metrics;
}

// Moves a running mean, which is NaN until it has a value.
static void include(double value, double *mean, double *count) {
    if (!isnan(value)) {
        *count += 1;
        *mean = *count == 1 ? value : *mean + (value - *mean) / *count;
    }
}

// The metrics so far, and the caller's place for each species' own.
typedef struct tally {
    gfold_sdm_family family;
    gfold_sdm_metrics mean, counts;
    char *next; // or NULL
    size_t size;
} tally;

static void add_species(tally *sum, outcome *outcomes, size_t sites) {
    size_t count = 0;
    for (size_t site = 0; site < sites; site++) {
        outcomes[count] = outcomes[site];
        count += !isnan(outcomes[count].predicted) && !isnan(outcomes[count].observed);
    }
    const gfold_sdm_metrics one = measure_species(sum->family, outcomes, count);
    include(one.auc, &sum->mean.auc, &sum->counts.auc);
    include(one.tjur_r2, &sum->mean.tjur_r2, &sum->counts.tjur_r2);
    include(one.tss, &sum->mean.tss, &sum->counts.tss);
    include(one.log_loss, &sum->mean.log_loss, &sum->counts.log_loss);
    include(one.rmse, &sum->mean.rmse, &sum->counts.rmse);
    if (sum->next != NULL) {
        gfold_export_struct(sum->next, sum->size, &one, sizeof one);
        sum->next += sum->size;
    }
}

gfold_status gfold_sdm_compare(gfold_sdm_family family, size_t sites, size_t species, const float *responses,
                               const float *predictions, gfold_sdm_metrics *mean, size_t size,
                               gfold_sdm_metrics *per_species) {
    GFOLD_REQUIRE(responses != NULL && predictions != NULL && mean != NULL);
    GFOLD_REQUIRE(gfold_sdm_family_describe(family) != NULL);
    outcome *outcomes = NULL;
    GFOLD_CHECK(GFOLD_NEW(outcomes, sites));
    tally sum = {.family = family, .mean = UNDEFINED, .next = (char *)per_species, .size = size};
    for (size_t j = 0; j < species; j++) {
        for (size_t site = 0; site < sites; site++) {
            outcomes[site] = (outcome){predictions[site * species + j], responses[site * species + j]};
        }
        add_species(&sum, outcomes, sites);
    }
    gfold_export_struct(mean, size, &sum.mean, sizeof sum.mean);
    free(outcomes);
    return GFOLD_OK;
}

// Ranking needs all of a species' sites, and predictions come by site. So a large survey is predicted once
// for each block of species, some rows at a time.
typedef struct evaluation {
    gfold_sdm_model *model;
    const gfold_sdm_data *data;
    const gfold_observer *observer;
    gfold_progress progress;
    uint32_t *sites;
    size_t count, rows;
    float *predictions, *responses; // rows x species
    outcome *outcomes;              // a block's species x sites
} evaluation;

static gfold_status gather_block(evaluation *run, size_t first_species, size_t width) {
    const size_t species = run->model->layout.species;
    for (size_t first = 0; first < run->count; first += run->rows) {
        const size_t rows = GFOLD_MIN(run->rows, run->count - first);
        GFOLD_CHECK(gfold_sdm_observe(run->model, run->data, run->sites + first, rows, run->responses));
        GFOLD_CHECK(gfold_sdm_predict(run->model, run->data, GFOLD_SDM_MARGINAL, run->sites + first, rows,
                                      run->predictions));
        for (size_t j = 0; j < width; j++) {
            for (size_t row = 0; row < rows; row++) {
                const size_t cell = row * species + first_species + j;
                run->outcomes[j * run->count + first + row] =
                    (outcome){run->predictions[cell], run->responses[cell]};
            }
        }
        run->progress.done += (int64_t)rows;
        GFOLD_CHECK(gfold_report(run->observer, run->progress));
    }
    return GFOLD_OK;
}

gfold_status gfold_sdm_evaluate_within(size_t cells, gfold_sdm_model *model, const gfold_sdm_data *data,
                                       int fold, gfold_role role, const gfold_observer *observer,
                                       gfold_sdm_metrics *mean, size_t size, gfold_sdm_metrics *per_species) {
    GFOLD_REQUIRE(model != NULL && data != NULL && mean != NULL);
    gfold_status status = GFOLD_OK;
    const size_t species = model->layout.species;
    tally sum = {
        .family = model->options.family, .mean = UNDEFINED, .next = (char *)per_species, .size = size};
    evaluation run = {
        .model = model, .data = data, .observer = observer, .progress = {.unit = "site", .loss = NAN}};
    GFOLD_TRY(gfold_sdm_data_list(data, fold, role, &run.sites, &run.count));
    const size_t block = GFOLD_MIN(gfold_divide_up(cells, run.count), species);
    run.rows = GFOLD_MIN(gfold_divide_up(cells / 8, species), run.count);
    run.progress.total = (int64_t)(gfold_divide_up(species, block) * run.count);
    GFOLD_TRY(GFOLD_NEW(run.predictions, run.rows * species));
    GFOLD_TRY(GFOLD_NEW(run.responses, run.rows * species));
    GFOLD_TRY(GFOLD_NEW(run.outcomes, block * run.count));
    for (size_t first = 0; first < species; first += block) {
        const size_t width = GFOLD_MIN(block, species - first);
        GFOLD_TRY(gather_block(&run, first, width));
        for (size_t j = 0; j < width; j++) {
            add_species(&sum, run.outcomes + j * run.count, run.count);
        }
    }
    gfold_export_struct(mean, size, &sum.mean, sizeof sum.mean);
done:
    free(run.sites);
    free(run.predictions);
    free(run.responses);
    free(run.outcomes);
    return status;
}

gfold_status gfold_sdm_evaluate(gfold_sdm_model *model, const gfold_sdm_data *data, int fold, gfold_role role,
                                const gfold_observer *observer, gfold_sdm_metrics *mean, size_t size,
                                gfold_sdm_metrics *per_species) {
    return gfold_sdm_evaluate_within(MOST_CELLS, model, data, fold, role, observer, mean, size, per_species);
}
