#include "workflow/image/checks/diagnosis.h"
#include "workflow/image/checks/warnings.h"
#include "workflow/image/products/dirty_cube.h"
#include "workflow/image/products/pictures.h"
#include "workflow/job/commands.h"

#include <math.h>

static double find_peak(const float *pixels, size_t count) {
    float peak = pixels[0];
    for (size_t i = 1; i < count; i++) {
        peak = fmaxf(peak, pixels[i]);
    }
    return peak;
}

static gfold_status write_channels(gfold_job *job, const image_input *input, const image_dirty_cube *cube) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(gfold_job_start_table(job, "channels.csv",
                                    "channel,frequency,peak,noise,beam_major,beam_minor,beam_angle", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t plane = 0; plane < input->planes; plane++) {
        const gfold_dirty_result *result = &cube->channels[plane];
        gfold_job_image_csv_channel(csv, input, plane);
        gfold_csv_real(csv, find_peak(cube->pixels + plane * input->pixels, input->pixels));
        gfold_csv_real(csv, result->noise);
        gfold_csv_real(csv, result->beam.major);
        gfold_csv_real(csv, result->beam.minor);
        gfold_csv_real(csv, result->beam.angle);
        GFOLD_TRY(gfold_csv_end_row(csv));
    }
done:
    return gfold_job_end_table(csv, status);
}

static gfold_status write_results(gfold_job *job, const image_input *input, const image_dirty_cube *cube) {
    image_product product = {"dirty", "dirty image", cube->image, input->info->frame, false};
    GFOLD_CHECK(gfold_job_image_write_product(job, &product));
    product.name = "beam";
    product.title = "dirty beam";
    product.image.pixels = cube->beams;
    product.image.unit = GFOLD_NO_UNIT;
    product.diverging = true;
    GFOLD_CHECK(gfold_job_image_write_product(job, &product));
    GFOLD_CHECK(gfold_job_image_write_sensitivity(job, input, cube));
    const int brightest = gfold_job_image_brightest_channel(input->cells);
    GFOLD_CHECK(gfold_job_image_draw_coverage(job, input->cells, brightest, NULL));
    GFOLD_CHECK(gfold_job_image_draw_amplitudes(job, input->cells, brightest, NULL, NULL));
    if (input->planes > 1) {
        GFOLD_CHECK(write_channels(job, input, cube));
    }
    const gfold_dirty_result *result = &cube->channels[cube->brightest];
    gfold_job_image_warn_of_fitted_beam(job, input->grid, result->beam);
    const double peak = find_peak(cube->pixels, input->planes * input->pixels);
    const image_angle_unit unit = gfold_job_image_unit_for(10 * result->beam.major);
    gfold_job_report(job, "peak %.5g %s, thermal noise %.3g; beam %.3g x %.3g %s at %.1f degrees", peak,
                     gfold_job_image_brightness_label(cube->image.unit), result->noise,
                     result->beam.major * unit.per_arcsec, result->beam.minor * unit.per_arcsec, unit.name,
                     result->beam.angle);
    return gfold_job_summarise(job, "{s:o, s:o, s:o}", "peak", gfold_json_real(peak), "noise",
                               gfold_json_real(result->noise), "beam",
                               gfold_job_image_describe_beam(result->beam));
}

static gfold_status run_dirty(gfold_job *job) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    image_input input = {0};
    image_dirty_cube cube = {0};
    GFOLD_TRY(gfold_job_context(job, &context));
    const gfold_dirty_options *options = gfold_job_values(job, gfold_dirty_option_table());
    GFOLD_TRY(gfold_job_image_settle_defaults(job, &options->likelihood));
    GFOLD_TRY(
        gfold_job_claim_output(job, "dirty.fits dirty.png beam.fits beam.png coverage.png amplitude.png"));
    gfold_job_image_warn_of_weighting(job);
    GFOLD_TRY(gfold_job_image_input_open(job, gfold_job_values(job, gfold_job_image_beam_table()), &input));
    GFOLD_TRY(gfold_job_image_input_grid(job, 0, options->likelihood != GFOLD_LIKELIHOOD_GRIDDED, &input));
    GFOLD_TRY(gfold_job_claim_output(job, input.planes > 1 ? "channels.csv" : ""));
    GFOLD_TRY(gfold_job_claim_output(job, input.beams.count > 1 ? "sensitivity.fits sensitivity.png" : ""));
    gfold_job_image_check_w_term(job, &input, NULL);
    if (options->likelihood != GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_TRY(gfold_job_image_check_dirty_field(job, context, &input));
    }
    GFOLD_TRY(gfold_job_image_dirty_cube_make(job, context, &input, NULL, true, &cube));
    gfold_job_image_dirty_cube_correct(&input, &cube);
    GFOLD_TRY(write_results(job, &input, &cube));
done:
    gfold_job_image_dirty_cube_release(&cube);
    gfold_job_image_input_release(&input);
    return status;
}

const gfold_command gfold_image_dirty_command = {
    .name = "image dirty",
    .summary = "make the dirty image and beam",
    .description = "Reads visibility files (Measurement Sets, UVFITS, npz or text). Writes dirty.fits, "
                   "beam.fits and pictures, and "
                   "reports the peak, the thermal noise and the beam's fitted size.",
    .operands = "VIS...",
    .example = "image dirty disk.uvfits --npix 256 --cell 0.03 --weighting briggs --robust 0.5 --out dirty",
    .results = "dirty.fits dirty.png beam.fits beam.png coverage.png amplitude.png channels.csv "
               "sensitivity.fits sensitivity.png",
    .traits = JOB_USES_DEVICE | JOB_WRITES,
    .groups = {IMAGE_GRID_GROUP,
               {"Weighting", gfold_dirty_option_table, NULL},
               {"Primary beam", gfold_job_image_beam_table, NULL},
               {"Mosaics", gfold_job_image_beam_limit_table, NULL},
               IMAGE_READING_GROUPS},
    .defaults = gfold_job_image_defaults,
    .run = run_dirty,
};
