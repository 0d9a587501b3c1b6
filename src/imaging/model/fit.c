// The loop that fits an image, with either optimizer.
#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "imaging/model/descent.h"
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
// They are shares of at most this many times the noise.
static const double MOST_SLACK = 10;
// Sharp TV would hold a flat image where it is, so it comes down to that in stages. One ends when a window
// gains only a small part of the slack.
static const double FIRST_TV_SHARE = 0.3;
static const double STAGE_FACTOR = 10;
static const double STAGE_GAIN = 3e-3;
// The rounding is tightened when the loss has fallen by this factor.
static const double SLACK_LAG = 3;
// However few the cells, the tolerance is that of this many: by default a χ² of about 1, which no data
// resolves.
static const double FEWEST_CELLS = 2000;
// The likelihood's drift, and what the flux constraint's multipliers have left to gain, are kept below this
// share of the tolerance or of what the last window gained.
static const double MINOR_SHARE = 0.05;
// No tolerance asks for more of a large loss than single precision holds, while that is a negligible share of
// the noise.
static const double LOSS_PRECISION = 1e-6;
static const double NEGLIGIBLE_SHARE = 3e-4;
// Without a tolerance, this stands in for it there.
static const double FINEST_TOLERANCE = 1e-7;

static void note_magnitude(gfold_image_model *model) {
    model->magnitude = gfold_image_objective_magnitude(&model->workspace->objective);
}

// The loss of a fit whose cells are each one standard deviation off, in the device's units.
static double noise_level(const gfold_image_model *model) {
    const gfold_image_objective *objective = &model->workspace->objective;
    const gfold_likelihood *likelihood = &objective->likelihood;
    return gfold_likelihood_per_cell(likelihood) * fmax(FEWEST_CELLS / likelihood->training_cells, 1) /
           objective->data->units.loss;
}

// What may remain to be gained: a share of the noise, whatever else the loss holds, or of the loss if that is
// less, as when the weights are too low.
static double allowed_gain(const gfold_image_model *model) {
    const double tolerance = fmax(model->workspace->objective.options.tolerance, FINEST_TOLERANCE);
    const double unresolved =
        fmin(fmin(tolerance, LOSS_PRECISION) * model->magnitude, NEGLIGIBLE_SHARE * noise_level(model));
    return fmax(tolerance * fmin(model->magnitude, noise_level(model)), unresolved);
}

static double minor_gain(const gfold_image_model *model, size_t window) {
    return MINOR_SHARE * fmax(allowed_gain(model), gfold_convergence_gain(&model->descent, window));
}

static bool has_levelled(const gfold_image_model *model, double value, size_t window) {
    return model->workspace->objective.options.tolerance > 0 &&
           gfold_convergence_reached(&model->descent, value, allowed_gain(model), window);
}

static double final_share(const gfold_image_options *options) {
    return fmin(fmax(options->tolerance, LEAST_SHARE), MOST_SHARE);
}

// Sets the rounding from the loss at the first evaluation, at each stage, and whenever the loss has left it
// behind.
static gfold_status tighten(gfold_image_model *model, bool *changed) {
    gfold_image_objective *objective = &model->workspace->objective;
    const bool next_stage =
        model->share > final_share(&objective->options) &&
        (model->workspace->solver.state.stalled ||
         gfold_convergence_gain(&model->descent, SOLVER_WINDOW) <= STAGE_GAIN * model->slack);
    if (next_stage) {
        model->share = fmax(model->share / STAGE_FACTOR, final_share(&objective->options));
    }
    const double most =
        model->share > final_share(&objective->options) ? INFINITY : MOST_SLACK * noise_level(model);
    const double slack = model->share * fmin(model->magnitude, most);
    const bool stale = model->slack == 0 || model->slack >= SLACK_LAG * slack;
    const bool rounded = gfold_penalties_have_corner(&objective->options, GFOLD_CORNER_ROOT) ||
                         gfold_penalties_have_corner(&objective->options, GFOLD_CORNER_LOGARITHM);
    *changed = rounded && (next_stage || stale);
    if (!*changed) {
        return GFOLD_OK;
    }
    // What the sharper corners take off the loss counts as a gain, so that the descent has to level anew.
    model->workspace->solver.state.level -= model->slack;
    model->slack = slack;
    return gfold_image_objective_choose(objective, model->fold, slack);
}

static bool rebase_if_drifted(gfold_image_model *model, size_t window) {
    gfold_image_objective *objective = &model->workspace->objective;
    const bool drifted = gfold_image_objective_drift(objective) > minor_gain(model, window);
    if (drifted) {
        gfold_likelihood_rebase(&objective->likelihood);
    }
    return drifted;
}

// Brings the function that the solver sees nearer to the loss. That costs an evaluation, of the same point.
static gfold_status revise(gfold_image_model *model, bool ending, bool *revised) {
    gfold_image_workspace *workspace = model->workspace;
    gfold_flux_constraint *flux = &workspace->objective.flux;
    const bool at_point = workspace->solver.state.rejections == 0 || workspace->solver.state.stalled;
    GFOLD_CHECK(tighten(model, revised));
    *revised |= at_point && rebase_if_drifted(model, SOLVER_WINDOW);
    if (at_point && gfold_flux_is_softened(flux) &&
        model->descent.count >= model->updated + (ending ? 0 : SOLVER_WINDOW)) {
        bool moved = false;
        GFOLD_CHECK(gfold_flux_update(flux, minor_gain(model, SOLVER_WINDOW), &moved));
        model->updated = moved ? model->descent.count : model->updated;
        *revised |= moved;
    }
    if (*revised) {
        gfold_solver_refresh(&workspace->solver);
    }
    return GFOLD_OK;
}

typedef enum outcome {
    DESCENDING,
    CONVERGED,
    STALLED // with more to gain than single precision lets the solver find
} outcome;

// A stiff loss can bring the descent to a crawl far from its minimum, but it leaves the slopes steep.
static outcome judge_descent(const gfold_image_model *model) {
    const gfold_image_options *options = &model->workspace->objective.options;
    const gfold_solver_state *state = &model->workspace->solver.state;
    if (options->tolerance == 0 || model->share > final_share(options)) {
        return DESCENDING;
    }
    const bool flat = state->steepest_gain <= allowed_gain(model);
    if (state->stalled) {
        return flat ? CONVERGED : STALLED;
    }
    return flat && state->rejections == 0 && has_levelled(model, state->level, SOLVER_WINDOW) ? CONVERGED
                                                                                              : DESCENDING;
}

// These two make one evaluation, and give the loss at the point in the device's units.
static gfold_status solver_step(gfold_image_model *model, double *value, outcome *reached) {
    gfold_image_workspace *workspace = model->workspace;
    gfold_image_objective *objective = &workspace->objective;
    const gfold_solver_state *state = &workspace->solver.state;
    GFOLD_CHECK(
        gfold_solver_step(objective->queue, &workspace->solver, &objective->function, &workspace->iterate));
    if (state->rejections == 0) {
        note_magnitude(model);
    }
    *value = state->at.value;
    GFOLD_CHECK(gfold_convergence_add(&model->descent, state->level));
    const outcome apparent = judge_descent(model);
    bool revised = false;
    GFOLD_CHECK(revise(model, apparent != DESCENDING, &revised));
    *reached = revised ? DESCENDING : apparent;
    return GFOLD_OK;
}

static gfold_status adam_step(gfold_image_model *model, double *value, outcome *reached) {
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
    if (!rebase_if_drifted(model, ADAM_WINDOW) && has_levelled(model, *value, ADAM_WINDOW)) {
        *reached = CONVERGED;
        return GFOLD_OK;
    }
    return gfold_image_adam_step(&workspace->objective, &workspace->adam, &workspace->iterate);
}

static gfold_status record_step(gfold_image_model *model, double loss, double seconds,
                                const gfold_observer *observer) {
    GFOLD_CHECK(GFOLD_RESERVE(model->history, model->history_capacity, model->history_count + 1));
    const int64_t evaluation = (int64_t)model->history_count + 1;
    model->history[model->history_count++] = (gfold_image_step){evaluation, seconds, loss};
    const gfold_image_objective *objective = &model->workspace->objective;
    GFOLD_CHECK(gfold_report(observer, (gfold_progress){.unit = "evaluation",
                                                        .done = evaluation,
                                                        .total = objective->options.max_evaluations,
                                                        .loss = loss}));
    // So that a cancelled fit stops at the same step on every device.
    return gfold_part_meet(objective->sums.part);
}

void gfold_descent_begin(const gfold_descent *run, double error_floor) {
    gfold_image_model *model = run->model;
    gfold_image_objective *objective = &model->workspace->objective;
    gfold_image_model_restart(model);
    gfold_image_objective_set_error_floor(objective, error_floor);
    model->fold = run->fold;
    model->slack = 0;
    model->updated = 0;
    model->share = gfold_penalties_have_corner(&objective->options, GFOLD_CORNER_ROOT)
                       ? FIRST_TV_SHARE
                       : final_share(&objective->options);
}

gfold_status gfold_descent_proceed(gfold_descent *run, int most) {
    gfold_image_model *model = run->model;
    gfold_image_objective *objective = &model->workspace->objective;
    const bool adam = objective->options.optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM;
    GFOLD_CHECK(gfold_image_objective_choose(objective, run->fold, model->slack));
    outcome reached = DESCENDING;
    for (int left = GFOLD_MIN(most, objective->options.max_evaluations - (int)model->history_count);
         left > 0 && reached == DESCENDING; left--) {
        double value = 0;
        GFOLD_CHECK(adam ? adam_step(model, &value, &reached) : solver_step(model, &value, &reached));
        GFOLD_CHECK(record_step(model, value * objective->data->units.loss, gfold_seconds() - run->started,
                                run->observer));
    }
    run->converged = reached == CONVERGED;
    return GFOLD_OK;
}

gfold_status gfold_image_model_descend(gfold_image_model *model, int fold, const gfold_observer *observer,
                                       gfold_image_fit *fit, gfold_image_terms *terms) {
    gfold_image_objective *objective = &model->workspace->objective;
    const bool adam = objective->options.optimizer == GFOLD_IMAGE_OPTIMIZER_ADAM;
    gfold_descent run = {model, fold, observer, gfold_seconds(), false};
    const bool anneals =
        objective->options.selfcal != GFOLD_SELFCAL_NONE && model->start != GFOLD_START_FITTED;
    model->history_count = 0;
    GFOLD_CHECK(anneals ? gfold_selfcal_anneal(&run) : GFOLD_OK);
    model->start = GFOLD_START_FITTED;
    if (model->descent.count == 0 || fold != model->fold) {
        gfold_descent_begin(&run, 0);
    }
    GFOLD_CHECK(gfold_descent_proceed(&run, objective->options.max_evaluations));
    if (!adam && gfold_flux_is_softened(&objective->flux)) {
        GFOLD_CHECK(gfold_image_model_measure(model, fold, false, terms));
        GFOLD_CHECK(gfold_flux_meet(&objective->flux, &model->workspace->iterate.point));
        gfold_solver_refresh(&model->workspace->solver);
    }
    // A fold's score must show what the penalties have pushed into the gains.
    if (objective->options.selfcal == GFOLD_SELFCAL_COMPLEX && objective->options.total_flux == 0 &&
        fold == GFOLD_NO_FOLD) {
        GFOLD_CHECK(gfold_selfcal_normalise(model, fold));
    }
    gfold_likelihood_rebase(&objective->likelihood);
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
                             .converged = run.converged,
                             .seconds = gfold_seconds() - run.started};
    return GFOLD_OK;
}

typedef struct fit_call {
    int fold;
    const gfold_observer *observer;
    gfold_image_fit made;
} fit_call;

static gfold_status fit_part(gfold_image_model *part, void *arguments) {
    fit_call *call = arguments;
    const bool first = part->workspace->objective.peers.part.index == 0;
    gfold_image_fit same;
    gfold_image_terms terms;
    return gfold_image_model_descend(part, call->fold, first ? call->observer : NULL,
                                     first ? &call->made : &same, &terms);
}

gfold_status gfold_image_model_fit(gfold_image_model *model, int fold, const gfold_observer *observer,
                                   gfold_image_fit *fit, size_t size) {
    GFOLD_REQUIRE(model != NULL);
    fit_call call = {.fold = fold, .observer = observer};
    GFOLD_CHECK(gfold_image_data_check_fold(model->workspace->objective.data, fold));
    GFOLD_CHECK(gfold_image_model_each(model, fit_part, &call));
    gfold_export_struct(fit, size, &call.made, sizeof call.made);
    return GFOLD_OK;
}

const gfold_image_step *gfold_image_model_history(const gfold_image_model *model, size_t *count) {
    if (count != NULL) {
        *count = model != NULL ? model->history_count : 0;
    }
    return model != NULL ? model->history : NULL;
}
