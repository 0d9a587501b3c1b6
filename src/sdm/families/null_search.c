// The null model of a family that has no quicker way to it.
#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/families/family.h"

#define MOST_PARAMETERS (GFOLD_SDM_MOST_SHAPE_ROWS + 2)
#define DIFFERENCE 1e-3
// Of the weak prior about the start, which keeps a class or a species that training never saw possible.
#define VARIANCE 9.0
#define LEAST_GAIN 1e-6

typedef struct search {
    const gfold_sdm_family_descriptor *family;
    gfold_sdm_null_sample seen;
    gfold_sdm_null_fit start;
    size_t order; // the intercept is the first parameter
    double changes[MOST_PARAMETERS];
} search;

static int compare_responses(const void *left, const void *right) {
    const gfold_sdm_null_response *a = left, *b = right;
    const int by_y = (a->y > b->y) - (a->y < b->y),
              by_trials = (a->trials > b->trials) - (a->trials < b->trials);
    return by_y != 0 ? by_y : by_trials != 0 ? by_trials : (a->offset > b->offset) - (a->offset < b->offset);
}

// Most are alike, as zeros are.
static gfold_sdm_null_sample merge_repeats(gfold_sdm_null_sample seen) {
    gfold_sdm_null_sample merged = {seen.responses, 0};
    qsort(seen.responses, seen.count, sizeof *seen.responses, compare_responses);
    for (size_t i = 0; i < seen.count; i++) {
        if (merged.count == 0 ||
            compare_responses(&merged.responses[merged.count - 1], &seen.responses[i]) != 0) {
            merged.responses[merged.count] = seen.responses[i];
            merged.responses[merged.count++].repeats = 0;
        }
        merged.responses[merged.count - 1].repeats++;
    }
    return merged;
}

static double first_intercept(const gfold_sdm_family_descriptor *family, gfold_sdm_null_sample seen,
                              const gfold_sdm_shape *shape) {
    double sum = 0;
    for (const gfold_sdm_null_response *one = seen.responses; one < seen.responses + seen.count; one++) {
        sum += family->inverse_link == GFOLD_SDM_LOGISTIC
                   ? fmin((one->y - shape->lowest_class) / fmax(one->trials, 1), 1)
                   : one->y / one->exposure;
    }
    return family->start_intercept((double)seen.count, sum / fmax((double)seen.count, 1));
}

static gfold_sdm_null_fit fit_at(const search *run) {
    gfold_sdm_null_fit fit = run->start;
    fit.intercept += run->changes[0];
    for (size_t index = 1; index < run->order; index++) {
        gfold_sdm_shift_shape(&fit.shape, index - 1, run->changes[index]);
    }
    return fit;
}

// With two parameters moved.
static double loss_at(search run, size_t first, double by, size_t second, double and_by) {
    run.changes[first] += by;
    run.changes[second] += and_by;
    gfold_sdm_null_fit fit = fit_at(&run);
    double loss = 0;
    for (size_t index = 0; index < run.order; index++) {
        loss += run.changes[index] * run.changes[index] / (2 * VARIANCE);
    }
    for (const gfold_sdm_null_response *one = run.seen.responses; one < run.seen.responses + run.seen.count;
         one++) {
        fit.shape.trials = one->trials;
        loss += one->repeats * run.family->loss(one->y, fit.intercept + one->offset, &fit.shape);
    }
    return loss;
}

static void differentiate(const search *run, double loss, double *gradient, double *hessian) {
    double above[MOST_PARAMETERS];
    for (size_t row = 0; row < run->order; row++) {
        const double below = loss_at(*run, row, -DIFFERENCE, 0, 0);
        above[row] = loss_at(*run, row, DIFFERENCE, 0, 0);
        gradient[row] = (above[row] - below) / (2 * DIFFERENCE);
        hessian[row * (run->order + 1)] = (above[row] - 2 * loss + below) / (DIFFERENCE * DIFFERENCE);
        for (size_t column = 0; column < row; column++) {
            hessian[row * run->order + column] = hessian[column * run->order + row] =
                (loss_at(*run, row, DIFFERENCE, column, DIFFERENCE) - above[row] - above[column] + loss) /
                (DIFFERENCE * DIFFERENCE);
        }
    }
}

// Levenberg's step, with more damping until it lowers the loss. Gives the gain.
static double descend(search *run) {
    const size_t order = run->order;
    double gradient[MOST_PARAMETERS], hessian[MOST_PARAMETERS * MOST_PARAMETERS],
        inverse[MOST_PARAMETERS * MOST_PARAMETERS];
    const double loss = loss_at(*run, 0, 0, 0, 0);
    differentiate(run, loss, gradient, hessian);
    for (int attempt = 0; attempt < 12; attempt++) {
        search trial = *run;
        memcpy(inverse, hessian, order * order * sizeof *inverse);
        gfold_symmetric_add_identity(order, 0.01 * pow(8, attempt), inverse);
        if (gfold_symmetric_invert(order, inverse, NULL) != GFOLD_OK) {
            continue;
        }
        for (size_t entry = 0; entry < order * order; entry++) {
            trial.changes[entry / order] -= inverse[entry] * gradient[entry % order];
        }
        const double gain = loss - loss_at(trial, 0, 0, 0, 0);
        if (gain >= 0 && isfinite(gain)) {
            *run = trial;
            return gain;
        }
    }
    return 0;
}

gfold_sdm_null_fit gfold_sdm_search_null(const gfold_sdm_family_descriptor *family,
                                         gfold_sdm_null_sample seen, const gfold_sdm_shape *start) {
    search run = {.family = family,
                  .start = {first_intercept(family, seen, start), *start},
                  .order = 1 + start->count + gfold_sdm_has_dispersions(family)};
    run.seen = merge_repeats(seen);
    for (int count = 0; count < GFOLD_SDM_NULL_STEPS && descend(&run) > LEAST_GAIN;) {
        count++;
    }
    return fit_at(&run);
}
