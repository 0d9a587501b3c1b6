// The loop that fits an image, with either optimizer.
#include "core/memory.h"
#include "core/progress.h"
#include "imaging/model.h"
#include <math.h>

enum {
    // The fewest evaluations over which a lack of progress means convergence.
    SOLVER_WINDOW = 8,
    ADAM_WINDOW = 100
};

// In the end the penalties are rounded by the tolerance, within these shares of the loss. The minimum moves
// by about a hundredth of that, and less rounding only slows the solver.
static const double LEAST_SHARE = 1e-4;
static const double MOST_SHARE = 1e-2;
// Sharp TV would hold a flat image where it is, so it comes down to that in stages. One ends when a window
// gains only a small part of the slack.
static const double FIRST_TV_SHARE = 0.3;
static const double STAGE_FACTOR = 10;
static const double STAGE_GAIN = 3e-3;
// The rounding is tightened when the loss has fallen by this factor.
static const double SLACK_LAG = 3;
// Noiseless data can be fitted exactly; a loss below this share of an empty image's counts as that share.
static const double LEAST_MAGNITUDE = 1e-8;

static void note_magnitude(gfold_image_model *model) {
    const gfold_image_objective *objective = &model->workspace->objective;
    model->magnitude =
        fmax(gfold_image_objective_magnitude(objective) / objective->data->units.loss, LEAST_MAGNITUDE);
}

static bool has_converged(const gfold_image_model *model, double value, size_t window) {
    const double tolerance = model->workspace->objective.options.tolerance;
    return tolerance > 0 &&
           gfold_convergence_reached(&model->descent, value, tolerance * model->magnitude, window);
}

static double final_share(const gfold_image_options *options) {
    return fmin(fmax(options->tolerance, LEAST_SHARE), MOST_SHARE);
}

// Sets the rounding from the loss at the first evaluation, at each stage, and whenever the loss has left it
// behind. True if it changed.
static bool tighten(gfold_image_model *model) {
    gfold_image_objective *objective = &model->workspace->objective;
    const bool next_stage =
        model->share > final_share(&objective->options) &&
        (model->workspace->solver.state.stalled ||
         gfold_convergence_gain(&model->descent, SOLVER_WINDOW) <= STAGE_GAIN * model->slack);
    if (next_stage) {
        model->share = fmax(model->share / STAGE_FACTOR, final_share(&objective->options));
    }
    const double slack = model->share * model->magnitude;
    const bool stale = model->slack == 0 || model->slack >= SLACK_LAG * slack;
    if (objective->settings.wanted == 0 || !(next_stage || stale)) {
        return false;
    }
    model->slack = slack;
    gfold_image_objective_choose(objective, model->fold, slack, false);
    gfold_solver_refresh(&model->workspace->solver);
    return true;
}

// These two make one evaluation, and give the loss at the point in the device's units.
static gfold_status solver_step(gfold_image_model *model, double *value, bool *converged) {
    gfold_image_workspace *workspace = model->workspace;
    gfold_image_objective *objective = &workspace->objective;
    const gfold_solver_state *state = &workspace->solver.state;
    GFOLD_CHECK(
        gfold_solver_step(objective->queue, &workspace->solver, &objective->function, &workspace->iterate));
    if (state->rejections == 0) {
        note_magnitude(model);
    }
    *value = state->value;
    // The rounding is not known at the first evaluation, whose value is therefore too low to compare with.
    const bool unrounded = objective->settings.wanted != 0 && model->slack == 0;
    GFOLD_CHECK(gfold_convergence_add(&model->descent, unrounded ? INFINITY : *value));
    *converged = !tighten(model) && objective->options.tolerance > 0 &&
                 model->share == final_share(&objective->options) &&
                 (state->stalled || (state->rejections == 0 && has_converged(model, *value, SOLVER_WINDOW)));
    return GFOLD_OK;
}

static gfold_status adam_step(gfold_image_model *model, double *value, bool *converged) {
    gfold_image_workspace *workspace = model->workspace;
    gfold_image_terms terms;
    GFOLD_CHECK(gfold_image_model_measure(model, model->fold, false, &terms));
    *value = terms.loss / workspace->objective.data->units.loss;
    if (!isfinite(*value)) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                          "the loss is not finite after %zu steps of Adam; lower the learning "
                          "rate or the strengths, or use the default optimizer",
                          model->descent.count);
    }
    note_magnitude(model);
    GFOLD_CHECK(gfold_convergence_add(&model->descent, *value));
    *converged = has_converged(model, *value, ADAM_WINDOW);
    return *converged ? GFOLD_OK
                      : gfold_image_adam_step(&workspace->objective, &workspace->adam, &workspace->iterate);
}

static gfold_status record_step(gfold_image_model *model, double loss, double seconds,
                                const gfold_observer *observer) {
    GFOLD_CHECK(GFOLD_RESERVE(model->history, model->history_capacity, model->history_count + 1));
    const int64_t evaluation = (int64_t)model->history_count + 1;
    model->history[model->history_count++] = (gfold_image_step){evaluation, seconds, loss};
    return gfold_report(observer,
                        (gfold_progress){.unit = "evaluation",
                                         .done = evaluation,
                                         .total = model->workspace->objective.options.max_evaluations,
                                         .loss = loss});
}

gfold_status gfold_image_model_descend(gfold_image_model *model, int fold, const gfold_observer *observer,
                                       gfold_image_fit *fit, gfold_image_terms *terms) {
    gfold_image_objective *objective = &model->workspace->objective;
    const bool adam = objective->options.optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM;
    const double started = gfold_seconds();
    if (model->descent.count == 0 || fold != model->fold) {
        gfold_image_model_restart(model);
        model->fold = fold;
        model->slack = 0;
        model->share = objective->options.tv > 0 || objective->options.tv_channel > 0
                           ? FIRST_TV_SHARE
                           : final_share(&objective->options);
    }
    gfold_image_objective_choose(objective, fold, model->slack, false);
    model->history_count = 0;
    bool converged = false;
    for (int left = objective->options.max_evaluations; left > 0 && !converged; left--) {
        double value = 0;
        GFOLD_CHECK(adam ? adam_step(model, &value, &converged) : solver_step(model, &value, &converged));
        GFOLD_CHECK(
            record_step(model, value * objective->data->units.loss, gfold_seconds() - started, observer));
    }
    GFOLD_CHECK(gfold_image_model_measure(model, fold, false, terms));
    if (!isfinite(terms->loss)) {
        return GFOLD_FAIL(GFOLD_ERROR_DIVERGED,
                          "the final loss is not finite; lower the learning rate or the strengths");
    }
    if (!adam) {
        model->history[model->history_count - 1].loss = terms->loss;
    }
    *fit = (gfold_image_fit){.size = sizeof *fit,
                             .loss = terms->loss,
                             .flux = terms->flux,
                             .evaluations = (int64_t)model->history_count,
                             .converged = converged,
                             .seconds = gfold_seconds() - started};
    return GFOLD_OK;
}

gfold_status gfold_image_model_fit(gfold_image_model *model, int fold, const gfold_observer *observer,
                                   gfold_image_fit *fit, size_t size) {
    GFOLD_REQUIRE(model != NULL);
    gfold_image_fit made;
    gfold_image_terms terms;
    GFOLD_CHECK(gfold_image_data_check_fold(model->workspace->objective.data, fold));
    GFOLD_CHECK(gfold_image_model_descend(model, fold, observer, &made, &terms));
    gfold_export_struct(fit, size, &made, sizeof made);
    return GFOLD_OK;
}

const gfold_image_step *gfold_image_model_history(const gfold_image_model *model, size_t *count) {
    if (count != NULL) {
        *count = model != NULL ? model->history_count : 0;
    }
    return model != NULL ? model->history : NULL;
}
