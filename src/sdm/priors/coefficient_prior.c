// The normal prior that `shrinkage auto` puts on the coefficients of the joint model, where they are trained.
#include "core/memory.h"
#include "core/moments.h"
#include "sdm/algebra/symmetric.h"
#include "sdm/model/options.h"
#include "sdm/priors/priors.h"
#include "sdm/training/start.h"
#include <math.h>

typedef struct coefficient_prior {
    size_t order;        // of the coefficients that it covers
    float *coefficients; // its precision, for the mean loss, and then its mean
} coefficient_prior;

static size_t order_of(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    if (layout->shares_prior) {
        return gfold_sdm_is_tied(options, layout) ? 0 : layout->features;
    }
    return options->intercept && gfold_sdm_family_of(options)->inverse_link != GFOLD_SDM_IDENTITY;
}

static bool applies(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    return gfold_sdm_learns_priors(options) && order_of(options, layout) > 0;
}

static size_t plan_buffers(const gfold_context *context, const gfold_sdm_options *options,
                           const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    (void)context;
    const size_t order = order_of(options, layout);
    plan->bytes[GFOLD_SDM_COEFFICIENT_PRIOR] = (order + 1) * order * sizeof(float);
    return 0;
}

// The shared prior. A constant column has no variance in it, and its slope no gradient.
static gfold_status use_shared_prior(coefficient_prior *prior, const gfold_sdm_model *model) {
    const size_t order = prior->order;
    double *matrix = NULL;
    GFOLD_CHECK(GFOLD_NEW(matrix, order * order));
    memcpy(matrix, model->prior_covariance, order * order * sizeof *matrix);
    for (size_t row = 0; row < order; row++) {
        matrix[row * order + row] += matrix[row * order + row] == 0;
        prior->coefficients[order * order + row] = (float)model->prior_mean[row];
    }
    const gfold_status status = gfold_symmetric_invert(order, matrix, NULL);
    for (size_t entry = 0; entry < order * order; entry++) {
        prior->coefficients[entry] = (float)(matrix[entry] / (double)model->sites);
    }
    free(matrix);
    return status;
}

// Without a shared prior the intercepts alone have one, so that a species never seen keeps a chance. It is
// wider than the prevalences are, since covariates and factors spread the intercepts further.
static gfold_status use_intercept_prior(coefficient_prior *prior, gfold_sdm_workspace *work,
                                        const uint32_t *sites) {
    gfold_status status = GFOLD_OK;
    const gfold_sdm_model *model = work->model;
    double *intercepts = NULL, offset = 0, unused = 0;
    gfold_moments moments = {0};
    GFOLD_TRY(gfold_sdm_null_intercepts(work, &intercepts));
    gfold_sdm_measure_offsets(model, work->data, sites, model->sites, &offset, &unused);
    for (size_t j = 0; j < model->layout.species; j++) {
        gfold_moments_add(&moments, intercepts[j]);
    }
    const double variance = moments.squares / moments.count + pow(gfold_sdm_link_scale(&model->options), -2);
    prior->coefficients[0] = (float)(1 / (variance * (double)model->sites));
    prior->coefficients[1] = (float)(moments.mean - offset);
done:
    free(intercepts);
    return status;
}

static gfold_status create(void *state, gfold_sdm_workspace *work, const uint32_t *sites) {
    coefficient_prior *prior = state;
    const gfold_sdm_model *model = work->model;
    const gfold_buffer *buffer = &work->buffers[GFOLD_SDM_COEFFICIENT_PRIOR];
    prior->order = order_of(&model->options, &model->layout);
    GFOLD_CHECK(GFOLD_NEW(prior->coefficients, (prior->order + 1) * prior->order));
    GFOLD_CHECK(model->layout.shares_prior ? use_shared_prior(prior, model)
                                           : use_intercept_prior(prior, work, sites));
    return gfold_buffer_write(model->queue, buffer, 0, buffer->bytes, prior->coefficients);
}

static void release(void *state) {
    free(((coefficient_prior *)state)->coefficients);
}

static gfold_status update(void *state, gfold_sdm_workspace *work, const float *parameters, double *loss) {
    const coefficient_prior *prior = state;
    const gfold_sdm_model *model = work->model;
    const gfold_sdm_layout *layout = &model->layout;
    const size_t order = prior->order,
                 shifting = gfold_sdm_family_of(&model->options)->inverse_link == GFOLD_SDM_EXPONENTIAL
                                ? layout->factors
                                : 0;
    double value = 0, deviations[GFOLD_SDM_MOST_SHARED];
    for (size_t j = 0; j < layout->species; j++) {
        for (size_t row = 0; row < order; row++) {
            deviations[row] = parameters[layout->output_at + row * layout->stride + j] -
                              prior->coefficients[order * order + row];
            for (size_t d = 0; row == 0 && d < shifting; d++) {
                deviations[0] += pow(parameters[layout->loadings_at + d * layout->stride + j], 2) / 2;
            }
            for (size_t column = 0; column <= row; column++) {
                value += (column < row ? 1 : 0.5) * deviations[row] *
                         prior->coefficients[row * order + column] * deviations[column];
            }
        }
    }
    *loss += value;
    return GFOLD_OK;
}

static gfold_status add_gradient(const void *state, gfold_sdm_workspace *work) {
    const coefficient_prior *prior = state;
    return GFOLD_SDM_LAUNCH(work, "sdm_shrink_coefficients", VECTORS, work->chunk.stride,
                            GFOLD_STRUCT(work->chunk), GFOLD_UINT(prior->order),
                            GFOLD_UINT(work->model->layout.output_at), GFOLD_BUFFER(work->model->parameters),
                            GFOLD_SDM_BUFFER(work, COEFFICIENT_PRIOR), GFOLD_SDM_BUFFER(work, GRADIENT));
}

static void add_curvature(const void *state, const gfold_sdm_model *model, size_t order, float *matrix) {
    const coefficient_prior *prior = state;
    const size_t factors = model->layout.factors;
    for (size_t entry = 0; entry < prior->order * prior->order; entry++) {
        matrix[(factors + entry / prior->order) * order + factors + entry % prior->order] +=
            (float)model->sites * prior->coefficients[entry];
    }
}

const gfold_sdm_prior_descriptor gfold_sdm_coefficient_prior = {.applies = applies,
                                                                .plan = plan_buffers,
                                                                .state_size = sizeof(coefficient_prior),
                                                                .needs_summaries = true,
                                                                .create = create,
                                                                .release = release,
                                                                .update = update,
                                                                .add_gradient = add_gradient,
                                                                .add_curvature = add_curvature};
