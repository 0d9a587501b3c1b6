// A cube's moment maps and its spectrum, in radio velocity.
#include "workflow/image/fit/workload.h"
#include "workflow/image/products/pictures.h"

#include <math.h>

enum {
    MOMENTS = 3
};

gfold_status gfold_job_image_check_velocities(const image_input *input) {
    const gfold_sky_frame *frame = input->info->frame;
    if (input->planes == 1) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "--moments needs a cube, and there is one plane; leave it out, or "
                          "keep several channels apart with --spectral cube");
    }
    if (frame->frequency == NULL || frame->frequency[0] == frame->frequency[1]) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "--moments needs each channel's own frequency, which the files do not "
                          "give; add them, as the array frequency_hz of an npz file");
    }
    return frame->rest_frequency > 0
               ? GFOLD_OK
               : GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                            "--moments needs the line's rest frequency, which the files do "
                            "not give; give --rest-frequency in Hz, such as 230.538e9");
}

// The way to the nearer neighbour, so that a gap between windows widens no channel.
static double channel_width(const double *velocities, size_t planes, size_t plane) {
    return fmin(plane > 0 ? fabs(velocities[plane] - velocities[plane - 1]) : INFINITY,
                plane + 1 < planes ? fabs(velocities[plane + 1] - velocities[plane]) : INFINITY);
}

// The mean and the dispersion weigh each channel by the size of its brightness, so that absorption counts
// too.
static void measure_pixel(const image_input *input, const float *cube, const bool *significant,
                          const double *velocities, size_t pixel, float *maps) {
    double integral = 0;
    double weight = 0;
    double mean = 0;
    double squares = 0;
    for (size_t plane = 0, i = pixel; plane < input->planes; plane++, i += input->pixels) {
        const double part = significant[i] ? cube[i] * channel_width(velocities, input->planes, plane) : 0;
        if (part != 0) {
            const double step = velocities[plane] - mean;
            integral += part;
            weight += fabs(part);
            mean += step * fabs(part) / weight;
            squares += fabs(part) * step * (velocities[plane] - mean);
        }
    }
    const bool blank = image_is_blank(&input->beams, pixel);
    maps[pixel] = blank ? NAN : (float)integral;
    maps[input->pixels + pixel] = blank || weight == 0 ? NAN : (float)mean;
    maps[2 * input->pixels + pixel] = blank || weight == 0 ? NAN : (float)sqrt(fmax(squares, 0) / weight);
}

static gfold_status write_maps(gfold_job *job, const image_input *input, const float *maps) {
    static const char *const names[MOMENTS] = {"moment0", "moment1", "moment2"};
    static const char *const titles[MOMENTS] = {"integrated brightness", "mean velocity",
                                                "velocity dispersion"};
    gfold_sky_frame frame = *input->info->frame;
    frame.frequency = NULL;
    frame.velocity_axis = false;
    bool absorbs = false;
    bool has_line = false;
    for (size_t i = 0; i < input->pixels; i++) {
        absorbs |= maps[i] < 0;
        has_line |= !isnan(maps[input->pixels + i]);
    }
    if (!has_line) {
        gfold_warn(gfold_job_observer(job), "empty-moments",
                   "no pixel stands above the noise in any channel, so the moment maps are empty; lower "
                   "--moment-threshold, or check --channels");
    }
    for (size_t moment = 0; moment < MOMENTS; moment++) {
        image_product product = {
            names[moment], titles[moment],
            gfold_job_image_input_cube(input, maps + moment * input->pixels,
                                       moment == 0 ? GFOLD_JY_PER_ARCSEC2_KM_PER_S : GFOLD_KM_PER_S),
            &frame, moment == 0 && absorbs};
        product.image.planes = 1;
        GFOLD_CHECK(gfold_job_image_write_product(job, &product));
    }
    return GFOLD_OK;
}

static gfold_status write_spectrum(gfold_job *job, const image_input *input, const double *velocities,
                                   const double *fluxes, const double *errors) {
    const char *system = input->info->frame->spectral_system;
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "spectrum.csv", "channel,frequency,velocity,flux,flux_error", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t plane = 0; plane < input->planes; plane++) {
        gfold_job_image_csv_channel(csv, input, plane);
        gfold_csv_real(csv, velocities[plane]);
        gfold_csv_real(csv, fluxes[plane]);
        gfold_csv_real(csv, errors != NULL && !isnan(fluxes[plane]) ? errors[plane] : NAN);
        GFOLD_TRY(gfold_csv_end_row(csv));
    }
    char label[64];
    snprintf(label, sizeof label, "radio velocity (km/s%s%s)", system != NULL ? ", " : "",
             system != NULL ? system : "");
    const plot_series series = {.style = PLOT_LINE_POINTS,
                                .count = input->planes,
                                .x.doubles = velocities,
                                .y.doubles = fluxes,
                                .error.doubles = errors};
    GFOLD_TRY(gfold_job_image_draw(job, "spectrum.png",
                                   &(plot_panel){.title = "Spectrum of the whole image",
                                                 .x.label = label,
                                                 .y.label = "Jy",
                                                 .series = &series,
                                                 .series_count = 1}));
done:
    return gfold_job_end_table(csv, status);
}

gfold_status gfold_job_image_write_moments(gfold_job *job, const image_input *input, const float *cube,
                                           const bool *significant, const double *flux_errors) {
    const size_t *starts = gfold_cells_get_info(input->cells)->channel_start;
    gfold_status status = GFOLD_OK;
    double *velocities = NULL;
    float *maps = NULL;
    GFOLD_TRY(JOB_NEW(velocities, 2 * input->planes));
    GFOLD_TRY(JOB_NEW(maps, MOMENTS * input->pixels));
    double *fluxes = velocities + input->planes;
    for (size_t plane = 0; plane < input->planes; plane++) {
        const bool has_data = starts[plane * input->beams.count] < starts[(plane + 1) * input->beams.count];
        velocities[plane] = gfold_job_image_velocity(input->info->frame, plane);
        fluxes[plane] = has_data ? gfold_job_image_plane_flux(input, cube + plane * input->pixels) : NAN;
    }
    gfold_job_report(job, "velocities run from %.6g to %.6g km/s, for a line at %.9g GHz", velocities[0],
                     velocities[input->planes - 1], input->info->frame->rest_frequency / 1e9);
    for (size_t pixel = 0; pixel < input->pixels; pixel++) {
        measure_pixel(input, cube, significant, velocities, pixel, maps);
    }
    GFOLD_TRY(write_maps(job, input, maps));
    GFOLD_TRY(write_spectrum(job, input, velocities, fluxes, flux_errors));
done:
    free(velocities);
    free(maps);
    return status;
}
