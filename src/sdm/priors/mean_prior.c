// A count's marginal mean depends on the far tail of the latent term, which few sites say little about. With
// the other weak priors, this one holds it near the responses.
#include "sdm/priors/priors.h"
#include "sdm/priors/weights.h"

#define LOG_MEAN_VARIANCE 0.03 // of a count's marginal mean about the observed one

static bool applies(const gfold_sdm_options *options, const gfold_sdm_layout *layout) {
    const gfold_sdm_family_descriptor *family = gfold_sdm_family_of(options);
    const bool counts = family->info.discrete && family->inverse_link == GFOLD_SDM_EXPONENTIAL;
    return counts && options->factors > 0 && gfold_sdm_fixed_multiple(options) > 0 &&
           !gfold_sdm_is_tied(options, layout);
}

static void plan_site(const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    plan->bytes[GFOLD_SDM_MEAN_PRIOR_SLOPES] = layout->stride * sizeof(float);
}

static size_t plan_buffers(const gfold_context *context, const gfold_sdm_options *options,
                           const gfold_sdm_layout *layout, gfold_sdm_plan *plan) {
    (void)context, (void)options;
    plan->bytes[GFOLD_SDM_PENALTIES] = GFOLD_SDM_PENALTY_ROWS * layout->stride * sizeof(float);
    return 0;
}

static gfold_status begin_chunk(gfold_sdm_workspace *work) {
    const double strength =
        gfold_sdm_strength_of(work->model, 0, 0, gfold_sdm_fixed_multiple(&work->model->options),
                              LOG_MEAN_VARIANCE)
            .precision;
    return GFOLD_SDM_LAUNCH(work, "sdm_penalise_means", VECTORS, work->chunk.stride, GFOLD_SDM_SURVEY(work),
                            GFOLD_SDM_BUFFER(work, MEANS), GFOLD_SDM_BUFFER(work, SPECIES_SUMS),
                            GFOLD_FLOAT(strength), GFOLD_SDM_BUFFER(work, MEAN_PRIOR_SLOPES),
                            GFOLD_SDM_BUFFER(work, GRADIENT), GFOLD_SDM_BUFFER(work, PENALTIES));
}

static gfold_status end_chunk(gfold_sdm_workspace *work) {
    const size_t cells = (size_t)work->chunk.sites * work->chunk.stride;
    return gfold_sdm_add_slices(work, GFOLD_SDM_MEAN_PRIOR_SLOPES, 1, cells, GFOLD_SDM_MEANS, 0);
}

const gfold_sdm_prior_descriptor gfold_sdm_mean_prior = {.applies = applies,
                                                         .plan_site = plan_site,
                                                         .plan = plan_buffers,
                                                         .needs_summaries = true,
                                                         .begin_chunk = begin_chunk,
                                                         .end_chunk = end_chunk};
