#include "sdm/traits/trait_prior.h"
#include "core/memory.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/explain/explain.h"
#include <math.h>

// The signal stays this far from 0 and 1, on the logit scale.
#define MOST_LOGIT 7.0
#define MOST_SIGNAL_REACH 30.0
// As the device adds to a pivot, and as much as rounding may have taken from a Hessian.
#define LEAST_PIVOT 1e-3
#define ROUNDING 2e-6

gfold_status gfold_sdm_trait_prior_create(gfold_sdm_trait_prior *prior, gfold_sdm_shared_prior *shared,
                                          const gfold_sdm_workspace *work) {
    const gfold_sdm_layout *layout = &work->model->layout;
    const gfold_sdm_survey *survey = &work->data->survey;
    const size_t order = shared->order, rows = 1 + layout->trait_columns, width = rows * order;
    if (survey->trait_columns != layout->trait_columns || (survey->tree_nodes > 0) != layout->has_tree) {
        return GFOLD_FAIL(
            GFOLD_ERROR_ARGUMENT,
            "the data lacks the traits or the tree that the model was fitted with; give the same");
    }
    *prior = (gfold_sdm_trait_prior){
        .shared = shared,
        .rows = rows,
        .width = width,
        .signal_reach = 1,
        .class_variances = {shared->usual_variance, shared->usual_variance, shared->unit_variance}};
    GFOLD_CHECK(gfold_sdm_tree_create(&prior->tree, survey, order));
    prior->tree.signal = layout->has_tree ? 0.5 : 0;
    prior->tree.covariance = shared->covariance;
    prior->tree.precision = shared->precision;
    GFOLD_CHECK(GFOLD_NEW(prior->centres, (2 + layout->species) * rows));
    prior->scales = prior->centres + rows;
    prior->traits = prior->scales + rows;
    gfold_sdm_standardise_traits(survey, prior->centres, prior->scales, prior->traits);
    GFOLD_CHECK(GFOLD_NEW(prior->effects, (1 + 2 * width) * width));
    prior->effect_covariance = prior->effects + width;
    prior->effect_root = prior->effect_covariance + width * width;
    memcpy(prior->effects, shared->mean, order * sizeof(double));
    GFOLD_CHECK(GFOLD_NEW(prior->hessians, layout->species * (2 * order + 1) * order));
    prior->widenings = prior->hessians + layout->species * (order + 1) * order;
    prior->gradients = prior->hessians + layout->species * order * order;
    GFOLD_CHECK(GFOLD_NEW(prior->scratch, 2 * width + 4 * layout->features * layout->features));
    GFOLD_CHECK(GFOLD_NEW(prior->triangles, gfold_triangle(layout->features) * layout->stride));
    GFOLD_CHECK(GFOLD_NEW(prior->steps, layout->features * layout->stride));
    return GFOLD_NEW(prior->parameters, layout->total);
}

void gfold_sdm_trait_prior_release(gfold_sdm_trait_prior *prior) {
    gfold_sdm_tree_release(&prior->tree);
    free(prior->centres);
    free(prior->effects);
    free(prior->hessians);
    free(prior->scratch);
    free(prior->triangles);
    free(prior->steps);
    free(prior->parameters);
    *prior = (gfold_sdm_trait_prior){0};
}

static void predict_from_traits(const gfold_sdm_trait_prior *prior, const double *effects, size_t species,
                                double *mean) {
    const size_t order = prior->shared->order;
    memset(mean, 0, order * sizeof *mean);
    for (size_t k = 0; k < prior->rows; k++) {
        for (size_t row = 0; row < order; row++) {
            mean[row] += prior->traits[species * prior->rows + k] * effects[k * order + row];
        }
    }
}

void gfold_sdm_trait_prior_mean(const gfold_sdm_trait_prior *prior, size_t species, double *mean) {
    predict_from_traits(prior, prior->effects, species, mean);
}

// Of those that the prior covers, in the species' units.
static double coefficient(const gfold_sdm_trait_prior *prior, const gfold_sdm_layout *layout, size_t j,
                          size_t row) {
    return (double)prior->parameters[layout->output_at + (prior->shared->first + row) * layout->stride + j] /
           prior->parameters[layout->units_at + j];
}

// An intercept that has no prior is eliminated.
static void take_likelihood(gfold_sdm_trait_prior *prior, const gfold_sdm_layout *layout, size_t j) {
    const size_t order = prior->shared->order, first = prior->shared->first, stride = layout->stride;
    const float *triangle = prior->triangles + j, *slopes = prior->steps + j;
    double *hessian = prior->hessians + j * order * order, *gradient = prior->gradients + j * order;
    const double inverse = first > 0 ? 1 / (fmax(triangle[0], 0) + LEAST_PIVOT) : 0;
    for (size_t row = 0; row < order; row++) {
        const float *entries = triangle + gfold_triangle(first + row) * stride;
        for (size_t column = 0; column <= row; column++) {
            const double entry = entries[(first + column) * stride] * (column < row ? 0.5 : 1 + ROUNDING);
            hessian[row * order + column] = hessian[column * order + row] =
                entry - inverse * entries[0] * triangle[gfold_triangle(first + column) * stride] / 4;
        }
        gradient[row] = slopes[(first + row) * stride] - inverse * entries[0] * slopes[0] / 2;
    }
    for (size_t column = 0; column < order; column++) {
        const double value = coefficient(prior, layout, j, column);
        for (size_t row = 0; row < order; row++) {
            gradient[row] += hessian[column * order + row] * value;
        }
    }
}

// For these effects; or without `with_data`, how the deviations change when the effects change by so much.
static void solve_deviations(gfold_sdm_trait_prior *prior, const double *effects, bool with_data) {
    const size_t order = prior->shared->order;
    for (size_t j = 0; j < prior->tree.species; j++) {
        double mean[GFOLD_SDM_MOST_SHARED];
        predict_from_traits(prior, effects, j, mean);
        for (size_t at = j * order; at < (j + 1) * order; at++) {
            prior->tree.slopes[at] =
                (with_data ? prior->gradients[at] : 0) - gfold_dot(prior->hessians + at * order, mean, order);
        }
    }
    gfold_sdm_tree_solve(&prior->tree);
}

// The community's own intercept is in none.
static int class_of(const gfold_sdm_trait_prior *prior, size_t entry) {
    const bool slope = prior->shared->first + entry % prior->shared->order > 0;
    if (entry < prior->shared->order) {
        return slope ? GFOLD_SDM_MEAN_SLOPES : GFOLD_SDM_EFFECT_CLASSES;
    }
    return slope ? GFOLD_SDM_TRAIT_SLOPES : GFOLD_SDM_TRAIT_INTERCEPTS;
}

static double variance_of(const gfold_sdm_trait_prior *prior, size_t entry) {
    const int part = class_of(prior, entry);
    return part < GFOLD_SDM_EFFECT_CLASSES ? prior->class_variances[part] : GFOLD_SDM_INTERCEPT_VARIANCE;
}

// MacKay's update for each class. None gets less than the variance between species, so that a strong effect
// among many weak ones is not shrunk out of its interval.
static void update_classes(gfold_sdm_trait_prior *prior) {
    const gfold_sdm_shared_prior *shared = prior->shared;
    double squares[GFOLD_SDM_EFFECT_CLASSES + 1] = {0}, settled[GFOLD_SDM_EFFECT_CLASSES + 1] = {0};
    for (size_t entry = 0; entry < prior->width; entry++) {
        const double share =
            1 - prior->effect_covariance[entry * (prior->width + 1)] / variance_of(prior, entry);
        squares[class_of(prior, entry)] += prior->effects[entry] * prior->effects[entry];
        settled[class_of(prior, entry)] += share;
    }
    const double least[] = {shared->usual_variance, shared->usual_variance, shared->covariance[0]};
    for (int part = 0; part < GFOLD_SDM_EFFECT_CLASSES; part++) {
        prior->class_variances[part] = fmax(least[part], squares[part] / fmax(settled[part], 1e-3));
    }
}

// A Newton step on the marginal likelihood.
static gfold_status step_effects(gfold_sdm_trait_prior *prior, double *gain) {
    const size_t order = prior->shared->order, width = prior->width;
    double *gradient = prior->scratch, *steps = gradient + width, length = 0;
    memset(prior->effect_covariance, 0, width * width * sizeof(double));
    GFOLD_CHECK(
        gfold_sdm_tree_inform_effects(&prior->tree, prior->traits, prior->rows, prior->effect_covariance));
    solve_deviations(prior, prior->effects, true);
    for (size_t entry = 0; entry < width; entry++) {
        const double usual =
            class_of(prior, entry) < GFOLD_SDM_EFFECT_CLASSES ? 0 : prior->shared->usual_intercept;
        gradient[entry] = (usual - prior->effects[entry]) / variance_of(prior, entry);
        prior->effect_covariance[entry * (width + 1)] += 1 / variance_of(prior, entry);
    }
    for (size_t j = 0; j < prior->tree.species; j++) {
        for (size_t entry = 0; entry < width; entry++) {
            gradient[entry] += prior->traits[j * prior->rows + entry / order] *
                               prior->tree.scores[j * order + entry % order];
        }
    }
    GFOLD_CHECK(gfold_symmetric_invert(width, prior->effect_covariance, NULL));
    for (size_t entry = 0; entry < width; entry++) {
        steps[entry] = gfold_dot(prior->effect_covariance + entry * width, gradient, width);
        *gain += steps[entry] * gradient[entry] / 2;
        length += steps[entry] * steps[entry] / prior->shared->unit_variance;
    }
    for (size_t entry = 0; entry < width; entry++) {
        prior->effects[entry] +=
            steps[entry] * GFOLD_SDM_LONGEST_MEAN_STEP / fmax(sqrt(length), GFOLD_SDM_LONGEST_MEAN_STEP);
    }
    return GFOLD_OK;
}

// Integrates G out, along each of the directions in which it is uncertain. That takes from the steps'
// information, as in restricted maximum likelihood, without which a tree whose species share much of their
// history would seem to have no signal.
static gfold_status integrate_effects(gfold_sdm_trait_prior *prior) {
    gfold_sdm_tree *tree = &prior->tree;
    const size_t order = tree->order, width = prior->width;
    memset(tree->information, 0, GFOLD_SDM_STEP_KINDS * order * order * sizeof(double));
    memset(prior->widenings, 0, tree->species * order * order * sizeof(double));
    memcpy(prior->effect_root, prior->effect_covariance, width * width * sizeof(double));
    GFOLD_CHECK(gfold_symmetric_eigen(width, prior->effect_root, prior->scratch));
    for (size_t axis = 0; axis < width; axis++) {
        const double *direction = prior->effect_root + axis * width, variance = prior->scratch[axis];
        solve_deviations(prior, direction, false);
        gfold_sdm_tree_add_squares(tree, -variance, tree->information);
        for (size_t j = 0; j < tree->species; j++) {
            double change[GFOLD_SDM_MOST_SHARED], *widening = prior->widenings + j * order * order;
            predict_from_traits(prior, direction, j, change);
            for (size_t row = 0; row < order; row++) {
                change[row] += tree->means[j * order + row];
            }
            for (size_t row = 0; row < order; row++) {
                for (size_t column = 0; column < order; column++) {
                    *widening++ += variance * change[row] * change[column];
                }
            }
        }
    }
    return GFOLD_OK;
}

// Adds to the species' Hessian and gradient whatever makes them those of its posterior.
static gfold_status give_prior(gfold_sdm_trait_prior *prior, const gfold_sdm_layout *layout, size_t j,
                               double *cost) {
    const size_t order = prior->shared->order, first = prior->shared->first, stride = layout->stride;
    const double *hessian = prior->hessians + j * order * order;
    double *precision = prior->tree.matrices + j * order * order, log_determinant = 0;
    double step[GFOLD_SDM_MOST_SHARED], now[GFOLD_SDM_MOST_SHARED];
    for (size_t entry = 0; entry < order * order; entry++) {
        precision[entry] += prior->widenings[j * order * order + entry];
    }
    GFOLD_CHECK(gfold_symmetric_invert(order, precision, &log_determinant));
    // The device counts each species' entropy by itself, which the tree's determinant already holds.
    *cost += log_determinant / 2;
    gfold_sdm_trait_prior_mean(prior, j, step);
    for (size_t row = 0; row < order; row++) {
        now[row] = coefficient(prior, layout, j, row);
        step[row] += prior->tree.means[j * order + row] - now[row];
    }
    for (size_t row = 0; row < order; row++) {
        const double slope = prior->gradients[j * order + row] - gfold_dot(hessian + row * order, now, order);
        prior->steps[(first + row) * stride + j] +=
            (float)(gfold_dot(precision + row * order, step, order) - slope);
        for (size_t column = 0; column <= row; column++) {
            prior->triangles[(gfold_triangle(first + row) + first + column) * stride + j] +=
                (float)((column < row ? 2 : 1) *
                        (precision[row * order + column] - hessian[row * order + column]));
        }
    }
    return GFOLD_OK;
}

// Each kind of step should have scores as large as its information. The signal moves towards the kind whose
// are larger, further each time until it turns back.
static double step_signal(gfold_sdm_trait_prior *prior, const double *squares, const double *expected) {
    const double signal = prior->tree.signal, logit = log(signal / (1 - signal));
    const double inherited = squares[GFOLD_SDM_INHERITED] / expected[GFOLD_SDM_INHERITED],
                 own = squares[GFOLD_SDM_OWN] / expected[GFOLD_SDM_OWN];
    const double direction = log(inherited / own);
    if (!isfinite(direction)) {
        return 0;
    }
    prior->signal_reach =
        fmin(prior->signal_reach * (direction * prior->signal_step < 0 ? 0.4 : 1.3), MOST_SIGNAL_REACH);
    prior->signal_step = fmin(fmax(prior->signal_reach * direction, -1), 1);
    prior->tree.signal = 1 / (1 + exp(-fmin(fmax(logit + prior->signal_step, -MOST_LOGIT), MOST_LOGIT)));
    const double slope = (inherited - own) * expected[GFOLD_SDM_INHERITED] * expected[GFOLD_SDM_OWN] /
                         (signal * expected[GFOLD_SDM_INHERITED] + (1 - signal) * expected[GFOLD_SDM_OWN]) /
                         2;
    // Near an end the steps are tiny, and say nothing of what lies further in.
    const bool inwards = (direction > 0) == (signal < 0.5);
    return fabs(slope) * fmax(fabs(prior->tree.signal - signal), inwards ? fmin(fabs(direction), 0.01) : 0);
}

static gfold_status update_spread(gfold_sdm_trait_prior *prior, double *cost, double *gain) {
    gfold_sdm_shared_prior *shared = prior->shared;
    const gfold_sdm_tree *tree = &prior->tree;
    const size_t order = shared->order, square = order * order;
    update_classes(prior);
    memset(tree->squares, 0, GFOLD_SDM_STEP_KINDS * square * sizeof(double));
    gfold_sdm_tree_add_squares(tree, 1, tree->squares);
    double *information = shared->scratch, *squares = information + square;
    double sizes[GFOLD_SDM_STEP_KINDS], expected[GFOLD_SDM_STEP_KINDS];
    memset(information, 0, 2 * square * sizeof(double));
    *cost += tree->log_determinant / 2;
    for (size_t kind = 0; kind < GFOLD_SDM_STEP_KINDS; kind++) {
        const double weight = kind == GFOLD_SDM_INHERITED ? tree->signal : 1 - tree->signal;
        sizes[kind] = gfold_dot(shared->covariance, tree->squares + kind * square, square);
        expected[kind] = gfold_dot(shared->covariance, tree->information + kind * square, square);
        *cost += weight * (sizes[kind] - expected[kind]) / 2;
        for (size_t entry = 0; entry < square; entry++) {
            squares[entry] += weight * tree->squares[kind * square + entry];
            information[entry] += weight * tree->information[kind * square + entry];
        }
    }
    gfold_square_multiply(order, shared->covariance, squares, prior->scratch);
    gfold_square_multiply(order, prior->scratch, shared->covariance, squares);
    *gain += tree->parents != NULL ? step_signal(prior, sizes, expected) : 0;
    for (size_t row = 0; row < order; row++) {
        shared->mean[row] = prior->effects[row];
        memcpy(shared->mean_covariance + row * order, prior->effect_covariance + row * prior->width,
               order * sizeof(double));
    }
    return gfold_sdm_shared_prior_step_covariance(shared, gain);
}

gfold_status gfold_sdm_trait_prior_apply(gfold_sdm_trait_prior *prior, gfold_sdm_workspace *work,
                                         gfold_sdm_buffer hessians, double *cost, double *gain) {
    const gfold_sdm_layout *layout = &work->model->layout;
    gfold_queue *queue = work->model->queue;
    const gfold_buffer *reduced = &work->buffers[GFOLD_SDM_REDUCED], *steps = &work->buffers[GFOLD_SDM_STEPS];
    const size_t step_bytes = layout->features * layout->stride * sizeof(float);
    GFOLD_CHECK(gfold_buffer_read(queue, &work->buffers[hessians], 0, reduced->bytes, prior->triangles));
    GFOLD_CHECK(gfold_buffer_read(queue, steps, 0, step_bytes, prior->steps));
    GFOLD_CHECK(gfold_sdm_model_download(work->model, prior->parameters));
    *cost = 0;
    if (prior->width > 0) {
        for (size_t j = 0; j < layout->species; j++) {
            take_likelihood(prior, layout, j);
        }
        GFOLD_CHECK(gfold_sdm_tree_gather(&prior->tree, prior->hessians));
        GFOLD_CHECK(step_effects(prior, gain));
        GFOLD_CHECK(integrate_effects(prior));
        solve_deviations(prior, prior->effects, true);
        gfold_sdm_tree_spread(&prior->tree);
        for (size_t j = 0; j < layout->species; j++) {
            GFOLD_CHECK(give_prior(prior, layout, j, cost));
        }
        GFOLD_CHECK(update_spread(prior, cost, gain));
    }
    GFOLD_CHECK(gfold_buffer_write(queue, reduced, 0, reduced->bytes, prior->triangles));
    return gfold_buffer_write(queue, steps, 0, step_bytes, prior->steps);
}
