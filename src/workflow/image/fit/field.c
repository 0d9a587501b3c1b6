// The field of an automatic grid. Empty sky costs accuracy, since the noise in it is fitted too, so the field
// starts small and grows while a quick trial fit finds emission at its edge or beyond.
#include "workflow/image/checks/misfit.h"
#include "workflow/image/fit/workload.h"
#include "workflow/job/state.h"

#include <math.h>

enum {
    MOST_TRIALS = 8,
    TRIAL_EVALUATIONS = 200,
    SELFCAL_EVALUATIONS = 900
};

// In units of the resolution: the first field, the width of its border, and the room left round a source.
static const double FIRST_FIELD = 15;
static const double BORDER = 0.7;
static const double MARGIN = 2.5;
static const double GROWTH = 1.25;
// The share of the flux on the border that shows emission beyond it: within the field that the short
// baselines sample, and in the first field even so. Calibration errors put flux there however wide it is.
static const double BORDER_SHARE = 0.1;
static const double UNSAMPLED_BORDER_SHARE = 0.2;
// In units of the noise: an rms that is noise alone, and a peak beside the field that is not.
static const double CLEAN_RMS = 1.2;
static const double FAINT_PEAK = 4.2;
// In units of the resolution. Round a wider field noise has more places to peak, so more is asked of a
// source.
static const double SMALL_FIELD = 30;
// In units of the rms far away, or of the noise: the peak of an extended source.
static const double EXTENDED_PEAK = 5.5;
// The trial's strengths, as shares of the automatic ones: weak enough to fit points as well as disks.
static const double TRIAL_TSV = 0.01;
static const double TRIAL_SPARSITY = 0.5;

static gfold_status trial_options(const gfold_cells *cells, gfold_selfcal selfcal,
                                  gfold_image_options *options) {
    gfold_image_options_init(options, sizeof *options);
    options->likelihood = GFOLD_LIKELIHOOD_AUTO;
    options->selfcal = selfcal;
    options->max_evaluations = selfcal != GFOLD_SELFCAL_NONE ? SELFCAL_EVALUATIONS : TRIAL_EVALUATIONS;
    GFOLD_CHECK(gfold_job_image_auto_strength(cells, options, "tsv", &options->tsv));
    GFOLD_CHECK(gfold_job_image_auto_strength(cells, options, "sparsity", &options->sparsity));
    options->tsv *= TRIAL_TSV;
    options->sparsity *= TRIAL_SPARSITY;
    return GFOLD_OK;
}

// Leaves the observation calibrated by any gains that it finds. The final reading gives the warnings.
static gfold_status fit_trial(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                              gfold_image_grid grid, float *pixels) {
    gfold_observation *observation = state->input.observation;
    const gfold_gain *gains = NULL;
    size_t count = 0;
    gfold_observer silent = *gfold_job_observer(job);
    silent.log = NULL;
    gfold_status status = GFOLD_OK;
    gfold_cells *cells = NULL;
    gfold_image_data *data = NULL;
    gfold_image_model *model = NULL;
    gfold_image_options options;
    GFOLD_TRY(gfold_observation_grid(observation, grid, true, &silent, &cells));
    GFOLD_TRY(trial_options(cells, state->options->selfcal, &options));
    GFOLD_TRY(gfold_image_data_create(context, cells, NULL, &state->maps, &data));
    GFOLD_TRY(gfold_image_model_create(data, &options, &model));
    GFOLD_TRY(gfold_image_model_fit(model, GFOLD_NO_FOLD, &silent, NULL, 0));
    GFOLD_TRY(gfold_image_model_get_image(model, pixels));
    GFOLD_TRY(gfold_image_model_get_gains(model, &gains, &count));
    GFOLD_TRY(count > 0 ? gfold_observation_apply_gains(observation, gains, count, &silent) : GFOLD_OK);
done:
    gfold_image_model_destroy(model);
    gfold_image_data_destroy(data);
    gfold_cells_destroy(cells);
    return status;
}

// 0 for an empty image.
static double border_share(const gfold_sky_image *image, double width) {
    const int npix = image->grid.npix;
    const int depth = (int)ceil(width / image->grid.cell);
    double total = 0;
    double border = 0;
    for (int row = 0; row < npix; row++) {
        for (int column = 0; column < npix; column++) {
            const float value = image->pixels[(size_t)row * (size_t)npix + (size_t)column];
            const bool inner = row >= depth && row < npix - depth && column >= depth && column < npix - depth;
            total += value;
            border += inner ? 0 : value;
        }
    }
    return total > 0 ? border / total : 0;
}

// Beside the field a fainter peak counts in two cases. Where only noise is left, so small an area holds no
// high ones by chance. And where the short baselines could see an extended source, that raises the rms around
// it. A source so large that only they see it shows in the blurred image.
static image_peak emission_beyond(const image_misfit *misfit, gfold_image_grid grid, double beam,
                                  bool sampled) {
    const image_peak beside = misfit->beside;
    const double width = fmax(grid.npix * grid.cell / (SMALL_FIELD * beam), 1);
    const double least = sqrt(FAINT_PEAK * FAINT_PEAK + 2 * log(width * width));
    const bool faint = beside.rms < CLEAN_RMS * misfit->noise && beside.value > least * beside.rms;
    const bool raised = sampled && beside.value > EXTENDED_PEAK * misfit->far_rms;
    if (misfit->outside.value == 0 && (faint || raised)) {
        return beside;
    }
    const image_peak extended = misfit->extended;
    const bool large = extended.value > EXTENDED_PEAK * extended.rms * sqrt(fmax(misfit->chi2, 1)) &&
                       gfold_job_image_peak_is_outside(extended, grid);
    return misfit->outside.value == 0 && large ? extended : misfit->outside;
}

// Gives the field to try next, or 0 if this grid holds the emission.
static gfold_status try_grid(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                             gfold_image_grid grid, double sampled, double *next) {
    const image_input *input = &state->input;
    const double beam = input->info->summary->resolution;
    const double field = grid.npix * grid.cell;
    gfold_status status = GFOLD_OK;
    float *pixels = NULL;
    image_misfit misfit;
    GFOLD_TRY(JOB_NEW(pixels, (size_t)grid.npix * (size_t)grid.npix));
    const gfold_sky_image image = {sizeof image, grid, 1, pixels, GFOLD_JY_PER_ARCSEC2, {0, 0, 0}, 0, 0};
    GFOLD_TRY(fit_trial(job, context, state, grid, pixels));
    GFOLD_TRY(gfold_job_image_measure_misfit(job, context, input->observation, &image, NULL, &misfit));
    const double share = border_share(&image, BORDER * beam);
    *next = 0;
    const bool has_room = GROWTH * field < sampled;
    const image_peak beyond = emission_beyond(&misfit, grid, beam, has_room);
    if (beyond.value > 0) {
        const double reach = fmax(fabs(beyond.east), fabs(beyond.north));
        *next = fmax(2 * (reach + MARGIN * beam), GROWTH * field);
    } else if (has_room ? share > BORDER_SHARE
                        : share > UNSAMPLED_BORDER_SHARE && field < GROWTH * FIRST_FIELD * beam) {
        *next = GROWTH * field;
    }
done:
    free(pixels);
    return status;
}

static gfold_status grow_field(gfold_job *job, gfold_context *context, const gfold_image_state *state,
                               double *field) {
    const image_input *input = &state->input;
    const gfold_visibility_summary *summary = input->info->summary;
    gfold_image_grid sampled = {0};
    GFOLD_CHECK(gfold_suggest_grid_for_data(summary, 0, &sampled));
    *field = FIRST_FIELD * summary->resolution;
    for (int trial = 0; trial < MOST_TRIALS; trial++) {
        gfold_image_grid grid = input->grid;
        double next = 0;
        GFOLD_CHECK(gfold_suggest_grid_for_data(summary, *field, &grid));
        // At the most pixels that are suggested the field can grow no more.
        if (grid.npix * grid.cell < *field) {
            break;
        }
        const gfold_status status = try_grid(job, context, state, grid, sampled.npix * sampled.cell, &next);
        if (state->options->selfcal != GFOLD_SELFCAL_NONE) {
            GFOLD_CHECK(gfold_observation_apply_gains(input->observation, NULL, 0, gfold_job_observer(job)));
        }
        GFOLD_CHECK(status);
        if (next == 0) {
            break;
        }
        *field = next;
    }
    return GFOLD_OK;
}

gfold_status gfold_job_image_find_field(gfold_job *job, const gfold_image_state *state, double *field) {
    const image_input *input = &state->input;
    // The trial is one plane of a positive sky, seen in one direction.
    const bool suits_trial = input->planes == 1 && input->beams.count == 1 && !state->options->is_signed;
    *field = 0;
    if (input->grid.npix != 0 || !gfold_job_image_grid_follows_data(job) || !suits_trial ||
        gfold_job_image_has_maps(job)) {
        return GFOLD_OK;
    }
    for (;;) {
        gfold_context *const *contexts = NULL;
        size_t count = 0;
        GFOLD_CHECK(gfold_job_contexts(job, &contexts, &count));
        const gfold_status status = grow_field(job, contexts[0], state, field);
        GFOLD_CHECK(gfold_job_forgive_device(job, status, count > 1));
        if (status == GFOLD_OK) {
            return GFOLD_OK;
        }
        gfold_job_retire_context(job, 0);
    }
}
