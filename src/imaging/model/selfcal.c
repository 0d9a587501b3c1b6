// What a fit does before and after its descent when it solves for gains too.
#include "core/memory.h"
#include "imaging/model/descent.h"
#include "imaging/model/first_guess.h"
#include <math.h>

enum {
    STAGE_EVALUATIONS = 100
};

// The error floor of each stage, on top of any that the weights have.
static const double FLOORS[] = {0.3, 0.1, 0.05, 0.02};

// With gains to find the loss has false minima. Generous errors smooth most of them away.
static gfold_status anneal(gfold_descent *run) {
    for (size_t stage = 0; stage < GFOLD_COUNT_OF(FLOORS); stage++) {
        gfold_descent_begin(run, FLOORS[stage]);
        GFOLD_CHECK(gfold_descent_proceed(run, STAGE_EVALUATIONS));
    }
    return GFOLD_OK;
}

// Leaves the model at the best of several first guesses, annealed.
static gfold_status try_guesses(gfold_descent *run) {
    gfold_image_model *model = run->model;
    const gfold_image_objective *objective = &model->workspace->objective;
    const gfold_cells *cells = objective->data->cells;
    gfold_status status = GFOLD_OK;
    float *base = NULL;
    float *best = NULL;
    double lowest = INFINITY;
    GFOLD_TRY(GFOLD_NEW(base, gfold_cube_pixels(cells)));
    GFOLD_TRY(GFOLD_NEW(best, gfold_cube_pixels(cells)));
    for (int guess = 0; guess < GFOLD_FIRST_GUESSES; guess++) {
        gfold_image_terms terms;
        gfold_first_guess(objective->data, run->fold, objective->options.total_flux, guess, base);
        GFOLD_TRY(gfold_image_model_start(model, base, 1));
        GFOLD_TRY(anneal(run));
        GFOLD_TRY(gfold_image_model_measure(model, run->fold, false, &terms));
        if (terms.loss < lowest) {
            lowest = terms.loss;
            GFOLD_TRY(gfold_image_model_get_base(model, best));
        }
    }
    GFOLD_TRY(gfold_image_model_start(model, best, cells->info.planes));
done:
    free(base);
    free(best);
    return status;
}

gfold_status gfold_selfcal_anneal(gfold_descent *run) {
    const gfold_status status = run->model->start == GFOLD_START_EMPTY ? try_guesses(run) : anneal(run);
    // Also if it was cancelled, since the model may still be evaluated.
    gfold_descent_begin(run, 0);
    return status;
}

// Penalties favour a fainter image, which larger gains make up for at little cost. So unless the flux is
// given, the image is scaled until the gains' amplitudes average 1, each weighted as in its prior.
gfold_status gfold_selfcal_normalise(gfold_image_model *model, int fold) {
    gfold_image_workspace *workspace = model->workspace;
    const gfold_image_objective *objective = &workspace->objective;
    const gfold_gain *gains = NULL;
    size_t count = 0;
    double sum = 0;
    double total = 0;
    GFOLD_CHECK(gfold_image_model_measure(model, fold, false, &(gfold_image_terms){0}));
    GFOLD_CHECK(gfold_image_model_get_gains(model, &gains, &count));
    for (size_t i = 0; i < count; i++) {
        const double error = gfold_maps_gain_error(&objective->data->maps, gains[i].station);
        if (error == 0) {
            return GFOLD_OK; // that station sets the scale
        }
        sum += hypot(gains[i].re, gains[i].im) / (error * error);
        total += 1 / (error * error);
    }
    gfold_solver_refresh(&workspace->solver);
    return gfold_layers_weigh(&objective->layers, &workspace->iterate.point, &workspace->iterate.point,
                              &(gfold_buffer){0}, pow(sum / total, 2));
}
