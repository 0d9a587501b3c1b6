// Whether self-calibration can be believed; docs/reference/warnings.md explains each test.
#include "core/key_index.h"
#include "workflow/image/fit/workload.h"
#include "workflow/image/products/residuals.h"

#include <math.h>

// A closure χ² is poor above this, beyond four of its standard errors.
static const double POOR_CLOSURE = 2;
// Noise alone gives a gain a signal to noise of about 2, once the gains have lined it up.
static const double LEAST_SIGNAL = 3;
static const double MOST_WEAK_SHARE = 0.5;
// In units of --gain-error, as a root mean square over one station's gains.
static const double MOST_DEVIATION = 3;

typedef struct gain_sums {
    gfold_closure_meter *meter;
    gfold_key_index index; // of the gains, by interval and station
    double *signals;       // Σ w |V|² over each one's visibilities
} gain_sums;

static gfold_status add_chunk(void *user, const image_residuals *chunk) {
    gain_sums *sums = user;
    const gfold_visibilities *model = &chunk->model;
    gfold_visibilities data = chunk->residual;
    double *parts = NULL;
    GFOLD_CHECK(JOB_NEW(parts, 2 * data.count));
    for (size_t i = 0; i < data.count; i++) {
        parts[i] = data.re[i] + model->re[i];
        parts[data.count + i] = data.im[i] + model->im[i];
        for (int end = 0; end < 2 && data.weight[i] > 0; end++) {
            const gfold_key key = {data.interval[i], end == 0 ? data.station1[i] : data.station2[i]};
            const size_t gain = gfold_key_find(&sums->index, key);
            sums->signals[GFOLD_MIN(gain, sums->index.count)] +=
                data.weight[i] * (model->re[i] * model->re[i] + model->im[i] * model->im[i]);
        }
    }
    data.re = parts;
    data.im = parts + data.count;
    const gfold_status status = gfold_closure_meter_add(sums->meter, &data, model->re, model->im);
    free(parts);
    return status;
}

static bool is_poor(double chi2, size_t count) {
    return chi2 > POOR_CLOSURE * (1 + 4 * sqrt(2 / (double)count));
}

static void warn_of_closure(gfold_job *job, const gfold_closure *closure) {
    if (closure->phases == 0) {
        gfold_warn(gfold_job_observer(job), "weak-selfcal",
                   "no three stations close a triangle at any one time, so nothing checks the image's phases "
                   "against the gains; if the baselines have times of their own, use --average");
    } else if (is_poor(closure->phase_chi2, closure->phases) ||
               is_poor(closure->amplitude_chi2, closure->amplitudes)) {
        gfold_warn(
            gfold_job_observer(job), "poor-closure",
            "the image misses the closure quantities, which no gain can change: their χ² is %.3g for "
            "phases and %.3g for amplitudes. It may be a false minimum, so try another --prior-fwhm; or "
            "the field is too small, the strengths too high, or the --error-floor too low",
            closure->phase_chi2, closure->amplitude_chi2);
    }
}

static void warn_of_weak_gains(gfold_job *job, const gain_sums *sums) {
    double weak = 0;
    for (size_t i = 0; i < sums->index.count; i++) {
        weak += (sums->signals[i] < LEAST_SIGNAL * LEAST_SIGNAL) / (double)sums->index.count;
    }
    if (weak > MOST_WEAK_SHARE) {
        gfold_warn(
            gfold_job_observer(job), "weak-selfcal",
            "%.0f%% of the gains have a signal to noise below %g, and such gains turn noise into a source; "
            "if the image is too faint lower the strengths, or else use a longer --solution-interval or "
            "leave out --selfcal",
            100 * weak, LEAST_SIGNAL);
    }
}

static gfold_status warn_of_large_gains(gfold_job *job, const gfold_image_state *state) {
    const size_t stations = state->maps.stations;
    double *squares = NULL;
    GFOLD_CHECK(JOB_NEW(squares, 2 * stations));
    double *counts = squares + stations;
    for (const gfold_gain *gain = state->gains; gain < state->gains + state->gain_count; gain++) {
        squares[gain->station] += pow(hypot(gain->re, gain->im) - 1, 2);
        counts[gain->station]++;
    }
    size_t worst = 0;
    double most = 0;
    for (size_t i = 0; i < stations; i++) {
        const double error = state->maps.gain_errors[i];
        const double deviation = counts[i] > 0 && error > 0 ? sqrt(squares[i] / counts[i]) / error : 0;
        worst = deviation > most ? i : worst;
        most = fmax(most, deviation);
    }
    free(squares);
    if (most > MOST_DEVIATION && state->options->selfcal == GFOLD_SELFCAL_COMPLEX) {
        gfold_warn(
            gfold_job_observer(job), "large-gains",
            "the amplitudes of station %s are %.2g from 1, which is %.2g times its --gain-error; raise "
            "that for this station, or check --total-flux",
            state->input.info->station_names[worst], most * state->maps.gain_errors[worst], most);
    }
    return GFOLD_OK;
}

gfold_status gfold_job_image_judge_gains(gfold_job *job, gfold_context *context,
                                         const gfold_image_state *state, const float *apparent) {
    const gfold_sky_image image = gfold_job_image_apparent_cube(&state->input, apparent);
    gfold_status status = GFOLD_OK;
    gain_sums sums = {0};
    gfold_closure closure;
    GFOLD_TRY(JOB_NEW(sums.signals, state->gain_count + 1));
    for (const gfold_gain *gain = state->gains; gain < state->gains + state->gain_count; gain++) {
        GFOLD_TRY(gfold_key_include(&sums.index, (gfold_key){gain->interval, gain->station}, &(size_t){0}));
    }
    GFOLD_TRY(gfold_closure_meter_create(&sums.meter));
    GFOLD_TRY(
        gfold_job_image_residuals_stream(job, context, state->input.observation, &image, add_chunk, &sums));
    GFOLD_TRY(gfold_closure_meter_read(sums.meter, &closure, sizeof closure));
    warn_of_closure(job, &closure);
    warn_of_weak_gains(job, &sums);
    GFOLD_TRY(warn_of_large_gains(job, state));
    gfold_job_report(job, "χ² is %.3g over %zu closure phases, and %.3g over %zu closure amplitudes",
                     closure.phase_chi2, closure.phases, closure.amplitude_chi2, closure.amplitudes);
    GFOLD_TRY(gfold_job_summarise(job, "{s:o, s:o}", "closure_phase_chi2",
                                  gfold_json_real(closure.phase_chi2), "closure_amplitude_chi2",
                                  gfold_json_real(closure.amplitude_chi2)));
done:
    gfold_closure_meter_destroy(sums.meter);
    gfold_key_index_clear(&sums.index);
    free(sums.signals);
    return status;
}
