#include "sdm/model/likelihood.h"

#include "core/memory.h"
#include "sdm/model/options.h"

// Newton's method stops after a step whose squared length, in posterior standard deviations, is below this.
#define TRAINING_TOLERANCE 1.0
#define SCORING_TOLERANCE 0.01
// With many species the posterior is narrow and nearly Gaussian, and a longer step lands as well.
#define TRAINING_TOLERANCE_PER_SPECIES 0.002

static void set_samples(gfold_sdm_workspace *work, size_t samples) {
    work->chunk.samples = (cl_uint)samples;
    work->chunk.sample_stride = (cl_uint)gfold_round_up(samples, GFOLD_SDM_PADDING);
}

// Draws z, factors x samples, and fills the tables of c L z and its exponential.
static gfold_status draw_from_prior(gfold_sdm_workspace *work, gfold_matrix noise) {
    const gfold_sdm_chunk *chunk = &work->chunk;
    const gfold_matrix loadings =
        gfold_sdm_rows(work, &work->model->parameters, chunk->loadings_at, chunk->factors);
    const gfold_matrix latent = {
        &work->buffers[GFOLD_SDM_LATENT], 0, chunk->stride, noise.stride, noise.stride, false};
    noise.columns = noise.stride;
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_prior_noise", VECTORS, noise.rows * noise.stride / 4,
                                 GFOLD_STRUCT(work->chunk), GFOLD_SDM_BUFFER(work, NOISE)));
    GFOLD_CHECK(
        gfold_gemm(work->model->queue, chunk->link_scale, gfold_transposed(loadings), noise, 0, latent));
    return GFOLD_SDM_LAUNCH(work, "sdm_prior_tables", VECTORS, latent.rows * latent.stride,
                            GFOLD_STRUCT(work->chunk), GFOLD_SDM_BUFFER(work, LATENT),
                            GFOLD_SDM_BUFFER(work, GROWTH));
}

gfold_status gfold_sdm_prior_gradient(gfold_sdm_workspace *work) {
    set_samples(work, gfold_sdm_prior_samples(&work->model->options));
    const gfold_sdm_chunk *chunk = &work->chunk;
    const bool cpu = gfold_sdm_cpu_form(work);
    const gfold_matrix noise = {
        &work->buffers[GFOLD_SDM_NOISE], 0, chunk->factors, chunk->samples, chunk->sample_stride, false};
    GFOLD_CHECK(draw_from_prior(work, noise));
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(
        work, "sdm_prior_weights", SAMPLE_TEAMS,
        gfold_divide_up(chunk->sites, cpu ? GFOLD_SDM_CPU_SITE_TILE : 1), GFOLD_SDM_SURVEY(work),
        GFOLD_SDM_BUFFER(work, MEANS), GFOLD_SDM_BUFFER(work, LATENT), GFOLD_SDM_BUFFER(work, GROWTH),
        GFOLD_SDM_BUFFER(work, CELLS), GFOLD_SDM_BUFFER(work, OTHER_CELLS), GFOLD_SDM_BUFFER(work, WEIGHTS),
        GFOLD_SDM_BUFFER(work, KEPT), GFOLD_SDM_BUFFER(work, SUMMARIES)));

    const size_t items =
        cpu ? chunk->stride / GFOLD_SDM_PADDING : (size_t)chunk->stride * (chunk->sites + chunk->samples);
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(
        work, "sdm_prior_gradient", TASKS, items, GFOLD_SDM_SURVEY(work), GFOLD_SDM_BUFFER(work, MEANS),
        GFOLD_SDM_BUFFER(work, LATENT), GFOLD_SDM_BUFFER(work, GROWTH), GFOLD_SDM_BUFFER(work, CELLS),
        GFOLD_SDM_BUFFER(work, OTHER_CELLS), GFOLD_SDM_BUFFER(work, WEIGHTS), GFOLD_SDM_BUFFER(work, KEPT),
        GFOLD_SDM_BUFFER(work, LATENT_SLOPES), GFOLD_SDM_BUFFER(work, DISPERSION_SLOPES)));
    if (GFOLD_SDM_FAMILY_IS(DISPERSED, chunk->family)) {
        GFOLD_CHECK(gfold_sdm_add_slices(work, GFOLD_SDM_DISPERSION_SLOPES, chunk->sites, chunk->stride,
                                         GFOLD_SDM_GRADIENT, chunk->dispersions_at));
    }
    gfold_matrix slopes = gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_LATENT_SLOPES], 0, chunk->samples);
    slopes.stride = GFOLD_SDM_SLOPE_STRIDE(slopes.stride);
    return gfold_gemm(
        work->model->queue, -chunk->site_weight * chunk->link_scale, noise, slopes, 1,
        gfold_sdm_rows(work, &work->buffers[GFOLD_SDM_GRADIENT], chunk->loadings_at, chunk->factors));
}

static gfold_status draw_from_posterior(gfold_sdm_workspace *work, const gfold_buffer *modes,
                                        double tolerance) {
    set_samples(work, work->plan.posterior_samples);
    // A proposal a little wider than Laplace's covers the tails, which matter less the more species there
    // are.
    const bool exact = GFOLD_SDM_FAMILY_IS(CONJUGATE, work->chunk.family);
    const double widening = exact ? 1 : 1 + 1 / (16 + work->chunk.species / 8.0);
    return GFOLD_SDM_LAUNCH(work, "sdm_posterior_weights", TEAMS, work->chunk.sites, GFOLD_SDM_SURVEY(work),
                            GFOLD_SDM_BUFFER(work, MEANS), GFOLD_BUFFER(*modes), GFOLD_FLOAT(tolerance),
                            GFOLD_FLOAT(widening), GFOLD_UINT(work->plan.factor_stride),
                            GFOLD_SDM_BUFFER(work, CELLS), GFOLD_SDM_BUFFER(work, OTHER_CELLS),
                            GFOLD_SDM_BUFFER(work, ALGEBRA), GFOLD_SDM_BUFFER(work, DRAWS),
                            GFOLD_SDM_BUFFER(work, WEIGHTS), GFOLD_SDM_BUFFER(work, SUMMARIES));
}

gfold_status gfold_sdm_posterior_gradient(gfold_sdm_workspace *work) {
    const gfold_sdm_chunk *chunk = &work->chunk;
    const double tolerance = TRAINING_TOLERANCE + TRAINING_TOLERANCE_PER_SPECIES * chunk->species;
    GFOLD_CHECK(draw_from_posterior(work, &work->model->modes, tolerance));
    if (chunk->factors > 0) {
        GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_keep_modes", SCALARS, chunk->sites, GFOLD_STRUCT(work->chunk),
                                     GFOLD_SDM_BUFFER(work, ORDER), GFOLD_UINT(work->plan.factor_stride),
                                     GFOLD_SDM_BUFFER(work, ALGEBRA), GFOLD_BUFFER(work->model->modes)));
    }
    return gfold_sdm_posterior_slopes(work);
}

gfold_status gfold_sdm_posterior_slopes(gfold_sdm_workspace *work) {
    const gfold_sdm_chunk *chunk = &work->chunk;
    const size_t runs = chunk->stride / (gfold_sdm_cpu_form(work) ? GFOLD_SDM_PADDING : 1);
    GFOLD_CHECK(GFOLD_SDM_LAUNCH(work, "sdm_posterior_gradient", TASKS, runs * work->plan.slices,
                                 GFOLD_SDM_SURVEY(work), GFOLD_SDM_BUFFER(work, MEANS),
                                 GFOLD_SDM_BUFFER(work, DRAWS), GFOLD_SDM_BUFFER(work, WEIGHTS),
                                 GFOLD_UINT(work->plan.slices), GFOLD_SDM_BUFFER(work, PARTIAL)));
    return gfold_sdm_add_slices(work, GFOLD_SDM_PARTIAL, work->plan.slices,
                                (size_t)(1 + chunk->factors) * chunk->stride, GFOLD_SDM_GRADIENT,
                                chunk->dispersions_at);
}

gfold_status gfold_sdm_posterior_draw(gfold_sdm_workspace *work) {
    const gfold_buffer no_modes = {0};
    return draw_from_posterior(work, &no_modes, SCORING_TOLERANCE);
}

gfold_status gfold_sdm_posterior_score(gfold_sdm_workspace *work) {
    GFOLD_CHECK(gfold_sdm_posterior_draw(work));
    if (work->plan.bytes[GFOLD_SDM_MOMENTS] == 0) {
        return GFOLD_OK;
    }
    return GFOLD_SDM_LAUNCH(work, "sdm_posterior_moments", VECTORS,
                            (size_t)work->chunk.sites * work->chunk.stride, GFOLD_SDM_SURVEY(work),
                            GFOLD_SDM_BUFFER(work, MEANS), GFOLD_SDM_BUFFER(work, DRAWS),
                            GFOLD_SDM_BUFFER(work, WEIGHTS), GFOLD_SDM_BUFFER(work, MOMENTS));
}
