#include "sdm/priors/weights.h"

#include "core/memory.h"
#include "sdm/model/options.h"
#include "sdm/priors/priors.h"
#include "sdm/terms/terms.h"
#include <math.h>

typedef struct weight_prior {
    gfold_sdm_strength *strengths;
} weight_prior;

// The loss is a mean over sites, so a prior counts for less the more there are.
gfold_sdm_strength gfold_sdm_strength_of(const gfold_sdm_model *model, double l1, double l2, double multiple,
                                         double variance) {
    return (gfold_sdm_strength){(cl_float)l1, (cl_float)(l2 + model->options.weight_decay / 2),
                                (cl_float)(multiple / (variance * (double)model->sites)), INFINITY};
}

double gfold_sdm_fixed_multiple(const gfold_sdm_options *options) {
    return gfold_sdm_learns_priors(options) ? 1 : options->shrinkage;
}

gfold_sdm_strength gfold_sdm_dispersion_strength(const gfold_sdm_model *model,
                                                 const gfold_sdm_family_descriptor *family) {
    gfold_sdm_strength strength = gfold_sdm_strength_of(
        model, 0, 0, gfold_sdm_fixed_multiple(&model->options), GFOLD_SDM_LOG_DISPERSION_VARIANCE);
    strength.l2 = 0;
    strength.bound = family->log_dispersion_bound;
    return strength;
}

void gfold_sdm_fill_strengths(gfold_sdm_strength *strengths, size_t first, size_t count,
                              gfold_sdm_strength strength) {
    for (size_t at = first; at < first + count; at += GFOLD_SDM_PADDING) {
        strengths[at / GFOLD_SDM_PADDING] = strength;
    }
}

static bool applies(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    (void)options, (void)layout;
    return true;
}

static size_t plan_buffers(const gfold_context *context, const gfold_sdm_options *options,
                           const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    (void)context, (void)options;
    plan->bytes[GFOLD_SDM_STRENGTHS] = layout->trained / GFOLD_SDM_PADDING * sizeof(gfold_sdm_strength);
    return 0;
}

static gfold_status create(void *state, gfold_sdm_workspace *work, const uint32_t *sites) {
    (void)sites;
    weight_prior *prior = state;
    const gfold_sdm_model *model = work->model;
    const gfold_sdm_layout *layout = &model->layout;
    const gfold_buffer *buffer = &work->buffers[GFOLD_SDM_STRENGTHS];
    GFOLD_CHECK(GFOLD_NEW(prior->strengths, layout->trained / GFOLD_SDM_PADDING));
    gfold_sdm_fill_strengths(prior->strengths, 0, layout->trained, (gfold_sdm_strength){.bound = INFINITY});
    GFOLD_SDM_FOR_TERMS(term, set_strengths) {
        term->set_strengths(term, model, prior->strengths);
    }
    gfold_sdm_fill_strengths(prior->strengths, layout->dispersions_at, layout->stride,
                             gfold_sdm_dispersion_strength(model, gfold_sdm_family_of(&model->options)));
    return gfold_buffer_write(model->queue, buffer, 0, buffer->bytes, prior->strengths);
}

static void release(void *state) {
    free(((weight_prior *)state)->strengths);
}

// The loss is not finite if a parameter is not.
static gfold_status update(void *state, gfold_sdm_workspace *work, const float *parameters, double *loss) {
    const gfold_sdm_strength *strengths = ((const weight_prior *)state)->strengths;
    const gfold_sdm_layout *layout = &work->model->layout;
    double total = 0;
    for (size_t at = 0; at < layout->trained; at += GFOLD_SDM_PADDING) {
        const gfold_sdm_strength strength = strengths[at / GFOLD_SDM_PADDING];
        // Hidden layers and log dispersions have no units, which the row of ones stands for.
        const float *units = at < layout->loadings_at ? parameters + layout->trained
                                                      : parameters + layout->units_at +
                                                            (at - layout->loadings_at) % layout->stride;
        float terms[GFOLD_SDM_PADDING];
        for (size_t lane = 0; lane < GFOLD_SDM_PADDING; lane++) {
            const float weight = parameters[at + lane], scaled = weight / units[lane];
            terms[lane] = strength.l1 * fabsf(weight) + strength.l2 * weight * weight +
                          strength.precision / 2 * scaled * scaled;
        }
        double block = 0;
        for (size_t lane = 0; lane < GFOLD_SDM_PADDING; lane++) {
            block += terms[lane];
        }
        total += block;
    }
    *loss += total;
    return GFOLD_OK;
}

const gfold_sdm_prior_descriptor gfold_sdm_weight_prior = {.applies = applies,
                                                           .plan = plan_buffers,
                                                           .state_size = sizeof(weight_prior),
                                                           .create = create,
                                                           .release = release,
                                                           .update = update};
