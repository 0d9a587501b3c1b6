// The stations' gains, as a table and a picture, and the data that they calibrate.
#include "workflow/image/fit/workload.h"
#include "workflow/image/products/pictures.h"

#include <math.h>

enum {
    MOST_NAMED = 12 // stations in the legend
};

static const double DEGREES = 57.295779513082321;

typedef struct gain_point {
    double hours, amplitude, phase;
} gain_point;

// In the sign of its file, to whose visibilities it then applies as they are stored.
static double phase_of(const image_input *input, const gfold_gain *gain) {
    const size_t file = input->info->intervals[gain->interval].file;
    const double phase = DEGREES * atan2(gain->im, gain->re);
    return gfold_observation_get_file(input->observation, file)->conjugated ? 0 - phase : phase;
}

static gfold_status write_table(gfold_job *job, const gfold_image_state *state) {
    const image_input *input = &state->input;
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "gains.csv", "station,time,amplitude,phase,file", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (const gfold_gain *gain = state->gains; gain < state->gains + state->gain_count; gain++) {
        const gfold_solution_interval *interval = &input->info->intervals[gain->interval];
        gfold_csv_text(csv, input->info->station_names[gain->station]);
        gfold_csv_real(csv, interval->time);
        const float values[] = {(float)hypot(gain->re, gain->im), (float)phase_of(input, gain)};
        gfold_csv_floats(csv, values, 2);
        gfold_csv_integer(csv, (int64_t)interval->file);
        GFOLD_TRY(gfold_csv_end_row(csv));
    }
done:
    return gfold_job_end_table(csv, status);
}

// Gives each station that has gains a series of amplitudes, and returns how many those are.
static size_t list_series(const gfold_image_state *state, double day, gain_point *points,
                          plot_series *series) {
    const gfold_observation_info *info = state->input.info;
    const size_t stride = sizeof *points / sizeof(double);
    size_t count = 0;
    for (size_t station = 0; station < info->stations; station++) {
        const gain_point *first = points;
        for (const gfold_gain *gain = state->gains; gain < state->gains + state->gain_count; gain++) {
            if (gain->station == station) {
                *points++ = (gain_point){24 * (info->intervals[gain->interval].time - day),
                                         hypot(gain->re, gain->im), phase_of(&state->input, gain)};
            }
        }
        series[count] = (plot_series){.name = info->station_names[station],
                                      .style = PLOT_POINTS,
                                      .colour = (int)count,
                                      .count = (size_t)(points - first),
                                      .x = {.doubles = &first->hours, .stride = stride},
                                      .y = {.doubles = &first->amplitude, .stride = stride}};
        count += points > first;
    }
    return count;
}

static gfold_status draw(gfold_job *job, const gfold_image_state *state) {
    const gfold_observation_info *info = state->input.info;
    gfold_status status = GFOLD_OK;
    gain_point *points = NULL;
    plot_series *series = NULL;
    double day = INFINITY;
    for (size_t i = 0; i < info->interval_count; i++) {
        day = fmin(day, floor(info->intervals[i].time));
    }
    GFOLD_TRY(JOB_NEW(points, state->gain_count));
    GFOLD_TRY(JOB_NEW(series, 2 * info->stations));
    const size_t count = list_series(state, day, points, series);
    for (size_t i = 0; i < count; i++) {
        series[i].name = count <= MOST_NAMED ? series[i].name : NULL;
        series[count + i] = series[i];
        series[count + i].y.doubles++;
    }
    char label[64];
    snprintf(label, sizeof label, "hours from MJD %.0f", day);
    const plot_panel panels[] = {
        {.x.label = label, .y.label = "amplitude", .series = series, .series_count = count},
        {.x.label = label, .y.label = "phase (degrees)", .series = series + count, .series_count = count}};
    const bool has_amplitudes = state->options->selfcal == GFOLD_SELFCAL_COMPLEX;
    GFOLD_TRY(gfold_job_draw(
        job, "gains.png",
        &(plot_figure){"The stations' gains", panels + !has_amplitudes, 1 + has_amplitudes, 1}));
done:
    free(points);
    free(series);
    return status;
}

gfold_status gfold_job_image_apply_gains(gfold_job *job, gfold_image_state *state) {
    image_input *input = &state->input;
    // The first reading gave the warnings.
    gfold_observer silent = *gfold_job_observer(job);
    silent.log = NULL;
    GFOLD_CHECK(write_table(job, state));
    GFOLD_CHECK(gfold_job_wants_plots(job) ? draw(job, state) : GFOLD_OK);
    GFOLD_CHECK(gfold_observation_apply_gains(input->observation, state->gains, state->gain_count, &silent));
    gfold_cells_destroy(input->cells);
    return gfold_observation_grid(input->observation, input->grid, true, &silent, &input->cells);
}
