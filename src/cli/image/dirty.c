#include "cli/commands.h"
#include "cli/image/diagnosis.h"
#include "cli/image/dirty_cube.h"
#include "cli/image/doubts.h"
#include "cli/image/pictures.h"

#include <math.h>

static double find_peak(const float *pixels, size_t count) {
    float peak = pixels[0];
    for (size_t i = 1; i < count; i++) {
        peak = fmaxf(peak, pixels[i]);
    }
    return peak;
}

static gfold_status write_channels(cli_run *run, const image_input *input, const image_dirty_cube *cube) {
    gfold_status status = GFOLD_OK;
    gfold_csv *csv = NULL;
    GFOLD_TRY(cli_start_table(run, "channels.csv",
                              "channel,frequency,peak,noise,beam_major,beam_minor,beam_angle", &csv));
    GFOLD_TRY(gfold_csv_end_row(csv));
    for (size_t plane = 0; plane < input->planes; plane++) {
        const gfold_dirty_result *result = &cube->channels[plane];
        image_csv_channel(csv, input, plane);
        gfold_csv_real(csv, find_peak(cube->pixels + plane * input->pixels, input->pixels));
        gfold_csv_real(csv, result->noise);
        gfold_csv_real(csv, result->beam.major);
        gfold_csv_real(csv, result->beam.minor);
        gfold_csv_real(csv, result->beam.angle);
        GFOLD_TRY(gfold_csv_end_row(csv));
    }
done:
    return cli_end_table(csv, status);
}

static gfold_status write_results(cli_run *run, const image_input *input, const image_dirty_cube *cube) {
    image_product product = {"dirty", "dirty image", cube->image, input->info->frame, false};
    GFOLD_CHECK(image_write_product(run, &product));
    product.name = "beam";
    product.title = "dirty beam";
    product.image.pixels = cube->beams;
    product.image.unit = GFOLD_NO_UNIT;
    product.diverging = true;
    GFOLD_CHECK(image_write_product(run, &product));
    GFOLD_CHECK(image_draw_coverage(run, input->cells, cube->brightest, NULL));
    GFOLD_CHECK(image_draw_amplitudes(run, input->cells, cube->brightest, NULL, NULL));
    if (input->planes > 1) {
        GFOLD_CHECK(write_channels(run, input, cube));
    }
    const gfold_dirty_result *result = &cube->channels[cube->brightest];
    image_doubt_fitted_beam(run, input->grid, result->beam);
    const double peak = find_peak(cube->pixels, input->planes * input->pixels);
    const image_angle_unit unit = image_unit_for(10 * result->beam.major);
    cli_result(run, "peak %.5g %s, thermal noise %.3g; beam %.3g x %.3g %s at %.1f degrees", peak,
               image_brightness_label(cube->image.unit), result->noise, result->beam.major * unit.per_arcsec,
               result->beam.minor * unit.per_arcsec, unit.name, result->beam.angle);
    return cli_summarise(run, "{s:o, s:o, s:o}", "peak", cli_json_real(peak), "noise",
                         cli_json_real(result->noise), "beam", image_describe_beam(result->beam));
}

static gfold_status run_dirty(cli_run *run) {
    gfold_status status = GFOLD_OK;
    gfold_context *context = NULL;
    image_input input = {0};
    image_dirty_cube cube = {0};
    GFOLD_TRY(cli_context(run, &context));
    const gfold_dirty_options *options = cli_options(run, gfold_dirty_option_table());
    GFOLD_TRY(image_settle_defaults(run, &options->likelihood));
    GFOLD_TRY(cli_claim_output(run, "dirty.fits dirty.png beam.fits beam.png coverage.png amplitude.png"));
    image_doubt_weighting(run);
    GFOLD_TRY(image_input_open(run, &input));
    GFOLD_TRY(image_input_grid(run, 0, options->likelihood != GFOLD_LIKELIHOOD_GRIDDED, &input));
    GFOLD_TRY(cli_claim_output(run, input.planes > 1 ? "channels.csv" : ""));
    image_check_w_term(run, &input, NULL);
    if (options->likelihood != GFOLD_LIKELIHOOD_GRIDDED) {
        GFOLD_TRY(image_check_dirty_field(run, context, &input));
    }
    GFOLD_TRY(image_dirty_cube_make(run, context, &input, NULL, true, &cube));
    GFOLD_TRY(write_results(run, &input, &cube));
done:
    image_dirty_cube_release(&cube);
    image_input_release(&input);
    return status;
}

const cli_command cli_image_dirty_command = {
    .name = "image dirty",
    .summary = "make the dirty image and beam",
    .description =
        "Reads visibility files (npz, UVFITS or text). Writes dirty.fits, beam.fits and pictures, and "
        "reports the peak, the thermal noise and the beam's fitted size.",
    .operands = "VIS...",
    .example = "image dirty disk.uvfits --npix 256 --cell 0.03 --weighting briggs --robust 0.5 --out dirty",
    .traits = CLI_USES_DEVICE | CLI_WRITES,
    .groups = {IMAGE_GRID_GROUP, {"Weighting", gfold_dirty_option_table, NULL}, IMAGE_READING_GROUPS},
    .defaults = image_defaults,
    .run = run_dirty,
};
