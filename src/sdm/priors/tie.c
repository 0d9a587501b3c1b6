#include "sdm/priors/tie.h"

#include "core/memory.h"
#include "sdm/groups/effects.h"
#include "sdm/priors/priors.h"

#define STEPS_TO_SETTLE 8

// The departures' prior covariance is up to this multiple of the posterior's. With few sites they would only
// undo the shrinkage, so it is half that at so many sites for each of a species' parameters, and soon less
// below.
#define MOST_DEPARTURE_VARIANCE 2.0
#define SITES_PER_PARAMETER 30.0
#define DEPARTURE_RATE 0.03

size_t gfold_sdm_tie_bytes(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    return gfold_sdm_is_tied(options, layout)
               ? (GFOLD_SDM_TIE_ROWS + 2 * layout->features + layout->shape_rows) * layout->stride *
                     sizeof(float)
               : 0;
}

#define COEFFICIENTS(work)                                                                                   \
    GFOLD_STRUCT((work)->chunk), GFOLD_UINT((work)->model->layout.features),                                 \
        GFOLD_UINT((work)->model->layout.output_at)

gfold_status gfold_sdm_tie_start(gfold_sdm_workspace *work, const double *variances) {
    gfold_sdm_model *model = work->model;
    float values[GFOLD_SDM_MOST_SHARED] = {0};
    for (size_t column = 0; column < model->layout.columns; column++) {
        values[column] = (float)variances[column];
    }
    gfold_buffer_release(&model->tie);
    GFOLD_CHECK(gfold_buffer_upload(model->queue, NULL, gfold_sdm_tie_bytes(&model->options, &model->layout),
                                    "the marginal fit", &model->tie));
    GFOLD_CHECK(gfold_buffer_write(model->queue, &work->buffers[GFOLD_SDM_STEP_MATRIX], 0,
                                   model->layout.features * sizeof *values, values));
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_tie_start", VECTORS, work->chunk.stride, COEFFICIENTS(work),
                                 GFOLD_BUFFER(model->parameters), GFOLD_BUFFER(model->covariances),
                                 GFOLD_SDM_BUFFER(work, STEP_MATRIX), GFOLD_STRUCT(model->offsets),
                                 GFOLD_UINT(model->layout.groups.groupings), GFOLD_BUFFER(model->effects),
                                 GFOLD_BUFFER(model->tie)));
    return gfold_sdm_tie_settle(work);
}

static gfold_status follow(gfold_sdm_workspace *work, int steps) {
    gfold_sdm_model *model = work->model;
    if (model->tie.bytes == 0) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_LAUNCH(work, "sdm_tie_follow", VECTORS, work->chunk.stride, COEFFICIENTS(work),
                            GFOLD_UINT(steps), GFOLD_STRUCT(model->offsets), GFOLD_BUFFER(model->tie),
                            GFOLD_BUFFER(model->parameters));
}

gfold_status gfold_sdm_tie_follow(gfold_sdm_workspace *work) {
    return follow(work, 1);
}

gfold_status gfold_sdm_tie_settle(gfold_sdm_workspace *work) {
    gfold_sdm_model *model = work->model;
    GFOLD_CHECK(follow(work, STEPS_TO_SETTLE));
    if (model->tie.bytes == 0 || work->chunk.inverse_link != GFOLD_SDM_LOGISTIC) {
        return GFOLD_OK;
    }
    GFOLD_CHECK(gfold_sdm_scale_effects(work));
    return GFOLD_SDM_LAUNCH(work, "sdm_tie_scale", VECTORS, work->chunk.stride, GFOLD_STRUCT(work->chunk),
                            GFOLD_UINT(model->layout.features), GFOLD_BUFFER(model->tie),
                            GFOLD_BUFFER(model->covariances));
}

static double departure_variance(const gfold_sdm_model *model) {
    const double parameters = (double)(model->layout.features + model->layout.factors);
    const double lack = SITES_PER_PARAMETER * parameters / (double)model->sites;
    return MOST_DEPARTURE_VARIANCE / (1 + lack * lack);
}

// Turns the gradient in the coefficients into one in the loadings. In training it also moves the
// coefficients' departures from the tie.
static gfold_status add_gradient(const void *state, gfold_sdm_workspace *work) {
    (void)state;
    gfold_sdm_model *model = work->model;
    if (model->tie.bytes == 0) {
        return GFOLD_OK;
    }
    const double slowing =
        gfold_sdm_progress_rate(&model->progress, &model->options) / model->options.learning_rate;
    // Their steps rely on the covariances being those of the likelihood that is trained.
    const bool departs = work->purpose == GFOLD_SDM_TO_TRAIN &&
                         work->chunk.inverse_link == GFOLD_SDM_LOGISTIC && !model->layout.hierarchical;
    const double rate = departs ? DEPARTURE_RATE * slowing : 0;
    return GFOLD_SDM_LAUNCH(work, "sdm_tie_gradient", VECTORS, work->chunk.stride, COEFFICIENTS(work),
                            GFOLD_FLOAT(rate), GFOLD_FLOAT(departure_variance(model) * (double)model->sites),
                            GFOLD_BUFFER(model->covariances), GFOLD_BUFFER(model->tie),
                            GFOLD_BUFFER(model->parameters), GFOLD_SDM_BUFFER(work, GRADIENT));
}

const gfold_sdm_prior_descriptor gfold_sdm_tie_prior = {.applies = gfold_sdm_is_tied,
                                                        .add_gradient = add_gradient};
