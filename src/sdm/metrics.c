// How well predictions match responses, species by species.
#include "core/memory.h"
#include "sdm/model.h"
#include "sdm/predict.h"
#include <math.h>

// Probabilities are held this far from 0 and 1 in the log-loss.
#define LEAST_PROBABILITY 1e-6

typedef struct outcome {
    float predicted, observed;
} outcome;

static const gfold_sdm_metrics UNDEFINED = {NAN, NAN, NAN, NAN, NAN};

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
    if (family == GFOLD_SDM_BINOMIAL) {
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

gfold_status gfold_sdm_compare(gfold_sdm_family family, size_t sites, size_t species, const float *responses,
                               const float *predictions, gfold_sdm_metrics *mean,
                               gfold_sdm_metrics *per_species) {
    GFOLD_REQUIRE(responses != NULL && predictions != NULL && mean != NULL);
    outcome *outcomes = NULL;
    GFOLD_CHECK(GFOLD_NEW(outcomes, sites));
    gfold_sdm_metrics counts = {0};
    *mean = UNDEFINED;
    for (size_t j = 0; j < species; j++) {
        size_t count = 0;
        for (size_t site = 0; site < sites; site++) {
            outcomes[count] = (outcome){predictions[site * species + j], responses[site * species + j]};
            count += !isnan(outcomes[count].predicted) && !isnan(outcomes[count].observed);
        }
        const gfold_sdm_metrics one = measure_species(family, outcomes, count);
        include(one.auc, &mean->auc, &counts.auc);
        include(one.tjur_r2, &mean->tjur_r2, &counts.tjur_r2);
        include(one.tss, &mean->tss, &counts.tss);
        include(one.log_loss, &mean->log_loss, &counts.log_loss);
        include(one.rmse, &mean->rmse, &counts.rmse);
        if (per_species != NULL) {
            per_species[j] = one;
        }
    }
    free(outcomes);
    return GFOLD_OK;
}

gfold_status gfold_sdm_evaluate(gfold_sdm_model *model, const gfold_sdm_data *data, int fold, gfold_role role,
                                gfold_sdm_metrics *mean, gfold_sdm_metrics *per_species) {
    GFOLD_REQUIRE(model != NULL && data != NULL && mean != NULL);
    gfold_status status = GFOLD_OK;
    const size_t species = model->layout.species;
    uint32_t *sites = NULL;
    size_t count = 0;
    float *predictions = NULL, *responses = NULL;
    GFOLD_TRY(gfold_sdm_data_list(data, fold, role, &sites, &count));
    GFOLD_TRY(GFOLD_NEW(predictions, gfold_product(count, species)));
    GFOLD_TRY(GFOLD_NEW(responses, gfold_product(count, species)));
    GFOLD_TRY(gfold_sdm_observe(model, data, sites, count, responses));
    GFOLD_TRY(gfold_sdm_predict(model, data, GFOLD_SDM_MARGINAL, sites, count, predictions));
    status =
        gfold_sdm_compare(model->options.family, count, species, responses, predictions, mean, per_species);
done:
    free(sites);
    free(predictions);
    free(responses);
    return status;
}
