// Intercepts alone: the yardstick for a held-out log-loss. It is fitted on the host, a species at a time, so
// that no option of training moves it.
#include "core/memory.h"
#include "core/options.h"
#include "core/progress.h"
#include "core/random.h"
#include "core/sized.h"
#include "sdm/model/options.h"
#include <gridfold/sdm.h>
#include <math.h>

// Half a presence and half an absence, or half an individual, keep a species that training never saw
// possible.
#define HALF 0.5
// An nbinom size has the weak prior and the limits that it has in a fit.
#define LOG_SIZE_VARIANCE 4.0
#define LOG_SIZE_LIMIT 9.0
// What a fit gives a Gaussian species that never varies.
#define LOG_LEAST_DEVIATION (-5.0)

#define MOST_STEPS 100
#define TOLERANCE 1e-6

typedef struct response {
    double y, offset, exposure; // on the logit or log scale, and the exponential of that
} response;

typedef struct sample {
    response *responses;
    size_t count;
} sample;

typedef struct null_fit {
    double intercept, dispersion;
} null_fit;

// A derivative of the log-likelihood, and minus the second.
typedef struct slope {
    double gradient, curvature;
} slope;

// Newton's step, or 1 uphill if that is shorter.
static double step_of(slope at) {
    return at.gradient == 0 ? 0 : at.gradient / fmax(at.curvature, fabs(at.gradient));
}

static double total_of(sample seen) {
    double total = 0;
    for (size_t i = 0; i < seen.count; i++) {
        total += seen.responses[i].y;
    }
    return total;
}

static null_fit fit_binomial(sample seen) {
    const double presences = total_of(seen) + HALF;
    double intercept = log(presences / ((double)seen.count + 2 * HALF - presences));
    double step = INFINITY;
    for (int count = 0; count < MOST_STEPS && fabs(step) > TOLERANCE; count++) {
        const double odds = exp(intercept), usual = odds / (1 + odds);
        slope at = {presences - 2 * HALF * usual, 2 * HALF * usual * (1 - usual)};
        for (size_t i = 0; i < seen.count; i++) {
            const double absent = 1 / (1 + odds * seen.responses[i].exposure);
            at.gradient -= 1 - absent;
            at.curvature += absent * (1 - absent);
        }
        step = step_of(at);
        intercept += step;
    }
    return (null_fit){.intercept = intercept};
}

static null_fit fit_poisson(sample seen) {
    double exposure = 0;
    for (size_t i = 0; i < seen.count; i++) {
        exposure += seen.responses[i].exposure;
    }
    return (null_fit){.intercept = log((total_of(seen) + HALF) / (seen.count > 0 ? exposure : 1))};
}

// The derivatives of log Gamma(x): the recurrence, and then the asymptotic series.
static slope log_gamma_slope(double x) {
    slope at = {0};
    while (x < 8) {
        at.gradient -= 1 / x;
        at.curvature -= 1 / (x * x);
        x++;
    }
    const double inverse = 1 / x, square = inverse * inverse;
    at.gradient += log(x) - inverse / 2 - square * (1.0 / 12 - square * (1.0 / 120 - square / 252));
    at.curvature -= inverse * (1 + inverse / 2 + square * (1.0 / 6 - square * (1.0 / 30 - square / 42)));
    return at;
}

// The mean and the size are orthogonal, so each takes its own step.
static null_fit fit_nbinom(sample seen) {
    double intercept = fit_poisson(seen).intercept, log_size = 0, moved = INFINITY;
    for (int count = 0; seen.count > 0 && count < MOST_STEPS && moved > TOLERANCE; count++) {
        const double rate = exp(intercept), size = exp(log_size);
        const slope at_zero = log_gamma_slope(size);
        slope in_mean = {0}, in_size = {0};
        for (size_t i = 0; i < seen.count; i++) {
            const double y = seen.responses[i].y, mean = rate * seen.responses[i].exposure;
            const double share = size / (size + mean), padded = y + HALF / (double)seen.count;
            const slope at_y = y > 0 ? log_gamma_slope(size + y) : at_zero;
            in_mean.gradient += share * (padded - mean);
            in_mean.curvature += share * (1 - share) * (padded + size);
            in_size.gradient += at_y.gradient - at_zero.gradient + log(share) + (mean - y) / (size + mean);
            in_size.curvature += at_y.curvature - at_zero.curvature - (1 - share) / size +
                                 (mean - y) / ((size + mean) * (size + mean));
        }
        const double size_step =
            step_of((slope){size * in_size.gradient - log_size / LOG_SIZE_VARIANCE,
                            size * (size * in_size.curvature - in_size.gradient) + 1 / LOG_SIZE_VARIANCE});
        const double next = fmin(fmax(log_size + size_step, -LOG_SIZE_LIMIT), LOG_SIZE_LIMIT);
        moved = fabs(next - log_size) + fabs(step_of(in_mean));
        intercept += step_of(in_mean);
        log_size = next;
    }
    return (null_fit){intercept, exp(log_size)};
}

static null_fit fit_gaussian(sample seen) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < seen.count; i++) {
        const double deviation = seen.responses[i].y - seen.responses[i].offset - mean;
        mean += deviation / (double)(i + 1);
        squares += deviation * deviation * (double)i / (double)(i + 1);
    }
    return (null_fit){mean, squares > 0 ? sqrt(squares / (double)seen.count) : exp(LOG_LEAST_DEVIATION)};
}

// The C library's lgamma writes to a global.
static double log_gamma(double x) {
    double product = 1;
    while (x < 8) {
        product *= x++;
    }
    const double square = 1 / (x * x);
    return (x - 0.5) * log(x) - x + log(sqrt(2 * GFOLD_PI) / product) +
           (1.0 / 12 - square * (1.0 / 360 - square / 1260)) / x;
}

static double loss_of(gfold_sdm_family family, null_fit fit, response held_out) {
    const double y = held_out.y, eta = fit.intercept + held_out.offset, size = fit.dispersion;
    if (family == GFOLD_SDM_BINOMIAL) {
        const double against = y > 0 ? -eta : eta;
        return fmax(against, 0) + log1p(exp(-fabs(against)));
    }
    if (family == GFOLD_SDM_GAUSSIAN) {
        return pow((y - eta) / fit.dispersion, 2) / 2 + log(sqrt(2 * GFOLD_PI) * fit.dispersion);
    }
    const double of_y = y > 0 ? log_gamma(y + 1) - y * eta : 0;
    if (family == GFOLD_SDM_POISSON) {
        return of_y + exp(eta);
    }
    return of_y + (y + size) * log1p(exp(eta) / size) +
           (y > 0 ? y * log(size) + log_gamma(size) - log_gamma(y + size) : 0);
}

typedef struct fold_data {
    const gfold_sdm_survey *survey;
    const void *responses;
    uint8_t *roles;
    response *sites; // without their y
    response *room;
} fold_data;

// Offsets are taken from their mean over the training sites, where the half observations lie.
static void place_sites(const fold_data *fold, double link_scale) {
    const double *offsets = fold->survey->offsets;
    double usual = 0, count = 0;
    for (size_t site = 0; offsets != NULL && site < fold->survey->sites; site++) {
        if (fold->roles[site] == GFOLD_ROLE_TRAIN) {
            usual += (offsets[site] - usual) / ++count;
        }
    }
    for (size_t site = 0; site < fold->survey->sites; site++) {
        const double offset = offsets != NULL ? link_scale * (offsets[site] - usual) : 0;
        fold->sites[site] = (response){.offset = offset, .exposure = exp(offset)};
    }
}

// Valid until the next call.
static sample gather(const fold_data *fold, size_t species, gfold_role role) {
    sample seen = {fold->room, 0};
    for (size_t site = 0; site < fold->survey->sites; site++) {
        if (fold->roles[site] == role) {
            seen.responses[seen.count] = fold->sites[site];
            seen.responses[seen.count].y =
                gfold_sdm_survey_response(fold->survey, fold->responses, site, species);
            seen.count += isnan(seen.responses[seen.count].y) ? 0U : 1U;
        }
    }
    return seen;
}

gfold_status gfold_sdm_null_log_loss(const gfold_sdm_options *options, const gfold_sdm_survey *survey,
                                     const void *responses, const gfold_folds *folds, int fold,
                                     const gfold_observer *observer, gfold_sdm_loss *per_species) {
    static null_fit (*const FITS[])(sample) = {fit_binomial, fit_poisson, fit_nbinom, fit_gaussian};
    GFOLD_ADOPT(gfold_sdm_survey, survey);
    GFOLD_REQUIRE(responses != NULL && folds != NULL && per_species != NULL);
    GFOLD_REQUIRE(gfold_folds_items(folds) == survey->sites && fold >= 0 && fold < gfold_folds_count(folds));
    gfold_sdm_options adopted;
    GFOLD_CHECK(gfold_options_adopt(gfold_sdm_option_table(), options, &adopted));
    gfold_status status = GFOLD_OK;
    fold_data data = {.survey = survey, .responses = responses};
    GFOLD_TRY(GFOLD_NEW(data.roles, survey->sites));
    GFOLD_TRY(GFOLD_NEW(data.sites, survey->sites));
    GFOLD_TRY(GFOLD_NEW(data.room, survey->sites));
    gfold_folds_roles(folds, fold, data.roles);
    place_sites(&data, gfold_sdm_link_scale(&adopted));
    for (size_t j = 0; j < survey->species; j++) {
        const null_fit fit = FITS[adopted.family](gather(&data, j, GFOLD_ROLE_TRAIN));
        const sample tested = gather(&data, j, GFOLD_ROLE_TEST);
        per_species[j] = (gfold_sdm_loss){.responses = tested.count};
        for (size_t i = 0; i < tested.count; i++) {
            per_species[j].total += loss_of(adopted.family, fit, tested.responses[i]);
        }
        GFOLD_TRY(gfold_report(observer, (gfold_progress){.unit = "species",
                                                          .done = (int64_t)j + 1,
                                                          .total = (int64_t)survey->species,
                                                          .loss = NAN}));
    }
done:
    free(data.roles);
    free(data.sites);
    free(data.room);
    return status;
}
