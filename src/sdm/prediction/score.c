// Accurate likelihoods, and posterior means for each site and species.
#include "core/memory.h"
#include "core/progress.h"
#include "core/sized.h"
#include "sdm/explain/refit.h"
#include "sdm/model/likelihood.h"
#include "sdm/model/pass.h"
#include "sdm/model/predictor.h"
#include <math.h>

// Each device has one.
typedef struct scorer {
    gfold_sdm_workspace *work;
    const gfold_sdm_posterior *wanted;
    bool held_out;          // the score then allows for what is not known of the coefficients
    double *species_totals; // of the shares; may be NULL
    cl_float2 *summaries;   // the rest hold one chunk
    float *shares, *curvatures, *draws, *weights;
    double *latent_variances; // |L_j|^2
} scorer;

static gfold_status read_latent_variances(scorer *run) {
    gfold_sdm_model *model = run->work->model;
    const gfold_sdm_layout *layout = &model->layout;
    float *parameters = NULL;
    GFOLD_CHECK(GFOLD_NEW(run->latent_variances, layout->species));
    GFOLD_CHECK(GFOLD_NEW(parameters, layout->total));
    const gfold_status status = gfold_sdm_model_download(model, parameters);
    for (size_t d = 0; d < layout->factors; d++) {
        for (size_t j = 0; j < layout->species; j++) {
            const double loading = parameters[layout->loadings_at + d * layout->stride + j];
            run->latent_variances[j] += loading * loading;
        }
    }
    free(parameters);
    return status;
}

// A site's log-likelihood is sum_j E[log p_j] less the divergence of its posterior from the prior. Each
// species bears that cost in proportion to log(1 + curvature |L_j|^2), which is what it would tell of z on
// its own.
static void charge_divergence(const scorer *run, double log_likelihood, float *information, float *shares) {
    const size_t species = run->work->chunk.species;
    double divergence = -log_likelihood, total = 0;
    for (size_t j = 0; j < species; j++) {
        information[j] = log1pf(information[j] * (float)run->latent_variances[j]);
        total += information[j];
        divergence += shares[j];
    }
    for (size_t j = 0; total > 0 && j < species; j++) {
        shares[j] -= (float)(divergence * information[j] / total);
    }
}

static gfold_status read_shares(scorer *run) {
    gfold_sdm_workspace *work = run->work;
    const size_t species = work->chunk.species;
    GFOLD_CHECK(gfold_sdm_read_cells(work, GFOLD_SDM_MOMENTS, GFOLD_SDM_MEAN_FIT, run->shares));
    GFOLD_CHECK(gfold_sdm_read_cells(work, GFOLD_SDM_MOMENTS, GFOLD_SDM_MEAN_CURVATURE, run->curvatures));
    for (size_t site = 0; site < work->chunk.sites; site++) {
        float *shares = run->shares + site * species;
        charge_divergence(run, run->summaries[site].s[0], run->curvatures + site * species, shares);
        for (size_t j = 0; j < species; j++) {
            run->species_totals[j] += shares[j];
        }
    }
    return GFOLD_OK;
}

static gfold_status read_factors(scorer *run) {
    const gfold_sdm_chunk *chunk = &run->work->chunk;
    const gfold_buffer *draws = &run->work->buffers[GFOLD_SDM_DRAWS],
                       *weights = &run->work->buffers[GFOLD_SDM_WEIGHTS];
    GFOLD_CHECK(gfold_buffer_read(run->work->model->queue, draws, 0, draws->bytes, run->draws));
    GFOLD_CHECK(gfold_buffer_read(run->work->model->queue, weights, 0, weights->bytes, run->weights));
    for (size_t row = 0; row < (size_t)chunk->sites * chunk->factors; row++) {
        const float *weight = run->weights + row / chunk->factors * chunk->sample_stride;
        const float *own = run->draws + row * chunk->sample_stride, *uniforms = run->wanted->uniforms;
        double mean = 0, drawn = own[0],
               left = uniforms != NULL ? uniforms[chunk->first + row / chunk->factors] : 0;
        for (size_t sample = 0; sample < chunk->samples; sample++) {
            mean += (double)weight[sample] * own[sample];
            drawn = left > 0 && weight[sample] > 0 ? own[sample] : drawn;
            left -= weight[sample];
        }
        run->wanted->factors[(size_t)chunk->first * chunk->factors + row] =
            (float)(uniforms != NULL ? drawn : mean);
    }
    return GFOLD_OK;
}

static gfold_status read_summaries(scorer *run) {
    const gfold_sdm_chunk *chunk = &run->work->chunk;
    GFOLD_CHECK(gfold_buffer_read(run->work->model->queue, &run->work->buffers[GFOLD_SDM_SUMMARIES],
                                  chunk->first * sizeof(cl_float2), chunk->sites * sizeof(cl_float2),
                                  run->summaries));
    const bool exact = chunk->factors == 0 || GFOLD_SDM_FAMILY_IS(CONJUGATE, chunk->family);
    for (size_t site = 0; site < chunk->sites; site++) {
        const cl_float2 summary = run->summaries[site];
        if (!isfinite(summary.s[0])) {
            return GFOLD_FAIL(
                GFOLD_ERROR_DIVERGED,
                "a site's likelihood is not finite: the fit diverged, or a covariate is far outside "
                "its range in training; lower the learning rate, or check the covariates");
        }
        if (run->wanted->log_likelihood != NULL) {
            run->wanted->log_likelihood[chunk->first + site] += summary.s[0];
        }
        if (run->wanted->variance != NULL) {
            // The pairs of opposite samples are independent of each other.
            run->wanted->variance[chunk->first + site] +=
                exact ? 0 : fmax(summary.s[1] - 2.0 / chunk->samples, 0);
        }
    }
    return GFOLD_OK;
}

static gfold_status prepare_scorer(scorer *run) {
    const gfold_sdm_plan *plan = &run->work->plan;
    const gfold_sdm_layout *layout = &run->work->model->layout;
    GFOLD_CHECK(GFOLD_NEW(run->summaries, plan->chunk_sites));
    if (run->species_totals != NULL) {
        GFOLD_CHECK(GFOLD_NEW(run->shares, plan->chunk_sites * layout->species));
        GFOLD_CHECK(GFOLD_NEW(run->curvatures, plan->chunk_sites * layout->species));
        GFOLD_CHECK(read_latent_variances(run));
    }
    if (run->wanted->factors != NULL && layout->factors > 0) {
        GFOLD_CHECK(GFOLD_NEW(run->draws, plan->bytes[GFOLD_SDM_DRAWS] / sizeof(float)));
        GFOLD_CHECK(GFOLD_NEW(run->weights, plan->bytes[GFOLD_SDM_WEIGHTS] / sizeof(float)));
    }
    return GFOLD_OK;
}

static void release_scorer(scorer *run) {
    free(run->summaries);
    free(run->shares);
    free(run->curvatures);
    free(run->draws);
    free(run->weights);
    free(run->latent_variances);
}

static gfold_status score_chunk(gfold_sdm_workspace *work, void *scorers) {
    scorer *run = (scorer *)scorers + work->part;
    if (run->work == NULL) {
        run->work = work;
        GFOLD_CHECK(prepare_scorer(run));
    }
    GFOLD_CHECK(gfold_sdm_forward(work));
    GFOLD_CHECK(run->held_out ? gfold_sdm_absorb_unknown(work) : GFOLD_OK);
    GFOLD_CHECK(gfold_sdm_posterior_score(work));
    GFOLD_CHECK(read_summaries(run));
    float *const planes[GFOLD_SDM_MOMENT_PLANES] = {
        [GFOLD_SDM_MEAN_SLOPE] = run->wanted->score, [GFOLD_SDM_MEAN_CURVATURE] = run->wanted->curvature};
    for (size_t plane = 0; plane < GFOLD_SDM_MOMENT_PLANES; plane++) {
        if (planes[plane] != NULL) {
            float *values = planes[plane] + (size_t)work->chunk.first * work->chunk.species;
            GFOLD_CHECK(gfold_sdm_read_cells(work, GFOLD_SDM_MOMENTS, plane, values));
        }
    }
    if (run->shares != NULL) {
        GFOLD_CHECK(read_shares(run));
    }
    return run->draws != NULL ? read_factors(run) : GFOLD_OK;
}

// `outputs` has only those set.
static gfold_status score_sites(scorer outputs, gfold_sdm_model *model, const gfold_sdm_data *data,
                                const uint32_t *sites, size_t count, const gfold_observer *observer) {
    gfold_status status = GFOLD_OK;
    const size_t parts = gfold_sdm_part_count(data), species = model->layout.species;
    const bool shares = outputs.species_totals != NULL;
    const bool moments = shares || outputs.wanted->score != NULL || outputs.wanted->curvature != NULL;
    gfold_sdm_workspace work = {0};
    scorer scorers[GFOLD_MAX_SPLIT] = {outputs};
    double *other_totals = NULL;
    GFOLD_TRY(gfold_sdm_model_check(model, data, true));
    GFOLD_TRY(GFOLD_NEW(other_totals, (parts - 1) * species));
    for (size_t part = 1; part < parts; part++) {
        scorers[part] = outputs;
        scorers[part].species_totals = shares ? other_totals + (part - 1) * species : NULL;
    }
    GFOLD_TRY(gfold_sdm_workspace_create(&work, model, data,
                                         moments ? GFOLD_SDM_TO_INFER : GFOLD_SDM_TO_SCORE, sites, count));
    for (size_t first = 0, end = 0; first < count; first = end) {
        end = GFOLD_MIN(first + parts * work.plan.chunk_sites, count);
        GFOLD_TRY(gfold_sdm_pass(&work, first, end, score_chunk, scorers));
        GFOLD_TRY(gfold_report(
            observer,
            (gfold_progress){.unit = "site", .done = (int64_t)end, .total = (int64_t)count, .loss = NAN}));
    }
    for (size_t at = 0; shares && at < (parts - 1) * species; at++) {
        outputs.species_totals[at % species] += other_totals[at];
    }
done:
    gfold_sdm_workspace_release(&work);
    for (size_t part = 0; part < parts; part++) {
        release_scorer(&scorers[part]);
    }
    free(other_totals);
    return status;
}

gfold_status gfold_sdm_infer(gfold_sdm_model *model, const gfold_sdm_data *data, const uint32_t *sites,
                             size_t count, const gfold_observer *observer,
                             const gfold_sdm_posterior *posterior) {
    return score_sites((scorer){.wanted = posterior}, model, data, sites, count, observer);
}

gfold_status gfold_sdm_log_likelihood(gfold_sdm_model *model, const gfold_sdm_data *data, int fold,
                                      gfold_role role, const gfold_observer *observer, gfold_sdm_score *score,
                                      size_t size, double *per_site, double *per_species) {
    GFOLD_REQUIRE(model != NULL && data != NULL && score != NULL);
    gfold_status status = GFOLD_OK;
    gfold_sdm_score ours = {0};
    gfold_sdm_posterior posterior = {0};
    uint32_t *sites = NULL;
    GFOLD_TRY(gfold_sdm_data_list(data, fold, role, &sites, &ours.sites));
    GFOLD_TRY(GFOLD_NEW(posterior.log_likelihood, ours.sites));
    GFOLD_TRY(GFOLD_NEW(posterior.variance, ours.sites));
    if (per_species != NULL) {
        memset(per_species, 0, model->layout.species * sizeof *per_species);
    }
    for (gfold_sdm_model *part = model; part != NULL; part = part->amounts) {
        GFOLD_TRY(score_sites((scorer){.wanted = &posterior,
                                       .held_out = role == GFOLD_ROLE_TEST,
                                       .species_totals = per_species},
                              part, data, sites, ours.sites, observer));
    }

    for (size_t site = 0; per_site != NULL && site < data->survey.sites; site++) {
        per_site[site] = NAN;
    }
    for (size_t index = 0; index < ours.sites; index++) {
        ours.log_likelihood += posterior.log_likelihood[index];
        ours.error += posterior.variance[index];
        if (per_site != NULL) {
            per_site[sites[index]] = posterior.log_likelihood[index];
        }
    }
    ours.error = sqrt(ours.error);
    gfold_export_struct(score, size, &ours, sizeof ours);
done:
    free(sites);
    free(posterior.log_likelihood);
    free(posterior.variance);
    return status;
}
